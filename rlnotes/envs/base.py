"""The base class of the package's own games."""

import abc
import copy
import functools
from typing import Any, Self

import numpy as np

from rlnotes._compile.native import native_game
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Floats
from rlnotes.envs.checks import check_move
from rlnotes.learning.game import Core, Outcome, Spec, state_with_actions


def ready_to_play(spec: Spec, core: Core, max_steps: int = 0) -> Core:
    """A core of `spec.start`, ready to play: as machine code if it is compiled, and inside the
    spec's wrappers. They are told of the time limit, if the caller applies one."""
    if len(core.episode_stats) < len(spec.columns):  # the wrappers add columns of their own
        core = _with_stats(core, np.zeros(len(spec.columns)))
    game = native_game(core)
    for wrapper in spec.wrappers:
        game = wrapper.wrap(game, core, max_steps)
    return game


def _with_stats(core: Any, episode_stats: Floats) -> Any:
    if isinstance(core, tuple):
        return core._replace(episode_stats=episode_stats)  # type: ignore[attr-defined]
    core.episode_stats = episode_stats
    return core


class BaseGame(abc.ABC):
    """A subclass gives a `Spec`, which is all that `train` needs. It inherits the methods of
    `Game`, with each move checked, for a user's own loop.

    A copy, whether shallow, deep or pickled, carries on the episode independently.
    """

    _outcome: Outcome | None = None

    @abc.abstractmethod
    def _spec(self) -> Spec: ...

    @functools.cached_property
    def _core(self) -> Core:
        spec = self._spec()
        return ready_to_play(spec, spec.start(None))

    @functools.cached_property
    def _is_masked(self) -> bool:
        return self._spec().masked

    def reset(self, rng: Rng) -> int:
        """Start an episode of your own, and return its first state."""
        return self._enter_state(self._core.reset(rng), Outcome.PLAYING)

    def legal_actions(self) -> list[int]:
        """The actions that are allowed now."""
        return list(self._core.legal.nonzero()[0].tolist())

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        """Return the next state, the reward and whether the game is over.

        The game's own limit on rounds ends it, but `max_steps` does not.
        """
        core = self._core
        state, reward, outcome = core.step(check_move(action, core.legal, self._outcome), rng)
        return self._enter_state(state, outcome), float(reward), outcome != Outcome.PLAYING

    @property
    def outcome(self) -> Outcome | None:
        """How your episode stands: an `Outcome`, or None before the first."""
        return self._outcome

    def _enter_state(self, state: int, outcome: Outcome) -> int:
        vars(self)["_outcome"] = outcome  # a subclass may be a frozen dataclass
        return state_with_actions(state, self._core.legal) if self._is_masked else int(state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        if "_core" in vars(self):
            vars(twin)["_core"] = copy.deepcopy(self._core)
        return twin
