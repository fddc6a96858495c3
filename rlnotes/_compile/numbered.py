"""For compiled code: a whole number that carries facts, as a subclass of int does in Python."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed, lower_cast, lower_getattr_generic
from numba.core.typeconv import Conversion
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import intrinsic, models, overload, register_model

from rlnotes._compile.jit import INLINED


class Numbered(types.Type):  # type: ignore[misc]
    """numba's type for what an `observer` gives. `stored` and `snapshot` are types too."""

    def __init__(self, cls: type, stored: Any, snapshot: Any, names: object) -> None:
        self.cls, self.stored, self.snapshot, self.names = cls, stored, snapshot, names
        self.properties = {n: p.fget for n, p in vars(cls).items() if isinstance(p, property)}
        self.fields = *stored.fields, *self.properties  # what a user's function may read
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self.cls, self.stored, self.snapshot, self.names

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return {types.int64: Conversion.promote, types.float64: Conversion.safe}.get(other)


@register_model(Numbered)
class _NumberedModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Numbered) -> None:
        members = [("number", types.int64), ("facts", kind.stored), ("snapshot", types.voidptr)]
        super().__init__(manager, kind, members)


def observer(
    cls: type, read: Callable[..., object], sizes: Mapping[str, int], names: object = None
) -> Callable[..., object]:
    """A game's `compiled_observe`, whose result stands for an instance of `cls`, a subclass of int.

    read: given the core and its legal actions, returns two NamedTuples. The fields of the first
        are attributes, and the second is the attribute `_snapshot`.
    sizes: the number of items in each of the snapshot's arrays that change in play. These are
        copied to the caller's stack, so an observation lasts until that caller returns.
    names: a constant, which is the attribute `_names`.

    A property of `cls` is compiled and run only where it is read, and a copy that nothing reads is
    optimised away.
    """

    def observe(context: Any, core: Any, state: Any, legal: Any) -> Any:
        reader = _compiled(read, core, legal)
        facts_type, snapshot_type = reader.signature.return_type
        kind = Numbered(cls, facts_type, snapshot_type, names)

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            both = _call(context, builder, reader, values[0], values[2])
            facts, snapshot = cgutils.unpack_tuple(builder, both)
            for name, size in sizes.items():
                index = kind.snapshot.fields.index(name)
                array = builder.extract_value(snapshot, index)
                copy = _stack_copy(context, builder, kind.snapshot[index], array, size)
                snapshot = builder.insert_value(snapshot, copy, index)
            parts = context.make_helper(builder, kind)
            parts.number, parts.facts = values[1], facts
            address = cgutils.alloca_once_value(builder, snapshot)
            parts.snapshot = builder.bitcast(address, cgutils.voidptr_t)
            return parts._getvalue()

        return kind(core, types.int64, legal), build

    return intrinsic(observe)  # type: ignore[no-any-return]


def _stack_copy(context: Any, builder: Any, kind: Any, value: Any, size: int) -> Any:
    array = context.make_array(kind)(context, builder, value)
    data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size=size)
    data.align = 8
    count = context.get_constant(types.intp, size)
    cgutils.raw_memcpy(builder, data, array.data, count, array.itemsize)
    array.data = data
    return array._getvalue()


@functools.cache
def _compiled(function: Callable[..., object], *kinds: Any) -> Any:
    # Only a property may allocate, as it does to make a list or a dict.
    options = INLINED | {"_nrt": isinstance(kinds[0], Numbered), "no_cpython_wrapper": True}
    dispatcher = numba.njit(**options)(function)
    dispatcher.compile(kinds)
    return dispatcher.overloads[kinds]


def _call(context: Any, builder: Any, code: Any, *arguments: Any) -> Any:
    context.add_linking_libs([code.library])
    return context.call_internal(builder, code.fndesc, code.signature, arguments)


@infer_getattr
class _Facts(AttributeTemplate):  # type: ignore[misc]
    key = Numbered

    def generic_resolve(self, kind: Numbered, name: str) -> Any:
        if name in kind.properties:
            return _compiled(kind.properties[name], kind).signature.return_type
        if name == "_names":
            return numba.typeof(kind.names)
        stored = dict(zip(kind.stored.fields, kind.stored.types, strict=True))
        return kind.snapshot if name == "_snapshot" else stored.get(name)


@lower_getattr_generic(Numbered)  # type: ignore[untyped-decorator]
def _fact(context: Any, builder: Any, kind: Numbered, value: Any, name: str) -> Any:
    if name in kind.properties:
        return _call(context, builder, _compiled(kind.properties[name], kind), value)
    if name == "_names":
        return context.get_constant_generic(builder, numba.typeof(kind.names), kind.names)
    parts = context.make_helper(builder, kind, value)
    if name == "_snapshot":
        pointer = context.get_value_type(kind.snapshot).as_pointer()
        return builder.load(builder.bitcast(parts.snapshot, pointer))
    index = kind.stored.fields.index(name)
    fact = builder.extract_value(parts.facts, index)
    return impl_ret_borrowed(context, builder, kind.stored.types[index], fact)


@lower_cast(Numbered, types.Number)  # type: ignore[untyped-decorator]
def _number(context: Any, builder: Any, kind: Numbered, wanted: Any, value: Any) -> Any:
    number = context.make_helper(builder, kind, value).number
    return context.cast(builder, number, types.int64, wanted)


@overload(int, strict=False)  # type: ignore[untyped-decorator]
def _int(value: Any) -> Any:
    return (lambda value: value + 0) if isinstance(value, Numbered) else None


@overload(operator.getitem)  # type: ignore[untyped-decorator]
def _item(table: Any, index: Any) -> Any:
    def item(table: Any, index: Any) -> Any:
        if not index + 0 < len(table):  # numba checks no index here, in code of ours
            raise IndexError
        return table[index + 0]

    return item if isinstance(index, Numbered) else None


@infer_global(operator.getitem)
class _Cell(AbstractTemplate):  # type: ignore[misc]
    """Has the state in `q[state, action]` cast to its number."""

    def generic(self, kinds: Any, named: Any) -> Any:
        table, index = kinds
        if not isinstance(index, types.BaseTuple) or Numbered not in map(type, index):
            return None
        plain = types.Tuple([types.int64 if type(part) is Numbered else part for part in index])
        return self.context.resolve_function_type(operator.getitem, (table, plain), {})
