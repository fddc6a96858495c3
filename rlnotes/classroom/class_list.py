"""Reads a class list, and finds on it those who handed in."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rlnotes._util.cells import folded
from rlnotes._util.files import as_unicode
from rlnotes._util.spreadsheet import read_bytes
from rlnotes._util.validation import InputError
from rlnotes.classroom.archives import composed
from rlnotes.classroom.platforms import Person, quoted_list

_MAX_BYTES = 20_000_000
# Headings, folded, the most telling first.
_NAME = "full_name", "name", "student", "student_name", "names", "students"
_FIRST = "first_name", "firstname", "given_name"
_LAST = "last_name", "lastname", "surname", "family_name"
_ID = "id", "sid", "student_id", "id_number", "student_number", "username", "identifier", "ids"
_EMAIL = "email", "email_address", "e_mail"
_OTHER_ID = "sis_user_id", "sis_login_id"
_HEADINGS = {*_NAME, *_FIRST, *_LAST, *_ID, *_EMAIL, *_OTHER_ID}
# The headings that show whose export a list is. The first is over that platform's own id.
_EXPORTS = {
    "moodle": ("identifier", "grade"),
    "canvas": ("id", "section", "sis_login_id"),
    "blackboard": ("username", "last_access"),
}


@dataclass(frozen=True, eq=False)
class Entry:
    person: Person  # its platform is the one whose export the list is, if any
    ids: frozenset[str]  # every id and address in the row, folded
    names: frozenset[str]  # the name in each order, folded
    group: str


Pair = tuple[Person, Person | None]
Index = dict[tuple[str, str], set[Entry]]  # by a kind of key, such as "name", and the key


def read_class_list(path: Path) -> list[Entry]:
    text = as_unicode(read_bytes(path, _MAX_BYTES))
    if text is None or "\0" in text:
        raise InputError(f'{path.name} is not a CSV file in UTF-8. Save it as "CSV UTF-8".')
    try:
        tables = [_rows(text, separator) for separator in ",;\t|"]
    except csv.Error as error:
        raise InputError(f"{path.name} cannot be read as CSV: {error}.") from None
    tails = [table[top:] for table in tables for top in range(min(len(table), 20))]
    header, *rows = max(tails, key=lambda t: len(_HEADINGS & {*map(folded, t[0])}), default=[[]])
    headings = [*map(folded, header)]
    lines = [composed(line).strip('",;') for line in text.splitlines()]
    known = _HEADINGS.intersection(headings)
    if len(known) < 2 and not any(re.search(r"[;\t|]|,\S|,.*,", line) for line in lines):
        # One column, so a comma is part of a name. It need not have a heading.
        are_ids = re.search(r"\d", text) and not any(" " in line for line in lines)
        top = next((place for place, line in enumerate(lines) if folded(line) in known), -1)
        implied = "id" if are_ids else "name"
        header = [lines[top] if top >= 0 else implied]
        headings, rows = [folded(header[0])], [[line] for line in lines[top + 1 :]]
    elif not known:
        raise InputError(f"{path.name} needs a header row, with a column called name or id.")
    cells = [dict(zip(headings, row, strict=False)) for row in rows if row != header]
    if any("\n" in row[heading] for row in cells for heading in _HEADINGS & row.keys()):
        raise InputError(f"{path.name} has a quote that is opened and not closed.")
    entries = [*filter(None, (_entry(row, headings) for row in cells))]
    if not entries:
        raise InputError(f"{path.name} names no student.")
    # One who is in two sections is listed twice. Without an id, it may be two people.
    distinct = {(entry.person, entry.ids) if entry.ids else entry: entry for entry in entries}
    return list(distinct.values())


def _rows(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    return [[*map(composed, row)] for row in reader]


def _entry(row: dict[str, str], headings: Collection[str]) -> Entry | None:
    def cell(*choices: str) -> str:
        return next(filter(None, map(row.get, choices)), "")

    platform = next((p for p, needed in _EXPORTS.items() if {*needed} <= {*headings}), "")
    own = cell(_EXPORTS[platform][0]) if platform else cell(*_ID)
    if platform == "moodle":
        own = re.sub(r"^\D+", "", own)  # "Participant 311"
    first, last = cell(*_FIRST), cell(*_LAST)
    name = f"{first} {last}" if first and last else cell(*_NAME, *_FIRST, *_LAST)
    if not own and (platform or name == "Points Possible" or not (name or cell(*_EMAIL))):
        return None
    if not (first and last):
        last, _, first = name.partition(",")
    late = platform == "moodle" and bool(re.search(r"\blate\b", cell("status")))
    person = Person(name or own or cell(*_EMAIL), own, platform, cell(*_EMAIL), late)
    ids = {own, *map(cell, (*_ID, *_OTHER_ID, *_EMAIL))} - {""}
    names = {name, f"{first} {last}", f"{last} {first}", f"{name} ({own})"} if name else set()
    return Entry(person, frozenset(map(folded, ids)), frozenset(map(folded, names)), cell("group"))


def match(people: Collection[Person], entries: Sequence[Entry]) -> list[Pair]:
    """Each student of the class, with the person under whose name their files came, if any did."""
    index = _index(entries)
    export = entries[0].person.platform
    platform = export or next((person.platform for person in people), "")
    by_id = {person: _by_id(person, index, export) for person in people}
    ids_agree = any(found & index["own id", folded(p.id)] for p, found in by_id.items())

    owners: dict[Entry, Person] = {}
    for person, found in by_id.items():
        for entry in _entries_of(person, found, index, ids_agree or person.platform == export):
            if owners.setdefault(entry, person) != person:
                both = quoted_list(
                    f"{one.name} {one.id}".strip() for one in (owners[entry], person)
                )
                raise InputError(f"{both} both fit {entry.person.name!r} on the class list.")
    matched = {*owners.values()}
    unlisted = [person for person in people if person not in matched]
    absent = [entry.person for entry in entries if entry not in owners]
    # Canvas gives a group's work the group's name and the id of one member.
    renamed = [p for entry, p in owners.items() if p.platform == "canvas" and _differs(entry, p)]
    doubtful = renamed if 2 * len(renamed) > len(owners) else []
    if not (ids_agree and all(person.id for person in unlisted + absent)):
        doubtful += unlisted
    if doubtful and absent:
        raise InputError(
            f"Work was handed in by {quoted_list(person.name for person in doubtful)}, "
            "whom the class list does not name. It may be the work of "
            f"{quoted_list(person.name for person in absent)}. "
            "Correct the list, or mark without it."
        )

    pairs: list[Pair] = []
    for entry in entries:
        student = replace(entry.person, platform=platform)
        if platform != export and not ids_agree:  # the platform might take it for another's id
            student = replace(student, id="")
        if owner := owners.get(entry):
            name = student.name if owner.platform and entry.names else owner.name
            is_group = _letters(owner.name) == _letters(entry.group)
            number = student.id if export or is_group else owner.id or student.id
            email, late = student.email or owner.email, student.late or owner.late
            student = Person(name, number, platform, email, late)
        pairs.append((student, owner))
    for person in unlisted:
        number = person.id if person.platform == platform else ""
        pairs.append((replace(person, id=number, platform=platform), person))
    return pairs


def _index(entries: Sequence[Entry]) -> Index:
    index: Index = defaultdict(set)
    for entry in entries:
        keys = [("own id", folded(entry.person.id)), ("group", _letters(entry.group))]
        keys += [("id", key) for key in entry.ids] + [("name", name) for name in entry.names]
        for kind, key in keys + [("letters", _letters(name)) for name in entry.names]:
            if key:
                index[kind, key].add(entry)
    return index


def _by_id(person: Person, index: Index, export: str) -> set[Entry]:
    if not person.platform:  # a folder may be named by an id
        return index["id", folded(person.name)]
    if person.platform == export:
        return index["own id", folded(person.id)]
    if export and person.platform in ("moodle", "canvas"):
        return set()  # their numbers mean nothing elsewhere
    return index["id", folded(person.email)] or index["id", folded(person.id)]


def _entries_of(person: Person, by_id: set[Entry], index: Index, same_ids: bool) -> set[Entry]:
    if person.platform and (members := index["group", _letters(person.name)]):
        found = {entry for entry in members if folded(entry.group) == folded(person.name)}
        if found or len({entry.group for entry in members}) == 1:
            return found or members  # a file's name may lack the group's punctuation
    named = index["name", folded(person.name)]
    if person.platform == "canvas":  # which keeps only a name's letters and digits
        named = index["letters", _letters(person.name)]
    if by_id:
        found = (by_id & named) or (by_id | named)
    else:  # the same name with another id is another person
        found = {entry for entry in named if not (same_ids and person.id and entry.person.id)}
    if len(found) > 1:
        raise InputError(
            f"{person.name!r} fits several students on the class list. "
            "Use the platform's own export as the list, or mark without it."
        )
    return found


def _differs(entry: Entry, person: Person) -> bool:
    ours, theirs = (sorted(_letters(one.name)) for one in (entry.person, person))
    return bool(entry.names) and ours != theirs


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))
