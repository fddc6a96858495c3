"""Snapshots of a position, made of plain Python objects.

The rules run on a snapshot as they do on the world's row, and as Python they run many times faster.
"""

from types import SimpleNamespace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from rlnotes._util.rows import Row, Rows
from rlnotes.thule.board import board
from rlnotes.thule.rules.state import World

_TABLES = ("hexes", "villages", "players", "leaders")
_GRIDS = ("diplomacy", "known", "traded")


def snapshot(world: World) -> World:
    """A copy of the world's row. It shares the board, `events` and the scratch arrays."""
    fixed = {
        name: getattr(board(), name) for name in ("neighbours", "distances", "by_distance", "paths")
    }
    copy = SimpleNamespace(
        **fixed,
        **{name: plain_rows(world[name]) for name in _TABLES},
        **{name: plain_rows(np.atleast_1d(world[name]))[0] for name in ("now", "rules")},
        **{name: world[name].copy() for name in _GRIDS},
        **{name: getattr(world, name) for name in ("events", "shuffled", "substates", "legal")},
        n_players=int(world.n_players),
    )
    return cast(World, copy)


def store(copy: World, world: World) -> None:
    """Bring the world up to date with a snapshot that has been played on."""
    for name in _TABLES:
        world[name][:] = [tuple(vars(row).values()) for row in getattr(copy, name)]
    for name in _GRIDS:
        world[name][:] = getattr(copy, name)
    world["now"] = tuple(vars(copy.now).values())


def altered(position: World, **parts: object) -> World:
    """A shallow copy of a snapshot, with some of its parts replaced."""
    return cast(World, SimpleNamespace(**vars(position) | parts))


def plain_rows(table: Rows[Row] | NDArray[np.void]) -> list[SimpleNamespace]:
    names = table.dtype.names or ()
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in table.tolist()]
