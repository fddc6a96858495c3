"""The learners: their settings, how they explore, their targets, and the update.

They all make the same update, and differ only in its target. `Agent.td_update`, near the end,
is where the test for an ending, the target and the update meet.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from rlnotes._compile.jit import compiled, helper, unsigned
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import Amount, InputError, Settings, Share, check, number, whole
from rlnotes.learning.game import MAX_STEPS, Outcome, Spec, as_scalar, has_ended

# Schedules, by which the exploration rate and the step size change during training.


@dataclass(frozen=True, kw_only=True, repr=False)
class Decay(Settings):
    """Begins at `start`, is multiplied by `rate` after each episode, and stops at `floor`."""

    start: Share = 1.0
    rate: Share = 0.995
    floor: Share = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.floor > self.start:
            raise InputError(f"floor ({self.floor}) must be at most start ({self.start}).")

    def __call__(self, episode: Any) -> Any:
        return np.maximum(self.start * self.rate ** np.asarray(episode), self.floor)


@dataclass(frozen=True, kw_only=True, repr=False)
class Linear(Settings):
    """Moves evenly from `start` to `end` over so many `episodes`, then stays there."""

    start: Share = 1.0
    end: Share = 0.01
    episodes: Annotated[int, whole(1, 1_000_000_000)] = 1000

    def __call__(self, episode: Any) -> Any:
        return np.interp(episode, [0, self.episodes], [self.start, self.end])


@dataclass(frozen=True, kw_only=True, repr=False)
class PerVisit(Settings):
    """A step size of 1 / n**power for the nth update of a value, and at least `floor`.

    A power of 1 makes each value the plain average of its targets.
    """

    power: Annotated[float, number(0, 1, above=True)] = 0.7
    floor: Share = 0.0


def per_episode(name: str, schedule: float | Callable[[int], float], episodes: int) -> Floats:
    """The schedule's value in each episode."""
    if type(schedule) is Decay:  # powers are slow, so work out only those above the floor
        values, decaying = np.full(episodes, schedule.floor), 256
        while decaying < episodes and schedule(decaying) > schedule.floor:
            decaying += decaying // 2
        values[:decaying] = schedule(np.arange(min(decaying, episodes)))
        return values
    if isinstance(schedule, Decay | Linear):
        return np.asarray(schedule(np.arange(episodes)), np.float64)
    if callable(schedule):
        given = (
            check(f"{name} in episode {n}", as_scalar(schedule(n)), Share) for n in range(episodes)
        )
        return np.fromiter(given, np.float64, episodes)
    return np.full(episodes, float(schedule))


