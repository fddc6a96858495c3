"""JupyterLab in a real browser, for tests and benchmarks."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import Browser, Locator, Page, sync_playwright

PATIENCE_MS = 180_000  # enough to compile on a busy machine
_SETTINGS = {
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
}


def chromium() -> str | None:
    """The system's Chromium. Without one, Playwright uses its own."""
    return next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)


@dataclass
class Jupyter:
    """A running `rlnotes lab`, and a browser."""

    work: Path
    address: str
    token: str
    browser: Browser

    @contextlib.contextmanager
    def open(self, notebook: str, cells: list[str] | None = None) -> Iterator[Page]:
        """One of its notebooks, or a new one with these cells, on a laptop's screen.
        It fails if the page asks for anything from elsewhere."""
        if cells:
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            made = [nbformat.v4.new_code_cell(cell) for cell in cells]
            path = self.work / notebook
            nbformat.write(nbformat.v4.new_notebook(cells=made, metadata=kernel), path)
        page, outside = self.browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.set_default_timeout(PATIENCE_MS)
        elsewhere = re.compile(f"^(?!{re.escape(self.address)})http")
        page.route(elsewhere, lambda route: (outside.append(route.request.url), route.abort()))
        space = f"lab/workspaces/{uuid.uuid4().hex}"  # so that no earlier notebook opens too
        page.goto(f"{self.address}{space}/tree/{notebook}?token={self.token}")
        page.get_by_text("| Idle").wait_for()
        try:
            yield page
        finally:
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
            page.close()
        assert not outside, outside


@contextlib.contextmanager
def jupyterlab(folder: Path) -> Iterator[Jupyter]:
    work, home = folder / "work", folder / "jupyter"
    work.mkdir()
    for name, values in _SETTINGS.items():
        path = home / "lab" / "user-settings" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    places = {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_RUNTIME_DIR": str(home)}
    command = [sys.executable, "-m", "rlnotes", "lab", str(work), "--", *options]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            command, env=os.environ | places, stdout=log, stderr=log, start_new_session=True
        )
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium())
            yield Jupyter(work, *_address(home, server), browser)
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def _address(home: Path, server: subprocess.Popen[bytes]) -> tuple[str, str]:
    for _ in range(PATIENCE_MS // 100):
        if server.poll() is not None:
            break
        time.sleep(0.1)
        for file in home.glob("jpserver-*.json"):
            with contextlib.suppress(json.JSONDecodeError):
                facts = json.loads(file.read_text())
                return facts["url"], facts["token"]
    raise RuntimeError(f"JupyterLab did not start:\n{(home.parent / 'log').read_text()}")


def command(page: Page, name: str) -> None:
    """Give JupyterLab one of its menu commands, such as "notebook:run-all-cells"."""
    page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)


def set_theme(page: Page, name: str) -> None:
    """`name` is "Light" or "Dark"."""
    theme = {"theme": f"JupyterLab {name}"}
    page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', theme)", theme)
    page.locator(f"body[data-jp-theme-name='JupyterLab {name}']").wait_for(state="attached")
    page.locator("#jupyterlab-splash").wait_for(state="detached")


def panel_in(page: Page, number: int = 0) -> Locator:
    """One of the page's panels, scrolled into view, once it has nothing in hand."""
    panel = page.locator(".rlnotes").nth(number)
    panel.evaluate("panel => panel.scrollIntoView({block: 'center'})")
    return settled(panel)


def settled(panel: Locator) -> Locator:
    panel.and_(panel.page.locator("[aria-busy=false]")).wait_for()
    return panel


def fits(panel: Locator) -> bool:
    """Whether all of a panel is in view in the notebook's pane, with nothing spilling out."""
    return panel.evaluate("""panel => {
        const pane = panel.closest('.jp-WindowedPanel-outer').getBoundingClientRect();
        const box = panel.getBoundingClientRect(), page = panel.firstElementChild;
        return box.top >= pane.top && box.bottom <= pane.bottom && box.right <= pane.right
            && page.scrollWidth <= page.clientWidth + 1
            && page.scrollHeight <= page.clientHeight + 1;
    }""")
