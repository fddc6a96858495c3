"""The thesis's reported figures."""

import pandas as pd

from rlnotes._util.files import bundled
from rlnotes._util.results import from_csv
from rlnotes._util.spreadsheet import read_bytes, read_rows
from rlnotes._util.validation import Amount


def reported(table: int) -> pd.DataFrame:
    """The entries of Table 4, 5 or 6, as the thesis gives them."""
    path = bundled("data") / "thule" / "reported.csv"
    rows = read_rows(path.name, path.read_text("utf-8-sig"), ["table", "row", "column", "value"])
    return pd.DataFrame(
        {
            "row": row.text("row"),
            "column": row.cells["column"],
            "value": row.number("value", Amount),
        }
        for row in rows
        if row.number("table", Amount) == table
    )


def described(table: int) -> pd.DataFrame:
    """Table 1, 2 or 3, which hold no results."""
    return from_csv(read_bytes(bundled("data") / "thule" / f"table-{table}.csv"))


def arithmetic() -> dict[str, float]:
    """What Table 4's own figures imply, if states have as many actions in play as in training."""
    value = reported(4).set_index("row").value
    states, more = value["states after training"], value["states after play"]
    tried = value["share tried after training"] * states
    # Every new state adds at least one action tried.
    options = (more - states) / (value["share tried after play"] * more - tried)
    turns = value["games finished"] * value["turns a game"]
    return {"options": options, "needed": options * tried, "turns": turns}
