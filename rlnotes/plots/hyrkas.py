"""The King of Thule thesis's figures. The frames come from `thule.Study` and the template."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, SymLogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from rlnotes._util.validation import InputError, check
from rlnotes.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PAGE,
    PALETTE,
    RED,
    figure,
    for_paper,
    legend,
    percent,
    plain,
)

_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "#F4F4F4", BLUE])
_FADING = LinearSegmentedColormap.from_list("fading", [RED, "white", BLUE])
_FAINTEST = 0.01  # the size below which a value's colour runs out
_LAYER = "layer: decisions before the end of the game"
_WINS = {
    "beats random untrained": "untrained, against random play",
    "beats random unpaid": "no rewards, against random play",
    "beats random": "trained, against random play",
    "beats balanced": "trained, against our balanced script",
}
_MOST_DRAWN = 4000  # action-states of a sweep


def sweep(updates: pd.DataFrame, *, layers: int | None = None, caption: str = "") -> Figure:
    """An AI's `last_sweep()` as a graph, from the end of the game back to its start.

    With `layers`, the sweep has gone back only so far, and the values that it left are shown: as
    colours, and as a bar for the mean size of those in each layer.
    """
    if updates.empty:
        raise InputError("There has been no sweep. Train the AI for a game first.")
    first = updates.drop_duplicates("taker").head(_MOST_DRAWN)
    nodes = pd.concat(
        [
            pd.Series([0], [updates.giver.iloc[0]]),
            pd.Series(first.taker_layer.to_numpy(), first.taker.to_numpy()),
        ]
    )
    by_layer = nodes.groupby(nodes)
    xy = pd.DataFrame({"x": nodes, "y": by_layer.cumcount() - (by_layer.transform("size") - 1) / 2})
    if layers is None:
        fig, ax = figure(xlabel=_LAYER, caption=caption, size=(9, 3.8))
    else:
        fig, (ax, below) = figure(rows=2, caption=caption, size=(9, 5))
        below.sharex(ax)
        ax.get_gridspec().set_height_ratios([1.7, 1])
    last = nodes.max() if layers is None else layers
    shown = updates[updates.giver.isin(xy.index) & updates.taker.isin(xy.index)]
    shown = shown[shown.giver_layer < last]
    ends = np.stack([xy.loc[shown.giver].to_numpy(), xy.loc[shown.taker].to_numpy()], axis=1)
    links = GREY if layers is None else "#B0B0B0"  # pale, to let the values' colours stand out
    ax.add_collection(LineCollection(list(ends), color=links, lw=0.5, alpha=0.6, zorder=1))
    size = float(np.clip(1500 / by_layer.size().max(), 5, 45))
    waiting, reached = xy[xy.x > last], xy[xy.x <= last]
    if layers is None:
        ax.scatter(reached.x, reached.y, size, BLUE, lw=0, zorder=2, label="updated")
    else:
        label = "still to come" if len(waiting) else ""
        ax.scatter(waiting.x, waiting.y, max(size / 3, 7), "#999999", lw=0, zorder=2, label=label)
        _values(fig, ax, below, first, xy, layers, max(size, 14) * 1.4)
    ax.plot(0, 0, "*", ms=16, color=ORANGE, mec=INK, mew=0.5, label="the end: win or loss")
    reach = max(xy.y.max() * 1.1, 3)
    ax.set(xlim=(nodes.max() + 0.9, -0.9), ylim=(-reach, reach), yticks=[], ylabel="action-states")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(False)
    if layers is None:
        ax.legend(fontsize=9, loc="upper left", markerscale=0.7, frameon=True)
    else:
        legend(ax)
    return fig


def _values(
    fig: Figure,
    graph: Axes,
    below: Axes,
    updated: pd.DataFrame,
    xy: pd.DataFrame,
    layers: int,
    size: float,
) -> None:
    """Colour the action-states by value, and draw each layer's mean size below.

    Both scales are logarithmic, and do not move as `layers` changes.
    """
    sizes = updated.value.abs().groupby(updated.taker_layer).mean()
    top = max(1.0, updated.value.abs().max())
    shades = SymLogNorm(_FAINTEST, linscale=0.5, vmin=-top, vmax=top)
    done = updated[updated.taker_layer <= layers]
    at = xy.loc[done.taker]
    dots = graph.scatter(
        at.x, at.y, size, done.value, cmap=_FADING, norm=shades, ec=GREY, lw=0.3, zorder=2
    )
    ticks = [-1, -0.1, -0.01, 0, 0.01, 0.1, 1]
    bar = fig.colorbar(dots, ax=graph, ticks=ticks, format="{x:g}", pad=0.01, aspect=14)
    bar.set_label("value: blue is good, red bad", size=9)
    bar.ax.tick_params(labelsize=9)
    bar.minorticks_off()

    shown = sizes[sizes.index <= layers]
    below.bar(shown.index, shown, 0.7, color=GREY)
    lowest = np.nan_to_num(sizes[sizes > 0].min(), nan=1)
    below.set_ylim(min(lowest / 3, 0.05), 1.5 * top)
    below.set(yscale="log", xlabel=_LAYER, ylabel="mean size of\na value")
    below.yaxis.set_major_formatter("{x:g}")
    below.yaxis.set_minor_locator(NullLocator())
    below.grid(False, axis="x")
    graph.tick_params(labelbottom=False)


def thesis_figure(name: str, frame: pd.DataFrame) -> Figure:
    """From a `thule.Study`: "growth" or "signs" of that method, "table 5" or "table 6" of
    `table`, and "wins" of `table(4)`."""
    name = check("name", name, Literal["growth", "signs", "table 5", "table 6", "wins"])
    if name in ("growth", "signs"):
        return _growth(frame) if name == "growth" else _signs(frame)
    if name == "table 6":
        caption = (
            "Table 6 as a chart. Each command's share of the winners' moves, as reported and under "
            "our two readings, with 95% intervals."
        )
        (fig, axes), height = figure(columns=2, share=True), 3.3
        for ax, (mode, rows) in zip(axes, frame.groupby("mode", sort=False), strict=True):
            _beside(ax, rows, "share of the winners' commands")
            ax.set_title(f"in {mode}", fontsize=10)
            ax.label_outer()
            percent(ax.xaxis)
    elif name == "table 5":
        caption = (
            "Table 5 as a chart. How five final sub-states correlate with the result, as reported "
            "and under our two readings, with 95% intervals."
        )
        (fig, ax), height = figure(), 2.6
        _beside(ax, frame, "correlation with the result")
        ax.axvline(0, color=GREY, lw=1)
    else:
        caption = (
            "The AI's win rate, which the thesis does not give, with 95% intervals. Against random "
            "play, the dashed line is an even chance."
        )
        (fig, ax), height = figure(), 2.4
        _beside(ax, frame[frame.row.isin(_WINS)].replace({"row": _WINS}), "win rate")
        ax.axvline(0.5, color=GREY, lw=1, ls="--")
        ax.set_xlim(0, 1)
        percent(ax.xaxis)
    handles = ax.get_legend_handles_labels()
    fig.legend(*handles, loc="outside upper right", ncols=4, frameon=False, fontsize=9)
    return for_paper(fig, PAGE, height, caption)


def _beside(ax: Axes, rows: pd.DataFrame, xlabel: str) -> None:
    """Each reading's estimates and intervals, beside the reported values."""
    names = list(rows.row.unique())
    for place, (reading, part) in enumerate(rows.groupby("reading", sort=False)):
        heights = np.arange(len(part)) + 0.25 * (place - 0.5)
        ax.hlines(heights, part.low, part.high, color=PALETTE[place])
        ax.plot(part.measured, heights, "osD"[place], ms=3.5, color=PALETTE[place], label=reading)
    if part.reported.notna().any():
        ax.plot(part.reported, range(len(part)), "x", ms=6, mew=1.4, color=INK, label="reported")
    ax.set_yticks(range(len(names)), map(plain, names))
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=xlabel)


