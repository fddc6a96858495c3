"""Lets one source run as plain Python or as machine code.

A compiled game or agent is a NamedTuple of arrays with methods, and numba is told to look each
method up on the tuple's class. Code written this way may not allocate: no `np.zeros`, array
arithmetic or `rng.integers`, except under `@allocating`. docs/internals.md has the other rules.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import cgutils, compiler, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    lower_builtin,
    overload,
    overload_attribute,
    overload_method,
    register_jitable,
)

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
    """Marks a method, or a `compiles_as` replacement, that makes or returns an array. Only a user's
    own code, and the glue around it, may call it."""
    vars(function)["allocates"] = True
    return function


def _options_for(function: object) -> dict[str, Any]:
    return INLINED | {"_nrt": hasattr(function, "allocates")}


def compiles_as(replacement: Callable[..., object]) -> Callable[[F], F]:
    """Let compiled code call a function that numba cannot compile, by running `replacement`."""

    def register(function: F) -> F:
        vars(function)["replacement"] = replacement  # so that its fingerprint covers that
        choose = functools.wraps(replacement)(lambda *kinds: replacement)  # with its signature
        overload(function, strict=False, jit_options=_options_for(replacement))(choose)
        return function

    return register


def python_only(function: F) -> F:
    """Let compiled code contain calls to `function`, which then do nothing and cost nothing."""
    _add_builtin(function, lambda context, kinds: types.none, _do_nothing)
    return function


def _do_nothing(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_dummy_value()


def refusal(function: F) -> F:
    """Marks a function that only raises an error about a user's code.

    Compiled code raises a bare ValueError in its place. The seed then runs again as Python, which
    comes to the same call and gives the message.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(cgutils.true_bit):  # numba needs a block to carry on in
            context.call_conv.return_user_exc(builder, ValueError)
        return context.get_dummy_value()

    _add_builtin(function, lambda context, kinds: types.none, build)
    return function


def compiles_as_cast(to: type[int] | type[float]) -> Callable[[F], F]:
    """Marks a function that checks and converts a number. In compiled code the argument's type
    settles that: it is cast if that loses nothing, and otherwise the caller is not compiled."""
    result = types.int64 if to is int else types.float64

    def result_type(context: Any, kinds: Any) -> Any:
        conversion = context.can_convert(types.unliteral(kinds[0]), result)
        return result if conversion is not None and conversion.name != "unsafe" else None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], signature.args[0], result)

    def register(function: F) -> F:
        _add_builtin(function, result_type, build)
        return function

    return register


def _add_builtin(
    function: Callable[..., object], result_type: Callable[..., Any], build: object
) -> None:
    """Have numba write a call's instructions in place, which takes no compiling of its own."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, kinds: Any, named: Any) -> Any:
            result = result_type(self.context, kinds)
            return None if result is None else result(*kinds)

    vars(function)["build"] = build  # so that its fingerprint covers that
    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(build)


@helper
def unsigned(index: int) -> int:
    """The same index, which must not be negative. Once the compiler knows that, it drops the test
    for Python's rule that a negative index counts from the end."""
    return index & 0x7FFF_FFFF_FFFF_FFFF


def compiled(cls: C) -> C:
    """Let compiled code use the methods and properties of a NamedTuple, or of a `Pointer` to one.

    Their names are shared by all such classes: one name has one list of arguments, and is never
    also the name of a field.
    """
    for name, member in (item for base in cls.__mro__ for item in vars(base).items()):
        is_member = inspect.isfunction(member) or isinstance(member, property)
        if is_member and not name.startswith("_") and name not in _members:
            _expose(name, member)
    _classes.add(cls)
    return cls


def _expose(name: str, like: Any) -> None:
    """Tell numba to look a name up on the tuple's own class. `like` gives its arguments."""

    @functools.wraps(getattr(like, "fget", like))
    def find(self: Any, *args: Any, **named: Any) -> Any:
        if not issubclass(self.instance_class, tuple(_classes)):
            return None  # another program's tuple, which numba must treat as it always has
        member = getattr(self.instance_class, name, None)
        return getattr(member, "fget", member if inspect.isfunction(member) else None)

    if isinstance(like, property):
        overload_attribute(Pointer, name, strict=False, jit_options=INLINED)(find)
    else:
        for owner in (numba.types.BaseNamedTuple, Pointer):
            overload_method(owner, name, strict=False, jit_options=_options_for(like))(find)
    _members.add(name)


def jit_enabled() -> bool:
    """False if NUMBA_DISABLE_JIT makes everything run as Python."""
    return not numba.config.DISABLE_JIT


def is_compiled(*parts: object) -> bool:
    """Whether a kernel that is given these parts runs as machine code."""
    return jit_enabled() and all(type(part) in _classes for part in parts)
