"""The results that are kept in data/reference."""

import pandas as pd

from rlnotes._support.checks import unknown
from rlnotes._support.files import bundled


def reference(name: str) -> pd.DataFrame:
    """A table that `rlnotes reproduce` wrote with its default seeds, such as "rpg-ablation"."""
    files = {path.stem: path for path in sorted((bundled("data") / "reference").glob("*.csv"))}
    if name not in files:
        raise ValueError(unknown("table", name, files))
    return pd.read_csv(files[name], encoding="utf-8-sig")
