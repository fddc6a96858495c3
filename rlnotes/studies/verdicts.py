"""Judges a source's claim by where a measured interval lies, beside that of its control."""

import math
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from rlnotes._util.validation import InputError, listed, unknown
from rlnotes._util.versions import check_version
from rlnotes.stats import Estimate

Claim = dict[str, Any]
TEXT, FITTED = READINGS = "text", "fitted"  # of a source: from its text, and fitted to its results
REPRODUCED, NOT_REPRODUCED, CANNOT_BE_TOLD = "reproduced", "not reproduced", "cannot be told"
FORMAT_VERSION = 2
_STYLES = {"share": ".1%", "reward": ",.0f", "ratio": ".2f"}
_REQUIRED = ("id", "claim", "measure", "measured_as", "unit")


def read_claims(path: Path) -> dict[str, Any]:
    """The file's entries. Each claim's `control` becomes the whole claim as that control has it."""
    try:
        rules = tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None
    check_version(path.name, rules.get("format_version"), FORMAT_VERSION)
    controls = rules.get("controls", {})
    for claim in rules["claim"]:
        missing = [key for key in _REQUIRED if key not in claim]
        if missing or not {"at_least", "at_most"} & claim.keys():
            lack = listed(missing) if missing else "at_least or at_most"
            raise InputError(f"In {path.name}, claim {claim.get('id', '')} has no {lack}.")
        if claim["unit"] not in _STYLES:
            raise InputError(f"In {path.name}: {unknown('unit', claim['unit'], _STYLES)}")
        if claim.pop("tag", "the learner") != "the learner":  # format 1's word for our own rules
            claim.setdefault("refutable", False)
        if name := claim.get("control"):
            if name not in controls:
                raise InputError(
                    f"In {path.name}: {unknown('control', name, controls or ['none'])}"
                )
            claim["control"] = claim | controls[name]
    return rules


def verdict(estimate: Estimate, claim: Claim, control: Estimate | None = None) -> tuple[str, str]:
    """The verdict, and the reason if it cannot be told."""
    least, most = claim.get("at_least", -math.inf), claim.get("at_most", math.inf)

    def holds(found: Estimate) -> bool:
        at_an_end = found.low == found.high and found.low in (least, most)
        return least <= found.low and found.high <= most and not at_an_end

    if holds(estimate):
        if control and holds(control):
            return CANNOT_BE_TOLD, "the control holds too"
        if control and not (control.high < estimate.low or estimate.high < control.low):
            return CANNOT_BE_TOLD, "it is not clearly apart from the control"
        return REPRODUCED, ""
    if not (estimate.high < least or estimate.low > most):
        return CANNOT_BE_TOLD, "there are too few data to say"
    if claim.get("refutable", True):
        return NOT_REPRODUCED, ""
    return CANNOT_BE_TOLD, "it misses, but that may be our doing"


def judge(claims: list[Claim], measure: Callable[[Claim], Estimate]) -> pd.DataFrame:
    rows = []
    for claim in claims:
        estimate, style, control = measure(claim), _STYLES[claim["unit"]], claim.get("control")
        controlled = measure(control) if control else None
        ends = [
            f"{end.replace('_', ' ')} {claim[end]:{style}}"
            for end in ("at_least", "at_most")
            if end in claim
        ]
        row = {"id": claim["id"], "claim": claim["claim"], "measure": claim["measured_as"]}
        row |= {"holds_if": " and ".join(ends), "measured": in_brief(estimate, style)}
        row["control"] = control.get("words", "a control") if control else "none"
        row["control_measured"] = in_brief(controlled, style) if controlled else ""
        row["verdict"], row["reason"] = verdict(estimate, claim, controlled)
        rows.append(row | estimate._asdict() | {"note": claim.get("note", "")})
    return pd.DataFrame(rows).set_index("id")


def in_brief(estimate: Estimate, style: str = ".1%") -> str:
    return format(estimate, style).replace("95% interval ", "")


def side_by_side(judged: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """For a report: each claim with its measure and its control, and a column for each judging."""
    first = next(iter(judged.values()))
    measures = [f"{m}. {n}" if n else m for m, n in zip(first.measure, first.note, strict=True)]
    columns: dict[str, Any] = {"what was measured": measures, "holds if": first.holds_if}
    shown = first[["claim"]].assign(**columns, control=first.control)
    for name, rows in judged.items():
        shown[name] = [
            f"{row['verdict']}: {row['measured']}. Control {row['control_measured'] or 'none'}."
            + (f" {row['reason'].capitalize()}." if row["reason"] else "")
            for row in rows.to_dict("records")
        ]
    return shown.reset_index()
