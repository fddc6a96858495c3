"""The types that compiled user code may hold, and the kinds by which operations select them.

A kind is an annotation that carries a test of a numba type.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, get_args, get_origin

import numpy as np
from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, models, register_model, typeof_impl

from rlnotes._compile.numbered import Numbered
from rlnotes._compile.pointers import Pointer

Kind: TypeAlias = object  # one of the annotations below, a union of them, None, or Any

LARGEST = 2**53  # a float holds every integer up to here, so mixing the two loses nothing
SCALARS = types.int64, types.float64, types.boolean
# What numba needs for loops and calls. A program can do nothing else with these.
_INTERNAL = types.IteratorType, types.SimpleIterableType, types.Pair, types.Callable
_OTHERS = types.NoneType, types.UnicodeType, types.SliceType, types.NumPyRandomGeneratorType


class FixedSequenceType(types.Array):  # type: ignore[misc]
    """A list or tuple of numbers that is never changed, such as the legal actions. It is stored as
    an array, which is faster, but has a type of its own so that it is not used as one."""

    def __init__(self, dtype: types.Type, ndim: int = 1, layout: str = "C", is_tuple: bool = False):
        self.is_tuple = is_tuple
        name = f"{'tuple' if is_tuple else 'list'}({dtype}, {ndim}d, {layout})"
        super().__init__(dtype, ndim, layout, readonly=True, name=name)

    @property
    def key(self) -> Any:
        return *super().key, self.is_tuple

    def copy(self, dtype: Any = None, ndim: Any = None, layout: Any = None, **_: Any) -> Any:
        """The type of a slice or a row."""
        ndim = self.ndim if ndim is None else ndim
        return FixedSequenceType(dtype or self.dtype, ndim, layout or self.layout, self.is_tuple)


class FrozenList(np.ndarray):
    """The value of a `FixedSequenceType` that comes from outside the function."""


register_model(FixedSequenceType)(models.ArrayModel)
typeof_impl.register(FrozenList)(
    lambda value, context: FixedSequenceType(getattr(types, value.dtype.name), value.ndim)
)


def _retyping(new_type: Callable[[types.Type], types.Type]) -> Any:
    """A compiled function that returns its argument as it is, under another type."""

    def retype(context: Any, values: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return impl_ret_borrowed(context, builder, signature.return_type, arguments[0])

        return new_type(values)(values), build

    return intrinsic(retype)


as_list = _retyping(lambda array: FixedSequenceType(array.dtype, 1, array.layout))
as_tuple = _retyping(lambda array: FixedSequenceType(array.dtype, 1, array.layout, is_tuple=True))
as_plain = _retyping(lambda given: types.Array(given.dtype, given.ndim, given.layout, True))


def plain(kind: types.Type) -> types.Type:
    """The type without the value that numba knows of a constant. A state is its number."""
    return types.int64 if isinstance(kind, Numbered) else types.unliteral(kind)


def is_allowed(kind: types.Type) -> bool:
    """Whether a variable may have this type."""
    if isinstance(kind, types.LiteralList | types.LiteralStrKeyDict):
        return False
    if isinstance(kind, types.UndefVar):  # what a comprehension puts aside, from Python 3.12
        return True
    kind = plain(kind)
    if isinstance(kind, types.Array):
        return kind.dtype in SCALARS and kind.ndim > 0 and kind.layout != "F"
    if isinstance(kind, types.BaseTuple):
        return all(map(is_allowed, kind.types))
    if isinstance(kind, types.List):
        return is_allowed(kind.dtype)
    if isinstance(kind, types.DictType):
        return matches(kind.key_type, Key) and is_allowed(kind.value_type)
    return kind in SCALARS or isinstance(kind, (*_INTERNAL, *_OTHERS, Pointer))


def fits(value: types.Type, place: types.Type) -> bool:
    """Whether a value of one type loses nothing in a variable, or an item, of the other."""
    value, place = types.unliteral(value), types.unliteral(place)
    if isinstance(value, types.UndefVar):  # `check_unset` lets nothing use it
        return True
    if isinstance(value, types.BaseTuple) and isinstance(place, types.BaseTuple):
        return len(value) == len(place) and all(map(fits, value.types, place.types))
    if isinstance(value, types.Array) and type(value) is type(place):
        if isinstance(value, FixedSequenceType) and value.is_tuple != place.is_tuple:
            return False
        return (value.dtype, value.ndim) == (place.dtype, place.ndim)
    if isinstance(value, types.List) and isinstance(place, types.List):
        return fits(value.dtype, place.dtype) and fits(place.dtype, value.dtype)
    number = plain(value)  # an observation is also its state's number
    return bool(place in (value, number) or (number, place) == (types.int64, types.float64))


def matches(kind: types.Type, annotation: Kind) -> bool:
    """Whether a numba type is of a kind."""
    if annotation is Any:
        return True
    if get_origin(annotation) is Annotated:
        _, test = get_args(annotation)
        return bool(test(kind))
    if options := get_args(annotation):
        return any(matches(kind, option) for option in options)
    return bool(kind == types.none)


def _is(*classes: type) -> Callable[[types.Type], bool]:
    return lambda kind: isinstance(plain(kind), classes)


def _array(*dtypes: types.Type, ndim: int = 0, layout: str = "") -> Callable[[types.Type], bool]:
    return lambda kind: (
        type(kind) is types.Array
        and kind.dtype in dtypes
        and ndim in (0, kind.ndim)
        and layout in ("", kind.layout)
    )


def _tuple_of(annotation: Kind) -> Callable[[types.Type], bool]:
    return lambda kind: (
        isinstance(kind, types.BaseTuple) and all(matches(part, annotation) for part in kind)
    )


def _row_of(*dtypes: types.Type) -> Callable[[types.Type], bool]:
    """A list, tuple or one-dimensional array."""
    classes = types.List, types.BaseTuple, types.Array
    return lambda kind: (
        isinstance(kind, classes)
        and getattr(kind, "ndim", 1) == 1
        and getattr(plain(kind), "dtype", None) in dtypes
    )


def _is_key(kind: types.Type) -> bool:
    """Floats are left out, since Python finds a NaN by its identity."""
    return matches(kind, Int | Bool | Text) or _tuple_of(Key)(kind)


def _is_nested(kind: types.Type) -> bool:
    if isinstance(kind, types.List):
        return _is_nested(kind.dtype) or matches(kind.dtype, Number)
    return _tuple_of(Number)(kind) and len(kind) > 0


Int = Annotated[Any, _is(types.Integer)]
Float = Annotated[Any, _is(types.Float)]
Bool = Annotated[Any, _is(types.Boolean)]
Real = Annotated[Any, _is(types.Integer, types.Float)]
Number = Annotated[Any, _is(types.Integer, types.Float, types.Boolean)]
Text = Annotated[Any, _is(types.UnicodeType)]
Key = Annotated[Any, _is_key]
LiteralTwo = Annotated[Any, lambda kind: getattr(kind, "literal_value", None) == 2]

List = Annotated[Any, _is(types.List)]
Dict = Annotated[Any, _is(types.DictType)]
Tuple = Annotated[Any, _is(types.BaseTuple)]
Range = Annotated[Any, _is(types.RangeType)]
Slice = Annotated[Any, _is(types.SliceType)]
FixedSequence = Annotated[Any, _is(FixedSequenceType)]
Indexable = Annotated[Any, _is(types.List, types.BaseTuple, types.Array)]
Iterable = Annotated[Any, _is(types.IterableType)]
# A loop over a dict needs a guard, which it would not get inside `zip` or `enumerate`.
_DICT_VIEWS = types.DictKeysIterableType, types.DictValuesIterableType, types.DictItemsIterableType
DictView = Annotated[Any, _is(*_DICT_VIEWS)]
DictValues = Annotated[Any, _is(types.DictValuesIterableType)]
NonDictIterable = Annotated[
    Any, lambda kind: matches(kind, Iterable) and not matches(kind, Dict | DictView)
]
Numbers = Annotated[Any, _row_of(*SCALARS)]
IntRow = Annotated[Any, _row_of(types.int64, types.boolean)]
IntList = Annotated[Any, lambda kind: isinstance(kind, types.List) and kind.dtype == types.int64]
FloatRow = Annotated[Any, _row_of(types.float64)]
NumberTuple = Annotated[Any, _tuple_of(Number)]
Nested = Annotated[Any, _is_nested]
ArrayList = Annotated[
    Any, lambda kind: isinstance(kind, types.List) and matches(kind.dtype, Vector)
]

Array = Annotated[Any, _array(*SCALARS)]
Reals = Annotated[Any, _array(types.int64, types.float64)]
Floats = Annotated[Any, _array(types.float64)]
Ints = Annotated[Any, _array(types.int64)]
Bools = Annotated[Any, _array(types.boolean)]
Vector = Annotated[Any, _array(*SCALARS, ndim=1)]
Matrix = Annotated[Any, _array(*SCALARS, ndim=2, layout="C")]
Contiguous = Annotated[Any, _array(*SCALARS, layout="C")]
FloatVector = Annotated[Any, _array(types.float64, ndim=1, layout="C")]
FloatMatrix = Annotated[Any, _array(types.float64, ndim=2, layout="C")]
Indices = Annotated[
    Any,
    lambda kind: (
        isinstance(kind, types.Array)
        and (kind.dtype, kind.ndim) == (types.int64, 1)
        and not getattr(kind, "is_tuple", False)  # to NumPy, a tuple is an index for each axis
    ),
]
Shape = Annotated[Any, lambda kind: matches(kind, Int) or (_tuple_of(Int)(kind) and len(kind))]
BasicIndex = Annotated[Any, lambda kind: matches(kind, Int | Slice) or _tuple_of(Int | Slice)(kind)]
DType = Annotated[Any, _is(types.NumberClass)]
Generator = Annotated[Any, _is(types.NumPyRandomGeneratorType)]
