"""A reading is one interpretation of the points that the study leaves open. It is a flat dict of
names and values, as the command line takes it."""

import tomllib
from collections.abc import Container, Mapping
from typing import Any

from rlnotes._util.files import bundled
from rlnotes._util.results import reference
from rlnotes._util.validation import InputError, Share, check, settings_of, unknown
from rlnotes.learning.learners import Decay, QLearning
from rlnotes.rpg.battle import Battle, Rewards
from rlnotes.studies.sweeps import value_of

FROZEN = "frozen-test"
PRESETS = ("fitted", FROZEN)
OF_STUDY = ("best_of", "kept_by", "test_epsilon", "test_state", "priest")
_OF_BATTLE = [
    name for name in settings_of(Battle) if name not in ("rewards", "skill_rewards", "boss")
]
_OF_REWARDS = {f"rewards.{name}": name for name in settings_of(Rewards)}
_OF_DECAY = {"epsilon_rate": "rate", "epsilon_floor": "floor"}
READINGS = (*_OF_BATTLE, *settings_of(QLearning), *_OF_DECAY, *OF_STUDY, *_OF_REWARDS)

# The points that the study leaves open, each with the values that we sweep, our default first.
OPEN: dict[str, list[Any]] = {
    "damage": ["dragon_quest", "power_on_stat", "minus_defence", "minus_half_defence"],
    "spread": [0.1, 0.05, 0.2],
    "boss_target": ["first", "random", "lowest_hp"],
    "buff_target": ["first", "random", "strongest"],
    "buff_turns": [1, 3, "battle"],
    "without_mp": ["lose_turn", "attack"],
    "script_checks_mp": [True, False],
    "script_buffs": [False, True],
    "chance": ["damage_per_round", "boss_hp_lost"],
    "actions": ["each", "joint", "shared"],
    "ties": ["random", "first"],
    "epsilon_rate": [0.995, 0.99, 0.998],
    "test_epsilon": [0.0, 0.01],
    "priest": ["last", "middle", "first"],
}


def arguments_for(readings: Mapping[str, Any]) -> dict[str, Any]:
    """The `battle`, the `learner` and the other arguments of a `Study`."""

    def among(names: Container[str]) -> dict[str, Any]:
        return {name: value for name, value in readings.items() if name in names}

    for name in readings:
        if name not in READINGS:
            raise InputError(unknown("reading", name, READINGS))
    battle, learner = among(_OF_BATTLE), among(settings_of(QLearning))
    for name in battle.keys() & {"party", "sees"}:
        battle[name] = [item.strip() for item in str(battle[name]).split(",") if item.strip()]
    for name in learner.keys() & {"alpha", "epsilon"}:  # a schedule cannot be typed here
        check(name, learner[name], Share)
    if decay := {_OF_DECAY[name]: value for name, value in among(_OF_DECAY).items()}:
        learner.setdefault("epsilon", Decay(**decay))
    if battle.get("roster") == FROZEN:
        battle["roster"] = bundled("data") / "rpg" / FROZEN
    elif battle.get("roster") is not None:  # a folder's name may look like a number
        battle["roster"] = str(battle["roster"])
    battle.setdefault("without_mp", OPEN["without_mp"][0])  # the study's rule, on any roster
    rewards = {_OF_REWARDS[name]: value for name, value in among(_OF_REWARDS).items()}
    made = {"battle": Battle(rewards=rewards, **battle), "learner": QLearning(**learner)}
    return made | among(OF_STUDY)


def preset_readings(name: str) -> dict[str, Any]:
    """How a preset differs from our default reading."""
    if name not in PRESETS:
        raise InputError(unknown("preset", name, PRESETS))
    if name == FROZEN:
        return tomllib.loads((bundled("data") / "rpg" / f"{FROZEN}.toml").read_text("utf-8-sig"))
    row = reference("rpg-readings").to_dict("records")[0]  # the sweep's closest
    found = {n: value_of(row[n], values) for n, values in OPEN.items()}
    return {name: value for name, value in found.items() if value != OPEN[name][0]}
