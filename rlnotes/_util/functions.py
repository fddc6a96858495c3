"""Looks inside a function: what it reads from outside, whose it is, and whether it has changed."""

import dis
import enum
import functools
import hashlib
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numba
import numpy as np

_PACKAGE = Path(__file__).parents[1]
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, np.generic, enum.Enum)


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that code uses, and the attributes, with those of the functions inside it."""
    steps = [(s.opname, s.argval) for s in dis.get_instructions(code) if s.opcode in dis.hasname]
    named = {name for step, name in steps if step.endswith(("_GLOBAL", "_NAME"))}
    attributes = {name for step, name in steps if step.endswith(("_ATTR", "_METHOD"))}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            named, attributes = named | names_in(inner)[0], attributes | names_in(inner)[1]
    return frozenset(named), frozenset(attributes)


def globals_of(function: FunctionType) -> dict[str, Any]:
    names = names_in(function.__code__)[0] & function.__globals__.keys()
    return {name: function.__globals__[name] for name in sorted(names)}


def closure_of(function: FunctionType) -> dict[str, Any]:
    """The variables of enclosing functions that it uses, as far as they have values yet."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found


def is_readers(thing: Any) -> bool:
    """Whether a function or module is a reader's own, and not Python's, a library's or ours."""
    if not isinstance(thing, FunctionType | ModuleType):
        return False
    space = thing.__globals__ if isinstance(thing, FunctionType) else vars(thing)
    is_built_in = space.get("__name__") in sys.builtin_module_names
    return not is_built_in and not is_installed(space.get("__file__") or "")


@functools.cache
def is_installed(file: str) -> bool:
    homes = [_PACKAGE, sysconfig.get_path("stdlib"), Path(sys.base_prefix) / "DLLs"]
    homes += [*np.__path__, *numba.__path__]  # which need not be in site-packages
    in_packages = {"site-packages", "dist-packages"} & set(Path(file).parts)
    is_frozen = file.startswith("<frozen ")
    return (
        is_frozen
        or bool(in_packages)
        or any(Path(file).is_relative_to(str(home)) for home in homes)
    )


def is_altered(thing: object, package: str, *methods: str) -> bool:
    """Whether a subclass or a patch has replaced any of the methods that a package gave it."""
    home = sys.modules[package].__path__[0] + os.sep
    for name in methods:
        method = getattr(thing, name)
        code = getattr(method, "__code__", None) if isinstance(method, MethodType) else None
        if name in vars(thing) or not (code and code.co_filename.startswith(home)):
            return True
    return False


def fingerprint(
    *things: Any,
    follow: Callable[[Any], bool] = is_readers,
    arrays: list[Any] | None = None,
) -> str:
    """A digest of functions as they are in memory now: their code, every value that they read,
    and so on through each function, class and module that is to be followed.

    arrays: a list, to which each array that is met is added.
    """
    digest, seen = hashlib.sha256(), dict[int, Any]()

    def add(thing: Any, attributes: frozenset[str], is_root: bool = False) -> None:
        thing = getattr(thing, "py_func", thing) if callable(thing) else thing  # numba's wrapper
        if isinstance(thing, _PLAIN):
            digest.update(f"{type(thing).__name__} {thing!r};".encode(errors="replace"))
        elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            digest.update(f"{thing.dtype}{thing.shape}".encode() + thing.tobytes())
            if arrays is not None:
                arrays.append(thing)
        elif id(thing) in seen and not isinstance(thing, tuple | ModuleType):
            digest.update(f"again {seen[id(thing)][0]};".encode())
        else:
            seen[id(thing)] = len(seen), thing
            digest.update(f"{type(thing).__name__}(".encode())
            if isinstance(thing, FunctionType):
                attributes = names_in(thing.__code__)[1]
            if isinstance(thing, ModuleType):
                add(thing.__name__, attributes)
                for name in sorted(attributes & vars(thing).keys()) if follow(thing) else ():
                    add(getattr(thing, name), attributes - {name})
            else:
                for part in _parts(thing, is_root or follow(thing)):
                    add(part, attributes)
            digest.update(b")")

    for thing in things:
        add(thing, frozenset(), is_root=True)
    return digest.hexdigest()[:16]


def _parts(thing: Any, followed: bool) -> Iterator[Any]:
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
    elif isinstance(thing, FunctionType) and followed:
        yield from (thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing))
        yield from (globals_of(thing), closure_of(thing))
    elif isinstance(thing, type) and is_readers(thing.__init__):  # type: ignore[misc]
        members = (item for base in thing.__mro__[:-1] for item in vars(base).items())
        yield from ((n, m) for n, m in members if n[:2] != "__" or isinstance(m, FunctionType))
    elif isinstance(thing, type) and not followed and hasattr(thing, "_fields"):
        yield thing.__name__, thing._fields, getattr(thing, "_field_defaults", None)
    elif isinstance(thing, type) and followed:
        yield getattr(thing, "_fields", None)
        for name, member in (item for base in thing.__mro__ for item in vars(base).items()):
            if isinstance(member, FunctionType | property) and not name.startswith("_"):
                yield name, member
    elif hasattr(thing, "__name__"):
        yield f"{getattr(thing, '__module__', '')}.{thing.__name__}"
    else:
        yield type(thing).__call__
        held = getattr(thing, "__dict__", {})
        yield {name: v for name, v in held.items() if isinstance(v, _PLAIN) and name[0] != "_"}
