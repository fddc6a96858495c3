"""Makes numba compute what Python would, in the ways that a reader's code most often differs.

It also adds what such code most often misses: `rng.choice`, `rng.integers(n)`, `np.array` of an
array, `any`, `all`, `reversed`, and a variable that holds now a range and now an array.
"""

import builtins
import operator
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.core.imputils import lower_cast
from numba.core.typeconv import Conversion
from numba.extending import overload, overload_method, register_jitable
from numba.np.numpy_support import is_nonelike
from numba.np.random.random_methods import buffered_bounded_lemire_uint32 as _bounded

from rlnotes._support import jit
from rlnotes._support.functions import names_in

_INLINED = jit.INLINED | {"_nrt": True}
_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_CHECKED |= {operator.iadd: "sadd", operator.isub: "ssub", operator.imul: "smul"}


def _float_power(base: float, exponent: int) -> Any:
    return base ** float(exponent)  # numba would multiply, which rounds differently


def _whole_power(base: int, exponent: int) -> Any:
    if exponent < 0 or abs(float(base) ** float(exponent)) >= 2.0**63:
        raise OverflowError
    return base**exponent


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


def _sum(values: Any) -> Any:
    return _pairwise(values.ravel())


def _mean(values: Any) -> Any:
    return _pairwise(values.ravel()) / values.size


_REDUCTIONS = {np.sum: _sum, np.mean: _mean, "sum": _sum, "mean": _mean}


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_binop(self, result: Any, expression: Any, sign: Any) -> Any:
        signature, operands = self.fndesc.calltypes[expression], (expression.lhs, expression.rhs)
        kinds = [types.unliteral(self.typeof(operand.name)) for operand in operands]
        is_whole = signature.return_type == types.int64
        is_power = sign in (operator.pow, operator.ipow) and isinstance(kinds[1], types.Integer)
        if is_power and (is_whole or kinds[0] == types.float64):
            first = types.int64 if is_whole else types.float64
            exact = _whole_power if is_whole else _float_power
            return self._instead(exact, first(first, types.int64), operands, result)
        if is_whole and sign in _CHECKED:  # Python's whole numbers do not wrap round
            work = getattr(self.builder, f"{_CHECKED[sign]}_with_overflow")
            answer = work(*(self._cast_var(operand, types.int64) for operand in operands))
            with cgutils.if_unlikely(self.builder, self.builder.extract_value(answer, 1)):
                self.return_exception(OverflowError)
            answer = self.builder.extract_value(answer, 0)
            return self.context.cast(self.builder, answer, types.int64, result)
        return super().lower_binop(result, expression, sign)

    def lower_call(self, result: Any, expression: Any) -> Any:
        called, operands = self.typeof(expression.func.name), expression.args
        name: Any = getattr(called, "typing_key", None)
        kinds = [self.typeof(operand.name) for operand in operands]
        if isinstance(called, types.BoundFunction):
            name = name[-1] if isinstance(name, tuple) else str(name).removeprefix("array.")
            kinds, operands = [called.this, *kinds], [expression.func, *operands]
        is_plain = len(kinds) == 1 and isinstance(kinds[0], types.Array) and not expression.kws
        if is_plain and kinds[0].dtype == types.float64 and name in _REDUCTIONS:
            values = [self.loadvar(operands[0].name)]
            signature = types.float64(*kinds)
            return self.context.compile_internal(self.builder, _REDUCTIONS[name], signature, values)
        return super().lower_call(result, expression)

    def _instead(self, function: Any, signature: Any, operands: Any, result: Any) -> Any:
        values = list(map(self._cast_var, operands, signature.args))
        answer = self.context.compile_internal(self.builder, function, signature, values)
        return self.context.cast(self.builder, answer, signature.return_type, result)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "rlnotes_lowering", _Lower


class Compiler(jit.Compiler):
    def define_pipelines(self) -> list[Any]:
        (steps,) = super().define_pipelines()
        usual = typed_passes.NativeLowering
        steps.passes = [(_Lowering if step is usual else step, text) for step, text in steps.passes]
        steps.finalize()
        return [steps]


def _flatnonzero(values: Any) -> Any:
    flat, count = values if values.ndim == 1 else values.ravel(), 0
    found = np.empty(flat.size, np.int64)
    for index in range(flat.size):
        found[count] = index
        count += flat[index] != 0
    return found[:count]


def _array(values: Any, dtype: Any = None) -> Any:
    """Only a name for `_any_array`."""


@overload(float, strict=False)  # type: ignore[untyped-decorator]
def _float_of_flag(flag: Any) -> Any:
    return (lambda flag: 1.0 * flag) if isinstance(flag, types.Boolean) else None


@overload(_array, strict=False)  # type: ignore[untyped-decorator]
def _any_array(values: Any, dtype: Any = None) -> Any:
    if isinstance(values, types.Array):
        return lambda values, dtype=None: np.asarray(values, dtype).copy()
    if is_nonelike(dtype):
        return lambda values, dtype=None: np.array(values)
    return lambda values, dtype=None: np.array(values, dtype)


