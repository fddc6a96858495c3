"""The parts of the King of Thule thesis."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from rlnotes import plots
from rlnotes._support.checks import settings_of, unknown
from rlnotes._support.pages import Plot, Section, Table
from rlnotes.studies.hyrkas.study import Study
from rlnotes.template.ai import Options
from rlnotes.thule import KingOfThule
from rlnotes.thule.settings import numbers_of, standard_rules

PREFIX = "thule."
REPEATS = 20
_OF_GAME = [name for name in settings_of(KingOfThule) if name not in ("rules", "opponent")]


def study_under(readings: dict[str, Any], seeds: Sequence[int]) -> Study:
    def those(names: Any) -> dict[str, Any]:
        return {name: readings[PREFIX + name] for name in names if PREFIX + name in readings}

    known = [
        PREFIX + name for name in (*_OF_GAME, *settings_of(Options), *standard_rules(), "turn")
    ]
    for name in readings:
        if name not in known:
            raise ValueError(unknown("reading", name, known))
    game = KingOfThule(rules=those(standard_rules()), **those(_OF_GAME))
    options = those(settings_of(Options))
    return Study(
        game=game, options=options, seeds=seeds[:REPEATS], progress=False, **those(["turn"])
    )


def options_of(study: Study) -> dict[str, Any]:
    game = {name: getattr(study.game, name) for name in _OF_GAME} | {
        "rules": numbers_of(study.game)
    }
    fitted = study._account("fitted")
    return {
        "game": game,
        "learner": study.options,
        "turn": study.turn,
        "seeds": study.seeds,
        "fitted": {"leaders": fitted.game.leaders, "detail": fitted.game.detail}
        | {"training": fitted.training, "play": fitted.play},
    }


def _table(study: Study, number: int, title: str) -> Table:
    data = study.table(number)
    shown = study.table(number, wide=True).reset_index()
    return Table(f"thule-table-{number}", f"Table {number}. {title}", data, shown)


def _plot(name: str, data: pd.DataFrame, own_data: bool = False) -> Plot:
    figure = plots.thesis_figure(name, data)
    return Plot(f"thule-{name.replace(' ', '-')}", figure, data if own_data else None)


def _claims(study: Study) -> Section:
    data = study.claims()
    shown = data[data.account == "split"][["id", "claim", "tag", "verdict", "measured", "holds_if"]]
    for account in ("play only", "fitted"):
        rows = data[data.account == account]
        shown[account] = (rows.verdict + ": " + rows.measured).to_numpy()
    return Section("thule-claims", [Table("thule-claims", "The claims and verdicts", data, shown)])


def _tables(study: Study) -> Section:
    titles = "Sizes, and win rates", "Correlations with the result", "The winners' commands"
    tables = [_table(study, number, title) for number, title in enumerate(titles, 4)]
    drawn = [_plot("growth", study.growth(), own_data=True), _plot("wins", tables[0].data)]
    drawn += [_plot("table 5", tables[1].data), _plot("table 6", tables[2].data)]
    return Section("thule-tables", tables, drawn)


def _signs(study: Study) -> Section:
    data = study.signs()
    return Section("thule-signs", [Table("thule-signs", "", data, None)], [_plot("signs", data)])


def _games(study: Study) -> Section:
    tables = [Table(f"thule-{name}", "", data, None) for name, data in study._records().items()]
    return Section("thule-games", tables)


PARTS: dict[str, Callable[[Study], Section]] = {
    "thule-claims": _claims,
    "thule-tables": _tables,
    "thule-signs": _signs,
    "thule-games": _games,
}
