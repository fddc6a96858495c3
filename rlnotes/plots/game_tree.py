"""A game tree."""

import itertools
from collections.abc import Callable, Mapping
from typing import TypeVar

from matplotlib.figure import Figure

from rlnotes._util.validation import InputError
from rlnotes.plots.style import BLUE, CENTRED, GREY, ORANGE, figure, plain

State = TypeVar("State")
Action = TypeVar("Action")
_MAX_NODES = 200


def tree(
    root: State,
    moves: Callable[[State], Mapping[Action, State]],
    *,
    label: Callable[[State], object] = str,
    caption: str = "",
) -> Figure:
    """Every way a game can go. `moves(state)` maps each action to the state that follows.

    The two players' turns alternate between blue circles and orange squares.
    """
    fig, ax = figure(ylabel="moves made", xlabel="ways the game can go", caption=caption)
    leaves, nodes = itertools.count(), itertools.count()

    def draw(state: State, depth: int) -> float:
        """Draw a node, midway above its children, and all below it. Return its x."""
        if next(nodes) == _MAX_NODES:
            raise InputError(f"This tree has over {_MAX_NODES} nodes. Start nearer the end.")
        below = {action: draw(after, depth + 1) for action, after in moves(state).items()}
        x = sum(below.values()) / len(below) if below else next(leaves)
        for action, child in below.items():
            ax.plot([x, child], [depth, depth + 1], color=GREY, lw=1)
            box = {"fc": "white", "ec": "none", "pad": 1}
            ax.text((x + child) / 2, depth + 0.5, plain(action), size=8, bbox=box, **CENTRED)
        shape, colour = ("circle", BLUE) if depth % 2 == 0 else ("square", ORANGE)
        box = {"boxstyle": shape, "fc": "white", "ec": colour, "lw": 2}
        ax.text(x, depth, plain(label(state)), size=9, bbox=box, **CENTRED)
        return x

    draw(root, 0)
    ax.margins(0.08, 0.1)
    ax.invert_yaxis()
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.set_xticks([])
    ax.grid(False)
    return fig
