"""`rlnotes reproduce`, from start to finish."""

import functools
import platform
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import rlnotes
from rlnotes._util.folders import Folder
from rlnotes._util.pages import page
from rlnotes._util.results import from_csv, reference
from rlnotes._util.validation import InputError, unknown
from rlnotes.studies import beyond, paper
from rlnotes.studies.hyrkas import parts as hyrkas
from rlnotes.studies.hyrkas.records import arithmetic
from rlnotes.studies.kikuma import parts as kikuma
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings
from rlnotes.studies.kikuma.study import Study
from rlnotes.studies.verdicts import FITTED, READINGS, TEXT

_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "matplotlib", "seaborn")
_FROZEN = "frozen-test"


def _note(readings: dict[str, Any], preset: str) -> str:
    words = ["the reading that was fitted after the fact"] if preset == FITTED else []
    words += [f"{name}={value}" for name, value in readings.items()]
    return f"Under {', and '.join(words)}." if words else ""


def reproduce(
    out: Path,
    parts: Sequence[str],
    seeds: Sequence[int],
    readings: dict[str, Any],
    check: bool,
    preset: str = TEXT,
) -> bool:
    """Run the parts and write their files. Return False if a check was asked for and failed."""
    of_thule = {name: value for name, value in readings.items() if name.startswith(hyrkas.PREFIX)}
    of_rpg = {name: value for name, value in readings.items() if name not in of_thule}
    studies = {
        name: Study(**arguments_for(preset_readings(name) | of_rpg), seeds=seeds, progress=False)
        for name in (READINGS if _FROZEN in parts or of_rpg.keys() <= {"episodes"} else [preset])
    }
    rpg, thule = studies[preset], hyrkas.study_under(of_thule, seeds)
    jobs = {part: functools.partial(run, rpg) for part, run in kikuma.PARTS.items()}
    if len(studies) > 1:  # other rules could undo the fit, so then it runs only when named
        jobs[_FROZEN] = functools.partial(kikuma.frozen_test, *studies.values())
    jobs |= {part: functools.partial(run, thule) for part, run in hyrkas.PARTS.items()}
    usual = list(jobs)
    jobs |= {part: functools.partial(run, rpg, thule) for part, run in beyond.PARTS.items()}
    for part in parts:
        if part not in jobs:
            raise InputError(unknown("part", part, jobs))
    parts = [part for part in jobs if part in (parts or usual)]
    is_changed = bool(readings) or preset != TEXT
    if is_changed and (fixed := set(parts) - set(usual)):
        raise InputError(f"The part {min(fixed)} sets its own readings. Run it without any.")
    notes = dict.fromkeys(kikuma.PARTS, _note(of_rpg, preset)) | {_FROZEN: _note(of_rpg, TEXT)}
    notes |= dict.fromkeys(hyrkas.MEASURED, _note(of_thule, TEXT))
    is_default = not is_changed and rpg.seeds == list(range(100))
    folder = Folder(out, "record.json")

    sections, drawn = [], []
    # One part is drawn while the next is computed.
    with (
        ThreadPoolExecutor(1) as drawing,
        tqdm(parts, unit=" parts", leave=False, file=sys.stderr) as bar,
    ):
        for part in bar:
            bar.set_description(part)
            section = jobs[part]()
            sections.append(paper.noted(section, notes[part]) if notes.get(part) else section)
            drawn.append(drawing.submit(paper.files_for_paper, sections[-1]))
    files = {name: content for job in drawn for name, content in job.result().items()}
    record = {
        "versions": {"rlnotes": rlnotes.__version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "parts": parts,
        "seeds": rpg.seeds,
        "readings": readings,
        "preset": preset,
        "options": {"rpg": kikuma.options_of(rpg), "thule": hyrkas.options_of(thule)},
    }
    files["index.md"] = paper.index(sections, folder.path, folder.places(files))
    facts = {
        "numbered": paper.numbered(sections),
        "places": folder.places(files),
        "arithmetic": arithmetic(),
        "tables": {table.name: table for section in sections for table in section.tables},
        "plots": {plot.name: plot for section in sections for plot in section.plots},
        "fitted_rules": {n: v for n, v in preset_readings(FITTED).items() if n != "test_state"},
        "is_default": is_default,
    }
    files["report.html"] = page("report.html", sections, files, record | facts)
    folder.write(files, record)

    folder.print_diverted()
    for table in (table for section in sections for table in section.tables):
        if table.name in ("rpg-claims", "thule-claims"):
            rows = table.data.query("reading == @TEXT") if "reading" in table.data else table.data
            counts = rows.verdict.value_counts().items()
            print(f"{table.name}: {', '.join(f'{n} {verdict}' for verdict, n in counts)}.")
    report = folder.path / folder.diverted.get("report.html", "report.html")
    print(f"Wrote {len(files) + 1} files. Open {report}")
    if not check:
        return True

    names = [f"{t.name}.csv" for section in sections for t in section.tables if t.measured]
    lines = [line for name in names for line in _differences(name, files[name])]
    if lines and not is_default:
        lines.append("The reference results are for seeds 0-99 and the default readings.")
    print("\n".join(lines) or f"Check passed: {', '.join(names)} match the reference results.")
    return not lines


def _differences(name: str, content: bytes) -> list[str]:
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
