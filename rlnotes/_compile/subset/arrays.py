"""Making, indexing and combining NumPy's arrays, as compiled code may do it."""

import operator as op
from typing import Annotated, Any

import numpy as np
from numba import types

from rlnotes._compile.subset.kinds import (
    Array,
    ArrayList,
    BasicIndex,
    Bool,
    Bools,
    Contiguous,
    DType,
    FixedSequence,
    Float,
    Floats,
    Indices,
    Int,
    Ints,
    Matrix,
    Nested,
    Number,
    Range,
    Real,
    Reals,
    Shape,
    Vector,
    as_plain,
    matches,
)
from rlnotes._compile.subset.python import COMPARISONS, bounded
from rlnotes._compile.subset.registry import Uncertain, allow, implements, jitable

ArrayLike = Array | FixedSequence | Nested | ArrayList | Range
# NumPy goes through any other array in an order of its own.
InOrder = Vector | Contiguous | FixedSequence | Nested | ArrayList
# The index of `q[state, legal]`.
InRow = Annotated[
    Any,
    lambda kind: (
        isinstance(kind, types.Tuple)
        and len(kind) == 2
        and matches(kind[0], Int)
        and isinstance(kind[1], types.Array)
        and (kind[1].dtype, kind[1].ndim) == (types.int64, 1)
    ),
]

_ARITHMETIC = op.add, op.sub, op.mul, op.truediv
allow([*_ARITHMETIC, *COMPARISONS], Reals, Array | Number)
allow([*_ARITHMETIC, *COMPARISONS], Array | Number, Reals)
allow([*_ARITHMETIC, *COMPARISONS], Bools, Real)
allow([*_ARITHMETIC, *COMPARISONS], Real, Bools)
allow([op.floordiv, op.mod], Ints, Ints | Int)
allow([op.and_, op.or_, op.xor, op.eq, op.ne], Bools, Bools | Bool)
allow([op.invert], Bools)
allow([op.neg, abs], Reals)
allow([op.iadd, op.isub, op.imul, op.itruediv], Floats, Number)
allow([op.iadd, op.isub, op.imul], Ints, Int | Bool)
allow([op.getitem], Array, BasicIndex)
allow([np.abs, np.sqrt, np.square, np.sign, np.isnan, np.isinf, np.isfinite], Reals | Real)
allow([np.floor, np.ceil], Floats | Float)
allow([np.maximum, np.minimum], Reals | Real, Reals | Real)
allow([np.eye, np.identity], Int)
allow([".copy", ".flatten"], Array)
allow([".reshape"], Contiguous, Shape)
allow([".reshape"], Contiguous, Int, Int)


# Making arrays


@implements(np.asarray)
def as_array(values: Array) -> Any:
    return values


@implements(np.array)
def _array(values: Array) -> Any:
    return values.copy()


@implements(np.array, np.asarray)
def _from_fixed(values: FixedSequence) -> Any:
    return as_plain(values).copy()


@implements(np.array, np.asarray)
def _from_nested(values: Nested) -> Any:
    array = np.array(values)
    if not array.size:
        raise Uncertain("an array was made from an empty list")
    return array


@implements(np.array, np.asarray)
def _from_range(values: Range) -> Any:
    return _array(list(values))


@implements(np.array, np.asarray)
def _from_rows(rows: ArrayList) -> Any:
    array = np.empty((len(rows), len(rows[0])), rows[0].dtype)
    for index, row in enumerate(rows):
        require_equal(len(row), len(rows[0]))
        for column in range(len(row)):
            array[index, column] = row[column]
    return array


@implements("flat")
def flat(values: Vector) -> Any:
    return values


@implements("flat")
def _flattened(values: InOrder) -> Any:
    return as_array(values).ravel()


@implements(".astype")
def _converted(values: Array, dtype: DType) -> Any:
    if dtype(2.5) == 2:  # C's conversion of NaN, or of a huge float, is undefined
        for value in values.flat:
            bounded(value)
    return values.astype(dtype)


@implements(np.array)
def _array_of_type(values: ArrayLike, dtype: DType) -> Any:
    return _converted(as_array(values), dtype)


@implements(np.copy)
def _copy(values: ArrayLike) -> Any:
    return _array(values)


@implements(np.zeros, np.empty)
def _zeros(shape: Shape, dtype: DType = np.float64) -> Any:
    return np.zeros(shape, dtype)


@implements(np.ones)
def _ones(shape: Shape, dtype: DType = np.float64) -> Any:
    return np.ones(shape, dtype)


@implements(np.full)
def _full(shape: Shape, fill_value: Number) -> Any:
    return np.full(shape, fill_value)


@implements(np.full)
def _full_of_type(shape: Shape, fill_value: Number, dtype: DType) -> Any:
    return _converted(np.full(shape, fill_value), dtype)


