"""Writes a set of files into a user's folder without ever replacing the user's own work.

A JSON record in the folder holds a checksum of each file as we wrote it. A file that no longer
matches, or that we never wrote, is the user's: it stays, and ours goes beside it as `name.new.ext`.
"""

import contextlib
import itertools
import json
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from rlnotes._util.files import checksum, write_atomically
from rlnotes._util.validation import InputError
from rlnotes._util.versions import check_version

FORMAT_VERSION = 1
Run = dict[str, Any]  # the facts of one `write`, and under "files" the checksum of each file


def _names(name: str) -> Iterator[str]:
    yield name
    stem, suffix = posixpath.splitext(name)
    for number in itertools.count(1):
        yield f"{stem}.new{number if number > 1 else ''}{suffix}"


def _sealed(record: dict[str, Any]) -> dict[str, Any]:
    """The record with its own checksum, which tells whether it has been edited."""
    body = {key: value for key, value in record.items() if key != "checksum"}
    return body | {"checksum": checksum(json.dumps(body, sort_keys=True).encode())}


def _current(runs: list[Run]) -> list[Run]:
    """The newest run, and the earlier ones that files still come from, each with those files."""
    current: list[Run] = []
    seen: set[str] = set()
    for run in runs:
        files = {name: known for name, known in run["files"].items() if name not in seen}
        if files or not current:
            current.append(run | {"files": files})
        seen.update(files)
    return current


class Folder:
    """Opening it shows at once, before any long work, whether it can be written."""

    def __init__(self, path: Path, record: str) -> None:
        self.path = path.expanduser()
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{path} is a file. Name a folder, new or existing.")
        self.path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.path).close()
        self.diverted: dict[str, str] = {}  # the user's file, and the name that ours took
        self._record, self._lock = record, FileLock(self.path / ".rlnotes.lock")
        with self.locked():
            self._read()  # which refuses a record from a later release

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Other processes wait for the end of this block before they use the folder."""
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError, NotImplementedError):  # some drives have no locks
                held.enter_context(self._lock)
            yield

    def _read(self) -> tuple[str, list[Run]]:
        """The first name for the record that is free or unedited, and its runs, newest first."""
        names = _names(self._record)
        while (path := self.path / (name := next(names))).exists():
            try:
                record = json.loads(path.read_bytes())
                version, intact = record["format_version"], record == _sealed(record)
            except (OSError, ValueError, KeyError, TypeError):
                continue
            if intact:
                check_version(str(path), version, FORMAT_VERSION)
                last = {k: v for k, v in record.items() if k not in ("format_version", "checksum")}
                runs = [last, *last.pop("earlier")]
                for run in runs:
                    if run.pop("unfinished", False):  # it was killed, so only some files arrived
                        run["files"] = {n: c for n, c in run["files"].items() if self._holds(n, c)}
                return name, _current(runs)
        return name, []

    def _holds(self, name: str, *checksums: str | None) -> bool:
        path = self.path / name
        return path.is_file() and checksum(path.read_bytes()) in checksums

    def _written(self) -> dict[str, str]:
        """The checksum of each file as we wrote it."""
        return {name: known for run in self._read()[1] for name, known in run["files"].items()}

    def lacking(self, files: dict[str, bytes]) -> dict[str, bytes]:
        """Those that are absent, or that we have not yet written under their name or beside it."""
        written = self._written()
        given = {(re.sub(r"\.new\d*(?=\.\w+$|$)", "", n), known) for n, known in written.items()}
        return {
            name: content
            for name, content in files.items()
            if not (self.path / name).exists() or (name, checksum(content)) not in given
        }

    def recalls(self, fact: str) -> bool:
        """Whether this was so of any of the files, when they were written."""
        return any(run.get(fact) for run in self._read()[1])

    def places(self, files: dict[str, bytes]) -> dict[str, str]:
        """The name that each file will be written under, for other files to refer to it by."""
        with self.locked():
            written = self._written()
            return {
                name: next(
                    place
                    for place in _names(name)
                    if not (self.path / place).exists()
                    or self._holds(place, checksum(content), written.get(place))
                )
                for name, content in files.items()
            }

    def write(self, files: dict[str, bytes], facts: dict[str, Any]) -> None:
        """Write the files and the record, with `facts` about how they were made: all, or none."""
        with self.locked():
            record, earlier = self._read()
            places = self.places(files)
            placed = {places[name]: content for name, content in files.items()}
            run = facts | {"files": {name: checksum(content) for name, content in placed.items()}}
            # Should the process be killed, the first record has both runs' files down as ours.
            first, last = (
                (json.dumps(_sealed({"format_version": FORMAT_VERSION} | body), indent=1) + "\n")
                for body in (
                    run | {"unfinished": True, "earlier": earlier},
                    run | {"earlier": _current([run, *earlier])[1:]},
                )
            )
            steps = [(record, first.encode()), *placed.items(), (record, last.encode())]
            _replace_all(self.path, steps)
        places[self._record] = record
        self.diverted |= {name: place for name, place in places.items() if place != name}


def _replace_all(folder: Path, steps: list[tuple[str, bytes]]) -> None:
    """Draft every file, and only then rename each into place. After a failure, undo those."""
    drafts = folder / ".rlnotes-drafts"
    shutil.rmtree(drafts, ignore_errors=True)  # which a kill can leave
    drafts.mkdir()
    begun: list[int] = []
    try:
        for number, (name, content) in enumerate(steps):
            write_atomically(drafts / f"new-{number}", content)
            if (folder / name).exists():
                shutil.copy2(folder / name, drafts / f"old-{number}")
        for number, (name, _) in enumerate(steps):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            begun.append(number)
            (drafts / f"new-{number}").replace(folder / name)
    except BaseException as error:
        for number in reversed(begun):
            path, old = folder / steps[number][0], drafts / f"old-{number}"
            if not (drafts / f"new-{number}").exists():
                old.replace(path) if old.exists() else path.unlink(missing_ok=True)
        if isinstance(error, PermissionError):
            raise PermissionError(
                f"{folder / name} cannot be replaced. If it is open in another program, close it "
                "and try again. No file was changed."
            ) from None
        raise
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
