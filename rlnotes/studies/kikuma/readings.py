"""A reading is one interpretation of the points that the study leaves open. It is a flat dict of
names and values, as the command line takes it."""

import tomllib
from collections.abc import Container, Mapping
from typing import Any

from rlnotes._util.files import bundled
from rlnotes._util.validation import InputError, Share, check, settings_of, unknown
from rlnotes.learning.learners import Decay, QLearning
from rlnotes.rpg.battle import Battle, Rewards
from rlnotes.studies import verdicts

_FITTED_ROSTER = "frozen-test"  # a folder of ours
OF_STUDY = ("episodes", "best_of", "kept_by", "test_epsilon", "test_state", "priest")
_OF_BATTLE = [
    name for name in settings_of(Battle) if name not in ("rewards", "skill_rewards", "boss")
]
_OF_REWARDS = {f"rewards.{name}": name for name in settings_of(Rewards)}
_OF_DECAY = {"epsilon_rate": "rate", "epsilon_floor": "floor"}
READINGS = (*_OF_BATTLE, *settings_of(QLearning), *_OF_DECAY, *OF_STUDY, *_OF_REWARDS)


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
    if battle.get("roster") == _FITTED_ROSTER:
        battle["roster"] = bundled("data") / "rpg" / _FITTED_ROSTER
    elif battle.get("roster") is not None:  # a folder's name may look like a number
        battle["roster"] = str(battle["roster"])
    battle.setdefault("without_mp", "lose_turn")  # the study's rule, on any roster
    rewards = {_OF_REWARDS[name]: value for name, value in among(_OF_REWARDS).items()}
    made = {"battle": Battle(rewards=rewards, **battle), "learner": QLearning(**learner)}
    return made | among(OF_STUDY)


def preset_readings(name: str) -> dict[str, Any]:
    """How one of the two named readings differs from the defaults, which follow the text."""
    if name not in verdicts.READINGS:
        raise InputError(unknown("reading", name, verdicts.READINGS))
    file = bundled("data") / "rpg" / "fitted.toml"
    return tomllib.loads(file.read_text("utf-8-sig")) if name == verdicts.FITTED else {}
