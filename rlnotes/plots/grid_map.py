"""A grid world, with values and a policy drawn on it."""

import functools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from rlnotes._util.validation import InputError
from rlnotes.envs.grid import MOVES, Grid
from rlnotes.plots.style import GREEN, GREY, INK, ORANGE, RED, SKY, canvas

_SHADES = LinearSegmentedColormap.from_list("value", [ORANGE, "white", SKY])
_SPECIAL = {
    "#": (GREY, ""),
    "G": (GREEN, "goal"),
    "g": (GREEN, "prize"),
    "X": (INK, "pit"),
    "C": (INK, "cliff"),
}
_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def grid(
    world: Grid,
    *,
    values: ArrayLike | None = None,
    policy: ArrayLike | None = None,
    q: ArrayLike | None = None,
    path: Sequence[int] = (),
    limit: float | None = None,
    title: str = "",
    caption: str = "",
    ax: Axes | None = None,
) -> Figure:
    """The map, with a number (`values`) and an arrow (`policy`) in each cell, or with each
    action's value (`q`) at its side of the cell, or else with the state numbers.

    Blue is above zero and orange below, deepest at `limit`. `path` lists states to join up.
    """
    height, width = world.shape
    side = min(0.8, 7.4 / width)
    fig, ax = canvas(ax, caption, (8, height * side + 1.2))
    numbers = np.zeros(0)
    if q is not None or values is not None:
        numbers = np.asarray(values if q is None else q, np.float64)
    for given in (numbers if numbers.size else None, policy):
        if given is not None and len(np.asarray(given)) != world.n_states:
            raise InputError(f"This grid needs an entry for each of its {world.n_states} states.")
    if not limit:
        largest = abs(numbers[world.floor]).max() if numbers.size else 0
        limit = largest or 1
    digits = 2 if limit < 10 else 0
    shapes, shades = [], []
    write = functools.partial(ax.text, ha="center", va="center", color="black", size=9)
    ax.add_patch(Rectangle((-0.5, -0.5), width, height, fc="white", lw=0, zorder=0))
    for state, cell in enumerate(world.cells):
        y, x = divmod(state, width)
        colour, word = _SPECIAL.get(cell, ("none", ""))
        ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=colour, ec=GREY, lw=0.8, zorder=2))
        if cell in _SPECIAL:
            write(x, y, word, color="white", weight="bold", zorder=5)  # above a path
            continue
        if cell == "S":
            ax.add_patch(
                Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, fc="none", ec=INK, lw=2, zorder=3)
            )
        if q is not None:
            for action, (dy, dx) in enumerate(MOVES):
                shapes.append([(x, y), *(_CORNERS[[action, (action + 1) % 4]] + (x, y))])
                shades.append(numbers[state, action])
                text = _without_leading_zero(f"{numbers[state, action]:.{digits}f}")
                write(x + 0.29 * dx, y + 0.33 * dy, text, size=7.5)
        elif values is not None:
            shapes.append(list(_CORNERS + (x, y)))  # noqa: RUF005
            shades.append(numbers[state])
            lower = 0.27 if policy is not None else 0
            write(x, y + lower, f"{numbers[state]:.{digits}f}")
        elif policy is None and not len(path):
            label = f"start\n{state}" if cell == "S" else str(state)
            write(x, y, label, color=GREY)
        if policy is not None:
            arrow = "↑→↓←"[np.asarray(policy)[state]]
            higher = 0.1 if values is not None else 0
            write(x, y - higher, arrow, size=15)
    norm = Normalize(-limit, limit)
    ax.add_collection(PolyCollection(shapes, array=shades, cmap=_SHADES, norm=norm, ec="#DDDDDD"))
    if len(path):
        rows, columns = np.divmod(path, width)
        ax.plot(columns, rows, "-o", color=RED, lw=2, ms=4, zorder=4)
    ax.set(xlim=(-0.52, width - 0.48), ylim=(height - 0.48, -0.52), aspect="equal")
    ax.set(xticks=range(width), yticks=range(height), xlabel="column", ylabel="row")
    ax.set_title(title, fontsize=10)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    ax.grid(False)
    return fig


def _without_leading_zero(number: str) -> str:
    """A shorter form, so that four fit in a cell: .25 for 0.25, and 0 for 0.00."""
    short = number.replace("0.00", "0").replace("-0.", "-.")
    return short.removeprefix("0") if short.startswith("0.") else short
