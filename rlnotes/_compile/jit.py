"""Lets one source run as plain Python or as machine code.

A compiled game or agent is a NamedTuple of arrays with methods, and numba is told to look each
method up on the tuple's class. Code written this way may not allocate: no `np.zeros`, array
arithmetic or `rng.integers`. docs/internals.md has the other rules.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import compiler
from numba.extending import overload_attribute, overload_method, register_jitable

from rlnotes._compile.pointers import Pointer

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """numba's own, but with our choice of LLVM's optimisations."""

    def define_pipelines(self) -> Any:
        codegen = self.state.targetctx.codegen()
        library = self.state.library = codegen.create_library(self.state.func_id.func_qualname)
        library.enable_object_caching()
        # Our loops go over a few heroes or actions: too few to gain by unrolling or by vectors.
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        is_inlined = self.state.flags.forceinline

        def optimise() -> None:
            if not is_inlined:  # or it would be optimised again in each caller, and in theirs
                passes = llvm.create_pass_builder(codegen._tm, tuning)
                passes.getModulePassManager().run(library._final_module, passes)

        if is_inlined or not self.state.flags.nrt:  # only numba's own passes drop reference counts
            library._optimize_final_module = optimise
        return super().define_pipelines()


# Without reference counts on arrays the loop runs several times faster.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
OPTIONS |= {"pipeline_class": Compiler}
INLINED = OPTIONS | {"forceinline": True}

_classes: set[type] = set()
_members: set[str] = set()


def helper(function: F) -> F:
    """Let compiled code call `function`, which stays plain Python for other callers."""
    return cast(F, register_jitable(**INLINED)(function))


def routine(function: F) -> F:
    """Like `helper`, for a function too large or too widely used to copy into each caller."""
    vars(function)["routine"] = True  # so that its fingerprint says so
    return cast(F, register_jitable(**OPTIONS, forceinline=False)(function))  # or it is inherited


def allocating(function: F) -> F:
    """Marks a method that makes arrays. Only a user's own code may call it."""
    vars(function)["allocates"] = True
    return function


@helper
def place(index: int) -> int:
    """An index that is never negative. Once it knows that, the compiler drops Python's rule that
    a negative index counts from the end."""
    return index & 0x7FFF_FFFF_FFFF_FFFF


def compiled(cls: C) -> C:
    """Let compiled code use the methods and properties of a NamedTuple, or of a `Pointer` to one.

    Their names are shared by all such classes: one name has one list of arguments, and is never
    also the name of a field.
    """
    for name, member in vars(cls).items():
        is_member = inspect.isfunction(member) or isinstance(member, property)
        if is_member and not name.startswith("_") and name not in _members:
            _expose(name, member)
    _classes.add(cls)
    return cls


def _expose(name: str, like: Any) -> None:
    @functools.wraps(getattr(like, "fget", like))
    def find(self: Any, *args: Any, **named: Any) -> Any:
        if not issubclass(self.instance_class, tuple(_classes)):
            return None  # another program's tuple, which numba must treat as it always has
        member = getattr(self.instance_class, name, None)
        return getattr(member, "fget", member if inspect.isfunction(member) else None)

    if isinstance(like, property):
        overload_attribute(Pointer, name, strict=False, jit_options=INLINED)(find)
    else:
        options = INLINED | {"_nrt": hasattr(like, "allocates")}
        for owner in (numba.types.BaseNamedTuple, Pointer):
            overload_method(owner, name, strict=False, jit_options=options)(find)
    _members.add(name)


def is_compiled(*parts: object) -> bool:
    """Whether a kernel that is given these parts runs as machine code."""
    return not numba.config.DISABLE_JIT and all(type(part) in _classes for part in parts)
