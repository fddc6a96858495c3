"""Checks for the notebooks' exercises. Each tests what an answer does, not how it is written.

This module runs a check and words its result. The checks themselves are in `notebooks/checks`.
"""

import contextlib
import dis
import html
import importlib
import pkgutil
import reprlib
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from rlnotes._util.files import bundled
from rlnotes._util.introspection import is_installed
from rlnotes._util.time_limit import TooLong, time_limit
from rlnotes._util.validation import InputError, unknown

__all__ = ["Feedback", "Wrong", "check", "exercise", "expect"]

Check = Callable[[Any], str]
CHECKS: dict[str, tuple[Check, str, float]] = {}  # with its hint and its seconds
NOT_STARTED, NOT_YET = "Not started.", "Not yet."
_MOST_SHOWN = 4  # numbers of a wrong result


class Wrong(Exception):
    """What is wrong with an answer."""


class BrokenCheck(Exception):
    """A check has failed by a fault of its own, which says nothing of the answer."""


@dataclass(frozen=True)
class Feedback:
    """The result of a check. It is true if the answer passed."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        colour = "#009E73" if self.passed else "#E69F00"
        style = f"border-left: 4px solid {colour}; padding: 4px 10px"
        return f'<div style="{style}">{html.escape(self.message)}</div>'


def exercise(hint: str, *, seconds: float = 5) -> Callable[[Check], Check]:
    """Register a check under its function's name.

    The function takes an answer. It returns a sentence of praise, or raises `Wrong`.
    seconds: the processor time after which the answer counts as endless. Compiling is free.
    """
    if not isinstance(hint, str):
        raise TypeError('Give the hint, as in @exercise("Start from zeros.").')

    def register(function: Check) -> Check:
        CHECKS[function.__name__] = function, hint, seconds
        return function

    return register


def check(name: str, answer: Any) -> Feedback:
    """Try an answer to the named exercise. A fault in the answer is explained, never raised."""
    if name not in CHECKS:
        renew = "If your notebook is from an earlier release, run `rlnotes lab` to renew it."
        raise InputError(f"{unknown('exercise', name, CHECKS)} {renew}")
    function, hint, seconds = CHECKS[name]
    if answer is ... or answer is None or _is_empty(answer):
        return Feedback(False, f"{NOT_STARTED} Hint: {hint}")
    try:
        with time_limit(seconds):
            praise = function(answer)
    except Wrong as wrong:
        return Feedback(False, f"{NOT_YET} {wrong}")
    except TooLong:
        stopped = f"Your answer was still running after {seconds:g} seconds, so I stopped it."
        return Feedback(False, f"{NOT_YET} {stopped} Is there a loop that never ends?")
    except (Exception, SystemExit) as error:
        if _is_fault_of(function, answer, error):
            raise BrokenCheck(f"The check {name} raised {type(error).__name__}: {error}") from error
        file = getattr(getattr(answer, "__code__", None), "co_filename", None)
        own = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f" at `{own[-1]}`" if own and own[-1] else ""
        cause = f"{type(error).__name__}{where}: {error}"
        return Feedback(False, f"{NOT_YET} Trying your answer raised {cause}")
    if not isinstance(praise, str | None):  # or `return answer == 3` would pass anything
        raise BrokenCheck(f"The check {name} must return a sentence or raise Wrong.")
    return Feedback(True, f"Right. {praise or ''}".strip())


def _is_fault_of(function: Check, answer: Any, error: BaseException) -> bool:
    """Whether the check itself lacks a file, a module or a name. Any other error may come from
    what the answer returned."""
    own_file = function.__code__.co_filename
    stack = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    files = {code.co_filename for code in stack} - {own_file}
    if getattr(answer, "__code__", None) in stack or not all(map(is_installed, files)):
        return False
    if isinstance(error, NameError):
        return stack[-1].co_filename == own_file
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType) and error.obj is not answer
    return isinstance(error, OSError | ImportError)


def _is_empty(answer: Any) -> bool:
    """Whether it is a function that holds nothing but `...` or `return ...`.

    Its source may be gone, and each Python has other instructions. So they are compared with
    those that this Python gives to two such functions.
    """

    def blank() -> None:
        """A docstring, as in the exercises."""
        ...  # noqa: PIE790
        ...  # noqa: PIE790

    def instructions(function: Any) -> list[tuple[int, Any]]:
        return [(step.opcode, step.argval) for step in dis.get_instructions(function)]

    empty = instructions(blank) + instructions(lambda: ...)
    return hasattr(answer, "__code__") and all(step in empty for step in instructions(answer))


def numbers_in(got: Any) -> Any:
    """An array from a number, a sequence, an iterator, or a dict whose keys are the indices."""
    if isinstance(got, Mapping):
        shape = np.max(list(got), axis=0) + 1
        if len(got) != np.prod(shape):
            raise InputError("some values are missing")
        values = np.array([numbers_in(got[key]) for key in sorted(got)])
        return values.reshape(*np.atleast_1d(shape), *values.shape[1:])
    return np.asarray(list(got) if isinstance(got, Iterator) else got, np.float64)


def close(got: Any, right: Any, within: float = 1e-6) -> bool:
    try:
        numbers = numbers_in(got)
    except (TypeError, ValueError):
        return False
    return numbers.shape == np.shape(right) and bool(np.allclose(numbers, right, 0, within))


def expect(
    case: str, got: Any, right: Any, slips: dict[str, Any] | None = None, within: float = 1e-6
) -> None:
    """Raise `Wrong` unless `got` is right.

    case: opens the message, as in "For rewards 1, 2 and 4".
    slips: for each typical mistake, a sentence about it and the value that it gives.
    """
    got = list(got) if isinstance(got, Iterator) else got
    if got is None:
        raise Wrong(f"{case}, your function returned nothing. Is a `return` missing?")
    if not close(got, right, within):
        causes = [slip for slip, wrong in (slips or {}).items() if close(got, wrong, within)]
        raise Wrong(" ".join([f"{case}, {_difference(got, right, within)}", *causes[:1]]))


def _difference(got: Any, right: Any, within: float) -> str:
    """Both values if they are short, or else the first entry that differs."""
    with contextlib.suppress(TypeError, ValueError):
        numbers, wanted = numbers_in(got), np.asarray(right, np.float64)
        if wanted.size > _MOST_SHOWN and numbers.shape != wanted.shape:
            return f"I expected the shape {wanted.shape} and got {numbers.shape}."
        if wanted.size > _MOST_SHOWN:
            place = tuple(np.argwhere(~np.isclose(numbers, wanted, 0, within))[0].tolist())
            first = f"the first entry that differs is {list(place)}"
            return f"{first}: {_difference(numbers[place], wanted[place], within)}"
    digits = next((n for n in range(3, 9) if _shown(got, n) != _shown(right, n)), 3)
    return f"I expected {_shown(right, digits)} and got {_shown(got, digits)}."


def _shown(value: Any, digits: int) -> str:
    try:
        return reprlib.repr(np.round(numbers_in(value), digits).tolist())
    except (TypeError, ValueError):
        return reprlib.repr(value)


# With a `__path__`, this module is a package whose submodules are the files of that folder.
# Importing each one registers its checks.
__path__ = [str(bundled("notebooks") / "checks")]
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
