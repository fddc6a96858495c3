"""A set of named tables, from a folder of CSV files or from the sheets of an .xlsx workbook."""

import io
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rlnotes._support.checks import listed, unknown
from rlnotes._support.sheets import NOTES, Row, folded, read_bytes, read_rows, under_header

MAX_ROWS, MAX_COLUMNS, MAX_SHEETS = 1000, 100, 100
MAX_UNPACKED = 20_000_000  # bytes of a workbook
Columns = tuple[Sequence[str], Sequence[str]]  # those that a sheet must have, and those it may


class Book(NamedTuple):
    name: str
    files: tuple[tuple[str, bytes], ...]  # the CSV files, or the one workbook
    is_workbook: bool


def open_book(path: Path) -> Book:
    if path.is_dir():
        files = [f for f in path.iterdir() if f.suffix.lower() == ".csv" and f.name[0] not in ".~"]
        if len(files) > MAX_SHEETS:
            raise ValueError(f"{path} holds more than the limit of {MAX_SHEETS} CSV files.")
        return Book(str(path), tuple((f.name, read_bytes(f)) for f in sorted(files)), False)
    if not path.exists():
        raise ValueError(f"There is no {path}. Name an .xlsx workbook or a folder of CSV files.")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise ValueError(
            f"{path.name} is not an .xlsx workbook. Save it as one; or, for CSV files, name the "
            "folder that holds them."
        )
    return Book(path.name, ((path.name, read_bytes(path, MAX_UNPACKED)),), True)


def sheets_of(
    book: Book, columns: Mapping[str, Columns], needed: Sequence[str]
) -> dict[str, list[Row]]:
    """The rows of each known sheet. Any other is refused, unless its name begins with "notes"."""
    parts: dict[str, Any] = _worksheets(*book.files[0]) if book.is_workbook else dict(book.files)
    found: dict[str, str] = {}
    for title in parts:
        # Google Sheets downloads a sheet as "workbook - sheet.csv".
        name = folded(title if book.is_workbook else Path(title).stem.split(" - ")[-1])
        if found.setdefault(name, title) != title:
            raise ValueError(f"{book.name} has both {found[name]} and {title}. Keep one of them.")
    suffix = "" if book.is_workbook else ".csv"
    if missing := [name + suffix for name in needed if name not in found]:
        raise ValueError(f"{book.name} has no {listed(missing)}. Start from the template.")
    for name, title in found.items():
        if name not in columns and not name.startswith(NOTES):
            raise ValueError(
                f"In {book.name}: {unknown('sheet', title, [n + suffix for n in columns])} "
                f'To keep a sheet of your own, begin its name with "{NOTES}".'
            )
    sheets: dict[str, list[Row]] = {name: [] for name in columns}
    for name in filter(found.__contains__, columns):
        title, (must, may) = found[name], columns[name]
        if book.is_workbook:
            title = f"{book.name}, sheet {title}"
            sheets[name] = under_header(title, _lines(title, *parts[found[name]]), must, may)
        else:
            sheets[name] = read_rows(title, parts[title], must, may)
        if name in needed and not sheets[name]:
            raise ValueError(f"{title} has no rows under its header. Add at least one.")
        if len(sheets[name]) > MAX_ROWS:
            raise ValueError(f"{title} has more than the limit of {MAX_ROWS:,} rows.")
    return sheets


def _worksheets(name: str, content: bytes) -> dict[str, tuple[list[Any], list[Any]]]:
    """For each sheet that holds anything, its rows as last calculated, and as typed."""
    from openpyxl import load_workbook

    try:
        packed = zipfile.ZipFile(io.BytesIO(content))
        too_large = sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED
        sheets: dict[str, Any] = {}
        with warnings.catch_warnings():  # about features that we do not read, such as validation
            warnings.simplefilter("ignore")
            for results in () if too_large else (True, False):
                workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=results)
                for sheet in workbook.worksheets:
                    sheets.setdefault(sheet.title, []).append(_filled(sheet))
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise ValueError(
            f"{name} is damaged, is locked by a password, or is not a workbook ({error}). "
            "Open it and save it again as .xlsx."
        ) from None
    if too_large:
        raise ValueError(f"{name} unpacks to more than the limit of {MAX_UNPACKED:,} bytes.")
    return {title: (shown, typed) for title, (shown, typed) in sheets.items() if any(typed)}


def _filled(sheet: Any) -> list[Any]:
    sheet.reset_dimensions()  # some programs record a wrong size
    rows = sheet.iter_rows(values_only=True)
    return [row[: MAX_COLUMNS + 1] if set(row) - {None} else () for row in rows]


def _lines(title: str, shown: list[Any], typed: list[Any]) -> list[list[Any]]:
    lines = []
    for number, (values, sources) in enumerate(zip(shown, typed, strict=True), 1):
        if any(source is not None for source in sources[MAX_COLUMNS:]):
            raise ValueError(f"{title} has more than the limit of {MAX_COLUMNS} columns.")
        for place, source in enumerate(sources):
            if (
                source is not None
                and (not values or values[place] is None)
                and '""' not in str(source)
            ):
                raise ValueError(
                    f"{title}, row {number}, column {place + 1}: Its formula has no saved result. "
                    "Open the workbook in a spreadsheet program and save it again."
                )
        lines.append(list(values))
    return lines
