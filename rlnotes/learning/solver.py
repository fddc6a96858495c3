"""Exact values for a game whose transitions are known."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, Share, check, whole
from rlnotes.learning.adapters import model_of
from rlnotes.learning.adapters.model import Axis, Model
from rlnotes.learning.routes import any_transition, lasting, stuck, way_out

if TYPE_CHECKING:
    from rlnotes.learning.bellman import Bellman

_MAX_SWEEPS = 100_000
_ROUND = 500  # the most sweeps between two linear solves
_NEARLY_ONE = 1 - 1e-10
_USE_A_DISCOUNT = "Use a gamma below 1, or a horizon."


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
    game: Any,
    R: Any = None,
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
    from rlnotes.learning.bellman import Bellman  # SciPy is slow to import

    gamma = check("gamma", gamma, Share)
    horizon = check("horizon", horizon, Annotated[int, whole(1, _MAX_SWEEPS)] | None)
    model = model_of(game, R, first_axis)
    idle, over = np.zeros_like(model.allowed), np.asarray(~model.allowed.any(axis=1))
    alone = not model.passes.any()
    if gamma == 1 and alone and horizon is None:
        idle = lasting(model, model.allowed & ~any_transition(model, model.reward != 0))
    bellman = Bellman(model, gamma, can_rest=over | idle.any(axis=1))

    values = np.zeros(len(idle))
    if horizon is not None:
        for _ in range(horizon - 1):
            values = bellman.q(values).max(axis=1)
        return _solution(bellman, model, values, idle)

    policy, distance = way_out(model, model.allowed, idle.ravel()[model.pair])
    policy[bellman.allowed[:, -1] & (distance >= 2 * len(idle))] = idle.shape[1]  # no end: rest
    if gamma == 1 and not alone:
        # With endless play many values fit the equations. The least discount picks the right
        # ones, and has the winner hurry.
        _improve(Bellman(model, _NEARLY_ONE, over), model, distance, values, policy)
        _improve(bellman, model, distance, values, policy.copy())
        q = bellman.q(values)
        return Solution(
            q.max(axis=1), q[:, :-1].copy(), np.where(over, 0, policy) + model.first_action
        )
    if gamma == 1 and (endless := stuck(model, policy)).any():
        raise InputError(
            f"From state {endless.argmax()} the game never ends, so with gamma=1 its rewards "
            f"have no finite total. {_USE_A_DISCOUNT}"
        )
    if alone:
        values = bellman.values_of(policy)
    _improve(bellman, model, distance, values, policy)
    return _solution(bellman, model, values, idle)


def _improve(
    bellman: "Bellman", model: Model, distance: Floats, values: Floats, policy: Ints
) -> None:
    """Make `values` and `policy` the best, by turns of sweeping and of solving for the policy.

    Without a discount a policy has values only if it ends, or rests where it could avoid every
    reward. A lone player begins with such a policy, and changes an action only for a better one,
    so can come to one that never ends only if some loop pays for ever.
    """
    alone, sweep, solved = not model.passes.any(), bellman.sweeper(distance), set()
    for attempt in range(_MAX_SWEEPS // _ROUND):
        pace = 0.5 if attempt and not alone else 1.0  # two players' values can swing to and fro
        before, stale, work = policy.copy(), np.ones(len(values), np.bool_), 0
        for turn in range(_ROUND):
            work += sweep(values, policy, stale, turn % 2 == 1, pace)
            if not stale.any():
                return
            if alone and work > 30 * len(values):  # about the cost of solving
                break
        if bellman.gamma == 1 and (endless := stuck(model, policy)).any():
            if not alone:
                continue
            if (pays := endless & (bellman.reward[bellman.rows(policy)] > 0)).any():
                raise InputError(
                    f"From state {pays.argmax()} a loop pays for ever, so with gamma=1 the "
                    f"best total is infinite. {_USE_A_DISCOUNT}"
                )
            policy[endless] = before[endless]  # it only looked better by rounding
        if (mark := hash(policy.tobytes())) not in solved:  # two players could go round in circles
            solved.add(mark)
            values[:] = bellman.values_of(policy)
    raise InputError(f"The values never settle: this game need not end. {_USE_A_DISCOUNT}")


def _solution(bellman: "Bellman", model: Model, values: Floats, idle: Flags) -> Solution:
    """Far from an ending, values underflow or level out and every action ties: head for it."""
    q, best = bellman.q(values), bellman.best_actions(values)
    at_rest = (idle & best[:, -1:]).ravel()[model.pair]
    richest = model.reward == model.reward.max()
    policy, _ = way_out(model, best[:, :-1], at_rest if bellman.gamma == 1 else richest)
    return Solution(q.max(axis=1), q[:, :-1].copy(), policy + model.first_action)
