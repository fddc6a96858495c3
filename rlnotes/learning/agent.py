"""How a tabular agent picks an action and learns from a step. Compiled."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rlnotes._support.jit import compiled, helper, place
from rlnotes.learning.game import Flags, Floats, Ints, Outcome, Rng

UNDECIDED = -1


class Rule(IntEnum):
    NONE = 0  # plays, and learns nothing
    Q_LEARNING = 1
    SARSA = 2
    EXPECTED_SARSA = 3
    DOUBLE_Q = 4


@helper
def best_value(values: Floats, legal: Flags, all_legal: bool) -> float:
    best = values[0] if all_legal or legal[0] else -np.inf
    for action in range(1, len(values)):
        value = values[place(action)]
        if all_legal or legal[place(action)]:
            best = value if value > best else best
    return best


@helper
def best_action(values: Floats, legal: Flags, all_legal: bool, random_ties: bool, rng: Rng) -> int:
    best, tied, found = -np.inf, 0, 0
    for action in range(len(values)):
        if all_legal or legal[place(action)]:
            value = values[place(action)]
            better = (value > best) | (not all_legal and tied == 0)
            found = action if better else found
            tied = 1 if better else tied + int(value == best)
            best = value if value > best else best
    if tied > 1 and random_ties:
        skip = int(rng.random() * tied)
        while skip:
            found = place(found + 1)
            skip -= int((all_legal or legal[found]) & (values[found] == best))
    return found


@helper
def random_action(legal: Flags, rng: Rng) -> int:
    count = 0
    for action in range(len(legal)):
        count += int(legal[action])
    skip = int(rng.random() * count)
    if count < len(legal):
        for action in range(len(legal)):
            if legal[action]:
                if skip == 0:
                    return action
                skip -= 1
    return skip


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
    visits: Ints
    pair: Floats  # the two tables of Double Q-learning, whose mean is `q`
    rule: int
    epsilon: Floats  # for each episode
    random_ties: bool
    alpha: Floats  # for each episode; the floor, if visit_power is above 0
    visit_power: float
    gamma: float
    n_steps: int
    # The episode so far, for targets of more than one step:
    states: Ints
    actions: Ints
    rewards: Floats

    def is_basic(self) -> bool:
        """Whether it is known, when compiling, to be a `BasicAgent`."""
        return False

    def follows(self, rule: Rule) -> bool:
        return rule == Rule.Q_LEARNING if self.is_basic() else self.rule == rule

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        epsilon = self.epsilon[place(episode)]
        if epsilon > 0 and rng.random() < epsilon:
            return int(rng.random() * len(legal)) if self.is_basic() else random_action(legal, rng)
        return best_action(self.q[place(state)], legal, self.is_basic(), self.random_ties, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        """Learn from a step. Return the next action if that took choosing it, or UNDECIDED."""
        if self.follows(Rule.NONE):
            return UNDECIDED
        next_action = UNDECIDED
        goes_on = step.outcome == Outcome.PLAYING or step.outcome == Outcome.CUT
        if self.follows(Rule.SARSA) and goes_on:
            next_action = self.choose(step.episode, step.next_state, legal, rng)

        if self.is_basic() or self.n_steps == 1:
            discount = self.gamma if goes_on else 0.0
            self.update(
                step.state, step.action, step.reward, discount, step, next_action, legal, rng
            )
            return next_action

        now = step.time
        self.states[now], self.actions[now] = step.state, step.action
        self.rewards[now] = step.reward
        oldest = now + 1 - self.n_steps
        if step.outcome == Outcome.PLAYING:  # only the oldest step has its n rewards
            if oldest >= 0:
                gain, discount = 0.0, 1.0
                for time in range(oldest, now + 1):
                    gain += discount * self.rewards[time]
                    discount *= self.gamma
                state, action = self.states[oldest], self.actions[oldest]
                self.update(state, action, gain, discount, step, next_action, legal, rng)
            return next_action

        oldest = max(oldest, 0)  # no more rewards will come, so every waiting step is due
        for time in range(now - 1, oldest - 1, -1):
            self.rewards[time] += self.gamma * self.rewards[time + 1]
        for time in range(oldest, now + 1):
            discount = self.gamma ** float(now + 1 - time) if goes_on else 0.0
            state, action, gain = self.states[time], self.actions[time], self.rewards[time]
            self.update(state, action, gain, discount, step, next_action, legal, rng)
        return next_action

    def update(
        self,
        state: int,
        action: int,
        gain: float,
        discount: float,
        step: Transition,
        next_action: int,
        legal: Flags,
        rng: Rng,
    ) -> None:
        """Move one value toward `gain` plus the discounted value of the state after `step`."""
        state, action = place(state), place(action)
        self.visits[state, action] += 1
        alpha = self.alpha[place(step.episode)]
        if not self.is_basic() and self.visit_power > 0:
            alpha = max(alpha, float(self.visits[state, action]) ** -self.visit_power)

        if self.follows(Rule.DOUBLE_Q):
            side = int(rng.random() < 0.5)
            own, other = self.pair[side], self.pair[1 - side]
            target = gain
            if discount > 0:
                pick = best_action(own[step.next_state], legal, False, self.random_ties, rng)
                target += discount * other[step.next_state, pick]
            own[state, action] += alpha * (target - own[state, action])
            self.q[state, action] = (own[state, action] + other[state, action]) / 2
        else:
            target = gain
            if discount > 0:
                target += discount * self.next_value(step, next_action, legal)
            self.q[state, action] += alpha * (target - self.q[state, action])

    def next_value(self, step: Transition, next_action: int, legal: Flags) -> float:
        if self.follows(Rule.SARSA):
            return float(self.q[step.next_state, next_action])
        best = best_value(self.q[place(step.next_state)], legal, self.is_basic())
        if self.follows(Rule.Q_LEARNING):
            return best
        total, count = 0.0, 0
        for action in range(len(legal)):
            if legal[action]:
                total += self.q[step.next_state, action]
                count += 1
        epsilon = float(self.epsilon[step.episode])
        return (1 - epsilon) * best + epsilon * total / count


@compiled
class BasicAgent(Agent):
    """The commonest case: one-step Q-learning at a scheduled rate, with every action legal.

    It has the same code, from which the compiler can drop all the other cases.
    """

    def is_basic(self) -> bool:
        return True


def specialised(agent: Agent) -> Agent:
    """The agent as a `BasicAgent`, if it is one, for a game in which every action is legal."""
    basic = (agent.rule, agent.n_steps, agent.visit_power) == (Rule.Q_LEARNING, 1, 0)
    return BasicAgent(*agent) if basic else agent


def new_agent(
    q: Floats,
    *,
    epsilon: Floats,
    random_ties: bool = True,
    rule: Rule = Rule.NONE,
    alpha: Floats | None = None,
    visit_power: float = 0.0,
    gamma: float = 1.0,
    n_steps: int = 1,
    max_steps: int = 0,
) -> Agent:
    """An agent whose fields always have the same types, so that it is compiled only once."""
    remembered = max_steps if n_steps > 1 else 0
    return Agent(
        q=np.require(q, np.float64, ["C", "W", "E"]),
        visits=np.zeros((0, 0) if rule == Rule.NONE else q.shape, np.int64),
        pair=np.stack([q, q]) if rule == Rule.DOUBLE_Q else np.zeros((0, 0, 0)),
        rule=int(rule),
        epsilon=epsilon,
        random_ties=random_ties,
        alpha=np.zeros(0) if alpha is None else alpha,
        visit_power=visit_power,
        gamma=gamma,
        n_steps=n_steps,
        states=np.empty(remembered, np.int64),
        actions=np.empty(remembered, np.int64),
        rewards=np.empty(remembered),
    )
