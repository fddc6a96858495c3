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

from rlnotes._compile.subset.iterators import reversed_iterator
from rlnotes._compile.subset.kinds import LARGEST, FrozenList
from rlnotes._compile.subset.registry import Unsupported, allowed, replacements, stand_in
from rlnotes._util.introspection import (
    class_members,
    inputs_of,
    is_user_code,
    names_in,
    without_jit,
)

DTYPES: dict[object, type] = {int: np.int64, float: np.float64, bool: np.bool_}
_UNDEFINED = object()
# Instructions that numba would leave out, or do otherwise than Python.
_REFUSED = {
    "YIELD_VALUE": "uses a generator (put `x for x in ...` in square brackets)",
    "DELETE_FAST": "uses del",
    "DELETE_DEREF": "uses del",
    "STORE_GLOBAL": "changes a global variable",
    "IMPORT_NAME": "imports a module (do that outside it)",
}
_ATTRIBUTE_HOOKS = {
    "__new__",
    "__getattr__",
    "__getattribute__",
    "__setattr__",
    "__slots__",
    "__del__",
}


class Copied:
    """A user's function, which is to be copied into its caller."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function


class Members(SimpleNamespace):
    """The attributes and methods of a user's class, frozen."""


def frozen_copy(function: FunctionType, callers: tuple[object, ...] = ()) -> FunctionType:
    """A copy of the function that no later change to anything can affect."""
    if function in callers:  # with no limit on the depth, that could crash
        raise Unsupported(f"{function.__name__} calls itself")
    inputs = inputs_of(function)
    global_names, attribute_names = names_in(inputs.code)

    def frozen(value: object) -> object:
        return _frozen(value, attribute_names, (*callers, function))

    visible = vars(builtins) | inputs.globals
    namespace = {name: frozen(visible.get(name, _UNDEFINED)) for name in global_names}
    namespace["__name__"] = __name__
    enclosed = [frozen(inputs.closure.get(name, _UNDEFINED)) for name in inputs.code.co_freevars]
    cells = tuple(CellType(value) for value in enclosed)
    defaults = tuple(frozen(value) for value in inputs.defaults or ())
    copy = FunctionType(_without_unsupported(inputs.code), namespace, None, defaults, cells)
    copy.__kwdefaults__ = {name: frozen(v) for name, v in (inputs.keyword_defaults or {}).items()}
    return copy


def _frozen(value: Any, attributes: frozenset[str], callers: tuple[object, ...]) -> object:
    """A copy of a value that a function reads.

    attributes: the names that the function uses after a dot. Only those of a module are copied.
    callers: the functions and classes that are being copied, to notice recursion by.
    """
    value = without_jit(value)
    try:
        if isinstance(value, FunctionType) and is_user_code(value):
            return Copied(frozen_copy(value, callers))
        if isinstance(value, ModuleType) and is_user_code(value):
            used = attributes & vars(value).keys()
            parts = {n: _frozen(getattr(value, n), attributes - {n}, callers) for n in used}
            return SimpleNamespace(**parts)
        if _is_plain_class(value) and value in callers:  # a method reads its class's settings
            return SimpleNamespace(**{k: v for k, v in vars(value).items() if type(v) in DTYPES})
        if _is_plain_class(value):
            return _frozen_members(value, callers)
    except Unsupported as error:
        return error  # which matters only if the value is used
    if type(value) is np.ndarray:
        value = value.copy(order="K")
        value.flags.writeable = False
    return list(value) if type(value) is list else value


def _frozen_members(cls: type, callers: tuple[object, ...]) -> Members:
    members = dict(reversed(class_members(cls)))  # so that a subclass overrides its bases
    return Members(**{n: _frozen(v, frozenset(), (*callers, cls)) for n, v in members.items()})


def _is_plain_class(kind: object) -> bool:
    """A user's class that only has attributes and methods."""
    if type(kind) is not type or not is_user_code(getattr(kind, "__init__", None)):
        return False
    return not any(
        name in _ATTRIBUTE_HOOKS or (inspect.isdatadescriptor(value) and not name.startswith("__"))
        for name, value in class_members(kind)
    )


def _without_unsupported(code: CodeType) -> CodeType:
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
    inner = tuple(_without_unsupported(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_code=bytes(patched), co_consts=inner, co_exceptiontable=b"")


def attribute(holder: object, name: str) -> object:
    """An attribute, or a value that `constant` refuses as not defined."""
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
    if kind is tuple or _is_named_tuple_class(kind):
        return tuple.__new__(kind, (constant(item, name) for item in value))
    if kind is list and {type(item) for item in value} == {str}:
        return tuple(value)
    if kind is list and _holds_numbers(value):
        return np.array(value).view(FrozenList)
    if _is_named_tuple_class(value):
        return value
    if value is reversed:
        return reversed_iterator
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


def _is_named_tuple_class(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and "_fields" in vars(kind)


def _holds_numbers(items: list[Any]) -> bool:
    """Whether an array of them would lose nothing, and their rows are lists of one length."""
    if items and all(type(row) is list and len(row) == len(items[0]) for row in items):
        return _holds_numbers([cell for row in items for cell in row])
    kinds = set(map(type, items))
    is_exact = all(abs(item) <= LARGEST for item in items if type(item) is int)
    is_numeric = len(kinds) > 0 and kinds <= {int, float, np.int64, np.float64}
    return kinds == {bool} or (is_numeric and is_exact)
