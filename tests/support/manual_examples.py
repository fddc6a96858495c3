"""Runs the manual's examples, and keeps their results in samples/manual.json.

Run this file after changing an example, and review what it adds. An entry that has been released
stays, since a program that follows that manual must keep working.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
KEPT = ROOT / "tests" / "samples" / "manual.json"
# Some examples leave a generator unseeded, as Gymnasium's `action_space.sample()` does.
SEED = """
import numpy, random
vars(numpy.random.bit_generator)["randbits"] = random.Random(0).getrandbits
"""
# Many examples print nothing, so the numbers that they leave in variables count too.
SUMMARY = """
def _numbers(value):
    import numpy, pandas
    if isinstance(value, list) and value and hasattr(value[0], "q"):
        return sum(map(_numbers, value))
    value = value.q if hasattr(value, "policy") and hasattr(value, "q") else value
    if isinstance(value, pandas.DataFrame):
        value = value.select_dtypes(["number", "bool"]).to_numpy(float)
    if isinstance(value, int | float | numpy.ndarray):
        return float(numpy.nan_to_num(value, neginf=0).sum())

for _name, _value in list(globals().items()):
    if _name[0] != "_" and (_total := _numbers(_value)) is not None:
        print(f"{_name} sums to {_total:.6g}")
"""


def examples(root=ROOT):
    """Each page's blocks of Python, as one program."""
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    blocks = {p.name: re.findall(r"```python\n(.*?)```", p.read_text("utf-8"), re.S) for p in pages}
    return {name: "\n".join(code).splitlines() for name, code in blocks.items() if code}


def results(code):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "\n".join([SEED, *code, SUMMARY])]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    untimed = re.sub(r"(?m)^seconds +[\d.]+", "seconds", done.stdout)
    return [" ".join(line.split()) for line in untimed.splitlines()]


def kept():
    return json.loads(KEPT.read_text("utf-8"))


if __name__ == "__main__":
    from rlnotes import __version__

    entries = kept()
    for page, code in examples().items():
        if code not in [entry["code"] for entry in entries.values()]:
            entries[f"{page} of {__version__}"] = {"code": code, "results": results(code)}
    KEPT.write_text(json.dumps(entries, indent=1, ensure_ascii=False) + "\n", "utf-8")
