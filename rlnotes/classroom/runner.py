"""Runs a student's notebook, statement by statement, and checks its answers.

This is the program in the sandbox. It reads a `Job`, and writes a line of JSON for each step and
verdict. It never stops a statement itself: the supervisor kills it, and starts it again.
"""

import asyncio
import contextlib
import inspect
import os
import random
import runpy
import shutil
import sys
import tempfile
import textwrap
import threading
import time
import traceback
from pathlib import Path
from typing import TextIO

import numpy as np
import psutil
from IPython.core.interactiveshell import InteractiveShell
from pydantic import BaseModel
from traitlets.config import Config

from rlnotes import exercises
from rlnotes.classroom.messages import Finished, Job, StepStarted, Verdict
from rlnotes.classroom.statements import Statement, needed_by, statements_of
from rlnotes.exercises import Feedback

_MARGIN = 2  # times a check's own limit, since the student's machine may be faster than this one
_OUR_SECONDS = 60  # the least for a statement of ours or a check, which may have to compile
_MOST_FAILURES, _MOST_LETTERS = 20, 1000


class _Shell(InteractiveShell):
    """IPython without a screen."""

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass


class Runner:
    def __init__(self, job: Job, channel: TextIO) -> None:
        self.job, self.channel = job, channel
        self.shell = _Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.statements = statements_of(job.cells)
        digests = set(job.lecture)
        self.lecture = {each for each in self.statements if each.digest in digests}
        theirs = set(self.statements) - self.lecture
        self.chosen = needed_by(self.statements if job.whole else theirs, self.statements)

        self.step, self.seconds = "", 0.0  # what is running now, and its limit
        self.checking = 0.0  # the seconds of it that went on checks
        self.failures: dict[Statement, str] = {}
        self.our_failures: set[Statement] = set()
        self.lecture_values: dict[str, object] = {}  # the lecture's own variables are no answers
        self.tried: dict[str, tuple[object, Verdict]] = {}  # the latest answer that was checked

        self.checks_folder = Path(tempfile.mkdtemp())
        self.own_exercises = _load_checks(job.checks, self.checks_folder) if job.checks else []
        self.real_check = exercises.check
        exercises.check = self.check
        for name, (function, hint, seconds) in exercises.CHECKS.items():
            exercises.CHECKS[name] = function, hint, _MARGIN * seconds
        # What the checks are made of, to put back in case the notebook changes it.
        spaces = [
            vars(module)
            for name, module in sys.modules.items()
            if name.startswith(exercises.__name__)
        ]
        self.originals = [(space, dict(space)) for space in [*spaces, exercises.CHECKS]]

    async def run(self) -> None:
        """In an event loop, as a Jupyter kernel does."""
        cell = 0
        with self.shell.builtin_trap:
            for number, statement in enumerate(self.statements):
                if statement not in self.chosen:
                    continue
                if statement.cell != cell:  # extensions such as autoreload listen for these
                    self.shell.events.trigger("post_execute")
                    self.shell.events.trigger("pre_run_cell", None)
                    cell = statement.cell
                await self.execute(f"statement {number}", statement)
            needs_whole = [self.conclude(name) for name in self.job.exercises]
        self.send(
            Finished(
                failures=list(self.failures.values())[:_MOST_FAILURES],
                needs_whole=any(needs_whole) and len(self.chosen) < len(self.statements),
                own_exercises=self.own_exercises,
            )
        )

    def send(self, message: BaseModel) -> None:
        self.channel.write(f"\n{message.model_dump_json()}\n")
        self.channel.flush()

    def begin(self, step: str, seconds: float) -> None:
        while psutil.Process().memory_info().rss > self.job.gigabytes * 1e9:
            time.sleep(1)  # until the supervisor sees it, and blames the step that took the memory
        self.step, self.seconds, self.checking = step, seconds, 0.0
        self.send(StepStarted(step=step, seconds=seconds))

    async def execute(self, step: str, statement: Statement) -> None:
        is_ours = statement in self.lecture
        if step in self.job.stopped:
            self.fail(statement, self.job.stopped[step], is_ours)
            return
        self.begin(step, max(self.job.seconds, _OUR_SECONDS) if is_ours else self.job.seconds)
        try:
            if isinstance(statement.code, Exception):
                raise statement.code
            result = eval(statement.code, self.shell.user_ns)
            if statement.code.co_flags & inspect.CO_COROUTINE:  # it holds an `await`
                result = await result
            if result is not None:
                self.shell.user_ns["_"] = result
        except BaseException as error:
            is_missing = is_ours and isinstance(error, ImportError)
            self.fail(statement, f"failed with {_described(error)}", is_missing)
        if is_ours:
            self.lecture_values |= {name: self.shell.user_ns.get(name) for name in statement.writes}

    def fail(self, statement: Statement, reason: str, is_our_fault: bool) -> None:
        place = f"Code cell {statement.cell}, at `{statement.line}`"
        self.failures[statement] = _short(f"{place}, {reason}.")
        if is_our_fault:
            self.our_failures.add(statement)

    def check(self, name: str, answer: object) -> Feedback:
        """Stands in for `exercises.check`, and reports the result."""
        for space, original in self.originals:
            space.update(original)
        if name not in self.job.exercises:
            return self.real_check(name, answer)
        _, _, check_seconds = exercises.CHECKS[name]
        allowed = max(self.job.seconds, _OUR_SECONDS) + check_seconds
        began = time.monotonic()
        self.send(StepStarted(step=self.step, seconds=self.seconds + allowed))
        has_files = name in self.own_exercises and len(self.job.checks) > 1
        try:
            with contextlib.chdir(self.checks_folder) if has_files else contextlib.nullcontext():
                feedback = self.real_check(name, answer)
            verdict = Verdict(exercise=name, passed=feedback.passed, feedback=_short(feedback))
        except exercises.BrokenCheck as error:
            feedback = Feedback(False, str(error))
            verdict = Verdict(exercise=name, passed=None, feedback=_short(error))
        self.checking = min(allowed, self.checking + time.monotonic() - began)
        self.send(StepStarted(step=self.step, seconds=self.seconds + self.checking))
        if not (name in self.tried and self.tried[name][1].passed):
            self.tried[name] = answer, verdict
            self.send(verdict)
        return feedback

    def conclude(self, name: str) -> bool:
        """Send an exercise's final verdict. Return whether it failed on the lecture's data."""
        verdict = self.final_verdict(name)
        if verdict.passed is not False:
            self.send(verdict)
            return False
        roots = [
            each for each in self.chosen - self.lecture if name in each.writes or name in each.words
        ]
        needed = needed_by(roots, self.statements)
        causes = [each for each in self.failures if each in needed]
        if ours := [each for each in causes if each in self.our_failures]:
            self.send(Verdict(exercise=name, passed=None, feedback=self.failures[ours[0]]))
            return False
        is_started = not verdict.feedback.startswith(exercises.NOT_STARTED)
        if causes:
            verdict.feedback += f" {self.failures[causes[0]]}"
        elif self.failures and is_started:
            verdict.feedback += f" This may be unrelated: {next(iter(self.failures.values()))}"
        self.send(verdict)
        return is_started and any(not each.is_definition for each in needed & self.lecture)

    def final_verdict(self, name: str) -> Verdict:
        """If no check cell passed, try the variable that is named after the exercise."""
        missing = Verdict(
            exercise=name, passed=False, feedback=f"No answer: the notebook does not define {name}."
        )
        checked, earlier = self.tried.get(name, (None, missing))
        answer = self.shell.user_ns.get(name)
        if earlier.passed or answer is None or answer is self.lecture_values.get(name):
            return earlier
        if reason := self.job.stopped.get(f"check {name}"):
            feedback = f"{exercises.NOT_YET} Your answer {reason}."
            return Verdict(exercise=name, passed=False, feedback=feedback)
        self.begin(f"check {name}", self.job.seconds)
        self.check(name, answer)
        latest = self.tried[name][1]
        is_reused = answer is not checked and earlier.feedback.startswith(exercises.NOT_YET)
        return earlier if is_reused and not latest.passed else latest


