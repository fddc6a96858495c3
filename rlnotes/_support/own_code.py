"""Compiles a reader's own functions, or says in one line why they run as Python.

numba freezes whatever a function reads from outside. So each function is compiled as a copy, with
its own copies of those values, and the copy is used again only while they are all unchanged.
"""

import contextlib
import dis
import inspect
import itertools
import random
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from os.path import abspath
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.errors import NumbaWarning

from rlnotes._support import dialect
from rlnotes._support.checks import listed
from rlnotes._support.dice import is_default
from rlnotes._support.functions import (
    closure_of,
    fingerprint,
    globals_of,
    is_installed,
    is_readers,
    names_in,
)
from rlnotes._support.pointers import Pinned
from rlnotes._support.progress import Stopped, attend, tell

R = TypeVar("R")
_KEPT = 256  # compiled functions
# numba checks no index in these, or lets them write to a constant.
_UNSAFE = {"flat", "ctypes", "as_strided", "fill_diagonal", "put", "putmask"}
_NO_RETURN = "numba cannot hand back a dict that holds lists (arrays would do)"
_GISTS = {
    r"as value is forbidden": _NO_RETURN,
    r"yield in a closure": "numba has no generator expressions (square brackets would do)",
    r"readonly array|has no attribute 'args'": "numba has no way to change an array from outside",
    r"Untyped global name '(\w+)'": r"numba has no type for \1",
    r"Unknown attribute '(\w+)'": r"numba has no attribute \1 here",
    r">>> or_\(": "a state, an action or a win is not always a whole number",
    r">>> \w+\(.*Optional": "a variable is now None and now a number (0 or -1 would do)",
    r"Cannot capture the non-constant": "numba cannot pass on a function that uses local variables",
    r"Cannot bind 'args": "a function is called with arguments that it does not take",
    r">>> (?:<.*?function )?(\w+)": r"numba has no \1 for these arguments",
    r"Cannot unify": "numba has no way to keep two kinds of value in one variable",
    r"unsupported opcode \((\w+)": r"numba has no support for this construct (\1)",
}
_lock = threading.RLock()
_translations: dict[str, Any] = {}
_obstacles: dict[Any, str] = {}  # what a rehearsal found, or "" for nothing
_told: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


class Obstacle(Exception):
    """What keeps a function from being compiled, in words."""


def translated(function: Any, callers: tuple[Any, ...] = (), inlined: bool = True) -> Any:
    """numba's dispatcher for a function as it is now, with allocation and index checks on."""
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise Obstacle(f"it is a {type(function).__name__}, and not a plain function")
    if function in callers:  # with no limit on the depth, that could crash
        raise Obstacle(f"{function.__name__} calls itself")
    with _lock:
        if (key := fingerprint(function, inlined)) not in _translations:
            if len(_translations) >= _KEPT:
                del _translations[next(iter(_translations))]
            copy = _detached(function, (*callers, function))
            options = {"boundscheck": True, "_nrt": True, "error_model": "python", "nogil": True}
            options |= {"no_cpython_wrapper": inlined, "no_cfunc_wrapper": True}
            _translations[key] = numba.njit(
                pipeline_class=dialect.Compiler, forceinline=inlined, **options
            )(copy)
        return _translations[key]


