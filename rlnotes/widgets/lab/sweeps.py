"""Many settings side by side, such as the cells of a map."""

import math
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes import stats
from rlnotes._util.progress import Progress, parallel_map
from rlnotes.experiment import Experiment
from rlnotes.widgets.lab.config import Config, Stop
from rlnotes.widgets.lab.controls import Control
from rlnotes.widgets.lab.trial import run_trial

SIDE = 7  # cells along a side of the map


@dataclass(frozen=True)
class SweepResult:
    """What a sweep keeps of each trial."""

    seeds: list[float]  # each one's score or win rate
    score: stats.Estimate
    script: float  # that of the best script, or of random play in a game with none
    farmed: str

    def as_row(self, config: Config) -> dict[str, object]:
        score = dict(zip([config.measure.column, "low", "high"], self.score, strict=True))
        return score | {"best script": self.script, "farmed": bool(self.farmed)}


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Any, ...]

    @classmethod
    def between(cls, control: Control, first: float, last: float) -> "Axis":
        """Evenly spaced values, of which the inner ones are rounded."""
        spacing = abs(last - first) / (SIDE - 1) or 1.0
        decimals = 0 if control.slider[2] >= 1 <= spacing else 2 - math.floor(math.log10(spacing))
        inner = (round(float(x), decimals) + 0.0 for x in np.linspace(first, last, SIDE)[1:-1])
        return cls(control.name, tuple(dict.fromkeys([first, *inner, last])))

    @classmethod
    def around(cls, control: Control, now: Any) -> "Axis":
        """A menu's entries, or a likely range of a slider."""
        if not control.slider:
            return cls(control.name, tuple(control.reaching(now).menu[-SIDE:]))
        low, high, step = control.slider
        if high == 1:  # a share
            return cls.between(control, low or 0.1, high)
        if low > 0:  # a size, such as the boss's HP
            return cls.between(control, math.ceil(now / 2) if step >= 1 else now / 2, 2 * now)
        ends = (0, float(f"{3 * now:.12g}")) if now else (-30 * step, 30 * step)
        return cls.between(control, float(min(ends)), float(max(ends)))


def sweep(
    configs: Iterable[Config],
    found: MutableMapping[Config, SweepResult],
    stop: Stop,
    on_result: Callable[[], None] | None = None,
) -> None:
    """Run a trial of each that is not in `found` yet, and add it there."""

    def run_one(config: Config, bar: Progress) -> None:
        trial, _ = run_trial(config, stop, workers=1)
        scripts = trial.script_scores
        script = float((scripts.drop("random") if len(scripts) > 1 else scripts).max())
        found[config] = SweepResult(trial.scores.tolist(), trial.score, script, trial.farming)
        bar.advance(1)  # which stops it after an interrupt
        if on_result:
            on_result()

    if new := [config for config in dict.fromkeys(configs) if config not in found]:
        with Progress() as bar:
            parallel_map(run_one, new, bar, each=0, threads=Experiment(new[0].game).compiled)
