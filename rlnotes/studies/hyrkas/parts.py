"""The parts of the King of Thule thesis."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from rlnotes import plots
from rlnotes._util.pages import Origin, Plot, Section, Table
from rlnotes._util.validation import InputError, settings_of, unknown
from rlnotes.studies.hyrkas.drawings import DRAWINGS
from rlnotes.studies.hyrkas.search import fitted_setting
from rlnotes.studies.hyrkas.study import Study
from rlnotes.studies.verdicts import explained
from rlnotes.template.ai import Options
from rlnotes.thule import KingOfThule
from rlnotes.thule.settings import standard_rules

PREFIX = "thule."
REPEATS = 20
_GAME_SETTINGS = [name for name in settings_of(KingOfThule) if name not in ("rules", "opponent")]
_OURS = ": reported, and on our three accounts with 95% intervals"
_TABLES = {
    1: ("Kinds of environment", "01", ", in our words"),
    2: ("The actions", "04", ", in our words"),
    3: ("The sub-states", "05", ", in our words"),
    4: ("Games, states and actions tried", "06", _OURS),
    5: ("Correlations with the result", "06", _OURS),
    6: ("The winners' commands", "06", _OURS),
}


def study_under(readings: dict[str, Any], seeds: Sequence[int]) -> Study:
    """The study with the readings that were given on the command line, each named with `PREFIX`."""

    def given(names: Iterable[str]) -> dict[str, Any]:
        return {name: readings[PREFIX + name] for name in names if PREFIX + name in readings}

    known = [
        PREFIX + name
        for name in (*_GAME_SETTINGS, *settings_of(Options), *standard_rules(), "turn")
    ]
    for name in readings:
        if name not in known:
            raise InputError(unknown("reading", name, known))
    game = KingOfThule(rules=given(standard_rules()), **given(_GAME_SETTINGS))
    options = given(settings_of(Options))
    return Study(
        game=game, options=options, seeds=seeds[:REPEATS], progress=False, **given(["turn"])
    )


def options_of(study: Study) -> dict[str, object]:
    """All that the study's results depend on, for the report."""
    game = {name: getattr(study.game, name) for name in _GAME_SETTINGS} | {
        "rules": study.game.rule_numbers
    }
    return {
        "game": game,
        "learner": study.options,
        "turn": study.turn,
        "seeds": study.seeds,
        "fitted": fitted_setting(),
    }


def _origin(label: str, title: str, notebook: str) -> Origin:
    return Origin("Hyrkäs", label, title, notebook)


def _table(study: Study, number: int) -> Table:
    title, notebook, more = _TABLES[number]
    data, origin = study.table(number), _origin(f"Table {number}", title, notebook)
    shown = study.table(number, wide=True).rename_axis("").reset_index() if number > 3 else data
    return Table(f"thule-table-{number}", title + more, data, shown, origin, measured=number > 3)


def _plot(name: str, data: pd.DataFrame, own_data: bool = False) -> Plot:
    figure = plots.thesis_figure(name, data)
    return Plot(f"thule-{name.replace(' ', '-')}", figure, data if own_data else None)


def _claims(study: Study) -> Section:
    data = study.claims()
    shown = explained(data[data.account == "split"])
    shown.insert(2, "tag", data.tag)
    for account, rows in data.groupby("account", sort=False):
        shown[account] = (rows.verdict + ": " + rows.measured).to_numpy()
    title = "The King of Thule thesis's claims, on three accounts"
    return Section("thule-claims", [Table("thule-claims", title, data, shown)])


def _described(study: Study) -> Section:
    drawn = [
        Plot(
            f"thule-figure-{n}", study.drawing(n), None, _origin(f"Figure {n}", d.title, d.notebook)
        )
        for n, d in DRAWINGS.items()
    ]
    return Section("thule-drawings", [_table(study, number) for number in (1, 2, 3)], drawn)


def _tables(study: Study) -> Section:
    tables = [_table(study, number) for number in (4, 5, 6)]
    drawn = [_plot("growth", study.growth(), own_data=True), _plot("wins", tables[0].data)]
    drawn += [_plot("table 5", tables[1].data), _plot("table 6", tables[2].data)]
    return Section("thule-tables", tables, drawn)


def _signs(study: Study) -> Section:
    frames = {"thule-signs": study.signs(), "thule-players": study.signs(vary="players")}
    tables = [Table(name, "", data, None) for name, data in frames.items()]
    drawn = [Plot(t.name, plots.thesis_figure("signs", t.data), None) for t in tables]
    return Section("thule-signs", tables, drawn)


def _games(study: Study) -> Section:
    tables = [Table(f"thule-{name}", "", data, None) for name, data in study._records().items()]
    return Section("thule-games", tables)


PARTS: dict[str, Callable[[Study], Section]] = {
    "thule-claims": _claims,
    "thule-drawings": _described,
    "thule-tables": _tables,
    "thule-signs": _signs,
    "thule-games": _games,
}
MEASURED = [part for part in PARTS if part != "thule-drawings"]  # which the readings change
