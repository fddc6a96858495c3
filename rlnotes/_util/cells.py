"""Reads names and numbers from the cells of a row, as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from rlnotes._util.validation import InputError, check, unknown


def folded(text: str) -> str:
    """A name with its letter case, spacing and character width made alike."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


class Number(str):
    """A workbook's number, written out. It cannot be read in two ways."""


class Unreadable(NamedTuple):
    """A workbook's cell that shows nothing we can use, which matters only if it is needed."""

    why: str


class Names(tuple[str, ...]):
    """Names with an index by their folded form, so that each look-up takes constant time."""

    def __init__(self, names: Iterable[str]) -> None:
        self.by_folded = {folded(name): name for name in reversed(self)}


def lookup(name: str, known: Iterable[str]) -> str | None:
    """The known name that is the same as this one when both are folded."""
    return (known if isinstance(known, Names) else Names(known)).by_folded.get(folded(name))


@dataclass(frozen=True)
class SheetRow:
    """A row whose cells are read by column name, and whose errors say where they are."""

    sheet: str
    line: int
    cells: dict[str, str]
    separator: str  # of a CSV file
    exact: set[str]  # the columns in which a workbook holds a number, and not text

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.sheet}, row {self.line}, column {column}: {problem}")

    def text(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(column, "The cell is empty. Fill it in.")
        return self.cells[column]

    def choice(self, column: str, known: Iterable[str], name: str | None = None) -> str:
        """The known name that the cell holds. Give `name` to look up only that part of the cell."""
        name = name or self.text(column)
        if (found := lookup(name, known)) is None:
            raise self.error(column, unknown("name", name, known))
        return found

    def choices(self, column: str, known: Iterable[str]) -> list[str]:
        """The known names that the cell lists."""
        written = map(str.strip, re.split(r"[,;|\r\n、，；]", self.cells[column]))  # noqa: RUF001
        names = [self.choice(column, known, name) for name in written if name]
        if len(set(names)) < len(names):
            raise self.error(column, "A name is listed twice. List each once.")
        return names

    def flag(self, column: str) -> bool:
        yes, no = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
        return bool(self.cells[column]) and self.choice(column, yes + no) in yes

    def number(self, column: str, kind: object, default: float | None = None) -> Any:
        """The cell's number. An empty cell gives the `default`, if there is one."""
        written = self.text(column) if default is None else self.cells[column] or str(default)
        text = _compact(written)
        digits = text.removesuffix("%").replace("\N{MINUS SIGN}", "-")
        # Where commas separate the cells, a point is a decimal one, though `amount` is stricter.
        self._refuse_thousands(column, digits, r",\d{3}" if self.separator == "," else r"[.,]\d{3}")
        try:
            value = float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise self.error(column, f"{written!r} is not a number like 12, 1.5 or 40%.") from None
        value = float(f"{value:.15g}")  # all that a spreadsheet shows: 1 - 70% is then 0.3
        try:
            return check("It", int(value) if value.is_integer() else value, kind)
        except ValueError as error:
            raise self.error(column, str(error)) from None

    def amount(
        self, column: str, kind: object, default: float | None = None, fractional: bool = False
    ) -> Any:
        """A number of points, and so never a percentage. "1.250" is refused as ambiguous. So is
        "1.234", unless the column is `fractional`, like a stat that a formula gave."""
        text = _compact(self.cells[column])
        if text.endswith("%") and text.strip("0%"):
            raise self.error(column, f"This column holds points, and {text} is a share.")
        self._refuse_thousands(column, text, r"\.\d\d0" if fractional else r"\.\d{3}")
        return self.number(column, kind, default)

    def multiplier(self, column: str, kind: object, default: float | None = None) -> Any:
        if _compact(self.cells[column]).startswith("+"):
            raise self.error(
                column,
                f"{self.cells[column]!r} looks like an increase, but this column multiplies. "
                "For half as much again, write 150%.",
            )
        return self.number(column, kind, default)

    def _refuse_thousands(self, column: str, text: str, ending: str) -> None:
        if column not in self.exact and re.fullmatch(rf"[1-9]\d{{0,2}}{ending}", text):
            raise self.error(
                column,
                f"{self.cells[column]!r} could be thousands or a decimal. Write thousands with no "
                "separator, and decimals with fewer or more than three places.",
            )


def _compact(text: str) -> str:
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text)).removeprefix("'")
