"""Checks on what a user's code returns. They serve Python and compiled code alike.

Compiled, a `@refusal` raises a bare error. The seed then runs again as Python, with the message.
"""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import NoReturn

from rlnotes._compile.jit import allocating, compiles_as, compiles_as_cast, helper, refusal
from rlnotes._compile.subset.kinds import as_tuple
from rlnotes._util.rows import Flags, Ints
from rlnotes._util.validation import InputError
from rlnotes.learning.game import MAX_REWARD, Outcome, Step, as_scalar


@compiles_as_cast(int)
def as_int(value: object) -> int | None:
    """The whole number that a value holds, or None if it holds none."""
    if type(value) is int:
        return value
    number = as_scalar(value)
    return int(number) if isinstance(number, int) else None


@compiles_as_cast(float)
def _as_real(value: object) -> float:
    """The real number that a value holds, or NaN if it holds none."""
    if isinstance(value, (float, int)):  # a tuple is quicker here than a union
        return value
    number = as_scalar(value)
    return float(number) if isinstance(number, numbers.Real | Decimal) else math.nan


@helper
def check_reward(reward: object, source: str) -> float:
    number = _as_real(reward)
    if not abs(number) <= MAX_REWARD:  # which NaN fails too
        _refuse_reward(reward, source)
    return float(number)


@refusal
def _refuse_reward(reward: object, source: str) -> NoReturn:
    raise InputError(f"{source} gave the reward {reward!r}. A reward must be a finite number.")


def named_amount(source: str, function: Callable[[Step], object], step: Step) -> float:
    """What a term or a score gives for a step. Any fault is named with the step."""
    try:
        answer = function(step)
    except Exception as error:
        raise InputError(f"{source} raised {error!r} at {step!r}.") from error
    if not abs(amount := _as_real(answer)) <= MAX_REWARD:
        raise InputError(f"{source} returned {answer!r} at {step!r}. It must be a finite number.")
    return float(amount)


@helper
def check_won(won: object) -> bool:
    number = as_int(won)
    if number is None:
        _refuse_won(won)
    return number != 0


@refusal
def _refuse_won(won: object) -> NoReturn:
    raise TypeError(f"The won function returned {won!r}. It must return True or False.")


@helper
def check_move(action: object, legal: Flags, outcome: int | None) -> int:
    """The number of an action that a user's loop takes, in an episode with this outcome so far."""
    if outcome != Outcome.PLAYING:
        _refuse_no_episode()
    number = as_int(action)
    if number is None or not (0 <= number < len(legal) and legal[number]):
        _refuse_action(action, legal)
    return number


@refusal
def _refuse_no_episode() -> NoReturn:
    raise InputError("No game is going on. Call reset(rng) to start one.")


@refusal
def _refuse_action(action: object, legal: Flags) -> NoReturn:
    raise InputError(
        f"The action must be one of {legal.nonzero()[0].tolist()}, not {as_scalar(action)!r}. "
        "Choose from game.legal_actions()."
    )


@helper
def write_legal(legal: Flags, buffer: Ints) -> int:
    """Write the legal actions at the start of a buffer, and return how many there are."""
    count = 0
    for action in range(len(legal)):
        buffer[count] = action
        count += int(legal[action])
    return count


@allocating
def _compiled_legal_tuple(legal: Flags, buffer: Ints) -> object:
    return as_tuple(buffer[: write_legal(legal, buffer)])


@compiles_as(_compiled_legal_tuple)
def legal_tuple(legal: Flags, buffer: Ints) -> tuple[int, ...]:
    """The legal actions, as a user's function gets them. Compiled code keeps them in `buffer`."""
    return tuple(legal.nonzero()[0].tolist())
