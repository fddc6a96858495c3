"""`reward_lab`, which turns whatever it is given into the first try's settings."""

import dataclasses
import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes._util.copies import Snapshot
from rlnotes._util.introspection import is_overridden
from rlnotes._util.validation import InputError
from rlnotes.envs import spec_of
from rlnotes.envs.checks import check_reward
from rlnotes.envs.custom import Customised, customise, with_score
from rlnotes.envs.grid import Grid
from rlnotes.envs.terms import own_reward
from rlnotes.learning.game import Outcome, Step
from rlnotes.learning.learners import Learner, QLearning
from rlnotes.rpg import Battle, recommended
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.lab.battle.config import BattleConfig, first_party
from rlnotes.widgets.lab.battle.lab import BattleLab
from rlnotes.widgets.lab.config import LEARNER_CONTROLS, Config
from rlnotes.widgets.lab.grid import GridLab
from rlnotes.widgets.lab.panel import RewardLab

_TRIAL_STEPS = 1000  # that show whether a reward function includes the game's own reward


def reward_lab(
    game: object = None,
    learner: Learner | None = None,
    *,
    episodes: int = 1000,
    reward: Callable[[Step], float] | None = None,
    battle: Battle | None = None,
    roster: str | os.PathLike[str] | None = None,
) -> RewardLab[Any]:
    """Open the lab on any game and a learner, or on the study's. Each change retrains 20 seeds.

    game: whatever `train` takes. It gets a slider for each of the terms that `customise` gave it.
    reward: a function of a `Step` that gives one more reward term. It is added to the others, so
        one that adds `step.reward` itself is refused.
    battle, roster: instead of a game, open on a `Battle`, or on what we recommend for a roster's
        first party and boss.
    """
    if sum(given is not None for given in (game, battle, roster)) > 1:
        raise InputError("Give a game, a battle or a roster. A Battle takes a roster of its own.")
    if roster is not None:
        sheets = load_roster(roster)
        battle, usual = recommended(first_party(sheets), roster=sheets)
        learner = learner or usual
    if game is None:
        game = Battle() if battle is None else battle
    custom = customise(game, terms={})
    if not spec_of(custom).win_sources:  # so without a score it is judged by its own reward
        custom = with_score(custom, own_reward)

    inner = custom.game
    is_battle = isinstance(inner, Battle) and not is_overridden(
        inner, "rlnotes", "reset", "step", "legal_actions"
    )
    config = (BattleConfig if is_battle else Config)(custom, learner or QLearning(), episodes)
    settings = [*config.game_values(), *LEARNER_CONTROLS, *config.WHOLE]
    for term in (term for term in custom.weights if term in settings):
        raise InputError(f"The lab has a setting called {term!r}. Give your term another name.")
    if reward is not None:
        config = _with_term(config, reward)
    if isinstance(config, BattleConfig):
        return BattleLab(config)
    return GridLab(config) if isinstance(inner, Grid) else RewardLab(config)


def _with_term(config: Config, function: Callable[[Step], float]) -> Config:
    """The settings with one more term, under the name of its function if that is free."""
    if not callable(function):
        raise TypeError(f"reward must be a function of a step, not {function!r}.")
    name, game = getattr(function, "__name__", ""), config.game
    if _includes_reward(function, game):
        raise InputError(
            f"{name} includes step.reward, which the lab pays already, so it would be paid "
            "twice. Return only the extra reward: take step.reward out of the sum."
        )
    taken = (*config.values, *config.WHOLE, "skills")
    name = name if name.isidentifier() and name not in taken else "own"
    return dataclasses.replace(config, game=customise(game, terms={name: function}), added=name)


def _includes_reward(function: Callable[[Step], float], game: Customised) -> bool:
    """Whether a rise in `step.reward` raises the answer as much, all through a random episode."""
    steps: list[Step] = []

    def record(step: Step) -> float:
        steps.append(step)
        return 0

    game, function = Snapshot((game, function)).copy()
    played = dataclasses.replace(game, reward=record, terms=None, score=None)
    rng, rise = np.random.default_rng(0), 1e6
    played.reset(rng)
    while played.outcome == Outcome.PLAYING and len(steps) < _TRIAL_STEPS:
        played.step(rng.choice(played.legal_actions()), rng)

    def paid(step: Step, more: float) -> float:
        answer = function(step._replace(reward=step.reward + more))
        return check_reward(answer, "The reward function")

    try:
        return all(math.isclose(paid(s, 0) + rise, paid(s, rise), rel_tol=1e-3) for s in steps)
    except Exception:  # training will name the fault, with its step
        return False
