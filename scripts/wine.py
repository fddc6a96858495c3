"""Make the Windows build of Python run under Wine. The workarounds are for Debian's Wine 8."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_COMPILER = "x86_64-w64-mingw32-gcc"
_PACKAGES = ["wine", "wine64", "gcc-mingw-w64-x86-64-win32"]
_PROCESS_PRNG = """
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *buffer, unsigned long long size) { return SystemFunction036(buffer, size); }
"""


def install() -> None:
    if shutil.which("wine") and shutil.which(_COMPILER):
        return
    command = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *_PACKAGES]
    if not shutil.which("apt-get") or os.geteuid() != 0:
        sys.exit(f"This needs Wine and MinGW. On Debian, as root: {' '.join(command)}")
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(command, check=True)


@contextlib.contextmanager
def windows(env: Path, prefix: Path) -> Iterator[None]:
    """Within this, `wine` is a new Windows 10, kept in `prefix`, with the Python in `env`."""
    # Conda lays pip out for Linux, in a `lib` that Windows cannot tell from `Lib`.
    shutil.rmtree(env / "lib", ignore_errors=True)
    # `platform` asks WMI, which crashes. It has another way when the module is missing.
    startup = env / "Lib" / "site-packages" / "sitecustomize.py"
    startup.write_text('import sys\nsys.modules["_wmi"] = None\n')
    # Extensions written in Rust, such as pydantic's, get random bytes from a DLL that Wine lacks.
    build = [_COMPILER, "-shared", "-o", str(env / "bcryptprimitives.dll"), "-x", "c", "-"]
    subprocess.run([*build, "-ladvapi32"], input=_PROCESS_PRNG, text=True, check=True)
    os.environ.update(
        WINEPREFIX=str(prefix),
        WINEPATH=f"Z:{env};Z:{env / 'Scripts'}".replace("/", "\\"),
        WINEDEBUG="-all",
        # NumPy needs Microsoft's C runtime, which comes with this Python. The rest keeps Wine
        # from offering to download Mono and Gecko, and from adding to the user's desktop menus.
        WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe=",
    )
    try:
        subprocess.run(["wine", "winecfg", "-v", "win10"], check=True)
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], check=False)  # this prefix's server only
