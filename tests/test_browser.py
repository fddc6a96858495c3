"""The widgets as a person uses them, in JupyterLab in Chromium."""

import json
import time

import pytest
from browser import PATIENCE_MS, command, jupyterlab
from playwright.sync_api import expect

from rlnotes import QLearning, evaluate_many, train_many
from rlnotes.rpg import Battle

pytestmark = pytest.mark.slow
expect.set_options(timeout=PATIENCE_MS)


def summary_of(**settings):
    """What the lab should say, worked out without it."""
    battle = Battle(**settings)
    means = evaluate_many(battle, train_many(battle, QLearning()), episodes=200).mean()
    return f"learner wins {means.won:.0%}", f"earns {means.reward:,.0f} a battle"


def shows(summary, **settings):
    for words in summary_of(**settings):
        expect(summary).to_contain_text(words)


def drag(page, slider, share):
    """Drag a slider's handle, through many values, to a share of its length."""
    handle = slider.locator(".noUi-handle")
    handle.hover()
    track = slider.locator(".noUi-base").bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], track["y"], steps=30)
    page.mouse.up()
    return float(slider.locator(".widget-readout").inner_text().replace("\N{MINUS SIGN}", "-"))


def test_the_reward_lab_of_notebook_11(tmp_path):
    with jupyterlab(tmp_path, "11-the-reward-lab.ipynb") as page:
        page.locator(".jp-CodeCell .jp-InputPrompt").first.click()
        command(page, "notebook:run-cell")
        summary, picture = page.locator(".rlnotes-summary"), page.locator(".rlnotes-lab-picture")
        shows(summary)
        expect(summary).to_contain_text('farmed through "buff"')
        page.get_by_role("button", name="Pin", exact=True).click()
        expect(summary).to_contain_text("Against the pinned result")

        before = picture.screenshot()
        buff = drag(page, page.locator(".rlnotes-buff"), 0.2)
        assert buff < 0
        shows(summary, rewards={"buff": buff})
        expect(summary).not_to_contain_text('farmed through "buff"')
        assert picture.screenshot() != before

        page.locator(".rlnotes-hero-3 select").select_option(label="warrior")
        expect(summary).to_contain_text("With warrior, priest, warrior,")
        shows(summary, rewards={"buff": buff}, party=["warrior", "priest", "warrior"])

        page.get_by_text("More settings, saving, Python").click()
        page.get_by_text("Save and Python").click()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
        saved = json.loads((tmp_path / "work" / "reward-lab.json").read_text())
        assert saved["battle"]["rewards"]["buff"] == buff

        for place in (1, 2, 3):
            page.locator(f".rlnotes-hero-{place} select").select_option(label="nobody")
        expect(page.locator(".rlnotes-error")).to_contain_text("this one is empty")
        expect(picture).to_be_hidden()
        page.get_by_role("button", name="Load", exact=True).click()
        expect(summary).to_contain_text("With warrior, priest, warrior,")
        expect(picture).to_be_visible()


def test_two_labs_keep_to_their_own_cells(tmp_path):
    lab = "from rlnotes import widgets\nwidgets.reward_lab()"
    with jupyterlab(tmp_path, "two.ipynb", [lab, lab, "print('another cell')"]) as page:
        command(page, "notebook:run-all-cells")
        cells = page.locator(".jp-CodeCell")
        expect(cells.nth(2).locator(".jp-OutputArea")).to_contain_text("another cell")
        wins = [drag(page, cells.nth(n).locator(".rlnotes-win"), 0.8 + n / 10) for n in (0, 1)]
        cells.nth(2).locator(".jp-InputPrompt").click()
        command(page, "notebook:run-cell")
        for n, win in enumerate(wins):
            shows(cells.nth(n).locator(".rlnotes-summary"), rewards={"win": win})
        expect(cells.nth(2).locator(".jp-OutputArea-output")).to_have_text(["another cell"])


def test_a_turn_of_king_of_thule(tmp_path):
    cell = "from rlnotes import thule, widgets\nwidgets.play(thule.KingOfThule(), 'balanced')"
    with jupyterlab(tmp_path, "thule.ipynb", [cell]) as page:
        command(page, "notebook:run-all-cells")
        picture = page.locator("img.widget-image")
        expect(page.get_by_title("captain: heal")).to_be_disabled()
        before = picture.get_attribute("src")
        page.get_by_title("hunter: search map").click()
        expect(picture).not_to_have_attribute("src", before)
        page.get_by_text("The whole log").click()
        log = page.locator(".rlnotes-thule-log")
        expect(log).to_contain_text('Blue commands "hunter: search map"')
        expect(log).to_contain_text("because")
        page.get_by_role("button", name="Surrender").click()
        expect(log).to_contain_text("Orange wins")
        expect(page.get_by_title("hunter: search map")).to_be_disabled()


def test_the_lab_compiles_unasked_and_a_notice_is_not_pink(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache := tmp_path / "cache"))
    cell = "import rlnotes\nrlnotes.evaluate(rlnotes.thule.KingOfThule(), 'rush')\nprint('played')"
    with jupyterlab(tmp_path, "cold.ipynb", [cell]) as page:
        for _ in range(PATIENCE_MS // 100):
            if list(cache.rglob("*_enter_*.nbc")):  # the battle, though no cell has run
                break
            time.sleep(0.1)
        assert list(cache.rglob("*_enter_*.nbc"))
        command(page, "notebook:run-all-cells")
        expect(page.locator(".jp-OutputArea")).to_contain_text("Compiling King of Thule")
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
