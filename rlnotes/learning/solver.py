"""Exact values for a game whose transitions are known."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from rlnotes._support.checks import Share, check, whole
from rlnotes._support.rows import Flags, Floats, Ints
from rlnotes.learning.adapters import model_of
from rlnotes.learning.adapters.model import Model

_TOLERANCE = 1e-12  # relative to the largest value
_MAX_SWEEPS = 100_000
_USE_A_DISCOUNT = "Use a gamma below 1, or a horizon."


@dataclass(frozen=True, eq=False)
class Solution:
    """The best play, as arrays indexed by the game's own state numbers.

    values: the expected discounted reward from each state.
    q: the same after each first action; minus infinity for an action that is not allowed.
    policy: a best action for each state.
    """

    values: Floats
    q: Floats
    policy: Ints


def solve(game: Any, R: Any = None, *, gamma: float = 0.99, horizon: int | None = None) -> Solution:
    """Solve a `TableGame`, a Gymnasium environment that has a table `P`, or such a table.

    R: the rewards, if the table is an array of chances. `TableGame` has the forms.
    gamma: the discount. 1 is fine for a game that ends.
    horizon: count only so many steps. The result is then for the first of them, since the best
        action can change as time runs out. The game's own time limit is never applied.
    """
    gamma = check("gamma", gamma, Share)
    horizon = check("horizon", horizon, Annotated[int, whole(1, _MAX_SWEEPS)] | None)
    model = model_of(game, R)
    bellman = _Bellman(model, gamma)
    if horizon is None and not model.passes.any():
        values, policy = _iterate_policy(bellman, model, gamma)
        return Solution(values, bellman.q(values), policy)
    q = _iterate_values(bellman, horizon)
    return Solution(bellman.best(q), q, q.argmax(axis=1))


class _Bellman:
    """One step of looking ahead. A row of `onward` and `reward` is a state and an action."""

    def __init__(self, model: Model, gamma: float) -> None:
        from scipy import sparse

        self.allowed = model.allowed
        self.playable = model.allowed.any(axis=1)
        self.reward = np.bincount(model.pair, model.chance * model.reward, model.allowed.size)
        weight = gamma * model.chance * np.where(model.passes, -1, 1)
        on = ~model.done
        self.onward = sparse.csr_array(
            (weight[on], (model.pair[on], model.next_state[on])),
            shape=(model.allowed.size, len(model.allowed)),
        )

    def q(self, values: Floats) -> Floats:
        q = (self.reward + self.onward @ values).reshape(self.allowed.shape)
        return np.where(self.allowed, q, -np.inf)

    def best(self, q: Floats) -> Floats:
        return np.where(self.playable, np.asfortranarray(q).max(axis=1), 0.0)

    def reaches(self, states: Any) -> Flags:
        """For each state and action, whether one of `states` can come next."""
        return np.asarray(self.onward @ states > 0).reshape(self.allowed.shape)


def _iterate_values(bellman: _Bellman, horizon: int | None) -> Floats:
    values = np.zeros(len(bellman.allowed))
    for _ in range(horizon or _MAX_SWEEPS):
        q = bellman.q(values)
        before, values = values, bellman.best(q)
        if horizon is None and abs(values - before).max() <= _TOLERANCE * abs(values).max():
            return q
    if horizon is None:
        raise ValueError(f"The values never settle: this game need not end. {_USE_A_DISCOUNT}")
    return q


def _iterate_policy(bellman: _Bellman, model: Model, gamma: float) -> tuple[Floats, Ints]:
    """Policy iteration, with each policy's values from a linear solve.

    Without a discount those equations have an answer only for a policy that ends. So the search
    begins with one, and changes an action only for a better one: it can then come to a policy
    that never ends only if some loop pays for ever. A state from which play can go on for ever
    with no reward has one more choice, to rest there with a value of 0.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    n_states, n_actions = model.allowed.shape
    states = np.arange(n_states)
    ends = _any_transition(model, model.done)
    policy = model.allowed.argmax(axis=1)
    idle = np.zeros_like(model.allowed)
    resting: Any = ~bellman.playable
    if gamma == 1:
        idle = _idle_actions(bellman, model)
        resting = resting | idle.any(axis=1)
        policy, can_end = _way_out(bellman, model.allowed, ends, resting)
        if not can_end.all():
            raise ValueError(
                f"From state {can_end.argmin()} the game never ends, so with gamma=1 its rewards "
                f"have no finite total. {_USE_A_DISCOUNT}"
            )

    while True:  # values only rise, so a state that stops resting never returns to it
        rows = states * n_actions + policy
        moves = sparse.diags_array(1.0 * ~resting) @ bellman.onward[rows]
        equations = (sparse.eye_array(n_states) - moves).tocsc()
        values = np.asarray(spsolve(equations, bellman.reward[rows] * ~resting), np.float64)
        q = bellman.q(values)
        better = q.max(axis=1) > values + _TOLERANCE * abs(values).max()
        better &= resting | (q.argmax(axis=1) != policy)
        if not better.any():
            return values, np.where(resting, idle.argmax(axis=1), policy)
        policy, resting = np.where(better, q.argmax(axis=1), policy), resting & ~better
        if gamma == 1:
            _, can_end = _way_out(bellman, policy[:, None] == np.arange(n_actions), ends, resting)
            if not can_end.all():
                raise ValueError(
                    f"From state {can_end.argmin()} a loop pays for ever, so with gamma=1 the "
                    f"best total is infinite. {_USE_A_DISCOUNT}"
                )


def _any_transition(model: Model, flags: Flags) -> Flags:
    """For each state and action, whether any of its transitions is flagged."""
    return (np.bincount(model.pair, flags, model.allowed.size) > 0).reshape(model.allowed.shape)


def _idle_actions(bellman: _Bellman, model: Model) -> Flags:
    """The actions with which play can avoid every reward, good or bad, from now on."""
    idle = model.allowed & ~_any_transition(model, model.reward != 0)
    while (leaves := idle & bellman.reaches(~idle.any(axis=1))).any():
        idle &= ~leaves
    return idle


def _way_out(bellman: _Bellman, usable: Flags, ends: Flags, resting: Flags) -> tuple[Ints, Flags]:
    """A usable action toward the end for each state, and the states that have one."""
    policy, can_end = np.zeros(len(usable), np.int64), resting.copy()
    while True:
        closer = usable & (ends | bellman.reaches(can_end)) & ~can_end[:, None]
        found = closer.any(axis=1)
        if not found.any():
            return policy, can_end
        policy[found] = closer[found].argmax(axis=1)
        can_end |= found
