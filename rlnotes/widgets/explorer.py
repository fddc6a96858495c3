"""Controls for the arguments of any function that draws a figure."""

import base64
import inspect
import numbers
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from matplotlib.figure import Figure

from rlnotes._util.progress import Stopped, watched
from rlnotes._util.validation import InputError, unknown
from rlnotes.plots.style import DRAWING, png
from rlnotes.widgets.markup import exact, render
from rlnotes.widgets.panel import Panel, error_message

_REPORT_SECONDS = 0.3  # between updates of the progress text


def explore(draw: Callable[..., Figure], **choices: Iterable[object]) -> Panel:
    """Show `draw(...)`, with a control for each named argument and its list of values.

    Numbers get a slider and anything else a menu. Each starts at the argument's default.
    """
    return _Explorer(draw, choices)


@dataclass
class _Control:
    values: list[object]
    index: int  # of the chosen value

    @property
    def numeric(self) -> bool:
        return isinstance(self.values[0], numbers.Real) and not isinstance(self.values[0], bool)

    @property
    def labels(self) -> list[str]:
        return [_label(value) for value in self.values]


class _Explorer(Panel):
    def __init__(self, draw: Callable[..., Figure], choices: dict[str, Iterable[object]]) -> None:
        super().__init__()
        self._function, self._controls = draw, {}
        self._progress, self._reported_at = "", 0.0
        self._uses_pyplot = False
        arguments = inspect.signature(draw).parameters
        for name, given in choices.items():
            if name not in arguments:
                raise TypeError(unknown("argument of the drawing function", name, [*arguments]))
            values, default = list(given), arguments[name].default
            if not values:
                raise InputError(f"{name} has no values to choose from. List at least one.")
            index = values.index(default) if default in values else 0
            self._controls[name] = _Control(values, index)
        self._draw()  # here and now, so that an error reaches the cell

    def _draw(self) -> None:
        chosen = {name: control.values[control.index] for name, control in self._controls.items()}
        with DRAWING:
            drawn = self._function(**chosen)
            if not isinstance(drawn, Figure):
                raise TypeError(f"The drawing function must return its figure, not {drawn!r}.")
            if drawn.canvas.manager:  # or else the notebook would show it again under the cell
                from matplotlib import pyplot

                pyplot.close(drawn)
                self._uses_pyplot = True
            self._png, self._caption = png(drawn), " ".join(drawn.get_supxlabel().split())

    def _on_choose(self, name: str, index: str | int) -> None:
        self._controls[name].index = int(index)
        self._progress = ""
        if not self._uses_pyplot:
            self._start(self._redraw)
            return
        try:  # pyplot belongs to the kernel's thread
            self._draw()
        except Exception as error:
            self._report_result(error_message(error))
        else:
            self._report_result()

    def _redraw(self) -> None:
        with watched(self._report):
            self._draw()
        self._report_result()

    def _report(self, progress: str) -> None:
        if self._jobs.outdated:
            raise Stopped
        if time.monotonic() > self._reported_at + _REPORT_SECONDS:
            self._progress, self._reported_at = progress, time.monotonic()
            self._has_update.set()

    def _html(self) -> str:
        return render(
            "explorer.html",
            controls=self._controls,
            picture=base64.b64encode(self._png).decode(),
            caption=self._caption or "The figure",
            busy=self._busy,
            progress=self._progress,
        )

    def _alt_text(self) -> str:
        return self._caption or "a figure"

    def _picture(self) -> bytes:
        return self._png


def _label(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_label, value))
    return exact(float(f"{value:.12g}")) if isinstance(value, float) else str(value)
