"""Plays a game from its table of transitions. Compiled."""

from typing import Any, NamedTuple

from rlnotes._support.jit import compiled, place
from rlnotes.learning.game import Flags, Floats, Ints, Outcome, Rng


@compiled
class TableCore(NamedTuple):
    first: Ints  # where the transitions of each state and action begin
    transitions: Any  # rows of: cumulative (chance), next_state, reward, done, won
    starts: Ints
    start_cumulative: Floats
    allowed: Flags  # by state and action; empty if every action always is
    here: Ints  # the current state
    legal: Flags
    tally: Floats

    def reset(self, rng: Rng) -> int:
        pick, span = 0, len(self.starts)
        luck = rng.random() if span > 1 else 0.0
        while span > 1:  # a binary search, with no branch for the processor to guess
            half = span // 2
            pick = place(pick + half * int(self.start_cumulative[place(pick + half - 1)] <= luck))
            span -= half
        return self.enter(self.starts[pick])

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        row = place(self.first[place(self.here[0] * len(self.legal) + action)])
        if self.transitions[row].cumulative < 1:
            luck = rng.random()
            while luck >= self.transitions[row].cumulative:
                row = place(row + 1)
        transition = self.transitions[row]
        outcome = Outcome.PLAYING
        if transition.done:
            outcome = Outcome.WON if transition.won else Outcome.LOST
        return self.enter(transition.next_state), transition.reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        return 0  # a table has no scripts, so the loop never asks

    def enter(self, state: int) -> int:
        self.here[0] = state
        if len(self.allowed):
            for action in range(len(self.legal)):
                self.legal[action] = self.allowed[state, action]
        return state
