"""The learners' settings. What they do at each step is in agent.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from rlnotes._support.checks import Amount, Settings, Share, whole
from rlnotes.learning.agent import Agent, Rule, new_agent, specialised
from rlnotes.learning.game import MAX_STEPS, Spec
from rlnotes.learning.schedules import Decay, PerVisit, per_episode

Schedule = Annotated[
    Callable[[int], float],
    Field(description="a schedule (Decay, Linear or any function of the episode number)"),
]
STUDY_EPSILON = Decay()


@dataclass(frozen=True, kw_only=True, repr=False)
class Learner(Settings):
    """The settings that all tabular learners share.

    alpha: the learning rate: a number, a schedule or `PerVisit`.
    gamma: the discount for each step.
    epsilon: the chance of a random action: a number or a schedule.
    n_steps: how many real rewards a target holds before it turns to the table.
        "episode" waits for all of them, which is Monte Carlo learning.
    initial: the value that every action starts with.
    ties: whether a "random" one or the "first" of several best actions is taken.
    """

    _rule: ClassVar[Rule]

    alpha: Share | Schedule | PerVisit = 0.1
    gamma: Share = 0.99
    epsilon: Share | Schedule = STUDY_EPSILON
    n_steps: Annotated[int, whole(1, MAX_STEPS)] | Literal["episode"] = 1
    initial: Amount = 0.0
    ties: Literal["random", "first"] = "random"

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if name == "alpha" and isinstance(value, PerVisit):
            return value
        if isinstance(value, type):
            raise TypeError(f"{name} is the class {value.__name__}. Write {value.__name__}().")
        return super()._checked(name, value, kind)

    def _agent(self, spec: Spec, episodes: int) -> Agent:
        alpha: Any = self.alpha
        power = 0.0
        if isinstance(self.alpha, PerVisit):
            alpha, power = self.alpha.floor, self.alpha.power
        agent = new_agent(
            np.full((spec.n_states, spec.n_actions), self.initial),
            rule=self._rule,
            epsilon=per_episode("epsilon", self.epsilon, episodes),
            random_ties=self.ties == "random",
            alpha=per_episode("alpha", alpha, episodes),
            visit_power=power,
            gamma=self.gamma,
            n_steps=MAX_STEPS if self.n_steps == "episode" else self.n_steps,
            max_steps=spec.max_steps,
        )
        return specialised(agent) if spec.light and not spec.masked else agent


@dataclass(frozen=True, kw_only=True, repr=False)
class QLearning(Learner):
    """Values the next state by its best legal action.

    With `n_steps` above 1 the rewards on the way are used as they came, exploration included.
    """

    _rule = Rule.Q_LEARNING


@dataclass(frozen=True, kw_only=True, repr=False)
class Sarsa(Learner):
    """Values the next state by the action that it really takes there."""

    _rule = Rule.SARSA


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpectedSarsa(Learner):
    """Values the next state by the average over the actions that it might take there."""

    _rule = Rule.EXPECTED_SARSA


@dataclass(frozen=True, kw_only=True, repr=False)
class DoubleQLearning(Learner):
    """Keeps two tables: one picks the best next action, and the other says what it is worth."""

    _rule = Rule.DOUBLE_Q


for _learner in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning):  # so that help() is whole
    _learner.__doc__ = f"{_learner.__doc__}\n\n    {Learner.__doc__}"
