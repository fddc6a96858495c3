"""Makes and grows the arrays of a `Mind`."""

from typing import Any

import numpy as np

from rlnotes._util.rows import rows as new_rows
from rlnotes._util.validation import InputError
from rlnotes.template.mind import NONE, Backlink, Edge, Mind, Node, Now, Pair, consult, rehash
from rlnotes.template.seats import Seating

MAX_PAIRS = 40_000_000


def new_mind(seating: Seating, rows: int = 0, pairs: int = 0) -> Mind:
    if pairs > MAX_PAIRS:
        raise InputError(
            f"The AI would hold over {MAX_PAIRS:,} action-states. Use coarser sub-states."
        )
    width = len(seating.substates) + len(seating.actions) + 1
    now = new_rows(Now)
    now["n_actions"] = len(seating.actions)
    return Mind(
        now=now,
        keys=np.zeros((rows, width), np.int8),
        slots=np.full(2 * rows + 1, NONE, np.int64),
        states=new_rows(Node, rows),
        pairs=new_rows(Pair, pairs),
        edges=new_rows(Edge, rows),
        links=new_rows(Backlink, rows),
        queue=np.zeros(pairs, np.int64),
        last=np.zeros(seating.players, np.int64),
        key=np.zeros(width, np.int8),
        blend=np.zeros((len(seating.actions), 2)),
    )


def grown(mind: Mind, seating: Seating, moves: int) -> Mind:
    """The same mind, with room for at least so many more moves."""
    now = mind.now[0]
    rows = int(max(now.n_states, now.n_edges, now.n_links))
    pairs = int(now.n_pairs)
    larger = new_mind(
        seating,
        max(len(mind.states), 2 * (rows + moves)),
        max(len(mind.pairs), pairs + pairs // 2 + 2 * moves * len(seating.actions)),
    )
    for name in ("now", "keys", "states", "pairs", "edges", "links", "queue"):
        old = getattr(mind, name)
        getattr(larger, name)[: len(old)] = old
    rehash(larger)
    return larger


class Consulted:
    """A mind whose thinking stays compiled while the game around it runs as plain Python."""

    def __init__(self, mind: Mind) -> None:
        self.mind, self.now, self.last = mind, mind.now, mind.last
        self.states, self.pairs = mind.states, mind.pairs
        self._call: Any = None

    def consult(self, *arguments: Any) -> int:
        if self._call is None:
            self._call = consult.bound(self.mind, *arguments)
        return int(self._call(self.mind, *arguments))
