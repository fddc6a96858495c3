"""Functions that only plain Python runs."""

from collections.abc import Callable
from typing import ParamSpec

from numba.extending import overload

from rlnotes._compile.jit import INLINED

P = ParamSpec("P")


def python_only(function: Callable[P, None]) -> Callable[P, None]:
    """Let compiled code contain calls to `function`, which then do nothing and cost nothing."""

    def do_nothing(*arguments: object) -> None:
        pass

    overload(function, strict=False, jit_options=INLINED)(lambda *kinds: do_nothing)
    return function
