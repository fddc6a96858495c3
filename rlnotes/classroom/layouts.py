"""Finds the class within its wrappers, and reads folders and files that are named for students."""

import functools
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from rlnotes._util.cells import folded
from rlnotes._util.validation import InputError
from rlnotes.classroom.archives import (
    NOTEBOOK,
    OTHER_ARCHIVE,
    SCRIPT,
    ZIP,
    BadFile,
    File,
    composed,
    in_folder,
    in_zip,
    on_disk,
)
from rlnotes.classroom.assignments import assignments
from rlnotes.classroom.copies import RECORD
from rlnotes.classroom.platforms import (
    SUBMISSION,
    Claim,
    Person,
    by_platform,
    is_work,
    pass_over,
    quoted_list,
    unowned,
)
from rlnotes.classroom.uploads import MAX_BYTES

ADVICE = "Give each student a folder, or name each notebook after its student."
_MAX_WRAPPERS = 5
_COPY_OF = r"(?i)^((copy of|c[oó]pia d[ei]|copie de|kopie v[oa]n|копия) )+"
_COPY = r"[-_ .]*(\(\d\d?\)|(?<![^\W_])copy ?\d*|のコピー|的副本)"
_VERSION = rf"({_COPY}|[-_ .]+(v?\d\d?|new\d?|final)(?![^\W_]))*"


def claims_in(source: Path, ignore: Collection[Path], listed: Collection[str]) -> list[Claim]:
    """Whose each file is. `listed` holds the class list's names and ids, folded."""
    whole = on_disk(source, source.name)
    if source.is_dir():
        top = [*in_folder(source, ignore)]
    elif ZIP.search(whole.path):
        top = in_zip(whole, source, "")
    elif NOTEBOOK.search(whole.path) or SCRIPT.search(whole.path):
        names = names_in(whole.path)
        return [Claim(Person(names[0] if names else _stem(whole.path)), "", whole)]
    else:
        raise InputError(f"{source} is not a folder, a zip or a notebook.")
    if _is_lab(top):
        return [Claim(Person(_stem(whole.path)), "", file) for file in top]

    level, wrappers, alone = top, list[str](), True
    while not _is_lab(level) and len(wrappers) < _MAX_WRAPPERS:
        claims = by_platform(level)
        people = {claim.person for claim in claims}
        # One student's own name for a file, such as lab_10_100_final.ipynb, can look like Canvas's.
        is_in_folder = any("/" in wrapper for wrapper in wrappers)
        is_doubtful = is_in_folder and any(p.platform == "canvas" for p in people)
        if len(people) > 1 or (people and alone and not is_doubtful):
            return claims
        entries = _entries(level)
        holders = _holders(entries)
        if len(holders) == 1 and not wrappers and folded(_stem(holders[0])) in listed:
            break
        if len(holders) == 2 and len({*map(_stem, holders)}) == 1 and any(map(ZIP.search, holders)):
            raise InputError(f"{quoted_list(holders)} may hold the same class. Mark one of them.")
        if len(holders) != 1 or not (holders[0].endswith("/") or ZIP.search(holders[0])):
            break
        if any(name.endswith("/") for name in entries.keys() - holders):
            alone = False
        inside = entries[holders[0]]
        try:
            level = inside if holders[0].endswith("/") else _opened(inside[0])
        except BadFile:
            if wrappers:  # so it is in a student's folder
                break
            raise
        wrappers += holders

    if wrappers and not _is_lab(level) and _names_several(level):
        # A zip of a folder stands for that folder. Any other wrapper may be one student's.
        is_zipped = not source.is_dir() and len(wrappers) == 1 and wrappers[0].endswith("/")
        if listed or (is_zipped and alone):
            return _by_name(level)
        raise unowned(
            [*filter(is_work, level)] or level,
            f"If {wrappers[-1]} holds the class, mark that itself. If it is one student's, give a "
            "class list that names them.",
        )
    return _by_name(top)


