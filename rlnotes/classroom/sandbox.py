"""Starts the runner where it can read only Python and its own files, and write only to memory."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import rlnotes
from rlnotes import exercises
from rlnotes._util.files import bundled
from rlnotes._util.introspection import is_installed
from rlnotes._util.validation import InputError

_WRITABLE_BYTES = 500_000_000
_PACKAGE = Path(rlnotes.__file__).resolve().parent
_SETTINGS = {
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PIP_DRY_RUN": "1",
    # One thread, so that a time limit means the same whatever the cores and the workers.
    "LOKY_MAX_CPU_COUNT": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def libraries() -> list[Path]:
    """The folders that Python imports from, without any that may hold the teacher's files."""
    return [Path(entry) for entry in sys.path if is_installed(entry) and Path(entry).exists()]


def _readable() -> list[Path]:
    """The system's programs, Python, and rlnotes. A prefix may hold more, so none is whole."""
    python = Path(sys.executable)
    prefixes = [*map(Path, ["/", "/usr", sys.prefix, sys.base_prefix]), python.resolve().parents[1]]
    if python.is_symlink():
        prefixes.append((python.parent / python.readlink()).parents[1])
    paths = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64")]
    paths += map(Path, [f"{sys.prefix}/pyvenv.cfg", "/etc/ld.so.cache", "/etc/alternatives"])
    paths += [*libraries(), _PACKAGE, bundled("data")]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def bwrap() -> str | None:
    """The program, beside Python as conda puts it, or on the path."""
    return shutil.which("bwrap", path=Path(sys.executable).parent) or shutil.which("bwrap")


def _bubblewrap(shown: Sequence[Path]) -> list[str]:
    """The command that puts another in the sandbox, where it can also read `shown`."""
    command = [bwrap() or "bwrap"]
    command += ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session", "--as-pid-1"]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for folder in ("/tmp", "/dev/shm"):
        command += ["--size", str(_WRITABLE_BYTES), "--tmpfs", folder]
    for path in [*_readable(), *shown]:
        command += ["--ro-bind", str(path), str(path)]
    notebooks = bundled("notebooks")  # which hold the solutions, so only their checks are shown
    command += ["--tmpfs", str(notebooks), "--ro-bind", *exercises.__path__, *exercises.__path__]
    for folder in ("/proc", "/dev", "/", str(notebooks)):
        command += ["--remount-ro", folder]
    return [*command, "--chdir", "/tmp", "--"]


def check_sandbox(private: Sequence[Path]) -> None:
    """Raise `ValueError` unless a sandbox can be made here, and would hide these paths."""
    try:
        command = [*_bubblewrap([]), sys.executable, "-c", ""]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        cause = f"It failed here: {done.stderr.strip()}" if done.returncode else ""
    except FileNotFoundError:
        cause = "It is not installed."
    if cause:
        raise InputError(
            f"Notebooks run in a sandbox, which needs Linux and bubblewrap 0.8 or newer. {cause}\n"
            "Install it with `apt install bubblewrap` or `conda install -c conda-forge "
            "bubblewrap`. Or, if you trust the code with all your files, pass --no-sandbox."
        )
    for folder in _readable():
        for path in private:
            if path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"Every notebook can read {folder}. Move {path} out of it.")


def start(
    arguments: Sequence[str], shown: Sequence[Path], scratch: Path, sandboxed: bool
) -> subprocess.Popen[bytes]:
    """Start Python. Without a sandbox, it has `scratch` as its home and temporary folder."""
    home = "/tmp" if sandboxed else str(scratch)
    inherited = dict(os.environ)
    if sandboxed:  # the teacher's variables may hold secrets
        inherited = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
        inherited["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH", "")
    places = dict.fromkeys(["HOME", "TMPDIR"], home) | {
        "IPYTHONDIR": os.path.join(home, ".ipython"),
        "NUMBA_CACHE_DIR": os.path.join(home, ".numba"),
        "PYTHONPATH": os.pathsep.join(map(str, [*libraries(), _PACKAGE.parent])),
    }
    return subprocess.Popen(
        [*(_bubblewrap(shown) if sandboxed else []), sys.executable, "-P", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=scratch,
        env=inherited | _SETTINGS | places,
        # On POSIX and on Windows, so that Ctrl-C is not taken for the notebook's own failure:
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
