"""A set of named tables, from a folder of CSV files or from the sheets of an .xlsx workbook."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rlnotes._util.cells import Row, folded
from rlnotes._util.files import as_unicode
from rlnotes._util.progress import notify
from rlnotes._util.sheets import NOTES, read_bytes, read_rows, under_header
from rlnotes._util.validation import InputError, listed, unknown
from rlnotes._util.workbooks import MAX_COLUMNS, MAX_UNPACKED, worksheets

MAX_ROWS, MAX_SHEETS = 1000, 100
# For CSV files that are not Unicode
ENCODINGS = {"Windows-1252": "cp1252", "Shift JIS": "cp932", "Windows-1250": "cp1250"}
ENCODINGS |= {"Windows-1251": "cp1251", "GBK": "gbk", "Big5": "cp950", "EUC-KR": "cp949"}
Columns = tuple[Sequence[str], Sequence[str]]  # those that a sheet must have, and those it may


class Book(NamedTuple):
    name: str
    files: tuple[tuple[str, bytes], ...]  # the CSV files, or the one workbook
    is_workbook: bool


def open_book(path: Path) -> Book:
    if path.is_dir():
        files = [f for f in path.iterdir() if f.suffix.lower() == ".csv" and f.name[0] not in ".~"]
        if len(files) > MAX_SHEETS:
            raise InputError(f"{path} holds more than the limit of {MAX_SHEETS} CSV files.")
        return Book(str(path), tuple((f.name, read_bytes(f)) for f in sorted(files)), False)
    if not path.exists():
        raise InputError(f"There is no {path}. Name an .xlsx workbook or a folder of CSV files.")
    if path.name.startswith("~$"):
        raise InputError(f"{path.name} is Excel's lock file. Name the workbook itself.")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise InputError(
            f"{path.name} is not an .xlsx workbook. Save it as one; or, for CSV files, name the "
            "folder that holds them."
        )
    return Book(path.name, ((path.name, read_bytes(path, MAX_UNPACKED)),), True)


def sheets_of(
    book: Book, columns: Mapping[str, Columns], needed: Sequence[str]
) -> dict[str, list[Row]]:
    """The rows of each known sheet. Any other is refused, unless it is hidden or its name begins
    with "notes". One sheet must be "settings", whose row "encoding" is read here."""
    parts: dict[str, Any] = dict(book.files)
    if book.is_workbook:
        parts = worksheets(*book.files[0])
        parts = {t: sheet for t, sheet in parts.items() if not sheet.hidden or folded(t) in columns}
    titles = _titles(book, list(parts), list(columns), needed)
    if not book.is_workbook:
        parts = _decoded({title: parts[title] for title in titles.values()}, titles["settings"])
    sheets: dict[str, list[Row]] = {name: [] for name in columns}
    for name, title in titles.items():
        part, (must, may) = parts[title], columns[name]
        if book.is_workbook:
            title = f"{book.name}, sheet {title}"
            if any(cell is not None for line in part.lines for cell in line[MAX_COLUMNS:]):
                raise InputError(f"{title} has more than the limit of {MAX_COLUMNS} columns.")
            sheets[name] = under_header(title, part.lines, must, may)
        else:
            sheets[name] = read_rows(title, part, must, may)
        if name in needed and not sheets[name]:
            raise InputError(f"{title} has no rows under its header. Add at least one.")
        if len(sheets[name]) > MAX_ROWS:
            raise InputError(f"{title} has more than the limit of {MAX_ROWS:,} rows.")
    return sheets


def _titles(
    book: Book, titles: Sequence[str], known: Sequence[str], needed: Sequence[str]
) -> dict[str, str]:
    """What each known sheet is called in this book, if it is there."""
    found: dict[str, str] = {}
    for title in titles:
        # Google Sheets downloads a sheet as "workbook - sheet.csv".
        name = folded(title if book.is_workbook else Path(title).stem.split(" - ")[-1])
        if found.setdefault(name, title) != title:
            raise InputError(f"{book.name} has both {found[name]} and {title}. Keep one of them.")
    suffix = "" if book.is_workbook else ".csv"
    if missing := [name + suffix for name in needed if name not in found]:
        raise InputError(f"{book.name} has no {listed(missing)}. Start from the template.")
    for name, title in found.items():
        if name not in known and not name.startswith(NOTES):
            raise InputError(
                f"In {book.name}: {unknown('sheet', title, [n + suffix for n in known])} "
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
