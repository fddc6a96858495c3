"""`rlnotes lab` on a machine that has compiled nothing yet."""

import time

import pytest
from browser import PATIENCE_MS, command, jupyterlab
from playwright.sync_api import expect


@pytest.mark.slow
@pytest.mark.full
def test_the_lab_compiles_unasked_and_a_notice_is_not_pink(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache := tmp_path / "cache"))
    cell = "import rlnotes\nrlnotes.evaluate(rlnotes.thule.KingOfThule(), 'rush')\nprint('played')"
    with jupyterlab(tmp_path) as jupyter, jupyter.open("cold.ipynb", [cell]) as page:
        for _ in range(PATIENCE_MS // 100):
            if list(cache.rglob("*_dispatch*.nbc")):  # the battle, though no cell has run
                break
            time.sleep(0.1)
        assert list(cache.rglob("*_dispatch*.nbc"))
        command(page, "notebook:run-all-cells")
        output = page.locator(".jp-OutputArea")
        expect(output).to_contain_text("Compiling King of Thule", timeout=PATIENCE_MS)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
