"""The list of what compiled user code may do.

A target is a function, an operator, a method written as ".name", or any other text, which names an
operation that only our own code calls. Nothing here changes what numba does with the target itself:
a user's code is made to call a stand-in, which alone is overloaded.
"""

import collections
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from rlnotes._compile import jit
from rlnotes._compile.subset.kinds import Array, Generator, Kind, List, matches
from rlnotes._compile.subset.lowering import OverloadCompiler

OPTIONS = jit.INLINED | {"_nrt": True, "error_model": "python", "boundscheck": True}
OPTIONS |= {"pipeline_class": OverloadCompiler}
jitable: Callable[[Any], Any] = register_jitable(**OPTIONS)

# For each target, our versions of it, and the kinds of arguments for which numba's own will do.
replacements: dict[object, list[Callable[..., Any]]] = collections.defaultdict(list)
allowed: dict[object, list[tuple[Kind, ...]]] = collections.defaultdict(list)


class Unsupported(Exception):
    """Why a function is not compiled, in words for the person who wrote it."""


class Uncertain(Exception):
    """Compiled code has come to a value for which it may not give Python's answer."""


def allow(targets: Sequence[object], *kinds: Kind) -> None:
    """numba's own version of each target agrees with Python's, for arguments of these kinds."""
    for target in targets:
        allowed[target].append(kinds)


def implements(*targets: object) -> Callable[[Any], Any]:
    """Use this function for the targets, if the arguments match its annotations. The first such
    function is used. The decorator returns the stand-in of the first target."""

    def register(function: Any) -> Any:
        for target in targets:
            replacements[target].append(function)
        return stand_in(targets[0])

    return register


def is_listed(target: object, kinds: Sequence[types.Type]) -> bool:
    """Whether numba's own version is allowed for arguments of these types."""
    listed = (row for row in allowed.get(target, ()) if len(row) == len(kinds))
    return any(all(map(matches, kinds, row)) for row in listed)


def _owners(method: str) -> Kind:
    """The kinds that may have a method. A list has no `.max()`, though np.max takes one."""
    return Array | Generator | List if hasattr(list, method[1:]) else Array | Generator


def replacement(target: object, *kinds: types.Type, **named: types.Type) -> Any:
    """The first of our versions that takes arguments of these types, or None."""
    method = target if isinstance(target, str) and target.startswith(".") else None
    if method and not matches(kinds[0], _owners(method)):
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
def stand_in(target: object) -> Any:
    """What compiled code calls in the place of the target."""

    def function(*arguments: object, **named: object) -> None:
        raise NotImplementedError("This is only a name for compiled code to call.")

    def choose(*kinds: types.Type, **named: types.Type) -> Any:
        return replacement(target, *kinds, **named)

    vars(function)["target"] = target
    overload(function, strict=False, jit_options=OPTIONS)(choose)
    return function
