"""Policies: what training yields, and the forms that `evaluate` accepts."""

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes._support.checks import listed, unknown
from rlnotes.learning.agent import UNDECIDED, Transition, new_agent, random_action
from rlnotes.learning.game import Core, Flags, Floats, Ints, Rng, Spec
from rlnotes.learning.loop import Player


class Policy:
    """Plays the best legal action of a learned table. `train` makes these.

    `policy[state]`, `policy(observation)` and `numpy.asarray(policy)` give the best action,
    and the first of them if several tie. `evaluate` breaks ties as the learner did.
    """

    def __init__(self, q: Floats, visits: Ints, spec: Spec, random_ties: bool) -> None:
        self._q, self._random_ties = q, random_ties
        self._game, self._encode, self._first_action = spec.name, spec.encode, spec.first_action
        self._visits = visits if spec.masked else None

    def __getitem__(self, state: Any) -> Any:
        q = self._q[state]
        if self._visits is not None:  # an action never tried in a visited state may be illegal
            tried = self._visits[state] > 0
            q = np.where(tried | ~tried.any(axis=-1, keepdims=True), q, -np.inf)
        return q.argmax(axis=-1) + self._first_action

    def __call__(self, observation: Any) -> int:
        return int(self[self._encode(observation) if self._encode else observation])

    def __len__(self) -> int:
        return len(self._q)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"<Policy for {_size(self._game, self._q.shape)}>"


def _size(name: str, shape: tuple[int, ...]) -> str:
    return f"{name} ({shape[0]:,} states, {shape[1]:,} actions)"


def script_of(policy: Any) -> str | None:
    """The name of the game's script, if `policy` is one."""
    return policy if isinstance(policy, str) and policy != "random" else None


def check_script(name: str, spec: Spec) -> str:
    if name not in ("random", *spec.scripts):
        raise ValueError(unknown("script", name, ["random", *spec.scripts]))
    return name


def player_for(policy: Any, spec: Spec, core: Core, epsilon: Floats) -> Player:
    """The agent that plays `policy` in `core`."""
    shape = (spec.n_states, spec.n_actions)
    if isinstance(policy, str):
        if policy == "random":
            return new_agent(np.zeros(shape), epsilon=np.ones_like(epsilon))
        check_script(policy, spec)
        if epsilon.any():
            raise ValueError(f"The script {policy!r} does not explore. Leave epsilon at 0.")
        return new_agent(np.zeros(shape), epsilon=epsilon)
    if isinstance(policy, Policy):
        if (policy._game, policy._q.shape) != (spec.name, shape):
            anyway = " To try its table here all the same, pass run.q."
            raise ValueError(
                f"This policy is from another game: it was trained on "
                f"{_size(policy._game, policy._q.shape)}, not {_size(spec.name, shape)}. "
                f"Train one on this game.{anyway if policy._q.shape == shape else ''}"
            )
        return new_agent(policy._q, epsilon=epsilon, random_ties=policy._random_ties)
    if callable(policy):
        return _FunctionPlayer(policy, spec, core, epsilon)
    return new_agent(_as_table(policy, spec), epsilon=epsilon)


def _as_table(policy: Any, spec: Spec) -> Floats:
    """A table of values, from one or from an action for each state."""
    if hasattr(policy, "policy"):
        raise TypeError(f"policy is a whole {type(policy).__name__}. Pass its .policy.")
    try:
        array = np.asarray(policy)
    except ValueError:
        array = np.asarray(None)
    if array.ndim == 0 or array.dtype.kind not in "iuf":
        raise TypeError(
            "policy must be a run's policy, a script's name, a function of the state, an array "
            f"with an action for each state, or a table of values; not {type(policy).__name__}."
        )
    shape = (spec.n_states, spec.n_actions)
    if array.shape not in (shape, shape[:1]):
        raise ValueError(
            f"This policy has shape {array.shape}, so it is from another game. {spec.name} needs "
            f"{shape[:1]}, an action for each state, or {shape}, a table of values."
        )
    if np.isnan(array).any():
        raise ValueError("This policy holds NaN. Every entry must be a number.")
    if array.ndim == 2:
        return array.astype(np.float64)
    actions = spec.first_action + np.arange(spec.n_actions)
    chosen = array[:, None] == actions
    if not chosen.any(axis=1).all():
        state = int(chosen.any(axis=1).argmin())
        raise ValueError(
            f"This policy takes action {array[state]} in state {state}, but the actions of "
            f"{spec.name} are {actions[0]} to {actions[-1]}. Is it from another game?"
        )
    return np.asarray(chosen, np.float64)


class _FunctionPlayer:
    """Plays what a user's function says."""

    def __init__(
        self, function: Callable[[Any], Any], spec: Spec, core: Core, epsilon: Floats
    ) -> None:
        self.function, self.spec, self.core, self.epsilon = function, spec, core, epsilon

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        if self.epsilon[episode] > 0 and rng.random() < self.epsilon[episode]:
            return random_action(legal, rng)
        seen = self.spec.observation(self.core, state)
        action, first = self.function(seen), self.spec.first_action
        if isinstance(action, numbers.Integral):
            index = int(action) - first
            if 0 <= index < len(legal) and legal[index]:
                return index
        allowed = listed(map(str, np.flatnonzero(legal) + first))
        raise ValueError(f"The policy returned {action!r} for {seen!r}. It must return {allowed}.")

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        return UNDECIDED
