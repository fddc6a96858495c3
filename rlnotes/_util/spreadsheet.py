"""Reads tables as people save them: a CSV file, a folder of those, or an .xlsx workbook."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rlnotes._util.cells import Number, SheetRow, Unreadable, folded
from rlnotes._util.files import as_unicode
from rlnotes._util.progress import notify
from rlnotes._util.validation import InputError, listed, unknown
from rlnotes._util.workbooks import MAX_COLUMNS, MAX_UNPACKED, worksheets

MAX_BYTES = 1_000_000
MAX_ROWS, MAX_SHEETS = 1000, 100
# For CSV files that are not Unicode
ENCODINGS = {"Windows-1252": "cp1252", "Shift JIS": "cp932", "Windows-1250": "cp1250"}
ENCODINGS |= {"Windows-1251": "cp1251", "GBK": "gbk", "Big5": "cp950", "EUC-KR": "cp949"}
Columns = tuple[Sequence[str], Sequence[str]]  # those that a sheet must have, and those it may
NOTES = "notes"  # any table may have this column, for people to read
_ERROR = re.compile(r"#(N/A|NAME\?|(REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC)!)|Err:\d{3}")


class Spreadsheet(NamedTuple):
    """A spreadsheet's bytes. It is hashable, so that what is parsed from it can be cached."""

    name: str
    files: tuple[tuple[str, bytes], ...]  # the CSV files, or the one workbook
    is_workbook: bool


def open_spreadsheet(path: Path) -> Spreadsheet:
    if path.is_dir():
        files = [f for f in path.iterdir() if f.suffix.lower() == ".csv" and f.name[0] not in ".~"]
        if len(files) > MAX_SHEETS:
            raise InputError(f"{path} holds more than the limit of {MAX_SHEETS} CSV files.")
        return Spreadsheet(str(path), tuple((f.name, read_bytes(f)) for f in sorted(files)), False)
    if not path.exists():
        raise InputError(f"There is no {path}. Name an .xlsx workbook or a folder of CSV files.")
    if path.name.startswith("~$"):
        raise InputError(f"{path.name} is Excel's lock file. Name the workbook itself.")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise InputError(
            f"{path.name} is not an .xlsx workbook. Save it as one; or, for CSV files, name the "
            "folder that holds them."
        )
    return Spreadsheet(path.name, ((path.name, read_bytes(path, MAX_UNPACKED)),), True)


def sheets_of(
    spreadsheet: Spreadsheet, columns: Mapping[str, Columns], needed: Sequence[str]
) -> dict[str, list[SheetRow]]:
    """The rows of each known sheet. Any other is refused, unless it is hidden or its name begins
    with "notes". One sheet must be "settings", whose row "encoding" is read here."""
    parts: dict[str, Any] = dict(spreadsheet.files)
    if spreadsheet.is_workbook:
        parts = worksheets(*spreadsheet.files[0])
        parts = {t: sheet for t, sheet in parts.items() if not sheet.hidden or folded(t) in columns}
    titles = _titles(spreadsheet, list(parts), list(columns), needed)
    if not spreadsheet.is_workbook:
        parts = _decoded({title: parts[title] for title in titles.values()}, titles["settings"])
    sheets: dict[str, list[SheetRow]] = {name: [] for name in columns}
    for name, title in titles.items():
        part, (must, may) = parts[title], columns[name]
        if spreadsheet.is_workbook:
            title = f"{spreadsheet.name}, sheet {title}"
            if any(cell is not None for line in part.lines for cell in line[MAX_COLUMNS:]):
                raise InputError(f"{title} has more than the limit of {MAX_COLUMNS} columns.")
            sheets[name] = _under_header(title, part.lines, must, may)
        else:
            sheets[name] = read_rows(title, part, must, may)
        if name in needed and not sheets[name]:
            raise InputError(f"{title} has no rows under its header. Add at least one.")
        if len(sheets[name]) > MAX_ROWS:
            raise InputError(f"{title} has more than the limit of {MAX_ROWS:,} rows.")
    return sheets


