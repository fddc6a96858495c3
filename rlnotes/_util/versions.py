"""Opens the files that say which version of their format they are in."""

import json
import re
import reprlib
from pathlib import Path
from typing import Any

from rlnotes._util.sheets import MAX_BYTES, read_bytes
from rlnotes._util.validation import InputError


def check_version(file: str, found: Any, newest: int) -> None:
    """The version is a whole number, in quotes or not."""
    if found is None:
        raise InputError(f"{file} has no format_version. This rlnotes writes {newest}.")
    if not (digits := re.fullmatch(r"\s*([1-9][0-9]{0,8})(\.0+)?\s*", str(found))):
        raise InputError(
            f"In {file}, format_version must be a whole number from 1, not {reprlib.repr(found)}."
        )
    if int(digits[1]) > newest:
        raise InputError(
            f"{file} has format {digits[1]}, and this rlnotes reads {newest}. Upgrade rlnotes."
        )


def read_document(
    path: Path, newest: dict[str, int], what: str, limit: int = MAX_BYTES
) -> tuple[str, dict[str, Any], bytes]:
    """For a JSON file in one of the formats that `newest` has a version for: that format, the
    entries other than it and its version, and the file's bytes."""
    content = read_bytes(path, limit)
    try:
        document = json.loads(content)
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not in UTF-8. Save it as that.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is cut off, damaged or is not JSON: {error}.") from None
    if not isinstance(document, dict) or (kind := str(document.pop("format", ""))) not in newest:
        raise InputError(f"{path.name} does not hold {what}.")
    check_version(path.name, document.pop("format_version", None), newest[kind])
    return kind, document, content
