"""Many settings side by side: a map of two settings, and every party."""

import itertools
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes import stats
from rlnotes._util.progress import Progress, parallel_map
from rlnotes.learning.training import evaluator, runs_compiled
from rlnotes.widgets.lab.config import Config
from rlnotes.widgets.lab.controls import Control
from rlnotes.widgets.lab.trial import Cancelled, run_trial

SIDE = 7  # cells along a side of the map
MOST_PARTIES = 60


@dataclass(frozen=True)
class SweepResult:
    """What a sweep keeps of each trial."""

    seeds: list[float]  # each one's win rate
    wins: stats.Estimate
    script: float  # the better script's win rate
    farmed: str


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Any, ...]

    @classmethod
    def between(cls, name: str, first: float, last: float) -> "Axis":
        inner = (float(f"{value:.6g}") for value in np.linspace(first, last, SIDE)[1:-1].round(12))
        return cls(name, tuple(dict.fromkeys([first, *inner, last])))

    @classmethod
    def around(cls, control: Control, now: Any) -> "Axis":
        """A menu's entries, or a likely range of a slider."""
        if not control.slider:
            return cls(control.name, tuple(control.reaching(now).menu[-SIDE:]))
        low, high, step = control.slider
        if high == 1:  # a share
            return (
                cls.between(control.name, low, high) if low else cls.between(control.name, 0.1, 1)
            )
        if low > 0:  # a size, such as the boss's HP
            return cls.between(control.name, now / 2, 2 * now)
        ends = (0, float(f"{3 * now:.12g}")) if now else (-30 * step, 30 * step)
        return cls.between(control.name, float(min(ends)), float(max(ends)))


def parties_for(config: Config) -> list[tuple[str, ...]]:
    """The roster's parties, or else every party of the present size; and the present one."""
    roster, now = config.battle.setup.roster, tuple(config.battle.party)
    every = itertools.combinations_with_replacement(roster.jobs, len(now))
    return list(
        dict.fromkeys([*itertools.islice(roster.parties.values() or every, MOST_PARTIES), now])
    )


def sweep(
    configs: Iterable[Config],
    found: MutableMapping[Config, SweepResult],
    cancelled: Cancelled = None,
    on_result: Callable[[], None] | None = None,
) -> None:
    """Run a trial of each that is not in `found` yet, and add it there."""

    def run_one(config: Config, bar: Progress) -> None:
        trial, _ = run_trial(config, cancelled, workers=1)
        script = float(trial.scripts.won.drop("random").max())
        found[config] = SweepResult(trial.results.won.tolist(), trial.wins, script, trial.farming)
        bar.advance(1)  # which stops it after an interrupt
        if on_result:
            on_result()

    if new := [config for config in dict.fromkeys(configs) if config not in found]:
        threads = runs_compiled(evaluator(new[0].spec()))
        with Progress() as bar:
            parallel_map(run_one, new, bar, each=0, threads=threads)
