"""One source for rules and learners, which runs as plain Python or compiled and cached.

numba keeps a function on disk only if no argument is itself a jitted function or a jitclass.
So a compiled game or agent is a NamedTuple of arrays with methods, and numba is told to look
each method up on the tuple's class. Code written this way may not allocate: no `np.zeros`,
array arithmetic or `rng.integers`. See docs/internals.md.
"""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload_method, register_jitable

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

# Without reference counts on arrays the loop runs several times faster.
_KERNEL = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_OPTIONS = _KERNEL | {"forceinline": True}

# numba notices edits to the kernel's own file only. These files, all that hold compiled code
# or its constants, give the kernel its name, so that an edit to any of them compiles anew.
SOURCES = ("_support/*.py", "learning/**/*.py", "*/rules/*.py", "template/*.py")

_classes: set[type] = set()
_methods: set[str] = set()


def helper(function: F) -> F:
    """Let compiled code call `function`, which stays plain Python for other callers."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def routine(function: F) -> F:
    """Like `helper`, for a function too large or too widely used to copy into each caller."""
    return cast(F, register_jitable(**_KERNEL, forceinline=False)(function))  # or it is inherited


@helper
def place(index: int) -> int:
    """An index that is never negative. Once it knows that, the compiler drops Python's rule that
    a negative index counts from the end."""
    return index & 0x7FFF_FFFF_FFFF_FFFF


def compiled(cls: C) -> C:
    """Let compiled code call the methods of a NamedTuple.

    Method names are shared by all such classes: one name has one list of arguments, and is
    never also the name of a field.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in _methods:
            _expose(name, method)
    _classes.add(cls)
    return cls


def _expose(name: str, like: Callable[..., Any]) -> None:
    @functools.wraps(like)
    def find(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)

    overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_OPTIONS)(find)
    _methods.add(name)


def is_compiled(*parts: object) -> bool:
    """Whether a kernel that is given these parts runs as machine code."""
    return not numba.config.DISABLE_JIT and all(type(part) in _classes for part in parts)


def fields(kind: type, names: str) -> dict[str, type]:
    """Several fields of one type, for `records`."""
    return dict.fromkeys(names.split(), kind)


def row_type(**columns: Any) -> np.dtype[Any]:
    """The type of a row whose fields read as `row.name`, compiled or not."""
    return np.dtype((np.record, np.dtype(list(columns.items()), align=True)))


def records(length: int, /, **columns: Any) -> Any:
    """An array of such rows, zeroed."""
    return np.zeros(length, row_type(**columns))


def source_files() -> list[Path]:
    return [path for pattern in SOURCES for path in sorted(Path(__file__).parents[1].glob(pattern))]


class Kernel:
    """A function in two forms: `fast`, for arguments that are all compiled, and `plain`."""

    def __init__(self, loop: Callable[..., Any]) -> None:
        source = b"".join(path.read_bytes() for path in source_files())
        loop.__qualname__ += "_" + hashlib.sha256(source).hexdigest()[:12]
        self.plain = loop
        try:
            self.fast = numba.njit(nogil=True, cache=True, **_KERNEL)(loop)
        except RuntimeError:  # no folder can be written, so every process compiles
            self.fast = numba.njit(nogil=True, **_KERNEL)(loop)
        event.register("numba:compile", _Notice(self.fast))

    def bound(self, *example: Any) -> Callable[..., Any]:
        """The machine code for arguments of the example's types, callable with no type check."""
        entry: Callable[..., Any] = self.fast.compile(tuple(map(numba.typeof, example)))
        return entry


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait when a kernel was not found in the cache."""

    def __init__(self, dispatcher: object) -> None:
        self.dispatcher = dispatcher

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.dispatcher:
            message = "Compiling for this kind of game. It takes up to a minute, just once."
            print(message, file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        pass
