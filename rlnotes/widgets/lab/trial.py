"""Trains and tests one recipe, and reads the result."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlnotes import stats
from rlnotes._util.progress import Progress, Stopped, parallel_map, watched
from rlnotes._util.rows import Floats
from rlnotes.learning.game import Spec
from rlnotes.learning.loop import means_of
from rlnotes.learning.policy import Policy
from rlnotes.learning.runs import evaluate_once, runs_compiled, train_once
from rlnotes.widgets.lab.recipe import SEEDS, TEST_BATTLES, Recipe

_FEWER_WINS = 0.10  # how far below a script's win rate counts as fewer
_ENOUGH_SEEDS = 0.20  # the share of seeds that must farm for a warning
_POINTS = 20  # of a learning curve


@dataclass(frozen=True, eq=False)
class Trial:
    recipe: Recipe
    results: pd.DataFrame  # a row for each seed, with details
    scripts: pd.DataFrame  # a row for each script
    curves: Floats  # by seed, the share of wins in each stretch of training

    @functools.cached_property
    def wins(self) -> stats.Estimate:
        return stats.mean(self.results.won, within=stats.SHARE)

    @functools.cached_property
    def means(self) -> dict[str, float]:
        return dict(zip(self.results.columns, self.results.to_numpy().mean(axis=0), strict=True))

    @functools.cached_property
    def farming(self) -> str:
        """A warning if many seeds earn more than a script and win less, or else ""."""
        return _farming(self.results, self.scripts)


def stopper(overtaken: Callable[[], bool]) -> Callable[..., None]:
    """A function to call now and then, which gives the work up once nobody wants it."""

    def go_on(*_: object) -> None:
        if overtaken():
            raise Stopped

    return go_on


def run_trial(
    recipe: Recipe, overtaken: Callable[[], bool] = bool, workers: int | None = None
) -> tuple[Trial, list[Policy]]:
    """The result, and each seed's policy."""
    spec, go_on = recipe.spec(), stopper(overtaken)
    fast = runs_compiled(spec, recipe.learner)
    edges = stretches(recipe.episodes)

    def one(player: int | str, bar: Progress) -> tuple[Any, ...]:
        go_on()
        if isinstance(player, str):
            return (tested(spec, player, bar, fast=fast),)
        run = train_once(spec, recipe.learner, recipe.episodes, player, False, bar, fast)
        curve = np.add.reduceat(run.history["won"].to_numpy(float), edges[:-1]) / np.diff(edges)
        return tested(spec, run.policy, bar, player, recipe.test_epsilon, fast), curve, run.policy

    scripts = [*spec.scripts, "random"]
    with watched(go_on), Progress() as bar:
        played = parallel_map(
            one, [*range(SEEDS), *scripts], bar, each=0, workers=workers, threads=fast
        )
    rows, curves, policies = zip(*played[:SEEDS], strict=True)
    results = frame_of(recipe, rows, pd.RangeIndex(SEEDS, name="seed"))
    others = frame_of(recipe, [row for (row,) in played[SEEDS:]], scripts)
    return Trial(recipe, results, others, np.array(curves)), list(policies)


def stretches(episodes: int) -> Any:
    """The battles at which a learning curve's stretches begin, and the last one ends."""
    return np.linspace(0, episodes, min(_POINTS, episodes) + 1).astype(int)


def tested(
    spec: Spec,
    player: Any,
    bar: Progress,
    seed: int = 0,
    epsilon: float = 0.0,
    fast: bool = True,
    battles: int = TEST_BATTLES,
) -> Floats:
    played = evaluate_once(spec, player, battles, seed, epsilon, True, bar, fast)
    return means_of(played.values())


def frame_of(recipe: Recipe, rows: Any, index: Any) -> pd.DataFrame:
    """Rows from `tested`. A reader's own reward gets a column like the other terms'."""
    counts = [name for name, _ in recipe.spec().columns[1:]]
    frame = pd.DataFrame(np.array(rows), index, ["won", "reward", "length", "cut", *counts])
    if own := recipe.own_reward:
        rest = frame.reward - frame[terms_in(frame)].sum(axis=1)
        frame["reward_own"] = rest.round(9) if own.weight else 0.0
    return frame


def terms_in(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if name.startswith("reward_") and ": " not in name]


def amounts(first: float, second: float) -> tuple[str, str]:
    """Two rewards in words, with enough decimals to tell them apart."""
    gap = abs(first - second) or abs(first) or 1
    decimals = min(max(0, -math.floor(math.log10(gap))), 9)
    return f"{first:z,.{decimals}f}", f"{second:z,.{decimals}f}"


def _farming(results: pd.DataFrame, scripts: pd.DataFrame) -> str:
    earned, won = results.reward.to_numpy(), results.won.to_numpy()
    farmers = {
        name: (earned > reward) & (won < wins - _FEWER_WINS)
        for name, reward, wins in zip(scripts.index, scripts.reward, scripts.won, strict=True)
    }
    name = max(farmers, key=lambda script: farmers[script].sum())
    if farmers[name].sum() < _ENOUGH_SEEDS * len(results):
        return ""
    ours = dict(zip(results, results.to_numpy()[farmers[name]].mean(axis=0), strict=True))
    script = scripts.loc[name].to_dict()
    term = max(terms_in(results), key=lambda term: ours[term] - script[term])
    more, less = amounts(ours["reward"], script["reward"])
    lead, _ = amounts(ours[term] - script[term], 0)
    return (
        f'The reward is being farmed through "{term.removeprefix("reward_")}". '
        f"{farmers[name].sum()} of {len(results)} seeds earn more than {name} "
        f"({more} against {less}) and win less "
        f"({ours['won']:.0%} against {script['won']:.0%}). "
        f"They {'collect' if ours[term] > 0 else 'escape'} {lead} more "
        "of that term a battle."
    )
