"""Trains and tests every seed under one set of settings, and summarises the result."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlnotes import stats
from rlnotes._util.progress import Progress, parallel_map, watched
from rlnotes._util.rows import Floats, Ints
from rlnotes.envs import spec_of
from rlnotes.experiment import Experiment, Means
from rlnotes.learning.policy import Policy
from rlnotes.widgets.lab.config import SEEDS, TEST_EPISODES, Config, Stop

_WORSE = 0.10  # how far below a script counts as worse: in win rate, or as a share of its score
_ENOUGH_SEEDS = 0.20  # the share of seeds that must farm for a warning
_POINTS = 20  # of a learning curve


@dataclass(frozen=True, eq=False)
class Trial:
    config: Config
    results: pd.DataFrame  # a row for each seed, with details
    scripts: pd.DataFrame  # a row for each script
    curves: Floats  # by seed, the mean score in each stretch of training

    @property
    def scores(self) -> "pd.Series[float]":
        """Each seed's score or win rate."""
        return self.results[self.config.measure.column]

    @property
    def script_scores(self) -> "pd.Series[float]":
        return self.scripts[self.config.measure.column]

    @functools.cached_property
    def score(self) -> stats.Estimate:
        is_win = self.config.measure.is_win
        return stats.mean(self.scores, within=stats.SHARE if is_win else stats.UNBOUNDED)

    def gain_on(self, other: "Trial") -> stats.Estimate:
        """The mean change, from comparing each seed with itself."""
        within = stats.SIGNED if self.config.measure.is_win else stats.UNBOUNDED
        return stats.difference(self.scores, other.scores, within=within)

    @functools.cached_property
    def means(self) -> Means:
        return dict(zip(self.results.columns, self.results.to_numpy().mean(axis=0), strict=True))

    @functools.cached_property
    def farming(self) -> str:
        """A warning if many seeds earn more than a script and do worse, or else ""."""
        measure, scripts = self.config.measure, self.scripts
        earned, scores = self.results.reward.to_numpy(), self.scores.to_numpy()
        farmers = {
            name: (earned > reward) & (scores < score - _WORSE * (measure.is_win or abs(score)))
            for name, reward, score in zip(
                scripts.index, scripts.reward, self.script_scores, strict=True
            )
        }
        name = max(farmers, key=lambda script: farmers[script].sum())
        if farmers[name].sum() < _ENOUGH_SEEDS * len(earned):
            return ""
        ours, script = means_in(self.results[farmers[name]]), means_in(scripts.loc[[name]])
        term, lead = max(gains(self.config, ours, script).items(), key=lambda item: item[1])
        more, less = amounts(ours["reward"], script["reward"])
        return (
            f'The reward is being farmed through "{term}". '
            f"{farmers[name].sum()} of {len(earned)} seeds earn more than {name} "
            f"({more} against {less}) and {measure.verb[:-1]} less "
            f"({measure.figure(ours[measure.column])} against "
            f"{measure.figure(script[measure.column])}). "
            f"They {'collect' if self.config.paid(ours)[term] > 0 else 'escape'} "
            f"{amounts(lead, 0)[0]} more of that term in each episode."
        )


def run_trial(
    config: Config,
    stop: Stop | None = None,
    workers: int | None = None,
    seeds: Sequence[int] = range(SEEDS),
) -> tuple[Trial, list[Policy]]:
    """The result, and each seed's policy. Without `stop`, slow work shows a progress bar."""
    edges, measure = curve_edges(config.episodes), config.measure

    def play(player: int | str, bar: Progress) -> tuple[Means, Floats | None, Policy | None]:
        """Test a script, or train and test a seed, which also gives a curve and a policy."""
        if isinstance(player, str):
            return experiment.test(player, TEST_EPISODES), None, None
        run = experiment.train(config.episodes, player, details=not measure.is_win)
        scores = np.asarray(run.history.get(measure.column, np.zeros(config.episodes)), float)
        means = experiment.test(run.policy, TEST_EPISODES, player, config.test_epsilon)
        return means, np.add.reduceat(scores, edges[:-1]) / np.diff(edges), run.policy

    scripts = [*spec_of(config.game).scripts, "random"]
    total = len(seeds) * config.episodes + (len(seeds) + len(scripts)) * TEST_EPISODES
    with watched(stop), Progress(total, "episodes", show=True) as bar:
        experiment = Experiment(config.game, config.learner, details=True, bar=bar)
        players: list[int | str] = [*seeds, *scripts]
        played = parallel_map(
            play, players, bar, each=0, workers=workers, threads=experiment.compiled
        )
    rows, curves, policies = zip(*played, strict=True)
    count = len(seeds)
    results = frame_of(rows[:count], pd.Index(seeds, name="seed"))
    others = frame_of(rows[count:], pd.Index(scripts))
    return Trial(config, results, others, np.array(curves[:count])), list(policies[:count])


def curve_edges(episodes: int) -> Ints:
    """The episodes at which a learning curve's stretches begin, and the last one ends."""
    return np.linspace(0, episodes, min(_POINTS, episodes) + 1).astype(int)


def frame_of(rows: Sequence[Means], index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(np.array([list(row.values()) for row in rows]), index, list(rows[0]))


def means_in(frame: pd.DataFrame) -> Means:
    return dict(zip(frame.columns, frame.to_numpy().mean(axis=0), strict=True))


def gains(config: Config, ours: Means, theirs: Means) -> dict[str, float]:
    """How much more each term pays one player than another."""
    other = config.paid(theirs)
    return {term: paid - other[term] for term, paid in config.paid(ours).items()}


def amounts(first: float, second: float) -> tuple[str, str]:
    """Two rewards in words, with enough decimals to tell them apart."""
    gap = abs(first - second) or abs(first) or 1
    decimals = min(max(0, -math.floor(math.log10(gap))), 9)
    return f"{first:z,.{decimals}f}", f"{second:z,.{decimals}f}"
