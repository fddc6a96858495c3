"""Compares results with the reference results in data/reference."""

import numpy as np

from rlnotes._util.results import from_csv, reference


def differences(name: str, content: bytes) -> list[str]:
    """How a table differs from its reference, in a line for each column that does."""
    ours = from_csv(content)
    theirs = reference(name.removesuffix(".csv"))
    if list(ours.columns) != list(theirs.columns):
        return [f"{name}: the columns are not those of the reference."]
    if len(ours) != len(theirs):
        return [f"{name}: {len(ours)} rows, but the reference has {len(theirs)}."]
    lines = []
    for column in ours:
        got, want = ours[column], theirs[column]
        if got.dtype.kind == "f" and want.dtype.kind in "fi":
            same = np.isclose(got, want, rtol=1e-6, atol=1e-9, equal_nan=True)
        else:
            same = ((got == want) | (got.isna() & want.isna())).to_numpy(bool)
        if not same.all():
            row = int(same.argmin())
            lines.append(
                f"{name}, column {column}: {(~same).sum()} of {len(same)} differ. "
                f"Row {row + 2} is {got.iloc[row]}, but the reference has {want.iloc[row]}."
            )
    return lines
