"""Hungry-Thirsty (Singh, Lewis and Barto, 2009), as Booth and others (AAAI 2023) gave it to 30
experts. For tests and benchmarks.

The agent should eat as often as it can, but it cannot eat while it is thirsty.
"""

import itertools
from collections.abc import Callable

import rlnotes
from rlnotes.envs.custom import Customised

MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]
EAT, DRINK = 4, 5
# By size: the columns with a wall across the middle, and the rows with a wall down the middle.
WALLS = {4: (range(3), (1, 3)), 6: (range(5), (1, 2, 3, 5))}
TERMS = {"hungry_thirsty": 3, "hungry": 2, "thirsty": 1, "neither": 0}  # the state's last two bits


def transitions(size: int, layout: str) -> dict[int, dict[int, list[tuple]]]:
    """The food and the water are on the left if "far", and by the gap on the right if "near"."""
    side, middle = 0 if layout == "far" else size - 1, {size // 2 - 1, size // 2}
    food, water = (side, 0), (side, size - 1)

    def number(x: int, y: int, hungry: bool, thirsty: bool) -> int:
        return 4 * (y * size + x) + 2 * hungry + thirsty

    def outcomes(x: int, y: int, thirsty: bool, action: int) -> list[tuple]:
        hungry = not (action == EAT and (x, y) == food and not thirsty)
        thirst = 0.0 if action == DRINK and (x, y) == water else 1.0 if thirsty else 0.1
        if action < EAT:
            to_x, to_y = x + MOVES[action][0], y + MOVES[action][1]
            is_wall = {y, to_y} == middle and x in WALLS[size][0]
            is_wall |= {x, to_x} == middle and y in WALLS[size][1]
            if 0 <= to_x < size and 0 <= to_y < size and not is_wall:
                x, y = to_x, to_y
        chances = (1 - thirst, False), (thirst, True)
        return [(p, number(x, y, hungry, after), 0.0, False) for p, after in chances if p]

    states = itertools.product(range(size), range(size), (False, True), (False, True))
    return {
        number(x, y, hungry, thirsty): {a: outcomes(x, y, thirsty, a) for a in range(6)}
        for x, y, hungry, thirsty in states
    }


def _is_in(bits: int) -> Callable[[rlnotes.Step], bool]:
    return lambda step: step.state % 4 == bits


def hungry_thirsty(*weights: float, size: int = 4, layout: str = "far") -> Customised:
    """The game with these weights for the four `TERMS`. Its score is the steps spent not hungry."""
    starts = range(0, 4 * size * size, 4)
    table = rlnotes.TableGame(transitions(size, layout), start=starts, max_steps=200)
    terms = {name: _is_in(bits) for name, bits in TERMS.items()}
    game = rlnotes.customise(table, terms=terms, score=lambda step: step.state % 4 < 2)
    return game.with_rewards(dict(zip(TERMS, weights, strict=True)))
