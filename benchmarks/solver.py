"""Time `solve` on corridors, slippery grids and random tables, and see how the time grows."""

import time

import numpy as np

from rlnotes import Grid, TableGame, solve

SIZES = (2_500, 25_000, 250_000)
GOAL_GROWTH = 15  # for ten times the states


def field(states: int, pits: float) -> str:
    side = int(states**0.5)
    cells = np.where(np.random.default_rng(0).random((side, side)) < pits, "X", ".")
    cells[0, 0], cells[-1, -1] = "S", "G"
    return "\n".join(map("".join, cells))


def random_table(states: int) -> TableGame:
    """Four actions, each with three successors anywhere in the table."""
    rng, shape = np.random.default_rng(0), (states, 4, 3)
    columns = [rng.dirichlet(np.ones(3), shape[:2]), rng.integers(states, size=shape)]
    columns += [-rng.random(shape), rng.random(shape) < 0.001]
    return TableGame(np.stack(columns, axis=-1).tolist())


GAMES = {
    "corridor": lambda states: Grid("gS" + "." * (states - 3) + "G", slip=0.2),
    "slippery grid": lambda states: Grid(field(states, 0), slip=0.2, step=-1),
    "with pits": lambda states: Grid(field(states, 0.05), slip=0.2),
    "random table": random_table,
}


def seconds(game: TableGame, gamma: float) -> float:
    began = time.perf_counter()
    solve(game, gamma=gamma)
    return time.perf_counter() - began


if __name__ == "__main__":
    solve(Grid("SG"))  # compiles, or loads the cache
    print(f"Seconds for {', '.join(f'{size:,}' for size in SIZES)} states")
    for name, make in GAMES.items():
        games = [make(size) for size in SIZES]
        for gamma in (0.5, 0.99, 1):
            times = [seconds(game, gamma) for game in games]
            growth = (times[-1] / times[0]) ** (1 / (len(SIZES) - 1))
            shown = "".join(f"{taken:7.2f}" for taken in times)
            print(f"{name:14} gamma {gamma:<5}{shown}   grows {growth:.0f} times a step")
    print(f"(goal: at most {GOAL_GROWTH} times)")