# The learners' settings.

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
        "episode" waits for all of them, as `MonteCarlo` does.
    initial: the value that every action starts with.
    ties: whether a "random" one or the "first" of several best actions is taken.
    """

    alpha: Share | Schedule | PerVisit = 0.1
    gamma: Share = 0.99
    epsilon: Share | Schedule = DEFAULT_EPSILON
    n_steps: Annotated[int, whole(1, MAX_STEPS)] | Literal["episode"] = 1
    initial: Amount = 0.0
    ties: Literal["random", "first"] = "random"

    def _checked(self, name: str, value: object, kind: Any) -> object:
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


@dataclass(frozen=True, kw_only=True, repr=False)
class MonteCarlo(QLearning):
    """Every-visit Monte Carlo control. It waits for the episode's end, and learns from the return:

        target = rewards[t] + gamma * rewards[t + 1] + gamma**2 * rewards[t + 2] + ...

    If a time limit cuts the episode short, the last state's best value stands for the rest. So this
    is `QLearning` with the longest `n_steps`, and `replace(n_steps=1)` gives a `QLearning`.
    """

    n_steps: Literal["episode"] = "episode"

    def replace(self, **changes: Any) -> Any:
        return with_usual_name(QLearning(**vars(self) | changes))


def with_usual_name(learner: Learner) -> Learner:
    """The same learner, as a `MonteCarlo` if that is what it is."""
    is_monte_carlo = isinstance(learner, QLearning) and learner.n_steps == "episode"
    return MonteCarlo(**vars(learner)) if is_monte_carlo else learner


# So that help() is whole:
for _learner in (QLearning, Sarsa, ExpectedSarsa, DoubleQLearning, MonteCarlo):
    _learner.__doc__ = f"{_learner.__doc__}\n\n    {Learner.__doc__}"


# Exploration. `values` is one state's row of the table, and `legal` is its action mask. A mask of
# None allows every action, and compiles to faster code.


@helper
def epsilon_greedy(
    values: Floats, legal: Flags | None, epsilon: float, random_ties: bool, rng: Rng
) -> int:
    """A random legal action with probability `epsilon`, and otherwise the best one."""
    if epsilon > 0 and rng.random() < epsilon:
        return int(rng.random() * len(values)) if legal is None else random_action(legal, rng)
    return best_action(values, legal, random_ties, rng)


@helper
def random_action(legal: Flags, rng: Rng) -> int:
    n_legal = 0
    for action in range(len(legal)):
        n_legal += int(legal[action])
    skip = int(rng.random() * n_legal)  # how many legal actions come before the chosen one
    if n_legal < len(legal):
        for action in range(len(legal)):
            if legal[action]:
                if skip == 0:
                    return action
                skip -= 1
    return skip


@helper
def sample_action(probabilities: Floats, legal: Flags, rng: Rng) -> int:
    """A legal action, drawn in proportion to its probability. NO_MOVE if none has any."""
    total = 0.0
    for action in range(len(legal)):
        total += probabilities[action] if legal[action] else 0.0
    left, chosen = rng.random() * total, NO_MOVE
    for action in range(len(legal)):
        if legal[action] and probabilities[action] > 0 and left >= 0:
            left, chosen = left - probabilities[action], action
    return chosen


@helper
def best_action(values: Floats, legal: Flags | None, random_ties: bool, rng: Rng) -> int:
    """The legal action of highest value: the first of several that tie, or a random one of them.

    The processor cannot predict how values compare, so the loops use conditional expressions, `|`
    and `&`, which compile without branches.
    """
    best, n_tied, chosen = -np.inf, 0, 0
    for action in range(len(values)):
        if is_legal(legal, action):
            value = values[unsigned(action)]
            # The first legal action counts as better, even if its value is minus infinity.
            is_better = (value > best) | (legal is not None and n_tied == 0)
            chosen = action if is_better else chosen
            n_tied = 1 if is_better else n_tied + int(value == best)
            best = value if value > best else best
    if n_tied > 1 and random_ties:
        skip = int(rng.random() * n_tied)
        while skip:
            chosen = unsigned(chosen + 1)
            skip -= int(is_legal(legal, chosen) & (values[chosen] == best))
    return chosen


@helper
def best_value(values: Floats, legal: Flags | None) -> float:
    best = values[0] if is_legal(legal, 0) else -np.inf
    for action in range(1, len(values)):
        value = values[unsigned(action)]
        if is_legal(legal, action):
            best = value if value > best else best
    return best


@helper
def is_legal(legal: Flags | None, action: int) -> bool:
    return True if legal is None else bool(legal[unsigned(action)])


# The update, and its targets. A target is the reward, plus `gamma` times what the next state seems
# to be worth. `after` is that state's row of the table.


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
    total, n_legal = 0.0, 0
    for action in range(len(after)):
        if is_legal(legal, action):
            total += after[action]
            n_legal += 1
    greedy, exploring = (1 - epsilon) * best_value(after, legal), epsilon * total / n_legal
    return reward + gamma * (greedy + exploring)


@helper
def double_q_target(reward: float, gamma: float, other_after: Floats, own_best: int) -> float:
    """One table picks the best next action, and the other says what it is worth."""
    return reward + gamma * float(other_after[own_best])


# The agent, which holds a table and applies all of the above to it.

UNDECIDED = -1  # in place of an action that has not been chosen yet
NO_MOVE = -2  # in place of an action, if a policy rules out every legal one
Q_LEARNING, SARSA, EXPECTED_SARSA, DOUBLE_Q, NO_LEARNING = range(5)
_ALGORITHMS = {
    QLearning: Q_LEARNING,
    Sarsa: SARSA,
    ExpectedSarsa: EXPECTED_SARSA,
    DoubleQLearning: DOUBLE_Q,
}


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
    """An epsilon-greedy agent with a table of action values. By default it does not learn."""

    q: Floats
    epsilon: Floats  # for each episode
    random_ties: bool = True
    masked: bool = True  # whether some action is ever not allowed
    stochastic: bool = False  # whether `q` holds probabilities, by which it draws its actions
    algorithm: int = NO_LEARNING
    visits: Ints = np.zeros((0, 0), np.int64)
    alpha: Floats = np.zeros(0)  # for each episode; the floor, if `visit_power` is above 0
    visit_power: float = 0.0  # the power of `PerVisit`
    gamma: float = 1.0
    double_q: Floats = np.zeros((0, 0, 0))  # the two tables of Double Q-learning; `q` is their mean
    n_steps: int = 1
    # The episode so far, for targets of more than one step:
    states: Ints = np.zeros(0, np.int64)
    actions: Ints = np.zeros(0, np.int64)
    rewards: Floats = np.zeros(0)

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        values, epsilon = self.q[unsigned(state)], self.epsilon[unsigned(episode)]
        if self.uses(NO_LEARNING) and self.stochastic:
            explores = epsilon > 0 and rng.random() < epsilon
            return random_action(legal, rng) if explores else sample_action(values, legal, rng)
        if self.allows_all():
            return epsilon_greedy(values, None, epsilon, self.random_ties, rng)
        action = epsilon_greedy(values, legal, epsilon, self.random_ties, rng)
        if self.uses(NO_LEARNING) and values[unsigned(action)] == -np.inf:
            return NO_MOVE if best_value(values, legal) == -np.inf else action
        return action

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        """Learn from a step, after which the `legal` actions are allowed.

        Return the next action if the target needed it, as SARSA's does, and otherwise UNDECIDED.
        """
        if self.uses(NO_LEARNING):
            return UNDECIDED
        next_action = UNDECIDED
        if self.uses(SARSA) and not has_ended(step.outcome):
            next_action = self.choose(step.episode, step.next_state, legal, rng)
        if self.is_basic() or self.n_steps == 1:
            self.td_update(step, self.gamma, next_action, legal, rng)
        else:
            for time in self.due_steps(step):
                long_step, discount = self.n_step_transition(time, step)
                self.td_update(long_step, discount, next_action, legal, rng)
        return next_action

    def td_update(
        self, step: Transition, discount: float, next_action: int, legal: Flags, rng: Rng
    ) -> None:
        """Move the value of the step's action towards its target."""
        state, action, reward = unsigned(step.state), unsigned(step.action), step.reward
        self.visits[state, action] += 1
        alpha = self.step_size(step.episode, state, action)
        q = other = self.q
        if self.uses(DOUBLE_Q):
            side = int(rng.random() < 0.5)
            q, other = self.double_q[side], self.double_q[1 - side]

        after = q[unsigned(step.next_state)]
        if has_ended(step.outcome) or discount == 0:  # the next state counts for nothing
            target = reward
        elif self.uses(Q_LEARNING) and self.allows_all():
            target = q_learning_target(reward, discount, after, None)
        elif self.uses(Q_LEARNING):
            target = q_learning_target(reward, discount, after, legal)
        elif self.uses(SARSA):
            target = sarsa_target(reward, discount, after, next_action)
        elif self.uses(EXPECTED_SARSA):
            epsilon = self.epsilon[step.episode]
            target = expected_sarsa_target(reward, discount, after, legal, epsilon)
        else:
            own_best = best_action(after, legal, self.random_ties, rng)
            target = double_q_target(reward, discount, other[step.next_state], own_best)
        update(q, state, action, target, alpha)

        if self.uses(DOUBLE_Q):
            self.q[state, action] = (q[state, action] + other[state, action]) / 2

    def step_size(self, episode: int, state: int, action: int) -> float:
        alpha: float = self.alpha[unsigned(episode)]
        if not self.is_basic() and self.visit_power > 0:
            return max(alpha, float(self.visits[state, action]) ** -self.visit_power)
        return alpha

    def due_steps(self, last: Transition) -> range:
        """Store a step, and return the times of the stored steps that can now be learned from:
        the one that has its n rewards, or all that are waiting if the episode is over."""
        now = last.time
        self.states[now], self.actions[now] = last.state, last.action
        self.rewards[now] = last.reward
        oldest = now + 1 - self.n_steps
        if last.outcome == Outcome.PLAYING:
            return range(max(oldest, 0), oldest + 1)
        # Turn each waiting reward into its return, in one pass, however long the episode was.
        for time in range(now - 1, max(oldest, 0) - 1, -1):
            self.rewards[time] += self.gamma * self.rewards[time + 1]
        return range(max(oldest, 0), now + 1)

    def n_step_transition(self, time: int, last: Transition) -> tuple[Transition, float]:
        """The steps from `time` to the `last` as one transition, whose reward is their discounted
        sum; and the discount of the state that it leads to."""
        if last.outcome == Outcome.PLAYING:
            total, discount = 0.0, 1.0
            for later in range(time, last.time + 1):
                total += discount * self.rewards[later]
                discount *= self.gamma
        elif has_ended(last.outcome):
            total, discount = self.rewards[time], 0.0
        else:
            total, discount = self.rewards[time], self.gamma ** float(last.time + 1 - time)
        state, action = self.states[time], self.actions[time]
        step = Transition(last.episode, time, state, action, total, last.next_state, last.outcome)
        return step, discount

    # For a `BasicAgent` these three are constants, so the compiler drops the other branches.
    def uses(self, algorithm: int) -> bool:
        return algorithm == (Q_LEARNING if self.is_basic() else self.algorithm)

    def allows_all(self) -> bool:
        return self.is_basic() or not self.masked

    def is_basic(self) -> bool:
        return False


