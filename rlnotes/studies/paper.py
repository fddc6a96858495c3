"""Each figure and table in the forms that a paper needs, and the index of them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rlnotes._util.files import bundled
from rlnotes._util.pages import Plot, Section, Table, files_of
from rlnotes.plots.style import without_caption

DPI = 300
_ESCAPES = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # either could be taken for part of the last row's end
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
)
_SHORT = 18  # characters in a cell that is never wrapped
_ONE_COLUMN, _ONE_PAGE = 56, 124  # characters in a row that fits unwrapped
_CROWDED = 112  # characters in a row that needs smaller type


def files_for_paper(section: Section) -> dict[str, bytes]:
    texts = {f"{t.name}.tex": latex(t) for t in section.tables if t.shown is not None}
    for plot in section.plots:
        without_caption(plot.figure)
        texts[f"{plot.name}.txt"] = f"{caption_of(plot)}\n"
    images = files_of(section, kinds=("png", "pdf", "svg"), dpi=DPI)
    return images | {name: text.encode() for name, text in texts.items()}


def noted(section: Section, note: str) -> Section:
    """The section with a note on each caption, which goes wherever a figure or a table does."""
    for plot in section.plots:
        plot.figure.caption = f"{caption_of(plot)} {note}"  # type: ignore[attr-defined]
    return replace(section, tables=[replace(t, title=f"{t.title}. {note}") for t in section.tables])


def caption_of(plot: Plot) -> str:
    return str(plot.figure.caption)  # type: ignore[attr-defined]


def _escaped(cell: object) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", str(cell).translate(_ESCAPES))


def latex(table: Table) -> str:
    """A float for `\\input`. Columns of long text wrap, so that it fits any page."""
    shown: pd.DataFrame = table.shown  # type: ignore[assignment]
    rows = [list(shown.columns), *shown.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    longest = _SHORT if sum(widths) > _ONE_PAGE else _ONE_PAGE
    long = [width**0.5 for width in widths if width > longest]

    def column_type(place: int, width: int) -> str:
        if width > longest:  # the long columns share the room by the roots of their widths
            share = width**0.5 * len(long) / sum(long)
            return rf">{{\raggedright\arraybackslash\hsize={share:.3f}\hsize}}X"
        is_numeric = shown.iloc[:, place].astype(str).str.fullmatch(r"[-+\d.,%]*").all()
        return "r" if is_numeric else "l"

    kinds = "".join(column_type(place, width) for place, width in enumerate(widths))
    outer = "table*" if sum(widths) > _ONE_COLUMN else "table"
    inner, full_width = ("tabularx", r"{\linewidth}") if long else ("tabular", "")
    head, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in rows)
    lines = [
        r"% Needs \usepackage{booktabs,tabularx}",
        rf"\begin{{{outer}}}",
        r"\centering" + (r"\scriptsize" if sum(widths) > _CROWDED else r"\footnotesize"),
        r"\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_escaped(table.title)}}}\label{{tab:{table.name}}}",
        rf"\begin{{{inner}}}{full_width}{{{kinds}}}",
        *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
        rf"\end{{{inner}}}",
        rf"\end{{{outer}}}",
    ]
    return "\n".join(lines) + "\n"


def numbered(sections: list[Section]) -> dict[str, list[Any]]:
    """For each author, the figures and then the tables that stand for one of theirs, in order."""
    found: dict[str, list[Any]] = {}
    exhibits: list[Any] = [e for s in sections for e in (*s.plots, *s.tables)]
    for exhibit in filter(lambda e: e.origin, exhibits):
        found.setdefault(exhibit.origin.author, []).append(exhibit)
    for own in found.values():
        own.sort(key=lambda e: e.origin.label)
    return found


def index(sections: list[Section], folder: Path, places: dict[str, str]) -> bytes:
    """Markdown that leads from a source's number to our file, and to the notebook."""

    def notebook(number: str) -> str:
        name = next(bundled("notebooks").glob(f"{number}-*.ipynb")).name
        is_beside = (folder / ".." / "notebooks" / name).exists()
        return f"[{name}](../notebooks/{name})" if is_beside else name

    def files(exhibit: Plot | Table) -> str:
        name = places[f"{exhibit.name}.{'png' if isinstance(exhibit, Plot) else 'tex'}"]
        return f"[{name}]({name})" if isinstance(exhibit, Plot) else name

    lines = [
        "# Figures and tables",
        "",
        "`rlnotes reproduce` writes these. Each figure also comes as `.pdf` and `.svg`, with its",
        "caption as `.txt`, and each table also as `.csv`. We have the sources' text and not their",
        "images, so every figure is our own.",
    ]
    for author, exhibits in numbered(sections).items():
        lines += ["", f"## {author}", "", "| In the source | Shows | File | Notebook |"]
        lines += ["|---|---|---|---|"]
        for e in exhibits:
            cells = e.origin.label, e.origin.title, files(e), notebook(e.origin.notebook)
            lines.append(f"| {' | '.join(cells)} |")
    lines += ["", "## Captions", ""]
    lines += [f"- {files(plot)}: {caption_of(plot)}" for s in sections for plot in s.plots]
    return "\n".join([*lines, ""]).encode()
