"""The parts of the RPG study."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from rlnotes import plots, stats
from rlnotes._support.checks import settings_of
from rlnotes._support.pages import Plot, Section, Table
from rlnotes.studies.kikuma.readings import OF_STUDY
from rlnotes.studies.kikuma.study import Study
from rlnotes.studies.kikuma.trials import TEST_BATTLES, TRAINING_BATTLES, reported


def options_of(study: Study) -> dict[str, Any]:
    def values(settings: Any) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in settings_of(settings.__class__)}

    learner = values(study.learner)
    if callable(learner["epsilon"]):
        learner["epsilon"] = {"Decay": values(learner["epsilon"])}
    return {
        "battle": values(study.battle) | {"rewards": values(study.battle.rewards)},
        "learner": learner,
        "training_battles": TRAINING_BATTLES,
        "test_battles": TEST_BATTLES,
        **{name: getattr(study, name) for name in OF_STUDY},
    }


def _experiment(part: str, table: int, *figures: int) -> Callable[[Study], Section]:
    def run(study: Study) -> Section:
        data = study.table(table)
        shown = data.drop(columns=["low", "high"]).assign(
            reported=data.reported.map("{:.1%}".format),
            measured=[
                f"{row.measured:.1%} ({row.low:.1%} to {row.high:.1%})" for row in data.itertuples()
            ],
            reward=data.reward.map("{:,.0f}".format),
        )
        title = f"Table {table}. Win rates, reported and measured, and our mean reward a battle"
        drawn = []
        for number in figures:
            battles = study.figure(number)
            drawn.append(Plot(f"rpg-figure-{number}", plots.study_figure(number, battles), battles))
        return Section(part, [Table(f"rpg-table-{table}", title, data, shown)], drawn)

    return run


def _many_seeds(study: Study) -> Section:
    parties = {
        ", ".join(party): study.by_seed(study._with_party(party).party)
        for party in study._parties()
    }
    marks: dict[str, list[float]] = {}
    for entry in reported(4) + reported(6):
        if entry["player"] == "learner":
            marks.setdefault(entry["party"], []).append(entry["reported"])
    figure = plots.seed_histograms({name: seeds.won for name, seeds in parties.items()}, marks)
    shown = pd.DataFrame(
        {
            "party": name,
            "learner wins": _percent(stats.mean(seeds.won)),
            "failed tables": _percent(stats.share(seeds.kind == "failed")),
            "perfect tables": _percent(stats.share(seeds.kind == "perfect")),
            "aggressive wins": f"{seeds.aggressive_won.mean():.1%}",
            "random wins": f"{seeds.random_won.mean():.1%}",
        }
        for name, seeds in parties.items()
    )
    data = pd.concat(parties, names=["party"]).reset_index()
    chances = study.chance_of_trials().reset_index()
    readable = chances[["party", "outcome"]].assign(
        chance=[_percent(stats.Estimate(*row)) for row in chances[["value", "low", "high"]].values]
    )
    tables = [
        Table("rpg-seeds", f"The learner on {len(study.seeds)} seeds", data, shown),
        Table("rpg-chances", "How likely the reported trials are", chances, readable),
    ]
    return Section("many-seeds", tables, [Plot("rpg-seeds", figure, None)])


def _percent(estimate: stats.Estimate) -> str:
    within = stats.Estimate(*(min(max(number, 0.0), 1.0) for number in estimate))
    return format(within, ".1%").replace("95% interval ", "")


def _claims(study: Study) -> Section:
    data = study.claims().reset_index()
    measure = [f"{m}. {n}" if n else m for m, n in zip(data.measure, data.note, strict=True)]
    shown = data.assign(measure=measure)
    shown = shown[["id", "claim", "verdict", "measured", "holds_if", "measure"]]
    return Section("claims", [Table("rpg-claims", "The claims and their verdicts", data, shown)])


PARTS: dict[str, Callable[[Study], Section]] = {
    "claims": _claims,
    "experiment-1": _experiment("experiment-1", 4, 1, 2),
    "experiment-2": _experiment("experiment-2", 5, 3),
    "experiment-3": _experiment("experiment-3", 6, 4),
    "many-seeds": _many_seeds,
}
