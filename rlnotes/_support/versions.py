"""Opens the files that say which version of their format they are in."""

import json
from pathlib import Path
from typing import Any

from rlnotes._support.sheets import MAX_BYTES, decode, read_bytes


def check_version(file: str, found: Any, newest: int) -> None:
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{file} has format {found}, and this rlnotes reads {newest}. Upgrade rlnotes."
        )


def read_document(
    path: Path, kind: str, newest: int, what: str, limit: int = MAX_BYTES
) -> tuple[dict[str, Any], bytes]:
    """The entries of a JSON file of ours, without its `format` and its version; and its bytes."""
    content = read_bytes(path, limit)
    try:
        document = json.loads(decode(path.name, content))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path.name} is cut off, damaged or is not JSON: {error}.") from None
    if not isinstance(document, dict) or document.pop("format", None) != kind:
        raise ValueError(f"{path.name} does not hold {what}.")
    check_version(path.name, document.pop("format_version", None), newest)
    return document, content
