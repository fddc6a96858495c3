"""Win rate against boss HP, from `rpg.Balance`."""

import math

import pandas as pd
from matplotlib.figure import Figure

from rlnotes.plots.style import BLUE, GREY, INK, PINK, figure, percent, plain

_STYLES = {"button masher": (GREY, "s"), "simple script": (PINK, "^"), "best found": (BLUE, "o")}


def balance(curves: pd.DataFrame, other: pd.DataFrame | None = None) -> Figure:
    """A panel for each fight in `Balance.curves()`. An `other` roster's curves are dashed."""
    fights = curves.groupby(["boss", "party"], sort=False)
    rows = math.ceil(len(fights) / 5)
    columns = math.ceil(len(fights) / rows)
    caption = "The upright line is the roster's boss HP, and bands are 95% intervals. Between the "
    caption += "masher's fall and the best player's, how you play decides the fight."
    caption += "" if other is None else " Dashed curves are the other roster."
    fig, _ = figure(rows=rows, columns=columns, size=(11, 1.0 + 2.1 * rows), caption=caption)
    for ax in fig.axes[len(fights) :]:
        ax.remove()
    in_play = curves.boss_hp[(curves.won > 0.01) | (curves.scale == 1)].groupby(curves.boss).max()
    for place, (ax, ((boss, party), fight)) in enumerate(zip(fig.axes, fights, strict=True)):
        for player, (colour, marker) in _STYLES.items():
            own = fight[fight.player == player]
            ax.plot(own.boss_hp, own.won, marker=marker, ms=3.5, color=colour, label=player)
            ax.fill_between(own.boss_hp, own.low, own.high, color=colour, alpha=0.2, lw=0)
            if other is not None:
                same = other[
                    (other.boss == boss) & (other.party == party) & (other.player == player)
                ]
                ax.plot(same.boss_hp, same.won, "--", lw=1.2, color=colour)
        ax.axvline(fight.boss_hp[fight.scale == 1].iloc[0], color=INK, lw=0.8)
        ax.set_title(plain(party), fontsize=10)
        ax.set_xlim(0, min(1.25 * in_play[str(boss)], 1.03 * fight.boss_hp.max()))
        ax.set(ylim=(-0.04, 1.04), xlabel=plain(f"HP of {boss}"))
        ax.set_ylabel("" if place % columns else "win rate")
        ax.tick_params(labelleft=not place % columns)
        ax.locator_params("x", nbins=max(3, 16 // columns))
        percent(ax.yaxis)
    handles = fig.axes[0].get_legend_handles_labels()
    fig.legend(*handles, loc="outside upper right", ncols=3, frameon=False, fontsize=9)
    return fig
