"""Addresses of data and of machine code, by which separately compiled parts work together.

A loop that reaches a game through its address needs no copy of the game's code. So each game is
compiled once, however many loops play it.
"""

import struct
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)
_types: dict[object, Any] = {}


class Pointer(types.Type):  # type: ignore[misc]
    """numba's type for the address of a `Pinned` tuple, whose fields read as the tuple's do."""

    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        self._layout = str(target)
        super().__init__(f"*{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.instance_class, self._layout  # which is quicker to hash than the target


class Pinned:
    """A NamedTuple of arrays, numbers and such tuples, which compiled code can read at `address`
    for as long as this object lives."""

    def __init__(self, value: tuple[object, ...]) -> None:
        self.value, self.type = value, type_of(value, pointer=True)
        self._words = np.array(_words(value), np.int64)
        self.address: int = self._words.ctypes.data


def type_of(value: object, pointer: bool = False) -> Any:
    """`numba.typeof`, which is slow for rows, remembered."""
    key = _type_key(value), pointer
    if key not in _types:
        _types[key] = Pointer(numba.typeof(value)) if pointer else numba.typeof(value)
    return _types[key]


def _type_key(value: object) -> object:
    """All that numba's type of a value depends on."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return (type(value), *map(_type_key, value)) if isinstance(value, tuple) else type(value)


def _words(value: tuple[object, ...]) -> list[int]:
    """The tuple as 64-bit words: one for a number, and an address and a shape for an array."""
    words: list[int] = []
    for field in value:
        if isinstance(field, int) and type(field) in (int, bool):
            words.append(field)
        elif type(field) is float:
            words += struct.unpack("q", struct.pack("d", field))
        elif isinstance(field, tuple):
            words += _words(field)
        elif isinstance(field, np.ndarray) and field.flags.c_contiguous:
            words += field.ctypes.data, *field.shape
        else:
            raise TypeError(f"Compiled code cannot point to this {type(field).__name__}.")
    return words


def _length(kind: Any) -> int:
    """How many words `_words` gives for a value of a numba type."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(_length, kind.types))
    return int(1 + kind.ndim) if isinstance(kind, types.Array) else 1


@register_model(Pointer)
class _PointerModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Pointer) -> None:
        super().__init__(manager, kind, _WORD)


@unbox(Pointer)  # type: ignore[untyped-decorator]
def _from_python(kind: Pointer, address: Any, c: Any) -> Any:
    return NativeValue(c.unbox(types.int64, address).value)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Pointer

    def generic_resolve(self, kind: Pointer, name: str) -> Any:
        field = dict(zip(kind.target.fields, kind.target.types, strict=True)).get(name)
        return Pointer(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(Pointer)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, kind: Pointer, address: Any, name: str) -> Any:
    """Read a field from the words that `_words` wrote."""
    number = kind.target.fields.index(name)
    field, first = kind.target.types[number], sum(map(_length, kind.target.types[:number]))

    def word(offset: int, of: Any = _WORD) -> Any:
        words = builder.inttoptr(address, _WORD.as_pointer())
        value = builder.load(
            builder.bitcast(builder.gep(words, [_WORD(first + offset)]), of.as_pointer())
        )
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # it never changes
        return value

    if isinstance(field, types.BaseTuple):
        return builder.add(address, _WORD(8 * first))
    if not isinstance(field, types.Array):
        stored = types.float64 if field == types.float64 else types.int64
        return context.cast(builder, word(0, context.get_value_type(stored)), stored, field)
    item = context.get_data_type(field.dtype)
    shape, strides = list[Any](), [_WORD(context.get_abi_sizeof(item))]
    for axis in range(field.ndim, 0, -1):
        shape.insert(0, word(axis))
        builder.assume(builder.icmp_signed(">=", shape[0], _WORD(0)))
        strides.insert(0, builder.mul(strides[0], shape[0]))
    array = context.make_array(field)(context, builder)
    populate_array(array, word(0, item.as_pointer()), shape, strides[1:], strides[-1], None)
    return array._getvalue()


def caller(result: Any, *kinds: Any) -> Callable[..., Any]:
    """A compiled `call(code, arguments)`, for machine code that takes arguments of the numba types
    `kinds` and returns a `result`. An exception that the code raises is raised again."""

    def call(context: Any, code: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convention = context.call_conv
            target = builder.inttoptr(
                values[0], convention.get_function_type(result, kinds).as_pointer()
            )
            given = cgutils.unpack_tuple(builder, values[1])
            status, answer = convention.call_function(builder, target, result, kinds, given)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return answer

        return result(types.int64, types.Tuple(kinds)), build

    return intrinsic(call)  # type: ignore[no-any-return]
