"""Fresh copies of a user's objects, so that no seed starts with another seed's memory.

A copy is made by pickling in memory, with the user's functions, classes and modules written by
value. Neither library would do:

- `copy.deepcopy` shares every function, class and module, and with them closures, globals and class
  attributes. It also builds some Gymnasium environments anew, losing later changes.
- cloudpickle gives back the very same class within one process, and parts two closures that share
  a variable.
"""

import abc
import builtins
import copyreg
import io
import pickle
import random
import sys
import weakref
from collections.abc import Callable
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
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.utils import EzPickle

from rlnotes._util.introspection import Inputs, inputs_of, is_user_code

_METACLASSES = type, abc.ABCMeta, type(Protocol)  # any other may do anything as it makes a class
_SLOTS = MemberDescriptorType, GetSetDescriptorType  # which each class makes for itself
# For each copy of a class, the user's own.
_originals: weakref.WeakKeyDictionary[type, type] = weakref.WeakKeyDictionary()


class Snapshot:
    """Objects as they are now, with the user's own functions, classes and modules that they use.

    Libraries are shared by all copies. So is whatever cannot be copied, such as an open file, and
    so are the classes of values and errors: enums, named tuples and exceptions.

    code: whether the user's functions, classes and modules are copied too.
    """

    def __init__(self, things: object, *, code: bool = True) -> None:
        file = io.BytesIO()
        pickler = _Pickler(file, copies_code=code)
        pickler.dump(things)
        self._content, self._shared = file.getvalue(), pickler.shared

    def copy(self) -> Any:
        return _Unpickler(self._content, self._shared).load()  # only ever what `__init__` wrote


def with_original_classes(result: object) -> object:
    """What a copy has made, with the user's classes in place of their copies."""
    return Snapshot(result, code=False).copy()


class _Reduction(NamedTuple):
    """How pickle rebuilds an object, in the order of the result of `__reduce__`.

    It calls `make(*arguments)`, and then `fill(made, state)`. Only the state may refer back to the
    object, as a function's globals refer to the function.
    """

    make: Callable[..., object]
    arguments: tuple[object, ...]
    state: object = None
    list_items: None = None
    dict_items: None = None
    fill: Callable[..., None] | None = None


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.reduction = _Reduction(function, arguments)

    def __reduce__(self) -> tuple[object, ...]:
        return self.reduction


def _shared_object(index: int) -> None:
    """Only a name in the pickle, for which `_Unpickler` looks up an object that is not copied."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, shared: list[object]) -> None:
        super().__init__(io.BytesIO(content))
        self._shared = shared

    def find_class(self, module: str, name: str) -> object:
        if name == _shared_object.__name__:
            return self._shared.__getitem__
        return super().find_class(module, name)


class _Pickler(pickle.Pickler):
    """is_trial: whether it only finds out if all of an object can be copied."""

    def __init__(self, file: io.BytesIO, copies_code: bool = True, is_trial: bool = False) -> None:
        super().__init__(file)
        self.shared: list[object] = []
        self.met_uncopyable = False
        self._copies_code, self._is_trial = copies_code, is_trial
        self._modules: dict[int, _Call] = {}

    def reducer_override(self, thing: object) -> Any:
        if thing is _shared_object:
            return NotImplemented  # so pickle writes its name
        return self._reduction(thing) or self._share(thing).reduction

    def _share(self, thing: object) -> _Call:
        self.shared.append(thing)
        return _Call(_shared_object, len(self.shared) - 1)

    def _reduction(self, thing: object) -> tuple[object, ...] | None:
        """How to copy an object, or None if it is to be shared."""
        if isinstance(thing, FunctionType | type | ModuleType | CodeType):
            if self._copies_code:
                return self._code_reduction(thing)
            if isinstance(thing, type):
                return self._share(_originals.get(thing, thing)).reduction
            return None
        if isinstance(thing, CellType):
            return _Reduction(CellType, (), _cell_contents(thing), fill=_fill_cell)
        if isinstance(thing, MethodType):
            return MethodType, (thing.__func__, thing.__self__)
        if type(thing) is staticmethod or type(thing) is classmethod:
            return type(thing), (thing.__func__,)
        if type(thing) is property:
            return property, (thing.fget, thing.fset, thing.fdel, thing.__doc__)
        # EzPickle would call the constructor again, and so lose what has been changed since.
        if isinstance(thing, EzPickle) and (self._is_trial or _can_be_copied_whole(thing)):
            return _Reduction(object.__new__, (type(thing),), vars(thing), fill=_fill_object)
        for library in ("random", "numpy"):  # a seed sets these, so each process uses its own
            if thing is _global_generator(library):
                return _global_generator, (library,)
        try:
            reduce = copyreg.dispatch_table.get(type(thing))
            reduction = reduce(thing) if reduce else thing.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        except Exception:  # each class has its own way to refuse
            self.met_uncopyable = True
            return None
        return None if isinstance(reduction, str) else reduction  # text is the name of a global

    def _code_reduction(self, thing: object) -> _Reduction | None:
        """How to copy a function, class or module, if it is the user's own."""
        if isinstance(thing, FunctionType) and is_user_code(thing):
            namespace = _Call(vars, self._module(thing.__globals__))
            arguments = thing.__code__, namespace, thing.__name__, None, thing.__closure__
            inputs = inputs_of(thing)._replace(closure={})  # which is in the cells
            return _Reduction(FunctionType, arguments, inputs, fill=_fill_function)
        if _is_own_module(thing):
            module = self._module(vars(thing))
            return _Reduction(_identity, (module,), _members(thing), fill=_fill_object)
        if isinstance(thing, type) and _is_copyable_class(thing):
            original = self._share(thing)
            return _Reduction(
                _new_class, (original, thing.__bases__), _members(thing), fill=_fill_class
            )
        return None

    def _module(self, namespace: dict[str, object]) -> _Call:
        """One new module for all the functions that have these globals."""
        names = {name: namespace.get(name) for name in ("__name__", "__file__", "__package__")}
        return self._modules.setdefault(id(namespace), _Call(_new_module, names))


