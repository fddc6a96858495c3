"""The lab on screen: what its controls do, and which facts its page is written from."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlnotes import stats
from rlnotes._util.files import checksum, write_own
from rlnotes._util.validation import InputError
from rlnotes.rpg.battle import setup_of
from rlnotes.rpg.roster import MAX_PARTY
from rlnotes.widgets.battle import watching
from rlnotes.widgets.lab import charts
from rlnotes.widgets.lab.changes import changed, in_words, on_roster, overrides_of, values_of
from rlnotes.widgets.lab.controls import SIGHT_WORDS, Control, controls_of
from rlnotes.widgets.lab.habits import Habits, habits_of
from rlnotes.widgets.lab.presets import preset_of, presets, with_preset
from rlnotes.widgets.lab.recipe import SEEDS, TEST_BATTLES, Recipe
from rlnotes.widgets.lab.session import Session, Try, changes
from rlnotes.widgets.lab.surveys import MOST_PARTIES, Axis, Finding, parties_for, survey
from rlnotes.widgets.lab.trial import Trial
from rlnotes.widgets.markup import chart_library, render, still_chart
from rlnotes.widgets.panel import Panel, View

_SAME_DRAG = 0.8  # seconds, within which a slider's next value belongs to the same try
_ROSTER_EVERY = 2.0  # seconds between looks at a roster's files


@dataclass
class _Drag:
    name: str
    at: float


class Screen(Session):
    def __init__(self, recipe: Recipe) -> None:
        self._early_view = View(library=chart_library())  # the browser loads it while we train
        super().__init__(recipe)
        self._tab, self._group = "Result", "Rewards"
        self._reach: dict[str, dict[Any, None]] = {}  # values that a control was stretched to
        self._drag = _Drag("", 0)
        self._preset_overrides: dict[str, Any] = {}  # of the roster, which the last preset made
        self._guilty = ""  # the control that is repeated under the diagnosis
        self._scene: Panel | None = None  # a battle that is being watched
        self._seed: int | None = None  # whose rules are shown, if not the median's
        self._habits: tuple[Try, int, list[Habits]] | None = None
        self._axes: list[Axis] = []
        self._cells: dict[tuple[Any, Any], Recipe | str] = {}  # or why there can be none
        self._parties: dict[tuple[str, ...], Recipe] = {}
        self._found: dict[Recipe, Finding] = {}
        self._file, self._asking = "reward-lab.json", False
        self._files: dict[Path, str] = {}  # as this lab last wrote or read them
        self._note = ("", recipe)  # "Saved" or "Loaded", and of which settings that is true

    def _act(self, action: str, *values: Any) -> None:
        with self._lock:
            if self._scene is None or action == "leave":
                return super()._act(action, *values)
            self._scene._act(action, *values)
            self._refusal = self._scene._refusal
            self._publish()

    def _set(self, changes: dict[str, Any], gesture: object = None) -> None:
        self._change(changed(self._recipe, changes), gesture)

    def _on_slide(self, name: str, text: str) -> None:
        if name != self._drag.name or time.monotonic() > self._drag.at + _SAME_DRAG:
            self._drag = _Drag(name, 0)
        self._drag.at = time.monotonic()
        self._set({name: float(text)}, self._drag)

    def _on_type(self, name: str, text: str) -> None:
        self._set({name: _number(name, text)})

    def _on_choose(self, name: str, place: str) -> None:
        self._set({name: self._controls()[name].menu[int(place)]})

    def _on_see(self, part: str, is_seen: bool) -> None:
        others = [seen for seen in self._recipe.battle.sees if seen != part]
        self._set({"sees": others + [part] * is_seen})

    def _on_hero(self, place: int, job: str) -> None:
        party = list(self._recipe.battle.party)
        party[place : place + 1] = [job] * bool(job)
        self._on_party(*party)

    def _on_party(self, *party: str) -> None:
        self._set({"party": party})

    def _on_preset(self, name: str) -> None:
        """A preset defines the study's fight, but leaves the overrides of a user's own alone."""
        preset, battle = with_preset(self._recipe, name), self._recipe.battle
        made = overrides_of(battle) if battle.roster else {}
        own = dict(made.items() - self._preset_overrides.items())
        self._preset_overrides = overrides_of(preset.battle)
        self._change(changed(preset, own | self._preset_overrides))

    def _on_drop(self, name: str) -> None:
        self._set({name: None})

    def _on_reread(self) -> None:
        self._change(on_roster(self._recipe, self._roster_read))

    def _on_pin(self) -> None:
        self._pinned = None if self._pinned else self._tries[-1]

    def _on_back(self, number: int) -> None:
        """The try keeps its own roster, until the files are next edited."""
        self._change(self._tries[number].trial.recipe)
        self._notice_roster(retrain=False)

    def _on_group(self, group: str) -> None:
        self._group = group

    def _on_tab(self, tab: str) -> None:
        self._tab = tab
        self._fill_view()

    def _on_seed(self, seed: str) -> None:
        self._seed = int(seed)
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
        self._axes[side] = Axis.between(name, *ends)
        self._fill_view()

    def _on_cell(self, column: int, row: int) -> None:
        x, y = self._axes
        self._set({x.name: x.values[column], y.name: y.values[row]})

    def _on_watch(self, who: int | str) -> None:
        now, seed, name = self._tries[-1], 0, str(who)
        player: Any = name
        if name.isdigit():
            seed, player, name = int(who), self._policies[int(who)], f"The agent of seed {who}"
        elif now.diagnosis and who in now.diagnosis.players:
            player = now.diagnosis.players[name]
        self._scene = watching(now.trial.recipe.battle, player, seed=seed, name=name)
        self._scene._act("play")

    def _on_leave(self) -> None:
        self._scene = None

    def _on_tick(self) -> None:
        self._notice_roster()

    def _on_file(self, name: str) -> None:
        self._file, self._asking, self._note = name, False, ("", self._recipe)

    def _on_save(self, sure: bool) -> None:
        self._asking = not sure and Path(self._file).expanduser().is_file()
        if not self._asking:
            self._save(Path(self._file), overwrite=sure)

    def _on_load(self) -> None:
        self._load(Path(self._file))

    def _save(self, path: Path, overwrite: bool) -> None:
        write_own(path, self._repeatable().as_json(), self._files, overwrite)
        self._note = f"Saved as {path.name}.", self._recipe

    def _load(self, path: Path) -> None:
        file = path.expanduser().resolve()
        self._change(Recipe.read(file, self._recipe.own_reward))
        self._notice_roster(retrain=False)
        self._files[file] = checksum(file.read_bytes())
        self._asking, self._note = False, (f"Loaded {path.name}.", self._recipe)

    def _controls(self) -> dict[str, Control]:
        """Each reaches its value, and keeps that reach so that it holds still under a drag."""
        controls, values = controls_of(self._recipe), values_of(self._recipe)
        for name, control in controls.items():
            if not control.reaches(values[name]):
                self._reach.setdefault(name, {})[values[name]] = None
            if name in self._reach:
                controls[name] = control.reaching(*self._reach[name])
        return controls

    def _axis(self, name: str) -> Axis:
        return Axis.around(controls_of(self._recipe)[name], values_of(self._recipe)[name])

    def _shown_seed(self) -> int:
        wins = self._tries[-1].trial.results.won.to_numpy()
        return int(wins.argsort(kind="stable")[SEEDS // 2]) if self._seed is None else self._seed

    def _lay_out(self, tab: str) -> list[Recipe]:
        """Work out which recipes the map or the parties show now."""
        recipe, controls = self._recipe, controls_of(self._recipe)
        if tab == "Parties":
            self._parties = {p: changed(recipe, {"party": p}) for p in parties_for(recipe)}
            return list(self._parties.values())
        if not self._axes or {axis.name for axis in self._axes} - controls.keys():
            first = "win" if controls["buff"].idle else "buff"
            self._axes = [self._axis(first), self._axis("boss_hp")]
        x, y = self._axes
        self._cells = {}
        for up, across in itertools.product(y.values, x.values):
            try:
                self._cells[across, up] = changed(recipe, {x.name: across, y.name: up})
            except ValueError as error:
                self._cells[across, up] = str(error)
        return [cell for cell in self._cells.values() if isinstance(cell, Recipe)]

    def _fill_view(self) -> None:
        tab, seed, policies = self._tab, self._shown_seed(), self._policies
        recipes = self._lay_out(tab) if tab in ("Map", "Parties") else []

        def fill(now: Try, overtaken: Callable[[], bool]) -> None:
            if tab == "Heroes":
                self._habits = now, seed, habits_of(now.trial.recipe.battle, policies[seed])
            survey(recipes, self._found, overtaken, self._news.set)

        self._aside(self._viewing, fill)

    def _new_view(self) -> View:
        return self._early_view

    def _shown(self) -> None:
        self._follow_up()

    def _compared(self) -> tuple[Trial, Trial | None, str]:
        before = self._before
        then = "pinned" if before and before is self._pinned else "before"
        return self._tries[-1].trial, before.trial if before else None, then

    def _extras(self) -> dict[str, Any]:
        if self._scene:
            return self._scene._extras()
        (now, before, then), found, drawn = self._compared(), self._tries[-1].diagnosis, {}
        if self._tab == "Result":
            drawn["wins"] = charts.win_dots(now, before, then, found)
            drawn["curves"] = charts.curves(now, before)
            drawn["sources"] = charts.sources(now, found, controls_of(now.recipe))
        elif self._tab == "Heroes":
            drawn["moves"] = charts.moves(now, before, then)
        elif self._tab == "Parties":
            parties = {party: self._found.get(r) for party, r in self._parties.items()}
            drawn["parties"] = charts.party_dots(parties, self._recipe.battle.party)
        is_watching = self._roster_path is not None and not self._working()
        return {"charts": drawn, "tick": _ROSTER_EVERY * is_watching}

    def _headline(self) -> tuple[str, str, str]:
        """The result, its intervals, and what changed."""
        now, before, then = self._compared()
        wins, low, high = (round(100 * share) for share in now.wins)
        title, doubt = f"Wins {wins}%", f"95% interval {low}% to {high}%"
        if now.results.won.nunique() == 1:
            doubt = f"The same on all {SEEDS} seeds"
        if before is None:
            return title, doubt, f"{SEEDS} agents, each tested on {TEST_BATTLES} battles"
        gain = stats.difference(now.results.won, before.results.won, within=stats.SIGNED)
        points = wins - round(100 * before.wins.value)
        size = f"{abs(points)} point{'s' * (abs(points) > 1)}"
        title += f", {'up' if points > 0 else 'down'} {size}" if points else ", no change"
        if (least := round(100 * gain.low)) != (most := round(100 * gain.high)):
            doubt += f"; the change is {least:+} to {most:+} points"
        words = changes(before.recipe, now.recipe) or "the same settings"
        return title, doubt, f"Since the pinned try: {words}" if then == "pinned" else words

    def _html(self) -> str:
        if self._scene:
            return render("lab-watch.html") + self._scene._html()
        recipe, now, controls = self._recipe, self._tries[-1], self._controls()
        is_turning = self._guilty == self._drag.name and now.gesture is self._drag
        if now.diagnosis and not (self._busy or is_turning):
            self._guilty = now.diagnosis.control
        seed, habits = self._shown_seed(), self._habits
        return render(
            "lab.html",
            tab=self._tab,
            group=self._group,
            recipe=recipe,
            controls=controls,
            values=values_of(recipe),
            in_words=in_words,
            sights=SIGHT_WORDS,
            jobs=list(setup_of(recipe.battle).roster.jobs),
            party=[*recipe.battle.party, *[""] * MAX_PARTY][:MAX_PARTY],
            presets=list(presets()),
            preset=preset_of(recipe),
            headline=self._headline(),
            now=now,
            before=self._before,
            then=self._compared()[2],
            pinned=self._pinned,
            tries=self._tries,
            farming=now.trial.farming,
            guilty=controls.get(self._guilty),
            roster_fault=self._roster_fault,
            earlier_roster=self._on_earlier_roster,
            overridden=_overridden(recipe),
            seed=seed,
            habits=habits[2] if habits and habits[:2] == (now, seed) else None,
            axes=self._axes,
            cells=self._cells,
            found=self._found,
            parties=self._parties,
            most_parties=MOST_PARTIES,
            file=self._file,
            asking=self._asking,
            note=self._note[0] if self._note[1] == recipe else "",
        )

    def _described(self) -> str:
        return f"the reward lab's results. {'. '.join(self._headline())}"

    def _picture(self) -> bytes:
        (now, before, then), found = self._compared(), self._tries[-1].diagnosis
        title, doubt, words = self._headline()
        lines = [f"{', '.join(now.recipe.battle.party)}. {doubt}.", words[:150]]
        lines += [f"{found.verdict} {found.evidence}"] if found else []
        dots = charts.win_dots(now, before, then, found)
        dots["rows"] = [row for row in dots["rows"] if row.get("text") != "..."]
        other = "the best earner" if found else now.scripts.won.idxmax()
        parts = {
            "Who wins?": dots,
            "When does it learn?": charts.curves(now, before),
            "What does each hero do?": charts.moves(now, before, then),
            f"What pays the learner (blue), and {other}?": charts.sources(
                now, found, controls_of(now.recipe)
            ),
        }
        return still_chart(charts.together(title, lines, list(parts.items())))


def _overridden(recipe: Recipe) -> dict[str, Any]:
    """For each control that overrides the roster, what it would show without that."""
    names = dict.fromkeys(overrides_of(recipe.battle))
    values = values_of(changed(recipe, names)) if names else {}
    return {name: values[name] for name in names}


def _number(name: str, text: str) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{name} must be a number, such as 1540 or -0.05, not {text!r}.") from None
