"""Figures in one colour-blind-safe style. Each returns a Matplotlib figure.

They never touch pyplot or its global settings, so nothing piles up and any thread can draw.
"""

from rlnotes.plots.battle import moves, reward_sources
from rlnotes.plots.boss_curves import balance
from rlnotes.plots.game_tree import tree
from rlnotes.plots.grid_map import grid
from rlnotes.plots.hyrkas import sweep, thesis_figure
from rlnotes.plots.kikuma import seed_histograms, study_figure
from rlnotes.plots.learning import learning_curves, lines, win_rates
from rlnotes.plots.style import colour_of, figure

__all__ = [
    "balance",
    "colour_of",
    "figure",
    "grid",
    "learning_curves",
    "lines",
    "moves",
    "reward_sources",
    "seed_histograms",
    "study_figure",
    "sweep",
    "thesis_figure",
    "tree",
    "win_rates",
]