# What a reader's `np` is when compiled. Ties are broken with flatnonzero, and numba's is slow.
numpy = ModuleType("numpy")
vars(numpy).update(vars(np), array=_array, flatnonzero=register_jitable(**_INLINED)(_flatnonzero))


@overload_method(types.NumPyRandomGeneratorType, "choice", jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _choice(rng: Any, a: Any, p: Any = None) -> Any:
    """One draw, with the numbers that NumPy would use for it."""
    is_count, is_even = isinstance(a, types.Integer), is_nonelike(p)

    def choice(rng: Any, a: Any, p: Any = None) -> Any:
        options = a if is_count else len(a)
        if is_even:
            pick = rng.integers_(options)
        else:
            chances = np.asarray(p)
            steps = chances.cumsum()
            if len(steps) != options or chances.min() < 0 or not abs(steps[-1] - 1) < 1e-8:
                raise ValueError
            pick = ((steps / steps[-1]) <= rng.random()).sum()
        return pick if is_count else a[pick]

    return choice


def respelled(code: CodeType, space: dict[str, Any]) -> CodeType:
    """Code that calls our methods in place of three of numba's. Its `integers` needs both ends, and
    allocates for each draw; its `max` and `min` take over a second to compile.

    A global can have such a name too, so `space` gets it under both.
    """
    inner = tuple(respelled(c, space) if isinstance(c, CodeType) else c for c in code.co_consts)
    ours = names_in(code)[1] & {"integers", "max", "min"}
    space |= {f"{name}_": space.get(name, getattr(builtins, name, None)) for name in ours}
    names = (f"{name}_" if name in ours else name for name in code.co_names)
    return code.replace(co_consts=inner, co_names=tuple(names))


def _add_extreme(name: str, beats: Any) -> None:
    usual = getattr(np, name)

    @overload_method(types.Array, f"{name}_", strict=False, jit_options=_INLINED)  # type: ignore[untyped-decorator]
    def choose(values: Any, axis: Any = None) -> Any:
        def of_row(values: Any, axis: Any = None) -> Any:
            if not len(values):
                raise ValueError
            best = values[0]
            for index in range(1, len(values)):
                value = values[index]
                best = value if beats(value, best) or value != value else best
            return best

        if not is_nonelike(axis):
            return lambda values, axis=None: usual(values, axis)
        return of_row if values.ndim == 1 else lambda values, axis=None: usual(values)

    def function(values: Any, axis: Any = None) -> Any:
        """Only a name, for np.max or np.min."""

    overload(function, strict=False, jit_options=_INLINED)(choose)
    setattr(numpy, f"{name}_", function)


_add_extreme("max", operator.gt)
_add_extreme("min", operator.lt)


@overload_method(types.NumPyRandomGeneratorType, "integers_", jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _integers(rng: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False) -> Any:
    from_zero = is_nonelike(high)

    def one(rng: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False) -> Any:
        first = 0 if from_zero else low | 0
        span = (low if from_zero else high) - first - 1 + endpoint | 0
        if not 0 <= span < 0xFFFF_FFFF:
            raise ValueError
        return first + np.int64(_bounded(rng.bit_generator, np.uint32(span))) if span else first

    def many(rng: Any, low: Any, high: Any = None, size: Any = None, endpoint: Any = False) -> Any:
        first, last = (0, low) if from_zero else (low, high)
        return rng.integers(first, last, size, endpoint=endpoint)

    return one if is_nonelike(size) else many


@register_jitable(**_INLINED)  # type: ignore[untyped-decorator]
def _any(values: Any) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


@register_jitable(**_INLINED)  # type: ignore[untyped-decorator]
def _all(values: Any) -> bool:
    for value in values:  # noqa: SIM110
        if not value:
            return False
    return True


def _reversed(values: Any) -> Any:
    """Only a name for `_backwards`."""


@overload(_reversed, strict=False)  # type: ignore[untyped-decorator]
def _backwards(values: Any) -> Any:
    def of_range(values: Any) -> range:
        last = values.start + (len(values) - 1) * values.step
        return range(last, values.start - values.step, -values.step)

    return of_range if isinstance(values, types.RangeType) else lambda values: values[::-1]


BUILT_INS: dict[str, Any] = {"any": _any, "all": _all, "reversed": _reversed}


def _range_as_array(self: Any, context: Any, other: Any) -> Any:
    return Conversion.safe if other == types.int64[::1] else None


types.RangeType.can_convert_to = _range_as_array


@lower_cast(types.RangeType, types.Array)  # type: ignore[untyped-decorator]
def _spelled_out(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    def listed(span: range) -> Any:
        array = np.empty(len(span), np.int64)
        for index, number in enumerate(span):
            array[index] = number
        return array

    return context.compile_internal(builder, listed, wanted(given), [value])
