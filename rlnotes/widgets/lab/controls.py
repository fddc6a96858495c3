"""What each of the lab's controls is called, what it means, and which values it offers."""

import functools
import math
import tomllib
import typing
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rlnotes._util.files import bundled
from rlnotes._util.validation import settings_of
from rlnotes.rpg import Battle
from rlnotes.rpg.features import FEATURES
from rlnotes.rpg.roster import ATTACK
from rlnotes.widgets.lab.config import RULES, Config

_DEFINITIONS = tomllib.loads((bundled("data") / "rpg" / "lab-controls.toml").read_text("utf-8"))
# Each feature's checkbox. The two that the study uses come last.
FEATURE_LABELS = {
    name: FEATURES[name].label for name in sorted(FEATURES, key=lambda name: name in Battle.sees)
}
FORMULA = "damage_formula"  # `Battle` calls it `damage`, which here is the reward term
# Names that the control of a skill, or of a user's reward, must not take.
_RESERVED = {name for group in _DEFINITIONS.values() for name in group} | set(settings_of(Battle))
_RESERVED |= {"own", "learner", "epsilon", "changed", "won", "low", "high", "reward", "length"}


@dataclass(frozen=True)
class Control:
    name: str
    group: str
    words: str
    means: str
    slider: Sequence[float] = ()  # lowest, highest, step
    menu: Sequence[object] = ()
    idle: str = ""  # why nothing in this fight can earn it

    def reaches(self, value: Any) -> bool:
        return self.slider[0] <= value <= self.slider[1] if self.slider else value in self.menu

    def reaching(self, *values: Any) -> "Control":
        """The control, stretched by whole steps or new entries to reach these values."""
        if not self.slider:
            return replace(self, menu=[*dict.fromkeys([*self.menu, *values])])
        low, high, step = self.slider
        low -= step * math.ceil((low - min([low, *values])) / step)
        high += step * math.ceil((max([high, *values]) - high) / step)
        return replace(self, slider=(round(low, 9), round(high, 9), step))


def skill_controls(battle: Battle) -> dict[str, str]:
    """Each skill of the roster's jobs, by the name of its control."""
    skills = battle.setup.roster.hero_moves
    return {f"skill {name}" if name in _RESERVED else name: name for name in skills}


def own_control(config: Config) -> str:
    """The name of the control for a user's own reward: that of the function, if it is free."""
    name = config.own_reward.name if config.own_reward else ""
    return "own" if name in _RESERVED or name in skill_controls(config.battle) else name


def controls_of(config: Config) -> dict[str, Control]:
    setup, controls = config.battle.setup, []
    if own := config.own_reward:
        means = "Multiplies what your function returns, which is added to the other rewards."
        controls.append(Control(own_control(config), "Rewards", own.name, means, (-3, 3, 0.1)))
    idle = _idle_terms(config.battle)
    for control in _fixed():
        if control.name == "boss":
            control = replace(control, menu=list(setup.roster.bosses))
        elif control.name == "boss_hp":  # the scale of the study's 900, for any boss
            step = 25 * 10.0 ** round(math.log10(max(setup.boss.hp, 40) / 900))
            step = max(1.0, math.floor(step))
            control = replace(control, slider=(step, step, step)).reaching(10 / 3 * setup.boss.hp)
        controls.append(
            replace(control, idle=idle[control.name]) if control.name in idle else control
        )
    known = {skill.name for skill in setup.skills[: setup.fighters[-1].first_move]}
    for name, skill in skill_controls(config.battle).items():
        why = "" if skill in known else "nobody here has it"
        means = f"Paid each time that a hero uses {skill}."
        controls.append(Control(name, "Skills", skill, means, (-50, 50, 1), idle=why))
    return {control.name: control for control in controls}


@functools.cache
def _fixed() -> list[Control]:
    """The controls that every battle has."""
    controls = []
    for group, entries in _DEFINITIONS.items():
        for name, entry in entries.items():
            if name == "rule":
                entry = entry | {"menu": list(RULES)}
            elif name != "boss" and not entry.keys() & {"slider", "menu"}:
                kind = settings_of(Battle)["damage" if name == FORMULA else name]
                entry = entry | {"menu": _choices(kind)}
            controls.append(Control(name, group, **entry))
    return controls


def _choices(kind: object) -> list[object]:
    """The values of a Literal, a flag, or either of them or None."""
    if typing.get_origin(kind) is typing.Literal:
        return list(typing.get_args(kind))
    parts = typing.get_args(kind)
    return [True, False] if parts[0] is bool else [None, *_choices(parts[0])]


def _idle_terms(battle: Battle) -> dict[str, str]:
    """The reward terms that nothing in this fight can earn, each with the reason."""
    setup, idle = battle.setup, {}
    first_of_boss = setup.fighters[-1].first_move
    ours, theirs = setup.skills[:first_of_boss], setup.skills[first_of_boss:]
    effects = {skill.effect for skill in ours if skill is not ATTACK}
    if not effects & {"physical", "magic"}:
        idle["buffed_skill"] = "no attack skill"
    if "buff" not in effects:
        idle |= dict.fromkeys(["buff", "buffed_skill", "potential_buff"], "nobody can buff")
    if "heal" not in effects:
        idle |= dict.fromkeys(["heal", "heal_low", "pinch_heal", "wasted_heal"], "nobody can heal")
    if battle.without_mp == "forbidden" or not any(skill.mp for skill in ours):
        idle["no_mp"] = "never happens"
    regenerates = setup.boss.regeneration or (setup.statuses["hp_per_turn"] > 0).any()
    if not (regenerates or any(skill.effect == "heal" for skill in theirs)):
        idle["boss_heals"] = "this boss cannot"
    return idle
