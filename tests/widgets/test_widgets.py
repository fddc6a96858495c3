import io
import threading

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from rlnotes import QLearning, plots, train_many, widgets
from rlnotes.rpg import Battle
from rlnotes.widgets import markup


def test_a_burst_of_changes_draws_the_last_and_leaves_one_picture():
    drawn, started, go = [], threading.Event(), threading.Event()

    def draw(n=0):
        drawn.append(n)
        if n == 1:
            started.set()
            go.wait()
        return plots.figure(caption=f"${n}^$")[0]

    panel = widgets.explore(draw, n=range(31))
    first = panel._picture()
    panel._act("choose", "n", 1)
    started.wait()
    for n in range(2, 31):
        panel._act("choose", "n", n)
    assert panel._busy and "Working" in panel._html()
    go.set()
    panel.wait()
    assert drawn == [0, 1, 30] and panel._picture() != first and not panel._busy
    assert not plt.get_fignums()


def test_a_long_training_tells_how_far_it_is_and_stops_when_overtaken():
    def draw(episodes=1):
        train_many(
            Battle(), QLearning(), episodes=episodes, seeds=range(200 if episodes > 9 else 1)
        )
        return plots.figure(caption=str(episodes))[0]

    panel = widgets.explore(draw, episodes=[1, 2, 50_000])  # the last would take a minute
    panel._has_update.clear()
    panel._act("choose", "episodes", 2)
    panel._has_update.wait()
    assert "of 10,000,000 episodes" in panel._html()
    panel._act("choose", "episodes", 1)
    panel.wait()
    assert 'alt="2"' in panel._html()


def test_an_error_takes_the_pictures_place_until_it_is_mended():
    def draw(job="mage"):
        return plots.figure(caption=str(Battle(party=[job])))[0]

    panel = widgets.explore(draw, job=["mage", "<b>", "priest"])
    assert "<b>" not in panel._html()
    for place, message in ((1, "Unknown job '<b>'"), (2, "")):
        panel._act("choose", "job", place)
        panel.wait()
        assert message in panel._failure and bool(message) == bool(panel._failure)


@pytest.mark.parametrize("make", [Figure, plt.figure])
def test_a_users_own_figure_is_drawn_and_not_left_open(make):
    panel = widgets.explore(lambda n=1: make(figsize=(n, 1)), n=range(1, 6))
    for place in range(1, 5):
        panel._act("choose", "n", place)
        panel.wait()
        assert Image.open(io.BytesIO(panel._picture())).width == 100 * (place + 1)
    assert not plt.get_fignums()


def test_a_label_beyond_the_edge_of_a_users_figure_is_kept():
    def draw(n=1):
        fig = Figure(figsize=(7, 1))
        fig.subplots().set_xlabel("battle", color="red")
        return fig

    picture = Image.open(io.BytesIO(widgets.explore(draw, n=[1])._picture()))
    assert (255, 0, 0) in {colour for _, colour in picture.convert("RGB").getcolors(10_000)}


def test_the_chart_library_is_bundled_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda code: made.append(code) or "é" * 999)
    read = markup.chart_library.__wrapped__
    assert read() == read() == "é" * 999 and len(made) == 1
    (file,) = (tmp_path / "rlnotes").iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-9], whole[:12] + bytes(6) + whole[18:]):
        file.write_bytes(damaged)
        assert read() == "é" * 999
    assert len(made) == 4


def test_a_dataframe_of_win_rates_is_drawn_by_its_columns():
    rates = pd.DataFrame({"a": [0.12, 0.12, 0.36], "b": [0.62, 0.91, 0.93]})

    (ax,) = plots.win_rates(rates).axes
    rows = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert rows == {"a: 20%": 0, "b: 82%": 1}
    for row, (column, mean) in enumerate([("a", 0.2), ("b", 0.82)]):
        dots, bar = ax.lines[2 * row : 2 * row + 2]
        assert list(dots.get_xdata()) == list(rates[column])
        assert list(bar.get_xdata()) == pytest.approx([mean, mean])
        assert all(abs(y - row) < 0.5 for y in [*dots.get_ydata(), *bar.get_ydata()])

    histograms = {
        ax.get_title(): {round(b.get_x(), 2): b.get_height() for b in ax.patches if b.get_height()}
        for ax in plots.seed_histograms(rates).axes
    }
    assert histograms == {"a": {0.1: 2, 0.35: 1}, "b": {0.6: 1, 0.9: 2}}
