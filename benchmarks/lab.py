"""Time the reward lab in a browser, from a slider's move to the new picture, and a cold start."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from browser import command, jupyterlab

_CHANGED = """old => {
    const picture = document.querySelector('.rlnotes-lab-picture');
    return picture.src != old && picture.complete;
}"""


def slider_to_picture(folder: Path) -> list[float]:
    cells = ["from rlnotes import widgets\nwidgets.reward_lab()"]
    with jupyterlab(folder, "lab.ipynb", cells) as page:
        command(page, "notebook:run-all-cells")
        picture, seconds = page.locator(".rlnotes-lab-picture"), []
        for term in ["buff", "win", "heal_low", "no_mp"] * 5:
            old = picture.get_attribute("src")
            page.locator(f".rlnotes-{term} .noUi-handle").focus()
            began = time.perf_counter()
            page.keyboard.press("ArrowRight")
            page.wait_for_function(_CHANGED, arg=old)
            seconds.append(time.perf_counter() - began)
            time.sleep(0.3)
        return seconds


def cold_tour(folder: Path, reading: float) -> float:
    """The wait for notebook 00's first curve, after so many seconds of reading its opening."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty-cache")
    with jupyterlab(folder, "00-a-tour.ipynb") as page:
        command(page, "notebook:clear-all-cell-outputs")
        time.sleep(reading)
        began = time.perf_counter()
        command(page, "notebook:run-all-cells")
        page.locator(".jp-RenderedImage").first.wait_for()
        return time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        seconds = slider_to_picture(Path(name))
    print(
        f"slider to picture, {len(seconds)} moves: median {np.median(seconds):.2f} s, "
        f"slowest {max(seconds):.2f} s (goal: 1 s)"
    )
    for reading in (0, 30):
        with tempfile.TemporaryDirectory() as name:
            wait = cold_tour(Path(name), reading)
        print(f"notebook 00, cold cache, after {reading} s of reading: first curve in {wait:.1f} s")
