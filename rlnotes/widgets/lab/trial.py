"""Trains and tests every seed under one set of settings, and summarises the result."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlnotes import stats
from rlnotes._util.progress import Progress, Stopped, parallel_map, watched
from rlnotes._util.rows import Floats, Ints
from rlnotes.learning.policy import Policy
from rlnotes.rpg.experiment import Experiment, Means
from rlnotes.widgets.lab.config import SEEDS, TEST_BATTLES, Config

_FEWER_WINS = 0.10  # how far below a script's win rate counts as fewer
_ENOUGH_SEEDS = 0.20  # the share of seeds that must farm for a warning
_POINTS = 20  # of a learning curve
Cancelled = Callable[[], bool] | None  # tells whether a later change has made the work needless


@dataclass(frozen=True, eq=False)
class Trial:
    config: Config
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


def stopper(cancelled: Cancelled) -> Callable[..., None]:
    """A function to call now and then, which raises `Stopped` once the work is cancelled."""

    def stop_if_cancelled(*_: object) -> None:
        if cancelled and cancelled():
            raise Stopped

    return stop_if_cancelled


def run_trial(
    config: Config, cancelled: Cancelled = None, workers: int | None = None
) -> tuple[Trial, list[Policy]]:
    """The result, and each seed's policy."""
    spec, stop_if_cancelled = config.spec(), stopper(cancelled)
    edges, scripts = curve_edges(config.episodes), [*spec.scripts, "random"]

    def play(player: int | str, _: Progress) -> tuple[Means, Floats | None, Policy | None]:
        """Test a script, or train and test a seed, which also gives a curve and a policy."""
        stop_if_cancelled()
        if isinstance(player, str):
            return experiment.test(player, TEST_BATTLES), None, None
        run = experiment.train(config.episodes, player)
        curve = np.add.reduceat(run.history["won"].to_numpy(float), edges[:-1]) / np.diff(edges)
        means = experiment.test(run.policy, TEST_BATTLES, player, config.test_epsilon)
        return means, curve, run.policy

    with watched(stop_if_cancelled), Progress() as bar:
        experiment = Experiment(spec, config.learner, details=True, bar=bar)
        players: list[int | str] = [*range(SEEDS), *scripts]
        played = parallel_map(
            play, players, bar, each=0, workers=workers, threads=experiment.compiled
        )
    rows, curves, policies = zip(*played, strict=True)
    results = frame_of(config, rows[:SEEDS], pd.RangeIndex(SEEDS, name="seed"))
    others = frame_of(config, rows[SEEDS:], pd.Index(scripts))
    return Trial(config, results, others, np.array(curves[:SEEDS])), list(policies[:SEEDS])


def curve_edges(episodes: int) -> Ints:
    """The battles at which a learning curve's stretches begin, and the last one ends."""
    return np.linspace(0, episodes, min(_POINTS, episodes) + 1).astype(int)


def frame_of(config: Config, rows: Sequence[Means], index: pd.Index) -> pd.DataFrame:
    """A row for each player. A user's own reward gets a column like the other terms'."""
    frame = pd.DataFrame(np.array([list(row.values()) for row in rows]), index, list(rows[0]))
    if own := config.own_reward:
        rest = frame.reward - frame[terms_in(frame)].sum(axis=1)
        frame["reward_own"] = rest.round(9) if own.weight else 0.0
    return frame


def terms_in(frame: pd.DataFrame) -> list[str]:
    """The columns of the reward terms."""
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
