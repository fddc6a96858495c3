"""A position in King of Thule."""

import textwrap
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import RegularPolygon

from rlnotes.plots.style import GREY, INK, PALETTE, figure, plain

if TYPE_CHECKING:
    from rlnotes.thule.scene import MapScene

_LAND, FOG, LAKE, TREE = "#F6F1E3", "#D5D5D5", "#BFE0F2", "#3B6B4A"
_SPOTS = {"captain": (-0.27, -0.17), "hunter": (0.0, 0.3), "warrior": (0.27, -0.17)}
_ROWS, _WIDTH = 27, 78
_CAPTION = (
    "Circles are leaders (captain, hunter, warrior), squares villages, and the diamond the castle, "
    "each with its strength. Triangles are forests and blue hexes lakes."
)


def map_with_log(scene: "MapScene", log: list[str]) -> Figure:
    """The map, without fog, beside the lines of the latest round's log."""
    fig, (land, side) = figure(columns=2, size=(11, 5.2), caption=_CAPTION)
    side.get_gridspec().set_width_ratios([1.05, 1])
    draw_map(land, scene, fog=False)
    side.axis("off")
    lines = [(line, "bold") for line in textwrap.wrap(scene.status, _WIDTH - 10)]
    for row in scene.leaders.query("player == 0").itertuples():
        parts = f"level {row.level} + minions {row.minions} - wounds {row.wounds}"
        lines.append((f"Blue's {row.leader}: {parts}; {row.order}", "normal"))
    lines.append(("", "normal"))
    for line in log:
        weight = "bold" if line.startswith("Round") or " wins in " in line else "normal"
        lines += [(part, weight) for part in textwrap.wrap(line, _WIDTH, subsequent_indent="    ")]
    rows = max(_ROWS, len(lines))
    for place, (line, weight) in enumerate(lines):
        style = {"size": 9 * _ROWS / rows, "color": INK, "weight": weight, "va": "top"}
        side.text(0, 1 - place / rows, plain(line), **style).set_in_layout(False)
    return fig


def draw_map(ax: Axes, scene: "MapScene", fog: bool) -> None:
    hexes = scene.hexes
    seen = hexes.known | (not fog)
    tiles = [RegularPolygon((x, y), 6, radius=3**-0.5) for x, y in hexes[["x", "y"]].values]
    ground = [
        LAKE if lake else _LAND if shown else FOG
        for lake, shown in zip(hexes.lake, seen, strict=True)
    ]
    ax.add_collection(PatchCollection(tiles, facecolor=ground, edgecolor="white"))
    edges = [to_rgba(PALETTE[owner], 0.8 if owner >= 0 else 0) for owner in hexes.owner]
    ax.add_collection(PatchCollection(tiles, facecolor="none", edgecolor=edges, linewidth=1.2))
    forests = hexes[hexes.forest & seen]
    ax.plot(forests.x, forests.y, "^", ms=10, color=TREE, mew=0)

    def token(x: float, y: float, shape: str, size: float, colour: str, text: object) -> None:
        ax.plot(x, y, shape, ms=size, color=colour, mec="white", mew=0.8)
        ink = INK if colour in PALETTE[1:5] else "white"
        ax.text(x, y, str(text), ha="center", va="center_baseline", size=7.5, color=ink)

    token(0, 0, "D", 22, INK, scene.castle)
    for village in scene.villages.to_records():
        x, y = hexes.x[village.place], hexes.y[village.place]
        outward = 1 + 0.62 / (x * x + y * y) ** 0.5  # off the hex's middle, where leaders stand
        label = village.strength if village.invader < 0 else f"{village.rounds_left}!"
        token(x * outward, y * outward, "s", 17, PALETTE[village.owner], label)
        if village.invader >= 0:
            ring = PALETTE[village.invader]
            ax.plot(x * outward, y * outward, "s", ms=23, mfc="none", mew=2.5, mec=ring)
    for place, here in scene.leaders.groupby("place"):
        sides = list(here.player.unique())
        for leader in here.to_records():
            if seen[place] or leader.player == 0:
                dx, dy = _SPOTS[leader.leader]
                if sides.index(leader.player) % 2:  # so that rivals do not hide each other
                    dy = -dy
                x, y = hexes.x[place] + dx, hexes.y[place] + dy
                name = f"{leader.leader[0].upper()}{leader.strength}"
                token(x, y, "o", 17, PALETTE[leader.player], name)
    ax.set(xlim=(-4.6, 4.6), ylim=(-4.1, 4.1), aspect="equal")
    ax.axis("off")
    ax.text(-4.6, 4.1, "grey: fog" if fog else "", size=8, color=GREY, va="top")