def _titles(
    spreadsheet: Spreadsheet, titles: Sequence[str], known: Sequence[str], needed: Sequence[str]
) -> dict[str, str]:
    """What each known sheet is called in this book, if it is there."""
    found: dict[str, str] = {}
    for title in titles:
        # Google Sheets downloads a sheet as "workbook - sheet.csv".
        name = folded(title if spreadsheet.is_workbook else Path(title).stem.split(" - ")[-1])
        if found.setdefault(name, title) != title:
            raise InputError(
                f"{spreadsheet.name} has both {found[name]} and {title}. Keep one of them."
            )
    suffix = "" if spreadsheet.is_workbook else ".csv"
    if missing := [name + suffix for name in needed if name not in found]:
        raise InputError(f"{spreadsheet.name} has no {listed(missing)}. Start from the template.")
    for name, title in found.items():
        if name not in known and not name.startswith(NOTES):
            raise InputError(
                f"In {spreadsheet.name}: {unknown('sheet', title, [n + suffix for n in known])} "
                f'To keep a sheet of your own, begin its name with "{NOTES}".'
            )
    return {name: found[name] for name in known if name in found}


def _decoded(files: dict[str, bytes], settings: str) -> dict[str, str]:
    """The files' text. All that are not Unicode are taken to be in one and the same encoding."""
    texts = {title: as_unicode(content) for title, content in files.items()}
    legacy = [title for title, text in texts.items() if text is None]
    text = texts[settings] or files[settings].decode("ascii", "replace")
    rows = read_rows(settings, text, ["setting", "value"])
    named = [r.choice("value", ENCODINGS) for r in rows if folded(r.cells["setting"]) == "encoding"]
    encoding = ENCODINGS[named[0]] if named else None
    if legacy and not named:
        import chardet

        cells = [c for t in legacy for c in re.split(rb'[,;\t\r\n"]', files[t]) if not c.isascii()]
        encoding = chardet.detect(
            b"".join(dict.fromkeys(map(bytes.strip, cells))),
            include_encodings=ENCODINGS.values(),
            no_match_encoding=None,
            compat_names=False,
        )["encoding"]
    mend = f'Add the setting encoding to {settings} ({listed(ENCODINGS)}), or save as "CSV UTF-8".'
    for title in legacy:
        if encoding is None:
            raise InputError(f"{title} is not in UTF-8, and its encoding cannot be told. {mend}")
        try:
            texts[title] = files[title].decode(encoding)
        except UnicodeDecodeError:
            name = named[0] if named else encoding
            raise InputError(f'{title} is not in {name}. Save it as "CSV UTF-8".') from None
    if encoding and not named:
        example = max(cells[:5], key=len).decode(encoding).strip()[:40]
        notify(f"The roster was read as {encoding}, which gives {example!r}. Is that wrong? {mend}")
    return {title: text or "" for title, text in texts.items()}


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"{path.name} is larger than the limit of {limit:,} bytes.")
    return content


def read_rows(
    sheet: str, text: str, columns: Sequence[str], optional: Sequence[str] = ()
) -> list[SheetRow]:
    """The rows of a CSV file, split by the separator that reveals the most of `columns`."""
    lines = io.StringIO(f"{text}\n", newline="").readlines()
    try:
        readings = {mark: list(_reader(lines, mark)) for mark in ",;\t|"}
    except csv.Error as error:
        raise InputError(f"{sheet} cannot be read as CSV: {error}.") from None
    separator = max(readings, key=lambda mark: _header(readings[mark], columns)[0])
    _check_quotes(sheet, lines, separator)
    return _under_header(sheet, readings[separator], columns, optional, separator)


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


def _header(lines: Sequence[Sequence[object]], columns: Sequence[str]) -> tuple[int, int]:
    """The most of the columns that any of the first lines names, and that line's index."""
    counts = [len({*columns} & {_heading(cell) for cell in line}) for line in lines[:20]] or [0]
    return max(counts), counts.index(max(counts))


def _heading(cell: object) -> str:
    name = re.sub(r"(?<=[a-z])(?=\d$)", "_", folded(_text(cell)))
    return name.replace("defense", "defence")


def _text(cell: object) -> str:
    if cell is None or isinstance(cell, Unreadable):
        return ""
    return str(cell).replace("\ufeff", "").strip()


def _under_header(
    sheet: str,
    lines: Sequence[Sequence[object]],
    columns: Sequence[str],
    optional: Sequence[str] = (),
    separator: str = "",
) -> list[SheetRow]:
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
        row = SheetRow(sheet, number, cells, separator, exact)
        if all(_heading(cells[name]) == name for name in columns):
            continue  # the header again
        for name in known:
            if isinstance(content := given.get(name), Unreadable):
                raise row.error(name, content.why)
            if _ERROR.fullmatch(cells[name]):
                raise row.error(name, f"It shows the error {cells[name]}. Mend its formula.")
        if any(cells.values()):
            rows.append(row)
    return rows
