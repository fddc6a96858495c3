"""The repair of the study's learner, and a measure of whether heroes act their part."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from rlnotes._support.checks import settings_of
from rlnotes.learning.learners import QLearning
from rlnotes.learning.schedules import Decay, PerVisit
from rlnotes.rpg.battle import Battle, setup_of
from rlnotes.rpg.settings import Rewards

# Found by random search on seeds from 1000 up. No result is reported on those.
_SEES = ("hero", "mp", "weakest", "buff", "fallen", "boss_hp", "boss_buff")
_REWARDS = {"damage": 100, "win": 30, "hero_falls": -20, "per_round": -0.05}
_LEARNER = QLearning(
    alpha=PerVisit(power=0.55),
    gamma=1,
    epsilon=Decay(start=0.5, rate=0.995, floor=0.04),
    n_steps="episode",
    initial=100,
)


def recommended(party: Sequence[str] = Battle.party, **settings: Any) -> tuple[Battle, QLearning]:
    """The battle and the learner that we recommend, with the same settings for every party.

    Combat is unchanged. The learner sees more, is paid only for damage and the outcome, is not
    offered skills that it cannot pay for, and learns from whole battles.
    `settings` go to `Battle`, as in `boss_hp=1500`.
    """
    ours: dict[str, Any] = {
        "sees": _SEES,
        "rewards": dict.fromkeys(settings_of(Rewards), 0) | _REWARDS,
        "without_mp": "forbidden",
        "potential_gamma": _LEARNER.gamma,
    }
    return Battle(party=party, **ours | settings), _LEARNER


def uniqueness(battle: Battle, battles: pd.DataFrame) -> "pd.Series[float]":
    """Job uniqueness: the share of a hero's turns spent on skills that no other job has,
    averaged over the heroes. A skill chosen without the MP does not count as used.

    battles: from `evaluate` or `evaluate_many` with `details=True`. It gives a value for each row.
    """
    setup, shares = setup_of(battle), []
    for who, job in enumerate(battle.party):
        others = {s for name, f in battle._roster.jobs.items() if name != job for s in f.skills}
        columns = {f"{setup.names[who]}: {skill.name}": skill for skill in setup.moves_of(who)}
        if not set(columns) <= set(battles.columns):
            raise ValueError("This needs the same party's battles, evaluated with details=True.")
        turns = battles[list(columns)].sum(axis=1)
        if battle.without_mp == "lose_turn":
            turns = turns + battles[f"{setup.names[who]}: no MP"]
        own = [name for name, skill in list(columns.items())[1:] if skill not in others]
        shares.append(battles[own].sum(axis=1) / turns.where(turns > 0, 1))
    return pd.concat(shares, axis=1).mean(axis=1).rename("uniqueness")
