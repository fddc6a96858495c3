"""Choosing among the values of one state's actions. Compiled.

`legal` flags the actions that are allowed. None allows them all, and compiles to faster code.
"""

import numpy as np

from rlnotes._compile.jit import helper, place
from rlnotes._compile.rng import Rng
from rlnotes._util.rows import Flags, Floats


@helper
def epsilon_greedy(
    values: Floats, legal: Flags | None, epsilon: float, random_ties: bool, rng: Rng
) -> int:
    if epsilon > 0 and rng.random() < epsilon:
        return int(rng.random() * len(values)) if legal is None else random_action(legal, rng)
    return best_action(values, legal, random_ties, rng)


@helper
def allows(legal: Flags | None, action: int) -> bool:
    return True if legal is None else bool(legal[place(action)])


@helper
def best_value(values: Floats, legal: Flags | None) -> float:
    best = values[0] if allows(legal, 0) else -np.inf
    for action in range(1, len(values)):
        value = values[place(action)]
        if allows(legal, action):
            best = value if value > best else best
    return best


@helper
def mean_value(values: Floats, legal: Flags | None, weight: float) -> float:
    """`weight` times the mean."""
    total, count = 0.0, 0
    for action in range(len(values)):
        if allows(legal, action):
            total += values[action]
            count += 1
    return weight * total / count


@helper
def best_action(values: Floats, legal: Flags | None, random_ties: bool, rng: Rng) -> int:
    best, tied, found = -np.inf, 0, 0
    for action in range(len(values)):
        if allows(legal, action):
            value = values[place(action)]
            better = (value > best) | (legal is not None and tied == 0)
            found = action if better else found
            tied = 1 if better else tied + int(value == best)
            best = value if value > best else best
    if tied > 1 and random_ties:
        skip = int(rng.random() * tied)
        while skip:
            found = place(found + 1)
            skip -= int(allows(legal, found) & (values[found] == best))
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
