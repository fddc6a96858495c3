"""Reads tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rlnotes._util.cells import Row, folded
from rlnotes._util.validation import InputError, listed, unknown

MAX_BYTES = 1_000_000
NOTES = "notes"  # any table may have this column, for people to read
_ERROR = re.compile(r"#(N/A|NAME\?|(REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC)!)|Err:\d{3}")


class Number(str):
    """A workbook's number, written out. It cannot be read in two ways."""


class Unreadable(NamedTuple):
    """A workbook's cell that shows nothing we can use, which matters only if it is needed."""

    why: str


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"{path.name} is larger than the limit of {limit:,} bytes.")
    return content


def read_rows(
    sheet: str, text: str, columns: Sequence[str], optional: Sequence[str] = ()
) -> list[Row]:
    """The rows of a CSV file, split by the separator that reveals the most of `columns`."""
    lines = io.StringIO(f"{text}\n", newline="").readlines()
    try:
        readings = {mark: list(_reader(lines, mark)) for mark in ",;\t|"}
    except csv.Error as error:
        raise InputError(f"{sheet} cannot be read as CSV: {error}.") from None
    separator = max(readings, key=lambda mark: _header(readings[mark], columns)[0])
    _check_quotes(sheet, lines, separator)
    return under_header(sheet, readings[separator], columns, optional, separator)


def _reader(lines: Sequence[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _check_quotes(sheet: str, lines: Sequence[str], separator: str) -> None:
    """A cell may run over several lines only if its quotes are in perfect order."""
    reader, first = _reader(lines, separator), 0
    for number, cells in enumerate(reader, 1):
        if long := [place for place, cell in enumerate(cells, 1) if "\n" in cell or "\r" in cell]:
            try:
                list(_reader(lines[first : reader.line_num], separator, strict=True))
            except csv.Error:
                raise InputError(
                    f"{sheet}, row {number}, column {long[0]}: A quote is opened and not closed."
                ) from None
        first = reader.line_num


def _header(lines: Sequence[Sequence[Any]], columns: Sequence[str]) -> tuple[int, int]:
    """The most of the columns that any of the first lines names, and that line's index."""
    counts = [len({*columns} & {_heading(cell) for cell in line}) for line in lines[:20]] or [0]
    return max(counts), counts.index(max(counts))


def _heading(cell: Any) -> str:
    name = re.sub(r"(?<=[a-z])(?=\d$)", "_", folded(_text(cell)))
    return name.replace("defense", "defence")


def _text(cell: Any) -> str:
    return (
        ""
        if cell is None or isinstance(cell, Unreadable)
        else str(cell).replace("\ufeff", "").strip()
    )


def under_header(
    sheet: str,
    lines: Sequence[Sequence[Any]],
    columns: Sequence[str],
    optional: Sequence[str] = (),
    separator: str = "",
) -> list[Row]:
    """The rows under the header, which is the line that names the most of `columns`."""
    named, top = _header(lines, columns)
    header = [_heading(cell) for cell in lines[top]] if named else []
    known = [*columns, *optional]
    for name in filter(None, header):
        if name not in (*known, NOTES):
            raise InputError(f"{sheet}, row {top + 1}: {unknown('column', name, [*known, NOTES])}")
        if header.count(name) > 1:
            raise InputError(f"{sheet}, row {top + 1}: The column {name} is there twice.")
    if missing := [name for name in columns if name not in header]:
        raise InputError(f"{sheet} needs a header row that names {listed(missing, 'and')}.")

    rows = []
    for number, line in enumerate(lines[top + 1 :], top + 2):
        for place, cell in enumerate(map(_text, line)):
            if cell and (place >= len(header) or not header[place]):
                advice = f" If a cell holds {separator!r}, put it in quotes." if separator else ""
                raise InputError(f"{sheet}, row {number}: {cell!r} is under no heading.{advice}")
        given = dict(zip(header, line, strict=False))
        cells = {name: _text(given.get(name)) for name in known}
        exact = {name for name, cell in given.items() if isinstance(cell, Number)}
        row = Row(sheet, number, cells, separator, exact)
        if all(_heading(cells[name]) == name for name in columns):
            continue  # the header again
        for name in known:
            if isinstance(given.get(name), Unreadable):
                raise row.error(name, given[name].why)
            if _ERROR.fullmatch(cells[name]):
                raise row.error(name, f"It shows the error {cells[name]}. Mend its formula.")
        if any(cells.values()):
            rows.append(row)
    return rows
