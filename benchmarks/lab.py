"""Time the widgets in a browser, from the reader's move to the new picture, and a cold start.
The argument `first` times only the lab's first display, and `sliders` only its sliders."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from browser import Jupyter, command, jupyterlab, panel_in
from hungry_thirsty import TERMS
from playwright.sync_api import Locator

from rlnotes import QLearning, train_many
from rlnotes.classroom.lab import compile_everything
from rlnotes.rpg import Battle

# By the page's own clock: from the event to the first frame in which the panel has nothing in hand.
_TIMED = """async control => {
    const panel = control.closest('.rlnotes'), began = performance.now();
    if (control.type === 'range') {
        control.stepUp();
        control.dispatchEvent(new Event('input', {bubbles: true}));
    } else control.dispatchEvent(new MouseEvent('click', {bubbles: true}));
    while (panel.getAttribute('aria-busy') === 'true') {
        await new Promise(go => {
            const watch = new MutationObserver(() => (watch.disconnect(), go()));
            watch.observe(panel, {attributeFilter: ['aria-busy']});
        });
    }
    await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""
# From running a cell to the first frame in which the lab has its headline and its three charts.
_FIRST = """async () => {
    const began = performance.now();
    jupyterapp.commands.execute('notebook:run-cell-and-select-next');
    await new Promise(go => new MutationObserver(() => {
        if (document.querySelectorAll('.lab [data-chart] svg').length === 3) go();
    }).observe(document.body, {childList: true, subtree: true}));
    await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""
# From a slider's move to the first frame with the exact verdict, and to the first with every range.
_JUDGED = """async control => {
    const panel = control.closest('.rlnotes'), began = performance.now();
    const until = async holds => {
        while (!holds()) await new Promise(go => setTimeout(go, 4));
        await new Promise(requestAnimationFrame);
        return (performance.now() - began) / 1000;
    };
    control.stepUp();
    control.dispatchEvent(new Event('input', {bubbles: true}));
    const has = text => panel.innerText.includes(text);
    const ranges = () => [...panel.querySelectorAll('.lab-range')];
    return [
        await until(() => panel.getAttribute('aria-busy') === 'false' && has('Solved exactly')),
        await until(() => ranges().every(range => range.textContent)),
    ];
}"""
_HUNGRY = f"""import sys
sys.path.append({str(Path(__file__).resolve().parents[1] / "scripts")!r})
from hungry_thirsty import hungry_thirsty
from rlnotes import QLearning, widgets
game, learner = hungry_thirsty(-2, 0, -1, 3), QLearning(alpha=0.05, epsilon=0.15)
widgets.reward_lab(game, learner, episodes=2000)"""
_SLIDERS = {"buff": "Buffing", "win": "Winning", "heal_low": "Needed heal", "loss": "Losing"}
_GAMES = {  # each one's cell, and its moves
    "the battle": ("widgets.fight(rpg.Battle(boss_power=0.3))", "button.rl-b-move"),
    "King of Thule": ("widgets.play(thule.KingOfThule(), 'random')", "button[data-aim]"),
    "the grid": ("widgets.updates(Grid('S...G'), QLearning())", "button:text-is('Next')"),
}


def timed(control: Locator) -> float:
    return float(control.evaluate(_TIMED))


def wait_until_idle(lab: Locator) -> None:
    """Until the verdict and the advice are there, so that the cores are free."""
    lab.locator(".lab-verdict b").wait_for()
    lab.get_by_text("Trying changes").wait_for(state="detached")


def first_display(jupyter: Jupyter) -> None:
    """Each time in a new kernel and a new page, with everything compiled."""
    compile_everything()
    imports, call = "from rlnotes import widgets", "widgets.reward_lab()"
    for name, cells in {
        "after the imports": [imports, call],
        "with the imports": ["pass", f"{imports}\n{call}"],
    }.items():
        seconds = []
        for _ in range(5):
            with jupyter.open("first.ipynb", cells) as page:
                command(page, "notebook:run-cell-and-select-next")
                page.get_by_text("[1]:").wait_for()
                time.sleep(2)  # for JupyterLab to finish opening
                seconds.append(page.evaluate(_FIRST))
        print(
            f"the lab's first display, {name}: median {np.median(seconds):.2f} s, "
            f"from {min(seconds):.2f} to {max(seconds):.2f} s"
        )


def the_lab(jupyter: Jupyter) -> None:
    with jupyter.open("lab.ipynb", ["from rlnotes import widgets\nwidgets.reward_lab()"]) as page:
        command(page, "notebook:run-all-cells")
        lab, rewards, shown, trained = panel_in(page), {}, [], []
        for term, words in [*_SLIDERS.items()] * 5:
            wait_until_idle(lab)
            shown.append(timed(lab.get_by_label(words, exact=True).first))
            rewards[term] = float(lab.get_by_label(f"{words}, as a number").first.input_value())
            wait_until_idle(lab)
            began = time.perf_counter()
            train_many(Battle(rewards=rewards), QLearning(), episodes=1000, seeds=range(20))
            trained.append(time.perf_counter() - began)
        print(
            f"slider to picture, {len(shown)} moves: median {np.median(shown):.2f} s, slowest "
            f"{max(shown):.2f} s; training the same seeds: median {np.median(trained):.2f} s; "
            f"the difference: median {np.median(np.subtract(shown, trained)):.3f} s"
        )
        began = time.perf_counter()
        timed(lab.get_by_role("button", name="Map"))
        for cell in (1, 49):
            lab.locator(".lab-filled").nth(cell - 1).wait_for()
            print(f"the map's cell {cell}: {time.perf_counter() - began:.1f} s")


def hungry_thirsty(jupyter: Jupyter) -> None:
    """Each move comes while the lab is still trying changes for the one before, as a user's do."""
    with jupyter.open("hungry.ipynb", [_HUNGRY]) as page:
        command(page, "notebook:run-all-cells")
        wait_until_idle(lab := panel_in(page))
        seconds = []
        for term in [*TERMS] * 5:
            seconds.append(lab.get_by_label(term, exact=True).evaluate(_JUDGED))
            time.sleep(1)
    for what, times in zip(("verdict", "safe ranges"), np.transpose(seconds), strict=True):
        middle = np.median(times)
        print(
            f"Hungry-Thirsty, slider to {what}: median {middle:.2f} s, slowest {max(times):.2f} s"
        )


def the_games(jupyter: Jupyter) -> None:
    for name, (cell, moves) in _GAMES.items():
        code = f"from rlnotes import Grid, QLearning, rpg, thule, widgets\n{cell}"
        with jupyter.open(f"{name}.ipynb", [code]) as page:
            command(page, "notebook:run-all-cells")
            move = panel_in(page).locator(f"{moves}:not([aria-disabled=true])").first
            seconds = [timed(move) for _ in range(6)]
        print(f"a move in {name}: median {np.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


def cold_tour(folder: Path, reading: float) -> float:
    """The wait for notebook 00's first curve, after so many seconds of reading its opening."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty-cache")
    with jupyterlab(folder) as jupyter, jupyter.open("00-a-tour.ipynb") as page:
        command(page, "notebook:clear-all-cell-outputs")
        time.sleep(reading)
        began = time.perf_counter()
        command(page, "notebook:run-all-cells")
        page.locator(".jp-RenderedImage").first.wait_for()
        return time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, jupyterlab(Path(name)) as running:
        if sys.argv[1:] != ["sliders"]:
            first_display(running)
        if sys.argv[1:] != ["first"]:
            hungry_thirsty(running)
            the_lab(running)
        if sys.argv[1:]:
            sys.exit()
        the_games(running)
    for reading in (0, 30):
        with tempfile.TemporaryDirectory() as name:
            wait = cold_tour(Path(name), reading)
        print(f"notebook 00, cold cache, after {reading} s of reading: first curve in {wait:.1f} s")
