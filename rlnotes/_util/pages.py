"""The sections of a report, and the bytes of their files."""

import base64
import codecs
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from rlnotes._util.results import as_csv
from rlnotes._util.templates import render

# The metadata that is left out of each kind of image, so that equal figures give equal files.
_METADATA = {
    "png": ["Software"],
    "svg": ["Date", "Creator"],
    "pdf": ["CreationDate", "Creator", "Producer"],
}


@dataclass(frozen=True)
class Origin:
    """The numbered figure or table of a source that one of ours stands for."""

    author: str
    label: str  # such as "Figure 2"
    title: str
    notebook: str  # the number of the notebook that discusses it


@dataclass(frozen=True)
class Table:
    """Saved as `name`.csv and shown in the report."""

    name: str
    title: str
    data: pd.DataFrame
    shown: pd.DataFrame | None  # as formatted for the report; None if it is too long to show
    origin: Origin | None = None
    measured: bool = True  # False if it only describes, and so has no reference result


@dataclass(frozen=True)
class Plot:
    """Saved as `name`.png and so on, with its data as .csv unless a table of that name has them."""

    name: str
    figure: Figure
    data: pd.DataFrame | None
    origin: Origin | None = None


@dataclass(frozen=True)
class Section:
    """The tables and plots of one part of a report. The template has its heading and its text."""

    part: str
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)


def files_of(
    section: Section, *, marked: bool = False, kinds: Sequence[str] = ("png", "svg"), dpi: int = 130
) -> dict[str, bytes]:
    """A section's CSV files and images, by name.

    marked: whether tables begin with a byte order mark, which Excel needs to read them as UTF-8.
    """
    mark = codecs.BOM_UTF8 if marked else b""
    files = {f"{table.name}.csv": mark + as_csv(table.data) for table in section.tables}
    for plot in section.plots:
        if plot.data is not None:
            files[f"{plot.name}.csv"] = as_csv(plot.data)
        files |= {f"{plot.name}.{kind}": _image(plot.figure, kind, dpi) for kind in kinds}
    return files


def inline(figure: Figure) -> str:
    """A figure as an SVG element. Its text stays text, so the browser finds a font for any name."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        text = _image(figure, "svg", 72).decode()
    return text[text.index("<svg") :]


def _image(figure: Figure, kind: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    # Journals refuse Matplotlib's default kind of PDF font.
    with matplotlib.rc_context({"svg.hashsalt": "rlnotes", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=dict.fromkeys(_METADATA[kind]))
    return buffer.getvalue()


def page(
    template: str, sections: list[Section], files: dict[str, bytes], facts: Mapping[str, object]
) -> bytes:
    """A report as one HTML page, with the PNG images among `files` embedded in it."""
    images = {name: base64.b64encode(files[name]).decode() for name in files if ".png" in name}
    return render(template, sections=sections, images=images, **facts)