def _growth(frame: pd.DataFrame) -> Figure:
    caption = (
        "One repeat of each reading; the line turns black in the play period. Dotted and dashed "
        "lines are the thesis's figures after training and after play."
    )
    fig, (states, tried) = figure(columns=2, xlabel="games")
    for ax, column in ((states, "states"), (tried, "tried")):
        for place, (reading, rows) in enumerate(frame.groupby("reading", sort=False)):
            style = {"color": PALETTE[place], "lw": 1.4}
            ax.plot(rows.game + 1, rows[column], label=reading, **style)
            play = rows[rows["mode"] == "play"]
            ax.plot(play.game + 1, play[column], color=INK, lw=1.4, zorder=3)
        for mode, dashes in (("training", ":"), ("play", "--")):
            reported = frame[f"reported_{column}"][frame["mode"] == mode].iloc[0]
            ax.axhline(reported, color=GREY, ls=dashes, lw=1.2)
            at = {"xy": (0.02, reported), "xycoords": ax.get_yaxis_transform()}
            below = mode == "training"
            shift = {"xytext": (0, -3 if below else 2), "textcoords": "offset points"}
            side = "top" if below else "bottom"
            ax.annotate(f"thesis, after {mode}", **at, **shift, va=side, fontsize=8, color=GREY)
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
    states.set(yscale="log", ylabel="states seen")
    states.yaxis.set_major_formatter("{x:,.0f}")
    tried.set(ylim=(0, 1.03), ylabel="share of their actions tried")
    percent(tried.yaxis)
    states.legend(frameon=False, fontsize=9, loc="lower right")
    return for_paper(fig, PAGE, 2.7, caption)


def _signs(frame: pd.DataFrame) -> Figure:
    by_players = frame.variant.str.endswith("players").all()
    about = "under the fitted reading, with more players" if by_players else "under other rules"
    caption = (
        f"Table 5's correlations {about}. A tick means that the whole 95% interval has the "
        "reported sign."
    )
    fig, ax = figure(xlabel="final sub-state")
    names, variants = list(frame.row.unique()), ["reported", *frame.variant.unique()]
    values = np.append(frame.reported[: len(names)], frame.measured).reshape(len(variants), -1)
    holds = np.append([False] * len(names), frame.holds).reshape(values.shape)
    ax.imshow(values, cmap=_SIGNED, vmin=-1.1, vmax=1.1, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = f"{value:+z.2f}"
        if holds[row, column]:
            text += " \N{CHECK MARK}"
        ax.text(column, row, text, ha="center", va="center", size=9, color=INK)
    ax.axhline(0.5, color=INK, lw=1)
    ax.set_xticks(range(len(names)), [plain(name).replace(" ", "\n", 1) for name in names])
    ax.set_yticks(range(len(variants)), map(plain, variants))
    ax.grid(False)
    return for_paper(fig, PAGE, 0.7 + 0.26 * len(variants), caption)
