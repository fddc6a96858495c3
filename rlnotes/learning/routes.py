"""Where play can lead in a table of transitions, whatever it is worth."""

import numpy as np

from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.adapters.model import Model


def any_transition(model: Model, flags: Flags) -> Flags:
    """For each state and action, whether any of its transitions is flagged."""
    return (np.bincount(model.pair, flags, model.allowed.size) > 0).reshape(model.allowed.shape)


def lasting(model: Model, actions: Flags) -> Flags:
    """Those of `actions` after which play can keep to such actions for as long as it goes on."""
    from scipy import sparse

    n_states, n_actions = actions.shape
    on = actions.ravel()[model.pair] & ~model.done
    into = sparse.csr_array(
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


def way_out(model: Model, usable: Flags, last_resort: Flags) -> tuple[Ints, Floats]:
    """For each state, the usable action that heads most directly for an ending, and how far it is.

    An ending that pays comes first, then any ending, then a transition flagged as a `last_resort`.
    Each counts as farther than the one before by the number of states.
    """
    n = len(usable)
    goals = model.done & (model.reward > 0), model.done, last_resort
    ahead = np.min([k * n + _steps_to(model, usable, goal) for k, goal in enumerate(goals)], axis=0)
    nearest = _least(model, usable, ahead)
    closer = usable & any_transition(model, ahead == nearest[model.pair // usable.shape[1]])
    mean = np.bincount(model.pair, model.chance * np.minimum(ahead, 3 * n), usable.size)
    return np.where(closer, mean.reshape(usable.shape).round(6), np.inf).argmin(axis=1), nearest


def stuck(model: Model, policy: Ints) -> Flags:
    """The states from which a policy never ends, nor comes to rest."""
    chosen = policy[:, None] == np.arange(model.allowed.shape[1])
    resting = ~chosen.any(axis=1)
    ahead = _steps_to(model, chosen, model.done | resting[model.next_state])
    return np.asarray(np.isinf(_least(model, chosen, ahead)) & ~resting)


def _steps_to(model: Model, usable: Flags, goal: Flags) -> Floats:
    """After each transition, the fewest more steps, with luck, until one has been a `goal`."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    n, n_actions = usable.shape
    after = np.where(goal, n, np.where(model.done, n + 1, model.next_state))
    on = usable.ravel()[model.pair]
    back = sparse.csr_array((on[on], (after[on], model.pair[on] // n_actions)), (n + 2, n + 2))
    return np.asarray(dijkstra(back, indices=n, unweighted=True)[after])


def _least(model: Model, usable: Flags, numbers: Floats) -> Floats:
    """For each state, the least number among the transitions of its usable actions."""
    least, on = np.full(len(usable), np.inf), usable.ravel()[model.pair]
    np.minimum.at(least, model.pair[on] // usable.shape[1], numbers[on])
    return least
