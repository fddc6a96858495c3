"""Turns whatever a user calls a game into the `Spec` that the engine plays."""

import dataclasses
from typing import Any

import gymnasium

from rlnotes._support.checks import Flag, check
from rlnotes.learning.adapters.plain import plain_spec
from rlnotes.learning.adapters.table import StepLimit
from rlnotes.learning.game import Spec


def is_gymnasium(game: Any) -> bool:
    return isinstance(game, gymnasium.Env)


def is_game(game: Any) -> bool:
    return hasattr(game, "_spec") or hasattr(game, "step")


def spec_of(game: Any, max_steps: int | None = None, action_mask: bool = False) -> Spec:
    max_steps = check("max_steps", max_steps, StepLimit | None)
    if isinstance(game, type):
        raise TypeError(f"game is the class {game.__name__}. Write {game.__name__}().")
    if is_gymnasium(game):
        from rlnotes.learning.adapters.gym import gym_spec

        spec = gym_spec(game, check("action_mask", action_mask, Flag))
    elif hasattr(game, "observation_space"):
        raise TypeError(
            f"{type(game).__name__} is not a single gymnasium.Env. The old gym interface and "
            "vector environments are not supported: build it with gymnasium.make."
        )
    elif action_mask:
        raise ValueError(
            "action_mask is for Gymnasium environments. Other games' legal actions always hold."
        )
    else:
        spec = game._spec() if hasattr(game, "_spec") else plain_spec(game)
    return spec if max_steps is None else dataclasses.replace(spec, max_steps=max_steps)
