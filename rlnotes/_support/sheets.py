"""Reads tables as people and spreadsheets save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlnotes._support.checks import check, listed, unknown

MAX_BYTES = 1_000_000
NOTES = "notes"  # any table may have this column, for people to read


def folded(text: str) -> str:
    """A name with its letter case, spacing and character width made alike."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def lookup(name: str, known: Iterable[str]) -> str | None:
    return next((option for option in known if folded(option) == folded(name)), None)


@dataclass(frozen=True)
class Row:
    """A row whose cells are read by column name, and whose errors say where they are."""

    sheet: str
    line: int
    cells: dict[str, str]
    separator: str  # of a CSV file
    exact: set[str]  # the columns in which a workbook holds a number, and not text

    def error(self, column: str, problem: str) -> ValueError:
        return ValueError(f"{self.sheet}, row {self.line}, column {column}: {problem}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(column, "The cell is empty. Fill it in.")
        return self.cells[column]

    def choice(self, column: str, known: Iterable[str], name: str | None = None) -> Any:
        """Which of the known names the cell holds, or `name` is, if that is a part of it."""
        name = name or self.text(column)
        if (found := lookup(name, known)) is None:
            raise self.error(column, unknown("name", name, known))
        return found

    def flag(self, column: str) -> bool:
        yes, no = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
        return bool(self.cells[column]) and self.choice(column, yes + no) in yes

    def number(self, column: str, kind: Any, default: float | None = None) -> Any:
        """The cell's number. An empty cell gives the `default`, if there is one."""
        written = self.text(column) if default is None else self.cells[column] or str(default)
        text = re.sub(r"\s", "", unicodedata.normalize("NFKC", written)).removeprefix("'")
        digits = text.removesuffix("%").replace("\N{MINUS SIGN}", "-")
        # Where commas separate the cells, a point is surely a decimal one. Nothing else is sure.
        marks = "," if self.separator == "," else ".,"
        if column not in self.exact and re.fullmatch(rf"[1-9]\d{{0,2}}[{marks}]\d{{3}}", digits):
            raise self.error(
                column,
                f"{written!r} could be thousands or a decimal. Write thousands with no separator, "
                "and decimals with fewer or more than three places.",
            )
        try:
            value = float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise self.error(column, f"{written!r} is not a number like 12, 1.5 or 40%.") from None
        try:
            return check("It", int(value) if value.is_integer() else value, kind)
        except ValueError as error:
            raise self.error(column, str(error)) from None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"{path.name} is larger than the limit of {limit:,} bytes.")
    return content


def decode(sheet: str, content: bytes) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        # Japanese Excel saves CSV as code page 932. Little else decodes from it to two kana or
        # two kanji in a row, with no half-width kana, which is what other alphabets turn into.
        japanese = content.decode("cp932", "replace")
        garbled = wide or re.search("[\ue000-\uf8ff\uff61-\uffff]", japanese)
        if not garbled and re.search("[\u3041-\u9fff]{2}", japanese):
            return japanese
        # In Western text an accented letter stands among plain ones; a run of them is some
        # other code page, and guessing which would garble names.
        text = content.decode("cp1252", "replace")
        if wide or "\ufffd" in text or re.search(r"[^\x00-\x7f]{3}|[ƒ‚]", text):  # noqa: RUF001
            raise ValueError(
                f'{sheet} is in an unknown encoding. Save it as "CSV UTF-8".'
            ) from None
        return text


def read_rows(
    sheet: str, content: bytes, columns: Sequence[str], optional: Sequence[str] = ()
) -> list[Row]:
    """The rows of a CSV file, split by the separator that reveals the most of `columns`."""
    text, readings = decode(sheet, content), {}
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            readings[separator] = list(reader)
        except csv.Error as error:
            raise ValueError(f"{sheet} cannot be read as CSV: {error}.") from None
    separator = max(readings, key=lambda mark: _header(readings[mark], columns)[0])
    return under_header(sheet, readings[separator], columns, optional, separator)


def _header(lines: Sequence[Sequence[Any]], columns: Sequence[str]) -> tuple[int, int]:
    """The most of the columns that any of the first lines names, and that line's index."""
    counts = [len({*columns} & {_heading(cell) for cell in line}) for line in lines[:20]] or [0]
    return max(counts), counts.index(max(counts))


def _heading(cell: Any) -> str:
    name = re.sub(r"(?<=[a-z])(?=\d$)", "_", folded(_text(cell)))
    return name.replace("defense", "defence")


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).replace("\ufeff", "").strip()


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
            raise ValueError(f"{sheet}, row {top + 1}: {unknown('column', name, [*known, NOTES])}")
        if header.count(name) > 1:
            raise ValueError(f"{sheet}, row {top + 1}: The column {name} is there twice.")
    if missing := [name for name in columns if name not in header]:
        raise ValueError(f"{sheet} needs a header row that names {listed(missing, 'and')}.")

    rows = []
    for number, line in enumerate(lines[top + 1 :], top + 2):
        for place, cell in enumerate(map(_text, line)):
            if cell and (place >= len(header) or not header[place]):
                advice = f" If a cell holds {separator!r}, put it in quotes." if separator else ""
                raise ValueError(f"{sheet}, row {number}: {cell!r} is under no heading.{advice}")
        given = dict(zip(header, line, strict=False))
        cells = {name: _text(given.get(name)) for name in known}
        exact = {name for name, cell in given.items() if type(cell) in (int, float)}
        repeats_header = all(_heading(cells[name]) == name for name in columns)
        if any(cells.values()) and not repeats_header:
            rows.append(Row(sheet, number, cells, separator, exact))
    return rows
