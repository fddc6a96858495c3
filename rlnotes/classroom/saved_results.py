"""Keeps each notebook's result on disk, so that a second run marks only what is new."""

import functools
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

import rlnotes
from rlnotes import exercises
from rlnotes._util.files import checksum, write_atomically
from rlnotes.classroom.messages import Job
from rlnotes.classroom.sandbox import libraries
from rlnotes.classroom.supervisor import Result, Supervisor

FOLDER = ".rlnotes-marking"


def mark_once(supervisor: Supervisor, job: Job, label: str, beside: Path) -> Result:
    """The saved result, unless anything that it may depend on has changed."""
    inputs = [
        label,
        job.model_dump_json(exclude={"home", "checks"}),
        _contents(job.home.iterdir() if job.home else []),
        _contents(job.checks),
        supervisor.sandboxed,
        _installation(),
    ]
    file = beside / FOLDER / f"{checksum(ascii(inputs).encode())}.json"
    try:
        return Result.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        result = supervisor.mark(job)
    if result.is_complete:
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, result.model_dump_json().encode())
    return result


def _contents(paths: Iterable[Path], pattern: str = "*") -> list[tuple[str, str]]:
    """The name and the checksum of each of these files, and of each file in these folders."""
    return sorted(
        (str(file.relative_to(path.parent)), checksum(file.read_bytes()))
        for path in paths
        for file in [path, *path.rglob(pattern)]
        if file.is_file()
    )


@functools.cache
def _installation() -> list[object]:
    """Python, the source of rlnotes, and the libraries, whose folders name their versions."""
    names = [name for folder in libraries() if folder.is_dir() for name in os.listdir(folder)]
    versions = sorted(name for name in names if name.endswith("-info"))
    source = _contents(map(Path, [*rlnotes.__path__, *exercises.__path__]), "*.py")
    return [sys.version, source, versions]
