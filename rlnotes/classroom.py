"""`rlnotes lab`: a student's own copy of the notebooks."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import rlnotes
from rlnotes._support.files import bundled
from rlnotes._support.folders import Folder


def copy_notebooks(path: Path) -> Path:
    """Add missing notebooks and renew untouched ones. An edited one always stays."""
    folder = Folder(path, ".rlnotes.json")
    notebooks = {p.name: p.read_bytes() for p in sorted(bundled("notebooks").glob("*.ipynb"))}
    fresh = {name: text for name, text in notebooks.items() if not folder.has_given(name, text)}
    if fresh:
        folder.write(fresh, {"versions": {"rlnotes": rlnotes.__version__}})
    for theirs, ours in folder.diverted.items():
        print(f"Kept your {theirs}. The new version is {ours}.")
    print(f"Your notebooks are in {folder.path.resolve()}", flush=True)
    return folder.path


def open_lab(folder: Path, options: Sequence[str]) -> int:
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder) as jupyter:
        while True:
            try:
                return jupyter.wait()
            except KeyboardInterrupt:  # JupyterLab got it too, and asks before it shuts down
                continue
