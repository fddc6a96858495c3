"""Whose each file is, by the names that Moodle, Canvas, Blackboard and Gradescope give them."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

import yaml

from rlnotes._util.progress import notify
from rlnotes._util.validation import InputError, listed
from rlnotes.classroom.archives import (
    NOTEBOOK,
    OTHER_ARCHIVE,
    SCRIPT,
    ZIP,
    BadFile,
    File,
    composed,
    path_fault,
)
from rlnotes.classroom.uploads import CALLS_CHECK, MAX_BYTES, MAX_NOTEBOOK_BYTES

# Each pattern takes the shortest prefix, since the rest is the student's own choice of name.
_MOODLE = re.compile(r"(?s)(?P<who>[^/]+?)_assignsubmission_[a-z0-9]+_?/?(?P<own>.*)")
_CANVAS = re.compile(
    r"(?:(?P<name>[^\sA-Z./-]*?)_)??(?P<late>LATE_|late_)?"
    r"(?:(?P<anonymous>anon_[0-9A-Za-z]{5})|(?P<who>[1-9]\d+))_"
    r"(?:(?P<file>[1-9]\d\d+)_|(?=(?:text|link)\.html$))(?P<own>[^/]+)"
)
_BLACKBOARD = re.compile(  # the word before the time is "attempt", in the course's language
    r"(?P<who>[^/_]*_[^/]+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<own>[^/]+))"
)
_MAX_LISTED = 20  # names in one message
_METADATA = "submission_metadata.yml"
SUBMISSION = re.compile(r"submission_(?P<who>\d{3,})/?")  # a folder of Gradescope's


@dataclass(frozen=True)
class Person:
    name: str
    id: str = ""
    platform: str = ""
    email: str = ""
    late: bool = False


class Claim(NamedTuple):
    person: Person
    upload: str  # the files of one upload lie in one folder when they are run
    file: File  # its `path` is the student's own name for it, or "" if it is not theirs to see


def by_platform(files: list[File]) -> list[Claim]:
    """Nothing, if the files are not a platform's download."""
    readings = [[*read(files)] for read in (_gradescope, _moodle, _blackboard, _canvas)]
    claims, second, *_ = sorted(readings, key=len, reverse=True)
    if not claims or (any(map(is_work, files)) and not any(is_work(c.file) for c in claims)):
        return []
    if len(claims) == len(second):
        raise unowned(
            (claim.file for claim in claims), "Their names fit two platforms. Rename them."
        )
    advice = f"The others are named as {claims[0].person.platform.title()} names them."
    pass_over(files, claims, f"{advice} Move these out, or name them in the same way.")
    return claims


def holds_a_class(names: Iterable[str]) -> bool:
    """Whether a platform has named these paths after several people."""
    parts = {part for name in names for part in name.split("/")}
    return any(
        len({found["who"] or part for part in parts if (found := pattern.fullmatch(part))}) > 1
        for pattern in (_MOODLE, _CANVAS, _BLACKBOARD, SUBMISSION)
    )


def is_work(file: File) -> bool:
    """Whether it may hold answers, unlike a README, a spreadsheet or a module of helpers."""
    if SCRIPT.search(file.name):
        with contextlib.suppress(BadFile):
            return bool(CALLS_CHECK.search(file.read(MAX_NOTEBOOK_BYTES)))
    return bool(file.fault) or any(k.search(file.name) for k in (NOTEBOOK, ZIP, OTHER_ARCHIVE))


def pass_over(files: list[File], claims: list[Claim], advice: str) -> None:
    """Name the files that are nobody's, and refuse if any of them may be a student's work."""
    claimed = {claim.file.name for claim in claims}
    strays = [file for file in files if file.name not in claimed and not file.name.endswith("/")]
    if work := [*filter(is_work, strays)]:
        raise unowned(work, advice)
    if strays:
        notify(f"Passed over, as no student's work: {quoted_list(file.name for file in strays)}.")


def unowned(files: Iterable[File], advice: str) -> InputError:
    names = quoted_list(file.name for file in files)
    return InputError(f"It cannot be told whose work this is: {names}. {advice}")


def quoted_list(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in dict.fromkeys(names)]
    if len(quoted) > _MAX_LISTED:
        quoted[_MAX_LISTED:] = [f"{len(quoted) - _MAX_LISTED} more"]
    return listed(quoted, "and")


def _moodle(files: list[File]) -> Iterator[Claim]:
    for file in files:
        if found := _MOODLE.fullmatch(file.path):
            name, _, number = found["who"].rpartition("_")
            if not number.isdecimal():  # the default group has no number
                name, number = found["who"], ""
            yield Claim(Person(composed(name), number, "moodle"), "", _as(file, found["own"]))