@compiled
class BasicAgent(Agent):
    """The commonest case: one-step Q-learning at a scheduled rate, with every action legal.

    It has the same code, from which the compiler can drop all the other cases. That pays on a
    table of transitions, whose own steps take next to no time.
    """

    def is_basic(self) -> bool:
        return True


def new_agent(learner: Learner, spec: Spec, episodes: int) -> Agent:
    """An agent with the learner's settings and an empty table."""
    algorithm = next(code for cls, code in _ALGORITHMS.items() if isinstance(learner, cls))
    q = np.full((spec.n_states, spec.n_actions), learner.initial)
    alpha, visit_power = learner.alpha, 0.0
    if isinstance(alpha, PerVisit):
        visit_power = alpha.power
        alpha = alpha.floor
    n_steps = MAX_STEPS if learner.n_steps == "episode" else learner.n_steps
    stored_steps = spec.max_steps if n_steps > 1 else 0
    is_basic = algorithm == Q_LEARNING and n_steps == 1 and visit_power == 0 and not spec.masked
    agent_class = BasicAgent if is_basic and spec.table else Agent
    return agent_class(
        q=q,
        epsilon=per_episode("epsilon", learner.epsilon, episodes),
        random_ties=learner.ties == "random",
        masked=spec.masked,
        algorithm=algorithm,
        visits=np.zeros(q.shape, np.int64),
        alpha=per_episode("alpha", alpha, episodes),
        visit_power=visit_power,
        gamma=learner.gamma,
        double_q=np.stack([q, q]) if algorithm == DOUBLE_Q else np.zeros((0, 0, 0)),
        n_steps=n_steps,
        states=np.empty(stored_steps, np.int64),
        actions=np.empty(stored_steps, np.int64),
        rewards=np.empty(stored_steps),
    )
