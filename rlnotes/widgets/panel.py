"""What all widgets share. Python keeps the state and writes the page; web/panel.js shows it and
reports what the user does. The browser holds no value of its own, so it cannot round one.

Some notebooks drop whatever a background thread sends. So a job only sets an event when it has
something to show, and the browser polls for that while any work is running.
"""

import base64
import sys
import threading
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.display import display

from rlnotes._util.progress import Stopped
from rlnotes.widgets.jobs import LatestJobRunner
from rlnotes.widgets.markup import CSS, WEB, render

# How long a poll from the browser waits for a result. JupyterLab repaints at each poll, so that
# polling often would take a core from the training.
_POLL_SECONDS = 0.4


class View(anywidget.AnyWidget):
    """The browser's side of a panel. `library` is the source of the chart library, if needed."""

    _esm = (WEB / "panel.js").read_text("utf-8")
    _css = CSS
    shown: Any = traitlets.Dict().tag(sync=True)
    library = traitlets.Unicode().tag(sync=True)


class Panel:
    """A subclass gives `_html` and `_picture`, and an `_on_<action>` for each `do` in its page."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a click can come on another thread than a running cell's
        self._jobs, self._has_update = LatestJobRunner(), threading.Event()
        self._view: View | None = None  # once a cell has shown the panel
        self._busy = False  # whether the result in view is out of date
        self._action_error = ""  # why the last action was not taken
        self._failure = ""  # why there is no result

    def _html(self) -> str:
        raise NotImplementedError

    def _picture(self) -> bytes:
        """A PNG, for users with no kernel."""
        raise NotImplementedError

    def _alt_text(self) -> str:
        """What that picture shows, for users who cannot see it."""
        raise NotImplementedError

    def _extras(self) -> dict[str, Any]:
        """`charts`, by the names of their places in the page, or the seconds to the next `tick`."""
        return {}

    def _new_view(self) -> View:
        return View()

    def _after_display(self) -> None:
        """Called when a cell shows the panel."""

    def _working(self) -> bool:
        """Whether there may be more to show."""
        return self._jobs.running

    def _act(self, action: str, *values: object) -> None:
        """Do what a click does."""
        with self._lock:
            if action != "tick":
                self._action_error = ""
            try:
                getattr(self, f"_on_{action}")(*values)
            except Exception as error:  # there is no cell to show a traceback in
                self._action_error = error_message(error)
            self._publish()

    def _start(self, job: Callable[[], None]) -> None:
        """Work out a new result in the background. The job calls `_report_result` once that can be
        shown, and again for each thing that it adds. It may raise `Stopped` if it is superseded."""

        def run() -> None:
            try:
                job()
            except Stopped:
                pass
            except Exception as error:
                self._report_result(error_message(error))

        with self._lock:
            self._busy = True
            self._jobs.submit(run)

    def _report_result(self, failure: str = "") -> None:
        """Note that the running job has a result to show, or the reason why it has none."""
        with self._lock:
            if not self._jobs.outdated:
                self._busy, self._failure = False, failure
                self._has_update.set()

    def _publish(self) -> None:
        """Send the page to the browser."""
        with self._lock:
            if self._view is not None:
                working = self._working()  # read first, so that no last update is missed
                self._has_update.clear()
                self._view.shown = self._extras() | {
                    "html": self._html(),
                    "busy": self._busy,
                    "working": working,
                    "failed": bool(self._failure),
                    "error": self._action_error or ("" if self._busy else self._failure),
                }

    def _receive(self, view: View, message: dict[str, Any], buffers: object) -> None:
        """Handle an action of the user's, or a poll."""
        try:
            if "do" in message:
                self._act(message["do"], *message["with"])
            elif self._has_update.wait(_POLL_SECONDS if self._busy else 0) or not self._working():
                self._publish()
        finally:
            view.send({"answers": message["id"]})

    def wait(self) -> None:
        """Return once the panel shows the latest change."""
        self._jobs.wait()
        self._publish()

    def _ipython_display_(self) -> None:
        """The panel comes first, since its picture can take seconds to draw. The picture shares an
        output with an empty widget, which a running notebook shows in its place."""
        if self._view is None:
            self._view = self._new_view()
            self._view.on_msg(self._receive)
        self.wait()
        live_only = {"rlnotes": "spare"}  # marks the outputs that are of no use without a kernel
        display(_as_output(self._view, ""), raw=True, metadata=live_only)
        sys.stdout.flush()  # waits until the kernel has sent it, which drawing would hold up
        with self._lock:
            picture, described = base64.b64encode(self._picture()).decode(), self._alt_text()
        spare = render("spare.html", picture=picture)
        display({"text/html": spare, "text/plain": ""}, raw=True, metadata=live_only)
        text = "<A picture of a panel. Run this cell to use its controls.>"
        display(
            _as_output(ipywidgets.Box(), text) | {"image/png": picture},
            raw=True,
            metadata={"image/png": {"alt": f"A picture of the panel: {described}"}},
        )
        self._after_display()
        self._publish()


def _as_output(widget: ipywidgets.Widget, text: str) -> dict[str, object]:
    view = {"version_major": 2, "version_minor": 1, "model_id": widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": view, "text/plain": text}


class Playback(Panel):
    """A panel over the moments 0 to `_last`, with the playback controls of web/parts.html."""

    _SPEEDS: tuple[float, ...] = (1, 2, 4, 10)  # moments a second
    _MAX_FPS = 20  # frames a second. Faster play skips moments

    def __init__(self, at: int = 0) -> None:
        super().__init__()
        self._at, self._playing, self._speed = at, False, self._SPEEDS[1]

    @property
    def _last(self) -> int:
        raise NotImplementedError

    def _transport(self) -> dict[str, object]:
        """What the macro `transport` needs to draw the playback controls."""
        return {
            "at": self._at,
            "last": self._last,
            "playing": self._playing,
            "speed": self._speed,
            "speeds": self._SPEEDS,
        }

    def _extras(self) -> dict[str, Any]:
        return {"tick": 1 / min(self._speed, self._MAX_FPS) if self._playing else 0}

    def _go(self, moment: int) -> None:
        self._at = min(max(moment, 0), self._last)

    def _on_seek(self, moment: str | int) -> None:
        self._playing = False
        self._go(int(moment))

    def _on_step(self, moments: int) -> None:
        self._on_seek(self._at + moments)

    def _on_play(self) -> None:
        self._playing = not self._playing
        if self._playing and self._at == self._last:
            self._go(0)

    def _on_speed(self, speed: str) -> None:
        self._speed = float(speed)

    def _on_tick(self) -> None:
        if self._playing:
            self._go(self._at + max(1, round(self._speed / self._MAX_FPS)))
            self._playing = self._at < self._last


def error_message(error: Exception) -> str:
    """An error as one line for the page. Only an unexpected one is given its class's name."""
    if isinstance(error, ValueError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"
