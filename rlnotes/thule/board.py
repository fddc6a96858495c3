"""The hexagonal board, and its shortest paths for each place that the lakes can have."""

import functools
from typing import NamedTuple

import numpy as np

from rlnotes._util.rows import Floats, Ints
from rlnotes.thule.rules.basics import CASTLE, FAR, NONE

RADIUS, VILLAGE_RING = 4, 3
# The village sites in use, by the number of players.
CORNERS = {2: [0, 2], 3: [0, 2, 4], 4: [0, 1, 3, 4], 5: [0, 1, 2, 3, 4], 6: [0, 1, 2, 3, 4, 5]}


class Board(NamedTuple):
    xy: Floats  # where to draw each hex
    slots: Ints  # each hex's place within its sixth; NONE for the castle and the village sites
    corners: Ints  # the six village sites
    # The rest are as in `World`.
    distances: Ints
    neighbours: Ints
    by_distance: Ints
    lakes: Ints
    paths: Ints


@functools.cache
def board() -> Board:
    from scipy.sparse.csgraph import shortest_path

    # Hexes have axial coordinates (q, r). One sixth of the map is turned six times by 60 degrees.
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
    distances = np.max([abs(axis[:, None] - axis) for axis in (qs, rs, qs + rs)], axis=0)
    neighbours = np.full((len(cells), 6), NONE)  # a hex at the edge has fewer than six
    for place, row in enumerate(distances):
        adjacent = np.flatnonzero(row == 1)
        neighbours[place, : len(adjacent)] = adjacent

    lakes, paths = [], []
    for slot in range(len(free)):
        land = np.array(slots) != slot
        steps = (distances == 1) & land & land[:, None]
        steps[CASTLE] = False  # a path may end at the castle, but not pass through it
        lengths = shortest_path(steps.astype(float), unweighted=True)
        if np.isfinite(lengths[corners[0], land]).all():  # or else some land is cut off
            lakes.append(slot)
            paths.append(np.minimum(lengths, FAR))
    xy = np.column_stack([qs + rs / 2, rs * 3**0.5 / 2])
    by_distance = np.argsort(distances, kind="stable")
    rest = slots, corners, distances, neighbours, by_distance, lakes, paths
    return Board(xy, *(np.array(part, np.int64, order="C") for part in rest))
