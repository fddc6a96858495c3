"""The reward lab as a person uses it, in JupyterLab in Chromium, with no network."""

import itertools
import json
import re
import time

import psutil
import pytest
from browser import command, fits, panel_in, settled
from playwright.sync_api import expect

from rlnotes import QLearning, evaluate_many, train_many
from rlnotes.rpg import Battle

pytestmark = pytest.mark.slow

OFF_STEP = """from rlnotes import QLearning, widgets
from rlnotes.rpg import Battle
battle = Battle(boss_hp=1540, rewards={"per_round": -0.05})
lab = widgets.reward_lab(battle, QLearning(alpha=0.123), episodes=150)
lab"""
TWO_PANELS = """from rlnotes import Grid, QLearning, rpg, widgets
fight, grid = widgets.fight(rpg.Battle()), widgets.updates(Grid("S..G"), QLearning())"""
HOARDER = """import os
import numpy as np
from rlnotes import Grid, OwnLoop, train_many

def hoard(game, episodes, rng, least):
    game.reset(rng)
    game.step(0, rng)
    draws = [0.5]
    while draws[-1] >= least:
        if rng.random() < 0.01:
            draws.append(rng.random())
    return np.zeros((game.n_states, game.n_actions))

train_many(Grid("SG"), OwnLoop(hoard, least=1.0), episodes=1, seeds=[0, 1])  # compiles it
print("process", os.getpid())"""


def shows(lab, **settings):
    """The headline gives the win rate that is worked out here, without the lab."""
    battle = Battle(**settings)
    won = evaluate_many(battle, train_many(battle, QLearning()), episodes=200).won.mean()
    expect(lab.locator(".lab-title")).to_contain_text(f"Wins {round(100 * won)}%")


def number(lab, words):
    return lab.get_by_label(f"{words}, as a number").first


def drag(lab, words, share):
    """Drag a slider, through many values, to a share of its length. Return where it ends."""
    slider, mouse = lab.get_by_label(words, exact=True).first, lab.page.mouse
    slider.hover()
    track = slider.bounding_box()
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"] + 5, steps=15)
    mouse.up()
    return float(number(settled(lab), words).input_value())


def press(lab, name):
    lab.get_by_role("button", name=name, exact=True).click()
    return settled(lab)


def test_the_lab_is_one_screen_and_every_view_answers(jupyter):
    with jupyter.open("lab.ipynb", ["from rlnotes import widgets\nwidgets.reward_lab()"]) as page:
        command(page, "notebook:run-all-cells")
        shows(lab := panel_in(page))
        expect(lab.locator(".lab-verdict")).to_contain_text("The learner is to blame")
        buff = drag(lab, "Buffing", 0.2)
        assert buff < 0 and fits(lab)
        shows(lab, rewards={"buff": buff})
        for part in (number(lab, "Buff potential"), lab.locator("[data-chart=sources] svg")):
            expect(part).to_be_in_viewport(ratio=0.99)

        lab.locator("[data-chart=wins] .mark-symbol path").first.dispatch_event("click")
        expect(lab).to_contain_text("The agent of seed 0")
        assert fits(lab)
        press(lab, "Back to the lab")
        lab.get_by_label("hero 3").select_option("warrior")
        shows(lab, rewards={"buff": buff}, party=["warrior", "priest", "warrior"])
        expect(press(lab, "Heroes")).to_contain_text("otherwise Attack")
        press(lab, "Map").locator(".lab-filled").first.click()
        expect(lab.locator(".lab-changed")).to_contain_text("boss_hp 900 to")
        for view in ("Parties", "File", "Tries"):
            assert fits(press(lab, view))
        lab.get_by_text("as opened").click()
        shows(lab)

        number(lab, "Winning").fill("lots")
        number(lab, "Winning").press("Enter")
        expect(lab.locator(".rl-error")).to_contain_text("win must be a number")
        expect(number(lab, "Winning")).to_have_value("100")


def test_numbers_off_a_sliders_steps_survive_and_the_saved_notebook_reopens(jupyter):
    with jupyter.open("exact.ipynb", [OFF_STEP]) as page:
        command(page, "notebook:run-all-cells")
        number(lab := panel_in(page), "Buffing").fill("12.34")
        number(lab, "Buffing").press("Enter")
        expect(lab.locator(".lab-changed")).to_have_text("buff 50 to 12.34")
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.reload()
        lab = panel_in(page)
        for words, value in {"Boss HP": "1540", "Each round": "-0.05", "Buffing": "12.34"}.items():
            expect(number(lab, words)).to_have_value(value)
        press(press(press(lab, "Learner"), "File"), "Save")
        saved = json.loads((jupyter.work / "reward-lab.json").read_text())
        rewards, others = saved["battle"]["rewards"], (saved["learner"]["alpha"], saved["episodes"])
        assert (saved["battle"]["boss_hp"], *others) == (1540, 0.123, 150)
        assert (rewards["per_round"], rewards["buff"]) == (-0.05, 12.34)
    with jupyter.open("exact.ipynb") as page:  # in a new kernel, which knows no widget
        expect(page.locator(".jp-OutputArea img:visible")).to_have_count(1)
        expect(page.locator(".jp-OutputArea")).not_to_contain_text("Loading", use_inner_text=True)
        assert "model not found" not in page.locator(".jp-OutputArea").inner_text()


TAXI = """import gymnasium, rlnotes
terms = {"pickup": lambda step: step.state // 4 % 5 < 4 and step.next_state // 4 % 5 == 4}
game = rlnotes.customise(gymnasium.make("Taxi-v4"), terms=terms)
rlnotes.widgets.reward_lab(game, episodes=2000)"""


