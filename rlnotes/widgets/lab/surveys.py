"""Many recipes side by side: a map of two settings, and every party."""

import itertools
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes import stats
from rlnotes._util.progress import Progress, parallel_map
from rlnotes.learning.runs import runs_compiled
from rlnotes.rpg.battle import setup_of
from rlnotes.widgets.lab.controls import Control
from rlnotes.widgets.lab.recipe import Recipe
from rlnotes.widgets.lab.trial import run_trial

SIDE = 7  # cells along a side of the map
MOST_PARTIES = 60


@dataclass(frozen=True)
class Finding:
    """What is kept of a trial."""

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
        if low > 0:  # a strength
            return cls.between(control.name, now / 2, 2 * now)
        ends = (0, float(f"{3 * now:.12g}")) if now else (-30 * step, 30 * step)
        return cls.between(control.name, float(min(ends)), float(max(ends)))


def parties_for(recipe: Recipe) -> list[tuple[str, ...]]:
    """The roster's parties, or else every party of the present size; and the present one."""
    roster, now = setup_of(recipe.battle).roster, tuple(recipe.battle.party)
    every = itertools.combinations_with_replacement(roster.jobs, len(now))
    return list(
        dict.fromkeys([*itertools.islice(roster.parties.values() or every, MOST_PARTIES), now])
    )


def survey(
    recipes: Iterable[Recipe],
    found: MutableMapping[Recipe, Finding],
    overtaken: Callable[[], bool] = bool,
    tell: Callable[[], None] = lambda: None,
) -> None:
    """Try each recipe that is not in `found` yet, add it, and `tell`."""

    def one(recipe: Recipe, bar: Progress) -> None:
        trial, _ = run_trial(recipe, overtaken, workers=1)
        script = float(trial.scripts.won.drop("random").max())
        found[recipe] = Finding(trial.results.won.tolist(), trial.wins, script, trial.farming)
        bar.advance(1)  # which stops it after an interrupt
        tell()

    if new := [recipe for recipe in dict.fromkeys(recipes) if recipe not in found]:
        fast = runs_compiled(new[0].spec(), new[0].learner)
        with Progress() as bar:
            parallel_map(one, new, bar, each=0, threads=fast)
