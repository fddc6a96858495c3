"""Our own drawings of what the King of Thule thesis's Figures 1, 2 and 4 to 7 show."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from rlnotes.plots.style import BLUE, CENTRED, FAINT, GREY, INK, ORANGE, PALETTE, figure
from rlnotes.plots.thule_map import FOG, LAKE, TREE, draw_map

if TYPE_CHECKING:
    from rlnotes.thule.scene import MapScene


def _blank() -> tuple[Figure, Axes]:
    fig, ax = figure()
    ax.axis("off")
    return fig, ax


def _box(ax: Axes, x: float, y: float, words: str, colour: str = BLUE) -> Text:
    frame = {"boxstyle": "round,pad=0.7", "fc": "white", "ec": colour, "lw": 1.4}
    return ax.text(x, y, words, size=10, color=INK, bbox=frame, **CENTRED)


def _arrow(ax: Axes, start: Text, end: Text, bend: float = 0) -> None:
    style = {
        "arrowstyle": "-|>",
        "color": INK,
        "connectionstyle": f"arc3,rad={bend}",
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
    }
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=style, zorder=4)


def learning_cycle() -> Figure:
    fig, ax = _blank()
    steps = [
        _box(ax, 0.22, 0.8, "Choose an action\nfrom what is known"),
        _box(ax, 0.78, 0.8, "See what\nhappens", ORANGE),
        _box(ax, 0.78, 0.2, "Judge\nthe result", ORANGE),
        _box(ax, 0.22, 0.2, "Change\nwhat is known"),
    ]
    for start, end in zip(steps, [*steps[1:], steps[0]], strict=True):
        _arrow(ax, start, end)
    return fig


def agent_and_environment() -> Figure:
    fig, ax = _blank()
    agent, world = _box(ax, 0.15, 0.5, "Agent"), _box(ax, 0.82, 0.5, "Environment", ORANGE)
    _arrow(ax, agent, world, bend=-0.35)
    _arrow(ax, world, agent, bend=-0.35)
    ax.text(0.485, 0.92, "action", size=10, **CENTRED)
    ax.text(0.485, 0.08, "next state, and reward", size=10, **CENTRED)
    return fig


def _map_and_panel(scene: "MapScene", fog: bool) -> tuple[Figure, Axes]:
    fig, (land, panel) = figure(columns=2)
    panel.get_gridspec().set_width_ratios([2.3, 1])
    draw_map(land, scene, fog)
    panel.axis("off")
    return fig, panel


def keyed_map(scene: "MapScene", *, fog: bool) -> Figure:
    """The map, beside a legend of its symbols."""
    fig, panel = _map_and_panel(scene, fog)
    key = {
        "the castle, and its strength": ("D", INK),
        "a village, and its strength": ("s", BLUE),
        "a leader (Captain, Hunter or\nWarrior), and its strength": ("o", BLUE),
        "forest": ("^", TREE),
        "lake": ("h", LAKE),
    }
    if fog:
        key["undiscovered land"] = ("h", FOG)
    marks = [Line2D([], [], marker=m, ms=9, ls="", color=colour) for m, colour in key.values()]
    marks.append(Line2D([], [], marker="h", ms=9, ls="", mfc="none", mec=BLUE))
    names = [*key, "a village's land"]
    panel.legend(marks, names, loc="center left", frameon=False, labelspacing=1.3, fontsize=10)
    return fig


def commands(scene: "MapScene", leader: str, possible: Mapping[str, bool]) -> Figure:
    """The map, beside a leader's orders with those greyed out that it cannot be given now."""
    fig, panel = _map_and_panel(scene, True)
    panel.text(0.5, 0.92, f"Blue's {leader}", size=11, weight="bold", **CENTRED)
    for row, (order, is_possible) in enumerate(possible.items()):
        y = 0.82 - 0.1 * row
        fill, edge, ink = ("white", BLUE, INK) if is_possible else (FAINT, FAINT, GREY)
        panel.barh(y, 0.84, 0.08, 0.08, fc=fill, ec=edge)
        panel.text(0.5, y, order, size=10, color=ink, **CENTRED)
    panel.set(xlim=(0, 1), ylim=(0, 1))
    return fig


def duel(leaders: pd.DataFrame) -> Figure:
    """Two rows of a scene's leaders, face to face, each with its minions behind it."""
    fig, ax = _blank()
    for side, row in zip((-1, 1), leaders.to_dict("records"), strict=True):
        colour = PALETTE[row["player"]]
        ax.plot(side * 0.8, 0, "o", ms=30, color=colour)
        ink = "white" if colour == BLUE else INK
        ax.text(side * 0.8, 0, f"{row['leader'][0].upper()}{row['strength']}", color=ink, **CENTRED)
        for minion in range(row["minions"]):
            rank, file = divmod(minion, 3)
            ax.plot(side * (1.6 + 0.4 * rank), (0, 0.5, -0.5)[file], "o", ms=9, color=colour)
        parts = "level {level} + minions {minions}\n\N{MINUS SIGN} wounds {wounds}".format_map(row)
        ax.text(side * 1.6, 1.1, row["leader"], weight="bold", **CENTRED)
        ax.text(side * 1.6, -1.2, f"{parts} = strength {row['strength']}", size=9, **CENTRED)
    ax.annotate("", (-0.35, 0), (0.35, 0), arrowprops={"arrowstyle": "<|-|>", "color": INK})
    ax.set(xlim=(-3.2, 3.2), ylim=(-1.6, 1.4))
    return fig
