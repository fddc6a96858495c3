"""Plays Gymnasium environments: from a compiled table where that is safe, or step by step."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from rlnotes.learning.adapters.plain import UncompiledCore
from rlnotes.learning.adapters.table import Model, check_reward, read_model, table_spec
from rlnotes.learning.game import DEFAULT_MAX_STEPS, MAX_STEPS, Outcome, Rng, Spec

_CHANGE_NOTHING = (wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
_ONLY_WATCH = (wrappers.RecordEpisodeStatistics, wrappers.RenderCollection)
_OLD_INTERFACE = (
    "{} follows the old gym interface. In Gymnasium, reset(seed=...) returns (observation, info) "
    "and step returns five values: (observation, reward, terminated, truncated, info)."
)


def _wrappers(env: Any) -> Iterator[Any]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _beyond_table(env: Any, harmless: tuple[type, ...]) -> str | None:
    """Whatever makes the environment behave differently from its table `P`."""
    if getattr(env.unwrapped, "fickle_passenger", False):
        return "fickle_passenger"
    return next((type(w).__name__ for w in _wrappers(env) if type(w) not in harmless), None)


def gym_model(env: Any) -> Model:
    """The environment's transitions, for the exact solver."""
    name = type(env.unwrapped).__name__
    if not hasattr(env.unwrapped, "P"):
        raise TypeError(f"{name} has no table of transitions P, so it cannot be solved. Train it.")
    if cause := _beyond_table(env, _CHANGE_NOTHING + _ONLY_WATCH):
        raise ValueError(
            f"With {cause}, the table P may no longer describe {name}. "
            "Solve the environment without it, or write the changed table as a TableGame."
        )
    return read_model(env.unwrapped.P)


def gym_spec(env: Any, action_mask: bool) -> Spec:
    base = env.unwrapped
    name = type(base).__name__
    states = _Numbering(env.observation_space)
    if not isinstance(env.action_space, spaces.Discrete):
        raise TypeError(
            f"The action space is {env.action_space}, but a table needs a Discrete one. "
            "gymnasium.wrappers.DiscretizeAction can bin continuous actions."
        )
    limits = [w._max_episode_steps for w in _wrappers(env) if isinstance(w, wrappers.TimeLimit)]
    max_steps = min([*limits, MAX_STEPS]) if limits else DEFAULT_MAX_STEPS
    ending_wins = isinstance(base, CliffWalkingEnv)  # its goal is its only end, and pays -1

    # Only these classes are known to do exactly what P says; a subclass may not.
    known = type(base) in (FrozenLakeEnv, TaxiEnv, CliffWalkingEnv)
    patched = {"step", "reset"} & vars(base).keys()
    has_mask = not action_mask or isinstance(base, TaxiEnv)
    if known and has_mask and not patched and not _beyond_table(env, _CHANGE_NOTHING):
        model = read_model(base.P)
        if action_mask:
            allowed = np.array([base.action_mask(s) for s in range(states.size)], np.bool_)
            model = dataclasses.replace(model, allowed=allowed)
        start = np.asarray(base.initial_state_distrib)
        goals = range(states.size) if ending_wins else None
        return table_spec(name, model, start, max_steps, goals=goals)

    return Spec(
        name=name,
        n_states=states.size,
        n_actions=int(env.action_space.n),
        max_steps=max_steps,
        masked=action_mask,
        encode=states.encode,
        decode=states.decode,
        first_action=int(env.action_space.start),
        start=lambda script: _GymCore(env, states, action_mask, ending_wins),
    )


