"""Where the package's own files are, and how a file is written safely."""

import codecs
import hashlib
import os
import uuid
from pathlib import Path

from rlnotes._util.validation import Flag, check


def bundled(folder: str) -> Path:
    """A folder such as `data`: inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def as_unicode(content: bytes) -> str | None:
    """The text of a file in UTF-8, or in UTF-16 with a byte order mark. Otherwise None."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        return None


def write_atomically(path: Path, content: bytes) -> None:
    """Write the whole file, or leave the old one as it was."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_unless_edited(
    path: Path, content: bytes, known: dict[Path, str], overwrite: bool = False
) -> None:
    """Write a file, but refuse to replace one that the user has made or edited.

    known: the checksum of each file that the caller has written. This adds to it.
    """
    file = path.expanduser().resolve()
    if file.is_dir():
        raise FileExistsError(f"{file.name} is a folder. Choose another name.")
    if file.exists() and not check("overwrite", overwrite, Flag):
        is_ours = checksum(file.read_bytes()) in (checksum(content), known.get(file))
        if not is_ours:
            raise FileExistsError(f"{file.name} holds something else. Choose another name.")
    if not file.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {file.parent}. Make it first.")
    write_atomically(file, content)
    known[file] = checksum(content)
