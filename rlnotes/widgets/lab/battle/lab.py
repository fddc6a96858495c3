"""The lab on a battle: its party, presets and roster, the views of heroes and parties, and a
battle to watch."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import pandas as pd

from rlnotes._util.validation import InputError
from rlnotes.designer.policy_files import save_policy
from rlnotes.designer.rules import RuleBook
from rlnotes.learning.policy import Policy
from rlnotes.rpg import Battle
from rlnotes.rpg.roster import MAX_PARTY
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.battle import watching
from rlnotes.widgets.lab.battle.charts import moves, party_dots
from rlnotes.widgets.lab.battle.config import OVERRIDES, BattleConfig
from rlnotes.widgets.lab.battle.controls import FEATURE_LABELS
from rlnotes.widgets.lab.battle.presets import preset_of, presets, with_preset
from rlnotes.widgets.lab.charts import Chart
from rlnotes.widgets.lab.config import Config
from rlnotes.widgets.lab.panel import RewardLab
from rlnotes.widgets.lab.screen import FileBox
from rlnotes.widgets.markup import render
from rlnotes.widgets.panel import Panel

MOST_PARTIES = 60
_MOST_NAMED = 4  # changes, above which a preset is named instead
_ROSTER_EVERY = 2.0  # seconds between looks at a roster's files


class BattleLab(RewardLab[BattleConfig]):
    _PAGE = "lab-battle.html"
    _TABS = ("Result", "Heroes", "Tries", "Map", "Parties", "File")
    _CAN_WATCH = True

    def __init__(self, config: BattleConfig) -> None:
        self._preset_overrides: dict[str, object] = {}  # of the roster, which the last preset made
        self._scene: Panel | None = None  # a battle that is being watched
        self._parties: dict[tuple[str, ...], Config] = {}
        self._track_roster(config)
        super().__init__(config)
        self._boxes["rules"] = FileBox("best-earner.json")

    @property
    def battle(self) -> Battle:
        battle: Battle = self.game.game
        return battle

    def preset(self, name: str) -> None:
        self._refresh()
        self._on_preset(name)
        self._result()

    def parties(self) -> pd.DataFrame:
        self._result()
        self._sweep("Parties")
        rows = {", ".join(p): self._found[c].as_row(c) for p, c in self._parties.items()}
        return pd.DataFrame.from_dict(rows, "index").rename_axis("party")

    # The roster's files

    def _track_roster(self, config: BattleConfig) -> None:
        source = config.battle.roster
        self._roster_path = None if source is None else Path(source).expanduser().resolve()
        self._roster_read = config.battle.setup.roster  # as its files last gave it
        self._roster_fault = ""

    def _change(self, config: BattleConfig, gesture: object = None) -> None:
        with self._lock:
            if config.battle.roster != self._config.battle.roster:
                self._track_roster(config)
            super()._change(config, gesture)

    def _go_to(self, config: BattleConfig) -> None:
        """A try keeps its own roster, until the files are next edited."""
        self._change(config)
        self._refresh(retrain=False)

    def _refresh(self, retrain: bool = True) -> None:
        """Retrain if the roster's files have changed. While they cannot be read, keep the last."""
        with self._lock:
            if self._roster_path is None:
                return
            old = self._roster_read
            try:
                new = dataclasses.replace(load_roster(self._roster_path), source=old.source)
                if retrain and new != old:
                    self._change(self._config.on_roster(new))
                self._roster_read, self._roster_fault = new, ""
            except (ValueError, OSError) as error:
                self._roster_fault = f"The lab still uses the roster as it last read it. {error}"

    @property
    def _on_earlier_roster(self) -> bool:
        """Whether the lab has gone back to a try from before the roster's files were edited."""
        return self._config.battle.setup.roster != self._roster_read

    def _repeatable(self) -> BattleConfig:
        """A file or a program can name a roster only by its path."""
        self._refresh()
        if self._on_earlier_roster:
            raise InputError(
                f"This try's roster is no longer in {self._config.battle.roster}, so its settings "
                'would give other results. Undo your edit there, or press "Use the latest".'
            )
        return self._config

    # Actions

    def _act(self, action: str, *values: Any) -> None:
        with self._lock:
            if self._scene is None or action == "leave":
                return super()._act(action, *values)
            self._scene._act(action, *values)
            self._action_error = self._scene._action_error
            self._publish()

    def _on_see(self, part: str, is_seen: bool) -> None:
        others = [seen for seen in self._config.battle.sees if seen != part]
        self._set({"sees": [*others, part] if is_seen else others})

    def _on_hero(self, place: int, job: str) -> None:
        party = list(self._config.battle.party)
        party[place : place + 1] = [job] if job else []
        self._on_party(*party)

    def _on_swap(self, place: int) -> None:
        party = list(self._config.battle.party)
        party[place : place + 2] = reversed(party[place : place + 2])
        self._on_party(*party)

    def _on_party(self, *party: str) -> None:
        self._set({"party": party})

    def _on_preset(self, name: str) -> None:
        """A preset defines the study's fight, but leaves the overrides of a user's own alone."""
        preset, config = with_preset(self._config, name), self._config
        made = config.overrides if config.battle.roster else {}
        own = dict(made.items() - self._preset_overrides.items())
        self._preset_overrides = preset.overrides
        self._change(preset.changed(own | self._preset_overrides))

    def _on_drop(self, name: str) -> None:
        self._set({name: None})

    def _on_reread(self) -> None:
        self._change(self._config.on_roster(self._roster_read))

    def _on_tick(self) -> None:
        self._refresh()

    def _on_watch(self, who: int | str) -> None:
        analysis, seed, name = self._analysis, 0, str(who)
        game = analysis.trial.config.game
        player: object = name
        if name.isdigit():
            seed, player, name = int(who), analysis.policies[int(who)], f"The agent of seed {who}"
        elif analysis.diagnosis:
            player = analysis.diagnosis.players.get(name, name)
        if isinstance(policy := player, Policy) and (state := game.state):
            player = lambda now: policy(state(now), now.legal)  # noqa: E731
        self._scene = watching(game.game, player, seed=seed, name=name)
        self._scene._act("play")

    def _on_leave(self) -> None:
        self._scene = None

    def _on_export(self, is_sure: bool) -> None:
        config, rules, box = self._analysis.trial.config, self._rules(), self._boxes["rules"]

        def write(path: Path, overwrite: bool) -> None:
            assert rules is not None  # or there is no button
            save_policy(path, config.game.game, rules, overwrite=overwrite)
            box.say(f"Saved as {path.name}.", config)

        box.save(is_sure, write)

    # Views

    def _rules(self) -> RuleBook | None:
        earner = found.yardstick.earner if (found := self._analysis.diagnosis) else None
        return earner if isinstance(earner, RuleBook) else None

    def _changes(self, old: Any, new: Any) -> str:
        parts = new.difference(old)
        if len(parts) > _MOST_NAMED and (preset := preset_of(new)):
            of_fight = (words for words in parts if words.split()[0] in ("roster", *OVERRIDES))
            parts = [f'preset "{preset}"', *of_fight]
        return "; ".join(parts)

    def _first_axes(self) -> list[str]:
        live = self._config.live_terms
        return [next((term for term in ("buff", "win") if term in live), live[0]), "boss_hp"]

    def _configs_for(self, tab: str) -> list[Config]:
        """The parties are the roster's, or else every one of the present size; and the present."""
        if tab != "Parties":
            return super()._configs_for(tab)
        roster, now = self._config.battle.setup.roster, tuple(self._config.battle.party)
        every = itertools.combinations_with_replacement(roster.jobs, len(now))
        parties = [*itertools.islice(roster.parties.values() or every, MOST_PARTIES), now]
        self._parties = {party: self._config.changed({"party": party}) for party in parties}
        return list(self._parties.values())

    def _charts(self, tab: str) -> dict[str, Chart]:
        if tab == "Heroes":
            return {"moves": moves(*self._compared())}
        if tab == "Parties":
            found = {party: self._found.get(config) for party, config in self._parties.items()}
            return {"parties": party_dots(found, self._config)}
        return super()._charts(tab)

    def _picture_parts(self) -> dict[str, Chart]:
        return super()._picture_parts() | {"What does each hero do?": moves(*self._compared())}

    def _extras(self) -> dict[str, Any]:
        if self._scene:
            return self._scene._extras()
        is_watching = self._roster_path is not None and not self._working()
        return super()._extras() | {"tick": _ROSTER_EVERY if is_watching else 0.0}

    def _html(self) -> str:
        return render("lab-watch.html") + self._scene._html() if self._scene else super()._html()

    def _facts(self) -> dict[str, object]:
        config, battle = self._config, self._config.battle
        without = config.changed(dict.fromkeys(config.overrides)) if config.overrides else config
        return super()._facts() | {
            "features": FEATURE_LABELS,
            "jobs": list(battle.setup.roster.jobs),
            "party": [*battle.party, *[""] * MAX_PARTY][:MAX_PARTY],
            "presets": list(presets()),
            "preset": preset_of(config),
            "fault": self._roster_fault,
            "earlier_roster": self._on_earlier_roster,
            "overridden": {name: without.values[name] for name in config.overrides},
            "rules": self._rules(),
            "parties": self._parties,
            "most_parties": MOST_PARTIES,
        }
