"""Dynamic programming: exact values for a game whose transitions are known.

`solve` alternates between sweeps of value iteration and exact evaluation of the present policy.
Without a discount, a policy has values only if it terminates, so the last part of this file works
out where play can lead. SciPy loads a subpackage on first use, so importing it here is quick.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from rlnotes._compile.kernels import Kernel
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, Share, check, whole
from rlnotes.envs import model_of
from rlnotes.envs.model import Axis, Model

Sparse = Any  # one of SciPy's sparse arrays, whose classes would have to be imported to be named
_MAX_SWEEPS = 100_000
_SWEEPS_PER_SOLVE = 500  # at most
_NEARLY_ONE = 1 - 1e-10
_USE_A_DISCOUNT = "Use a gamma below 1, or a horizon."
# A difference counts if it is this share of the terms that were added up in that very state.
# Far from a reward the values are tiny, and their order still decides the policy.
TOLERANCE = 1e-13
_TINY = 1e-290  # below this, floating point begins to lose digits


@dataclass(frozen=True, eq=False)
class Solution:
    """The best play, as arrays whose states and actions are numbered from 0, as in a run's table.

    values: the expected discounted reward from each state.
    q: the same after each first action; minus infinity for an action that is not allowed.
    policy: a best action for each state, by the game's own number for it. Of equally good ones, it
        makes for an ending.
    """

    values: Floats
    q: Floats
    policy: Ints


def solve(
    game: object,
    R: ArrayLike | None = None,
    *,
    gamma: float = 0.99,
    horizon: int | None = None,
    first_axis: Axis | None = None,
) -> Solution:
    """Solve a `TableGame`, a Gymnasium environment that has a table `P`, or such a table.

    R: the rewards, if the table is an array of chances. `TableGame` has the forms.
    gamma: the discount. 1 is fine for a game that ends.
    horizon: count only so many steps. The result is then for the first of them, since the best
        action can change as time runs out. Without it, the values are those that the
        learners aim at, for which a time limit is not an ending.
    first_axis: as for `TableGame`.
    """
    gamma = check("gamma", gamma, Share)
    horizon = check("horizon", horizon, Annotated[int, whole(1, _MAX_SWEEPS)] | None)
    return solve_model(model_of(game, R, first_axis), gamma, horizon)


def solve_model(model: Model, gamma: float, horizon: int | None = None) -> Solution:
    n_states, n_actions = model.allowed.shape
    terminal, one_player = np.asarray(~model.allowed.any(axis=1)), not model.passes_turn.any()
    # Actions with which play can go on for ever and be paid nothing. That is as good as stopping.
    idle = np.zeros_like(model.allowed)
    if gamma == 1 and one_player and horizon is None:
        idle = _closed_actions(model, model.allowed & ~_any_transition(model, model.reward != 0))
    bellman = Bellman(model, gamma, can_stop=terminal | idle.any(axis=1))

    values = np.zeros(n_states)
    if horizon is not None:  # backward induction
        for _ in range(horizon - 1):
            values = bellman.q(values).max(axis=1)
        return _solution(bellman, model, values, idle)

    policy, distance = _proper_policy(model, model.allowed, idle.ravel()[model.pair])
    cannot_end = distance >= 2 * n_states
    policy[bellman.allowed[:, -1] & cannot_end] = n_actions  # the extra action, to stop
    if gamma == 1 and not one_player:
        # With endless play many values fit the equations. The least discount picks the right
        # ones, and has the winner hurry.
        _optimise(Bellman(model, _NEARLY_ONE, terminal), model, distance, values, policy)
        _optimise(bellman, model, distance, values, policy.copy())
        q = bellman.q(values)
        policy = np.where(terminal, 0, policy) + model.first_action
        return Solution(q.max(axis=1), q[:, :-1].copy(), policy)
    if gamma == 1 and (endless := _never_ends(model, policy)).any():
        raise InputError(
            f"From state {endless.argmax()} the game never ends, so with gamma=1 its rewards "
            f"have no finite total. {_USE_A_DISCOUNT}"
        )
    if one_player:
        values = bellman.evaluate_policy(policy)
    _optimise(bellman, model, distance, values, policy)
    return _solution(bellman, model, values, idle)


def _optimise(
    bellman: "Bellman", model: Model, distance: Floats, values: Floats, policy: Ints
) -> None:
    """Make `values` and `policy` optimal, in place.

    Without a discount a policy has values only if it ends, or stops where it could avoid every
    reward. A lone player begins with such a policy, and changes an action only for a better one,
    so can come to one that never ends only if some loop pays for ever.
    """
    one_player, sweep = not model.passes_turn.any(), bellman.sweeper(distance)
    evaluated = set()  # two players could go round a circle of policies
    for attempt in range(_MAX_SWEEPS // _SWEEPS_PER_SOLVE):
        damping = 0.5 if attempt and not one_player else 1.0  # two players' values can oscillate
        before, stale, updates = policy.copy(), np.ones(len(values), np.bool_), 0
        for turn in range(_SWEEPS_PER_SOLVE):
            updates += sweep(values, policy, stale, turn % 2 == 1, damping)
            if not stale.any():
                return
            if one_player and updates > 30 * len(values):  # about the cost of an exact evaluation
                break
        if bellman.gamma == 1 and (endless := _never_ends(model, policy)).any():
            if not one_player:
                continue
            if (pays := endless & (bellman.reward[bellman.rows(policy)] > 0)).any():
                raise InputError(
                    f"From state {pays.argmax()} a loop pays for ever, so with gamma=1 the "
                    f"best total is infinite. {_USE_A_DISCOUNT}"
                )
            policy[endless] = before[endless]  # it only looked better by rounding
        if (key := hash(policy.tobytes())) not in evaluated:
            evaluated.add(key)
            values[:] = bellman.evaluate_policy(policy)
    raise InputError(f"The values never settle: this game need not end. {_USE_A_DISCOUNT}")


def _solution(bellman: "Bellman", model: Model, values: Floats, idle: Flags) -> Solution:
    """The solution with these values. Far from an ending they underflow or level out, and every
    action ties, so of the best actions the policy takes one that heads for an ending."""
    q, best = bellman.q(values), bellman.best_actions(values)
    if bellman.gamma == 1:
        last_resort = (idle & best[:, -1:]).ravel()[model.pair]
    else:
        last_resort = model.reward == model.reward.max()
    policy, _ = _proper_policy(model, best[:, :-1], last_resort)
    return Solution(q.max(axis=1), q[:, :-1].copy(), policy + model.first_action)


class Bellman:
    """The Bellman equations of a model: `q = reward + transitions @ values`.

    A row is a state and an action. `transitions` holds the discounted probability of each next
    state, negated where the turn passes to the other player. Each state has one more action, the
    last: to stop, for a value of 0. It is allowed in the states that `can_stop`.
    """

    def __init__(self, model: Model, gamma: float, can_stop: Flags) -> None:
        self.allowed = np.column_stack([model.allowed, can_stop])
        self.gamma, n = gamma, len(can_stop)
        row = model.pair + model.pair // model.allowed.shape[1]
        self._row, self._probability = row, model.probability
        self.reward = self.expected(model.reward)
        weight = gamma * model.probability * np.where(model.passes_turn, -1, 1)
        on = ~model.done
        self.transitions = scipy.sparse.csr_array(
            (weight[on], (row[on], model.next_state[on])), shape=(self.allowed.size, n)
        )
        # Which states can follow which:
        edges = model.pair[on] // model.allowed.shape[1], model.next_state[on]
        self.graph: Sparse = scipy.sparse.csr_array((on[on], edges), shape=(n, n))

    def expected(self, amounts: Floats) -> Floats:
        """For each row, the expected value of an amount that each transition has."""
        sums = np.bincount(self._row, self._probability * amounts, self.allowed.size)
        return np.asarray(sums, np.float64)

    def rows(self, policy: Ints) -> Ints:
        return np.asarray(np.arange(len(policy)) * self.allowed.shape[1] + policy)

    def q(self, values: Floats) -> Floats:
        q = (self.reward + self.transitions @ values).reshape(self.allowed.shape)
        return np.asfortranarray(np.where(self.allowed, q, -np.inf))  # a faster max(axis=1)

    def best_actions(self, values: Floats) -> Flags:
        """The actions that only rounding could put behind another."""
        q, margin = self.q(values), 10 * _rounding_error(self.reward, self.transitions, values)
        margin = margin.reshape(q.shape)
        return np.asarray(q + margin >= (q - margin).max(axis=1, keepdims=True))

    def sweeper(self, distance: Floats) -> Callable[[Floats, Ints, Flags, bool, float], int]:
        """`_sweep`, in the order in which values propagate: by strongly connected component, and
        within one by `distance` from the end."""
        _, component = scipy.sparse.csgraph.connected_components(self.graph, connection="strong")
        order = np.lexsort((distance, component))
        rows = np.arange(self.allowed.size).reshape(self.allowed.shape)[order].ravel()
        transitions, back = self.transitions[rows], self.graph[order][:, order].tocsc()
        table = _SweepTable(
            order,
            self.allowed[order],
            self.reward[rows],
            transitions.indptr.astype(np.uint32),
            transitions.indices.astype(np.uint32),
            transitions.data,
            back.indptr.astype(np.uint32),
            back.indices.astype(np.uint32),
        )
        return functools.partial(_compiled_sweep, table)

    def evaluate_policy(self, policy: Ints, reward: Floats | None = None) -> Floats:
        """Solve the linear equations `values = reward + transitions @ values` of one policy.

        reward: in place of the model's. It may have a column for each of several rewards.
        """
        rows = self.rows(policy)
        reward, transitions = (
            (self.reward if reward is None else reward)[rows],
            self.transitions[rows],
        )
        if self._would_fill_in:
            columns = (_solve_iteratively(r, transitions) for r in reward.reshape(len(rows), -1).T)
            found = list(itertools.takewhile(lambda values: values is not None, columns))
            if len(found) * len(rows) == reward.size:
                return np.array(found).T.reshape(reward.shape)
        self._would_fill_in = False
        return np.asarray(_lu_factors(transitions).solve(reward))

    @functools.cached_property
    def _would_fill_in(self) -> bool:
        """Whether elimination would fill the matrix in. It does not if, as on a map, the states
        can be numbered so that every move is to a nearby number."""
        n, moves = len(self.allowed), self.graph
        usual = np.bincount(moves.indices, minlength=n) < 100 + 10 * moves.nnz / n
        moves = moves[usual][:, usual]  # a few states that many lead to, like a start, do no harm
        here, there = moves.tocoo().coords
        number = scipy.sparse.csgraph.reverse_cuthill_mckee(moves).argsort()
        return bool(abs(number[here] - number[there]).max(initial=0) > 300 + 4 * n**0.5)


def _rounding_error(reward: Floats, transitions: Sparse, values: Floats) -> Floats:
    """For each row, the largest difference that rounding could explain."""
    return np.asarray(TOLERANCE * (abs(reward) + abs(transitions) @ abs(values)) + _TINY)


def _lu_factors(transitions: Sparse) -> Any:
    """The LU factors of one policy's equations.

    Swapping rows is not needed here, and would drown tiny values in large ones.
    """
    equations = (scipy.sparse.eye_array(transitions.shape[0]) - transitions).tocsc()
    return scipy.sparse.linalg.splu(equations, diag_pivot_thresh=0, relax=1, panel_size=1)


def _solve_iteratively(reward: Floats, transitions: Sparse) -> Floats | None:
    """BiCGSTAB, preconditioned by the exact answer for the moves that are likelier than not."""
    equations = scipy.sparse.eye_array(len(reward)) - transitions
    likely = _lu_factors(transitions.multiply(abs(transitions) > 0.5))
    preconditioner = scipy.sparse.linalg.LinearOperator(
        transitions.shape, likely.solve, dtype=float
    )
    values = np.zeros(len(reward))
    for _ in range(50):  # each pass mends the values that were too small to matter in the last
        error = reward - equations @ values
        error[abs(error) <= _rounding_error(reward, transitions, values) / 10] = 0
        if not (size := abs(error).max()):
            return values
        change, status = scipy.sparse.linalg.bicgstab(
            equations, error / size, rtol=1e-8, maxiter=500, M=preconditioner
        )
        if status > 0:
            return None
        values += size * change
    return None


class _SweepTable(NamedTuple):
    """The equations by position in the sweep. Each `first_` array cuts the next into lists."""

    state: Ints
    allowed: Flags
    reward: Floats
    first_term: NDArray[np.uint32]
    next_state: NDArray[np.uint32]
    weight: Floats
    first_predecessor: NDArray[np.uint32]
    predecessor: NDArray[np.uint32]  # the positions that can lead to this one


def _sweep(
    table: _SweepTable, values: Floats, policy: Ints, stale: Flags, backward: bool, damping: float
) -> int:
    """One sweep of value iteration, in place, so that a value can propagate along a corridor.

    It visits only the positions that are `stale`, and moves each value by the share `damping` of
    its error. It returns how many values changed.
    """
    changed, (n_states, n_actions) = 0, table.allowed.shape
    for turn in range(n_states):
        position = n_states - 1 - turn if backward else turn
        if not stale[position]:
            continue
        state, stale[position] = table.state[position], False
        # `stay` is the weight of a transition from the state to itself.
        current, best, gain, best_margin, best_stay = policy[state], -np.inf, 0.0, 0.0, 0.0
        for action in range(n_actions):
            if not table.allowed[position, action]:
                continue
            row = position * n_actions + action
            q, size, stay = table.reward[row], abs(table.reward[row]), 0.0
            for move in range(table.first_term[row], table.first_term[row + 1]):
                term = table.weight[move] * values[table.next_state[move]]
                q, size = q + term, size + abs(term)
                if table.next_state[move] == state:
                    stay = table.weight[move]
            margin = TOLERANCE * size + _TINY
            rank = q + margin if action == current else q  # only a clearly better one replaces it
            if rank > best:
                policy[state], best, gain = action, rank, q - values[state]
                best_margin, best_stay = margin, stay
        if abs(gain) > best_margin:  # a move that may stay where it is collects the gain again
            values[state] += damping * gain / (1 - best_stay if best_stay < 1 - 1e-12 else 1)
            changed += 1
            stale[position] = damping < 1
            first, end = table.first_predecessor[position], table.first_predecessor[position + 1]
            for edge in range(first, end):
                stale[table.predecessor[edge]] = True
    return changed


_compiled_sweep = Kernel(_sweep)


# Reachability: where play can lead, whatever it is worth.


def _any_transition(model: Model, flags: Flags) -> Flags:
    """For each state and action, whether any of its transitions is flagged."""
    return (np.bincount(model.pair, flags, model.allowed.size) > 0).reshape(model.allowed.shape)


def _closed_actions(model: Model, actions: Flags) -> Flags:
    """Those of `actions` after which play can keep to such actions for as long as it goes on.

    A state with none left is lost, and so is every action that can lead to a lost state.
    """
    n_states, n_actions = actions.shape
    on = actions.ravel()[model.pair] & ~model.done
    into = scipy.sparse.csr_array(
        (on[on], (model.next_state[on], model.pair[on])), shape=(n_states, actions.size)
    )
    kept, left = actions.ravel().tolist(), actions.sum(axis=1).tolist()
    lost = np.flatnonzero(~actions.any(axis=1)).tolist()
    for state in lost:  # the list grows as we walk it
        for pair in into.indices[into.indptr[state] : into.indptr[state + 1]].tolist():
            if kept[pair]:
                kept[pair] = False
                left[pair // n_actions] -= 1
                if not left[pair // n_actions]:
                    lost.append(pair // n_actions)
    return np.reshape(kept, actions.shape)


def _proper_policy(model: Model, usable: Flags, last_resort: Flags) -> tuple[Ints, Floats]:
    """For each state, the usable action that heads most directly for an ending, and how far it is.

    An ending that pays comes first, then any ending, then a transition flagged as a `last_resort`.
    Each counts as farther than the one before by the number of states.
    """
    n = len(usable)
    goals = model.done & (model.reward > 0), model.done, last_resort
    ahead = np.min([k * n + _steps_to(model, usable, goal) for k, goal in enumerate(goals)], axis=0)
    nearest = _least(model, usable, ahead)
    closer = usable & _any_transition(model, ahead == nearest[model.pair // usable.shape[1]])
    mean = np.bincount(model.pair, model.probability * np.minimum(ahead, 3 * n), usable.size)
    return np.where(closer, mean.reshape(usable.shape).round(6), np.inf).argmin(axis=1), nearest


def _never_ends(model: Model, policy: Ints) -> Flags:
    """The states from which a policy neither ends nor stops."""
    chosen = policy[:, None] == np.arange(model.allowed.shape[1])
    stopped = ~chosen.any(axis=1)
    ahead = _steps_to(model, chosen, model.done | stopped[model.next_state])
    return np.asarray(np.isinf(_least(model, chosen, ahead)) & ~stopped)


def _steps_to(model: Model, usable: Flags, goal: Flags) -> Floats:
    """After each transition, the fewest more steps, with luck, until one has been a `goal`."""
    n, n_actions = usable.shape
    after = np.where(goal, n, np.where(model.done, n + 1, model.next_state))
    on = usable.ravel()[model.pair]
    back = scipy.sparse.csr_array(
        (on[on], (after[on], model.pair[on] // n_actions)), (n + 2, n + 2)
    )
    return np.asarray(scipy.sparse.csgraph.dijkstra(back, indices=n, unweighted=True)[after])


def _least(model: Model, usable: Flags, numbers: Floats) -> Floats:
    """For each state, the least number among the transitions of its usable actions."""
    least, on = np.full(len(usable), np.inf), usable.ravel()[model.pair]
    np.minimum.at(least, model.pair[on] // usable.shape[1], numbers[on])
    return least
