"""All that games and learners know of each other."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Rng: TypeAlias = np.random.Generator

DEFAULT_MAX_STEPS = 10_000
MAX_STEPS = 10_000_000
MAX_CELLS = 50_000_000  # states x actions
MAX_REWARD = 1e100  # so that no sum of rewards overflows


class Outcome(IntEnum):
    """How a game stands after a step. `False` and `True` will do for the first two."""

    PLAYING = 0
    ENDED = 1  # over; a win if the last reward is above zero
    WON = 2
    LOST = 3
    CUT = 4  # stopped by a time limit: no win, and the last state keeps its value


class Game(Protocol):
    """What `train` and `evaluate` need of a game. Any class with these members will do.

    States and actions are whole numbers from 0. Take all chance from `rng`, so that a seed
    fixes the result. Two more members are optional: `legal_actions()` lists the actions
    allowed now, and `max_steps` cuts an episode short.
    """

    @property
    def n_states(self) -> int: ...

    @property
    def n_actions(self) -> int: ...

    def reset(self, rng: Rng) -> int:
        """Start an episode and return its first state."""

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome | bool]:
        """Take an action and return the next state, the reward and the outcome."""


class Step(NamedTuple):
    """One move, as a user's update rule or reward function is told of it.

    done: whether the game ended. A time limit is not an ending.
    legal: the actions allowed in `next_state`.
    """

    state: Any
    action: int
    reward: float
    next_state: Any
    done: bool = False
    won: bool = False
    legal: tuple[int, ...] = ()


class Core(Protocol):
    """A game as the loop sees it, which plays one episode at a time."""

    @property
    def legal(self) -> Flags:
        """For each action, whether it is allowed now."""

    @property
    def tally(self) -> Floats:
        """The episode's running counts, which `Spec.columns` names."""

    def reset(self, rng: Rng) -> int: ...

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]: ...

    def follow(self, script: int, rng: Rng) -> int:
        """The action that one of the game's scripts takes now."""


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The facts about a game, and the way to start playing it."""

    name: str  # a policy fits every game with the same name and size
    n_states: int
    n_actions: int
    max_steps: int
    start: Callable[[str | None], Core]  # a new core, for this script or "random", if any
    masked: bool = False  # whether some action is ever not allowed
    light: bool = False  # whether it compiles so fast that a special case is worth its own loop
    scripts: tuple[str, ...] = ()
    # The tally's columns. A first one, "length", replaces the count of steps; "" hides one.
    # In place of a type, a tuple of words makes a column of them.
    columns: tuple[tuple[str, type | tuple[str, ...]], ...] = ()
    encode: Callable[[Any], int] | None = None  # from the game's observation to a state number
    decode: Callable[[int], Any] | None = None
    first_action: int = 0  # the game's own number for action 0
    view: Callable[[Any, int], Any] | None = None  # from a core and its state to an observation

    def __post_init__(self) -> None:
        check_size(self.name, self.n_states, self.n_actions)

    def observation(self, core: Core, state: int) -> Any:
        """What a user's function is shown of the game now."""
        if self.view:
            return self.view(core, state)
        return self.decode(state) if self.decode else int(state)


class Seats(Protocol):
    """A game as the template's loop sees it, with every seat in view."""

    @property
    def senses(self) -> Ints: ...

    @property
    def options(self) -> Flags: ...

    def begin(self, rng: Rng) -> int:
        """Start a game, and return a seed from which its chance can be replayed, or 0."""

    def mover(self) -> int:
        """Whose turn it is, or -1 once the game is over."""

    def sense(self, player: int) -> None:
        """Fill `senses` with the player's sub-states."""

    def offer(self) -> int:
        """Fill `options`, and return the mover's unfinished action, or -1."""

    def advise(self, rng: Rng) -> int:
        """What the game's own opponent would do as the mover."""

    def perform(self, action: int, rng: Rng) -> None: ...

    def verdict(self) -> tuple[int, bool, int]:
        """The winner or -1, whether the game was aborted, and its length."""


@dataclass(frozen=True, kw_only=True)
class Seating:
    """The facts about a game that the template needs."""

    name: str
    players: int
    substates: tuple[str, ...]
    actions: tuple[str, ...]
    most_moves: int  # in one game, by all players
    start: Callable[[], Seats]


def check_size(name: str, n_states: int, n_actions: int) -> None:
    if n_states * n_actions > MAX_CELLS:
        raise ValueError(
            f"{name} has {n_states:,} states and {n_actions:,} actions, but a table holds at most "
            f"{MAX_CELLS:,} values. Use a coarser state."
        )


def told(
    state: Any, action: int, reward: float, next_state: Any, outcome: Outcome, legal: Flags
) -> Step:
    done = outcome not in (Outcome.PLAYING, Outcome.CUT)
    won = outcome == Outcome.WON or (outcome == Outcome.ENDED and reward > 0)
    allowed = tuple(legal.nonzero()[0].tolist())
    return Step(state, int(action), float(reward), next_state, done, bool(won), allowed)