def _detached(function: FunctionType, callers: tuple[Any, ...]) -> FunctionType:
    code = function.__code__
    named, attributes = names_in(code)
    if unsafe := sorted(attributes & _UNSAFE | named & {"print"}):
        raise Obstacle(f"{function.__name__} uses {unsafe[0]}")

    if changed := sorted(_assigned(code) & set(code.co_freevars)):  # numba would drop the change
        raise Obstacle(f"{function.__name__} changes {changed[0]}, which is from outside it")

    def frozen(name: str, value: Any) -> Any:
        source = getattr(value, "__self__", value)
        if value is np and _reads_np_random(code, name):
            name, source = f"{name}.random", np.random
        is_module = source is np.random or source is random
        if is_module or isinstance(
            source, np.random.RandomState | random.Random
        ):  # numba has its own
            raise Obstacle(f"{function.__name__} takes chance from {name}, and not from rng")
        if is_readers(value) and isinstance(value, ModuleType):
            module = ModuleType(value.__name__)
            used = (part for part in attributes & vars(value).keys() if part != name)
            vars(module).update({part: frozen(part, getattr(value, part)) for part in used})
            return module
        if is_readers(getattr(value, "py_func", value)):
            return translated(value, callers)
        if isinstance(value, list | dict | set | np.random.Generator):
            kind = type(value).__name__
            raise Obstacle(f"{function.__name__} uses the {kind} {name} from outside it")
        if value is np:
            return dialect.numpy
        return value.copy() if isinstance(value, np.ndarray) else value

    outside, enclosed = globals_of(function), closure_of(function)
    space = dialect.BUILT_INS | {name: frozen(name, value) for name, value in outside.items()}
    cells = [CellType(frozen(name, enclosed.get(name))) for name in code.co_freevars]
    defaults = tuple(frozen("default", value) for value in function.__defaults__ or ())
    space["__name__"] = __name__
    copy = FunctionType(dialect.respelled(code, space), space, None, defaults, tuple(cells))
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _assigned(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
    inner = (c for c in code.co_consts if isinstance(c, CodeType))
    return own.union(*(_assigned(c) & set(c.co_freevars) for c in inner))


def _reads_np_random(code: CodeType, name: str) -> bool:
    steps = [step.argval for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    inner = (_reads_np_random(c, name) for c in code.co_consts if isinstance(c, CodeType))
    return (name, "random") in itertools.pairwise(steps) or any(inner)


def joining(function: Callable[..., Any]) -> Any:
    """The dispatcher for a function of ours that calls translated ones."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)(function)


def made(dispatcher: Any, kinds: tuple[Any, ...], result: Any = None) -> Any:
    """numba's result for arguments of these types. It raises an `Obstacle` if there is none."""

    def make() -> None:
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                dispatcher.compile(kinds if result is None else result(*kinds))
        except Exception as error:  # numba has no one class for what it cannot do
            raise Obstacle(_in_a_line(error)) from error

    if kinds not in dispatcher.overloads:
        attend(make)
    return dispatcher.overloads[kinds]


def ready(function: Any, arguments: Mapping[str, Any]) -> Callable[[], Any]:
    """The call of the compiled function with these arguments, to be made later."""
    dispatcher, kinds, values = translated(function, inlined=False), [], []
    given = inspect.signature(dispatcher.py_func).bind(**arguments)
    given.apply_defaults()
    for name, value in given.arguments.items():
        value = translated(value) if is_readers(value) and callable(value) else value
        if isinstance(value, np.random.Generator) and not is_default(value):
            raise Obstacle(f"its setting {name} is not NumPy's default kind of generator")
        try:
            kinds.append(value.type if isinstance(value, Pinned) else numba.typeof(value))
        except (ValueError, TypeError, numba.NumbaError):
            raise Obstacle(f"its setting {name} is a {type(value).__name__}") from None
        values.append(value.address if isinstance(value, Pinned) else value)
    entry = made(dispatcher, tuple(kinds)).entry_point
    return lambda alive=arguments: entry(*values)  # type: ignore[misc]


def _in_a_line(error: Exception) -> str:
    """The gist of one of numba's errors, which run to pages."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    gist = next((line for line in text.splitlines() if line.strip() and "pipeline" not in line), "")
    for pattern, words in _GISTS.items():
        if found := re.search(pattern, text):
            gist = found.expand(words)
            break
    places = re.findall(r'File "(.+?)", line (\d+):\n(?:.*\n)*?(.*)\n *\^', text)
    sources = [source.strip() for file, _, source in places if not is_installed(abspath(file))]
    return gist.strip(" .")[:120] + (f", in `{sources[0][:100]}`" if sources else "")


def can_compile(functions: Sequence[Any], key: Any, rehearse: Callable[[bool], list[Any]]) -> bool:
    """Whether these functions compile, and then give the numbers that they give as Python.

    rehearse(fast): uses them briefly, and returns arrays to compare.
    key: whatever else the answer depends on.
    """
    key = fingerprint(*functions), key
    if key not in _obstacles:
        try:
            _obstacles[key] = _difference(rehearse)
        except Obstacle as obstacle:
            _obstacles[key] = str(obstacle)
    if _obstacles[key]:
        explain(functions, _obstacles[key])
    return not _obstacles[key]


def _difference(rehearse: Callable[[bool], list[Any]]) -> str:
    results: list[Any] = []
    for fast in (True, False):
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                results.append(rehearse(fast))
        except (Obstacle, Stopped):
            raise
        except Exception as error:
            results.append(error)
    fast_failed, plain_failed = (isinstance(result, Exception) for result in results)
    if fast_failed != plain_failed:
        return _raising(results[plain_failed], "as Python" if plain_failed else "compiled")
    # NumPy's exp, log and matrix products may round the last digit otherwise than numba's.
    alike = fast_failed or all(
        np.shape(one) == np.shape(other) and np.allclose(one, other, 1e-9, 1e-12, equal_nan=True)
        for one, other in zip(*results, strict=True)
    )
    return "" if alike else "compiled, it gives other numbers"


def _raising(error: Exception, how: str) -> str:
    if isinstance(error, SystemError):
        return _NO_RETURN
    return str(error) if isinstance(error, Obstacle) else f"{how}, it raises {type(error).__name__}"


def or_as_python(functions: Sequence[Any], work: Callable[[bool], R]) -> R:
    """`work(True)`; or if that fails, `work(False)`, whose error names the line and the value."""
    try:
        return work(True)
    except Stopped:
        raise
    except Exception as error:
        obstacle = _raising(error, "compiled")
    result = work(False)
    explain(functions, obstacle)
    return result


def explain(functions: Sequence[Any], obstacle: str) -> None:
    """Say why functions run as Python, unless that has been said of them."""
    with _lock, contextlib.suppress(TypeError):  # not every callable can be remembered
        if _told.get(functions[0]) == obstacle:
            return
        _told[functions[0]] = obstacle
    names = (getattr(function, "__name__", type(function).__name__) for function in functions)
    which = listed(dict.fromkeys(names), "and").replace("<lambda>", "a lambda")
    tell(f"Running {which} as Python, which is slower: {obstacle}.")
