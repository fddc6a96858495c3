"""Looks inside a function: what it reads from outside, whose it is, and whether it has changed."""

import dis
import enum
import functools
import hashlib
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import NamedTuple

import numpy as np

from rlnotes._util.files import bundled

_PACKAGE = Path(__file__).parents[1]
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, np.generic, enum.Enum)


class Inputs(NamedTuple):
    """All that a function's result can depend on, apart from the arguments of the call."""

    code: CodeType
    defaults: tuple[object, ...] | None
    keyword_defaults: dict[str, object] | None
    attributes: dict[str, object]  # those set on the function itself
    globals: dict[str, object]  # only those that its code names
    closure: dict[str, object]


def inputs_of(function: FunctionType) -> Inputs:
    return Inputs(
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
        globals_of(function),
        closure_of(function),
    )


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The names of the globals, and of the attributes, that code or its inner functions use."""
    global_names: set[str] = set()
    attribute_names: set[str] = set()
    for instruction in dis.get_instructions(code):
        if instruction.opcode not in dis.hasname:
            continue
        if instruction.opname.endswith(("_GLOBAL", "_NAME")):
            global_names.add(instruction.argval)
        elif instruction.opname.endswith(("_ATTR", "_METHOD")):
            attribute_names.add(instruction.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_globals, inner_attributes = names_in(inner)
            global_names |= inner_globals
            attribute_names |= inner_attributes
    return frozenset(global_names), frozenset(attribute_names)


def globals_of(function: FunctionType) -> dict[str, object]:
    """The global variables that a function uses, as far as they have values yet."""
    global_names, _ = names_in(function.__code__)
    defined = global_names & function.__globals__.keys()
    return {name: function.__globals__[name] for name in sorted(defined)}


def closure_of(function: FunctionType) -> dict[str, object]:
    """The variables of enclosing functions that a function uses, as far as they have values yet."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found


def class_members(cls: type) -> list[tuple[str, object]]:
    """What a class defines, and then what each of its bases defines, apart from `object`."""
    return [member for base in cls.__mro__[:-1] for member in vars(base).items()]


def without_jit(thing: object) -> object:
    """The Python function behind one that `numba.njit` has wrapped, or else the thing itself."""
    return getattr(thing, "py_func", thing) if callable(thing) else thing


def is_user_code(thing: object) -> bool:
    """Whether a function or module is the user's own, and not Python's, a library's or ours."""
    if not isinstance(thing, FunctionType | ModuleType):
        return False
    namespace = thing.__globals__ if isinstance(thing, FunctionType) else vars(thing)
    is_built_in = namespace.get("__name__") in sys.builtin_module_names
    return not is_built_in and not is_installed(namespace.get("__file__") or "")


@functools.cache
def is_installed(file: str) -> bool:
    """Whether a source file belongs to Python, to a library or to rlnotes."""
    path = Path(file)
    if file.startswith("<frozen ") or {"site-packages", "dist-packages"} & set(path.parts):
        return True
    folders = [_PACKAGE, Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix) / "DLLs"]
    folders.append(bundled("notebooks") / "checks")  # beside the package, in a checkout
    for library in ("numpy", "numba"):  # which need not be in site-packages
        if (spec := importlib.util.find_spec(library)) and spec.origin:
            folders.append(Path(spec.origin).parent)
    return any(path.is_relative_to(folder) for folder in folders)


def is_overridden(thing: object, package: str, *methods: str) -> bool:
    """Whether a subclass or a patch has replaced any of the methods that a package gave it."""
    home = sys.modules[package].__path__[0] + os.sep
    for name in methods:
        method = getattr(thing, name)
        code = getattr(method, "__code__", None) if isinstance(method, MethodType) else None
        if name in vars(thing) or not (code and code.co_filename.startswith(home)):
            return True
    return False


