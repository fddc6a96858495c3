"""Tries many readings of the study, to find which claims each gives and which comes closest."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlnotes._util.progress import Progress, parallel_map
from rlnotes.experiment import Experiment
from rlnotes.rpg.battle import Battle
from rlnotes.studies.kikuma.measures import chances_of_rank
from rlnotes.studies.kikuma.readings import OPEN, arguments_for
from rlnotes.studies.kikuma.trials import TRAINING_BATTLES, Trials
from rlnotes.studies.sweeps import Point, climb, neighbours

SEEDS = range(1000, 1012)  # none of those that the study reports on
TEST_BATTLES = 100
SAMPLED, CLIMBS = 1200, 6
_OF_SCRIPTS = list(OPEN)[:8]  # the points that matter to a player who learns nothing
OURS: Point = tuple(values[0] for values in OPEN.values())


def screen(reading: Point, seeds: Sequence[int] = SEEDS) -> dict[str, Any]:
    """A reading's win rates, its distance from the reported ones, and the claims that it gives.

    A claim is judged by its range in claims.toml, but on few seeds and with no interval.
    """
    named = dict(zip(OPEN, reading, strict=True))
    study = Trials(**arguments_for(named))
    kinds, k = study._claims["kinds"], study.best_of
    won, gain = [], []  # for each party and seed: the win rate, and the reward above the script's
    for number, party in enumerate(study._parties()):
        experiment = Experiment(study._with_party(party), study.learner)
        script = experiment.test("aggressive", 1000 if number == 0 else TEST_BATTLES, seeds[0])
        runs = [experiment.train(TRAINING_BATTLES, seed) for seed in seeds]
        tests = [experiment.test(r.policy, TEST_BATTLES, r.seed, study.test_epsilon) for r in runs]
        if number == 0:  # the party of experiment 1
            aggressive, random = script, experiment.test("random", 1000, seeds[0])["won"]
            early = [run.history.reward[150:250].mean() for run in runs]
        won.append(np.array([test["won"] for test in tests]))
        gain.append(np.array([test["reward"] for test in tests]) - script["reward"])
    failed = [rates <= kinds["failed"] for rates in won]
    perfect = [rates >= kinds["perfect"] for rates in won]
    values = {
        "T4a": 3 * failed[0].mean() ** 2 * perfect[0].mean(),
        "T4b": aggressive["won"],
        "T4c": random,
        "T6a": failed[1].mean() ** k,
        "T6b": failed[2].mean() ** (3 * k),
        "T6c": (1 - (1 - perfect[3].mean()) ** k) ** 3,
        "1": gain[0][perfect[0]].mean() if perfect[0].any() else np.nan,
        "2a": gain[0][failed[0]].mean() if failed[0].any() else np.nan,
        "3": 1 - failed[0].mean() - perfect[0].mean(),
        "5a": np.mean(early),
        "6a": aggressive["reward"],
        **{f"7{letter}": (gain[n] > 0).mean() for n, letter in enumerate("abc", 1)},
    }
    holds = {
        f"claim {claim['id']}": bool(
            claim.get("at_least", -np.inf) <= values[claim["id"]] <= claim.get("at_most", np.inf)
        )
        for claim in study._claims["claim"]
        if claim["id"] in values
    }
    best_of_k = chances_of_rank(len(seeds), k)
    rates = {"aggressive": aggressive["won"], "random": random}
    rates |= {"failed": failed[0].mean(), "perfect": perfect[0].mean()}
    for name, rate in zip(("3 warriors", "2 warriors", "2 mages"), won[1:], strict=True):
        rates[name] = np.sort(rate) @ best_of_k
    table_4_gap = 1 - values["T4a"] / (4 / 9)  # 4/9 is the most that this chance can be
    first = 1 - rates["aggressive"] + random + table_4_gap
    third = rates["3 warriors"] + rates["2 warriors"] + 1 - rates["2 mages"]
    gaps = {"experiment 1": first, "experiment 3": third, "distance": first + third}
    return named | rates | gaps | holds


def screened(readings: Iterable[Point], seeds: Sequence[int], progress: bool) -> pd.DataFrame:
    readings = list(readings)
    with Progress(len(readings), "readings", progress) as bar:
        rows = parallel_map(lambda r, _: screen(r, seeds), readings, bar, each=1)
    return pd.DataFrame(rows)


def baselines_under(values: Point) -> dict[str, Any]:
    """A row of `scripts`."""
    named = dict(zip(_OF_SCRIPTS, values, strict=True))
    experiment = Experiment(Battle(**named))
    script, random = (experiment.test(name, 500, SEEDS[0]) for name in ("aggressive", "random"))
    return named | {
        "aggressive": script["won"],
        "aggressive_reward": script["reward"],
        "random": random["won"],
    }


def scripts(progress: bool) -> pd.DataFrame:
    """The two baselines under every reading that can affect them."""
    every = list(itertools.product(*(OPEN[name] for name in _OF_SCRIPTS)))
    with Progress(len(every), "readings", progress) as bar:
        rows = parallel_map(lambda r, _: baselines_under(r), every, bar, each=1)
    return pd.DataFrame(rows)


def sweep(baselines: pd.DataFrame, progress: bool) -> pd.DataFrame:
    """Ours, its neighbours, a random sample, and climbs from the best of those. Closest first.

    Half of the sample is drawn from the readings whose `baselines` are near the reported ones.
    """
    rng, found = np.random.default_rng(0), dict[Point, Any]()

    def visit(readings: Iterable[Point], how: str) -> None:
        new = [reading for reading in dict.fromkeys(readings) if reading not in found]
        rows = screened(new, SEEDS, progress).assign(found_by=how).to_dict("records")
        found.update(zip(new, rows, strict=True))

    def ranked(readings: Iterable[Point], goal: str) -> list[Point]:
        return sorted(readings, key=lambda reading: found[reading][goal])

    visit([OURS, *neighbours(OURS, OPEN)], "near ours")
    fitting = baselines.query("aggressive >= 0.98 and random <= 0.02")
    for how, pool in (("any rules", baselines), ("fitting rules", fitting)):
        rules = pool[_OF_SCRIPTS].to_numpy()[rng.integers(len(pool), size=SAMPLED // 2)]
        rest = list(OPEN.values())[len(_OF_SCRIPTS) :]
        visit(((*r, *(v[rng.integers(len(v))] for v in rest)) for r in rules), how)
    for goal in ("experiment 3", "distance"):
        for best in ranked(found, goal)[:CLIMBS]:
            step = functools.partial(visit, how=f"climbing on {goal}")
            climb(best, OPEN, step, lambda reading, goal=goal: found[reading][goal])  # type: ignore[misc]
    return pd.DataFrame(found[reading] for reading in ranked(found, "distance"))
