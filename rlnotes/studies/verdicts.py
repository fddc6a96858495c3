"""Judges a source's claim by where a measured interval lies."""

import math
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from rlnotes._util.validation import InputError, listed, unknown
from rlnotes._util.versions import check_version
from rlnotes.stats import Estimate

REPRODUCED, NOT_REPRODUCED, CANNOT_BE_TOLD = "reproduced", "not reproduced", "cannot be told"
FORMAT_VERSION = 1
_STYLES = {"share": ".1%", "reward": ",.0f", "ratio": ".2f"}
_REQUIRED = ("id", "claim", "measure", "measured_as", "unit")


def read_claims(path: Path) -> dict[str, Any]:
    try:
        rules = tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None
    check_version(path.name, rules.get("format_version"), FORMAT_VERSION)
    for claim in rules["claim"]:
        missing = [key for key in _REQUIRED if key not in claim]
        if missing or not {"at_least", "at_most"} & claim.keys():
            lack = listed(missing) if missing else "at_least or at_most"
            raise InputError(f"In {path.name}, claim {claim.get('id', '')} has no {lack}.")
        if claim["unit"] not in _STYLES:
            raise InputError(f"In {path.name}: {unknown('unit', claim['unit'], _STYLES)}")
    return rules


def verdict(estimate: Estimate, claim: dict[str, Any]) -> str:
    least, most = claim.get("at_least", -math.inf), claim.get("at_most", math.inf)
    at_an_end = estimate.low == estimate.high and estimate.low in (least, most)
    if least <= estimate.low and estimate.high <= most and not at_an_end:
        return REPRODUCED
    if (estimate.high < least or estimate.low > most) and claim.get("refutable", True):
        return NOT_REPRODUCED
    return CANNOT_BE_TOLD


def judge(
    claims: list[dict[str, Any]], measure: Callable[[dict[str, Any]], Estimate]
) -> pd.DataFrame:
    rows = []
    for claim in claims:
        estimate, style = measure(claim), _STYLES[claim["unit"]]
        ends = [
            f"{end.replace('_', ' ')} {claim[end]:{style}}"
            for end in ("at_least", "at_most")
            if end in claim
        ]
        rows.append(
            {
                "id": claim["id"],
                "claim": claim["claim"],
                "measure": claim["measured_as"],
                "holds_if": " and ".join(ends),
                "measured": format(estimate, style).replace("95% interval ", ""),
                "verdict": verdict(estimate, claim),
                **estimate._asdict(),
                "note": claim.get("note", ""),
            }
        )
    return pd.DataFrame(rows).set_index("id")


def explained(judged: pd.DataFrame) -> pd.DataFrame:
    """For a table of verdicts: each claim, what was measured for it, and when it holds."""
    measure = [f"{m}. {n}" if n else m for m, n in zip(judged.measure, judged.note, strict=True)]
    columns: dict[str, Any] = {"what was measured": measure, "holds if": judged.holds_if}
    return judged[["id", "claim"]].assign(**columns)
