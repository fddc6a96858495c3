"""The RPG study's figures, rebuilt from its text: its images were not available to us."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rlnotes._support.checks import check
from rlnotes.plots.style import BLUE, INK, colour_of, figure, percent, plain

_REBUILT = " Rebuilt from the study's description, with our own battles."
CAPTIONS = {
    1: "Figure 1. Total reward in each training battle, with a 50-battle average in black. See "
    "whether each trial settles, and at what level." + _REBUILT,
    2: "Figure 2. Total reward in each test battle. Compare the learner's reward with "
    "aggressive's, then compare their win rates." + _REBUILT,
    3: "Figure 3. Each table of Figure 2 (a row), tested three more times. See whether the panels "
    "differ along a row or down a column." + _REBUILT,
    4: "Figure 4. Other parties (a row each), every trial the best of several trainings. See "
    "whether the player who earns more also wins more." + _REBUILT,
}


def study_figure(number: int, battles: pd.DataFrame) -> Figure:
    """Figure 1, 2, 3 or 4 of the study, from the frame that `Study.figure(number)` gives."""
    number = check("number", number, Literal[1, 2, 3, 4])
    down, across = {3: ("trial", "test")}.get(number, ("party", "trial"))
    rows, columns = list(battles[down].unique()), list(battles[across].unique())
    fig, _ = figure(
        rows=len(rows),
        columns=len(columns),
        size=(10, 1.4 + 2.1 * len(rows)),
        share=True,
        xlabel="training battle" if number == 1 else "test battle",
        ylabel="total reward",
        caption=CAPTIONS[number],
    )
    axes = np.reshape(np.array(fig.axes), (len(rows), len(columns)))
    for (row, column), panel in battles.groupby([down, across]):
        ax = axes[rows.index(row), columns.index(column)]
        rates = []
        for player, played in panel.groupby("player", sort=False):
            colour = colour_of(str(player), 0)
            size = 5 if player == "learner" and number > 1 else 3  # to show from underneath
            ax.plot(played.battle, played.reward, ".", ms=size, mew=0, alpha=0.8, color=colour)
            rates.append(f"{player} {played.won.mean():.1%}")
        title = f"{across} {column}"
        if number == 1:
            ax.plot(panel.battle, panel.reward.rolling(50, center=True).mean(), color=INK, lw=1.2)
            title += f" (seed {panel.seed.iloc[0]})"
        else:
            lead = {3: f"trial {row}, ", 4: f"{row}; "}.get(number, "")
            title = f"{lead}{title}\nwins: {', '.join(rates)}"
        ax.set_title(plain(title), fontsize=9)
    for ax in axes.flat:
        ax.set_visible(bool(ax.lines))
    if number > 1:
        players = list(battles.player.unique())
        dots = [Line2D([], [], marker="o", ls="", color=colour_of(p, 0)) for p in players]
        fig.legend(dots, players, loc="outside upper right", ncols=2, frameon=False, fontsize=9)
    return fig


def seed_histograms(
    rates: Mapping[str, "pd.Series[float]"], reported: Mapping[str, Sequence[float]] | None = None
) -> Figure:
    """For each label, how many seeds reach each win rate, with the reported trials marked."""
    import seaborn

    columns = min(len(rates), 2)
    rows = -(-len(rates) // columns)
    caption = "Each bar counts the seeds whose table reached that win rate."
    if reported:
        caption += " Triangles mark the trials that the study reported: see if any bar is near."
    fig, _ = figure(
        rows=rows, columns=columns, size=(9, 1 + 2.4 * rows), share=True, caption=caption
    )
    for ax, (label, values) in zip(fig.axes, rates.items(), strict=False):
        bins = np.linspace(0, 1, 21).tolist()
        seaborn.histplot(x=np.asarray(values), bins=bins, color=BLUE, edgecolor="white", ax=ax)
        marks = list((reported or {}).get(label, []))
        heights = 0.95 - 0.07 * np.arange(len(marks))
        ax.plot(
            marks, heights, "v", color=INK, mec="white", ms=9, transform=ax.get_xaxis_transform()
        )
        ax.set_title(plain(label), fontsize=10)
        ax.set(xlabel="win rate in testing", ylabel="seeds")
        ax.label_outer()
        percent(ax.xaxis)
    for ax in fig.axes[len(rates) :]:
        ax.set_visible(False)
    return fig
