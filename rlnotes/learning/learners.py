"""The four learners. They make the same update, and differ only in its target.

A target is the reward, plus `gamma` times what the next state seems to be worth. `after` is that
state's row of the table. When the game has ended there is no next state, and the target is the
reward alone. These functions are the ones that `train` runs, compiled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from rlnotes._compile.jit import helper
from rlnotes._util.rows import Flags, Floats
from rlnotes._util.validation import Amount, Settings, Share, whole
from rlnotes.learning.choices import best_value, mean_value
from rlnotes.learning.game import MAX_STEPS
from rlnotes.learning.schedules import Decay, PerVisit


@helper
def update(q: Floats, state: int, action: int, target: float, alpha: float) -> None:
    """Move one value a share `alpha` of the way to its target."""
    error = target - q[state, action]
    q[state, action] += alpha * error


@helper
def q_learning_target(reward: float, gamma: float, after: Floats, legal: Flags | None) -> float:
    """The next state is worth as much as its best legal action."""
    return reward + gamma * best_value(after, legal)


@helper
def sarsa_target(reward: float, gamma: float, after: Floats, next_action: int) -> float:
    """The next state is worth as much as the action that is really taken there."""
    return reward + gamma * float(after[next_action])


@helper
def expected_sarsa_target(
    reward: float, gamma: float, after: Floats, legal: Flags | None, epsilon: float
) -> float:
    """The next state is worth the average over what an epsilon-greedy agent might do there."""
    greedy, exploring = (1 - epsilon) * best_value(after, legal), mean_value(after, legal, epsilon)
    return reward + gamma * (greedy + exploring)


@helper
def double_q_target(reward: float, gamma: float, other_after: Floats, own_best: int) -> float:
    """One table picks the best next action, and the other says what it is worth."""
    return reward + gamma * float(other_after[own_best])


Schedule = Annotated[
    Callable[[int], float],
    Field(description="a schedule (Decay, Linear or any function of the episode number)"),
]
DEFAULT_EPSILON = Decay()


@dataclass(frozen=True, kw_only=True, repr=False)
class Learner(Settings):
    """The settings that all tabular learners share.

    alpha: the step size: a number, a schedule or `PerVisit`.
    gamma: the discount for each step.
    epsilon: the probability of a random action: a number or a schedule.
    n_steps: how many real rewards a target holds before it turns to the table.
        "episode" waits for all of them, which is Monte Carlo learning.
    initial: the value that every action starts with.
    ties: whether a "random" one or the "first" of several best actions is taken.
    """

    alpha: Share | Schedule | PerVisit = 0.1
    gamma: Share = 0.99
    epsilon: Share | Schedule = DEFAULT_EPSILON
    n_steps: Annotated[int, whole(1, MAX_STEPS)] | Literal["episode"] = 1
    initial: Amount = 0.0
    ties: Literal["random", "first"] = "random"

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if name == "alpha" and isinstance(value, PerVisit):
            return value
        if isinstance(value, type):
            raise TypeError(f"{name} is the class {value.__name__}. Write {value.__name__}().")
        return super()._checked(name, value, kind)


@dataclass(frozen=True, kw_only=True, repr=False)
class QLearning(Learner):
    """Values the next state by its best legal action (`q_learning_target`, in this file):

        target = reward + gamma * max(q[next_state])
        q[state, action] += alpha * (target - q[state, action])

    With `n_steps` above 1 the rewards on the way are used as they came, exploration included.
    """


@dataclass(frozen=True, kw_only=True, repr=False)
class Sarsa(Learner):
    """Values the next state by the action that it really takes there (`sarsa_target`):

    target = reward + gamma * q[next_state, next_action]
    """


@dataclass(frozen=True, kw_only=True, repr=False)
class ExpectedSarsa(Learner):
    """Values the next state by the actions that it might take there (`expected_sarsa_target`):

    target = reward + gamma * ((1 - epsilon) * max(q[next_state]) + epsilon * mean(q[next_state]))
    """


@dataclass(frozen=True, kw_only=True, repr=False)
class DoubleQLearning(Learner):
    """Keeps two tables, and updates one of them, drawn by lot (`double_q_target`):

    target = reward + gamma * other[next_state, argmax(own[next_state])]
    """


for _learner in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning):  # so that help() is whole
    _learner.__doc__ = f"{_learner.__doc__}\n\n    {Learner.__doc__}"
