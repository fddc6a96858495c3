"""The lab on screen: what its controls do, and which facts its page is written from."""

import itertools
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlnotes import stats
from rlnotes._util.files import checksum, write_unless_edited
from rlnotes._util.validation import InputError
from rlnotes.rpg.roster import MAX_PARTY
from rlnotes.widgets.battle import watching
from rlnotes.widgets.lab import charts
from rlnotes.widgets.lab.changes import changed, in_words, on_roster, overrides_of, values_of
from rlnotes.widgets.lab.config import SEEDS, TEST_BATTLES, Config
from rlnotes.widgets.lab.controls import FEATURE_LABELS, Control, controls_of
from rlnotes.widgets.lab.presets import preset_of, presets, with_preset
from rlnotes.widgets.lab.rule_fitting import FittedRules, fit_rules
from rlnotes.widgets.lab.session import Session, Try, changes
from rlnotes.widgets.lab.sweeps import MOST_PARTIES, Axis, SweepResult, parties_for, sweep
from rlnotes.widgets.lab.trial import Cancelled, Trial
from rlnotes.widgets.markup import chart_as_png, chart_library, render
from rlnotes.widgets.panel import Panel, View

_SAME_DRAG = 0.8  # seconds, within which a slider's next value belongs to the same try
_ROSTER_EVERY = 2.0  # seconds between looks at a roster's files


@dataclass
class _Drag:
    name: str
    at: float


