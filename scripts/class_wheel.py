"""Build a wheel whose notebooks hold no solutions: class_wheel.py FOLDER

Its version ends in `+class`. So its file has a name of its own, and pip puts it in the place of a
full installation instead of finding that one good enough.
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from rlnotes import __version__
from rlnotes.classroom.copies import hand_out

ROOT = Path(__file__).resolve().parent.parent


def build(folder: Path) -> Path:
    config = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    config["project"]["dynamic"].remove("version")
    config["project"]["version"] = f"{__version__}+class"
    included = config["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    with tempfile.TemporaryDirectory() as stripped:
        for path in ROOT.glob("notebooks/*.ipynb"):
            Path(stripped, path.name).write_bytes(hand_out(path))
        included["notebooks/checks"] = "rlnotes/notebooks/checks"
        included[stripped] = included.pop("notebooks")
        builder = WheelBuilder(str(ROOT), config=config)
        (wheel,) = builder.build(directory=str(folder.resolve()), versions=["standard"])
    return Path(wheel)


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
