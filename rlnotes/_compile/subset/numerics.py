"""NumPy's reductions, and its functions such as `exp`, which must round as NumPy rounds them."""

import ctypes
import operator as op
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rlnotes._compile.subset.arrays import InOrder, flat, require_equal
from rlnotes._compile.subset.kinds import (
    Array,
    FloatMatrix,
    Floats,
    FloatVector,
    Int,
    LiteralTwo,
    Matrix,
    Real,
    Reals,
    Vector,
)
from rlnotes._compile.subset.python import power
from rlnotes._compile.subset.registry import Uncertain, implements, jitable


def _add_reduction(name: str, reduce: Any, *aliases: object, down: Any = None) -> None:
    """Register np.<name> and the method of that name.

    reduce: the function for one row.
    down: the function for one column of several, if NumPy goes through those in another order.
    """
    targets = getattr(np, name), f".{name}", *aliases
    down = down or reduce

    @implements(*targets)
    def of_all(a: InOrder) -> Any:
        return reduce(flat(a))

    @implements(*targets)
    def along(a: Matrix, axis: Int) -> Any:
        rows, columns = a.shape
        if axis not in (-1, 0, 1) or not a.size:
            raise ValueError
        if axis:
            return np.array([reduce(a[row]) for row in range(rows)])
        return np.array([down(a[:, c]) if columns > 1 else reduce(a[:, c]) for c in range(columns)])


def _add_extreme(name: str, beats: Any, alias: object) -> None:
    @jitable
    def index_of(values: Any) -> int:
        """The first of equals, or the first NaN."""
        best, best_index = values[0], 0
        for index in range(1, len(values)):
            value = values[index]
            if best == best and (beats(value, best) or value != value):
                best, best_index = value, index
        return best_index

    @jitable
    def value_of(values: Any) -> Any:
        best = values[0]
        for index in range(1, len(values)):
            value = values[index]
            best = value if beats(value, best) or value != value else best
        return best

    _add_reduction(f"arg{name}", index_of)
    _add_reduction(name, value_of, alias)


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[untyped-decorator]
def _pairwise(values: Any) -> float:
    """The sum, in NumPy's order: halves, and within those eight running totals."""
    n, total = len(values), 0.0
    if n > 128:
        half = n // 2 - n // 2 % 8
        return float(_pairwise(values[:half]) + _pairwise(values[half:]))
    if n >= 8:
        lanes = np.zeros(8)
        for index in range(n - n % 8):
            lanes[index % 8] += values[index]
        total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
        total += (lanes[4] + lanes[5]) + (lanes[6] + lanes[7])
    for index in range(n - n % 8, n):
        total += values[index]
    return total


@jitable
def _running_total(values: Any) -> Any:
    total = 0
    for value in values:
        total += value
    return total


@implements("total")
def _total(values: Floats) -> Any:
    return _pairwise(values)


@implements("total")
def _whole_total(values: Vector) -> Any:
    return _running_total(values)


@jitable
def _mean(values: Any) -> Any:
    return _total(values) / len(values)


@jitable
def _count(values: Any) -> Any:
    return _running_total(values != 0)


_add_extreme("max", op.gt, np.amax)
_add_extreme("min", op.lt, np.amin)
_add_reduction("sum", _total, down=_running_total)
_add_reduction("mean", _mean, np.average, down=jitable(lambda x: _running_total(x) / len(x)))
_add_reduction("any", jitable(lambda values: _count(values) > 0))
_add_reduction("all", jitable(lambda values: _count(values) == len(values)))


@implements(np.std, ".std")
def _std(a: InOrder) -> Any:
    deviations = flat(a) - _mean(flat(a))
    return np.sqrt(_mean(deviations * deviations))


@implements(op.contains)
def _contains(values: Array, wanted: Real) -> Any:
    return _count(flat(values) == wanted) > 0


@implements(np.count_nonzero)
def _count_nonzero(a: InOrder) -> Any:
    return _count(flat(a))


