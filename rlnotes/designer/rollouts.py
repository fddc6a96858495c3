"""Rollouts, by which both the rule search and the planner compare their candidates.

The candidates play on the same seeds (common random numbers), so a few battles tell them apart.
"""

from typing import Literal, NamedTuple

import numpy as np

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import NativeRng, Rng, native_rng, state_of
from rlnotes._util.rows import Floats
from rlnotes.learning.game import Core, Outcome
from rlnotes.rpg.rules.combat import EpisodeStat, Term

Goal = Literal["win", "reward"]
# The fitness of a win: a bonus, plus weights for the HP and MP left, less a cost for each round.
_WIN_BONUS, _HP_WEIGHT, _MP_WEIGHT, _ROUND_COST = 0.5, 0.25, 0.03, 0.001
_MAX_ROUNDS_COUNTED = 200


class Objective(NamedTuple):
    """What a rollout measures: the fitness, or else the discounted return."""

    to_win: bool
    gamma: float = 1.0
    by_round: bool = False  # whether the discount is for each round, and not for each hero's choice


class RolloutRng:
    """A generator that compiled code can seed afresh, by writing the seed to `state[:2]`."""

    def __init__(self, compiled: bool) -> None:
        self._generator = np.random.default_rng(0)  # owns the memory that the other two point to
        self.state = state_of(self._generator)
        self.rng: Rng | NativeRng = native_rng(self._generator) if compiled else self._generator


@helper
def rollout(game: Core, action: int, script: int, objective: Objective, rng: Rng) -> float:
    """Take the action, follow the script to the end, and return the objective's value."""
    total, discount = 0.0, 1.0
    while True:
        round_number = game.episode_stats[Term.LENGTH.value]
        _, reward, outcome = game.step(action, rng)
        total += discount * reward
        if outcome != Outcome.PLAYING:
            return fitness(game.episode_stats) if objective.to_win else total
        if not objective.by_round or game.episode_stats[Term.LENGTH.value] > round_number:
            discount *= objective.gamma
        action = game.follow(script, rng)


@helper
def fitness(episode_stats: Floats) -> float:
    """Mostly whether the party won. A nearer loss and a safer, thriftier, quicker win count for a
    little, so that a search has a slope to climb where every player loses, or every player wins."""
    boss_hp = episode_stats[EpisodeStat.BOSS_HP_LOWEST.value]
    if boss_hp > 0:
        return float(-boss_hp)
    hp, mp = episode_stats[EpisodeStat.HP_LEFT.value], episode_stats[EpisodeStat.MP_LEFT.value]
    rounds = min(episode_stats[Term.LENGTH.value], _MAX_ROUNDS_COUNTED)
    return float(_WIN_BONUS + _HP_WEIGHT * hp + _MP_WEIGHT * mp - _ROUND_COST * rounds)


@helper
def paired_difference(ours: Floats, theirs: Floats, count: int) -> tuple[float, float]:
    """The mean of the first `count` paired differences, and its standard error."""
    total = squares = 0.0
    for number in range(count):
        gap = ours[number] - theirs[number]
        total, squares = total + gap, squares + gap * gap
    mean = total / count
    return mean, (max(squares / count - mean * mean, 0.0) / count) ** 0.5