def _canvas(files: list[File]) -> Iterator[Claim]:
    matches = [(file, found) for file in files if (found := _CANVAS.fullmatch(file.path))]
    numbers = [found["file"] for _, found in matches if found["file"]]
    names = {(found["who"], found["name"]) for _, found in matches if found["who"]}
    if len({*numbers}) < len(numbers) or len(dict(names)) < len(names):
        return  # on Canvas each file has its own number, and each id has one name
    # Canvas numbers a name that the student has uploaded before: mine.py becomes mine-1.py.
    bare = [re.sub(r"-(\d+|[0-9a-f-]{36})(?=\.\w+$)", "", found["own"]) for _, found in matches]
    people = [found["anonymous"] or found["who"] for _, found in matches]
    uses = Counter(zip(people, bare, strict=True))
    for (file, found), who, name in zip(matches, people, bare, strict=True):
        alias = name if name != found["own"] and uses[who, name] == 1 else ""
        title = composed(found["anonymous"] or found["name"] or who)
        person = Person(title, found["who"] or "", "canvas", late=bool(found["late"]))
        yield Claim(person, "", replace(_as(file, found["own"]), alias=alias))


def _blackboard(files: list[File]) -> Iterator[Claim]:
    """A name holds the assignment's title and the username, and either may hold underscores.
    The receipt of an attempt tells them apart, and lists the files that Blackboard renamed."""
    matches = [(file, found) for file in files if (found := _BLACKBOARD.fullmatch(file.path))]
    words = zip(*(found["who"].split("_")[:-1] for _, found in matches), strict=False)
    title = "_".join(same[0] for same in takewhile(lambda same: len({*same}) == 1, words))
    people: dict[str, Person] = {}
    receipts: dict[str, list[tuple[re.Match[str], str]]] = {}
    for file, found in matches:
        if not found["own"] and (text := _receipt(file)):
            name = composed(text.partition("\n")[0].partition(":")[2])
            named = re.fullmatch(r"(.*) \(([^()]+)\)", name)
            if named and composed(found["who"]).endswith(f"_{named[2]}"):
                people[found["who"]] = Person(named[1], named[2], "blackboard")
                title = found["who"].rsplit("_", named[2].count("_") + 1)[0]
            else:  # a group, or anonymous marking
                people[found["who"]] = Person(composed(found["who"]), "", "blackboard")
            last = re.split(r"\n(?=\S)", text)[-1]  # what comes before it, the student can write
            for own, given in re.findall(r"(?m)^\t[^:\n]*: (.+)\n\t[^:\n]*: (.+)", last):
                receipts.setdefault(given, []).append((found, re.split(r"[/\\:]", own)[-1]))
    for file in files:
        found, own = _BLACKBOARD.fullmatch(file.path), ""
        listings = receipts.get(file.path, [])
        if found:
            listings = [(each, name) for each, name in listings if each["who"] == found["who"]]
        if len(listings) == 1:
            receipt, own = listings[0]
            found = found or receipt
        if found:
            username = composed(found["who"].removeprefix(f"{title}_"))
            person = people.get(found["who"], Person(username, username, "blackboard"))
            if not person.id:
                person = replace(person, name=username)
            yield Claim(person, found["time"], _as(file, own or found["own"] or ""))


def _receipt(file: File) -> str:
    try:
        return file.read(MAX_BYTES).decode("utf-8-sig", "replace").replace("\r", "").strip()
    except BadFile:
        return ""


def _gradescope(files: list[File]) -> Iterator[Claim]:
    metadata = next((file for file in files if file.path == _METADATA), None)
    if not metadata:
        return
    # Gradescope may end a YAML document between two submissions. A base loader makes only text.
    text = re.sub(rb"(?m)^(---|\.\.\.)[ \r]*$", b"", metadata.read(MAX_BYTES))
    try:
        submissions = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        submitters = {
            folder: [_submitter(fields) for fields in submission[":submitters"]]
            for folder, submission in submissions.items()
        }
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise InputError(f"{metadata.name} is damaged. Export the submissions again.") from None
    for folder, people in submitters.items():
        yield from (Claim(person, folder, _as(metadata, "")) for person in people)
    for file in files:
        folder, slash, own = file.path.partition("/")
        for person in submitters.get(folder, []):
            yield Claim(person, folder, _as(file, own if slash else folder))


def _submitter(fields: dict[str, str]) -> Person:
    name, sid, email = (composed(fields.get(key, "")) for key in (":name", ":sid", ":email"))
    return Person(name or email or fields[":sid"], sid, "gradescope", email)


def _as(file: File, path: str) -> File:
    """Taking a prefix off must not make a path that leads out of its folder."""
    return replace(file, path=path, fault=file.fault or path_fault(path))