def test_on_taxi_in_a_low_window_the_verdict_turns_at_the_edge_of_the_band(jupyter):
    with jupyter.open("taxi.ipynb", [TAXI]) as page:
        page.set_viewport_size({"width": 1366, "height": 650})
        command(page, "notebook:run-all-cells")
        line = (lab := panel_in(page)).locator("[data-control=pickup]")
        expect(line).to_contain_text("to 2.226")
        band, track = (line.locator(part).bounding_box() for part in (".lab-safe", "[type=range]"))
        edge = (band["x"] + band["width"] - track["x"]) / track["width"]
        for share, is_blamed in [(edge - 0.015, False), (edge + 0.015, True)]:
            assert (drag(lab, "pickup", share) > 2.226) == is_blamed
            assert ("The reward is to blame" in lab.inner_text()) == is_blamed
        assert fits(panel_in(page))
        promise = (button := lab.locator(".lab-advice button")).inner_text().rpartition("wins ")[2]
        button.click()
        expect(lab.locator(".lab-title")).to_contain_text(f"Wins {promise}")


def test_two_labs_keep_to_their_own_cells(jupyter):
    cell = "from rlnotes import widgets\nwidgets.reward_lab()"
    with jupyter.open("two.ipynb", [cell, cell, "print('another cell')"]) as page:
        command(page, "notebook:run-all-cells")
        last = page.locator(".jp-CodeCell").nth(2)
        expect(last.locator(".jp-OutputArea")).to_contain_text("another cell")
        wins = [drag(panel_in(page, n), "Winning", 0.8 + n / 10) for n in (0, 1)]
        for n, win in enumerate(wins):
            shows(panel_in(page, n), rewards={"win": win})
        expect(last.locator(".jp-OutputArea-output")).to_have_text(["another cell"])


def test_the_notebooks_keys_work_after_a_click_and_play_no_move(jupyter):
    with jupyter.open("keys.ipynb", [TWO_PANELS, "fight", "grid"]) as page:
        command(page, "notebook:run-all-cells")
        page.get_by_text("[3]:").wait_for()
        panel_in(page).locator(".rl-b-move").first.click()
        expect(panel_in(page).locator(".rl-b-line")).to_have_count(1)
        page.keyboard.press("ControlOrMeta+s")
        page.get_by_text("Saving completed").wait_for()
        assert "image/png" in (jupyter.work / "keys.ipynb").read_text("utf-8")
        page.keyboard.press("Shift+Enter")
        page.get_by_text("[4]:").wait_for()

        cells = press(panel_in(page, 1), "Prize").locator(".grid-cell")
        cells.nth(1).press("Enter")  # which is the panel's key, and puts a prize there
        settled(panel_in(page, 1))
        cells.nth(2).press("ControlOrMeta+Enter")
        page.get_by_text("[5]:").wait_for()
        text = press(panel_in(page, 1), "As text").get_by_label("the map as text")
        expect(text).to_have_value(re.compile(r"S g \. G"))
        expect(panel_in(page).locator(".rl-b-line")).to_have_count(1)
        panel_in(page, 1).get_by_role("button", name="Prize", exact=True).press("b")
        expect(page.locator(".jp-CodeCell")).to_have_count(4)


def test_after_a_restart_a_panel_says_to_run_its_cell_again(jupyter):
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    with jupyter.open("restart.ipynb", [TWO_PANELS, "fight"]) as page:
        for stop, must_click in ((f"{kernel}.restart()", False), (f"{kernel}.shutdown()", True)):
            page.get_by_text("| Idle").wait_for()
            command(page, "notebook:run-all-cells")
            expect(page.locator(".rl-ended")).to_have_count(0)
            move = (panel := panel_in(page)).locator(".rl-b-move").first
            move.click()
            expect(panel.locator(".rl-b-line")).to_have_count(1)
            page.evaluate(stop)
            if must_click:
                move.dispatch_event("click")
            expect(panel.get_by_text("Run this cell again to use the panel")).to_be_visible()
            expect(settled(panel).locator(".rl-b-move").first).to_be_disabled()


def test_the_kernel_settles_after_stop_is_pressed_on_an_endless_loop(jupyter):
    endless = "endless = OwnLoop(hoard, least=0.0)\ntrain_many(Grid('SG'), endless, seeds=[0, 1])"
    with jupyter.open("stop.ipynb", [HOARDER, endless]) as page:
        outputs = page.locator(".jp-OutputArea")
        command(page, "notebook:run-cell-and-select-next")
        expect(outputs.first).to_contain_text("process")
        said = outputs.first.inner_text()
        assert "as Python" not in said
        kernel = psutil.Process(int(said.split()[-1]))

        def second_of_use():
            """The processor's seconds, and the megabytes that the memory grows by."""
            processor, memory = kernel.cpu_times().user, kernel.memory_info().rss
            time.sleep(1)
            return kernel.cpu_times().user - processor, (kernel.memory_info().rss - memory) / 1e6

        command(page, "notebook:run-cell")
        grown = itertools.accumulate(second_of_use()[1] for _ in range(120))
        assert any(megabytes > 20 for megabytes in grown)
        page.get_by_role("button", name="Interrupt the kernel").click()
        expect(outputs.nth(1)).to_contain_text("KeyboardInterrupt")
        uses = (second_of_use() for _ in range(10))
        assert any(processor < 0.05 and megabytes < 0.1 for processor, megabytes in uses)
