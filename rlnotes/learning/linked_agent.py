"""Lets the loop run as Python, for a game in plain Python, while the agent runs as machine code."""

from typing import Any

from numba import types

from rlnotes._compile.kernels import Kernel
from rlnotes._compile.pointers import Pinned
from rlnotes._compile.rng import NativeRng, Rng, native_rng
from rlnotes._util.rows import Flags
from rlnotes.learning.agent import NO_LEARNING, UNDECIDED, Agent, Transition
from rlnotes.learning.game import Outcome

_OUTCOMES = tuple(Outcome)
_INT, _FLAGS = types.int64, types.boolean[::1]


# These take plain numbers, which Python hands over far faster than it does tuples and enums.
def _choose(agent: Any, dice: int, legal: Flags, episode: int, state: int) -> Any:
    return agent.choose(episode, state, legal, NativeRng(dice))


def _learn(
    agent: Any,
    dice: int,
    legal: Flags,
    episode: int,
    time: int,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    outcome: int,
) -> Any:
    step = Transition(episode, time, state, action, reward, next_state, _OUTCOMES[outcome])
    return agent.learn(step, legal, NativeRng(dice))


_choosing, _learning = Kernel(_choose), Kernel(_learn, "the learner")


class LinkedAgent:
    """An `Agent` whose methods are each one call to machine code. It draws from this `rng`."""

    def __init__(self, agent: Agent, rng: Rng) -> None:
        self._alive = pinned, _ = Pinned(agent), rng
        self._agent, self._dice = pinned.address, native_rng(rng).address
        first, self._learn = (pinned.type, _INT, _FLAGS), None
        if agent.rule != NO_LEARNING:
            self._learn = _learning.made(*first, *[_INT] * 4, types.float64, _INT, _INT).entry_point
        self._choose = _choosing.made(*first, _INT, _INT).entry_point

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> Any:
        return self._choose(self._agent, self._dice, legal, episode, state)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> Any:
        return self._learn(self._agent, self._dice, legal, *step) if self._learn else UNDECIDED
