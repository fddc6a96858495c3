"""The RPG study's sections of the report that `rlnotes reproduce` writes."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from rlnotes import plots, stats
from rlnotes._util.pages import Origin, Plot, Section, Table
from rlnotes._util.validation import settings_of
from rlnotes.studies.kikuma.readings import FROZEN, OF_STUDY
from rlnotes.studies.kikuma.study import Study
from rlnotes.studies.kikuma.trials import TEST_BATTLES, TRAINING_BATTLES, reported
from rlnotes.studies.verdicts import explained

_TITLES = {
    "Figure 1": "Reward in training",
    "Figure 2": "Reward in testing, beside the aggressive script",
    "Figure 3": "The same tables, tested again",
    "Figure 4": "Reward in testing with other parties",
    "Table 1": "The fighters' stats",
    "Table 2": "The fighters' skills",
    "Table 3": "What each skill does",
    "Table 4": "Win rates in three trials",
    "Table 5": "Win rates in further tests",
    "Table 6": "The other parties, and their win rates",
}
_SHOWN = {4: ["player", "trial"], 5: ["trial", "test"], 6: ["party", "trial"]}


def options_of(study: Study) -> dict[str, object]:
    def values(settings: Any) -> dict[str, object]:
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


def _origin(label: str, notebook: str = "09") -> Origin:
    return Origin("Kikuma", label, _TITLES[label], notebook)


def _fighters(study: Study) -> Section:
    tables = []
    for number in (1, 2, 3):
        data, origin = study.table(number), _origin(f"Table {number}", "08")
        shown = data.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else cell)
        shown.columns = [
            n.upper() if n in ("hp", "mp") else n.replace("_", " ") for n in shown.columns
        ]
        tables.append(Table(f"rpg-table-{number}", origin.title, data, shown, origin))
    return Section("fighters", tables)


def _experiment(part: str, table: int, *figures: int) -> Callable[[Study], Section]:
    def run(study: Study) -> Section:
        data, origin = study.table(table), _origin(f"Table {table}")
        shown = data[_SHOWN[table]].assign(
            reported=data.reported.map("{:.1%}".format),
            measured=[
                f"{row.measured:.1%} ({row.low:.1%} to {row.high:.1%})" for row in data.itertuples()
            ],
            reward=data.reward.map("{:,.0f}".format),
        )
        title = f"{origin.title}: reported, and measured with a 95% interval and the mean reward"
        drawn = []
        for number in figures:
            battles = study.figure(number)
            figure = plots.study_figure(number, battles)
            drawn.append(Plot(f"rpg-figure-{number}", figure, battles, _origin(f"Figure {number}")))
        return Section(part, [Table(f"rpg-table-{table}", title, data, shown, origin)], drawn)

    return run


def _on_every_seed(study: Study, name: str, lead: str = "") -> tuple[Table, Plot]:
    parties, marks = dict[str, pd.DataFrame](), dict[str, list[float]]()
    for entry in reported(4) + reported(6):
        if entry.player == "learner":
            party = study._battle_of(entry).party
            parties[", ".join(party)] = study.by_seed(party)
            marks.setdefault(", ".join(party), []).append(entry.reported)
    figure = plots.seed_histograms(
        {name: seeds.won for name, seeds in parties.items()}, marks, lead=lead
    )
    shown = pd.DataFrame(
        {
            "party": name,
            "learner wins": _percent(stats.mean(seeds.won, within=stats.SHARE)),
            "failed tables": _percent(stats.share(seeds.kind == "failed")),
            "perfect tables": _percent(stats.share(seeds.kind == "perfect")),
            "aggressive wins": f"{seeds.aggressive_won.mean():.1%}",
            "random wins": f"{seeds.random_won.mean():.1%}",
        }
        for name, seeds in parties.items()
    )
    data = pd.concat(parties, names=["party"]).reset_index()
    title = f"{lead}The learner on {len(study.seeds)} seeds"
    return Table(name, title, data, shown), Plot(name, figure, None)


def _many_seeds(study: Study) -> Section:
    seeds, plot = _on_every_seed(study, "rpg-seeds")
    chances = study.chance_of_trials().reset_index()
    readable = chances[["party", "outcome"]].assign(
        chance=[_percent(stats.Estimate(*row)) for row in chances[["value", "low", "high"]].values]
    )
    likely = Table("rpg-chances", "How likely the reported trials are", chances, readable)
    return Section("many-seeds", [seeds, likely], [plot])


def _percent(estimate: stats.Estimate) -> str:
    return format(estimate, ".1%").replace("95% interval ", "")


def _claims(study: Study) -> Section:
    data = study.claims().reset_index()
    shown = explained(data).assign(verdict=data.verdict + ": " + data.measured)
    return Section("claims", [Table("rpg-claims", "The RPG study's claims", data, shown)])


def frozen_test(default: Study, frozen: Study) -> Section:
    """The verdicts under the preset, beside those of the default reading."""
    usual, theirs = default.claims().reset_index(), frozen.claims().reset_index()
    data = theirs.assign(default_verdict=usual.verdict, default_measured=usual.measured)
    shown = explained(theirs.assign(note=""))
    for name, claims in (("default", usual), ("frozen test (fitted)", theirs)):
        shown[name] = claims.verdict + ": " + claims.measured
    title = "The claims under our default reading, and under one that was fitted after the fact"
    seeds, plot = _on_every_seed(frozen, "rpg-frozen-seeds", "With a frozen test, as fitted. ")
    return Section(FROZEN, [Table("rpg-frozen-claims", title, data, shown), seeds], [plot])


PARTS: dict[str, Callable[[Study], Section]] = {
    "claims": _claims,
    "fighters": _fighters,
    "experiment-1": _experiment("experiment-1", 4, 1, 2),
    "experiment-2": _experiment("experiment-2", 5, 3),
    "experiment-3": _experiment("experiment-3", 6, 4),
    "many-seeds": _many_seeds,
}
