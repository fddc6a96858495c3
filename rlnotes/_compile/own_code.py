"""Compiles a user's functions, and runs them where they can be stopped."""

import inspect
import threading
import warnings
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba import _helperlib
from numba.core.errors import NumbaWarning

from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import is_default
from rlnotes._compile.stopping import run_stoppably
from rlnotes._compile.subset.compiler import SubsetCompiler
from rlnotes._compile.subset.library import to_python
from rlnotes._compile.subset.outside import constant, frozen_copy
from rlnotes._compile.subset.registry import Unsupported
from rlnotes._util import global_random
from rlnotes._util.introspection import arrays_in, fingerprint, is_user_code, without_jit
from rlnotes._util.progress import run_interruptibly

R = TypeVar("R")
Dispatcher = Any  # numba's object for a function that it compiles when it knows the types
_MAX_DISPATCHERS = 256
_lock = threading.RLock()
_dispatchers: dict[str, Dispatcher] = {}  # by the fingerprint of the function, oldest first


class CompiledFunction:
    """Stands in for a user's function in a wrapper or a learner that is to run as machine code.

    inlined: whether our compiled code calls it. If not, Python calls it, through `bind`.
    """

    def __init__(self, function: Callable[..., object], inlined: bool = True) -> None:
        self.__wrapped__, self._inlined = function, inlined  # `inspect.signature` follows this name
        self.dispatcher = jit_user_function(function, inlined)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process compiles it for itself."""
        return CompiledFunction, (self.__wrapped__, self._inlined)

    def __call__(self, **arguments: object) -> object:
        return self.bind(arguments)()

    def bind(self, arguments: Mapping[str, object]) -> Callable[[], object]:
        """Compile the function for these arguments, and return its call, to be made later."""
        given = inspect.signature(self.__wrapped__).bind(**arguments)
        given.apply_defaults()
        defaults = [value for name, value in given.arguments.items() if name not in arguments]
        if arrays_in(*(value for value in defaults if not callable(value))):
            raise Unsupported("an array is a default (pass it as a setting)")
        converted = [_argument(name, value) for name, value in given.arguments.items()]
        entry = compile_for(self.dispatcher, tuple(kind for kind, _ in converted)).entry_point

        def call() -> object:
            # Holding the `Pinned` ones until now has kept alive what their addresses point to.
            values = (v.address if isinstance(v, Pinned) else v for _, v in converted)
            return to_python(entry(*values))

        return call


def _argument(name: str, value: object) -> tuple[Any, object]:
    """numba's type for an argument of a user's loop, and the value that compiled code gets."""
    if isinstance(value, Pinned):
        return value.type, value
    if is_user_code(without_jit(value)) and callable(value):
        value = jit_user_function(value)
    elif not (name == "rng" and is_default(value)):
        value = constant(value, f"its setting {name}")
    try:
        return numba.typeof(value), value
    except (ValueError, TypeError, numba.NumbaError):
        raise Unsupported(f"its setting {name} is not among what is compiled") from None


def jit_user_function(function: object, inlined: bool = True) -> Dispatcher:
    """numba's dispatcher for a function. It is used again until anything that it reads changes."""
    function = without_jit(function)
    if not isinstance(function, FunctionType):
        raise Unsupported(f"it is a {type(function).__name__}, and not a plain function")
    with _lock:
        if (key := fingerprint(function, inlined)) not in _dispatchers:
            if len(_dispatchers) >= _MAX_DISPATCHERS:
                del _dispatchers[next(iter(_dispatchers))]
            options = {"boundscheck": True, "_nrt": True, "error_model": "python", "nogil": True}
            options |= {"no_cpython_wrapper": inlined, "no_cfunc_wrapper": True}
            jitted = numba.njit(pipeline_class=SubsetCompiler, forceinline=inlined, **options)
            _dispatchers[key] = jitted(frozen_copy(function))
        return _dispatchers[key]


def jit_glue(function: Callable[..., R]) -> Callable[..., R]:
    """The dispatcher for a function of ours that calls a user's, and is called by its address."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": True}
    dispatcher: Callable[..., R] = numba.njit(**options)(function)
    return dispatcher


def jit_inline(function: Callable[..., R]) -> Callable[..., R]:
    """The dispatcher for a part of such a function. Its code is copied into the caller before
    types are inferred, which is quicker than compiling it by itself."""
    dispatcher: Callable[..., R] = numba.njit(inline="always")(function)
    return dispatcher


def compile_for(dispatcher: Dispatcher, kinds: tuple[Any, ...], result: Any = None) -> Any:
    """numba's result for arguments of these types. It raises `Unsupported` if there is none."""
    refused = dispatcher.__dict__.setdefault("refused", {})  # so that a failure is not tried again

    def attempt() -> None:
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                dispatcher.compile(kinds if result is None else result(*kinds))
        except Unsupported as error:
            refused[kinds] = str(error)
        except Exception:  # where our code calls theirs; numba has no one class for this
            refused[kinds] = "it takes or returns values of other types than it should"

    if kinds not in dispatcher.overloads and kinds not in refused:
        run_interruptibly(attempt)
    if kinds in refused:
        raise Unsupported(refused[kinds])
    return dispatcher.overloads[kinds]


def run_compiled(work: Callable[[], R], tick: Callable[[], object], seed: int, testing: bool) -> R:
    """Run a user's compiled code, with the global generators seeded. It may never return, so it
    runs on a thread that can be stopped, and `tick` is called while it does."""

    def seeded_work() -> R:
        _seed_compiled(seed, testing)
        return work()

    return run_stoppably(seeded_work, tick, compiled=True)


def _seed_compiled(seed: int, testing: bool) -> None:
    """Give numba's copies of the generators, which belong to this thread, the same states."""
    for_numpy, for_python = global_random.global_seeds(seed, testing)
    # As CPython does, split the number into words. numba takes those as bytes.
    words = [
        for_python >> shift & 0xFFFF_FFFF for shift in range(0, for_python.bit_length() or 1, 32)
    ]
    for state, key in (
        (_helperlib.rnd_get_np_state_ptr(), for_numpy),
        (_helperlib.rnd_get_py_state_ptr(), words),
    ):
        _helperlib.rnd_seed(
            state, key if isinstance(key, int) else np.array(key, np.uint32).tobytes()
        )


def run_as_python(work: Callable[[], R], tick: Callable[[], object], seed: int, testing: bool) -> R:
    """The same for a user's code in Python."""

    def seeded_work() -> R:
        with global_random.seeded(seed, testing):
            return work()

    if threading.current_thread() is threading.main_thread() or global_random.is_seeding():
        return seeded_work()  # where an interrupt reaches it
    return run_stoppably(seeded_work, tick, compiled=False)


def writable_arrays(settings: Mapping[str, object]) -> list[np.ndarray]:
    """The arrays among a loop's settings that compiled code can change. It can change no other."""
    holders = [value for value in settings.values() if isinstance(value, np.ndarray | tuple)]
    return [array for array in arrays_in(*holders) if array.flags.writeable]
