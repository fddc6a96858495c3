"""The hexagonal board, and its shortest paths for each place that the lakes can have."""

import functools
from typing import NamedTuple

import numpy as np

from rlnotes._util.rows import Floats, Ints
from rlnotes.thule.rules.basics import CASTLE, FAR, NONE

RADIUS, VILLAGE_RING = 4, 3
CORNERS = {2: [0, 2], 3: [0, 2, 4], 4: [0, 1, 3, 4], 5: [0, 1, 2, 3, 4], 6: [0, 1, 2, 3, 4, 5]}


class Board(NamedTuple):
    xy: Floats  # where to draw each hex
    slots: Ints  # each hex's place within its sixth; NONE for the castle and the village sites
    corners: Ints  # the six village sites
    apart: Ints
    sides: Ints
    by_distance: Ints
    lakes: Ints
    paths: Ints


@functools.cache
def board() -> Board:
    from scipy.sparse.csgraph import shortest_path

    sixth = [(ring - along, along) for ring in range(1, RADIUS + 1) for along in range(ring)]
    free = [cell for cell in sixth if cell != (VILLAGE_RING, 0)]
    cells, slots, corners = [(0, 0)], [NONE], []
    for turns in range(6):
        for cell in sixth:
            if cell not in free:
                corners.append(len(cells))
            slots.append(free.index(cell) if cell in free else NONE)
            q, r = cell
            for _ in range(turns):
                q, r = -r, q + r
            cells.append((q, r))
    qs, rs = np.array(cells, np.int64).T
    apart = np.max([abs(axis[:, None] - axis) for axis in (qs, rs, qs + rs)], axis=0)
    sides = [[*np.flatnonzero(row == 1), *[NONE] * 6][:6] for row in apart]

    lakes, paths = [], []
    for slot in range(len(free)):
        land = np.array(slots) != slot
        steps = (apart == 1) & land & land[:, None]
        steps[CASTLE] = False  # a path may end at the castle, but not pass through it
        lengths = shortest_path(1.0 * steps, unweighted=True)
        if np.isfinite(lengths[corners[0], land]).all():  # or else some land is cut off
            lakes.append(slot)
            paths.append(np.minimum(lengths, FAR))
    xy = np.column_stack([qs + rs / 2, rs * 3**0.5 / 2])
    rest = slots, corners, apart, sides, np.argsort(apart, kind="stable"), lakes, paths
    return Board(xy, *(np.array(part, np.int64, order="C") for part in rest))
