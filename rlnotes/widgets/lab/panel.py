"""The reward lab, as code drives it."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from rlnotes._util.validation import InputError, unknown
from rlnotes.designer.yardstick import Range
from rlnotes.learning.learners import Learner
from rlnotes.widgets.lab import files
from rlnotes.widgets.lab.advice import advise
from rlnotes.widgets.lab.config import Config
from rlnotes.widgets.lab.diagnosis import Diagnosis
from rlnotes.widgets.lab.screen import Screen
from rlnotes.widgets.lab.session import C, never_stop


class RewardLab(Screen[C]):
    """What `reward_lab` returns. Its methods do from code what its controls do, and return once
    the result is there."""

    @property
    def game(self) -> Any:
        """The game with the present settings, as `customise` gives it."""
        self._refresh()
        return self._config.game

    @property
    def battle(self) -> Any:
        """The present `Battle`, without any terms of your own. On another game it is `game`."""
        return self.game

    @property
    def learner(self) -> Learner:
        return self._config.learner

    @property
    def results(self) -> pd.DataFrame:
        """A row for each seed, as `evaluate_many(..., details=True)` gives."""
        return self._result().trial.results.copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row for each try: what changed, the win rate or the score with its 95% interval, the
        mean reward and length, and every setting."""
        self.wait()
        rows = []
        for one in self._tries:
            trial, config = one.trial, one.trial.config
            row: dict[str, object] = {"changed": one.changed}
            row |= dict(zip([config.measure.column, "low", "high"], trial.score, strict=True))
            row |= {
                name: trial.means[name]
                for name in ("won", "reward", "length")
                if name in trial.means and name not in row
            }
            rows.append(
                row | {f"{n} weight" if n in row else n: v for n, v in config.values.items()}
            )
        return pd.DataFrame(rows).rename_axis("try")

    def _diagnosed(self) -> Diagnosis:
        now = self._result()
        found = self._analysis.diagnose(never_stop)
        now.blame = found.blame
        self._publish()
        return found

    @property
    def diagnosis(self) -> str:
        """What is to blame: "reward", "learner", "fight" (the game itself), or "" if nothing is.
        In a game that cannot be solved it takes a few seconds of search."""
        return self._diagnosed().blame

    @property
    def best_earner(self) -> Any:
        """The player who earns most under the learner's discount, for `evaluate`. In a battle it
        is rules, for `rpg.save_policy`."""
        return self._diagnosed().yardstick.earner

    def safe_range(self, term: str) -> Range | None:
        """The lowest and the highest weight of a term for which the best earner does the task,
        with the other weights held. Either may be infinite. It is None if no weight is safe."""
        weights = self._result().trial.config.weights
        if term not in weights:
            raise InputError(unknown("term", term, weights))
        return self._analysis.safe_range(term, never_stop)

    @property
    def advice(self) -> dict[str, Any]:
        """Settings that were tried and helped, for `lab.set(**lab.advice)`; {} if none did."""
        now = self._result()
        self._analysis_jobs.wait()
        self._diagnosed()
        now.advice = now.advice or advise(self._analysis, never_stop)
        self._publish()
        return dict(now.advice.changes)

    @property
    def warning(self) -> str:
        """A sentence if the learner earns more than a script and does worse, or else ""."""
        return self._result().trial.farming

    def set(self, /, **settings: object) -> None:
        """Change any reward terms or settings, by their code names, as one try. Everything else
        stays exactly as it is. For example: `lab.set(buff=0, party=["priest", "mage"])`.
        None drops an override of a roster, as in `lab.set(boss_hp=None)`."""
        self._refresh()
        self._set(settings)
        self._result()

    def preset(self, name: str) -> None:
        """Set everything to one of a battle's presets. The roster, the boss and the party stay. On
        a roster of your own, so does an override such as `boss_hp`, unless the preset sets it."""
        raise InputError("Only a battle has presets. Keep settings of your own with save and load.")

    def parties(self) -> pd.DataFrame:
        """Open the view of all a battle's parties. Return a row for each."""
        raise InputError("Only a battle has parties.")

    def map(self, across: str, up: str) -> pd.DataFrame:
        """Open the map on two settings. Return a row for each of its cells."""
        controls = self._result().trial.config.controls
        for name in (across, up):
            if name not in controls:
                raise InputError(unknown("setting for a map", name, controls))
        if across == up:
            raise InputError(f"A map needs two different settings, not {across} twice.")
        self._axes = [self._axis(across), self._axis(up)]
        self._sweep("Map")
        rows = [
            {across: x, up: y} | self._found[cell].as_row(cell) | {"safe": self._safe[cell]}
            for (x, y), cell in self._cells.items()
            if isinstance(cell, Config)
        ]
        return pd.DataFrame(rows)

    def _sweep(self, tab: str) -> None:
        with self._lock:
            self._tab, configs = tab, self._configs_for(tab)
        self._fill(tab, configs, self._analysis, never_stop)
        self._publish()

    def python(self) -> str:
        """The settings as a program that gives the same numbers."""
        return files.as_python(self._repeatable())

    def pin(self) -> None:
        """Compare what follows with the present result, and not with the try before."""
        self._pinned = self._result()
        self._publish()

    def unpin(self) -> None:
        self._pinned = None
        self._publish()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the settings as JSON. Without `overwrite`, a file is replaced only if this lab
        last saved or loaded it, and it has not changed since."""
        self._save(Path(path), overwrite)
        self._publish()

    def load(self, path: str | os.PathLike[str]) -> None:
        self._load(Path(path))
        self._result()
