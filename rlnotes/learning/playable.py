"""What makes each of our games a `Game`, which a loop of the user's own can play."""

import abc
import copy
import functools
from typing import Any, Self

from rlnotes._compile.rng import Rng
from rlnotes._util.validation import InputError
from rlnotes.learning.game import Outcome, Spec, State, allowing, as_scalar, is_index
from rlnotes.learning.hooks import wrap


class Hand:
    """One game in progress, with each move checked."""

    def __init__(self, spec: Spec, core: Any) -> None:
        self._core, self._masked = core, spec.masked
        self.n_states, self.n_actions = spec.n_states, spec.n_actions
        self.max_steps = spec.max_steps
        self.outcome: Outcome | None = None

    def reset(self, rng: Rng) -> int:
        state = self._core.reset(rng)
        self.outcome = Outcome.PLAYING
        return self._shown(state)

    def legal_actions(self) -> list[int]:
        return list(self._core.legal.nonzero()[0].tolist())

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        if self.outcome != Outcome.PLAYING:
            raise InputError("No game is going on. Call reset(rng) to start one.")
        state, reward, self.outcome = self._core.step(self._checked(action), rng)
        return self._shown(state), float(reward), self.outcome != Outcome.PLAYING

    def _checked(self, action: Any) -> int:
        number = as_scalar(action)
        if is_index(number, self.n_actions) and self._core.legal[int(number)]:
            return int(number)
        allowed = self._core.legal.nonzero()[0].tolist()
        raise InputError(
            f"The action must be one of {allowed}, not {number!r}. "
            "Choose from game.legal_actions()."
        )

    def _shown(self, state: int) -> int:
        return allowing(State(state), self._core.legal) if self._masked else int(state)


class Playable(abc.ABC):
    """A game that gives a `Spec`. That is all that the engine needs, and these methods too.

    A copy, deep or not, plays on alike and apart. So does one that has been pickled.
    """

    @abc.abstractmethod
    def _spec(self) -> Spec: ...

    @functools.cached_property
    def _hand(self) -> Hand:
        spec = self._spec()
        return Hand(spec, wrap(spec, spec.start(None), fast=False))

    def reset(self, rng: Rng) -> int:
        """Start an episode of your own, and return its first state."""
        return self._hand.reset(rng)

    def legal_actions(self) -> list[int]:
        """The actions that are allowed now."""
        return self._hand.legal_actions()

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        """Return the next state, the reward and whether the game is over.

        The game's own limit on rounds ends it, but `max_steps` does not.
        """
        return self._hand.step(action, rng)

    @property
    def outcome(self) -> Outcome | None:
        """How your episode stands: PLAYING, WON, LOST, ENDED or CUT. None before the first."""
        return self._hand.outcome if "_hand" in vars(self) else None

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        if "_hand" in vars(self):
            vars(twin)["_hand"] = copy.deepcopy(self._hand)
        return twin
