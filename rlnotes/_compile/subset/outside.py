"""What a user's function reads from outside itself, as compiled code gets it.

numba freezes such values. So a function is compiled as a copy, with copies of all that it reads.
"""

import builtins
import dis
import enum
import inspect
from collections.abc import Hashable
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from rlnotes._compile.subset.backwards import backwards
from rlnotes._compile.subset.kinds import LARGEST, FrozenList
from rlnotes._compile.subset.registry import Unsupported, allowed, replacements, stand_in
from rlnotes._util.functions import closure_of, is_readers, names_in

DTYPES: dict[Any, Any] = {int: np.int64, float: np.float64, bool: np.bool_}
_UNDEFINED = object()
# Steps that numba would leave out, or do otherwise than Python.
_REFUSED = {
    "YIELD_VALUE": "uses a generator (put `x for x in ...` in square brackets)",
    "DELETE_FAST": "uses del",
    "DELETE_DEREF": "uses del",
    "STORE_GLOBAL": "changes a global variable",
    "IMPORT_NAME": "imports a module (do that outside it)",
}
_MAGIC = {"__new__", "__getattr__", "__getattribute__", "__setattr__", "__slots__", "__del__"}


class Copied:
    """A user's function, which is to be copied into its caller."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function


class Members(SimpleNamespace):
    """Those of a user's class."""


def detached(function: FunctionType, callers: tuple[Any, ...] = ()) -> FunctionType:
    """A copy of the function that no later change to anything can affect."""
    if function in callers:  # with no limit on the depth, that could crash
        raise Unsupported(f"{function.__name__} calls itself")
    code, callers = function.__code__, (*callers, function)
    named, attributes = names_in(code)

    def frozen(value: Any) -> Any:
        return _frozen(value, attributes, callers)

    outside, enclosed = vars(builtins) | function.__globals__, closure_of(function)
    space = {name: frozen(outside.get(name, _UNDEFINED)) for name in named}
    cells = tuple(CellType(frozen(enclosed.get(name, _UNDEFINED))) for name in code.co_freevars)
    defaults = tuple(map(frozen, function.__defaults__ or ()))
    twin = FunctionType(_readable(code), space | {"__name__": __name__}, None, defaults, cells)
    twin.__kwdefaults__ = {k: frozen(v) for k, v in (function.__kwdefaults__ or {}).items()}
    return twin


def _frozen(value: Any, attributes: frozenset[str], callers: tuple[Any, ...]) -> Any:
    value = getattr(value, "py_func", value) if callable(value) else value  # numba's wrapper
    try:
        if isinstance(value, FunctionType) and is_readers(value):
            return Copied(detached(value, callers))
        if isinstance(value, ModuleType) and is_readers(value):
            used = attributes & vars(value).keys()
            parts = {n: _frozen(getattr(value, n), attributes - {n}, callers) for n in used}
            return SimpleNamespace(**parts)
        if _is_plain_class(value) and value in callers:  # a method reads its class's settings
            return SimpleNamespace(**{k: v for k, v in vars(value).items() if type(v) in DTYPES})
        if _is_plain_class(value):
            return members_of(value, callers)
    except Unsupported as error:
        return error  # which matters only if the value is used
    if type(value) is np.ndarray:
        value = value.copy(order="K")
        value.flags.writeable = False
    return list(value) if type(value) is list else value


def members_of(kind: type, callers: tuple[Any, ...] = ()) -> Members:
    members = {name: value for base in kind.__mro__[-2::-1] for name, value in vars(base).items()}
    return Members(**{n: _frozen(v, frozenset(), (*callers, kind)) for n, v in members.items()})


def _is_plain_class(kind: Any) -> bool:
    """A user's class that only has attributes and methods."""
    if type(kind) is not type or not is_readers(getattr(kind, "__init__", None)):
        return False
    members = [item for base in kind.__mro__[:-1] for item in vars(base).items()]
    return not any(
        name in _MAGIC or (inspect.isdatadescriptor(value) and not name.startswith("__"))
        for name, value in members
    )


def _readable(code: CodeType) -> CodeType:
    """The code, without what numba cannot read. Each patch leaves the stack as deep as it was.

    Handlers of exceptions go, because any exception makes the function run again as Python.
    """
    patched = bytearray(code.co_code)
    for step in dis.get_instructions(code):
        if step.opname in _REFUSED:
            raise Unsupported(f"{code.co_qualname.partition('.<')[0]} {_REFUSED[step.opname]}")
        if step.opname == "STORE_DEREF" and step.argval in code.co_freevars:
            raise Unsupported(f"{code.co_name} changes {step.argval}, which is from outside it")
        if step.opname == "FORMAT_WITH_SPEC" or (step.opname, step.arg) == ("FORMAT_VALUE", 4):
            # f"{x:.2f}" becomes slice(x, ".2f"), which output.py knows for what it is.
            patched[step.offset : step.offset + 2] = dis.opmap["BUILD_SLICE"], 2
        if step.opname == "BEFORE_WITH":  # a progress bar is its own `__enter__` and `__exit__`
            patched[step.offset : step.offset + 2] = dis.opmap["COPY"], 1
    inner = tuple(_readable(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_code=bytes(patched), co_consts=inner, co_exceptiontable=b"")


def attribute(holder: Any, name: str) -> Any:
    return getattr(holder, name, _UNDEFINED)


def constant(value: Any, name: str) -> Any:
    """What compiled code has in the place of a value from outside the function."""
    kind = type(value)
    if isinstance(value, enum.IntEnum):
        return int(value)
    if kind is int and abs(value) > LARGEST:
        raise Unsupported(f"{name} is a whole number beyond 2**53")
    if value is None or kind in (bool, int, float, str, np.bool_, np.int64, np.float64):
        return value
    if kind is np.ndarray and (value.ndim == 1 or value.flags.c_contiguous):
        return value
    if kind is tuple or _is_record(kind):
        return tuple.__new__(kind, (constant(item, name) for item in value))
    if kind is list and {type(item) for item in value} == {str}:
        return tuple(value)
    if kind is list and _holds_numbers(value):
        return np.array(value).view(FrozenList)
    if _is_record(value):
        return value
    if value is reversed:
        return backwards
    if callable(value) and isinstance(value, Hashable):
        if value in DTYPES or value in DTYPES.values():
            return DTYPES.get(value, value)
        if value in allowed or value in replacements:
            return value if value in allowed else stand_in(value)
    if isinstance(value, Unsupported):
        raise Unsupported(str(value))
    if value is _UNDEFINED:
        raise Unsupported(f"{name} is not defined")
    if kind in (list, dict, set):
        raise Unsupported(f"{name} is a {kind.__name__} from outside the function")
    raise Unsupported(f"{name} is not among what is compiled")


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and "_fields" in vars(kind)


def _holds_numbers(items: list[Any]) -> bool:
    """Whether an array of them would lose nothing, and their rows are lists of one length."""
    if items and all(type(row) is list and len(row) == len(items[0]) for row in items):
        return _holds_numbers([cell for row in items for cell in row])
    kinds = set(map(type, items))
    is_exact = all(abs(item) <= LARGEST for item in items if type(item) is int)
    return kinds == {bool} or (set() < kinds <= {int, float, np.int64, np.float64} and is_exact)
