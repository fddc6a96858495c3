"""Tables of results as CSV, and those that are kept in data/reference."""

import io
from typing import Any

import pandas as pd

from rlnotes._util.files import bundled
from rlnotes._util.validation import InputError, unknown

_RISKY = "=", "+", "-", "@", "\t", "\r"  # how a formula can begin


def reference(name: str) -> pd.DataFrame:
    """A table that `rlnotes reproduce` wrote with its default seeds, such as "rpg-ablation"."""
    files = {path.stem: path for path in sorted((bundled("data") / "reference").glob("*.csv"))}
    if name not in files:
        raise InputError(unknown("table", name, files))
    return from_csv(files[name].read_bytes())


def as_csv(frame: pd.DataFrame) -> bytes:
    """CSV in which no text is taken for a formula by a spreadsheet."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(_RISKY)
        return f"'{cell}" if risky else cell

    words = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.assign(**{str(name): column.map(inert) for name, column in words.items()})
    safe.columns = safe.columns.map(inert)
    return safe.to_csv(index=False, float_format="%.8g", lineterminator="\n").encode()


def from_csv(content: bytes) -> pd.DataFrame:
    """The frame that `as_csv` wrote, without the apostrophes that it added for spreadsheets."""

    def plain(cell: Any) -> Any:
        is_marked = isinstance(cell, str) and cell[:1] == "'" and cell[1:].startswith(_RISKY)
        return cell[1:] if is_marked else cell

    frame = pd.read_csv(io.BytesIO(content), encoding="utf-8-sig").rename(columns=plain)
    words = frame.select_dtypes(exclude=["number", "bool"])
    return frame.assign(**{str(name): column.map(plain) for name, column in words.items()})
