"""A game with a user's own functions hooked into it: a state, a reward, a test for a win, an update
rule or a policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Floats, Ints
from rlnotes._util.validation import InputError, listed
from rlnotes.learning.choices import random_action
from rlnotes.learning.compiled_hooks import CompiledHooks
from rlnotes.learning.game import (
    Outcome,
    Spec,
    Step,
    as_scalar,
    check_reward,
    check_won,
    has_ended,
    is_index,
    is_win,
    judged,
)
from rlnotes.learning.links import Answer, playing

OWN_POLICY = 0  # the script that a game with a `policy` hook follows


@dataclass(frozen=True, kw_only=True)
class Hooks:
    base: Spec  # the game under them, which may have hooks of its own
    state: Callable[[Any], Any] | None = None
    examples: dict[int, Any] | None = None  # gets the first observation of each of those states
    reward: Callable[[Step], Any] | None = None
    weight: float | None = None  # if given, so much of `reward` is added to the game's own
    won: Callable[[Step], Any] | None = None
    update: Callable[[Floats, Step], Any] | None = None  # goes with `q` and `visits`
    policy: Callable[[Any], Any] | None = None  # goes with `epsilon`
    q: Floats | None = None
    visits: Ints | None = None
    epsilon: float = 0.0

    def functions(self) -> tuple[Any, ...]:
        return self.state, self.reward, self.won, self.update, self.policy


def hooked(base: Spec, **hooks: Any) -> Spec:
    return replace(base, hooks=Hooks(base=base, **hooks), light=False)


def own_functions(spec: Spec) -> list[Any]:
    if spec.hooks is None:
        return []
    return [*own_functions(spec.hooks.base), *filter(None, spec.hooks.functions())]


def wrap(spec: Spec, core: Any, fast: bool, max_steps: int = 0) -> Any:
    """A core of `spec.start`, with its hooks, ready to play. It has a `link` if it is `fast`."""
    if spec.hooks is None:
        return playing(core)
    inner = wrap(spec.hooks.base, core, fast, max_steps)
    limit = max_steps if spec.hooks.won else 0  # it must be asked of an episode that is cut, too
    return (CompiledHooks if fast else Hooked)(spec, inner, limit)


class Hooked:
    """The hooks in plain Python."""

    def __init__(self, spec: Spec, inner: Any, limit: int) -> None:
        self.hooks: Hooks = spec.hooks
        self.inner, self.n_states, self.limit, self.time = inner, spec.n_states, limit, 0
        self.core = getattr(inner, "core", inner)  # the game itself, under all hooks
        self.seen: Any = None

    @property
    def legal(self) -> Any:
        return self.inner.legal

    @property
    def episode_stats(self) -> Any:
        return self.inner.episode_stats

    def reset(self, rng: Rng) -> int:
        self.time = 0
        return self._arrive(self.inner.reset(rng), Outcome.PLAYING)

    def step(self, action: int, rng: Rng) -> Answer:
        hooks, before = self.hooks, self.seen
        state, reward, outcome = self.inner.step(action, rng)
        self.time += 1
        if outcome == Outcome.PLAYING and self.time == self.limit:
            outcome = Outcome.CUT
        if hooks.update:
            self._update(self._told(before, int(action), reward, int(state), outcome))
        state = self._arrive(state, outcome)
        if hooks.reward or hooks.won:
            move = hooks.base.actions.decode(action) if hooks.base.actions else int(action)
            step = self._told(before, move, reward, self.seen, outcome)
            if hooks.won and outcome != Outcome.PLAYING:
                step = step._replace(won=check_won(hooks.won(step)))
                outcome = judged(outcome, step.won)
            if hooks.reward:
                own = check_reward(hooks.reward(step), "The reward function")
                reward = own if hooks.weight is None else reward + hooks.weight * own
        return state, reward, outcome

    def follow(self, script: int, rng: Rng) -> int:
        hooks = self.hooks
        if not hooks.policy:
            return int(self.inner.follow(script, rng))
        if hooks.epsilon > 0 and rng.random() < hooks.epsilon:
            return random_action(self.legal, rng)
        answer, actions = hooks.policy(self.seen), hooks.base.actions
        try:
            action: Any = actions.encode(answer) if actions else as_scalar(answer)
        except ValueError:
            action = None
        if is_index(action, len(self.legal)) and self.legal[int(action)]:
            return int(action)
        allowed = listed(str(actions.decode(a) if actions else a) for a in self.legal.nonzero()[0])
        raise InputError(
            f"The policy returned {answer!r} for {self.seen!r}. It must return {allowed}."
        )

    def _told(self, before: Any, action: Any, reward: float, after: Any, outcome: Outcome) -> Step:
        ended, won = has_ended(outcome), bool(is_win(outcome))
        allowed = tuple(self.legal.nonzero()[0].tolist())
        return Step(before, action, float(reward), after, ended, won, allowed)

    def _update(self, step: Step) -> None:
        hooks: Any = self.hooks
        hooks.visits[step.state, step.action] += 1
        answer = hooks.update(hooks.q, step)
        if answer is not None and answer is not hooks.q:
            raise TypeError(
                "The update rule returned a value, which would be lost. Change the table in "
                "place instead: q[step.state, step.action] = ..."
            )

    def _arrive(self, state: int, outcome: Outcome) -> int:
        hooks = self.hooks
        if hooks.q is not None:
            self.seen = int(state)
            if outcome == Outcome.PLAYING and np.isnan(hooks.q[state].sum()):
                raise InputError(
                    f"The update rule left NaN in row {state} of the table. Values that grow "
                    "without limit end this way: check the sign of the error and the step size."
                )
            return state
        self.seen = hooks.base.observation(self.core, state)
        own = hooks.state(self.seen) if hooks.state else state
        if not is_index(number := as_scalar(own), self.n_states):
            raise InputError(
                f"The state function returned {own!r} for {self.seen!r}. With n_states = "
                f"{self.n_states}, it must return a whole number from 0 to {self.n_states - 1}."
            )
        if hooks.examples is not None:
            hooks.examples.setdefault(int(number), self.seen)
        return int(number)
