"""Turns whatever a user calls a game into the `Spec` that the engine plays."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np

from rlnotes._util.functions import is_altered
from rlnotes._util.validation import Flag, InputError, check
from rlnotes.learning.adapters.gym import gym_model, gym_spec
from rlnotes.learning.adapters.model import (
    Axis,
    Model,
    as_transitions,
    read_model,
    refuse_changed_step,
)
from rlnotes.learning.adapters.plain import plain_spec
from rlnotes.learning.adapters.table import TableGame
from rlnotes.learning.game import Spec, StepLimit
from rlnotes.learning.playable import Playable


def spec_of(
    game: Any, max_steps: int | None = None, action_mask: bool = False, *, numbered: bool = True
) -> Spec:
    """numbered: whether the game's observations must be the states of a table."""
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
    elif not isinstance(game, Playable):
        spec = plain_spec(game)
    elif is_altered(game, "rlnotes", "reset", "step", "legal_actions"):  # so it must be stepped
        spec = plain_spec(game, game._spec())
    else:
        spec = game._spec()
    if max_steps is None:
        return spec
    if max_steps > spec.own_limit:
        raise InputError(
            f"max_steps is {max_steps:,}, but the environment's own time limit cuts each episode "
            f"at {spec.own_limit:,} steps. Leave max_steps out, or make the environment with "
            f"gymnasium.make(..., max_episode_steps={max_steps})."
        )
    return dataclasses.replace(spec, max_steps=max_steps)


def model_of(game: Any, R: Any = None, first_axis: Axis | None = None) -> Model:
    """A game's transitions, for the exact solver."""
    if R is not None or isinstance(game, dict | list | tuple | np.ndarray):
        return read_model(as_transitions(game, R, first_axis))
    if isinstance(game, gymnasium.Env):
        return gym_model(game, first_axis)
    if not hasattr(game, "P"):
        raise TypeError(
            f"solve needs a table of transitions P, as a TableGame or FrozenLake has. "
            f"This {type(game).__name__} has none: use train instead."
        )
    refuse_changed_step(game)
    if isinstance(game, TableGame):
        return game._model
    return read_model(as_transitions(game.P, getattr(game, "R", None), first_axis))