def _short(text: object) -> str:
    """As valid Unicode, which a student's error message need not be."""
    return str(text)[:_MOST_LETTERS].encode(errors="replace").decode()


def _described(error: BaseException) -> str:
    lines = traceback.format_exception_only(error)  # which survives a `__str__` that fails
    line = lines[-1] if isinstance(error, SyntaxError) else lines[0]
    return textwrap.shorten(line[:_MOST_LETTERS], 300).rstrip(":. ")


def _load_checks(files: list[Path], folder: Path) -> list[str]:
    """Run the first of the teacher's files, and return the exercises that it defines.

    They get a folder of their own, so that a student's file of the same name is not taken for one
    of them, or lost. The student gets those that they lack, so that `import checks` works.
    """
    for file in files:
        for copy in (folder / file.name, Path(file.name)):
            if copy.exists():
                continue
            if file.is_dir():
                shutil.copytree(file, copy)
            else:
                shutil.copyfile(file, copy)
    checks, modules = dict(exercises.CHECKS), set(sys.modules)
    sys.path.insert(0, str(folder))
    with contextlib.chdir(folder):
        runpy.run_path(str(folder / files[0].name))
    sys.path.remove(str(folder))
    for name in sys.modules.keys() - modules:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(folder)):
            del sys.modules[name]
    return [name for name, entry in exercises.CHECKS.items() if entry is not checks.get(name)]


def _fix_seeds() -> None:
    """So that an answer which draws unseeded random numbers always gets the same mark.

    `global_random.seeded` would hold its lock meanwhile, and so block a run on another thread.
    """
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits  # for default_rng()


def _end_with_the_marker(lifeline: int) -> None:
    os.read(lifeline, 1)  # nothing is ever written, so this returns when the marker closes it
    os._exit(0)


def main(job_file: str, compiled: str) -> None:
    job = Job.model_validate_json(Path(job_file).read_bytes())
    shutil.copytree(compiled, os.environ["NUMBA_CACHE_DIR"], dirs_exist_ok=True)
    copy = Path(tempfile.gettempdir(), "work")
    if job.home:
        shutil.copytree(job.home, copy, copy_function=shutil.copyfile)
    (copy / job.folder).mkdir(parents=True, exist_ok=True)
    os.chdir(copy / job.folder)

    runner = Runner(job, os.fdopen(os.dup(1), "w", encoding="utf-8"))
    sys.path.insert(0, os.getcwd())
    waiting = threading.Thread(target=_end_with_the_marker, args=[os.dup(0)])
    for stream in (0, 1, 2):  # the notebook reads nothing, and what it prints is dropped
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    waiting.start()
    _fix_seeds()
    try:
        asyncio.run(runner.run())
    except Exception as error:
        runner.send(Finished(failures=[], fault=_short(f"rlnotes raised {_described(error)}.")))
    waiting.join()
