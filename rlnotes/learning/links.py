"""Plays a compiled game through its address, so that its rules are compiled only once."""

import functools
from typing import Any, NamedTuple

from numba import types

from rlnotes._compile.jit import compiled, helper, is_compiled
from rlnotes._compile.kernels import Kernel, address_of
from rlnotes._compile.pointers import Pinned, caller
from rlnotes._compile.rng import NativeRng, Rng, is_default, native_rng
from rlnotes._util.rows import Flags, Floats
from rlnotes.learning.game import Core, Outcome

RESET, STEP, FOLLOW = range(3)  # the methods of a `Core`; a game may serve more
Answer = tuple[int, float, Outcome]
ANSWER = types.Tuple([types.int64, types.float64, types.IntEnumMember(Outcome, types.int64)])
REQUEST = types.int64, types.int64, types.NamedUniTuple(types.int64, 1, NativeRng)
_OUTCOMES = tuple(Outcome)
_call = caller(ANSWER)


@helper
def serve(game: Core, method: int, argument: int, rng: Rng) -> Answer:
    """All of a core's methods behind one door."""
    if method == STEP:
        return game.step(argument, rng)
    number = game.reset(rng) if method == RESET else game.follow(argument, rng)
    return number, 0.0, Outcome.PLAYING


def _enter(game: Any, method: int, argument: int, rng: Rng) -> Any:
    return game.serve(method, argument, rng)


def _ask(code: int, data: int, method: int, argument: int, dice: int) -> tuple[int, float, int]:
    number, reward, outcome = _call(code, (data, method, argument, NativeRng(dice)))
    return number, reward, outcome.value


enter = Kernel(_enter)
_asking = functools.cache(lambda: Kernel(_ask).bound(0, 0, 0, 0, 0))


@compiled
class Link(NamedTuple):
    """Any compiled game, as compiled code plays it."""

    code: int
    data: int
    legal: Flags
    episode_stats: Floats

    def serve(self, method: int, argument: int, rng: Any) -> Answer:
        answer: Answer = _call(self.code, (self.data, method, argument, rng))
        return answer

    def reset(self, rng: Rng) -> int:
        return self.serve(RESET, 0, rng)[0]

    def step(self, action: int, rng: Rng) -> Answer:
        return self.serve(STEP, action, rng)

    def follow(self, script: int, rng: Rng) -> int:
        return self.serve(FOLLOW, script, rng)[0]


class Linked:
    """The same for plain Python, with one call to machine code for each move. It also keeps alive
    all that its `link` points to."""

    def __init__(self, core: Any) -> None:
        self.core, self.legal, self.episode_stats = core, core.legal, core.episode_stats
        self._pinned = Pinned(core)
        self._made = enter.made(self._pinned.type, *REQUEST, title=core.title())
        self.link = Link(
            address_of(self._made), self._pinned.address, core.legal, core.episode_stats
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Linked, (self.core,)

    def serve(self, method: int, argument: int, rng: Any) -> Answer:
        if not is_default(rng):  # compiled code draws from no other kind
            answer: Answer = self.core.serve(method, argument, rng)
            return answer
        code, data, dice = self.link.code, self.link.data, native_rng(rng).address
        number, reward, outcome = _asking()(code, data, method, argument, dice)
        return number, reward, _OUTCOMES[outcome]

    reset, step, follow = Link.reset, Link.step, Link.follow


def playing(core: Any) -> Any:
    """The core, as plain Python had best play it."""
    return Linked(core) if is_compiled(core) else core
