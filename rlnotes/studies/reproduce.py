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
from rlnotes.studies.kikuma.readings import FROZEN, arguments_for, preset_readings
from rlnotes.studies.kikuma.study import Study

_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "matplotlib", "seaborn")


def _study(readings: dict[str, Any], seeds: Sequence[int]) -> Study:
    return Study(**arguments_for(readings), seeds=seeds, progress=False)


def _note(readings: dict[str, Any], preset: str | None) -> str:
    start = preset_readings(preset) if preset else {}
    words = [f"the preset {preset}, which was fitted after the fact"] if preset else []
    words += [
        f"{name}={value}" for name, value in readings.items() if (name, value) not in start.items()
    ]
    return f"Under {', and '.join(words)}."


def reproduce(
    out: Path,
    parts: Sequence[str],
    seeds: Sequence[int],
    readings: dict[str, Any],
    check: bool,
    preset: str | None = None,
) -> bool:
    """Run the parts and write their files. Return False if a check was asked for and failed."""
    readings = (preset_readings(preset) if preset else {}) | readings
    of_thule = {name: value for name, value in readings.items() if name.startswith(hyrkas.PREFIX)}
    of_rpg = {name: value for name, value in readings.items() if name not in of_thule}
    rpg = _study(of_rpg, seeds)
    thule = hyrkas.study_under(of_thule, seeds)
    jobs = {part: functools.partial(run, rpg) for part, run in kikuma.PARTS.items()}
    pair = [{}, preset_readings(FROZEN)]
    studies = [rpg if r == of_rpg else _study(r, seeds) for r in pair]
    jobs[FROZEN] = functools.partial(kikuma.frozen_test, *studies)
    jobs |= {part: functools.partial(run, thule) for part, run in hyrkas.PARTS.items()}
    usual = [part for part in jobs if part != FROZEN or of_rpg in pair]
    jobs |= {part: functools.partial(run, rpg, thule) for part, run in beyond.PARTS.items()}
    for part in parts:
        if part not in jobs:
            raise InputError(unknown("part", part, jobs))
    parts = [part for part in jobs if part in (parts or usual)]
    if readings and (fixed := set(parts) - set(usual)):
        raise InputError(f"The part {min(fixed)} sets its own readings. Run it without any.")
    notes = dict.fromkeys(kikuma.PARTS if of_rpg else (), _note(of_rpg, preset))
    notes |= dict.fromkeys(hyrkas.MEASURED if of_thule else (), _note(of_thule, None))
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
            sections.append(paper.noted(section, notes[part]) if part in notes else section)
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
        "found": {table.name: table.data for section in sections for table in section.tables},
        "numbered": paper.numbered(sections),
        "places": folder.places(files),
        "arithmetic": arithmetic(),
        "frozen_readings": {n: v for n, v in pair[1].items() if n != "test_state"},
    }
    files["report.html"] = page("report.html", sections, files, record | facts)
    folder.write(files, record)

    folder.print_diverted()
    for section in sections:
        for table in section.tables:
            if "verdict" in table.data:
                rows = (
                    table.data.query("account == 'split'")
                    if "account" in table.data
                    else table.data
                )
                counts = rows.verdict.value_counts().items()
                print(f"{table.name}: {', '.join(f'{n} {verdict}' for verdict, n in counts)}.")
    report = folder.path / folder.diverted.get("report.html", "report.html")
    print(f"Wrote {len(files) + 1} files. Open {report}")
    if not check:
        return True

    names = [f"{t.name}.csv" for section in sections for t in section.tables if t.measured]
    lines = [line for name in names for line in _differences(name, files[name])]
    if lines and (readings or rpg.seeds != list(range(100))):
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
