"""Fresh copies of a reader's objects, so that no seed starts with another seed's memory.

`copy.deepcopy` is not enough: it shares every function, class and module, and with them closures,
globals and class attributes; and it builds some Gymnasium environments anew, losing later changes.
"""

import abc
import builtins
import copyreg
import io
import pickle
import random
import sys
import weakref
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, Protocol

import numpy as np
from gymnasium.utils import EzPickle

from rlnotes._util.functions import globals_of, is_readers

_METACLASSES = type, abc.ABCMeta, type(Protocol)  # any other may do anything as it makes a class
_SLOTS = MemberDescriptorType, GetSetDescriptorType  # which each class makes for itself
_originals: weakref.WeakKeyDictionary[type, type] = weakref.WeakKeyDictionary()


class Snapshot:
    """Things as they are now, with the reader's own functions, classes and modules that they use.

    Libraries are shared by all copies. So is whatever cannot be copied, such as an open file, and
    so are the classes of values and errors: enums, named tuples and exceptions.
    """

    def __init__(self, things: Any, *, code: bool = True) -> None:
        writer = _Writer(file := io.BytesIO(), code)
        writer.dump(things)
        self._content, self._shared = file.getvalue(), writer.shared

    def copy(self) -> Any:
        reader = _Reader(io.BytesIO(self._content))  # only ever what `__init__` wrote
        reader.shared = self._shared
        return reader.load()


def with_own_classes(result: Any) -> Any:
    """What a copy has made, with the reader's classes in place of their copies."""
    return Snapshot(result, code=False).copy()


class _Reader(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if name == "_shared" else super().find_class(module, name)


def _shared(place: int) -> None:
    """Stands in a snapshot for the list of what is shared."""


class _Call:
    """Is read back as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.parts = function, arguments

    def __reduce__(self) -> Any:
        return self.parts


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, code: bool = True) -> None:
        super().__init__(file)
        self.shared: list[Any] = []
        self.is_whole = True
        self._code = code  # whether functions, classes and modules are copied
        self._modules: dict[int, _Call] = {}

    def reducer_override(self, thing: Any) -> Any:
        if thing is _shared:
            return NotImplemented
        if isinstance(thing, FunctionType | type | ModuleType | CodeType):
            if self._code and (parts := self._code_parts(thing)):
                return parts
            if isinstance(thing, type) and not self._code:
                thing = _originals.get(thing, thing)
        elif isinstance(thing, CellType):
            return CellType, (), _contents(thing), None, None, _fill_cell
        elif isinstance(thing, MethodType):
            return MethodType, (thing.__func__, thing.__self__)
        elif type(thing) in (staticmethod, classmethod):
            return type(thing), (thing.__func__,)
        elif type(thing) is property:
            return property, (thing.fget, thing.fset, thing.fdel, thing.__doc__)
        elif isinstance(thing, EzPickle) and self._holds_only_data(thing):
            return object.__new__, (type(thing),), vars(thing), None, None, _fill_object
        elif _is_global_generator(thing):
            return getattr, (_Call(_draw, isinstance(thing, random.Random)), "__self__")
        else:
            try:
                reduce = copyreg.dispatch_table.get(type(thing))
                parts = reduce(thing) if reduce else thing.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
            except Exception:  # each class has its own way to refuse
                self.is_whole = False
            else:
                if not isinstance(parts, str):  # which would be the name of a global
                    return parts
        return self._share(thing).parts

    def _share(self, thing: Any) -> _Call:
        self.shared.append(thing)
        return _Call(_shared, len(self.shared) - 1)

    def _code_parts(self, thing: Any) -> Any:
        """How to copy a function, class or module, if it is the reader's own."""
        if isinstance(thing, FunctionType) and is_readers(thing):
            space = _Call(vars, self._module(thing.__globals__))
            parts = thing.__code__, space, thing.__name__, None, thing.__closure__
            memory = globals_of(thing), thing.__defaults__, thing.__kwdefaults__, vars(thing)
            return FunctionType, parts, memory, None, None, _fill_function
        if _is_own_module(thing):
            return _same, (self._module(vars(thing)),), _members(thing), None, None, _fill_object
        if type(thing) in _METACLASSES and _is_own_module(sys.modules.get(thing.__module__)):
            is_native = isinstance(vars(thing).get("__new__"), BuiltinFunctionType)
            if is_native or issubclass(thing, tuple | BaseException):
                return None
            parts_of_class = self._share(thing), thing.__bases__
            return _new_class, parts_of_class, _members(thing), None, None, _fill_class
        return None

    def _module(self, space: dict[str, Any]) -> _Call:
        """One new module for all the functions that have these globals."""
        names = {name: space.get(name) for name in ("__name__", "__file__", "__package__")}
        return self._modules.setdefault(id(space), _Call(_new_module, names))

    def _holds_only_data(self, thing: Any) -> bool:
        probe = _Writer(io.BytesIO())
        probe._holds_only_data = lambda thing: True  # type: ignore[method-assign]
        probe.dump(thing)
        return probe.is_whole


def _is_global_generator(thing: Any) -> bool:
    """Those behind `random` and `np.random` belong to the libraries, and a seed sets them."""
    return any(thing is _draw(is_pythons).__self__ for is_pythons in (True, False))


def _draw(is_pythons: bool) -> Any:
    return random.choice if is_pythons else np.random.choice


def _is_own_module(thing: Any) -> bool:
    is_own = isinstance(thing, ModuleType) and is_readers(thing)
    return is_own and thing.__name__.partition(".")[0] != "gymnasium"  # wherever that is installed


def _members(owner: Any) -> dict[str, Any]:
    """Of a class or a module, all but what Python keeps there for itself."""
    return {
        name: member
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType | staticmethod | classmethod)
        or not (name.startswith(("__", "_abc_")) or isinstance(member, _SLOTS))
    }


def _same(thing: Any) -> Any:
    return thing


def _new_module(names: dict[str, Any]) -> ModuleType:
    module = ModuleType("")
    vars(module).update(names, __builtins__=builtins)
    return module


def _new_class(original: type, bases: tuple[type, ...]) -> type:
    """It has the original's members until `_fill_class`, since an instance may be hashed first."""
    members = {name: m for name, m in vars(original).items() if not isinstance(m, _SLOTS)}
    members.pop("__init_subclass__", None)  # which has done its work on the original subclasses
    metaclass: Any = type(original)
    made: type = metaclass(original.__name__, bases, members)
    made.__qualname__, _originals[made] = original.__qualname__, _originals.get(original, original)
    return made


def _fill_class(made: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        if name in vars(made):
            setattr(made, name, member)


def _contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # it has no value yet
        return []


def _fill_cell(cell: CellType, contents: list[Any]) -> None:
    for value in contents:
        cell.cell_contents = value


def _fill_function(function: FunctionType, memory: tuple[Any, ...]) -> None:
    used, function.__defaults__, function.__kwdefaults__, attributes = memory
    function.__globals__.update(used)
    vars(function).update(attributes)


def _fill_object(thing: Any, attributes: dict[str, Any]) -> None:
    vars(thing).update(attributes)
