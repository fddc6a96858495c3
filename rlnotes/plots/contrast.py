"""Keeps a figure readable on its white background, under any Matplotlib style.

The style colours whatever is given no colour, so a dark style would write in white, and put black
boxes behind it. Those of its colours that do not suit a white background are replaced, in the
figure alone. The default style has none.
"""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import is_color_like, to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.spines import Spine
from matplotlib.table import Cell
from matplotlib.text import Annotation, Text
from matplotlib.typing import ColorType

_FOREGROUND_SETTINGS = (
    *("text.color", "axes.labelcolor", "axes.titlecolor", "legend.labelcolor", "lines.color"),
    *("xtick.color", "xtick.labelcolor", "ytick.color", "ytick.labelcolor", "patch.edgecolor"),
)
_BACKGROUND_SETTINGS = "axes.facecolor", "legend.facecolor"
_PALE = 0.18  # the luminance above which a colour's contrast with white is below 4.5


class ColourKeepingAxes(Axes):
    """Marks the text that is given a colour, such as white on a dark cell, so that it keeps it."""

    def text(self, *arguments: Any, **options: Any) -> Text:
        return _marked(super().text(*arguments, **options), options)

    def annotate(self, *arguments: Any, **options: Any) -> Annotation:
        _marked(note := super().annotate(*arguments, **options), options)
        return note


def _marked(text: Text, options: dict[str, Any]) -> Text:
    given = (options.get("fontdict") or {}) | options
    vars(text)["has_own_colour"] = bool(given.get("color") is not None or "c" in given)
    return text


class StyleColours:
    """The unsuitable colours of each style under which a figure has been made or drawn."""

    def __init__(self) -> None:
        self._foregrounds: set[str] = set()
        self._backgrounds: set[str] = set()

    def repaint(self, fig: Figure) -> None:
        """Turn the styles' pale text and lines black, and their backgrounds white."""
        self._foregrounds |= {
            colour for colour in _style_colours(_FOREGROUND_SETTINGS) if is_pale(colour)
        }
        self._backgrounds |= _style_colours(_BACKGROUND_SETTINGS) - {"#ffffff"}
        if not (self._foregrounds or self._backgrounds) or not is_pale(fig.get_facecolor()):
            return  # a background that the user has made dark suits a dark style
        for part in fig.findobj():
            if isinstance(part, Axes | Legend):
                patch = part.patch if isinstance(part, Axes) else part.get_frame()
                if to_hex(patch.get_facecolor()) in self._backgrounds:
                    patch.set_facecolor("white")
            elif isinstance(part, Text | Cell):
                self._repaint_text(part.get_text() if isinstance(part, Cell) else part)
            elif isinstance(part, Line2D):
                if self._is_too_pale(part.get_color()):
                    part.set_color("black")
                is_stroke = part.get_marker() not in Line2D.filled_markers  # such as a tick
                if is_stroke and self._is_too_pale(part.get_markeredgecolor()):
                    part.set_markeredgecolor("black")
            elif isinstance(part, Spine) and self._is_too_pale(part.get_edgecolor()):
                part.set_edgecolor("black")
            elif isinstance(part, LineCollection):
                colours = np.atleast_2d(part.get_color())
                if len(colours) == 1 and self._is_too_pale(tuple(colours[0])):
                    part.set_color("black")

    def _repaint_text(self, text: Text) -> None:
        box = text.get_bbox_patch()
        is_on_dark = box is not None and box.get_fill() and not is_pale(box.get_facecolor())
        is_chosen = is_on_dark or vars(text).get("has_own_colour")
        if self._is_too_pale(text.get_color()) and not is_chosen:
            text.set_color("black")
        arrow = text.arrow_patch if isinstance(text, Annotation) else None
        if arrow is not None and self._is_too_pale(arrow.get_edgecolor()):
            arrow.set_color("black")

    def _is_too_pale(self, colour: ColorType) -> bool:
        is_transparent = to_hex(colour, keep_alpha=True).endswith("00")
        return not is_transparent and to_hex(colour) in self._foregrounds


def _style_colours(names: tuple[str, ...]) -> set[str]:
    """The colours that the current style gives to these settings."""
    settings: Any = rcParams
    given = (settings[name] for name in names)
    return {to_hex(colour) for colour in given if is_color_like(colour) and colour != "none"}


def is_pale(colour: ColorType) -> bool:
    """Whether a colour would be hard to read on white, allowing for its transparency."""
    *rgb, opacity = to_rgba(colour)
    on_white = 1 - opacity * (1 - np.array(rgb))
    luminance = on_white**2.2 @ (0.2126, 0.7152, 0.0722)
    return bool(luminance > _PALE)