def _is_lab(files: list[File]) -> bool:
    return any(file.path == RECORD for file in files)


def _opened(file: File) -> list[File]:
    if isinstance(file.source, Path) and not file.fault:
        return in_zip(file, file.source, f"{file.name}/")
    return in_zip(file, file.read(MAX_BYTES), f"{file.name}/")


def _entries(files: list[File]) -> dict[str, list[File]]:
    """Each loose file, and each folder (whose name ends in "/") with the files within it."""
    entries: dict[str, list[File]] = {}
    for file in files:
        first, slash, rest = file.path.partition("/")
        if first in ("", ".."):  # it points outside, and is in nobody's folder
            first, slash = file.path, ""
        entries.setdefault(first + slash, []).append(replace(file, path=rest) if slash else file)
    return entries


def _holders(entries: dict[str, list[File]]) -> list[str]:
    """The entries that hold work, or failing that the folders."""
    folders = [name for name in entries if name.endswith("/")]
    holders = [name for name, files in entries.items() if any(map(is_work, files))]
    if {*holders} <= {*folders}:  # beside a notebook, a folder of Python files is its helpers
        holders += [name for name in folders if any(SCRIPT.search(f.path) for f in entries[name])]
    return sorted({*holders}) or folders


def _names_several(files: list[File]) -> bool:
    names = {
        (name,) if name.endswith("/") else names_in(name) for name in _holders(_entries(files))
    }
    return len(names - {()}) > 1


def _by_name(files: list[File]) -> list[Claim]:
    claims, loose = [], []
    for name, inside in _entries(files).items():
        if name.endswith("/") and not SUBMISSION.fullmatch(name):
            claims += [Claim(Person(composed(name[:-1])), name, file) for file in inside]
        elif not name.endswith("/") and len(names := names_in(name)) == 1:
            loose += [Claim(Person(names[0]), "", file) for file in inside if "/" not in file.path]
    people = {claim.person for claim in claims}
    people |= {claim.person for claim in loose if _makes_a_student(claim.file)}
    claims += [claim for claim in loose if claim.person in people]
    pass_over(files, claims, ADVICE)
    spellings: dict[str, dict[Person, File]] = {}
    for person, folder, file in claims:
        name = person.name if folder else re.sub(rf"(?i)({_COPY})+$", "", person.name)
        spellings.setdefault(folded(name), {})[person] = file
    if alike := [file for one in spellings.values() if len(one) > 1 for file in one.values()]:
        raise unowned(alike, f"These may be one student's, or several students'. {ADVICE}")
    return claims


def _makes_a_student(file: File) -> bool:
    """A damaged README does not, and nor does a link to a folder, which may hold anything."""
    kinds = NOTEBOOK, ZIP, OTHER_ARCHIVE, _our_names()
    return any(kind.search(file.path) for kind in kinds) or (is_work(file) and not file.fault)


def names_in(name: str) -> tuple[str, ...]:
    """What may be a student's name in a file's: the words before and after our notebook's."""
    before, *after = _our_names().split(re.sub(_COPY_OF, "", _stem(name)), maxsplit=1)
    if re.fullmatch(rf"(?i)untitled\d*{_VERSION}|.*_question_\d+_\d+_.*", before):
        return ()  # Jupyter's name for a new notebook, or a file of a Canvas quiz
    names = [before]
    if after:
        rest = re.sub(rf"(?i)^{_VERSION}|({_COPY})+$", "", after[0])
        names = [before.rstrip("-_ ."), rest.strip("-_ .")]
    return tuple(filter(None, names))


def _stem(name: str) -> str:
    return composed(re.sub(r"(?i)((\.ipynb|\.tar)?\.[^./]*|/)$", "", name))


@functools.cache
def _our_names() -> re.Pattern[str]:
    """Some platforms and browsers turn a hyphen into an underscore."""
    return re.compile("|".join(assignments()).replace("-", "[-_ ]"), re.IGNORECASE)
