"""What the checks share: seeded random cases, right answers, and ways to watch an answer."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes import QLearning, Step, customise, evaluate, evaluate_many, train_many
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Floats
from rlnotes.exercises import Wrong
from rlnotes.learning.own_learners import as_table
from rlnotes.rpg import Battle

Transitions = list[list[list[tuple[float, int, float, bool]]]]
GOOD_STATE = ("hero", "mp", "weakest", "buff")


def seeded(count: int) -> list[Rng]:
    """A generator for each of `count` cases, the same on every run."""
    return np.random.default_rng(2718).spawn(count)


def random_transitions(rng: Rng, ending: float = 0.2) -> Transitions:
    """`P` for a game of 3 to 6 states and 2 to 5 actions, with rewards of both signs.

    Any move ends the game with probability `ending`, in a state that has values of its own.
    """
    states, actions = int(rng.integers(3, 7)), int(rng.integers(2, 6))

    def outcomes() -> list[tuple[float, int, float, bool]]:
        share = round(rng.uniform(0.1, 0.9), 1)
        chances = [(1 - ending) * share, (1 - ending) * (1 - share), ending]
        return [
            (p, int(rng.integers(states)), round(rng.normal(0, 3), 1), place == 2)
            for place, p in enumerate(chances)
        ]

    return [[outcomes() for _ in range(actions)] for _ in range(states)]


def exact_q(P: Transitions, gamma: float, policy: Any = None) -> Floats:
    """A policy's action values, or else the optimal ones. Minus infinity where P has no action."""
    states = np.arange(len(P))
    rewards = np.full((len(P), max(map(len, P))), -np.inf)
    onward = np.zeros((*rewards.shape, len(P)))
    for state, actions in enumerate(P):
        for action, outcomes in enumerate(actions):
            rewards[state, action] = sum(p * reward for p, _, reward, _ in outcomes)
            for p, after, _, done in outcomes:
                onward[state, action, after] += 0 if done else gamma * p
    q = rewards
    for _ in range(400):
        q = rewards + onward @ (q.max(axis=1) if policy is None else q[states, policy])
    return q


def action_shares(row: Floats, epsilon: float) -> Floats:
    """How often epsilon-greedy takes each action, with ties shared."""
    best = row == row.max()
    return np.asarray(epsilon / len(row) + (1 - epsilon) * best / best.sum())


def learned_on(battle: Battle, seeds: range, tests: int, details: bool = False) -> Any:
    """The mean results of the default learner, with so many test battles for each seed."""
    runs = train_many(battle, QLearning(), seeds=seeds, progress=False)
    return evaluate_many(battle, runs, episodes=tests, details=details, progress=False).mean()


def real_moves(battle: Battle, policy: str, episodes: int) -> list[Step]:
    steps: list[Step] = []

    def note(step: Step) -> float:
        steps.append(step)
        return 0.0

    aside = io.StringIO()  # for the notice that `note` runs as Python, which is not the reader's
    with contextlib.redirect_stdout(aside), contextlib.redirect_stderr(aside):
        evaluate(customise(battle, reward=note), policy, episodes=episodes)
    return steps


class Watched:
    """A game that keeps its `episodes`, so that a check can learn from the very same moves by the
    right rule and by wrong ones. It stops a learner that would never finish."""

    def __init__(self, game: Any, most_steps: int = 200_000) -> None:
        self._game, self._left, self._state = game, most_steps, 0
        self.n_states, self.n_actions = game.n_states, game.n_actions
        self.max_steps, self.legal_actions = game.max_steps, game.legal_actions
        self.episodes: list[list[Step]] = []

    @property
    def outcome(self) -> Any:
        return self._game.outcome

    def reset(self, rng: Rng) -> int:
        self.episodes.append([])
        state: int = self._game.reset(rng)
        self._state = state
        return state

    def step(self, action: int, rng: Rng) -> tuple[int, float, bool]:
        self._left -= 1
        if not self.episodes:
            raise Wrong("Begin each episode with state = game.reset(rng).")
        if self._left < 0 or (self.episodes[-1] and self.episodes[-1][-1].done):
            raise Wrong("Your episodes do not end. Stop when done, and reset for the next one.")
        state, reward, done = self._game.step(action, rng)
        legal = tuple(self.legal_actions())
        self.episodes[-1].append(Step(self._state, int(action), reward, state, done, legal=legal))
        self._state = state
        return state, reward, done


def table_in(answer: Any, game: Any) -> Floats:
    """A learner's action values, in any form that `OwnLoop` takes."""
    with contextlib.suppress(TypeError):
        if (q := as_table(answer, game.n_states, game.n_actions)).ndim == 2:
            return q
    raise Wrong("Return the table, with a row for each state and a column for each action.")


def repeatable(work: Callable[[Rng], Any]) -> None:
    """Raise `Wrong` unless the same seed gives the same numbers twice."""
    first, second = (np.asarray(work(np.random.default_rng(1))) for _ in range(2))
    if first.shape != second.shape or (first != second)[first == first].any():
        raise Wrong(
            "The same seed gave two different results. Draw every random number from `rng`, "
            "not from np.random or random."
        )