@implements(np.zeros_like)
def _zeros_like(a: Array) -> Any:
    return np.zeros(a.shape, a.dtype)


@implements(np.ones_like)
def _ones_like(a: Array) -> Any:
    return np.ones(a.shape, a.dtype)


@implements(np.zeros_like)
def _zeros_like_of_type(a: Array, dtype: DType) -> Any:
    return np.zeros(a.shape, dtype)


@implements(np.arange)
def _arange(stop: Int) -> Any:
    return np.arange(stop)


@implements(np.arange)
def _arange_of_floats(stop: Float) -> Any:
    return np.arange(bounded(stop))


@implements(np.arange)
def _arange_from(start: Int, stop: Int, step: Int = 1) -> Any:
    return start + step * np.arange(len(range(start, stop, step)))


@implements(".tolist")
def _tolist(values: Vector) -> Any:
    return list(values)


# Indexing. numba checks neither a mask's length, nor every index of a store.


@jitable
def require_equal(length: int, other: int) -> None:
    if length != other:
        raise ValueError


@implements(op.getitem)
def _take(values: Vector, indices: Indices) -> Any:
    taken = np.empty(len(indices), values.dtype)
    for index in range(len(indices)):
        taken[index] = values[indices[index]]
    return taken


@implements(op.getitem)
def _take_rows(values: Matrix, indices: Indices) -> Any:
    return _from_rows([values[index] for index in indices])


@implements(op.getitem)
def _take_from_row(values: Matrix, index: InRow) -> Any:
    return _take(values[index[0]], as_plain(index[1]))


@implements(op.getitem)
def _select(values: Vector, mask: Bools) -> Any:
    return _take(values, _masked_indices(values, mask))


@jitable
def _masked_indices(values: Any, mask: Any) -> Any:
    for length, other in zip(values.shape, mask.shape):  # noqa: B905  (numba has no `strict`)
        require_equal(length, other)
    require_equal(values.ndim, mask.ndim)
    return _flatnonzero(flat(mask))


@implements("store into a view")
def _overwrite(view: Vector | Contiguous, value: Number) -> None:
    target = flat(view)
    for index in range(len(target)):
        target[index] = value


@implements("store into a view")
def _overwrite_each(view: Vector | Contiguous, values: InOrder) -> None:
    if view.shape != as_array(values).shape:
        raise Uncertain("an array was stored in a place of another shape")
    target, source = flat(view), flat(values).copy()  # the two may overlap
    for index in range(len(target)):
        target[index] = source[index]


@implements(".fill")
def _fill(values: Floats, value: Number) -> None:
    _overwrite(values, value)


@implements(op.setitem)
def _store(values: Array, index: BasicIndex, value: Any) -> None:
    _overwrite(values[index], value)


@implements(op.setitem)
def _store_at(values: Vector, indices: Indices, value: Number) -> None:
    for index in indices.copy():  # which may be a view of the values
        values[index] = value


@implements(op.setitem)
def _store_where(values: Vector | Contiguous, mask: Bools, value: Number) -> None:
    _store_at(flat(values), _masked_indices(values, mask), value)


def _add_in_place(target: Any, operation: Any) -> None:
    """numba's own would go wrong where the two arrays overlap, or differ in shape."""

    def update(values: Floats, other: Array) -> Any:
        _overwrite(values, operation(values, other))
        return values

    implements(target)(update)
    if operation is not op.truediv:

        @implements(target)
        def update_whole(values: Ints, other: Ints | Bools) -> Any:
            _overwrite(values, operation(values, other))
            return values


_add_in_place(op.iadd, op.add)
_add_in_place(op.isub, op.sub)
_add_in_place(op.imul, op.mul)
_add_in_place(op.itruediv, op.truediv)


# Searching


@implements(np.flatnonzero)
def _flatnonzero(values: Vector) -> Any:
    found, count = np.empty(len(values), np.int64), 0
    for index in range(len(values)):
        found[count] = index  # written always and kept only if nonzero, to avoid a branch
        count += values[index] != 0
    return found[:count]


@implements(np.where, np.nonzero, ".nonzero")
def _nonzero(values: Vector) -> Any:
    return (_flatnonzero(values),)


@implements(np.argwhere)
def _argwhere(values: Vector) -> Any:
    return _flatnonzero(values).copy().reshape(-1, 1)


@implements(np.where)
def _where(condition: Bools, x: Reals | Real, y: Reals | Real) -> Any:
    return np.where(condition, x, y)


@implements(np.where)
def _either(condition: Bool, x: Real, y: Real) -> Any:
    return x if condition else y


@implements(np.clip)
def _clip(a: Reals | Real, a_min: Real, a_max: Real) -> Any:
    return np.minimum(np.maximum(a, a_min), a_max)
