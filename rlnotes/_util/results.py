"""Tables of results as CSV, and those that are kept in data/reference."""

import io
from collections.abc import Callable

import pandas as pd

from rlnotes._util.files import bundled
from rlnotes._util.validation import InputError, unknown

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


def reference(name: str) -> pd.DataFrame:
    """A table that `rlnotes reproduce` wrote with its default seeds, such as "rpg-ablation"."""
    files = {path.stem: path for path in sorted((bundled("data") / "reference").glob("*.csv"))}
    if name not in files:
        raise InputError(unknown("table", name, files))
    return from_csv(files[name].read_bytes())


def as_csv(frame: pd.DataFrame) -> bytes:
    """CSV in which no text is taken for a formula by a spreadsheet."""
    safe = _map_text(frame, _escape_formula)
    return safe.to_csv(index=False, float_format="%.8g", lineterminator="\n").encode()


def from_csv(content: bytes) -> pd.DataFrame:
    """The DataFrame that `as_csv` wrote, without the apostrophes that it added for spreadsheets."""
    return _map_text(pd.read_csv(io.BytesIO(content), encoding="utf-8-sig"), _unescape_formula)


def _map_text(frame: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    """A copy with `change` applied to the header, and to each column that may hold text."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    changed = frame.assign(**{str(name): column.map(change) for name, column in text.items()})
    changed.columns = changed.columns.map(change)
    return changed


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def _unescape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
        return cell[1:]
    return cell
