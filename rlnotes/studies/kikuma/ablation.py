"""Why the study's learner fails, and how well the recommended one does."""

import itertools
import tomllib
from collections.abc import Sequence
from typing import Any

import pandas as pd

from rlnotes import stats
from rlnotes._util.files import bundled
from rlnotes._util.progress import Progress
from rlnotes.experiment import Experiment
from rlnotes.learning.learners import Learner
from rlnotes.learning.training import evaluate_many, train_many
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.job_roles import uniqueness
from rlnotes.rpg.recommendation import recommended
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.studies.kikuma.readings import arguments_for

PERFECT = 0.95
PARTIES = list(itertools.combinations_with_replacement(["warrior", "mage", "priest"], 3))
_CURVES = {
    ("warrior", "priest", "mage"): range(2300, 2651, 50),
    ("warrior", "warrior", "mage"): range(950, 1301, 50),
    ("mage", "mage", "priest"): range(900, 1251, 50),
    ("mage", "mage", "mage"): range(700, 1051, 50),
}


def _train_and_test(
    battle: Battle, learner: Learner, episodes: int, seeds: Sequence[int]
) -> pd.DataFrame:
    runs = train_many(battle, learner, episodes=episodes, seeds=seeds, progress=False)
    tests = evaluate_many(battle, runs, details=True, progress=False)
    return tests.assign(uniqueness=uniqueness(battle, tests))


def _script_win_rate(battle: Battle, name: str) -> float:
    return float(Experiment(battle).test(name, 5000)["won"])


def ablation(seeds: Sequence[int], most: int | None, progress: bool) -> pd.DataFrame:
    remedies = tomllib.loads((bundled("data") / "rpg" / "remedies.toml").read_text("utf-8-sig"))
    sizes = range(len(remedies) + 1)[: None if most is None else most + 1]
    choices = [chosen for size in sizes for chosen in itertools.combinations(remedies, size)]
    frames = []
    with Progress(len(choices), "combinations", progress) as bar:
        for chosen in choices:
            made = arguments_for({n: v for name in chosen for n, v in remedies[name].items()})
            tests = _train_and_test(made["battle"], made["learner"], 1000, seeds)
            labels: dict[str, Any] = {"remedies": " + ".join(chosen) or "none"}
            labels |= {name: name in chosen for name in remedies}
            labels["random"] = _script_win_rate(made["battle"], "random")
            wasted = tests.filter(like=": no MP").sum(axis=1)
            results = tests[["won", "uniqueness"]].assign(without_mp=wasted).round(4).reset_index()
            frames.append(results.assign(**labels)[[*labels, *results]])
            bar.advance(1)
    return pd.concat(frames, ignore_index=True)


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """A line for each combination of an ablation."""
    return pd.DataFrame(
        {
            "remedies": name,
            "mean win rate": f"{rows.won.mean():.0%}",
            "perfect seeds": f"{stats.share(rows.won >= PERFECT):.0%}",
            "uniqueness": f"{rows.uniqueness.mean():.0%}",
            "random play wins": f"{rows.random.mean():.0%}",
        }
        for name, rows in results.groupby("remedies", sort=False)
    )


def repair(seeds: Sequence[int]) -> pd.DataFrame:
    """The recommended learner beside the scripts: with the study's budget, on the ten parties,
    and against tougher bosses. A row for each seed."""
    cases = [("short", Battle.party, 900, 1000, seeds)]
    cases += [("parties", party, 900, 20_000, seeds[:20]) for party in PARTIES]
    cases += [("curves", p, hp, 20_000, seeds[:10]) for p, hps in _CURVES.items() for hp in hps]
    return pd.concat([repair_case(*case) for case in cases], ignore_index=True)


def repair_case(
    test: str, party: Sequence[str], hp: int, battles: int, seeds: Sequence[int]
) -> pd.DataFrame:
    """The rows of `repair` for one party against one boss."""
    battle, learner = recommended(party, boss_hp=hp)
    labels: dict[str, Any] = {
        "test": test,
        "party": ", ".join(party),
        "boss_hp": hp,
        "battles": battles,
    }
    labels |= {name: _script_win_rate(battle, name) for name in (*SCRIPTS, "random")}
    results = _train_and_test(battle, learner, battles, seeds)[["won", "uniqueness"]].round(4)
    return results.reset_index().assign(**labels)[[*labels, "seed", *results]]
