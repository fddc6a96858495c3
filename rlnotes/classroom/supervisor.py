"""Marks one notebook, by running it until a run finishes.

A statement that crashes Python, or takes too long or too much memory, is left out of the next run.
"""

import collections
import contextlib
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from pydantic import BaseModel, TypeAdapter, ValidationError

from rlnotes._util.progress import Progress
from rlnotes.classroom import sandbox
from rlnotes.classroom.messages import Finished, Job, StepStarted, Verdict

_TICK = 0.1  # seconds
_TRIES = 3  # after a fault that is not the student's
_START = StepStarted(step="start", seconds=120)
_CRASHED = "crashed Python"
# On other systems a process that sleeps is said to be running too.
_WORKING = [psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP] if psutil.LINUX else []
_MOST_OUTPUT = 10_000_000  # bytes
_MESSAGE: TypeAdapter[StepStarted | Verdict | Finished] = TypeAdapter(
    StepStarted | Verdict | Finished
)
_RUNNER = "import sys; from rlnotes.classroom.runner import main; main(*sys.argv[1:])"


def notebook_seconds(job: Job) -> float:
    """For all of a notebook's runs together, with our own statements and the checks."""
    return 5 * job.seconds + 600


class Result(BaseModel):
    verdicts: dict[str, Verdict] = {}
    failures: list[str] = []
    needs_whole: bool = False
    own_exercises: list[str] = []
    fault: str = ""  # why the runner did not start or finish

    @property
    def is_complete(self) -> bool:
        return not self.fault and all(each.passed is not None for each in self.verdicts.values())

    def note(self, verdict: Verdict) -> None:
        """A pass stands. Any other verdict gives way to a later one."""
        earlier = self.verdicts.get(verdict.exercise)
        if not (earlier and earlier.passed):
            self.verdicts[verdict.exercise] = verdict


@dataclass(frozen=True)
class Supervisor:
    compiled: Path  # a copy of the games' machine code
    sandboxed: bool
    progress: Progress

    def mark(self, job: Job) -> Result:
        for _ in range(_TRIES):
            result = self._finish(job, Result())
            if result.needs_whole:
                whole = job.model_copy(update={"whole": True})
                result = self._finish(whole, Result(verdicts=result.verdicts))
            if result.is_complete:
                break
        return result

    def _finish(self, job: Job, result: Result) -> Result:
        job = job.model_copy(update={"stopped": {}})
        crashed, left = set(), notebook_seconds(job)
        while left > 0:
            with self._started(job) as process:
                step, reason = _follow(process, job, left, result, self.progress)
            left -= process.seconds
            if not reason:
                return result
            if step == _START.step:
                result.fault = f"Python did not start. {process.last_line or f'It {reason}.'}"
                return result
            if reason == _CRASHED and step not in crashed:
                crashed.add(step)  # it has one more try, in case something else killed it
            else:
                job.stopped[step] = reason
        late = f"The notebook timed out after {notebook_seconds(job):g} s in all."
        result.failures = [late]
        for name in set(job.exercises) - result.verdicts.keys():
            result.note(Verdict(exercise=name, passed=False, feedback=late))
        return result

    @contextlib.contextmanager
    def _started(self, job: Job) -> Iterator["_Process"]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            file = Path(scratch, ".job.json")
            file.write_text(job.model_dump_json(), "utf-8")
            shown = [file, self.compiled, *job.checks, *filter(None, [job.home])]
            arguments = ["-c", _RUNNER, str(file), str(self.compiled)]
            popen = sandbox.start(arguments, shown, Path(scratch), self.sandboxed)
            with contextlib.closing(_Process(popen)) as process:
                yield process


def _follow(
    process: "_Process", job: Job, left: float, result: Result, progress: Progress
) -> tuple[str, str]:
    """Note a run's verdicts. Return its last step and, unless it finished, what that step did."""
    step, began = _START, 0.0
    while True:
        progress.check()
        is_alive = process.watch()
        for message in process.messages():
            if isinstance(message, Finished):
                result.failures, result.needs_whole = message.failures, message.needs_whole
                result.own_exercises, result.fault = message.own_exercises, message.fault
                return step.step, ""
            if isinstance(message, StepStarted):
                began = began if message.step == step.step else process.seconds
                step = message
            elif message.exercise in job.exercises:
                result.note(message)
        if not is_alive:
            return step.step, _CRASHED
        if process.exceeds(job.gigabytes * 1e9):
            return step.step, f"used more than {job.gigabytes:g} GB of memory"
        if process.seconds > min(began + step.seconds, left):
            return step.step, f"timed out after {step.seconds:.0f} s"


class _Process:
    """A runner and all that it has started: their output, and the time and memory they use."""

    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self.seconds, self._resident = 0.0, 0
        self.last_line = ""  # of the output that is no message, such as a traceback's
        self._popen, self._top = popen, psutil.Process(popen.pid)
        self._used: dict[psutil.Process, float] = {}
        self._lines: collections.deque[bytes] = collections.deque()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe:
            left = _MOST_OUTPUT
            while line := pipe.readline(left):
                self._lines.append(line)
                left -= len(line)

    def messages(self) -> Iterator[StepStarted | Verdict | Finished]:
        while self._lines:
            line = self._lines.popleft()
            try:
                yield _MESSAGE.validate_json(line)
            except ValidationError:
                self.last_line = line.decode(errors="replace").strip()[:500] or self.last_line

    def watch(self) -> bool:
        """Wait a moment, count what was used, and return whether the runner is still there.

        Time is processor time, so a busy machine changes no mark. But waiting counts in full.
        """
        time.sleep(_TICK)
        if self._popen.poll() is not None:
            self._reader.join(1)
            return False
        gain, is_working, self._resident = 0.0, False, 0
        for member in self._family():
            with contextlib.suppress(psutil.Error), member.oneshot():
                times = member.cpu_times()
                used = times.user + times.system
                gain += used - self._used.get(member, 0)
                self._used[member] = used
                self._resident += member.memory_info().rss
                is_working |= member.status() in _WORKING
        self.seconds += gain if gain > 0 or is_working else _TICK
        return True

    def exceeds(self, limit: float) -> bool:
        """Forked processes share memory, which is slower to count once than in each of them."""
        if self._resident <= limit or not psutil.LINUX or len(family := self._family()) <= 2:
            return self._resident > limit
        total = 0
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                try:
                    total += member.memory_full_info().pss
                except psutil.AccessDenied:
                    total += member.memory_info().rss
        return total > limit

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._top, *self._top.children(recursive=True)]
        except psutil.Error:
            return []

    def close(self) -> None:
        for member in {*self._used, *self._family()} - {self._top}:
            with contextlib.suppress(psutil.Error):
                member.kill()
        assert self._popen.stdin
        self._popen.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(1)  # bubblewrap ends by itself, once all in it have gone
        self._popen.kill()
        self._popen.wait()
