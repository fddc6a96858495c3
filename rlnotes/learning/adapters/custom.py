"""Any game, with the user's own state or reward."""

import dataclasses
import numbers
from collections.abc import Callable
from typing import Any

from rlnotes._support.checks import check
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.adapters.plain import Size
from rlnotes.learning.adapters.table import check_reward
from rlnotes.learning.game import Core, Outcome, Rng, Spec, Step, told
from rlnotes.learning.links import stepped


def customise(
    game: Any,
    *,
    state: Callable[[Any], int] | None = None,
    n_states: int | None = None,
    reward: Callable[[Step], float] | None = None,
    action_mask: bool = False,
) -> "_Custom":
    """The same game, seen or paid your way. Who wins is unchanged. It runs as plain Python.

    state: maps what can be seen (a battle's `Situation`, or another game's observation) to a
        number from 0 to `n_states - 1`.
    reward: maps a `Step`, whose states are what can be seen, to the reward to pay instead.
    """
    for name, function in (("state", state), ("reward", reward)):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be a function, not {function!r}.")
    if (state is None) != (n_states is None):
        raise ValueError("state and n_states go together: the function, and how many it can give.")
    custom = _Custom(game, state, check("n_states", n_states, Size | None), reward, action_mask)
    custom._spec()
    return custom


@dataclasses.dataclass(frozen=True)
class _Custom:
    game: Any
    state: Callable[[Any], int] | None
    n_states: int | None
    reward: Callable[[Step], float] | None
    action_mask: bool

    def _spec(self) -> Spec:
        base = spec_of(self.game, action_mask=self.action_mask)
        spec = dataclasses.replace(
            base,
            start=lambda script: _CustomCore(self, base, base.start(script)),
            view=lambda core, state: core.seen,
        )
        if self.reward:  # the game's own terms no longer add up to the reward
            kept = tuple(c if not c[0].startswith("reward_") else ("", float) for c in base.columns)
            spec = dataclasses.replace(spec, columns=kept)
        if self.state and self.n_states:
            name = f"{base.name} as {getattr(self.state, '__name__', 'a function')} sees it"
            return dataclasses.replace(
                spec, name=name, n_states=self.n_states, encode=None, decode=None, view=None
            )
        return spec


class _CustomCore:
    def __init__(self, custom: _Custom, base: Spec, core: Core) -> None:
        self.custom, self.base, self.inner, self.core = custom, base, core, stepped(core)
        self.legal, self.tally, self.follow = core.legal, core.tally, self.core.follow
        self.seen: Any = None

    def reset(self, rng: Rng) -> int:
        return self._arrive(self.core.reset(rng))

    def step(self, action: int, rng: Rng) -> tuple[int, float, Outcome]:
        before = self.seen
        state, reward, outcome = self.core.step(action, rng)
        state = self._arrive(state)
        if self.custom.reward:
            step = told(
                before, action + self.base.first_action, reward, self.seen, outcome, self.legal
            )
            reward = check_reward(self.custom.reward(step), "The reward function")
            if step.done:  # settled by the game's own reward, not by the new one
                outcome = Outcome.WON if step.won else Outcome.LOST
        return state, reward, outcome

    def _arrive(self, state: int) -> int:
        self.seen = self.base.observation(self.inner, state)
        if not (self.custom.state and self.custom.n_states):
            return state
        own = self.custom.state(self.seen)
        if not (isinstance(own, numbers.Integral) and 0 <= own < self.custom.n_states):
            raise ValueError(
                f"The state function returned {own!r} for {self.seen!r}. With n_states = "
                f"{self.custom.n_states}, it must return a whole number from 0 to "
                f"{self.custom.n_states - 1}."
            )
        return int(own)
