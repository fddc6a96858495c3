"""The command from start to finish."""

import functools
import platform
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

import rlnotes
from rlnotes._support.checks import unknown
from rlnotes._support.folders import Folder
from rlnotes._support.pages import files_of, page
from rlnotes.studies import beyond, comparison
from rlnotes.studies.hyrkas import parts as hyrkas
from rlnotes.studies.kikuma import parts as kikuma
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings
from rlnotes.studies.kikuma.study import Study

_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "matplotlib", "seaborn")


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
    rpg = Study(**arguments_for(of_rpg), seeds=seeds, progress=False)
    thule = hyrkas.study_under(of_thule, seeds)
    jobs = {part: functools.partial(run, rpg) for part, run in kikuma.PARTS.items()}
    jobs |= {part: functools.partial(run, thule) for part, run in hyrkas.PARTS.items()}
    jobs |= {part: functools.partial(run, rpg, thule) for part, run in beyond.PARTS.items()}
    for part in parts:
        if part not in jobs:
            raise ValueError(unknown("part", part, jobs))
    parts = [part for part in jobs if part in (parts or [*kikuma.PARTS, *hyrkas.PARTS])]
    if readings and (fixed := set(parts) & set(beyond.PARTS)):
        raise ValueError(f"The part {min(fixed)} sets its own readings. Run it without any.")
    folder = Folder(out, "record.json")

    sections = []
    files: dict[str, bytes] = {}
    with tqdm(parts, unit=" parts", leave=False, file=sys.stderr) as bar:
        for part in bar:
            bar.set_description(part)
            sections.append(jobs[part]())
            files |= files_of(sections[-1])
    record = {
        "versions": {"rlnotes": rlnotes.__version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "parts": parts,
        "seeds": rpg.seeds,
        "readings": readings,
        "preset": preset,
        "options": {"rpg": kikuma.options_of(rpg), "thule": hyrkas.options_of(thule)},
    }
    files["report.html"] = page("report.html", sections, files, record)
    folder.write(files, record)

    for theirs, ours in folder.diverted.items():
        print(f"Kept your {theirs}. The new one is {ours}.")
    for section in sections:
        for table in section.tables:
            if table.shown is not None and "verdict" in table.shown:
                counts = table.shown.verdict.value_counts().items()
                print(f"{table.name}: {', '.join(f'{n} {verdict}' for verdict, n in counts)}.")
    report = folder.path / folder.diverted.get("report.html", "report.html")
    print(f"Wrote {len(files) + 1} files. Open {report}")
    if not check:
        return True

    names = [f"{table.name}.csv" for section in sections for table in section.tables]
    lines = [line for name in names for line in comparison.differences(name, files[name])]
    if lines and (readings or rpg.seeds != list(range(100))):
        lines.append("The reference results are for seeds 0-99 and the default readings.")
    print("\n".join(lines) or f"Check passed: {', '.join(names)} match the reference results.")
    return not lines
