"""Python's operators, built-in functions, lists, dicts and `math`, as compiled code may use them.

numba cannot tell Python's numbers from NumPy's, so only what is the same for both is listed. That
leaves out `~flag` and `flag + flag`, for example.
"""

import ctypes
import math
import operator as op
import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rlnotes._compile.subset.kinds import (
    LARGEST,
    Bool,
    Dict,
    DictValues,
    FixedSequence,
    Float,
    FloatRow,
    Indexable,
    Int,
    IntList,
    IntRow,
    Iterable,
    Key,
    List,
    NonDictIterable,
    Number,
    Numbers,
    NumberTuple,
    Range,
    Real,
    Slice,
    Text,
    Tuple,
    Vector,
)
from rlnotes._compile.subset.registry import Uncertain, allow, implements, jitable

COMPARISONS = op.eq, op.ne, op.lt, op.le, op.gt, op.ge
_DIVISIONS = op.truediv, op.floordiv, op.mod, op.itruediv, op.ifloordiv, op.imod
_ARITHMETIC = op.add, op.sub, op.mul, op.iadd, op.isub, op.imul, *_DIVISIONS
_BITWISE = op.and_, op.or_, op.xor, op.iand, op.ior, op.ixor
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)

allow(COMPARISONS, Number, Number)
allow(_ARITHMETIC, Float, Number)
allow(_ARITHMETIC, Number, Float)
allow([*_DIVISIONS, *_BITWISE, divmod], Int, Int)
allow(_BITWISE, Bool, Bool)
allow([op.neg, op.pos, abs, math.isnan, math.isinf, math.isfinite], Real)
allow([op.invert], Int)
allow([op.not_, bool], Number | List)
allow([op.is_, op.is_not], Any, None)
allow([op.eq, op.ne], Text, Text)
allow([op.eq, op.ne], NumberTuple, NumberTuple)

allow([range], Int)
allow([range], Int, Int)
allow([range], Int, Int, Int)
allow([slice], Int | None, Int | None)
allow([slice], Int | None, Int | None, Int | None)
allow([len], Indexable | Dict | Range | Text)
allow([list], Iterable)
allow([enumerate], NonDictIterable)
allow([enumerate], NonDictIterable, Int)
allow([zip], NonDictIterable, NonDictIterable)
allow([zip], NonDictIterable, NonDictIterable, NonDictIterable)
allow([op.getitem], List | Tuple | FixedSequence, Int | Slice)
allow([op.getitem], Text, Int)
allow([op.add], Tuple, Tuple)
allow([tuple], Tuple)  # numba writes this for `f(x, *more)`
allow([op.contains], Range, Int)
allow([op.contains], List | Tuple, Key)

# check.py also makes sure that these put nothing into a list or dict that does not fit it.
allow([op.add, op.iadd, ".extend"], List, List)
allow([op.mul], List, Int)
allow([op.mul], Int, List)
allow([op.setitem], List, Int, Any)
allow([".append"], List, Any)
allow([".index", ".remove"], List, Number | Key)
allow([".sort"], IntList)
allow([".count"], List, Key)
allow([".reverse", ".clear", ".copy"], List)
allow([list, dict])
allow([op.getitem, op.contains], Dict, Key)
allow([op.setitem, ".__setitem__", ".setdefault"], Dict, Key, Any)
allow([".keys", ".values", ".items", ".clear"], Dict)


@jitable
def bounded(number: Any) -> Any:
    """The number, if it is in the range where int64 and float both hold every integer exactly."""
    if not -LARGEST <= number <= LARGEST:
        raise Uncertain("a whole number grew beyond 2**53")
    return number


@jitable
def _finite(number: float) -> float:
    """Python raises an error in most cases where C gives infinity or NaN."""
    if not math.isfinite(number):
        raise Uncertain("a power or a function of `math` had no finite result")
    return number


def _from_c(name: str) -> Any:
    """The C library's function, which Python calls too. LLVM would put others in its place."""
    library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    address = ctypes.cast(library[name], ctypes.c_void_p).value

    def call(context: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(arguments))
            function = builder.inttoptr(ir.IntType(64)(address), kind.as_pointer())
            return builder.call(function, cgutils.unpack_tuple(builder, values[0]))

        return types.float64(arguments), build

    return intrinsic(call)


_pow = _from_c("pow")


@implements(op.add, op.iadd)
def _add(a: Int, b: Int | Bool) -> Any:
    return bounded(a + b)


@implements(op.add, op.iadd)
def _add_to_bool(a: Bool, b: Int) -> Any:
    return bounded(a + b)


@implements(op.sub, op.isub)
def _subtract(a: Int, b: Int | Bool) -> Any:
    return bounded(a - b)


@implements(op.sub, op.isub)
def _subtract_from_bool(a: Bool, b: Int) -> Any:
    return bounded(a - b)


@implements(op.mul, op.imul)
def _multiply(a: Int, b: Int | Bool) -> Any:
    bounded(2.0 * a * b)  # twice, so that no rounding hides a product that is just too large
    return a * b


@implements(op.mul, op.imul)
def _multiply_bool(a: Bool, b: Int) -> Any:
    return a * b


