"""The lab on screen: what its controls do, and which facts its page is written from."""

import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from rlnotes._util.files import checksum, write_unless_edited
from rlnotes._util.validation import InputError
from rlnotes.widgets.lab import charts, files
from rlnotes.widgets.lab.config import SEEDS, TEST_EPISODES, Config, Stop
from rlnotes.widgets.lab.controls import Control, in_words
from rlnotes.widgets.lab.diagnosis import Analysis
from rlnotes.widgets.lab.session import C, Session, Try
from rlnotes.widgets.lab.sweeps import Axis, SweepResult, sweep
from rlnotes.widgets.lab.trial import Trial
from rlnotes.widgets.markup import chart_as_png, chart_library, render
from rlnotes.widgets.panel import View

_SAME_DRAG = 0.8  # seconds, within which a slider's next value belongs to the same try


@dataclass
class _Drag:
    name: str
    at: float


@dataclass
class FileBox:
    """A file's name on the page, with the outcome of the last use of its buttons."""

    name: str
    asking: bool = False  # whether to replace the file
    note: str = ""
    note_is_for: Config | None = None

    def save(self, is_sure: bool, write: Callable[[Path, bool], None]) -> None:
        self.asking = not is_sure and Path(self.name).expanduser().is_file()
        if not self.asking:
            write(Path(self.name), is_sure)

    def say(self, note: str, config: Config) -> None:
        self.asking, self.note, self.note_is_for = False, note, config


