"""From what a teacher points at to the students of the class, each with their notebooks."""

import posixpath
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from rlnotes._util.validation import InputError
from rlnotes.classroom.archives import File
from rlnotes.classroom.assignments import answered_by
from rlnotes.classroom.class_list import match, read_class_list
from rlnotes.classroom.layouts import ADVICE, claims_in, names_in
from rlnotes.classroom.platforms import Person, holds_a_class, quoted_list
from rlnotes.classroom.uploads import Notebook, unpack


@dataclass(frozen=True)
class Student:
    name: str  # unique in the class
    id: str  # the platform's own, or ""
    late: bool  # as far as the platform says
    notebooks: tuple[Notebook, ...]  # every version and attempt
    problems: tuple[str, ...]  # sentences that name a file, and why it was not used
    platform: str = ""  # whose gradebook `id` belongs to
    email: str = ""


def handed_in(
    source: Path, scratch: Path, *, class_list: Path | None = None, ignore: Collection[Path] = ()
) -> list[Student]:
    """The students, by name. Their files are copied into `scratch`, except for those that
    `ignore` names. Raises a ValueError where whose a file is cannot be told."""
    if not source.exists():
        raise InputError(f"There is no {source}. Name the zip or folder of the submissions.")
    entries = read_class_list(class_list) if class_list else []
    theirs = {path.resolve() for path in [*ignore, scratch, class_list] if path}
    listed = {key for entry in entries for key in entry.ids | entry.names}
    uploads: dict[Person, dict[str, list[File]]] = {}
    for person, upload, file in claims_in(source.resolve(), theirs, listed):
        uploads.setdefault(person, {}).setdefault(upload, []).append(file)
    pairs = match(uploads, entries) if entries else [(person, person) for person in uploads]

    work = {person: unpack(own.values(), scratch) for person, own in uploads.items()}
    names = {notebook.name for notebooks, _ in work.values() for notebook in notebooks}
    for person, (notebooks, _) in work.items():
        if not person.platform and _is_download({notebook.name for notebook in notebooks}, names):
            raise InputError(
                f"{person.name!r} holds the work of several students: "
                f"{quoted_list(notebook.name for notebook in notebooks)}. "
                f"Mark that by itself, or move it out. {ADVICE}"
            )
    handing = {person: notebooks for person, (notebooks, _) in work.items() if notebooks}
    is_plain = not entries and not any(person.platform for person in handing)
    if is_plain and len(handing) > 1 and all(map(_may_be_several, handing.values())):
        raise InputError(
            f"Each of {quoted_list(person.name for person in handing)} holds several copies of one "
            "notebook. If they are sections of the class, mark each by itself. If they are "
            "students, give a class list that names them."
        )
    # Moodle numbers groups as it does students, so only its worksheet shows a number to be safe
    # to import.
    has_worksheet = bool(entries) and entries[0].person.platform == "moodle"
    students = []
    for person, owner in pairs:
        platform = "" if person.platform == "moodle" and not has_worksheet else person.platform
        files = work[owner] if owner else ((), ())
        students.append(
            Student(person.name, person.id, person.late, *files, platform, person.email)
        )
    return sorted(_told_apart(students), key=lambda student: student.name)


def _may_be_several(notebooks: Collection[Notebook]) -> bool:
    """Whether one of our notebooks is there in two folders, or under two names."""
    copies = {
        (stem, posixpath.dirname(each.name), names_in(posixpath.basename(each.name)))
        for each in notebooks
        for stem in answered_by(each.name, each.cells)
    }
    return len(copies) > len({stem for stem, *_ in copies})


def _is_download(own: set[str], everyone: set[str]) -> bool:
    """Whether what passed for a student is a platform's download, or a zip of the others."""
    zipped = {name.partition(".zip/")[2] for name in own}
    return holds_a_class(own) or not zipped.isdisjoint(everyone - own)


def _told_apart(students: list[Student]) -> list[Student]:
    uses = Counter(student.name for student in students)
    for place, student in enumerate(students):
        if uses[student.name] > 1 and (key := student.id or student.email):
            students[place] = replace(student, name=f"{student.name} ({key})")
    if twice := [name for name, n in Counter(s.name for s in students).items() if n > 1]:
        raise InputError(
            f"Several students are called {quoted_list(twice)}, and no id tells them apart."
        )
    return students