@implements(op.pow, op.ipow, pow)
def _whole_power(base: Int, exponent: Int) -> Any:
    if exponent < 0:
        raise Uncertain("a whole number was raised to a negative power (write 2.0 for 2)")
    bounded(2 * _pow((1.0 * base, 1.0 * exponent)))
    return base**exponent


@implements(op.pow, op.ipow, pow, math.pow)
def power(base: Real, exponent: Real) -> Any:
    return _finite(_pow((1.0 * base, 1.0 * exponent)))


@implements(op.lshift, op.ilshift)
def _shift_left(number: Int, places: Int) -> Any:
    return _multiply(number, _whole_power(2, places))


@implements(op.rshift, op.irshift)
def _shift_right(number: Int, places: Int) -> Any:
    return number // _whole_power(2, places)


def _add_math(name: str) -> None:
    function = _from_c(name)

    @implements(getattr(math, name))
    def call(x: Real) -> Any:
        return _finite(function((1.0 * x,)))


for _name in ("exp", "log", "log2", "log10", "sqrt", "sin", "cos", "tanh", "fabs"):
    _add_math(_name)


@implements(float)
def _float(number: Number = 0.0) -> Any:
    return 1.0 * number


@implements(int)
def _int(number: Int | Bool = 0) -> Any:
    return bounded(number + 0)


@implements(int)
def _truncate(number: Float) -> Any:
    return int(bounded(number))


@implements(math.floor)
def _floor(number: Real) -> Any:
    return math.floor(bounded(1.0 * number))


@implements(math.ceil)
def _ceil(number: Real) -> Any:
    return math.ceil(bounded(1.0 * number))


@implements(round)
def _round(number: Real) -> Any:
    return round(bounded(1.0 * number))


@implements(round)
def _round_to(number: Float, ndigits: Int) -> Any:
    """Python rounds the exact value and NumPy a product, which matters only next to a tie."""
    scale = 1.0 * _whole_power(10, ndigits)
    scaled = bounded(number * scale)
    if abs(scaled - math.floor(scaled) - 0.5) <= abs(scaled) * 2.0**-50:
        raise Uncertain("`round` met a number halfway between two others")
    return round(scaled) / scale


@implements(".pop")
def _pop(items: List) -> Any:
    return items.pop()


@implements(".pop")
def _pop_number(items: Numbers, index: Int) -> Any:
    return items.pop(index)


@implements(".pop")
def _pop_any(items: List, index: Int) -> Any:
    """numba's own frees an array or a list that is still in use."""
    item = items[index]
    for position in range(index % len(items), len(items) - 1):
        items[position] = items[position + 1]
    items.pop()
    return item


@implements("size")
def _size(table: Dict) -> Any:
    return len(table)


@implements("require size")
def _require_size(table: Dict, size: Int) -> None:
    if len(table) != size:
        raise RuntimeError


@implements(bool)
def _has_items(items: FixedSequence | Tuple | Dict) -> Any:
    return len(items) > 0


@implements(op.not_)
def _is_empty(items: FixedSequence | Tuple | Dict) -> Any:
    return len(items) == 0


@implements(op.contains)
def _contains(items: Numbers, wanted: Int | Bool) -> Any:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def _add_extreme(function: Any, beats: Any) -> None:
    """The first of equals wins, and NaN wins only if it comes first."""

    @implements(function)
    def of_items(items: Numbers) -> Any:
        best = items[0]
        for item in items:
            best = item if beats(item, best) else best
        return best

    @implements(function)
    def of_values(items: DictValues) -> Any:
        return of_items(list(items))

    @implements(function)
    def of_two(a: Real, b: Real) -> Any:
        return b if beats(b, a) else a

    @implements(function)
    def of_three(a: Real, b: Real, c: Real) -> Any:
        return of_two(of_two(a, b), c)


_add_extreme(max, op.gt)
_add_extreme(min, op.lt)


@implements(sum)
def _sum_of_ints(items: IntRow) -> Any:
    total = 0
    for item in items:
        total = bounded(total + item)
    return total


@jitable
def _sums(items: Any) -> tuple[float, float]:
    """The plain sum, and Neumaier's, which Python 3.12 takes of its own floats but not NumPy's."""
    total = error = 0.0
    for item in items:
        after = total + item
        error += (total - after) + item if abs(total) >= abs(item) else (item - after) + total
        total = after
    return total, total + error if _SUM_IS_COMPENSATED and math.isfinite(error) else total


@implements(sum)
def _sum_of_array(items: Vector) -> Any:
    return _sums(items)[0]


@implements("sum of Python's floats")
def _sum_of_floats(items: FloatRow) -> Any:
    return _sums(items)[1]


@implements(sum)
def _sum(items: FloatRow) -> Any:
    total, compensated = _sums(items)
    if total != compensated and total == total:  # the latter is false for NaN
        raise Uncertain("`sum` may round a list of floats in two ways (np.sum has only one)")
    return total


@implements(any)
def _any(items: Numbers) -> Any:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@implements(all)
def _all(items: Numbers) -> Any:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@implements(sorted)
def _sorted(items: Numbers) -> Any:
    for item in items:
        if item != item:
            raise Uncertain("a NaN was sorted")
    return sorted(items)
