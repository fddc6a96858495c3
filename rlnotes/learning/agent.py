"""An agent with a table: it chooses actions, and makes each update when it is due. Compiled."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile.jit import compiled, place
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.choices import best_action, best_value, epsilon_greedy
from rlnotes.learning.game import MAX_STEPS, Outcome, Spec, has_ended
from rlnotes.learning.learners import (
    DoubleQLearning,
    ExpectedSarsa,
    Learner,
    QLearning,
    Sarsa,
    double_q_target,
    expected_sarsa_target,
    q_learning_target,
    sarsa_target,
    update,
)
from rlnotes.learning.schedules import PerVisit, per_episode

UNDECIDED = -1
NO_MOVE = -2  # a policy rules out every legal action, by a value of minus infinity
Q_LEARNING, SARSA, EXPECTED_SARSA, DOUBLE_Q, NO_LEARNING = range(5)
_LEARNERS = QLearning, Sarsa, ExpectedSarsa, DoubleQLearning  # in the same order


class Transition(NamedTuple):
    """One action and what came of it."""

    episode: int
    time: int  # counted from 0 in each episode
    state: int
    action: int
    reward: float
    next_state: int
    outcome: Outcome


@compiled
class Agent(NamedTuple):
    """An epsilon-greedy player with a table of values, which `rule` says how to improve."""

    q: Floats
    epsilon: Floats  # for each episode
    random_ties: bool = True
    masked: bool = True  # whether some action is ever not allowed
    rule: int = NO_LEARNING
    visits: Ints = np.zeros((0, 0), np.int64)
    alpha: Floats = np.zeros(0)  # for each episode; the floor, if visit_power is above 0
    visit_power: float = 0.0
    gamma: float = 1.0
    pair: Floats = np.zeros((0, 0, 0))  # the two tables of Double Q-learning, whose mean is `q`
    n_steps: int = 1
    # The episode so far, for targets of more than one step:
    states: Ints = np.zeros(0, np.int64)
    actions: Ints = np.zeros(0, np.int64)
    rewards: Floats = np.zeros(0)

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        values, epsilon = self.q[place(state)], self.epsilon[place(episode)]
        if self.allows_all():
            return epsilon_greedy(values, None, epsilon, self.random_ties, rng)
        action = epsilon_greedy(values, legal, epsilon, self.random_ties, rng)
        if self.follows(NO_LEARNING) and values[place(action)] == -np.inf:
            return NO_MOVE if best_value(values, legal) == -np.inf else action
        return action

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        """Learn from a step. Return the next action if that took choosing it, or UNDECIDED."""
        if self.follows(NO_LEARNING):
            return UNDECIDED
        goes_on, next_action = not has_ended(step.outcome), UNDECIDED
        if self.follows(SARSA) and goes_on:
            next_action = self.choose(step.episode, step.next_state, legal, rng)

        if self.is_basic() or self.n_steps == 1:
            self.improve(step, self.gamma if goes_on else 0.0, next_action, legal, rng)
            return next_action

        # A step waits until it has n rewards, and is then learned from as one long stride.
        now = step.time
        self.states[now], self.actions[now] = step.state, step.action
        self.rewards[now] = step.reward
        oldest = now + 1 - self.n_steps
        if step.outcome == Outcome.PLAYING:
            if oldest >= 0:
                gain, discount = 0.0, 1.0
                for time in range(oldest, now + 1):
                    gain += discount * self.rewards[time]
                    discount *= self.gamma
                self.improve(self.stride(oldest, gain, step), discount, next_action, legal, rng)
            return next_action

        oldest = max(oldest, 0)  # no more rewards will come, so every waiting step is due
        for time in range(now - 1, oldest - 1, -1):
            self.rewards[time] += self.gamma * self.rewards[time + 1]
        for time in range(oldest, now + 1):
            discount = self.gamma ** float(now + 1 - time) if goes_on else 0.0
            stride = self.stride(time, self.rewards[time], step)
            self.improve(stride, discount, next_action, legal, rng)
        return next_action

    def stride(self, time: int, gain: float, last: Transition) -> Transition:
        """The steps from `time` to the `last`, as one that pays `gain`."""
        state, action = self.states[time], self.actions[time]
        return Transition(last.episode, time, state, action, gain, last.next_state, last.outcome)

    def improve(
        self, step: Transition, discount: float, next_action: int, legal: Flags, rng: Rng
    ) -> None:
        """Make one update. A `discount` of 0 leaves the next state out of its target."""
        state, action, reward = place(step.state), place(step.action), step.reward
        self.visits[state, action] += 1
        alpha = self.alpha[place(step.episode)]
        if not self.is_basic() and self.visit_power > 0:
            alpha = max(alpha, float(self.visits[state, action]) ** -self.visit_power)
        q = other = self.q
        if self.follows(DOUBLE_Q):
            side = int(rng.random() < 0.5)
            q, other = self.pair[side], self.pair[1 - side]

        after = q[place(step.next_state)]
        if discount == 0:
            target = reward
        elif self.follows(Q_LEARNING) and self.allows_all():
            target = q_learning_target(reward, discount, after, None)
        elif self.follows(Q_LEARNING):
            target = q_learning_target(reward, discount, after, legal)
        elif self.follows(SARSA):
            target = sarsa_target(reward, discount, after, next_action)
        elif self.follows(EXPECTED_SARSA):
            epsilon = self.epsilon[step.episode]
            target = expected_sarsa_target(reward, discount, after, legal, epsilon)
        else:
            own_best = best_action(after, legal, self.random_ties, rng)
            target = double_q_target(reward, discount, other[step.next_state], own_best)
        update(q, state, action, target, alpha)

        if self.follows(DOUBLE_Q):
            self.q[state, action] = (q[state, action] + other[state, action]) / 2

    def follows(self, rule: int) -> bool:
        return rule == Q_LEARNING if self.is_basic() else self.rule == rule

    def is_basic(self) -> bool:
        return False

    def allows_all(self) -> bool:
        return self.is_basic() or not self.masked


@compiled
class BasicAgent(Agent):
    """The commonest case: one-step Q-learning at a scheduled rate, with every action legal.

    It has the same code, from which the compiler can drop all the other cases.
    """

    def is_basic(self) -> bool:
        return True


def new_agent(learner: Learner, spec: Spec, episodes: int) -> Agent:
    """The learner with an empty table."""
    rule = next(number for number, kind in enumerate(_LEARNERS) if isinstance(learner, kind))
    q = np.full((spec.n_states, spec.n_actions), learner.initial)
    alpha: Any = learner.alpha
    alpha, power = (alpha.floor, alpha.power) if isinstance(alpha, PerVisit) else (alpha, 0.0)
    n_steps = MAX_STEPS if learner.n_steps == "episode" else learner.n_steps
    remembered = spec.max_steps if n_steps > 1 else 0
    is_basic = (rule, n_steps, power) == (Q_LEARNING, 1, 0) and spec.light and not spec.masked
    return (BasicAgent if is_basic else Agent)(
        q=q,
        epsilon=per_episode("epsilon", learner.epsilon, episodes),
        random_ties=learner.ties == "random",
        masked=spec.masked,
        rule=rule,
        visits=np.zeros(q.shape, np.int64),
        alpha=per_episode("alpha", alpha, episodes),
        visit_power=power,
        gamma=learner.gamma,
        pair=np.stack([q, q]) if rule == DOUBLE_Q else np.zeros((0, 0, 0)),
        n_steps=n_steps,
        states=np.empty(remembered, np.int64),
        actions=np.empty(remembered, np.int64),
        rewards=np.empty(remembered),
    )
