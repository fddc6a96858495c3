"""A battle's settings in the lab, and the rule search as its way to find strong players."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

from rlnotes._util.validation import InputError, settings_of
from rlnotes.designer.imitation import rules_like
from rlnotes.designer.rollouts import Goal
from rlnotes.designer.rule_search import TURNS, RuleSearch
from rlnotes.designer.rules import RuleBook
from rlnotes.envs import spec_of
from rlnotes.envs.custom import Customised
from rlnotes.envs.terms import BASE
from rlnotes.experiment import Experiment, Means
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Policy
from rlnotes.rpg import Battle, recommended
from rlnotes.rpg.roster import Roster
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.lab.battle.controls import FORMULA, battle_controls, fixed_controls
from rlnotes.widgets.lab.config import LEARNER_CONTROLS, Changes, Config, Stop, numbers_in
from rlnotes.widgets.lab.controls import Control, in_words

_SETTINGS = [
    name
    for name in settings_of(Battle)
    if name not in ("rewards", "skill_rewards", "roster", "damage", "potential_gamma")
]
OVERRIDES = {name: name for name in ("boss_hp", "spread", "boss_target")} | {FORMULA: "damage"}
_BETTER_STATE = ("hero", "mp", "weakest", "buff")
_BRIEF = 100  # times fewer turns are searched for a farmer, or if a user's term does not compile
_IMITATED = 3  # of the learner's seeds


class BattleConfig(Config):
    WHOLE = (*Config.WHOLE, "skill_rewards", "roster", "potential_gamma")
    GOALS = "win", "damage", BASE
    METHOD = "a search for rules"
    SEARCHES = True

    @property
    def battle(self) -> Battle:
        battle: Battle = self.game.game
        return battle

    def with_battle(self, battle: Battle) -> Self:
        return dataclasses.replace(self, game=dataclasses.replace(self.game, game=battle))

    @functools.cached_property
    def skills(self) -> dict[str, str]:
        """Each skill of the roster's jobs, by the name of its control."""
        taken = {*fixed_controls(), *LEARNER_CONTROLS, *_SETTINGS, *self.WHOLE, *self.game.weights}
        taken |= {"own", "changed", "won", "low", "high", "reward", "length"}
        skills = () if self.game.reward else self.battle.setup.roster.hero_moves
        return {f"skill {name}" if name in taken else name: name for name in skills}

    @functools.cached_property
    def weights(self) -> dict[str, float]:
        paid = self.battle.skill_rewards or {}
        return self.game.weights | {name: paid.get(s, 0.0) for name, s in self.skills.items()}

    def paid(self, means: Means) -> dict[str, float]:
        """The battle adds its skills' rewards up in one column, but counts each hero's moves."""
        paid = {term: means[f"reward_{term}"] for term in self.weights if term not in self.skills}
        for name, skill in self.skills.items():
            uses = (means.get(f"{hero}: {skill}", 0.0) for hero in self.battle.setup.names[:-1])
            paid[name] = self.weights[name] * sum(uses)
        return paid

    def game_values(self) -> dict[str, Any]:
        battle, setup = self.battle, self.battle.setup
        return {name: getattr(battle, name) for name in _SETTINGS} | {
            "boss": setup.boss.name,
            "boss_hp": float(battle.boss_hp or setup.boss.hp),
            "spread": setup.rules.spread,
            FORMULA: battle.damage,
        }

    def game_controls(self) -> dict[str, Control]:
        controls = battle_controls(self.battle, self.skills)
        return {name: control for name, control in controls.items() if name in self.values}

    @property
    def overrides(self) -> dict[str, object]:
        """The settings that take the place of something in the roster, by their controls' names."""
        values = {name: getattr(self.battle, setting) for name, setting in OVERRIDES.items()}
        return {name: value for name, value in values.items() if value is not None}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        new = dict(changes)
        config = self.on_roster(load_roster(new.pop("roster"))) if "roster" in new else self
        if isinstance(new.get("damage"), str):
            new[FORMULA] = new.pop("damage")
        return super(BattleConfig, config).changed(new)

    def changed_game(self, changes: Mapping[str, Any], learner: Learner) -> Customised:
        game = super().changed_game(changes, learner)
        battle, settings = game.game, dict[str, Any]()
        if "boss" in changes:  # it brings its own HP
            settings["boss_hp"] = None
        named = {*changes, *numbers_in(changes, "rewards")}
        if named & {"gamma", "learner", "potential_health", "potential_buff"} and (
            battle.rewards.potential_health or battle.rewards.potential_buff
        ):
            settings["potential_gamma"] = learner.gamma
        settings |= {n: changes[n] for n in [*_SETTINGS, "potential_gamma"] if n in changes}
        skills = {skill: changes[name] for name, skill in self.skills.items() if name in changes}
        if skills := numbers_in(changes, "skill_rewards") | skills:
            settings["skill_rewards"] = dict(battle.skill_rewards or {}) | skills
        if FORMULA in changes:
            settings["damage"] = changes[FORMULA]
        return dataclasses.replace(game, game=battle.replace(**settings)) if settings else game

    def on_roster(self, roster: Roster) -> Self:
        """The same settings on another roster, less any job, boss or skill that it lacks."""
        battle, skills = self.battle, set(roster.hero_moves)
        has_boss = battle.boss is None or battle.boss in roster.bosses
        return self.with_battle(
            battle.replace(
                roster=roster,
                party=battle.party
                if set(battle.party) <= roster.jobs.keys()
                else first_party(roster),
                skill_rewards={
                    s: w for s, w in (battle.skill_rewards or {}).items() if s in skills
                },
                **({} if has_boss else {"boss": None, "boss_hp": None}),
            )
        )

    def difference(self, old: Self) -> list[str]:
        is_same = old.battle.setup.roster == self.battle.setup.roster
        words = ([] if is_same else ["roster changed"]) + super().difference(old)
        had, has = old.overrides, self.overrides
        for name in (name for name in OVERRIDES if old.values[name] == self.values[name]):
            if (name in had) != (name in has):
                words.append(f"{name} {'overrides' if name in has else 'follows'} the roster")
        return words

    def in_words(self, name: str, before: Any, after: Any) -> list[str]:
        if name == "sees":
            gone = [f"no longer sees {part}" for part in before if part not in after]
            return [f"sees {part}" for part in after if part not in before] + gone
        if name == "party":
            is_reordered = sorted(before) == sorted(after) and before[0] != after[0]
            return [f"{after[0]} moved first" if is_reordered else f"party now {in_words(after)}"]
        return super().in_words(name, before, after)

    def remedies(self, is_too_hard: bool) -> list[Changes]:
        if is_too_hard:
            hp = self.values["boss_hp"]
            return [
                {"boss_hp": max(1.0, float(f"{share * hp:.2g}"))} for share in (0.75, 0.5, 0.25)
            ]
        is_blind = not (self.game.state or set(_BETTER_STATE) <= set(self.battle.sees))
        better_state: list[Changes] = [{"sees": _BETTER_STATE}] if is_blind else []
        return [*better_state, {"learner": recommended()[1]}]

    @property
    def steps_by_round(self) -> bool:
        return self.battle.actions != "each"

    @property
    def player_key(self) -> object:
        return self.battle.setup.roster, self.battle.party

    def strong_player(
        self,
        stop: Stop,
        known: Sequence[object] = (),
        learned: Sequence[Policy] = (),
        brief: bool = False,
    ) -> object:
        spec = spec_of(self.game)
        starts = [rules for rules in known if isinstance(rules, RuleBook)]
        starts += [rules_like(spec, policy) for policy in learned[:_IMITATED]]
        return self._search("reward", stop, starts, brief)

    def strong_winner(self, stop: Stop) -> object:
        if self.game.score:
            return Config.strong_winner(self.changed({"gamma": 1}), stop)
        return dataclasses.replace(self, game=Customised(self.battle))._search("win", stop)

    def _search(
        self, goal: Goal, stop: Stop, known: Sequence[RuleBook] = (), brief: bool = False
    ) -> RuleBook:
        experiment = Experiment(self.game)
        turns = TURNS / (_BRIEF if brief else 1) / (1 if experiment.compiled else _BRIEF)
        return RuleSearch(experiment.fresh_spec(), goal, 0, stop, self.learner.gamma).run(
            turns, known
        )

    def game_entries(self) -> dict[str, object]:
        own = {term: w for term, w in self.game.weights.items() if term not in fixed_controls()}
        return {"battle": self.battle, "weights": own}

    def game_from(self, entries: dict[str, Any]) -> Customised:
        if "game" in entries:
            raise InputError(
                f"these settings are for {entries['game']}, but this lab is on a battle."
            )
        if not isinstance(given := entries.pop("battle", {}), dict):
            raise InputError("battle must hold a battle's settings.")
        settings: Any = {"without_mp": "lose_turn"} | given  # as in the study
        battle = Battle(**settings)
        if battle.spread == battle.setup.roster.settings.spread:  # format 1 always gives it
            battle = battle.replace(spread=None)
        return dataclasses.replace(self.game, game=battle)

    def game_as_python(self) -> tuple[str, list[str]]:
        game, lines = self.game, [f"battle = {self.battle!r}"]
        if (
            game.state
            or game.reward
            or game.won
            or game.score
            or {*(game.terms or ())} - {self.added}
        ):
            lines += ["battle = replace(game, game=battle)  # the game that the lab was opened on"]
        if own := self.game_entries()["weights"]:
            lines += self.weighted("battle", "battle", own)
        return "battle", lines


def first_party(roster: Roster) -> tuple[str, ...]:
    return next(iter(roster.parties.values()), tuple(roster.jobs)[:3])