def _can_be_copied_whole(thing: object) -> bool:
    trial = _Pickler(io.BytesIO(), is_trial=True)
    trial.dump(thing)
    return not trial.met_uncopyable


def _global_generator(library: str) -> object:
    """The generator behind the functions of `random`, or of `np.random`."""
    method: Any = random.choice if library == "random" else np.random.choice
    return method.__self__


def _is_copyable_class(cls: type) -> bool:
    if type(cls) not in _METACLASSES or not _is_own_module(sys.modules.get(cls.__module__)):
        return False
    is_written_in_c = isinstance(vars(cls).get("__new__"), BuiltinFunctionType)
    return not is_written_in_c and not issubclass(cls, tuple | BaseException)


def _is_own_module(thing: object) -> bool:
    if not (isinstance(thing, ModuleType) and is_user_code(thing)):
        return False
    return thing.__name__.partition(".")[0] != "gymnasium"  # wherever that is installed


def _members(owner: object) -> dict[str, object]:
    """Of a class or a module, all but what Python keeps there for itself."""
    return {
        name: member
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType | staticmethod | classmethod)
        or not (name.startswith(("__", "_abc_")) or isinstance(member, _SLOTS))
    }


def _identity(thing: object) -> object:
    return thing


def _new_module(names: dict[str, object]) -> ModuleType:
    module = ModuleType("")
    vars(module).update(names, __builtins__=builtins)
    return module


def _new_class(original: type, bases: tuple[type, ...]) -> type:
    """A copy of a class, with the original's members until `_fill_class`: pickle may hash an
    instance before then."""
    members = {name: m for name, m in vars(original).items() if not isinstance(m, _SLOTS)}
    members.pop("__init_subclass__", None)  # which has done its work on the original subclasses
    metaclass: Callable[..., type] = type(original)
    made = metaclass(original.__name__, bases, members)
    made.__qualname__ = original.__qualname__
    _originals[made] = _originals.get(original, original)
    return made


def _fill_class(made: type, members: dict[str, object]) -> None:
    for name, member in members.items():
        if name in vars(made):
            setattr(made, name, member)


def _cell_contents(cell: CellType) -> list[object]:
    """The value of a closure's variable, in a list that is empty if it has none yet."""
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _fill_cell(cell: CellType, contents: list[object]) -> None:
    for value in contents:
        cell.cell_contents = value


def _fill_function(function: FunctionType, inputs: Inputs) -> None:
    function.__defaults__, function.__kwdefaults__ = inputs.defaults, inputs.keyword_defaults
    function.__globals__.update(inputs.globals)
    vars(function).update(inputs.attributes)


def _fill_object(thing: object, attributes: dict[str, object]) -> None:
    vars(thing).update(attributes)
