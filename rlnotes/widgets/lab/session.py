"""The lab's state: its settings, its tries, and the work that follows a change."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from rlnotes._util.progress import Stopped
from rlnotes.designer.yardstick import Range
from rlnotes.widgets.jobs import LatestJobRunner
from rlnotes.widgets.lab.advice import Advice, advise
from rlnotes.widgets.lab.config import Config, Stop
from rlnotes.widgets.lab.diagnosis import Analysis
from rlnotes.widgets.lab.trial import Trial, run_trial
from rlnotes.widgets.lab.yardsticks import Yardsticks, is_quick
from rlnotes.widgets.panel import Panel, error_message

C = TypeVar("C", bound=Config)
_DRAWING = 0.06  # seconds for which the diagnosis leaves the cores to a new picture


@dataclass(eq=False)
class Try:
    trial: Trial
    changed: str  # since the try before
    gesture: object  # a later try from the same drag of a slider takes this one's place
    blame: str = ""
    advice: Advice | None = None


def never_stop(*_: object) -> None:
    """The `Stop` for work that a cell waits for."""


def _stop_when(is_cancelled: Callable[[], bool]) -> Stop:
    def stop(*_: object) -> None:
        if is_cancelled():
            raise Stopped

    return stop


class Session(Panel, Generic[C]):
    """Training comes first. The diagnosis, the safe ranges and the advice follow on one thread and
    the open view on another, and both give way to the next change."""

    def __init__(self, config: C) -> None:
        super().__init__()
        self._config, self._tries = config, list[Try]()
        self._pinned: Try | None = None
        self._error: Exception | None = None  # of the last training
        self._analysis_jobs, self._view_jobs = LatestJobRunner(), LatestJobRunner()
        self._yardsticks = Yardsticks()
        self._kept_range: dict[str, Range | None] = {}  # of the slider that is being moved
        self._analysis: Analysis  # of the last try
        self._try(config, None, None)  # here and now, so that an error reaches the cell

    @property
    def _before(self) -> Try | None:
        """What the last try is compared with."""
        if self._pinned and self._pinned is not self._tries[-1]:
            return self._pinned
        return self._tries[-2] if len(self._tries) > 1 else None

    def _change(self, config: C, gesture: object = None) -> None:
        def train() -> None:
            try:
                if self._error or config != self._tries[-1].trial.config:
                    self._try(config, gesture, _stop_when(lambda: self._jobs.outdated))
            except Stopped:
                raise
            except Exception as error:
                self._error = error
                raise
            self._report_result()
            self._follow_up()

        with self._lock:
            self._config = config
            self._start(train)

    def _try(self, config: C, gesture: object, stop: Stop | None) -> None:
        analysis = Analysis(*run_trial(config, stop), self._yardsticks)
        blame = analysis.diagnose(stop or never_stop).blame if is_quick(config) else ""
        with self._lock:
            if self._tries:  # a term's own weight has no bearing on where its range lies
                was, ranges = self._analysis.trial.config, self._kept_range | self._analysis.ranges
                moved = [
                    name for name in config.values if config.values[name] != was.values.get(name)
                ]
                self._kept_range = {term: ranges[term] for term in ranges if [term] == moved}
            if gesture is not None and self._tries[-1].gesture is gesture:
                self._tries.pop()
            words = self._changes(self._tries[-1].trial.config, config) if self._tries else ""
            self._tries.append(Try(analysis.trial, words, gesture, blame))
            self._analysis, self._error = analysis, None

    def _changes(self, old: Config, new: Config) -> str:
        """What differs, in words."""
        return "; ".join(new.difference(old))

    def _refresh(self) -> None:
        """Take in any change to the files that the game is read from."""

    def wait(self) -> None:
        """Return once the lab shows the latest change, to its settings or to a roster's files."""
        self._refresh()
        super().wait()

    def _result(self) -> Try:
        """The present settings' result, once it is there."""
        self.wait()
        if self._error:
            raise self._error
        return self._tries[-1]

    def _working(self) -> bool:
        return self._jobs.running or self._analysis_jobs.running or self._view_jobs.running

    def _follow_up(self) -> None:
        """Start on what the user will look at next. A lab that is never shown has no need to."""
        with self._lock:
            if self._view is not None and not (self._busy or self._error):
                self._in_background(self._analysis_jobs, self._analyse, after=_DRAWING)
                self._fill_view()

    def _fill_view(self) -> None:
        raise NotImplementedError

    def _in_background(
        self, jobs: LatestJobRunner, work: Callable[[Try, Analysis, Stop], None], after: float = 0
    ) -> None:
        """Do some work on the last try, on another thread, until a change cancels it."""
        now, analysis = self._tries[-1], self._analysis
        stop = _stop_when(lambda: jobs.outdated or self._busy)

        def job() -> None:
            time.sleep(after)
            try:
                stop()
                work(now, analysis, stop)
            except Stopped:
                pass
            except Exception as error:
                self._action_error = error_message(error)
            self._has_update.set()

        jobs.submit(job)

    def _analyse(self, now: Try, analysis: Analysis, stop: Stop) -> None:
        now.blame = analysis.diagnose(stop).blame
        for term in now.trial.config.live_terms:
            analysis.safe_range(term, stop)
            self._has_update.set()
        now.advice = now.advice or advise(analysis, stop)
