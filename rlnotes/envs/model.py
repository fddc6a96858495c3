"""Reads and checks a table of transitions, in the forms that people write one."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import scipy

from rlnotes._util.introspection import is_overridden
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes._util.validation import InputError, check
from rlnotes.learning.game import MAX_REWARD, check_size

Axis = Literal["state", "action"]
_FORM = "P[state][action] must be a list of (chance, next_state, reward, done)"
_ROUNDING = 1e-9  # what rounding can leave of a chance such as 1 - 0.8 - 0.2


@dataclass(frozen=True)
class Model:
    """A checked table of transitions, as columns sorted by state and action."""

    allowed: Flags  # by state and action
    pair: Ints  # state * n_actions + action
    probability: Floats
    next_state: Ints
    reward: Floats
    done: Flags
    passes_turn: Flags  # the other player moves next
    first_action: int = 0  # the game's own number for action 0


@dataclass(frozen=True)
class Table:
    """A model as a game that can be played. Every array but `start` is by transition."""

    model: Model
    start: Floats  # the probability of each first state
    wins: Flags | None = None  # whether it is a win if the episode stops there, if the game says
    terms: Mapping[str, Floats] = field(default_factory=dict)  # each reward term's amount
    weights: Mapping[str, float] = field(default_factory=dict)
    score: Floats | None = None
    last_score: Floats | None = None  # the same, if the time limit falls after it


def reachable(model: Model, start: Floats) -> Flags:
    """For each transition, whether any play can come to it."""
    n_states, n_actions = model.allowed.shape
    state, allowed = model.pair // n_actions, model.allowed.ravel()[model.pair]
    on = allowed & ~model.done
    graph = scipy.sparse.csr_array(
        (on[on], (state[on], model.next_state[on])), (n_states, n_states)
    )
    steps = scipy.sparse.csgraph.dijkstra(graph, indices=start.nonzero()[0], min_only=True)
    return np.asarray(allowed & np.isfinite(steps[state]))


def as_lists(model: Model) -> list[dict[int, list[tuple[float, int, float, bool]]]]:
    """The model as `P[state][action]`."""
    P: list[dict[int, Any]] = [{int(a): [] for a in mask.nonzero()[0]} for mask in model.allowed]
    columns = model.pair, model.probability, model.next_state, model.reward, model.done
    for pair, *transition in zip(*(column.tolist() for column in columns), strict=True):
        state, action = divmod(pair, model.allowed.shape[1])
        P[state].get(action, []).append(tuple(transition))
    return P


def items_of(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def read_model(P: Any) -> Model:
    """Check `P[state][action]`, a list of transitions, each with an optional fifth item."""
    try:
        n_states = len(P)
        rows = np.array(
            [
                (state, action, *transition, False)[:7]
                for state, actions in items_of(P)
                for action, transitions in items_of(actions)
                for transition in transitions
            ],
            np.float64,
        )
        state, action, probability, next_state, reward, done, passes_turn = rows.T
    except (TypeError, ValueError):
        raise TypeError(f"{_FORM}, with states and actions numbered from 0.") from None

    def require(good: Flags, rule: str) -> None:
        if not good.all():
            row = good.argmin()
            raise InputError(f"In P[{state[row]:g}][{action[row]:g}], {rule}.")

    def is_index(column: Floats, size: float) -> Flags:
        return np.asarray((column >= 0) & (column < size) & (column == np.floor(column)))

    require(is_index(state, n_states), f"the state must be from 0 to {n_states - 1}")
    require(is_index(action, np.inf), "the action must be a whole number, 0 or more")
    require(is_index(next_state, n_states), f"each next state must be from 0 to {n_states - 1}")
    require(probability >= -_ROUNDING, "each chance must be a number from 0 to 1")
    probability = np.maximum(probability, 0)
    require(abs(reward) <= MAX_REWARD, "each reward must be a finite number")
    n_actions = int(action.max()) + 1
    check_size("This table", n_states, n_actions)
    pair = (state * n_actions + action).astype(np.int64)
    totals = np.bincount(pair, probability, n_states * n_actions)
    require(abs(totals[pair] - 1) < 1e-6, "the chances must add up to 1")
    allowed = (totals > 0).reshape(n_states, n_actions)
    next_state = next_state.astype(np.int64)
    leads_on = allowed[next_state].any(axis=1) | (done != 0)
    require(
        leads_on | (probability <= _ROUNDING),
        "a next state has no actions, so the transition to it must be flagged as done",
    )
    keep = np.flatnonzero((probability > 0) & leads_on)
    keep = keep[np.argsort(pair[keep], kind="stable")]
    return Model(
        allowed=allowed,
        pair=pair[keep],
        probability=(probability / totals[pair])[keep],
        next_state=next_state[keep],
        reward=reward[keep],
        done=done[keep] != 0,
        passes_turn=passes_turn[keep] != 0,
    )


def as_transitions(P: Any, R: Any = None, first_axis: Axis | None = None) -> Any:
    """`P` as lists of transitions, if it is an array of chances with the rewards `R` beside it."""
    first_axis = check("first_axis", first_axis, Axis | None)
    if R is None and isinstance(P, tuple) and len(P) == 2 and isinstance(P[0], np.ndarray):
        P, R = P
    if R is None or isinstance(P, Mapping):
        if isinstance(P, np.ndarray) and P.ndim == 3:
            raise TypeError("An array of chances needs its rewards too, as in TableGame(P, R).")
        return P
    probabilities, rewards = _by_state(P, R, first_axis)
    states = np.arange(len(probabilities))
    stays = (probabilities[states, :, states] >= 1 - _ROUNDING) & (rewards[states, :, states] == 0)
    ends = stays.all(axis=1)  # such arrays have no other way to say that the game is over
    return [
        [
            [(row[to], to, paid[to], ends[to]) for to in np.flatnonzero(row)]
            for row, paid in zip(*of_state, strict=True)
        ]
        for of_state in zip(probabilities, rewards, strict=True)
    ]


def _by_state(P: Any, R: Any, first_axis: Axis | None) -> tuple[Floats, Floats]:
    """Both arrays by state, action and next state."""
    wrong_form = InputError(
        "With R, P must be an array by state, action and next state, or by action first. "
        "R must be an array by state, or by state and action, or shaped as P is."
    )
    try:
        if isinstance(P, list | tuple):  # perhaps a sparse matrix for each action
            P = [part.toarray() if hasattr(part, "toarray") else part for part in P]
        probabilities, rewards = np.asarray(P, np.float64), np.asarray(R, np.float64)
        first, second, n_states = probabilities.shape
    except (TypeError, ValueError):
        raise wrong_form from None
    if first_axis is None and first == second == n_states > 1:
        raise InputError(
            "P has as many actions as states, so its shape does not show which come first. Add "
            'first_axis="state" for P[state, action, next_state], or first_axis="action" for '
            "P[action, state, next_state], as in MDPtoolbox."
        )
    if first_axis == "action" or (first_axis is None and first != n_states):
        probabilities = probabilities.swapaxes(0, 1)
        rewards = rewards.swapaxes(0, 1) if rewards.ndim == 3 else rewards
    if first_axis and len(probabilities) != n_states:
        raise InputError(f"P has the shape {np.shape(P)}, which does not fit {first_axis=}.")
    with contextlib.suppress(TypeError, ValueError):
        if len(probabilities) == len(rewards) == n_states:
            per_move = rewards.reshape(*rewards.shape, *[1] * (3 - rewards.ndim))
            return probabilities, np.broadcast_to(per_move, probabilities.shape)
    raise wrong_form


def refuse_changed_step(game: object) -> None:
    """Refuse to solve a game whose `step` replaces another, since it may depart from P."""
    owners = [kind for kind in type(game).__mro__ if "step" in vars(kind)]
    bases = [kind for kind in owners if kind.__module__.split(".")[0] in ("gymnasium", "rlnotes")]
    library = bases[0].__module__.partition(".")[0] if bases else ""
    if bases and bases[0].__module__ != "gymnasium.core":
        changed = is_overridden(game, library, "step")
    else:
        changed = len(owners) - len(bases) > 1 or "step" in getattr(game, "__dict__", {})
    if changed:
        raise InputError(
            f"This {type(game).__name__} has a step of its own, so its table P may no longer "
            "describe it. If P is right, solve that, as in solve(game.P)."
        )
