"""Controls for the arguments of any function that draws a figure."""

import inspect
import numbers
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ui
from matplotlib.figure import Figure

from rlnotes._support.checks import unknown
from rlnotes.widgets.panel import LABEL, Panel, row


def explore(draw: Callable[..., Figure], **choices: Iterable[Any]) -> Panel:
    """Show `draw(...)`, with a control for each named argument and its list of values.

    Numbers get a slider and anything else a menu. Each starts at the argument's default.
    """
    return _Explorer(draw, choices)


class _Explorer(Panel):
    def __init__(self, draw: Callable[..., Figure], choices: dict[str, Iterable[Any]]) -> None:
        super().__init__()
        self._function = draw
        arguments = inspect.signature(draw).parameters
        self._controls = {}
        for name, given in choices.items():
            if name not in arguments:
                raise TypeError(unknown("argument of the drawing function", name, [*arguments]))
            values, default = list(given), arguments[name].default
            if not values:
                raise ValueError(f"{name} has no values to choose from. List at least one.")
            numeric = isinstance(values[0], numbers.Real) and not isinstance(values[0], bool)
            control = (ui.SelectionSlider if numeric else ui.Dropdown)(
                options=[(_label(value), value) for value in values],
                index=values.index(default) if default in values else 0,
                description=name.replace("_", " "),
                style=LABEL,
            )
            control.observe(self._refresh, "value")
            self._controls[name] = control
        self._show(row(*self._controls.values()))

    def _draw(self) -> Figure:
        drawn = self._function(**{name: c.value for name, c in self._controls.items()})
        if not isinstance(drawn, Figure):
            raise TypeError(f"The drawing function must return its figure, not {drawn!r}.")
        return drawn


def _label(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_label, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
