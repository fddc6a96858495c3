"""The figures, under Matplotlib's styles."""

import io

import matplotlib
import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

from rlnotes import Grid, QLearning, evaluate, plots, solve, train_many
from rlnotes.plots.style import pixels
from rlnotes.rpg import Battle

WORLD = Grid("..G\nS#X\n.gC")


def chain(values):
    """A sweep with one action-state in each layer."""
    steps = np.arange(len(values))
    columns = {"giver": steps, "giver_layer": steps, "taker": steps + 1, "taker_layer": steps + 1}
    return pd.DataFrame(columns | {"value": values})


def a_notebooks_own():
    fig, (left, right) = plots.figure(columns=2, xlabel="across", ylabel="up", caption="Caption.")
    fig.suptitle("over both")
    left.plot([0, 1], [1, 100], label="line")
    left.axhline(50)
    left.vlines(0.9, 1, 10)
    left.set(title="title", yscale="log")
    left.text(0.1, 20, "text")
    left.annotate("note", (0.5, 10), (0.5, 2), arrowprops={"arrowstyle": "->"})
    left.legend(title="legend", loc="lower left")
    left.twinx().set_ylabel("twin")
    fig.colorbar(right.imshow([[0, 1]], cmap="Blues", interpolation="nearest"), label="bar")
    right.text(1, 0, "on a dark cell", color="white", ha="center")
    right.set_title("left title", loc="left")
    return fig


@pytest.fixture(scope="module")
def drawings():
    runs, best = (
        train_many(WORLD, QLearning(), episodes=20, seeds=range(3)),
        solve(WORLD, gamma=0.9),
    )
    battles = evaluate(Battle(), "random", episodes=5, details=True)
    rates = {"a": pd.Series([0.2, 0.6]), "b": pd.Series([0.5, 0.9])}
    trial = {"party": "a", "trial": 1, "player": "learner", "won": True}
    curve = {"boss": "ogre", "party": "a", "player": "best found", "low": 0.1, "high": 0.9}
    wins = {"row": "beats random", "reading": "fitted", "low": 0.4, "high": 0.6, "reported": 0.5}
    return {
        "own": a_notebooks_own,
        "win_rates": lambda: plots.win_rates(rates),
        "learning_curves": lambda: plots.learning_curves({"a": runs}, baselines={"best": 1}),
        "lines": lambda: plots.lines(pd.DataFrame(rates), ylabel="rate", log="y"),
        "grid": lambda: plots.grid(WORLD, values=best.values, policy=best.policy, title="title"),
        "grid of q": lambda: plots.grid(WORLD, q=best.q),
        "tree": lambda: plots.tree(2, lambda n: {take: n - take for take in range(1, n + 1)}),
        "moves": lambda: plots.moves(battles),
        "reward_sources": lambda: plots.reward_sources({"random": battles}),
        "seed_histograms": lambda: plots.seed_histograms(rates),
        "sweep": lambda: plots.sweep(chain([0.5, 0.2, 0.1])),
        "sweep's values": lambda: plots.sweep(chain([0.5, 0.2, 0.1]), layers=2),
        "study_figure": lambda: plots.study_figure(
            2, pd.DataFrame(trial | {"battle": [1, 2], "reward": [3, 4]})
        ),
        "thesis_figure": lambda: plots.thesis_figure(
            "wins", pd.DataFrame(wins | {"measured": [0.5]})
        ),
        "balance": lambda: plots.balance(
            pd.DataFrame(curve | {"boss_hp": [1, 2], "scale": [1, 2], "won": [0.8, 0.2]})
        ),
    }


def test_a_dark_style_changes_no_pixel_that_matters(drawings):
    for name, draw in drawings.items():
        with matplotlib.rc_context({"lines.color": "black"}):  # for a line with no colour given
            usual = pixels(draw()).astype(int)
        with matplotlib.style.context("dark_background"):
            settings = dict(matplotlib.rcParams)
            fig = draw()
            if name in ("own", "win_rates"):  # the rest are drawn once the style has gone
                assert abs(pixels(draw()) - usual).max() < 60, name
            assert dict(matplotlib.rcParams) == settings
        assert abs(pixels(fig) - usual).max() < 60, name


@pytest.mark.parametrize(
    "style",
    [
        "Solarize_Light2",
        "seaborn-v0_8-dark",
        {"text.color": "yellow", "axes.titlecolor": "pink", "ytick.labelcolor": "#cccccc"},
        {"axes.facecolor": "navy", "legend.facecolor": "black", "savefig.facecolor": "black"},
    ],
    ids=["solarized", "seaborn", "pale inks", "dark grounds"],
)
def test_all_text_stands_out_from_what_is_saved_behind_it(style):
    def saved():
        fig.savefig(file := io.BytesIO(), format="png", dpi=fig.dpi)
        file.seek(0)
        return imread(file)[::-1, :, :3].mean(axis=2)

    with matplotlib.style.context(style):
        fig = a_notebooks_own()
        written = saved()
        fig.set_layout_engine(None)
        ticks = [ax.get_yticklabels()[2] for ax in fig.axes]
        words = [text for text in fig.findobj(Text) if text.get_text()[:1].isalpha()]
        boxes = {text: text.get_window_extent().extents.astype(int) for text in ticks + words}
        for text in boxes:
            text.set_alpha(0)
        blank = saved()
    checked = [text for text in words if text.get_visible()] + ticks[:1] + ticks[-1:]
    assert len(checked) > 12
    for text in checked:
        left, bottom, right, top = boxes[text].clip(0)
        assert abs(written - blank)[bottom:top, left:right].max() > 0.5, text


def test_a_users_own_dark_axes_stay_dark_and_can_be_read():
    best = solve(WORLD, gamma=0.9)
    with matplotlib.style.context("dark_background"):
        board, rates = (fig := Figure()).subplots(ncols=2)
        plots.grid(WORLD, policy=best.policy, ax=board)
        plots.win_rates({"a": [0.2, 0.6]}, ax=rates)
        written = pixels(fig).mean(axis=2)[::-1]
        marks = [*board.texts, rates.lines[-1]]
        for mark in marks:
            mark.set_alpha(0)
        blank = pixels(fig).mean(axis=2)[::-1]
    assert not blank[0].any() and len(marks) > 9
    for mark in (mark for mark in marks if mark.get_window_extent().height):
        left, bottom, right, top = mark.get_window_extent().padded(2).extents.astype(int)
        assert abs(written - blank)[bottom:top, left:right].max() > 120, mark


def test_a_sweep_shows_its_values_as_far_as_it_has_gone():
    values = [-0.5, 0.05, -0.005, 0.0005]
    graph, below, _ = plots.sweep(chain(values), layers=3).axes
    assert [bar.get_height() for bar in below.patches] == [0.5, 0.05, 0.005]
    dots = graph.collections[-1]
    assert dots.get_offsets()[:, 0].tolist() == [1, 2, 3]
    colours = dots.to_rgba(dots.get_array())[:, :3]
    assert (np.diff(colours.min(axis=1)) > 0.1).all()  # each is paler than the one before
    assert (colours[:, 0] > colours[:, 2]).tolist() == [True, False, True]  # red for a loss
    for layers in (0, 99):
        fig = plots.sweep(chain([0.0, 0.0]), layers=layers)
        assert pixels(fig).any() and len(fig.axes[1].patches) == min(layers, 2)