class Screen(Session):
    """Each `_on_` method handles the page's action of that name."""

    def __init__(self, config: Config) -> None:
        self._early_view = View(library=chart_library())  # the browser loads it while we train
        super().__init__(config)
        self._tab, self._group = "Result", "Rewards"
        self._reach: dict[str, dict[object, None]] = {}  # values that a control was stretched to
        self._drag = _Drag("", 0)
        self._preset_overrides: dict[str, object] = {}  # of the roster, which the last preset made
        self._blamed = ""  # the control that is repeated under the diagnosis
        self._scene: Panel | None = None  # a battle that is being watched
        self._seed: int | None = None  # whose rules are shown, if not the median's
        self._fitted_rules: tuple[Try, int, list[FittedRules]] | None = None
        self._axes: list[Axis] = []
        self._cells: dict[tuple[object, object], Config | str] = {}  # or why there can be none
        self._parties: dict[tuple[str, ...], Config] = {}
        self._found: dict[Config, SweepResult] = {}
        self._file, self._asking = "reward-lab.json", False
        self._files: dict[Path, str] = {}  # as this lab last wrote or read them
        self._note = ("", config)  # "Saved" or "Loaded", and of which settings that is true

    def _act(self, action: str, *values: Any) -> None:
        with self._lock:
            if self._scene is None or action == "leave":
                return super()._act(action, *values)
            self._scene._act(action, *values)
            self._action_error = self._scene._action_error
            self._publish()

    def _set(self, changes: dict[str, object], gesture: object = None) -> None:
        self._change(changed(self._config, changes), gesture)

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
        others = [seen for seen in self._config.battle.sees if seen != part]
        self._set({"sees": [*others, part] if is_seen else others})

    def _on_hero(self, place: int, job: str) -> None:
        party = list(self._config.battle.party)
        party[place : place + 1] = [job] if job else []
        self._on_party(*party)

    def _on_party(self, *party: str) -> None:
        self._set({"party": party})

    def _on_preset(self, name: str) -> None:
        """A preset defines the study's fight, but leaves the overrides of a user's own alone."""
        preset, battle = with_preset(self._config, name), self._config.battle
        made = overrides_of(battle) if battle.roster else {}
        own = dict(made.items() - self._preset_overrides.items())
        self._preset_overrides = overrides_of(preset.battle)
        self._change(changed(preset, own | self._preset_overrides))

    def _on_drop(self, name: str) -> None:
        self._set({name: None})

    def _on_reread(self) -> None:
        self._change(on_roster(self._config, self._roster_read))

    def _on_pin(self) -> None:
        self._pinned = None if self._pinned else self._tries[-1]

    def _on_back(self, number: int) -> None:
        """The try keeps its own roster, until the files are next edited."""
        self._change(self._tries[number].trial.config)
        self._check_roster_files(retrain=False)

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
        player: object = name
        if name.isdigit():
            seed, player, name = int(who), self._policies[int(who)], f"The agent of seed {who}"
        elif now.diagnosis and who in now.diagnosis.players:
            player = now.diagnosis.players[name]
        self._scene = watching(now.trial.config.battle, player, seed=seed, name=name)
        self._scene._act("play")

    def _on_leave(self) -> None:
        self._scene = None

    def _on_tick(self) -> None:
        self._check_roster_files()

    def _on_file(self, name: str) -> None:
        self._file, self._asking, self._note = name, False, ("", self._config)

    def _on_save(self, sure: bool) -> None:
        self._asking = not sure and Path(self._file).expanduser().is_file()
        if not self._asking:
            self._save(Path(self._file), overwrite=sure)

    def _on_load(self) -> None:
        self._load(Path(self._file))

    def _save(self, path: Path, overwrite: bool) -> None:
        write_unless_edited(path, self._repeatable().as_json(), self._files, overwrite)
        self._note = f"Saved as {path.name}.", self._config

    def _load(self, path: Path) -> None:
        file = path.expanduser().resolve()
        self._change(Config.read(file, self._config.own_reward))
        self._check_roster_files(retrain=False)
        self._files[file] = checksum(file.read_bytes())
        self._asking, self._note = False, (f"Loaded {path.name}.", self._config)

    def _controls(self) -> dict[str, Control]:
        """The controls, each stretched to every value that it has had, so none moves in a drag."""
        controls, values = controls_of(self._config), values_of(self._config)
        for name, control in controls.items():
            if not control.reaches(values[name]):
                self._reach.setdefault(name, {})[values[name]] = None
            if name in self._reach:
                controls[name] = control.reaching(*self._reach[name])
        return controls

    def _axis(self, name: str) -> Axis:
        return Axis.around(controls_of(self._config)[name], values_of(self._config)[name])

    def _shown_seed(self) -> int:
        wins = self._tries[-1].trial.results.won.to_numpy()
        return int(wins.argsort(kind="stable")[SEEDS // 2]) if self._seed is None else self._seed

    def _configs_for(self, tab: str) -> list[Config]:
        """Work out which settings the map or the parties show now."""
        config, controls = self._config, controls_of(self._config)
        if tab == "Parties":
            self._parties = {p: changed(config, {"party": p}) for p in parties_for(config)}
            return list(self._parties.values())
        if not self._axes or {axis.name for axis in self._axes} - controls.keys():
            first = "win" if controls["buff"].idle else "buff"
            self._axes = [self._axis(first), self._axis("boss_hp")]
        x, y = self._axes
        self._cells = {}
        for up, across in itertools.product(y.values, x.values):
            try:
                self._cells[across, up] = changed(config, {x.name: across, y.name: up})
            except ValueError as error:
                self._cells[across, up] = str(error)
        return [cell for cell in self._cells.values() if isinstance(cell, Config)]

    def _fill_view(self) -> None:
        tab, seed, policies = self._tab, self._shown_seed(), self._policies
        configs = self._configs_for(tab) if tab in ("Map", "Parties") else []

        def fill(now: Try, cancelled: Cancelled) -> None:
            if tab == "Heroes":
                self._fitted_rules = now, seed, fit_rules(now.trial.config.battle, policies[seed])
            sweep(configs, self._found, cancelled, self._has_update.set)

        self._in_background(self._view_jobs, fill)

    def _new_view(self) -> View:
        return self._early_view

    def _after_display(self) -> None:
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
            drawn["sources"] = charts.sources(now, found, controls_of(now.config))
        elif self._tab == "Heroes":
            drawn["moves"] = charts.moves(now, before, then)
        elif self._tab == "Parties":
            parties = {party: self._found.get(r) for party, r in self._parties.items()}
            drawn["parties"] = charts.party_dots(parties, self._config.battle.party)
        is_watching = self._roster_path is not None and not self._working()
        return {"charts": drawn, "tick": _ROSTER_EVERY if is_watching else 0.0}

    def _headline(self) -> tuple[str, str, str]:
        """The result, its intervals, and what changed."""
        now, before, then = self._compared()
        wins, low, high = (round(100 * share) for share in now.wins)
        title, interval = f"Wins {wins}%", f"95% interval {low}% to {high}%"
        if now.results.won.nunique() == 1:
            interval = f"The same on all {SEEDS} seeds"
        if before is None:
            return title, interval, f"{SEEDS} agents, each tested on {TEST_BATTLES} battles"
        gain = stats.difference(now.results.won, before.results.won, within=stats.SIGNED)
        points = wins - round(100 * before.wins.value)
        size = f"{abs(points)} points" if abs(points) > 1 else "1 point"
        title += f", {'up' if points > 0 else 'down'} {size}" if points else ", no change"
        if (least := round(100 * gain.low)) != (most := round(100 * gain.high)):
            interval += f"; the change is {least:+} to {most:+} points"
        words = changes(before.config, now.config) or "the same settings"
        return title, interval, f"Since the pinned try: {words}" if then == "pinned" else words

    def _html(self) -> str:
        if self._scene:
            return render("lab-watch.html") + self._scene._html()
        config, now, controls = self._config, self._tries[-1], self._controls()
        is_turning = self._blamed == self._drag.name and now.gesture is self._drag
        if now.diagnosis and not (self._busy or is_turning):
            self._blamed = now.diagnosis.control
        seed, fitted_rules = self._shown_seed(), self._fitted_rules
        return render(
            "lab.html",
            tab=self._tab,
            group=self._group,
            config=config,
            controls=controls,
            values=values_of(config),
            in_words=in_words,
            features=FEATURE_LABELS,
            jobs=list(config.battle.setup.roster.jobs),
            party=[*config.battle.party, *[""] * MAX_PARTY][:MAX_PARTY],
            presets=list(presets()),
            preset=preset_of(config),
            headline=self._headline(),
            now=now,
            before=self._before,
            then=self._compared()[2],
            pinned=self._pinned,
            tries=self._tries,
            farming=now.trial.farming,
            blamed=controls.get(self._blamed),
            roster_fault=self._roster_fault,
            earlier_roster=self._on_earlier_roster,
            overridden=_overridden(config),
            seed=seed,
            fitted_rules=fitted_rules[2]
            if fitted_rules and fitted_rules[:2] == (now, seed)
            else None,
            axes=self._axes,
            cells=self._cells,
            found=self._found,
            parties=self._parties,
            most_parties=MOST_PARTIES,
            file=self._file,
            asking=self._asking,
            note=self._note[0] if self._note[1] == config else "",
        )

    def _alt_text(self) -> str:
        return f"the reward lab's results. {'. '.join(self._headline())}"

    def _picture(self) -> bytes:
        (now, before, then), found = self._compared(), self._tries[-1].diagnosis
        title, interval, words = self._headline()
        lines = [f"{', '.join(now.config.battle.party)}. {interval}.", words[:150]]
        lines += [f"{found.verdict} {found.evidence}"] if found else []
        dots = charts.win_dots(now, before, then, found)
        dots["rows"] = [row for row in dots["rows"] if row.get("text") != "..."]
        other = "the best earner" if found else now.scripts.won.idxmax()
        parts = {
            "Who wins?": dots,
            "When does it learn?": charts.curves(now, before),
            "What does each hero do?": charts.moves(now, before, then),
            f"What pays the learner (blue), and {other}?": charts.sources(
                now, found, controls_of(now.config)
            ),
        }
        return chart_as_png(charts.together(title, lines, list(parts.items())))


def _overridden(config: Config) -> dict[str, object]:
    """For each control that overrides the roster, what it would show without that."""
    names = dict.fromkeys(overrides_of(config.battle))
    values = values_of(changed(config, names)) if names else {}
    return {name: values[name] for name in names}


def _number(name: str, text: str) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise InputError(f"{name} must be a number, such as 1540 or -0.05, not {text!r}.") from None
