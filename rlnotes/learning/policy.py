"""Policies: what training yields, and the forms that `evaluate` accepts."""

import abc
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlnotes._support.checks import unknown
from rlnotes._support.progress import Progress
from rlnotes._support.rows import Floats, Ints
from rlnotes.learning.game import Spec


class Learned(NamedTuple):
    """What a policy plays from."""

    q: Floats
    visits: Ints
    random_ties: bool
    game: str


class Policy:
    """Plays the best legal action of a learned table. `train` makes these.

    `policy(observation)` gives the best action among those that are legal now, and the first of
    them if several tie; `evaluate` breaks ties as the learner did. `policy[state]` and
    `numpy.asarray(policy)` go by a state's number, which may not tell what is legal.
    """

    def __init__(self, q: Floats, visits: Ints, spec: Spec, random_ties: bool) -> None:
        self._learned = Learned(q, visits, random_ties, spec.name)
        self._states, self._actions = spec.states, spec.actions
        self._masked, self._allowed = spec.masked, spec.allowed

    def __getitem__(self, state: Any) -> Any:
        q, visits, *_ = learned_by(self)
        usable: Any = True
        if hasattr(state, "legal"):
            usable = np.isin(np.arange(q.shape[1]), state.legal)
        elif self._allowed is not None:
            usable = self._allowed[state]
        elif self._masked:  # an action never tried in a visited state may be illegal
            tried = visits[state] > 0
            usable = tried | ~tried.any(axis=-1, keepdims=True)
        values = np.where(usable, np.maximum(q[state], np.finfo(float).min), -np.inf)
        return values.argmax(axis=-1) + (self._actions.first if self._actions else 0)

    def __call__(self, observation: Any) -> Any:
        action = int(self[self._states.encode(observation) if self._states else observation])
        return self._actions.decode(action - self._actions.first) if self._actions else action

    def __len__(self) -> int:
        return len(self._learned.q)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Ints:
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"<Policy for {_size(self._learned.game, self._learned.q.shape)}>"


class Contestant(abc.ABC):
    """A player that reads a game in its own way, and so conducts its own test in `evaluate`."""

    @abc.abstractmethod
    def _tested(self, game: Any, episodes: int, seed: int, bar: Progress) -> pd.DataFrame: ...


class Strategist(abc.ABC):
    """A player that the game's core follows like one of its own scripts."""

    @abc.abstractmethod
    def _seated(self, spec: Spec, core: Any) -> tuple[Any, int]:
        """The core to play, made from this one or from a new one, and the script's number."""


def learned_by(policy: Policy) -> Learned:
    if policy._learned.q.ndim == 1:
        raise ValueError("This run learned a value for each state, which does not say what to do.")
    return policy._learned


def _size(name: str, shape: tuple[int, ...]) -> str:
    counts = zip(shape, ("states", "actions"), strict=False)
    return f"{name} ({', '.join(f'{count:,} {what}' for count, what in counts)})"


def check_script(name: str, spec: Spec) -> str:
    if name not in ("random", *spec.scripts):
        raise ValueError(unknown("script", name, ["random", *spec.scripts]))
    return name


def table_for(policy: Any, spec: Spec) -> tuple[Floats, bool]:
    """The values by which a policy plays this game, and whether it breaks ties at random."""
    if not isinstance(policy, Policy):
        return np.require(_as_table(policy, spec), requirements=["C", "W", "E"]), True
    (q, _, random_ties, game), shape = learned_by(policy), (spec.n_states, spec.n_actions)
    if (game, q.shape) != (spec.name, shape):
        anyway = " To try its table here all the same, pass run.q." if q.shape == shape else ""
        raise ValueError(
            f"This policy is from another game: it was trained on {_size(game, q.shape)}, "
            f"not {_size(spec.name, shape)}. Train one on this game.{anyway}"
        )
    return np.require(q, np.float64, ["C", "W", "E"]), random_ties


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
    actions = (spec.actions.first if spec.actions else 0) + np.arange(spec.n_actions)
    chosen = array[:, None] == actions
    if not chosen.any(axis=1).all():
        state = int(chosen.any(axis=1).argmin())
        raise ValueError(
            f"This policy takes action {array[state]} in state {state}, but the actions of "
            f"{spec.name} are {actions[0]} to {actions[-1]}. Is it from another game?"
        )
    return np.asarray(chosen, np.float64)
