"""The files that a roster starts from."""

import codecs
import os
from pathlib import Path

from rlnotes._util.files import bundled, write_atomically


def write_template(folder: str | os.PathLike[str], *, example: bool = False) -> Path:
    """Write the study's roster as CSV files to start from, or an `example` that uses most
    features. A folder with other such files is refused. Return the folder."""
    source = bundled("data") / "rpg" / ("example" if example else "roster")
    files = {path.name: path.read_bytes() for path in sorted(source.glob("*.csv"))}
    files["notes.txt"] = (bundled("data") / "rpg" / "roster-notes.txt").read_bytes()
    # The mark makes Excel read, and save, the files as UTF-8.
    marked = {name: codecs.BOM_UTF8 + content for name, content in files.items()}
    path = Path(folder).expanduser()
    for name, content in marked.items():
        if (path / name).exists() and (path / name).read_bytes() != content:
            raise FileExistsError(f"{path / name} holds something else. Choose a new folder.")
    path.mkdir(parents=True, exist_ok=True)
    for name, content in marked.items():
        write_atomically(path / name, content)
    return path
