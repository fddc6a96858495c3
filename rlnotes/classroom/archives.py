"""Lists and reads the files of a folder or a zip, trusting neither their names nor their sizes."""

import contextlib
import io
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlnotes._util.validation import InputError
from rlnotes.classroom.copies import RECORD

NOTEBOOK = re.compile(r"(?i)\.ipynb(\.txt|\.json)?$")
ZIP = re.compile(r"(?i)\.zip$")
OTHER_ARCHIVE = re.compile(r"(?i)\.(rar|7z|tar|tgz|tar\.(gz|bz2|xz))$")
SCRIPT = re.compile(r"(?i)\.py$")
# A leading ". " is not hidden: it is how a student with a single name is often enrolled.
HIDDEN = re.compile(
    r"(^|/)(\.(?![ /]|\./)|~\$|(__[^/]*|venv|site-packages)/"
    r"|(Thumbs\.db|desktop\.ini)$)"
)
_MAX_FOLDERS, _MAX_PATH_BYTES = 30, 1000
_LINK = "is a link or a device, and not a file"
_ENCRYPTED, _UTF8 = 0x1, 0x800  # flags of a zip's member
_DAMAGE = zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError


class BadFile(InputError):
    """A fault of the file, and not of this machine. The message is a sentence that names it."""


@dataclass(frozen=True)
class File:
    name: str  # its path within the download, through any zips
    path: str  # its path within the folder at hand; a folder's ends in "/"
    size: int
    source: Path | tuple[zipfile.ZipFile, zipfile.ZipInfo]
    fault: str = ""  # why it must not be read
    alias: str = ""  # another name that the student's code may know it by

    def read(self, limit: int) -> bytes:
        if self.fault:
            raise BadFile(f"{self.path[:_MAX_PATH_BYTES]} {self.fault}.")
        if self.size > limit:
            raise BadFile(f"{self.path} is larger than the limit of {limit:,} bytes.")
        if isinstance(self.source, Path):
            return self.source.read_bytes()
        archive, member = self.source
        try:
            with archive.open(member) as stream:
                return stream.read(self.size + 1)  # more than its header says fails the checksum
        except (*_DAMAGE, NotImplementedError):
            raise BadFile(f"{self.path} is damaged in its archive.") from None


def on_disk(path: Path, name: str) -> File:
    status = path.lstat()
    if stat.S_ISDIR(status.st_mode):
        name += "/"
    name = name.encode(errors="backslashreplace").decode()
    plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return File(name, name, status.st_size, path, path_fault(name) if plain else _LINK)


def in_folder(folder: Path, ignore: Collection[Path], prefix: str = "") -> Iterator[File]:
    for path in sorted(folder.iterdir()):
        if path not in ignore and _is_listed(file := on_disk(path, prefix + path.name)):
            yield file
            if file.path.endswith("/") and not file.fault:
                yield from in_folder(path, ignore, file.path)


def in_zip(file: File, content: bytes | Path, prefix: str) -> list[File]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content)
    except (*_DAMAGE, NotImplementedError):
        raise BadFile(f"{file.path} is a broken archive.") from None
    members = (_member(archive, member, prefix) for member in archive.infolist())
    return sorted(filter(_is_listed, members), key=lambda member: member.name)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, prefix: str) -> File:
    path = member.filename
    if not member.flag_bits & _UTF8:  # many programs write UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            path = path.encode("cp437").decode()
    path = re.sub(r"^(\./)+", "", path.replace("\\", "/"))
    fault = path_fault(path)
    if stat.S_ISLNK(member.external_attr >> 16):
        fault = _LINK
    elif member.flag_bits & _ENCRYPTED:
        fault = "is encrypted"
    elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile puts no bound on what the other methods unpack in one step.
        fault = "is compressed by a method other than Deflate"
    size = max(member.file_size, member.compress_size)
    return File(prefix + path, path, size, (archive, member), fault)


def path_fault(path: str) -> str:
    if re.search(r"^/|//|(^|/)([A-Za-z]:|\.\.(/|$))", path.replace("\\", "/")):
        return "points outside its folder"
    if path.count("/") > _MAX_FOLDERS or len(path.encode()) > _MAX_PATH_BYTES:
        return "has too long a path"
    return ""


def _is_listed(file: File) -> bool:
    return bool(file.path) and not HIDDEN.search(file.path.removesuffix(RECORD))


def composed(text: str) -> str:
    """In the one Unicode form that names are compared in. macOS saves them in another."""
    return unicodedata.normalize("NFC", text).strip()
