"""The lab's state: its settings, its tries, and the work that follows a change."""

import dataclasses
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from rlnotes._util.progress import Stopped
from rlnotes._util.validation import InputError
from rlnotes.designer.rules import RuleBook
from rlnotes.learning.policy import Policy
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.jobs import LatestJobRunner
from rlnotes.widgets.lab.changes import OVERRIDES, difference, on_roster
from rlnotes.widgets.lab.config import Config
from rlnotes.widgets.lab.diagnosis import Diagnosis, diagnose
from rlnotes.widgets.lab.presets import preset_of
from rlnotes.widgets.lab.trial import Cancelled, Trial, run_trial
from rlnotes.widgets.panel import Panel, error_message

_MOST_NAMED = 4  # changes, above which a preset is named instead
_DRAWING = 0.06  # seconds for which the diagnosis leaves the cores to a new picture


@dataclass(eq=False)
class Try:
    trial: Trial
    changed: str  # since the try before
    gesture: object  # a later try from the same drag of a slider takes this one's place
    diagnosis: Diagnosis | None = None


class Session(Panel):
    """Training comes first. The diagnosis and the open view follow on threads of their own, and
    give way to the next change."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config, self._tries = config, list[Try]()
        self._policies: list[Policy] = []  # of the last try
        self._pinned: Try | None = None
        self._error: Exception | None = None  # of the last training
        self._diagnosis_jobs, self._view_jobs = LatestJobRunner(), LatestJobRunner()
        self._searches: dict[Hashable, RuleBook] = {}
        self._roster_path: Path | None = None
        self._roster_read = config.battle.setup.roster  # as its files last gave it
        self._roster_fault = ""
        self._track_roster(config)
        self._add_try(*run_trial(config), None)  # here and now, so that an error reaches the cell

    @property
    def _before(self) -> Try | None:
        """What the last try is compared with."""
        if self._pinned and self._pinned is not self._tries[-1]:
            return self._pinned
        return self._tries[-2] if len(self._tries) > 1 else None

    def _change(self, config: Config, gesture: object = None) -> None:
        def train() -> None:
            try:
                if self._error or config != self._tries[-1].trial.config:
                    self._add_try(*run_trial(config, lambda: self._jobs.outdated), gesture)
            except Stopped:
                raise
            except Exception as error:
                self._error = error
                raise
            self._report_result()
            self._follow_up()

        with self._lock:
            self._track_roster(config, self._config)
            self._config = config
            self._start(train)

    def _add_try(self, trial: Trial, policies: list[Policy], gesture: object) -> None:
        with self._lock:
            if gesture is not None and self._tries[-1].gesture is gesture:
                self._tries.pop()
            words = changes(self._tries[-1].trial.config, trial.config) if self._tries else ""
            self._tries.append(Try(trial, words, gesture))
            self._policies, self._error = policies, None

    def wait(self) -> None:
        """Return once the lab shows the latest change, to its settings or to the roster's files."""
        self._check_roster_files()
        super().wait()

    def _result(self) -> Try:
        """The present settings' result, once it is there."""
        self.wait()
        if self._error:
            raise self._error
        return self._tries[-1]

    def _working(self) -> bool:
        return self._jobs.running or self._diagnosis_jobs.running or self._view_jobs.running

    def _follow_up(self) -> None:
        """Start on what the user will look at next. A lab that is never shown has no need to."""
        with self._lock:
            if self._view is not None and not (self._busy or self._error):
                self._in_background(self._diagnosis_jobs, self._diagnose, after=_DRAWING)
                self._fill_view()

    def _fill_view(self) -> None:
        raise NotImplementedError

    def _in_background(
        self, jobs: LatestJobRunner, work: Callable[[Try, Cancelled], None], after: float = 0
    ) -> None:
        """Do some work on the last try, on another thread, until a change cancels it."""
        now = self._tries[-1]

        def job() -> None:
            time.sleep(after)
            try:
                work(now, lambda: jobs.outdated or self._busy)
            except Stopped:
                pass
            except Exception as error:
                self._action_error = error_message(error)
            self._has_update.set()

        jobs.submit(job)

    def _diagnose(self, now: Try, cancelled: Cancelled = None) -> None:
        now.diagnosis = now.diagnosis or diagnose(now.trial, self._searches, cancelled)

    def _track_roster(self, config: Config, old: Config | None = None) -> None:
        source = config.battle.roster
        if old is None or source != old.battle.roster:
            self._roster_path = None if source is None else Path(source).expanduser().resolve()
            self._roster_read, self._roster_fault = config.battle.setup.roster, ""

    @property
    def _on_earlier_roster(self) -> bool:
        """Whether the lab has gone back to a try from before the roster's files were edited."""
        return self._config.battle.setup.roster != self._roster_read

    def _repeatable(self) -> Config:
        """The settings, for a file or a program, which can name a roster only by its path."""
        self._check_roster_files()
        if self._on_earlier_roster:
            raise InputError(
                f"This try's roster is no longer in {self._config.battle.roster}, so its settings "
                'would give other results. Undo your edit there, or press "Use the latest".'
            )
        return self._config

    def _check_roster_files(self, retrain: bool = True) -> None:
        """Retrain if the roster's files have changed. While they cannot be read, keep the last."""
        with self._lock:
            if self._roster_path is None:
                return
            old = self._roster_read
            try:
                new = dataclasses.replace(load_roster(self._roster_path), source=old.source)
                if retrain and new != old:
                    self._change(on_roster(self._config, new))
                self._roster_read, self._roster_fault = new, ""
            except (ValueError, OSError) as error:
                self._roster_fault = f"The lab still uses the roster as it last read it. {error}"


def changes(old: Config, new: Config) -> str:
    """What differs, in words."""
    parts = difference(old, new)
    if len(parts) > _MOST_NAMED and (preset := preset_of(new)):
        of_fight = (words for words in parts if words.split()[0] in ("roster", *OVERRIDES))
        parts = [f'preset "{preset}"', *of_fight]
    return "; ".join(parts)
