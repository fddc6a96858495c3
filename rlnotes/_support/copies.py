"""Fresh copies of a reader's objects, so that no seed starts with another seed's memory.

`copy.deepcopy` is not enough: it shares every function, and with it the function's closure and
globals; and it builds some Gymnasium environments anew, losing later changes to them.
"""

import builtins
import copyreg
import io
import pickle
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from gymnasium.utils import EzPickle

from rlnotes._support.functions import globals_of, is_readers


class Snapshot:
    """Things as they are now. Classes, modules and whatever cannot be copied, such as an open
    file, are shared by all copies."""

    def __init__(self, things: Any) -> None:
        writer = _Writer(file := io.BytesIO())
        writer.dump(things)
        self._content, self._shared = file.getvalue(), writer.shared

    def copy(self) -> Any:
        reader = _Reader(io.BytesIO(self._content))  # only ever what `__init__` wrote
        reader.shared = self._shared
        return reader.load()


class _Reader(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if name == "_shared" else super().find_class(module, name)


def _shared(place: int) -> None:
    """Stands in a snapshot for the list of what is shared."""


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[Any] = []
        self.is_whole = True
        self._spaces: dict[int, dict[str, Any]] = {}

    def reducer_override(self, thing: Any) -> Any:
        if thing is _shared:
            return NotImplemented
        if isinstance(thing, CellType):
            return CellType, (), _contents(thing), None, None, _fill_cell
        if isinstance(thing, FunctionType) and is_readers(thing):
            names = {name: thing.__globals__.get(name) for name in ("__name__", "__file__")}
            space = self._spaces.setdefault(
                id(thing.__globals__), names | {"__builtins__": builtins}
            )
            parts: Any = thing.__code__, space, thing.__name__, None, thing.__closure__
            memory = globals_of(thing), thing.__defaults__, thing.__kwdefaults__, vars(thing)
            return FunctionType, parts, memory, None, None, _fill_function
        if isinstance(thing, EzPickle) and self._holds_only_data(thing):
            return object.__new__, (type(thing),), vars(thing), None, None, _fill_object
        if not isinstance(thing, type | ModuleType | CodeType | FunctionType):
            try:
                reduce = copyreg.dispatch_table.get(type(thing))
                parts = reduce(thing) if reduce else thing.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
            except Exception:  # each class has its own way to refuse
                self.is_whole = False
            else:
                if not isinstance(parts, str):  # which would be the name of a global
                    return parts
        self.shared.append(thing)
        return _shared, (len(self.shared) - 1,)

    def _holds_only_data(self, thing: Any) -> bool:
        probe = _Writer(io.BytesIO())
        probe._holds_only_data = lambda thing: True  # type: ignore[method-assign]
        probe.dump(thing)
        return probe.is_whole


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
