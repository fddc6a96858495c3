"""The cells of an .xlsx workbook, as a spreadsheet program would show them."""

import io
import re
import warnings
import zipfile
from typing import Any, NamedTuple

from rlnotes._util.cells import Number, Unreadable
from rlnotes._util.validation import InputError

MAX_COLUMNS = 100
MAX_UNPACKED = 20_000_000  # bytes
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
# In a number format: an escaped character, one that only pads or fills, quoted text, or a colour.
_LITERAL = re.compile(r'[\\_*].|"[^"]*"|\[.*?\]')
_UNCALCULATED = Unreadable(
    "Its formula has no saved result. Open the workbook in a spreadsheet program and save it again."
)
_MERGED = Unreadable("It is merged with the cell to its left. Give each column a cell of its own.")


class Worksheet(NamedTuple):
    lines: list[list[object]]  # each has one cell more than `MAX_COLUMNS` at most
    hidden: bool


def worksheets(name: str, content: bytes) -> dict[str, Worksheet]:
    """Each sheet that holds anything."""
    from openpyxl import load_workbook

    try:
        packed = zipfile.ZipFile(io.BytesIO(content))
        too_large = sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED
        sheets = {}
        if not too_large:
            content = _transitional(packed)
            with warnings.catch_warnings():  # about features that we do not read
                warnings.simplefilter("ignore")
                results, sources = (
                    load_workbook(io.BytesIO(content), read_only=True, data_only=flag).worksheets
                    for flag in (True, False)
                )
                # Programs that cannot calculate write 0 for each result, and ask for a calculation.
                stale = any(
                    re.search(rb'fullCalcOnLoad="(1|true)"', packed.read(part))
                    for part in packed.namelist()
                    if part.endswith("workbook.xml")
                )
                for shown, typed in zip(results, sources, strict=True):
                    lines = _lines(shown, typed, stale)
                    sheets[shown.title] = Worksheet(lines, shown.sheet_state != "visible")
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise InputError(
            f"{name} is damaged, is locked by a password, or is not a workbook ({error}). "
            "Open it and save it again as .xlsx."
        ) from None
    if too_large:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_UNPACKED:,} bytes.")
    return {title: sheet for title, sheet in sheets.items() if any(sheet.lines)}


def _transitional(packed: zipfile.ZipFile) -> bytes:
    """The workbook with Strict Open XML's namespaces changed to those that openpyxl reads."""
    usual = rb"http://schemas.openxmlformats.org/\1/2006/"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for part in packed.namelist():
            copy.writestr(part, _STRICT.sub(usual, packed.read(part)))
    return content.getvalue()


def _lines(shown: Any, typed: Any, stale: bool) -> list[list[object]]:
    """The rows of one sheet, which is given twice: with its results and with its formulas."""
    from openpyxl.utils import range_boundaries

    shown.reset_dimensions()  # some programs record a wrong size
    typed.reset_dimensions()
    lines: list[list[object]] = []
    for results, sources in zip(shown.iter_rows(), typed.iter_rows(), strict=True):
        pairs = zip(results[: MAX_COLUMNS + 1], sources, strict=False)
        line = [_shown(result, source, stale) for result, source in pairs]
        lines.append(line if any(cell is not None for cell in line) else [])

    with shown._get_source() as xml:  # a sheet that is read row by row does not list these
        merged = re.findall(rb"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)", xml.read())
    filled = 0  # rows that merged cells have filled; the limit keeps the time linear
    for span in merged:
        left, top, right, bottom = (int(n or 1) for n in range_boundaries(span.decode()))
        first = lines[top - 1][left - 1 : left] if top <= len(lines) else []
        for line in filter(None, lines[top - 1 : bottom] if first not in ([], [None]) else ()):
            width = min(right, MAX_COLUMNS)
            line += [None] * (width - len(line))
            line[left - 1 : width] = [*first, *[_MERGED] * (width - left)]
            if (filled := filled + 1) > MAX_COLUMNS * len(lines):
                raise InputError("its merged cells overlap")
    return lines


def _shown(result: Any, source: Any, stale: bool) -> object:
    """One cell, from its saved `result` and its `source`, which may be a formula."""
    from openpyxl.utils.escape import unescape

    value = result.value
    if source.data_type == "f":
        is_blank = value is None and result.data_type != "str"  # the latter is a saved empty text
        if is_blank or (stale and value == 0):
            return _UNCALCULATED
    if type(value) not in (int, float):
        return unescape(value) if isinstance(value, str) else value
    look = _LITERAL.sub(_plus_shown, result.number_format).split(";")[0]
    sign = "+" if "+" in look.replace("E+", "") and value > 0 else ""
    return Number(f"{sign}{100 * value:.15g}%" if "%" in look else f"{sign}{value!r}")


def _plus_shown(literal: re.Match[str]) -> str:
    """Of a literal in a number format, only a plus sign that it displays."""
    return "+" if literal[0][0] in '\\"' and "+" in literal[0] else ""
