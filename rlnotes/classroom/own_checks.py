"""The files that a teacher's own checks need in the sandbox."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlnotes._util.validation import InputError


def files_of(checks: Path, private: Sequence[Path]) -> list[Path]:
    """The checks, and what they name beside them. The folder itself may hold students' work."""
    found = [checks.resolve()]
    for file in found:  # which grows, since a module may name more
        try:
            names = set(_names_in(file)) if file == found[0] or file.suffix == ".py" else set()
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{file} could not be run. {type(error).__name__}: {error}") from None
        found += [
            path
            for path in sorted(found[0].parent.iterdir())
            if path.name in names and path not in found and not _holds_work(path, private)
        ]
    return found


def _names_in(module: Path) -> Iterator[str]:
    """Each name that a string or an import may mean by a file or a folder."""
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from re.split(r"[/\\]", node.value)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for name in [getattr(node, "module", None) or "", *(each.name for each in node.names)]:
                package = name.partition(".")[0]
                yield from (package, f"{package}.py")


def _holds_work(path: Path, private: Sequence[Path]) -> bool:
    return any(each.resolve().is_relative_to(path.resolve()) for each in private) or any(
        each.suffix.lower() in (".ipynb", ".zip") for each in [path, *path.rglob("*")]
    )
