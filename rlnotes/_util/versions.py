"""Opens the files that say which version of their format they are in."""

import json
import reprlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from rlnotes._util.spreadsheet import MAX_BYTES, read_bytes
from rlnotes._util.validation import InputError, whole

_VERSION: TypeAdapter[int] = TypeAdapter(Annotated[int, whole(1, 999_999_999)])


def check_version(file: str, found: object, newest: int) -> None:
    """Refuse a file whose version is missing, is not a whole number, or is too new."""
    if found is None:
        raise InputError(f"{file} has no format_version. This rlnotes writes {newest}.")
    try:
        version = _VERSION.validate_strings(str(found))  # as text, so that True is not 1
    except ValidationError:
        raise InputError(
            f"In {file}, format_version must be a whole number from 1, not {reprlib.repr(found)}."
        ) from None
    if version > newest:
        raise InputError(
            f"{file} has format {version}, and this rlnotes reads {newest}. Upgrade rlnotes."
        )


def read_document(
    path: Path, newest: dict[str, int], what: str, limit: int = MAX_BYTES
) -> tuple[str, dict[str, Any], bytes]:
    """Read a JSON file, and return its format's name, its other entries and its bytes.

    newest: the latest version of each format that the file may be in.
    what: how the error describes those formats.
    """
    content = read_bytes(path, limit)
    try:
        document = json.loads(content)
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not in UTF-8. Save it as that.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is cut off, damaged or is not JSON: {error}.") from None
    kind = str(document.pop("format", "")) if isinstance(document, dict) else ""
    if kind not in newest:
        raise InputError(f"{path.name} does not hold {what}.")
    check_version(path.name, document.pop("format_version", None), newest[kind])
    return kind, document, content