class Screen(Session[C]):
    """Each `_on_` method handles the page's action of that name."""

    _PAGE: ClassVar = "lab.html"
    _TABS: ClassVar[tuple[str, ...]] = ("Result", "Tries", "Map", "File")
    _CAN_WATCH: ClassVar = False

    def __init__(self, config: C) -> None:
        self._early_view = View(library=chart_library())  # the browser loads it while we train
        super().__init__(config)
        self._tab, self._group = "Result", "Rewards"
        self._reach: dict[str, dict[object, None]] = {}  # values that a control was stretched to
        self._spans: dict[str, float] = {}  # of the sliders of a user's own terms
        self._rescale(config.weights)
        self._drag = _Drag("", 0)
        self._axes: list[Axis] = []
        self._cells: dict[tuple[object, object], Config | str] = {}  # or why there can be none
        self._found: dict[Config, SweepResult] = {}
        self._safe: dict[Config, bool] = {}  # by cell
        self._boxes = {"settings": FileBox("reward-lab.json")}
        self._files: dict[Path, str] = {}  # as this lab last wrote or read them

    def _set(self, changes: dict[str, object], gesture: object = None) -> None:
        self._change(self._config.changed(changes), gesture)
        if gesture is None:
            self._rescale(changes)

    def _rescale(self, names: Iterable[str]) -> None:
        """Nothing says how large a user's term is, so its slider takes the scale of its weight."""
        config = self._config
        for term in (config.weights.keys() & names) - config.game_controls().keys():
            if weight := abs(config.weights[term]):
                self._spans[term] = 10.0 ** math.ceil(math.log10(2 * weight))
                self._reach.pop(term, None)

    def _on_slide(self, name: str, text: str) -> None:
        if name != self._drag.name or time.monotonic() > self._drag.at + _SAME_DRAG:
            self._drag = _Drag(name, 0)
        self._drag.at = time.monotonic()
        self._set({name: float(text)}, self._drag)

    def _on_type(self, name: str, text: str) -> None:
        self._set({name: _number(name, text)})

    def _on_choose(self, name: str, place: str) -> None:
        self._set({name: self._controls()[name].menu[int(place)]})

    def _on_follow(self) -> None:
        if (advice := self._tries[-1].advice) and not self._busy:
            self._set(advice.changes)

    def _on_pin(self) -> None:
        self._pinned = None if self._pinned else self._tries[-1]

    def _on_back(self, number: int) -> None:
        self._go_to(self._tries[number].trial.config)

    def _go_to(self, config: Any) -> None:
        """Change to the settings of an earlier try or of a file."""
        self._change(config)

    def _on_group(self, group: str) -> None:
        self._group = group

    def _on_tab(self, tab: str) -> None:
        self._tab = tab
        self._fill_view()

    def _on_axis(self, side: int, name: str) -> None:
        if name == self._axes[1 - side].name:
            self._axes.reverse()
        else:
            self._axes[side] = self._axis(name)
        self._fill_view()

    def _on_range(self, side: int, end: int, text: str) -> None:
        name, values = self._axes[side].name, self._axes[side].values
        ends = [values[0], values[-1]]
        ends[end] = _number(name, text)
        self._config.changed({name: ends[end]})  # refuses a value that the setting cannot have
        self._axes[side] = Axis.between(self._config.controls[name], *ends)
        self._fill_view()

    def _on_cell(self, column: int, row: int) -> None:
        x, y = self._axes
        self._set({x.name: x.values[column], y.name: y.values[row]})

    def _on_file(self, box: str, name: str) -> None:
        self._boxes[box] = FileBox(name)

    def _on_save(self, is_sure: bool) -> None:
        self._boxes["settings"].save(is_sure, self._save)

    def _on_load(self) -> None:
        self._load(Path(self._boxes["settings"].name))

    def _repeatable(self) -> C:
        """The settings, for a file or a program. It raises an error if they cannot be repeated."""
        return self._config

    def _save(self, path: Path, overwrite: bool) -> None:
        write_unless_edited(path, files.as_json(self._repeatable()), self._files, overwrite)
        self._boxes["settings"].say(f"Saved as {path.name}.", self._config)

    def _load(self, path: Path) -> None:
        file = path.expanduser().resolve()
        self._go_to(files.read(file, self._config))
        self._files[file] = checksum(file.read_bytes())
        self._boxes["settings"].say(f"Loaded {path.name}.", self._config)

    def _controls(self) -> dict[str, Control]:
        """The controls, each stretched to every value that it has had, so none moves in a drag."""
        controls, values = dict(self._config.controls), self._config.values
        for term, span in self._spans.items():
            controls[term] = dataclasses.replace(controls[term], slider=(-span, span, span / 100))
        for name, control in controls.items():
            if not control.reaches(values[name]):
                self._reach.setdefault(name, {})[values[name]] = None
            if name in self._reach:
                controls[name] = control.reaching(*self._reach[name])
        return controls

    def _axis(self, name: str) -> Axis:
        return Axis.around(self._config.controls[name], self._config.values[name])

    def _first_axes(self) -> list[str]:
        return [*reversed(self._config.live_terms), "gamma", "alpha"][:2]

    def _configs_for(self, tab: str) -> list[Config]:
        """Work out which settings a view shows side by side."""
        if tab != "Map":
            return []
        config = self._config
        if not self._axes or {axis.name for axis in self._axes} - config.controls.keys():
            self._axes = [*map(self._axis, self._first_axes())]
        x, y = self._axes
        self._cells = {}
        for up, across in itertools.product(y.values, x.values):
            try:
                self._cells[across, up] = config.changed({x.name: across, y.name: up})
            except ValueError as error:
                self._cells[across, up] = str(error)
        return [cell for cell in self._cells.values() if isinstance(cell, Config)]

    def _fill(self, tab: str, configs: list[Config], analysis: Analysis, stop: Stop) -> None:
        def judge() -> None:
            for config in configs if tab == "Map" else ():
                self._safe[config] = analysis.is_safe(config, stop)
                self._has_update.set()

        is_exact = analysis.diagnosis is not None and not analysis.diagnosis.unsolved
        if is_exact:  # which is far quicker than training
            judge()
        sweep(configs, self._found, stop, self._has_update.set)
        if not is_exact:
            judge()

    def _fill_view(self) -> None:
        tab, configs = self._tab, self._configs_for(self._tab)

        def fill(now: Try, analysis: Analysis, stop: Stop) -> None:
            self._fill(tab, configs, analysis, stop)

        self._in_background(self._view_jobs, fill)

    def _new_view(self) -> View:
        return self._early_view

    def _after_display(self) -> None:
        self._follow_up()

    def _compared(self) -> tuple[Trial, Trial | None, str]:
        before = self._before
        then = "pinned" if before and before is self._pinned else "before"
        return self._tries[-1].trial, before.trial if before else None, then

    def _charts(self, tab: str) -> dict[str, charts.Chart]:
        if tab != "Result":
            return {}
        (now, before, then), found = self._compared(), self._analysis.diagnosis
        return {
            "wins": charts.score_dots(now, before, then, found, self._CAN_WATCH),
            "curves": charts.curves(now, before),
            "sources": charts.sources(now, found),
        }

    def _extras(self) -> dict[str, Any]:
        return {"charts": self._charts(self._tab)}

    def _headline(self) -> tuple[str, str, str]:
        """The result, its intervals, and what changed."""
        now, before, then = self._compared()
        measure = now.config.measure
        title = measure.of(now.score.value).capitalize()
        interval = (
            f"95% interval {measure.figure(now.score.low)} to {measure.figure(now.score.high)}"
        )
        if now.scores.nunique() == 1:
            interval = f"The same on all {SEEDS} seeds"
        if before is None:
            return title, interval, f"{SEEDS} agents, each tested on {TEST_EPISODES} episodes"
        change, least, most = now.gain_on(before)
        if measure.is_win:  # in percentage points, between the two figures as they are shown
            change = round(100 * now.score.value) - round(100 * before.score.value)
            size = f"{abs(change)} points" if abs(change) > 1 else "1 point"
            ends, unit = [f"{round(100 * end):+}" for end in (least, most)], " points"
        else:
            size, unit = measure.figure(abs(change)), ""
            ends = [f"{'+' if end >= 0 else ''}{measure.figure(end)}" for end in (least, most)]
        title += f", {'up' if change > 0 else 'down'} {size}" if change else ", no change"
        if ends[0] != ends[1]:
            interval += f"; the change is {ends[0]} to {ends[1]}{unit}"
        words = self._changes(before.config, now.config) or "the same settings"
        return title, interval, f"Since the pinned try: {words}" if then == "pinned" else words

    def _facts(self) -> dict[str, object]:
        """What the page is written from."""
        config, analysis = self._config, self._analysis
        scores = [one.trial.score.value for one in self._tries]
        mapped = [self._found[c].score.value for c in self._cells.values() if c in self._found]
        return {
            "tab": self._tab,
            "tabs": self._TABS,
            "group": self._group,
            "config": config,
            "measure": config.measure,
            "controls": self._controls(),
            "values": config.values,
            "in_words": in_words,
            "headline": self._headline(),
            "now": self._tries[-1],
            "before": self._before,
            "then": self._compared()[2],
            "pinned": self._pinned,
            "tries": self._tries,
            "try_share": _share_of(scores, config),
            "diagnosis": analysis.diagnosis,
            "ranges": self._kept_range | analysis.ranges,
            "axes": self._axes,
            "cells": self._cells,
            "found": self._found,
            "safe": self._safe,
            "cell_share": _share_of(mapped, config),
            "boxes": self._boxes,
            "program": lambda: files.as_python(config),
            "rival": charts.rival_of(analysis.trial, analysis.diagnosis),
            "fault": "",
        }

    def _html(self) -> str:
        return render(self._PAGE, **self._facts())

    def _alt_text(self) -> str:
        return f"the reward lab's results. {'. '.join(self._headline())}"

    def _picture_parts(self) -> dict[str, charts.Chart]:
        now, drawn = self._tries[-1].trial, self._charts("Result")
        drawn["wins"]["rows"] = [row for row in drawn["wins"]["rows"] if row.get("text") != "..."]
        other, _ = charts.rival_of(now, self._analysis.diagnosis)
        return {
            f"Who {now.config.measure.verb}?": drawn["wins"],
            "When does it learn?": drawn["curves"],
            f"What pays the learner (blue), and {other}?": drawn["sources"],
        }

    def _picture(self) -> bytes:
        (title, interval, words), found = self._headline(), self._analysis.diagnosis
        lines = [f"{interval}.", words[:150]]
        lines += [f"{found.verdict} {found.evidence}"] if found else []
        return chart_as_png(charts.together(title, lines, list(self._picture_parts().items())))


def _share_of(scores: list[float], config: Config) -> Callable[[float], float]:
    """The function from a score to its place, from 0 to 1, on a scale that holds all these."""
    low, high = (0, 1) if config.measure.is_win else (min([0, *scores]), max(scores, default=1))
    return lambda score: (score - low) / (high - low) if high > low else 0.0


def _number(name: str, text: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} must be a number, such as 1540 or -0.05, not {text!r}.")
    return number