class _Numbering:
    """Numbers the observations of a discrete space from 0, the last part counting fastest."""

    def __init__(self, space: Any) -> None:
        self.space = space
        self.first = 0
        self.parts: list[_Numbering] = []
        if isinstance(space, spaces.Discrete):
            self.size, self.first = int(space.n), int(space.start)
            return
        if isinstance(space, spaces.Tuple):
            parts = list(space.spaces)
        elif isinstance(space, spaces.Dict):
            parts = list(space.spaces.values())
        elif isinstance(space, spaces.MultiBinary):
            parts = [spaces.Discrete(2)] * math.prod(space.shape)
        elif isinstance(space, spaces.MultiDiscrete):
            ranges = zip(space.nvec.flat, space.start.flat, strict=True)
            parts = [spaces.Discrete(n, start=start) for n, start in ranges]
        else:
            raise TypeError(
                f"The observation space is a {type(space).__name__}, which is continuous or "
                "cannot be listed. A table needs Discrete, MultiDiscrete or MultiBinary "
                "observations, or a Tuple or Dict of them. "
                "gymnasium.wrappers.DiscretizeObservation can bin continuous ones."
            )
        self.parts = [_Numbering(part) for part in parts]
        self.size = math.prod(part.size for part in self.parts)

    def encode(self, observation: Any) -> int:
        try:
            return self._encode(observation)
        except (TypeError, ValueError, KeyError):
            raise ValueError(
                f"The observation {observation!r} is not in the observation space {self.space}."
            ) from None

    def _encode(self, observation: Any) -> int:
        if not self.parts:
            state = int(observation) - self.first
            if not 0 <= state < self.size or state + self.first != observation:
                raise ValueError
            return state
        if isinstance(self.space, spaces.Dict):
            observation = [observation[key] for key in self.space.spaces]
        elif not isinstance(self.space, spaces.Tuple):
            observation = np.ravel(observation)
        state = 0
        for part, value in zip(self.parts, observation, strict=True):
            state = state * part.size + part._encode(value)
        return state

    def decode(self, state: int) -> Any:
        if not self.parts:
            return int(state) + self.first
        digits = np.unravel_index(state, [part.size for part in self.parts])
        values = [part.decode(int(d)) for part, d in zip(self.parts, digits, strict=True)]
        if isinstance(self.space, spaces.Tuple):
            return tuple(values)
        if isinstance(self.space, spaces.Dict):
            return dict(zip(self.space.spaces, values, strict=True))
        return np.array(values, self.space.dtype).reshape(self.space.shape)


class _GymCore(UncompiledCore):
    def __init__(self, env: Any, states: _Numbering, masked: bool, ending_wins: bool) -> None:
        super().__init__(int(env.action_space.n))
        self.env, self.states, self.masked, self.ending_wins = env, states, masked, ending_wins
        self.name = type(env.unwrapped).__name__
        self.first_action = int(env.action_space.start)
        self.seeded = False

    def reset(self, rng: Rng) -> int:
        seed = None if self.seeded else int(rng.integers(2**32))
        self.seeded = True
        try:
            answer = self.env.reset(seed=seed)
        except TypeError as error:
            if "seed" in str(error):
                raise TypeError(_OLD_INTERFACE.format(self.name)) from error
            raise
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], dict)):
            raise TypeError(_OLD_INTERFACE.format(self.name))
        self._read_mask(answer[1])
        return self.states.encode(answer[0])

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        try:
            observation, reward, terminated, truncated, info = self.env.step(
                int(action) + self.first_action
            )
        except ValueError as error:  # a wrapper may have been the first to unpack the answer
            if "expected 5, got 4" in str(error):
                raise TypeError(_OLD_INTERFACE.format(self.name)) from error
            raise
        if not terminated:
            outcome = Outcome.CUT if truncated else Outcome.PLAYING
            self._read_mask(info)
        elif "is_success" in info:
            outcome = Outcome.WON if info["is_success"] else Outcome.LOST
        else:
            outcome = Outcome.WON if self.ending_wins else Outcome.ENDED
        return self.states.encode(observation), check_reward(reward, self.name), outcome

    def _read_mask(self, info: dict[str, Any]) -> None:
        if self.masked:
            mask = np.asarray(info.get("action_mask", ()), np.bool_)
            if mask.shape != self.legal.shape or not mask.any():
                raise ValueError(
                    f'With action_mask=True, info["action_mask"] must hold {len(self.legal)} flags '
                    f"and allow an action; {self.name} gave {info.get('action_mask')!r}."
                )
            self.legal[:] = mask
