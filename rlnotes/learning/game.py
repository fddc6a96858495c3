"""All that games and learners know of each other."""

import functools
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import IntEnum
from typing import Annotated, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from rlnotes._compile.jit import helper
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats
from rlnotes._util.validation import InputError, check, whole

S = TypeVar("S", bound="State")
DEFAULT_MAX_STEPS = 10_000
MAX_STEPS = 10_000_000
MAX_CELLS = 50_000_000  # states x actions
MAX_REWARD = 1e100  # so that no sum of rewards overflows
LASTING = "lasting"  # among `Spec.win_sources`: to reach the time limit is to win
StepLimit = Annotated[int, whole(1, MAX_STEPS)]
Size = Annotated[int, whole(1, MAX_CELLS)]


class Outcome(IntEnum):
    """How a game stands after a step. `False` and `True` will do for the first two."""

    PLAYING = 0
    ENDED = 1  # over, with no word on who won
    WON = 2
    LOST = 3
    CUT = 4  # stopped by a time limit: no win, and the last state keeps its value
    SURVIVED = 5  # the same, in a game that is won by lasting


@helper
def has_ended(outcome: Outcome) -> bool:
    """Whether the last state has no future. A time limit is not an ending."""
    return Outcome.ENDED.value <= outcome.value <= Outcome.LOST.value


@helper
def is_win(outcome: Outcome) -> bool:
    """Only the game can say so. What the last move paid has no bearing on it."""
    return outcome == Outcome.WON or outcome == Outcome.SURVIVED


@helper
def judged(outcome: Outcome, won: bool) -> Outcome:
    """The outcome of an episode that is over, once it is known whether that is a win."""
    if has_ended(outcome):
        return Outcome.WON if won else Outcome.LOST
    return Outcome.SURVIVED if won else Outcome.CUT


class Game(Protocol):
    """What `train` and `evaluate` need of a game. Any class with these members will do.

    States and actions are whole numbers from 0. Take all chance from `rng`, so that a seed
    fixes the result. Two more members are optional: `legal_actions()` lists the actions
    allowed now, and `max_steps` cuts an episode short.

    The game has a win rate only if `step` returns `Outcome.WON` or `SURVIVED` for a win.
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
    won: whether the game says that this is a win. Always false in a game that does not say.
    legal: the actions allowed in `next_state`.
    """

    state: Any
    action: int
    reward: float
    next_state: Any
    done: bool = False
    won: bool = False
    legal: tuple[int, ...] = ()


class State(int):
    """A state's number, which also carries the actions that are `legal` in it."""

    legal: tuple[int, ...]


def allowing(state: S, legal: Flags) -> S:
    state.legal = tuple(legal.nonzero()[0].tolist())
    return state


class Core(Protocol):
    """A game as the loop sees it, which plays one episode at a time."""

    @property
    def legal(self) -> Flags:
        """For each action, whether it is allowed now."""

    @property
    def episode_stats(self) -> Floats:
        """The episode's running counts, which `Spec.columns` names."""

    def reset(self, rng: Rng) -> int: ...

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]: ...

    def follow(self, script: int, rng: Rng) -> int:
        """The action that one of the game's scripts takes now."""


class Numbering(Protocol):
    """Between a game's own observations, or actions, and numbers from 0."""

    first: int  # the game's own number for 0, if it numbers them too

    def encode(self, value: Any) -> int: ...

    def decode(self, number: int) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The facts about a game, and the way to start playing it. Every game is turned into one."""

    name: str  # a policy fits every game with the same name and size
    n_states: int
    n_actions: int
    max_steps: int
    start: Callable[[str | None], Core]  # a new core, for this script or "random", if any
    own_limit: int = MAX_STEPS  # on the steps, which `max_steps` may not exceed
    masked: bool = False  # whether some action is ever not allowed
    allowed: Flags | None = None  # by state and action, if the state alone settles that
    # For a game in Python, what has been allowed in each state so far; None where that has varied.
    allowed_so_far: dict[int, Flags | None] = field(default_factory=dict)
    action_mask: bool = False  # whether it honours an environment's `info["action_mask"]`
    compiled: bool = False  # whether its core is
    light: bool = False  # whether it compiles so fast that a special case is worth its own loop
    scripts: tuple[str, ...] = ()
    # The tally's columns. A first one, "length", replaces the count of steps; "" hides one.
    # In place of a type, a tuple of words makes a column of them.
    columns: tuple[tuple[str, type | tuple[str, ...]], ...] = ()
    states: Numbering | None = None
    actions: Numbering | None = None
    view: Callable[[Any, int], Any] | None = None  # from a core and its state to an observation
    sight: Callable[[], Any] | None = (
        None  # gives the same for compiled code, which has `legal` too
    )
    layout: Any = None  # whatever else a `Strategist` needs to know of the game
    state_functions: tuple[Any, ...] = ()  # a reader's own: see state_functions.py
    hooks: Any = None  # a reader's own functions, if there are any: see hooks.py
    # What says that an episode is a win. Play can add to it. If it stays empty there is no `won`.
    win_sources: set[str] = field(default_factory=lambda: {"rules"})

    def __post_init__(self) -> None:
        check_size(self.name, self.n_states, self.n_actions)
        object.__setattr__(self, "max_steps", check("max_steps", self.max_steps, StepLimit))

    def observation(self, core: Any, state: int) -> Any:
        """What a reader's function is shown of the game now."""
        if self.view:
            return self.view(core, state)
        seen = self.states.decode(state) if self.states else int(state)
        return allowing(State(seen), core.legal) if self.masked and type(seen) is int else seen


def check_size(name: str, n_states: int, n_actions: int) -> None:
    if n_states * n_actions > MAX_CELLS:
        raise InputError(
            f"{name} has {n_states:,} states and {n_actions:,} actions, but a table holds at most "
            f"{MAX_CELLS:,} values. Use a coarser state."
        )


def as_scalar(value: Any) -> Any:
    """The Python number in a NumPy scalar, or in an array or tensor of one. Anything else as is."""
    if not hasattr(value, "item"):
        return value
    return value.item() if math.prod(getattr(value, "shape", [0])) == 1 else value


@functools.lru_cache(maxsize=1024, typed=True)
def _flags_of(n_actions: int, *actions: Any) -> Flags | None:
    numbers = [as_scalar(action) for action in actions]
    if not numbers or not all(is_index(a, n_actions) and type(a) is not bool for a in numbers):
        return None
    flags = np.zeros(n_actions, np.bool_)
    flags[numbers] = True
    return flags


def flags_of(n_actions: int, *actions: Any) -> Flags | None:
    """A flag for each action, which is shared and must not be changed. None for a faulty list."""
    try:
        return _flags_of(n_actions, *actions)
    except TypeError:  # which the cache raises for an array
        return _flags_of.__wrapped__(n_actions, *actions)


def is_index(number: Any, size: int) -> bool:
    return isinstance(number, int) and 0 <= number < size


def check_reward(reward: Any, source: str) -> float:
    number = reward
    if not isinstance(number, (float, int)):  # the common case is the quick one
        number = as_scalar(reward)
        number = float(number) if isinstance(number, numbers.Real | Decimal) else math.nan
    if not abs(number) <= MAX_REWARD:
        raise InputError(f"{source} gave the reward {reward!r}. A reward must be a finite number.")
    return float(number)


def check_won(won: Any) -> bool:
    if not isinstance(as_scalar(won), int):
        raise TypeError(f"The won function returned {won!r}. It must return True or False.")
    return bool(won)
