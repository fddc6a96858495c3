"""Compiles a user's own functions, or says in one line why they run as Python."""

import contextlib
import functools
import inspect
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core.errors import NumbaWarning

from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import is_default
from rlnotes._compile.stopping import stoppably
from rlnotes._compile.subset.compiler import Compiler
from rlnotes._compile.subset.library import rebuilt
from rlnotes._compile.subset.outside import constant, detached
from rlnotes._compile.subset.registry import Uncertain, Unsupported
from rlnotes._util import global_random
from rlnotes._util.functions import fingerprint, is_installed, is_readers
from rlnotes._util.progress import notify_unless_failing, postponing, run_interruptibly
from rlnotes._util.validation import listed

P = ParamSpec("P")
R = TypeVar("R")
_KEPT = 256  # compiled functions
_lock = threading.RLock()
_translations: dict[str, Any] = {}
_told: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def translated(function: Any, inlined: bool = True) -> Any:
    """numba's dispatcher for a function. It is used again until anything that it reads changes."""
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise Unsupported(f"it is a {type(function).__name__}, and not a plain function")
    with _lock:
        if (key := fingerprint(function, inlined)) not in _translations:
            if len(_translations) >= _KEPT:
                del _translations[next(iter(_translations))]
            options = {"boundscheck": True, "_nrt": True, "error_model": "python", "nogil": True}
            options |= {"no_cpython_wrapper": inlined, "no_cfunc_wrapper": True}
            jitted = numba.njit(pipeline_class=Compiler, forceinline=inlined, **options)
            _translations[key] = jitted(detached(function))
        return _translations[key]


def joining(function: Callable[..., Any]) -> Any:
    """The dispatcher for a function of ours that calls translated ones."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)(function)


def made(dispatcher: Any, kinds: tuple[Any, ...], result: Any = None) -> Any:
    """numba's result for arguments of these types. It raises `Unsupported` if there is none."""
    refused = vars(dispatcher).setdefault("refused", {})

    def make() -> None:
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                dispatcher.compile(kinds if result is None else result(*kinds))
        except Unsupported as error:
            refused[kinds] = str(error)
        except Exception:  # where our code calls theirs; numba has no one class for this
            refused[kinds] = "it takes or returns values of other types than it should"

    if kinds not in dispatcher.overloads and kinds not in refused:
        run_interruptibly(make)
    if kinds in refused:
        raise Unsupported(refused[kinds])
    return dispatcher.overloads[kinds]


def ready(function: Any, arguments: Mapping[str, Any]) -> Callable[[], Any]:
    """The call of the compiled function with these arguments, to be made later."""
    dispatcher, kinds, values = translated(function, inlined=False), [], []
    given = inspect.signature(function).bind(**arguments)
    given.apply_defaults()
    defaults = [value for name, value in given.arguments.items() if name not in arguments]
    if arrays_in(*(value for value in defaults if not callable(value))):
        raise Unsupported("an array is a default (pass it as a setting)")
    for name, value in given.arguments.items():
        if is_readers(getattr(value, "py_func", value)) and callable(value):
            value = translated(value)
        elif not (isinstance(value, Pinned) or (name == "rng" and is_default(value))):
            value = constant(value, f"its setting {name}")
        try:
            kinds.append(value.type if isinstance(value, Pinned) else numba.typeof(value))
        except (ValueError, TypeError, numba.NumbaError):
            raise Unsupported(f"its setting {name} is not among what is compiled") from None
        values.append(value.address if isinstance(value, Pinned) else value)
    entry = made(dispatcher, tuple(kinds)).entry_point
    return lambda alive=arguments: rebuilt(entry(*values))  # type: ignore[misc]


def run_compiled(
    work: Callable[[], R], tick: Callable[[], object], seed: int, testing: bool = False
) -> R:
    """A user's compiled code may never hand back, so it runs where it can be stopped."""

    def seeded_work() -> R:
        global_random.seed_compiled(seed, testing)
        return work()

    return stoppably(seeded_work, tick, compiled=True)


def run_as_python(
    work: Callable[[], R], tick: Callable[[], object], seed: int, testing: bool = False
) -> R:
    def seeded_work() -> R:
        with global_random.seeded(seed, testing):
            return work()

    if threading.current_thread() is threading.main_thread() or global_random.is_seeding():
        return seeded_work()  # where an interrupt reaches it
    return stoppably(seeded_work, tick, compiled=False)


def arrays_in(*things: Any) -> list[Any]:
    """The arrays that these values hold, and that these functions read from outside."""
    fingerprint(*things, arrays=(found := list[Any]()))
    return found


def reason_for(error: Exception) -> str:
    """Why code that failed when compiled is run again as Python."""
    if isinstance(error, Unsupported | Uncertain):
        return str(error)
    return f"compiled, it raises {type(error).__name__}"


def explain(functions: Sequence[Any], reason: str) -> None:
    """Say why functions run as Python, unless that has been said of them."""
    names = (getattr(function, "__name__", type(function).__name__) for function in functions)
    which = listed(dict.fromkeys(names), "and").replace("<lambda>", "a lambda")
    with _lock, contextlib.suppress(TypeError):  # not every callable can be remembered
        if _told.get(functions[0]) == reason:
            return
        _told[functions[0]] = reason
    notify_unless_failing(f"Running {which} as Python, which is slower: {reason}.")


def users_errors_first(function: Callable[P, R]) -> Callable[P, R]:
    """The traceback of an error in a user's function starts there, with no notice before it."""

    @functools.wraps(function)
    def wrapper(*arguments: P.args, **named: P.kwargs) -> R:
        try:
            with postponing():
                return function(*arguments, **named)
        except Exception as error:
            trace = error.__traceback__
            while trace and is_installed(trace.tb_frame.f_globals.get("__file__") or ""):
                trace = trace.tb_next
            error.__traceback__ = trace or error.__traceback__
            raise

    return wrapper
