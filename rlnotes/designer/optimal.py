"""The exact yardstick, for a game whose transitions are known.

The best earner is the optimal policy for the learner's discount, and its score is the expected sum
over an episode. A policy's values are linear in the weights, so each term gets a column of its own.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from rlnotes._compile.kernels import Kernel
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.designer.yardstick import Probe, Weights, Yardstick
from rlnotes.envs.model import Table
from rlnotes.envs.table import TableCore
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.policy import Player
from rlnotes.learning.solver import Bellman, solve_model

MAX_GAMMA = 1 - 1e-6  # so that a loop which pays for ever has a value
_TIE = 1e-11  # actions tie within this share of the terms that their values add up
_DROWNED = 1e6  # a term that pays so many times more than all others hides them in rounding
_PROBE_BUDGET = 400_000_000  # transitions times steps, over the probes on one side of a weight


class _Scoring(NamedTuple):
    """A game with no discount, as rows of states and actions. `first` cuts the next two."""

    score: Floats
    last_score: Floats  # on the step that reaches the time limit
    first: Ints
    next_state: Ints
    probability: Floats


def _least_score(
    game: _Scoring, usable: Flags, sign: float, steps: int, values: Floats, policy: Ints
) -> None:
    """Backward induction: the least expected score over so many steps, by the `usable` actions.
    With a `sign` of -1 it is minus the most. It goes in `values[0]`, and `values[1]` is scratch."""
    n_states, n_actions = usable.shape
    for step in range(steps):
        has_settled, scores = step > 0, game.score if step else game.last_score
        for state in range(n_states):
            values[1, state] = values[0, state]
        for state in range(n_states):
            least = np.inf
            for action in range(n_actions):
                if usable[state, action]:
                    row = state * n_actions + action
                    total = sign * scores[row]
                    for move in range(game.first[row], game.first[row + 1]):
                        total += game.probability[move] * values[1, game.next_state[move]]
                    if total < least:
                        least, policy[state] = total, action
            values[0, state] = least
            has_settled &= abs(least - values[1, state]) <= 1e-15 * abs(least)
        if has_settled:
            return


_compiled_least_score = Kernel(_least_score)


class _Optimum(NamedTuple):
    """An optimal policy's view of each state and action, with a column for each term."""

    advantage: Floats  # over the policy's own action
    size: Floats  # of the terms that were added up to give it
    ties: Flags  # by state and action: those that are as good as any


