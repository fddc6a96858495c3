"""NumPy's default generator, PCG64, written out for compiled code.

It works on the generator's own state. So a game and a user's loop draw from one stream, and get
the very numbers that Python would; and a call to NumPy for each would cost a tenth more time.
"""

import ctypes
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rlnotes._compile.jit import compiled
from rlnotes._util.rows import Ints

Rng: TypeAlias = np.random.Generator
_MULTIPLIER_HIGH, _MULTIPLIER_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)


@compiled
class NativeRng(NamedTuple):
    """A generator as compiled code uses it. Python cannot call its method."""

    address: int  # of four words: the two halves of the state, then those of the increment

    def random(self) -> float:
        words = _words_at(self.address)
        high, low = words[_HIGH], words[_LOW]
        # state = state * multiplier + increment, in 128 bits
        high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + _high_product(low, _MULTIPLIER_LOW)
        low = low * _MULTIPLIER_LOW + words[2 + _LOW]
        high += words[2 + _HIGH] + np.uint64(low < words[2 + _LOW])
        words[_HIGH], words[_LOW] = high, low
        # The output is the two halves, XORed and rotated by the top six bits.
        mixed, rotation = high ^ low, high >> np.uint64(58)
        mixed = mixed >> rotation | mixed << (-rotation & np.uint64(63))
        return float(np.int64(mixed >> np.uint64(11)) * 2.0**-53)


NATIVE_RNG = types.NamedUniTuple(types.int64, 1, NativeRng)  # its type in numba


def training_rng(seed: int) -> Rng:
    return np.random.default_rng(seed)


def testing_rng(seed: int) -> Rng:
    """A stream that shares nothing with training, even under the same seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1]))


def is_default(rng: object) -> bool:
    """Whether this is a generator that compiled code can draw from."""
    return type(rng) is Rng and type(rng.bit_generator) is np.random.PCG64


def native_rng(rng: Rng) -> NativeRng:
    """The compiled form of a generator that `is_default`, valid for as long as that lives."""
    return NativeRng(ctypes.c_size_t.from_address(rng.bit_generator.ctypes.state_address).value)


def state_of(rng: Rng) -> Ints:
    """The generator's own state, as two numbers. Writing to them seeds it, compiled or not."""
    return np.ctypeslib.as_array((ctypes.c_int64 * 2).from_address(native_rng(rng).address))


@intrinsic  # type: ignore[untyped-decorator]
def to_native_rng(context: Any, rng: Any) -> Any:
    """In compiled code, the `NativeRng` for a generator, a `NativeRng`, or None if none is used."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if rng == NATIVE_RNG:
            return arguments[0]
        address = ir.IntType(64)(0)
        if rng != types.none:
            inner = context.make_helper(builder, rng, arguments[0]).bit_generator
            kind = types.NumPyRandomBitGeneratorType("bit_generator")
            state = context.make_helper(builder, kind, inner).state_address
            address = builder.load(builder.inttoptr(state, state.type.as_pointer()))
        return context.make_tuple(builder, NATIVE_RNG, [address])

    is_known = rng in (NATIVE_RNG, types.none) or isinstance(rng, types.NumPyRandomGeneratorType)
    return (NATIVE_RNG(rng), build) if is_known else None


@intrinsic  # type: ignore[untyped-decorator]
def _words_at(context: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(64).as_pointer())

    return types.CPointer(types.uint64)(types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def _high_product(context: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build


def _halves() -> tuple[int, int]:
    """Where the high half of a number is kept, and the low. That differs between platforms."""
    rng: Any = np.random.default_rng(0)
    words = list((ctypes.c_uint64 * 2).from_address(native_rng(rng).address))
    high, low = divmod(rng.bit_generator.state["state"]["state"], 2**64)
    return words.index(high), words.index(low)


_HIGH, _LOW = _halves()
