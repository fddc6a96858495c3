"""The look that all figures share."""

import io
import textwrap
import threading
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from rlnotes.plots.contrast import ColourKeepingAxes, StyleColours, is_pale
from rlnotes.plots.fonts import fonts_for

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, YELLOW, GREY = "#56B4E9", "#D55E00", "#F0E442", "#707070"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY, YELLOW)
INK, FAINT = "#222222", "#E6E6E6"
COLUMN, PAGE = 88 / 25.4, 180 / 25.4  # in inches: a journal's one column, and its two
SCRIPT_COLOURS = {"aggressive": RED, "cautious": PINK, "random": GREY}
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}  # options for text
DRAWING = threading.RLock()  # Matplotlib's text layout is not safe on two threads at once
_unusual_letters: set[str] = set()  # in any name that has been drawn


class NotebookFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    caption = ""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._style_colours = StyleColours()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        if not options.get("transparent"):
            options.setdefault("facecolor", "auto")  # our own background, whatever the style's is
        super().savefig(*arguments, **options)

    def draw(self, renderer: RendererBase) -> None:
        self._style_colours.repaint(self)
        if fonts := fonts_for(_unusual_letters):
            for text in self.findobj(Text):
                text.set_fontfamily(["sans-serif", *fonts])
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return png(self)

    def _repr_mimebundle_(self, **options: object) -> tuple[dict[str, object], dict[str, object]]:
        """Adds alt text to the image of `_repr_png_`."""
        return {}, {"image/png": {"alt": self._alt_text()}}

    def __repr__(self) -> str:
        return f"<Figure: {self._alt_text()}>"

    def _alt_text(self) -> str:
        return " ".join(self.get_supxlabel().split()).replace(r"\$", "$") or "no caption"


def pixels(fig: Figure) -> NDArray[np.uint8]:
    """The figure as an array of red, green and blue."""
    canvas = FigureCanvasAgg(fig)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]


def png(fig: Figure) -> bytes:
    buffer = io.BytesIO()
    canvas: Any = FigureCanvasAgg(fig)
    if isinstance(fig, NotebookFigure):
        canvas.print_png(buffer, metadata={"Software": None})
    else:  # a user's own figure, which may have labels beyond its edge
        margin = 0.05 if fig.axes else 0
        whole = Bbox.union([fig.bbox_inches, fig.get_tightbbox().padded(margin)])
        canvas.print_figure(buffer, format="png", dpi=fig.dpi, bbox_inches=whole)
    return buffer.getvalue()


def figure(
    *,
    xlabel: str = "",
    ylabel: str = "",
    caption: str = "",
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (8, 3.6),
    share: bool = False,
) -> tuple[Figure, Any]:
    """An empty figure in the house style, and its axes (an array if there are several).

    Its background is white under any Matplotlib style, and what is added to it stays readable.
    With `share`, the panels have the same scales and only the outer ones are labelled.
    """
    fig = NotebookFigure(figsize=size, dpi=100, layout="constrained", facecolor="white")
    FigureCanvasAgg(fig)
    axes = fig.subplots(
        rows, columns, sharex=share, sharey=share, subplot_kw={"axes_class": ColourKeepingAxes}
    )
    for ax in fig.axes:
        _style_axes(ax)
        ax.set(xlabel=xlabel, ylabel=ylabel)
        if share:
            ax.label_outer()
    _set_caption(fig, caption)
    fig._style_colours.repaint(fig)
    return fig, axes


def _style_axes(ax: Axes) -> None:
    ax.set_prop_cycle(color=PALETTE)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=9)
    ax.grid(color=FAINT)
    ax.set_axisbelow(True)
    ax.title.set_fontsize(10)


def _set_caption(fig: Figure, caption: str, size: float = 9) -> None:
    if caption:
        fig.caption = caption  # type: ignore[attr-defined]
        lines = textwrap.fill(plain(caption), int(fig.get_figwidth() * 126 / size))
        fig.supxlabel(lines, x=0.01, ha="left", fontsize=size, color="#444444")


def for_paper(fig: Figure, width: float, height: float, caption: str) -> Figure:
    """Give a finished figure its printed size and smaller type, with the caption under that."""
    for text in fig.findobj(Text):
        text.set_fontsize(max(6.5, 0.8 * float(text.get_fontsize())))
    for ax in fig.axes:
        ax.tick_params(labelsize=7)
    fig.set_size_inches(width, height)
    fig.set_dpi(130)
    _set_caption(fig, caption, size=7)
    fig.set_figheight(height + _caption_height(fig))
    return fig


def without_caption(fig: Figure) -> Figure:
    """Take the caption of `for_paper` off again, and fix the layout for saving."""
    fig.set_figheight(fig.get_figheight() - _caption_height(fig))
    fig.supxlabel("")
    fig.get_layout_engine().execute(fig)  # type: ignore[union-attr]
    fig.set_layout_engine(None)
    return fig


def _caption_height(fig: Figure) -> float:
    """In inches, for the 7-point type of `for_paper`."""
    return len(fig.get_supxlabel().splitlines()) * 7 * 1.2 / 72


def canvas(ax: Axes | None, caption: str, size: tuple[float, float]) -> tuple[Figure, Axes]:
    """The axes that the caller gave, or new ones with a caption."""
    if ax is None:
        return figure(caption=caption, size=size)
    fig = ax.get_figure(root=True)
    assert fig is not None
    return fig, ax


def ink_on(ax: Axes) -> str:
    """The colour for a plain line on axes that a caller gave, which may be dark."""
    background = ax if to_rgba(ax.get_facecolor())[3] else ax.figure
    return INK if is_pale(background.get_facecolor()) else "white"


def plain(text: object) -> str:
    """Text escaped so that Matplotlib never takes it for mathematics. Its letters get fonts."""
    _unusual_letters.update(letter for letter in str(text) if not letter.isascii())
    return str(text).replace("$", r"\$")


def colour_of(label: str, place: int = 0) -> str:
    """The colour that a script has in every figure, or else the palette's colour at `place`."""
    return SCRIPT_COLOURS.get(label, PALETTE[place % len(PALETTE)])


def percent(axis: Axis) -> None:
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def legend(ax: Axes, columns: int = 4) -> None:
    """A legend above the axes, where it hides nothing."""
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        borderaxespad=0.1,
        columnspacing=1.2,
        handlelength=1.6,
    )