def fingerprint(*things: object, follow: Callable[[object], bool] = is_user_code) -> str:
    """A digest of functions as they are in memory now: their code, and every value that they read.

    follow: whether to look inside a function, class or module that is met on the way. If not, only
        its name counts.
    """
    digest = hashlib.sha256()
    for item in _flattened(things, follow):
        if isinstance(item, str):
            digest.update(item.encode(errors="replace"))
        else:
            digest.update(f"{item.dtype}{item.shape}".encode() + item.tobytes())
    return digest.hexdigest()[:16]


def arrays_in(*things: object) -> list[np.ndarray]:
    """The arrays that these values hold, and that these functions read from outside."""
    return [item for item in _flattened(things, is_user_code) if isinstance(item, np.ndarray)]


def _flattened(
    things: tuple[object, ...], follow: Callable[[object], bool]
) -> list[str | np.ndarray]:
    """All that the things hold or read, in order: each array, and a description of the rest."""
    items: list[str | np.ndarray] = []
    # By id, the order in which each object was met. It is held, so that its id is not reused.
    seen: dict[int, tuple[int, object]] = {}

    def add(thing: object, attribute_names: frozenset[str], is_root: bool = False) -> None:
        """Of a module, only the `attribute_names` count: those used by the function reading it."""
        thing = without_jit(thing)
        if isinstance(thing, _SCALARS):
            items.append(f"{type(thing).__name__} {thing!r};")
        elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            items.append(thing)
        elif id(thing) in seen and not isinstance(thing, tuple | ModuleType):
            items.append(f"again {seen[id(thing)][0]};")
        else:
            seen[id(thing)] = len(seen), thing
            items.append(f"{type(thing).__name__}(")
            if isinstance(thing, FunctionType):
                _, attribute_names = names_in(thing.__code__)
            if isinstance(thing, ModuleType):
                add(thing.__name__, attribute_names)
                if follow(thing):
                    for name in sorted(attribute_names & vars(thing).keys()):
                        add(getattr(thing, name), attribute_names - {name})
            else:
                for part in _parts(thing, is_root or follow(thing)):
                    add(part, attribute_names)
            items.append(")")

    for thing in things:
        add(thing, frozenset(), is_root=True)
    return items


def _parts(thing: object, is_followed: bool) -> Iterator[object]:
    """The values that stand for an object in its fingerprint."""
    if isinstance(thing, tuple | list):
        yield from (" ".join(getattr(thing, "_fields", ())), *thing)
    elif isinstance(thing, set | frozenset):
        yield from sorted(map(repr, thing))
    elif isinstance(thing, dict):
        yield from thing.items()
    elif isinstance(thing, CodeType):
        yield from (thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames)
    elif isinstance(thing, enum.EnumType):
        yield from thing.__members__.values()
    elif isinstance(thing, functools.partial):
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, SimpleNamespace):
        yield vars(thing)
    elif isinstance(thing, property):
        yield thing.fget
    elif hasattr(thing, "_defn"):  # one of numba's intrinsics
        yield thing._defn
    elif isinstance(thing, FunctionType) and is_followed:
        yield from inputs_of(thing)
    elif isinstance(thing, type) and is_user_code(thing.__init__):  # type: ignore[misc]
        for name, member in class_members(thing):
            if not name.startswith("__") or isinstance(member, FunctionType):
                yield name, member
    elif isinstance(thing, type) and is_followed:
        yield getattr(thing, "_fields", None)
        for name, member in class_members(thing):
            if isinstance(member, FunctionType | property) and not name.startswith("_"):
                yield name, member
    elif isinstance(thing, type) and hasattr(thing, "_fields"):  # a named tuple's class
        yield thing.__name__, thing._fields, getattr(thing, "_field_defaults", None)
    elif hasattr(thing, "__name__"):
        yield f"{getattr(thing, '__module__', '')}.{thing.__name__}"
    else:
        yield type(thing).__call__
        yield {
            name: value
            for name, value in getattr(thing, "__dict__", {}).items()
            if isinstance(value, _SCALARS) and not name.startswith("_")
        }
