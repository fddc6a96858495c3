"""Time `rlnotes mark` on one student's first five notebooks, or check it on a class of 80.

python benchmarks/marking.py
python benchmarks/marking.py moodle 2 1 8    # a platform, and the workers for each run
"""

import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from made_up_class import answered, made_up_class, notebook, passed_by_id, solutions
from made_up_downloads import write_class_list, write_download

from rlnotes.classroom.assignments import assignments
from rlnotes.classroom.lab import compile_everything
from rlnotes.classroom.saved_results import FOLDER

GOAL = 30  # processor seconds
SIZE = 80


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start(source: Path, out: Path, *options: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "rlnotes", "mark", str(source), "--out", str(out), *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def timed(source: Path, out: Path, *options: str) -> str:
    began, used = time.perf_counter(), processor_seconds()
    assert start(source, out, *options).wait() == 0
    used, seconds = processor_seconds() - used, time.perf_counter() - began
    return f"{used:.1f} processor seconds, in {seconds:.1f} s"


def one_student(folder: Path) -> None:
    print(f"One student's first five notebooks (goal: {GOAL} processor seconds)")
    for case, mark in {"right": 1, "untouched": 0, "wrong": 0}.items():
        (work := folder / case / "s1").mkdir(parents=True)
        for stem in list(assignments())[:5]:
            answers = {} if case == "untouched" else solutions(stem)
            if case == "wrong":  # all of the solution's work, and then a wrong value
                answers = {name: f"{code}\n{name} = 7" for name, code in answers.items()}
            (work / f"{stem}.ipynb").write_bytes(notebook(answered(stem, answers)))
        for run in range(3):
            out = folder / f"{case}-{run}" / "marks.csv"
            print(f"  every answer {case}: {timed(work.parent, out)}", flush=True)
            assert set(pd.read_csv(out)["mark"]) == {mark}


def whole_class(folder: Path, platform: str, runs: list[str]) -> None:
    """The last run is killed halfway, and started again."""
    made = made_up_class(range(SIZE))
    source = write_download(platform, made.uploads, folder / "download.zip")
    write_class_list(platform, made.students, folder / "class.csv")
    written, notebooks = set(), 0
    for run, workers in enumerate(runs, 1):
        out = folder / f"run-{run}" / "marks.csv"
        options = ["--class-list", str(folder / "class.csv"), "--workers", workers]
        options += ["--timeout", "3", "--memory", "1"]
        if run == len(runs) > 1:
            marker = start(source, out, *options)
            while len(list(out.parent.glob(f"{FOLDER}/*.json"))) < notebooks / 2:
                assert marker.poll() is None
                time.sleep(0.2)
            marker.send_signal(signal.SIGKILL)
            marker.wait()
            print(f"{platform}: killed halfway, and then", end=" ")
        print(f"{platform}, {workers} workers: {timed(source, out, *options)}", flush=True)
        assert passed_by_id(out) == made.passed
        notebooks = len(list(out.parent.glob(f"{FOLDER}/*.json")))
        written.add(out.read_bytes())
    assert len(written) == 1
    print(f"{platform}: {SIZE} students, {notebooks} notebooks, and the same right marks each time")


if __name__ == "__main__":
    compile_everything()
    with tempfile.TemporaryDirectory() as place:
        if sys.argv[1:]:
            whole_class(Path(place), sys.argv[1], sys.argv[2:])
        else:
            one_student(Path(place))
