"""NumPy's PCG64, inlined in the compiled loop, where a call for each number costs a tenth more."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rlnotes._support.jit import compiled
from rlnotes.learning.game import Rng

_MULTIPLIER = 0x2360ED051FC65DA4_4385DF649FCCF645


@intrinsic  # type: ignore[untyped-decorator]
def _high_product(context: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build


_HIGH, _LOW = map(np.uint64, divmod(_MULTIPLIER, 2**64))


@compiled
class Dice(NamedTuple):
    """For compiled code only. Plain Python draws the same numbers from NumPy itself."""

    words: NDArray[np.uint64]  # the high and low halves of the state, then of the increment

    def random(self) -> float:
        high, low = self.words[0], self.words[1]
        high = high * _LOW + low * _HIGH + _high_product(low, _LOW) + self.words[2]
        low = low * _LOW + self.words[3]
        high += np.uint64(low < self.words[3])
        self.words[0], self.words[1] = high, low
        mixed, turn = high ^ low, high >> np.uint64(58)
        mixed = mixed >> turn | mixed << (-turn & np.uint64(63))
        return float(np.int64(mixed >> np.uint64(11)) * 2.0**-53)


@contextlib.contextmanager
def inlined(rng: Rng) -> Iterator[Dice]:
    """Dice that go on from where `rng` is, after which `rng` goes on from where they are."""
    state: Any = rng.bit_generator.state
    numbers = state["state"]
    dice = Dice(np.array([*divmod(numbers["state"], 2**64), *divmod(numbers["inc"], 2**64)], "u8"))
    yield dice
    numbers["state"] = int(dice.words[0]) << 64 | int(dice.words[1])
    rng.bit_generator.state = state
