"""Policies: what training yields, and the forms that `evaluate` accepts."""

import abc
import functools
import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, unknown
from rlnotes.learning.game import Spec, as_scalar, flags_of


class Learned(NamedTuple):
    """What a policy plays from."""

    q: Floats
    visits: Ints
    random_ties: bool
    game: str


class Policy:
    """Plays the best legal action of a learned table. `train` makes these.

    `policy(observation)` gives the best action among those that are legal now, and the first of
    them if several tie; `evaluate` breaks ties as the learner did. If neither the observation nor
    training shows what is legal, list the actions: `policy(observation, legal=[0, 2])`.

    `policy[state]` and `numpy.asarray(policy)` look up the table by a state's number. Where that
    does not settle what is legal, they give the best of the actions that training tried there.
    """

    def __init__(self, q: Floats, visits: Ints, spec: Spec, random_ties: bool) -> None:
        self._learned = Learned(q, visits, random_ties, spec.name)
        self._states, self._actions = spec.states, spec.actions
        self._masked, self._allowed, self._action_mask = spec.masked, spec.allowed, spec.action_mask
        self._settled = {s: flags for s, flags in spec.allowed_so_far.items() if flags is not None}
        self._meanings = [function.meaning() for function in spec.state_functions]

    @functools.cached_property
    def _usable(self) -> Flags:
        if self._allowed is not None:
            return self._allowed
        tried = self._learned.visits > 0
        usable: Flags = tried | ~tried.any(axis=-1, keepdims=True)
        for state, flags in self._settled.items():
            usable[state] = flags
        return usable

    def _best(self, state: Any, legal: Iterable[int] | None) -> Any:
        q, first = learned_by(self).q, self._actions.first if self._actions else 0
        usable: Any = True
        if legal is not None:
            usable = flags_of(q.shape[1], *legal)
            if usable is None:
                raise InputError(
                    f"legal must list at least one action, by its number from 0 to "
                    f"{q.shape[1] - 1}; not {legal!r}."
                )
        elif self._masked:
            usable = self._usable[state]
        values = np.where(usable, np.maximum(q[state], np.finfo(float).min), -np.inf)
        return values.argmax(axis=-1) + first

    def __getitem__(self, state: Any) -> Any:
        return self._best(state, getattr(state, "legal", None))

    def __call__(self, observation: Any, legal: Iterable[int] | None = None) -> Any:
        state = self._states.encode(observation) if self._states else as_scalar(observation)
        legal = getattr(observation, "legal", None) if legal is None else legal
        if legal is None and self._masked and self._allowed is None and state not in self._settled:
            listing = "game.legal_actions()"
            if self._action_mask:
                listing = 'np.flatnonzero(info["action_mask"])'
            raise InputError(
                f"Training did not settle which actions are legal in state {observation!r}. "
                f"Say which are, as in policy(state, legal={listing})."
            )
        action = int(self._best(state, legal))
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
        raise InputError("This run learned a value for each state, which does not say what to do.")
    return policy._learned


def needs_mask(policy: Any, spec: Spec) -> bool:
    """Whether a policy was trained on this game with an action mask that `spec` lacks."""
    is_own = isinstance(policy, Policy) and policy._learned.game == spec.name
    return is_own and policy._action_mask and not spec.action_mask


def no_move(state: int, spec: Spec, legal: Flags) -> InputError:
    actions = [spec.actions.decode(a) if spec.actions else a for a in legal.nonzero()[0].tolist()]
    return InputError(
        f"The policy's action for state {state} is not allowed now. The legal actions are "
        f"{reprlib.repr(actions)}. Give a table of values, or a function, which can choose among "
        "those."
    )


def _size(name: str, shape: tuple[int, ...]) -> str:
    counts = zip(shape, ("states", "actions"), strict=False)
    return f"{name} ({', '.join(f'{count:,} {what}' for count, what in counts)})"


def check_script(name: str, spec: Spec) -> str:
    if name not in ("random", *spec.scripts):
        raise InputError(unknown("script", name, ["random", *spec.scripts]))
    return name


def table_for(policy: Any, spec: Spec) -> tuple[Floats, bool]:
    """The values by which a policy plays this game, and whether it breaks ties at random."""
    if not isinstance(policy, Policy):
        return np.require(_as_table(policy, spec), requirements=["C", "W", "E"]), True
    (q, _, random_ties, game), shape = learned_by(policy), (spec.n_states, spec.n_actions)
    if (game, q.shape) != (spec.name, shape):
        anyway = " To try its table here all the same, pass run.q." if q.shape == shape else ""
        raise InputError(
            f"This policy is from another game: it was trained on {_size(game, q.shape)}, "
            f"not {_size(spec.name, shape)}. Train one on this game.{anyway}"
        )
    for function, meaning in zip(spec.state_functions, policy._meanings, strict=False):
        if cause := function.restore(meaning):
            raise InputError(
                f"This policy is from another game: the state function is not as it was in "
                f"training, since {cause}. Put that back, or train again. To try its table here "
                "all the same, pass run.q."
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
        raise InputError(
            f"This policy has shape {array.shape}, so it is from another game. {spec.name} needs "
            f"{shape[:1]}, an action for each state, or {shape}, a table of values."
        )
    if np.isnan(array).any():
        raise InputError("This policy holds NaN. Every entry must be a number.")
    if array.ndim == 2:
        return array.astype(np.float64)
    actions = (spec.actions.first if spec.actions else 0) + np.arange(spec.n_actions)
    chosen = array[:, None] == actions
    if not chosen.any(axis=1).all():
        state = int(chosen.any(axis=1).argmin())
        raise InputError(
            f"This policy takes action {array[state]} in state {state}, but the actions of "
            f"{spec.name} are {actions[0]} to {actions[-1]}. Is it from another game?"
        )
    return np.where(chosen, 0.0, -np.inf)
