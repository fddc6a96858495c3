import threading

import matplotlib.pyplot as plt
import pandas as pd

from rlnotes import plots, widgets
from rlnotes.rpg import Battle, replay


def test_a_burst_of_changes_draws_the_last_and_leaves_one_picture():
    drawn, started, go = [], threading.Event(), threading.Event()

    def draw(n=0):
        drawn.append(n)
        if n == 1:
            started.set()
            go.wait()
        return plots.figure(caption=f"${n}^$")[0]

    panel = widgets.explore(draw, n=range(31))
    first = panel._image.value
    panel._controls["n"].value = 1
    started.wait()
    for n in range(2, 31):
        panel._controls["n"].value = n
    go.set()
    panel.wait()
    assert drawn == [0, 1, 30] and panel._image.value != first
    assert not plt.get_fignums()


def test_an_error_shows_in_the_panel_as_text_until_it_is_mended():
    def draw(job="mage"):
        return plots.figure(caption=str(Battle(party=[job])))[0]

    panel = widgets.explore(draw, job=["mage", "<b>", "priest"])
    for job, message in (("<b>", "Unknown job &#x27;&lt;b&gt;"), ("priest", "")):
        panel._controls["job"].value = job
        panel.wait()
        assert message in panel._message.value and bool(message) == bool(panel._message.value)


def test_a_battle_can_be_fought_to_its_end_with_buttons():
    panel = widgets.fight(Battle(boss_hp=30))
    for _ in range(5):
        panel._buttons[2].click()
    panel.wait()
    assert panel._fight.log.move.tolist() == ["Thunder Slash", "Buff", "Lightning"]
    assert (panel._prompt.value, panel._message.value) == ("Battle over.", "")


def test_stepping_redraws():
    panel, pictures = widgets.step_through(replay(Battle(), "random")), set()
    for line in (0, 1, 10**6):
        panel._slider.value = line
        panel.wait()
        pictures.add(bytes(panel._image.value))
    assert len(pictures) == 3 and not panel._message.value


def test_a_frame_of_win_rates_is_drawn_by_its_columns():
    rates = pd.DataFrame({"a": [0.1] * 30, "b": [0.9] * 30})
    assert len(plots.seed_histograms(rates).axes) == len(
        plots.win_rates(rates).axes[0].get_yticks()
    )
    assert len(plots.seed_histograms(rates).axes) == 2
