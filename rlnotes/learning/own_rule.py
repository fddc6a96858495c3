"""A learner whose update is the user's own function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from rlnotes._support.checks import Amount, Settings, Share
from rlnotes.learning.agent import UNDECIDED, Transition, new_agent
from rlnotes.learning.game import Flags, Floats, Rng, Spec, Step, told
from rlnotes.learning.learners import STUDY_EPSILON, Schedule
from rlnotes.learning.schedules import per_episode


@dataclass(frozen=True, kw_only=True, repr=False)
class OwnRule(Settings):
    """Explores as the other learners do, and calls `update(q, step)` after each move.

    `update` changes the table `q` in place; `step` is a `Step`. It runs as plain Python.
    """

    update: Annotated[Callable[[Floats, Step], None], Field(description="a function of (q, step)")]
    epsilon: Share | Schedule = STUDY_EPSILON
    initial: Amount = 0.0
    ties: Literal["random", "first"] = "random"

    def _agent(self, spec: Spec, episodes: int) -> "_OwnAgent":
        return _OwnAgent(self, spec, episodes)


class _OwnAgent:
    def __init__(self, rule: OwnRule, spec: Spec, episodes: int) -> None:
        self.update: Callable[[Floats, Step], Any] = rule.update
        self.chooser = new_agent(
            np.full((spec.n_states, spec.n_actions), rule.initial),
            epsilon=per_episode("epsilon", rule.epsilon, episodes),
            random_ties=rule.ties == "random",
        )
        self.q, self.random_ties = self.chooser.q, self.chooser.random_ties
        self.visits = np.zeros(self.q.shape, np.int64)

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        if np.isnan(self.q[state].sum()):
            raise ValueError(
                f"The update rule left NaN in row {state} of the table. Values that grow without "
                "limit end this way: check the sign of the error and the size of the step."
            )
        return self.chooser.choose(episode, state, legal, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        self.visits[step.state, step.action] += 1
        move = told(step.state, step.action, step.reward, step.next_state, step.outcome, legal)
        answer = self.update(self.q, move)
        if answer is not None and answer is not self.q:
            raise TypeError(
                "The update rule returned a value, which would be lost. Change the table in "
                "place instead: q[step.state, step.action] = ..."
            )
        return UNDECIDED