class Optimal(Yardstick):
    """A reward is safe if the worst of its optimal policies scores about as much as the optimal
    policy of the score itself does, under the same discount.

    is_hidden: whether the game shows its players other states than those of the table.
    """

    tolerance, digits = 0.05, 7

    def __init__(self, table: Table, gamma: float, max_steps: int, is_hidden: bool = False) -> None:
        model, gamma = table.model, min(gamma, MAX_GAMMA)
        self.weights, self._table, self._max_steps = table.weights, table, max_steps
        self.max_probes = max(20, _PROBE_BUDGET // (len(model.pair) * max(max_steps, 200)))
        terminal = np.asarray(~model.allowed.any(axis=1))
        self._bellman = bellman = Bellman(model, gamma, terminal)

        if table.score is not None and table.last_score is not None:
            score, last_score = table.score, table.last_score
        else:
            assert table.wins is not None
            score, last_score = (table.wins & model.done).astype(float), table.wins.astype(float)
        moves = Bellman(model, 1.0, terminal).transitions
        self._scoring = _Scoring(
            bellman.expected(score),
            bellman.expected(last_score),
            moves.indptr.astype(np.int64),
            moves.indices.astype(np.int64),
            moves.data,
        )
        # The score is the last column, with no weight in any reward but the reference's.
        self._amounts = np.column_stack([*map(bellman.expected, [*table.terms.values(), score])])
        self._evaluated: tuple[bytes, Floats, Floats] | None = None

        def start_from(reward: Floats) -> None:
            found = solve_model(dataclasses.replace(model, reward=reward), gamma).policy
            self._policy = np.where(terminal, model.allowed.shape[1], found - model.first_action)

        def player(actions: Ints) -> object:
            actions = np.where(terminal, 0, actions)
            return SeesTheTable(actions) if is_hidden else actions + model.first_action

        self.best_score, _ = self._score(bellman.allowed, worst=False)
        start_from(score)
        paid_the_score = self._optimum(np.eye(len(table.terms) + 1)[-1])
        self.reference, _ = self._score(paid_the_score.ties, worst=False)
        self.winner = player(self._policy)
        start_from(model.reward)
        self.earner_score, actions = self._score(self._optimum(self._vector(self.weights)).ties)
        self.earner = player(actions)

    def _vector(self, weights: Weights) -> Floats:
        return np.array([*(weights[term] for term in self._table.terms), 0.0])

    def _score(self, usable: Flags, worst: bool = True) -> tuple[float, Ints]:
        """The score of the worst or the best player who keeps to some actions, and its first."""
        sign = 1.0 if worst else -1.0
        values, policy = np.zeros((2, len(usable))), np.zeros(len(usable), np.int64)
        _compiled_least_score(self._scoring, usable, sign, self._max_steps, values, policy)
        return float(sign * self._table.start @ values[0]) + 0.0, policy

    def _optimum(self, weights: Floats) -> _Optimum:
        """Policy iteration. It begins at the last optimum, which is seldom far from the next."""
        allowed, policy, seen = self._bellman.allowed, self._policy, set()
        while True:
            advantage, size = self._advantages(policy)
            gain = np.where(allowed, (advantage @ weights).reshape(allowed.shape), -np.inf)
            margin = _TIE * (size @ abs(weights)).reshape(allowed.shape)
            is_better = gain > margin
            if not is_better.any() or policy.tobytes() in seen:  # rounding could go in a circle
                self._policy = policy
                return _Optimum(advantage, size, np.asarray(gain >= -margin))
            seen.add(policy.tobytes())
            best = np.where(is_better, gain, -np.inf).argmax(axis=1)
            policy = np.where(is_better.any(axis=1), best, policy)

    def _advantages(self, policy: Ints) -> tuple[Floats, Floats]:
        if self._evaluated is None or self._evaluated[0] != policy.tobytes():
            bellman, amounts = self._bellman, self._amounts
            values = bellman.evaluate_policy(policy, amounts)
            q = amounts + bellman.transitions @ values
            size = abs(amounts) + bellman.transitions @ abs(values)
            own = bellman.rows(policy).repeat(bellman.allowed.shape[1])
            self._evaluated = policy.tobytes(), q - q[own], size + size[own]
        return self._evaluated[1:]

    def probe(self, weights: Weights, term: str) -> Probe:
        vector, column = self._vector(weights), list(self._table.terms).index(term)
        advantage, size, ties = self._optimum(vector)
        # Something changes when an action comes to tie with the best, or stops tying.
        moving = self._bellman.allowed.ravel() & (abs(advantage) > _TIE * size)[:, column]
        gain, slope = advantage[moving] @ vector, advantage[moving, column]
        margin, is_tied = _TIE * size[moving] @ abs(vector), ties.ravel()[moving]
        largest = abs(self._amounts).max(axis=0)
        others = np.delete(largest * abs(vector), column).max()

        def reach(way: int) -> float:
            rises = way * slope > 0
            gap = np.where(is_tied, 2 * margin + np.where(rises, -gain, gain), -gain)
            distance = float((gap / abs(slope))[is_tied | rises].min(initial=math.inf))
            paid = abs(vector[column] + way * distance) * largest[column] if moving.any() else 0
            is_outward = way * vector[column] >= 0
            return math.inf if is_outward and 0 < _DROWNED * others < paid else distance

        return Probe(self.does_task(self._score(ties)[0]), reach(-1), reach(1))


@dataclasses.dataclass(frozen=True, eq=False)
class SeesTheTable(Player):
    """An action for each of a table's own states, which it sees through any state function."""

    actions: Ints

    def attach(self, spec: Spec, core: Core | None) -> tuple[Core, int]:
        core = spec.start(None) if core is None else core
        if not (
            isinstance(core, TableCore)
            and (len(core.first) - 1 == len(self.actions) * spec.n_actions)
        ):
            raise TypeError(f"This player is for another game than {spec.name}.")
        return core._replace(script=self.actions), 0
