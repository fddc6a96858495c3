"""Lets plain Python play a compiled game, one call to machine code for each move."""

from collections.abc import Callable
from typing import Any

from rlnotes._support.jit import Kernel, is_compiled
from rlnotes.learning.game import Core, Outcome, Rng

_RESET, _STEP, _FOLLOW = range(3)
_OUTCOMES = tuple(Outcome)


def _call(game: Core, method: int, argument: int, rng: Rng) -> tuple[int, float, int]:
    if method == _STEP:
        state, reward, outcome = game.step(argument, rng)
        return state, reward, outcome.value
    return (game.reset(rng) if method == _RESET else game.follow(argument, rng)), 0.0, 0


call = Kernel(_call)


def stepped(core: Core) -> Core:
    return _Stepped(core) if is_compiled(core) else core


class _Stepped:
    def __init__(self, core: Core) -> None:
        self.core, self.legal, self.tally = core, core.legal, core.tally
        self.call: Callable[..., Any]

    def reset(self, rng: Rng) -> int:
        if not hasattr(self, "call"):
            self.call = call.bound(self.core, 0, 0, rng)
        return int(self.call(self.core, _RESET, 0, rng)[0])

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        state, reward, outcome = self.call(self.core, _STEP, action, rng)
        return state, reward, _OUTCOMES[outcome]

    def follow(self, script: int, rng: Rng) -> int:
        return int(self.call(self.core, _FOLLOW, script, rng)[0])
