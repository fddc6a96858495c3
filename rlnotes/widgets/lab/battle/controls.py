"""A battle's controls: those of its data file, fitted to the fight, and one for each skill."""

import functools
import math
import typing
from dataclasses import replace

from rlnotes._util.validation import settings_of
from rlnotes.rpg import Battle
from rlnotes.rpg.features import FEATURES
from rlnotes.rpg.roster import ATTACK
from rlnotes.widgets.lab.controls import Control, controls_in

# Each feature's checkbox. The two that the study uses come last.
FEATURE_LABELS = {
    name: FEATURES[name].label for name in sorted(FEATURES, key=lambda name: name in Battle.sees)
}
FORMULA = "damage_formula"  # `Battle` calls it `damage`, which here is the reward term


@functools.cache
def fixed_controls() -> dict[str, Control]:
    """The controls that every battle has."""
    controls = dict(controls_in("rpg/lab-controls.toml"))
    for name, control in controls.items():
        if name != "boss" and not (control.slider or control.menu):
            kind = settings_of(Battle)["damage" if name == FORMULA else name]
            controls[name] = replace(control, menu=_choices(kind))
    return controls


def battle_controls(battle: Battle, skills: dict[str, str]) -> dict[str, Control]:
    """skills: each skill, by the name of its control."""
    setup, controls = battle.setup, dict(fixed_controls())
    controls["boss"] = replace(controls["boss"], menu=list(setup.roster.bosses))
    # The scale of the study's 900 HP, for any boss:
    step = max(1.0, math.floor(25 * 10.0 ** round(math.log10(max(setup.boss.hp, 40) / 900))))
    hp = replace(controls["boss_hp"], slider=(step, step, step))
    controls["boss_hp"] = hp.reaching(10 / 3 * setup.boss.hp)
    for name, why in _idle_terms(battle).items():
        controls[name] = replace(controls[name], idle=why)
    known = {skill.name for skill in setup.skills[: setup.fighters[-1].first_move]}
    for name, skill in skills.items():
        why = "" if skill in known else "nobody has it"
        means = f"Paid each time that a hero uses {skill}."
        controls[name] = Control(name, "Skills", skill, means, (-50, 50, 1), idle=why)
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
