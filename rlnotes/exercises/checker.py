"""Runs a check and words its result."""

import dis
import html
import reprlib
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes._support.checks import unknown

Check = Callable[[Any], str]
CHECKS: dict[str, tuple[Check, str]] = {}


class Wrong(Exception):
    """What is wrong with an answer."""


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


def exercise(hint: str) -> Callable[[Check], Check]:
    """Register a check under its function's name. It returns praise, or raises `Wrong`."""

    def register(function: Check) -> Check:
        CHECKS[function.__name__] = function, hint
        return function

    return register


def check(name: str, answer: Any) -> Feedback:
    """Try an answer to the named exercise. A fault in the answer is explained, never raised."""
    if name not in CHECKS:
        raise ValueError(unknown("exercise", name, CHECKS))
    function, hint = CHECKS[name]
    if answer is ... or answer is None or _is_empty(answer):
        return Feedback(False, f"Not started. Hint: {hint}")
    try:
        return Feedback(True, f"Right. {function(answer)}")
    except Wrong as wrong:
        return Feedback(False, f"Not yet. {wrong}")
    except Exception as error:
        file = getattr(getattr(answer, "__code__", None), "co_filename", None)
        own = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        where = f" at `{own[-1]}`" if own and own[-1] else ""
        cause = f"{type(error).__name__}{where}: {error}"
        return Feedback(False, f"Not yet. Trying your answer raised {cause}")


def _is_empty(answer: Any) -> bool:
    """Whether it is a function that holds nothing but `...` or `return ...`."""
    if not hasattr(answer, "__code__"):
        return False
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or (step.opname in ("LOAD_CONST", "RETURN_CONST") and (step.argval in (None, ...)))
        for step in dis.get_instructions(answer)
    )


def close(got: Any, right: Any, within: float = 1e-6) -> bool:
    try:
        numbers = np.asarray(got, np.float64)
    except (TypeError, ValueError):
        return False
    return numbers.shape == np.shape(right) and bool(np.allclose(numbers, right, 0, within))


def expect(
    case: str, got: Any, right: Any, slips: dict[str, Any] | None = None, within: float = 1e-6
) -> None:
    """Raise `Wrong` unless `got` is right. `slips` maps a typical mistake to what it gives."""
    if got is None:
        raise Wrong(f"{case}, your function returned nothing. Is a `return` missing?")
    if not close(got, right, within):
        causes = [slip for slip, wrong in (slips or {}).items() if close(got, wrong, within)]
        gap = f"{case}, I expected {_shown(right)} and got {_shown(got)}."
        raise Wrong(" ".join([gap, *causes[:1]]))


def _shown(value: Any) -> str:
    try:
        return reprlib.repr(np.round(np.asarray(value, np.float64), 3).tolist())
    except (TypeError, ValueError):
        return reprlib.repr(value)
