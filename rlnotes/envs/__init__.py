"""Environments: `spec_of` turns whatever a user calls a game into the `Spec` that the loop plays.

base.py              the base class of our own games
table.py, grid.py    games that are a table of transitions, which model.py reads
gym.py               Gymnasium's environments, whose spaces spaces.py numbers
plain.py             a user's own class
custom.py            `customise`, with terms.py, wrappers.py and state_functions.py
recorder.py          the game that an `OwnLoop` is given
checks.py            the checks on what a user's code returns
"""

import dataclasses

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlnotes._util.introspection import is_overridden
from rlnotes._util.validation import Flag, InputError, check
from rlnotes.envs.base import BaseGame
from rlnotes.envs.gym import gym_model, gym_spec
from rlnotes.envs.model import (
    Axis,
    Model,
    as_transitions,
    read_model,
    refuse_changed_step,
)
from rlnotes.envs.plain import plain_spec
from rlnotes.envs.table import TableGame
from rlnotes.learning.game import Spec, StepLimit


def spec_of(
    game: object, max_steps: int | None = None, action_mask: bool = False, *, numbered: bool = True
) -> Spec:
    """The spec of any kind of game.

    numbered: whether its observations must be numbered, to serve as the states of a table.
    """
    max_steps = check("max_steps", max_steps, StepLimit | None)
    if isinstance(game, type):
        raise TypeError(f"game is the class {game.__name__}. Write {game.__name__}().")
    if isinstance(game, gymnasium.Env):
        spec = gym_spec(game, check("action_mask", action_mask, Flag), numbered)
    elif hasattr(game, "observation_space"):
        raise TypeError(
            f"{type(game).__name__} is not a single gymnasium.Env. The old gym interface and "
            "vector environments are not supported: build it with gymnasium.make."
        )
    elif action_mask and hasattr(game, "_with_mask"):  # a customised game
        spec = spec_of(game._with_mask())
    elif action_mask:
        raise InputError(
            "action_mask is for Gymnasium environments. Other games' legal actions always hold."
        )
    elif not isinstance(game, BaseGame):
        spec = plain_spec(game)
    elif is_overridden(game, "rlnotes", "reset", "step", "legal_actions"):  # so it must be stepped
        spec = plain_spec(game, game._spec())
    else:
        spec = game._spec()
    if max_steps is None:
        return spec
    if max_steps > spec.time_limit:
        raise InputError(
            f"max_steps is {max_steps:,}, but the environment's own time limit cuts each episode "
            f"at {spec.time_limit:,} steps. Leave max_steps out, or make the environment with "
            f"gymnasium.make(..., max_episode_steps={max_steps})."
        )
    return dataclasses.replace(spec, max_steps=max_steps)


def model_of(game: object, R: ArrayLike | None = None, first_axis: Axis | None = None) -> Model:
    """A game's transitions, for the exact solver."""
    if R is not None or isinstance(game, dict | list | tuple | np.ndarray):
        return read_model(as_transitions(game, R, first_axis))
    if isinstance(game, gymnasium.Env):
        return gym_model(game, first_axis)
    if hasattr(game, "_with_mask"):  # a customised game
        return game._model  # type: ignore[attr-defined, no-any-return]
    if not hasattr(game, "P"):
        raise TypeError(
            f"solve needs a table of transitions P, as a TableGame or FrozenLake has. "
            f"This {type(game).__name__} has none: use train instead."
        )
    refuse_changed_step(game)
    if isinstance(game, TableGame):
        return game._model
    return read_model(as_transitions(game.P, getattr(game, "R", None), first_axis))
