"""Numbers the members of a Gymnasium space from 0, the last part counting fastest."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from rlnotes._util.validation import InputError
from rlnotes.learning.game import MAX_CELLS

_ALTERNATIVES = spaces.OneOf, spaces.Text  # whose parts are alternatives, and not digits
_ADVICE = {
    "observation": "gymnasium.wrappers.DiscretizeObservation can bin continuous ones, and "
    "rlnotes.customise(env, state=..., n_states=...) takes any.",
    "action": "gymnasium.wrappers.DiscretizeAction can bin continuous ones.",
}


class SpaceEncoder:
    """Converts between the members of a space and their numbers.

    what: "observation" or "action", for messages.
    first: the space's own number for member 0, if it is `Discrete`.
    """

    def __init__(self, space: Any, what: str) -> None:
        self.space, self.what, self.first = space, what, 0
        self.is_discrete = isinstance(space, spaces.Discrete)
        if self.is_discrete:
            self.size, self.first = int(space.n), int(space.start)
            self.parts: list[SpaceEncoder] = []
        else:
            self.parts = [SpaceEncoder(part, what) for part in self._parts()]
            sizes = (part.size for part in self.parts)
            self.size = sum(sizes) if isinstance(space, _ALTERNATIVES) else math.prod(sizes)

    def _parts(self) -> list[spaces.Space[Any]]:
        """The smaller spaces of which this one is the product, or the union."""
        space = self.space
        if isinstance(space, spaces.Tuple | spaces.OneOf | spaces.Dict):
            return list(space.values() if isinstance(space, spaces.Dict) else space.spaces)
        if isinstance(space, spaces.Text):  # a choice of lengths
            self._check_size(space.max_length * math.log2(len(space.character_set)))
            letter = spaces.Discrete(len(space.character_set))
            lengths = range(space.min_length, space.max_length + 1)
            return [spaces.Tuple([letter] * length) for length in lengths]
        if isinstance(space, spaces.MultiBinary):
            lows, highs = np.zeros(space.shape), np.ones(space.shape)
        elif isinstance(space, spaces.MultiDiscrete):
            lows, highs = space.start, space.start + (space.nvec - 1)
        elif isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub":
            lows, highs = space.low, space.high
        else:
            raise TypeError(
                f"The {self.what} space is a {type(space).__name__}, which is continuous or cannot "
                f"be listed. A table needs Discrete {self.what}s, or others made of whole numbers. "
                f"{_ADVICE[self.what]}"
            )
        self._check_size(np.log2(highs.astype(float) - lows + 1).sum())
        ends = zip(map(int, lows.flat), map(int, highs.flat), strict=True)
        return [spaces.Discrete(high - low + 1, start=low) for low, high in ends]

    def _check_size(self, bits: float) -> None:
        if bits > math.log2(MAX_CELLS):
            raise InputError(
                f"The {self.what} space has more members than the {MAX_CELLS:,} values that a "
                f"table holds. Use a coarser {'state' if self.what == 'observation' else 'one'}. "
                f"{_ADVICE[self.what]}"
            )

    def encode(self, value: object) -> int:
        try:
            return self._encode(value)
        except (TypeError, ValueError, LookupError):
            raise InputError(
                f"The {self.what} {value!r} is not in the {self.what} space {self.space}."
            ) from None

    def _encode(self, value: Any) -> int:
        space = self.space
        if self.is_discrete:
            number = int(value) - self.first
            if not 0 <= number < self.size or number + self.first != value:
                raise ValueError
            return number
        if isinstance(space, _ALTERNATIVES):
            if isinstance(space, spaces.Text):
                value = len(value) - space.min_length, list(map(space.character_index, value))
            which = range(len(self.parts)).index(value[0])
            earlier = sum(part.size for part in self.parts[:which])
            return earlier + self.parts[which]._encode(value[1])
        if isinstance(space, spaces.Dict):
            value = [value[key] for key in space.spaces]
        elif not isinstance(space, spaces.Tuple):
            value = np.ravel(value)
        number = 0
        for part, item in zip(self.parts, value, strict=True):
            number = number * part.size + part._encode(item)
        return number

    def decode(self, number: int) -> Any:
        if self.is_discrete:
            return int(number) + self.first
        space, values = self.space, list[Any]()
        if isinstance(space, _ALTERNATIVES):
            which = 0
            while number >= self.parts[which].size:
                number, which = number - self.parts[which].size, which + 1
            value = self.parts[which].decode(number)
            if isinstance(space, spaces.Text):
                return "".join(space.character_list[letter] for letter in value)
            return which, value
        for part in reversed(self.parts):
            number, digit = divmod(number, part.size)
            values.insert(0, part.decode(digit))
        if isinstance(space, spaces.Tuple):
            return tuple(values)
        if isinstance(space, spaces.Dict):
            return dict(zip(space.spaces, values, strict=True))
        return np.array(values, space.dtype).reshape(space.shape)
