"""The list of what compiled user code may do.

A target is a function, an operator, or a method written as ".name". Nothing here changes what numba
does with the target itself: a user's code is made to call a stand-in, which alone is overloaded.
"""

import collections
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numba.extending import overload, register_jitable

from rlnotes._compile import jit
from rlnotes._compile.subset.kinds import Array, Generator, List, matches
from rlnotes._compile.subset.lowering import Compiler

OPTIONS = jit.INLINED | {"_nrt": True, "error_model": "python", "boundscheck": True}
OPTIONS |= {"pipeline_class": Compiler}
jitable: Callable[[Any], Any] = register_jitable(**OPTIONS)

replacements: dict[Any, list[Any]] = collections.defaultdict(list)
allowed: dict[Any, list[tuple[Any, ...]]] = collections.defaultdict(list)


class Unsupported(Exception):
    """Why a function is not compiled, in words for the person who wrote it."""


class Uncertain(Exception):
    """Compiled code has come to a value for which it may not give Python's answer."""


def allow(targets: Sequence[Any], *kinds: Any) -> None:
    """numba's own version of each target agrees with Python's, for arguments of these kinds."""
    for target in targets:
        allowed[target].append(kinds)


def implements(*targets: Any) -> Callable[[Any], Any]:
    """Use this function for the targets, if the arguments match its annotations. The first such
    function is used. The decorator returns the stand-in of the first target."""

    def register(function: Any) -> Any:
        for target in targets:
            replacements[target].append(function)
        return stand_in(targets[0])

    return register


def is_listed(target: Any, kinds: Sequence[Any]) -> bool:
    listed = (row for row in allowed.get(target, ()) if len(row) == len(kinds))
    return any(all(map(matches, kinds, row)) for row in listed)


def _owners(method: str) -> Any:
    """A list has no `.max()`, though np.max takes one."""
    return Array | Generator | List if hasattr(list, method[1:]) else Array | Generator


def replacement(target: Any, *kinds: Any, **named: Any) -> Any:
    if str(target).startswith(".") and not matches(kinds[0], _owners(target)):
        return None
    for function in replacements.get(target, ()):
        try:
            given = inspect.signature(function).bind(*kinds, **named).arguments
        except TypeError:
            continue
        if all(matches(kind, function.__annotations__[name]) for name, kind in given.items()):
            return function
    return None


@functools.cache
def stand_in(target: Any) -> Any:
    """What compiled code calls in the place of the target."""

    def function(*arguments: Any, **named: Any) -> Any:
        raise NotImplementedError("This is only a name for compiled code to call.")

    def choose(*kinds: Any, **named: Any) -> Any:
        return replacement(target, *kinds, **named)

    vars(function)["target"] = target
    overload(function, strict=False, jit_options=OPTIONS)(choose)
    return function
