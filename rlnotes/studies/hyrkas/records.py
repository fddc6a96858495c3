"""The thesis's reported figures."""

import pandas as pd

from rlnotes._support.checks import Amount
from rlnotes._support.files import bundled
from rlnotes._support.sheets import read_bytes, read_rows


def reported(table: int) -> pd.DataFrame:
    path = bundled("data") / "thule" / "reported.csv"
    rows = read_rows(path.name, read_bytes(path), ["table", "row", "column", "value"])
    return pd.DataFrame(
        {
            "row": row.text("row"),
            "column": row.cells["column"],
            "value": row.number("value", Amount),
        }
        for row in rows
        if row.number("table", Amount) == table
    )