@implements(np.cumsum, ".cumsum")
def _cumsum(a: InOrder) -> Any:
    return flat(a).cumsum()


@implements(op.pow)
def _square(values: Reals, exponent: LiteralTwo) -> Any:
    return values * values


# NumPy picks its code for `exp`, a dot product and the like by the processor, and each version
# rounds the last digit in its own way. So compiled code calls the very code that NumPy would.


def _inner_loop(ufunc: Any) -> Any:
    """A compiled `run(addresses, sizes, strides)` for a ufunc of floats. `help` on its
    `_get_strided_loop` describes the interface."""
    _, capsule = ufunc._resolve_dtypes_and_context((np.dtype(float),) * ufunc.nin + (None,))
    ufunc._get_strided_loop(capsule)
    unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    info = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, b"numpy_1.24_ufunc_call_info"
    )
    word = ir.IntType(64)
    loop, settings, extra = map(word, (ctypes.c_size_t * 3).from_address(info))

    def run(context: Any, addresses: Any, sizes: Any, strides: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lists = [builder.ptrtoint(cgutils.alloca_once_value(builder, v), word) for v in values]
            kind = ir.FunctionType(ir.IntType(32), [word] * 5)
            return builder.call(
                builder.inttoptr(loop, kind.as_pointer()), [settings, *lists, extra]
            )

        kinds = (types.UniTuple(types.int64, len(part)) for part in (addresses, sizes, strides))
        return types.int32(*kinds), build

    vars(run)["capsule"] = capsule  # which owns the settings
    return intrinsic(run)


def _add_function(ufunc: np.ufunc) -> None:
    run = _inner_loop(ufunc)

    @implements(ufunc)
    def of_number(x: Real) -> Any:
        buffer = np.empty(16)  # NumPy takes another path if the two addresses are close
        buffer[0], start = x, np.int64(buffer.ctypes.data)
        run((start, start + 15 * 8), (1,), (0, 8))
        return buffer[15]

    @implements(ufunc)
    def of_array(x: Reals) -> Any:
        values = x.astype(np.float64)
        start = np.int64(values.ctypes.data)
        run((start, start), (values.size,), (8, 8))
        return values


for _ufunc in (np.exp, np.log, np.log2, np.log10, np.log1p, np.sin, np.cos, np.tanh):
    _add_function(_ufunc)

_power = _inner_loop(np.power)


@implements("power with NumPy's integer")
def _mixed_power(base: Real, exponent: Real) -> Any:
    """NumPy hands such a power to np.power, where Python's integer would go to C's `pow`."""
    buffer = np.empty(32)
    buffer[0], buffer[15], start = base, exponent, np.int64(buffer.ctypes.data)
    _power((start, start + 15 * 8, start + 31 * 8), (1,), (0, 0, 8))
    if buffer[31] != power(base, exponent):
        raise Uncertain(
            "NumPy rounds a power of its own integers otherwise (put float() round them)"
        )
    return buffer[31]


_matmul = _inner_loop(np.matmul)


@jitable
def _product(rows: Any, count: int, row_stride: int, vector: Any) -> Any:
    result = np.empty(count)
    addresses = (
        np.int64(rows.ctypes.data),
        np.int64(vector.ctypes.data),
        np.int64(result.ctypes.data),
    )
    _matmul(addresses, (1, count, len(vector), 1), (0, 0, 0, row_stride, 8, 8, 0, 8, 0))
    return result


@implements(op.matmul, np.matmul, np.dot, ".dot")
def _dot(a: FloatVector, b: FloatVector) -> Any:
    require_equal(len(a), len(b))
    return _product(a, 1, 0, b)[0]


@implements(op.matmul, np.matmul, np.dot, ".dot")
def _matrix_dot(a: FloatMatrix, b: FloatVector) -> Any:
    require_equal(a.shape[1], len(b))
    return _product(a, len(a), 8 * len(b), b)
