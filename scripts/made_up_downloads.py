"""Writes a made-up class's work as each platform would give it to a teacher.

It shares no code with rlnotes, so that tests can set one against the other. docs/submissions.md
names the sources of each layout.
"""

import csv
import datetime
import io
import itertools
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

PLATFORMS = "moodle", "canvas", "blackboard", "gradescope", "folders"
TITLE = "Lab_1 02-q-learning"
Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Upload:
    name: str
    id: str  # for Moodle and Canvas a number, such as "1001"
    files: dict[str, bytes] = field(default_factory=dict)
    late: bool = False


def write_download(platform: str, uploads: Sequence[Upload], path: Path) -> Path:
    """Write a zip at `path`, or for "folders" a folder.

    Of a student's repeated uploads, Moodle, Canvas and Gradescope give only the last. Blackboard
    and "folders" keep them all. Canvas and Blackboard take no folders, so zip any such files.
    """
    writers = dict(
        zip(PLATFORMS, (_moodle, _canvas, _blackboard, _gradescope, _folders), strict=True)
    )
    files = writers[platform](uploads)
    if platform == "folders":
        for name, content in files:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    else:
        path.write_bytes(zipped(dict(files)))
    return path


def write_class_list(platform: str, students: Sequence[Upload], path: Path) -> Path:
    """Write the platform's export of its gradebook, or for "folders" a list of names and ids."""
    people = _last(students)
    encoding, separator = "utf-8-sig", ","
    if platform == "moodle":
        rows = [["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"]]
        for one in people:
            status = "Submitted for grading" + " - 2 hours 5 mins late" * one.late
            status = status if one.files else "No submission"
            rows.append([f"Participant {one.id}", one.name, _email(one), status, "", "100.00"])
    elif platform == "canvas":
        rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{TITLE} (77)"]]
        rows += [["", "", "", "", "", "Manual Posting"], ["    Points Possible", *[""] * 4, "20"]]
        rows += [[_sortable(one), one.id, f"S{one.id}", f"u{one.id}", "RL", ""] for one in people]
    elif platform == "blackboard":
        encoding, separator = "utf-16", "\t"
        rows = [["Last Name", "First Name", "Username", "Student ID", "Last Access"]]
        rows += [[*_last_first(one), one.id, f"S{one.id}", "2026-10-05 12:00:00"] for one in people]
    elif platform == "gradescope":
        rows = [["Name", "SID", "Email"], *([one.name, one.id, _email(one)] for one in people)]
    else:
        rows = [["name", "id"], *([one.name, one.id] for one in people)]
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _last(uploads: Sequence[Upload]) -> list[Upload]:
    return [*{upload.id: upload for upload in uploads}.values()]


def _email(upload: Upload) -> str:
    return f"u{upload.id}@example.org"


def _last_first(upload: Upload) -> tuple[str, str]:
    first, _, last = upload.name.rpartition(" ")
    return last, first


def _sortable(upload: Upload) -> str:
    return ", ".join(filter(None, _last_first(upload)))


def _moodle(uploads: Sequence[Upload]) -> Files:
    for upload in _last(uploads):
        prefix = re.sub(r"""[&<>"`|':\\/]""", "", upload.name.replace("_", " "))
        for name, content in upload.files.items():
            yield f"{prefix}_{upload.id}_assignsubmission_file/{name}", content


def _canvas(uploads: Sequence[Upload]) -> Files:
    numbers = itertools.count(900101)
    uses = Counter((upload.id, name) for upload in uploads for name in upload.files)
    for upload in _last(uploads):
        parts = [_sortable(upload).lower(), *["LATE"] * upload.late, upload.id]
        prefix = re.sub(r"\W", "", "_".join(parts))
        for name, content in upload.files.items():
            if earlier := uses[upload.id, name] - 1:
                name = f"{Path(name).stem}-{earlier}{Path(name).suffix}"
            yield f"{prefix}_{next(numbers)}_{name.replace('/', '_')}", content


def _blackboard(uploads: Sequence[Upload]) -> Files:
    for minutes, upload in enumerate(uploads):
        time = datetime.datetime(2026, 10, 5 + upload.late) + datetime.timedelta(minutes=minutes)
        prefix = f"{TITLE}_{upload.id}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
        receipt = (
            f"Name: {upload.name} ({upload.id})\nAssignment: {TITLE}\n"
            f"Date Submitted: {time:%A, %B %d, %Y %I:%M:%S %p} UTC\n"
            "Current Grade: Needs Grading\n\nSubmission Field:\n\n\nComments:\n\n\nFiles:\n"
        )
        for name, content in upload.files.items():
            name = name.replace("/", "_")
            receipt += f"\tOriginal filename: {name}\n\tFilename: {prefix}_{name}\n\n"
            yield f"{prefix}_{name}", content
        yield f"{prefix}.txt", receipt.encode()


def _gradescope(uploads: Sequence[Upload]) -> Files:
    metadata = {}
    for number, upload in enumerate(_last(uploads), 5001):
        submitter = {":name": upload.name, ":sid": upload.id, ":email": _email(upload)}
        time = datetime.datetime(2026, 10, 5 + upload.late)
        metadata[f"submission_{number}"] = {":submitters": [submitter], ":created_at": time}
        for name, content in upload.files.items():
            yield f"assignment_77_export/submission_{number}/{name}", content
    text = yaml.safe_dump(metadata, allow_unicode=True, explicit_start=True)
    yield "assignment_77_export/submission_metadata.yml", text.encode()


def _folders(uploads: Sequence[Upload]) -> Files:
    namesakes = Counter(upload.name for upload in _last(uploads))
    attempts = Counter[str]()
    for upload in uploads:
        attempts[upload.id] += 1
        folder = upload.name if namesakes[upload.name] == 1 else f"{upload.name} ({upload.id})"
        if attempts[upload.id] > 1:
            folder += f"/attempt {attempts[upload.id]}"
        for name, content in upload.files.items():
            yield f"{folder}/{name}", content
