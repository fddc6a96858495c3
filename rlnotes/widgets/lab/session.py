"""The lab's state: its settings, its tries, and the work that follows a change."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlnotes._util.progress import Stopped
from rlnotes._util.validation import InputError
from rlnotes.designer.rules import RuleBook
from rlnotes.learning.policy import Policy
from rlnotes.rpg.battle import setup_of
from rlnotes.rpg.roster_sheets import load_roster
from rlnotes.widgets.jobs import Latest
from rlnotes.widgets.lab.changes import OVERRIDES, difference, on_roster
from rlnotes.widgets.lab.diagnosis import Diagnosis, diagnose
from rlnotes.widgets.lab.presets import preset_of
from rlnotes.widgets.lab.recipe import Recipe
from rlnotes.widgets.lab.trial import Trial, run_trial
from rlnotes.widgets.panel import Panel, explained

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

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self._recipe, self._tries = recipe, list[Try]()
        self._policies: list[Policy] = []  # of the last try
        self._pinned: Try | None = None
        self._error: Exception | None = None  # of the last training
        self._judging, self._viewing = Latest(), Latest()
        self._searches: dict[Any, RuleBook] = {}
        self._roster_path: Path | None = None
        self._roster_read = setup_of(recipe.battle).roster  # as its files last gave it
        self._roster_fault = ""
        self._follow_roster(recipe)
        self._keep(*run_trial(recipe), None)  # here and now, so that an error reaches the cell

    @property
    def _before(self) -> Try | None:
        """What the last try is compared with."""
        if self._pinned and self._pinned is not self._tries[-1]:
            return self._pinned
        return self._tries[-2] if len(self._tries) > 1 else None

    def _change(self, recipe: Recipe, gesture: object = None) -> None:
        def train() -> None:
            try:
                if self._error or recipe != self._tries[-1].trial.recipe:
                    self._keep(*run_trial(recipe, lambda: self._jobs.outdated), gesture)
            except Stopped:
                raise
            except Exception as error:
                self._error = error
                raise
            self._arrived()
            self._follow_up()

        with self._lock:
            self._follow_roster(recipe, self._recipe)
            self._recipe = recipe
            self._start(train)

    def _keep(self, trial: Trial, policies: list[Policy], gesture: object) -> None:
        with self._lock:
            if gesture is not None and self._tries[-1].gesture is gesture:
                self._tries.pop()
            words = changes(self._tries[-1].trial.recipe, trial.recipe) if self._tries else ""
            self._tries.append(Try(trial, words, gesture))
            self._policies, self._error = policies, None

    def wait(self) -> None:
        """Return once the lab shows the latest change, to its settings or to the roster's files."""
        self._notice_roster()
        super().wait()

    def _settled(self) -> Try:
        """The present settings' result, once it is there."""
        self.wait()
        if self._error:
            raise self._error
        return self._tries[-1]

    def _working(self) -> bool:
        return self._jobs.running or self._judging.running or self._viewing.running

    def _follow_up(self) -> None:
        """Start on what a reader will look at next. A lab that is never shown has no need to."""
        with self._lock:
            if self._view is not None and not (self._busy or self._error):
                self._aside(self._judging, self._judge, after=_DRAWING)
                self._fill_view()

    def _fill_view(self) -> None:
        raise NotImplementedError

    def _aside(
        self, jobs: Latest, work: Callable[[Try, Callable[[], bool]], None], after: float = 0
    ) -> None:
        now = self._tries[-1]

        def job() -> None:
            time.sleep(after)
            try:
                work(now, lambda: jobs.outdated or self._busy)
            except Stopped:
                pass
            except Exception as error:
                self._refusal = explained(error)
            self._news.set()

        jobs.submit(job)

    def _judge(self, now: Try, overtaken: Callable[[], bool] = bool) -> None:
        now.diagnosis = now.diagnosis or diagnose(now.trial, self._searches, overtaken)

    def _follow_roster(self, recipe: Recipe, old: Recipe | None = None) -> None:
        source = recipe.battle.roster
        if old is None or source != old.battle.roster:
            self._roster_path = None if source is None else Path(source).expanduser().resolve()
            self._roster_read, self._roster_fault = setup_of(recipe.battle).roster, ""

    @property
    def _on_earlier_roster(self) -> bool:
        """Whether the lab has gone back to a try from before the roster's files were edited."""
        return setup_of(self._recipe.battle).roster != self._roster_read

    def _repeatable(self) -> Recipe:
        """The settings, for a file or a program, which can name a roster only by its path."""
        self._notice_roster()
        if self._on_earlier_roster:
            raise InputError(
                f"This try's roster is no longer in {self._recipe.battle.roster}, so its settings "
                'would give other results. Undo your edit there, or press "Use the latest".'
            )
        return self._recipe

    def _notice_roster(self, retrain: bool = True) -> None:
        """Retrain if the roster's files have changed. While they cannot be read, keep the last."""
        with self._lock:
            if self._roster_path is None:
                return
            old = self._roster_read
            try:
                new = dataclasses.replace(load_roster(self._roster_path), source=old.source)
                if retrain and new != old:
                    self._change(on_roster(self._recipe, new))
                self._roster_read, self._roster_fault = new, ""
            except (ValueError, OSError) as error:
                self._roster_fault = f"The lab still uses the roster as it last read it. {error}"


def changes(old: Recipe, new: Recipe) -> str:
    said = difference(old, new)
    if len(said) > _MOST_NAMED and (preset := preset_of(new)):
        of_fight = (words for words in said if words.split()[0] in ("roster", *OVERRIDES))
        said = [f'preset "{preset}"', *of_fight]
    return "; ".join(said)
