"""Bellman's equations for a table: looking ahead, sweeping, and the exact values of a policy."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from rlnotes._compile.kernels import Kernel
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.adapters.model import Model

# A difference counts if it is this share of the terms that were added up in that very state.
# Far from a reward the values are tiny, and their order still decides the policy.
TOLERANCE = 1e-13
_TINY = 1e-290  # below this, floating point begins to lose digits


class Bellman:
    """A row of `onward` and `reward` is a state and an action.

    Each state has one more action, the last: to rest, for a value of 0. It is allowed in the
    states that `can_rest`.
    """

    def __init__(self, model: Model, gamma: float, can_rest: Flags) -> None:
        self.allowed = np.column_stack([model.allowed, can_rest])
        self.gamma, n = gamma, len(can_rest)
        row = model.pair + model.pair // model.allowed.shape[1]
        self.reward: Any = np.bincount(row, model.chance * model.reward, self.allowed.size)
        weight = gamma * model.chance * np.where(model.passes, -1, 1)
        on = ~model.done
        self.onward = sparse.csr_array(
            (weight[on], (row[on], model.next_state[on])), shape=(self.allowed.size, n)
        )
        links = model.pair[on] // model.allowed.shape[1], model.next_state[on]
        self.links: Any = sparse.csr_array((on[on], links), shape=(n, n))  # from state to state

    def rows(self, policy: Ints) -> Ints:
        return np.asarray(np.arange(len(policy)) * self.allowed.shape[1] + policy)

    def q(self, values: Floats) -> Floats:
        q = (self.reward + self.onward @ values).reshape(self.allowed.shape)
        return np.asfortranarray(np.where(self.allowed, q, -np.inf))  # a faster max(axis=1)

    def best_actions(self, values: Floats) -> Flags:
        """The actions that only rounding could put behind another."""
        q, slack = self.q(values), 10 * _slack(self.reward, self.onward, values)
        slack = slack.reshape(q.shape)
        return np.asarray(q + slack >= (q - slack).max(axis=1, keepdims=True))

    def sweeper(self, distance: Floats) -> Callable[[Floats, Ints, Flags, bool, float], int]:
        """`_sweep`, in the order in which news travels: by stages that play cannot return to, and
        within a stage by `distance` from the end."""
        _, stage = csgraph.connected_components(self.links, connection="strong")
        order = np.lexsort((distance, stage))
        rows = np.arange(self.allowed.size).reshape(self.allowed.shape)[order].ravel()
        onward, back = self.onward[rows], self.links[order][:, order].tocsc()
        table = _Table(
            order,
            self.allowed[order],
            self.reward[rows],
            onward.indptr.astype(np.uint32),
            onward.indices.astype(np.uint32),
            onward.data,
            back.indptr.astype(np.uint32),
            back.indices.astype(np.uint32),
        )
        return functools.partial(sweep, table)

    def values_of(self, policy: Ints) -> Floats:
        """Solve the linear equations `values = reward + onward @ values` of one policy."""
        rows = self.rows(policy)
        reward, onward = self.reward[rows], self.onward[rows]
        if self._tangled and (values := _by_iteration(reward, onward)) is not None:
            return values
        self._tangled = False
        return np.asarray(_factors(onward).solve(reward))

    @functools.cached_property
    def _tangled(self) -> bool:
        """Whether elimination would fill the matrix in. It does not if, as on a map, the states
        can be numbered so that every move is to a nearby number."""
        n, moves = len(self.allowed), self.links
        usual = np.bincount(moves.indices, minlength=n) < 100 + 10 * moves.nnz / n
        moves = moves[usual][:, usual]  # a few states that many lead to, like a start, do no harm
        here, there = moves.tocoo().coords
        number = csgraph.reverse_cuthill_mckee(moves).argsort()
        return bool(abs(number[here] - number[there]).max(initial=0) > 300 + 4 * n**0.5)


def _slack(reward: Floats, onward: Any, values: Floats) -> Floats:
    return np.asarray(TOLERANCE * (abs(reward) + abs(onward) @ abs(values)) + _TINY)


def _factors(onward: Any) -> Any:
    """Elimination. Swapping rows is not needed here, and would drown tiny values in large ones."""
    equations = (sparse.eye_array(onward.shape[0]) - onward).tocsc()
    return linalg.splu(equations, diag_pivot_thresh=0, relax=1, panel_size=1)


def _by_iteration(reward: Floats, onward: Any) -> Floats | None:
    """BiCGSTAB, steered by the exact answer for the moves that are likelier than not."""
    equations = sparse.eye_array(len(reward)) - onward
    likely = _factors(onward.multiply(abs(onward) > 0.5))
    guide = linalg.LinearOperator(onward.shape, likely.solve, dtype=float)
    values = np.zeros(len(reward))
    for _ in range(50):  # each pass mends the values that were too small to matter in the last
        error = reward - equations @ values
        error[abs(error) <= _slack(reward, onward, values) / 10] = 0
        if not (size := abs(error).max()):
            return values
        change, status = linalg.bicgstab(equations, error / size, rtol=1e-8, maxiter=500, M=guide)
        if status > 0:
            return None
        values += size * change
    return None


class _Table(NamedTuple):
    """The equations by place in the sweep. Each `first_` array cuts the next into lists."""

    state: Ints
    allowed: Flags
    reward: Floats
    first_move: Ints
    next_state: Any
    weight: Floats
    first_source: Ints
    source: Any  # the places that can lead to this one


def _sweep(
    table: _Table, values: Floats, policy: Ints, stale: Flags, backward: bool, pace: float
) -> int:
    """One sweep of value iteration, in place, so that news can run the length of a corridor.

    It visits only the places that are `stale`, and moves each value by the share `pace` of its
    error. It returns how many values changed.
    """
    changed, (n_states, n_actions) = 0, table.allowed.shape
    for turn in range(n_states):
        place = n_states - 1 - turn if backward else turn
        if not stale[place]:
            continue
        state, stale[place] = table.state[place], False
        held, best, gain, best_slack, best_stay = policy[state], -np.inf, 0.0, 0.0, 0.0
        for action in range(n_actions):
            if not table.allowed[place, action]:
                continue
            row = place * n_actions + action
            q, size, stay = table.reward[row], abs(table.reward[row]), 0.0
            for move in range(table.first_move[row], table.first_move[row + 1]):
                term = table.weight[move] * values[table.next_state[move]]
                q, size = q + term, size + abs(term)
                if table.next_state[move] == state:
                    stay = table.weight[move]
            slack = TOLERANCE * size + _TINY
            if (rank := q + slack if action == held else q) > best:  # only a clearly better one
                policy[state], best, gain = action, rank, q - values[state]
                best_slack, best_stay = slack, stay
        if abs(gain) > best_slack:  # a move that may stay where it is collects the gain again
            values[state] += pace * gain / (1 - best_stay if best_stay < 1 - 1e-12 else 1)
            changed, stale[place] = changed + 1, pace < 1
            for link in range(table.first_source[place], table.first_source[place + 1]):
                stale[table.source[link]] = True
    return changed


sweep = Kernel(_sweep)
