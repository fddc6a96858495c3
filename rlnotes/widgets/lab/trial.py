"""Trains and tests one recipe, and reads the result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlnotes._support.progress import Progress, Stopped, spread
from rlnotes._support.rows import Floats
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.runs import Run, evaluate_once, train_once
from rlnotes.widgets.lab.recipe import SEEDS, TEST_BATTLES, Recipe

_FEWER_WINS = 0.10  # how far below a script's win rate counts as fewer
_ENOUGH_SEEDS = 0.20  # the share of seeds that must farm for a warning


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    runs: list[Run]
    results: pd.DataFrame  # a row for each seed, with details
    scripts: pd.DataFrame  # a row for each script


def run_trial(recipe: Recipe, overtaken: Callable[[], bool] = bool) -> Trial:
    """Raises `Stopped` as soon as `overtaken()` says that nobody wants the result."""
    spec = spec_of(recipe.battle)
    played = {
        script: evaluate_once(spec, script, TEST_BATTLES, 0, 0.0, True, Progress())
        for script in (*spec.scripts, "random")
    }

    def means(battles: pd.DataFrame) -> Floats:
        return np.asarray(battles.to_numpy(np.float64).mean(axis=0))

    def one(seed: int, bar: Progress) -> tuple[Run, Floats]:
        if overtaken():
            raise Stopped
        run = train_once(spec, recipe.learner, recipe.episodes, seed, False, bar)
        tests = evaluate_once(spec, run.policy, TEST_BATTLES, seed, recipe.test_epsilon, True, bar)
        return run, means(tests)

    with Progress() as bar:
        runs, rows = zip(*spread(one, range(SEEDS), bar, each=0), strict=True)
    columns = played["random"].columns
    return Trial(
        recipe,
        list(runs),
        pd.DataFrame(rows, pd.RangeIndex(SEEDS, name="seed"), columns),
        pd.DataFrame(list(map(means, played.values())), list(played), columns),
    )


def farming(trial: Trial) -> str:
    """A warning if many seeds earn more than a script and win less, or else ""."""
    results = trial.results
    farmers = {
        str(name): results[
            (results.reward > script.reward) & (results.won < script.won - _FEWER_WINS)
        ]
        for name, script in trial.scripts.iterrows()
    }
    name = max(farmers, key=lambda script: len(farmers[script]))
    if len(farmers[name]) < _ENOUGH_SEEDS * len(results):
        return ""
    theirs, script = farmers[name].mean(), trial.scripts.T[name]
    gains = (theirs - script).filter(regex=r"^reward_\w+$")
    term = str(gains.idxmax())
    how = "collect" if theirs[term] > 0 else "escape"
    return (
        f'The reward is being farmed through "{term.removeprefix("reward_")}". '
        f"{len(farmers[name])} of {len(results)} seeds earn more than {name} "
        f"({theirs.reward:,.0f} against {script.reward:,.0f}) and win less "
        f"({theirs.won:.0%} against {script.won:.0%}). "
        f"They {how} {gains[term]:,.0f} more of that term a battle."
    )
