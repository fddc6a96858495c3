"""Installs the two programs that the tests need: Chromium and, on Linux, bubblewrap."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from browser import chromium

from rlnotes.classroom.sandbox import bwrap


def from_debian(package: str) -> None:
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", package], check=False)


def install_chromium() -> None:
    if not chromium():
        from_debian("chromium")
    if not chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


def install_bubblewrap() -> None:
    if not bwrap():
        from_debian("bubblewrap")
    if not bwrap():
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if not conda:
            sys.exit("The tests need bubblewrap. Install it, as in: sudo apt install bubblewrap")
        home = Path(sys.prefix, "bubblewrap")
        options = ["--yes", "--quiet", "--prefix", str(home), "--override-channels"]
        subprocess.run([conda, "create", *options, "-c", "conda-forge", "bubblewrap"], check=True)
        Path(sys.executable).with_name("bwrap").symlink_to(home / "bin" / "bwrap")


if __name__ == "__main__":
    install_chromium()
    if sys.platform == "linux":
        install_bubblewrap()
