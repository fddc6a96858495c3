"""Writes the balance report."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import rlnotes
from rlnotes import plots
from rlnotes._util.folders import Folder
from rlnotes._util.pages import Plot, Section, Table, files_of, inline, page
from rlnotes._util.validation import InputError
from rlnotes.designer.findings import PLAYERS, percent
from rlnotes.designer.matchups import BEST, RULES, SCRIPT, TEST_BATTLES
from rlnotes.designer.policy_files import as_json
from rlnotes.rpg.roster import Roster

if TYPE_CHECKING:
    from rlnotes.designer.balance import Balance

_PANELS = 15  # parties in one figure
_STYLES = {
    **dict.fromkeys(["timed_out", "hp_left", "mp_left", "any_death", "boss_hp_lowest"], ".0%"),
    **dict.fromkeys(["won", "won_other", "low", "high"], ".1%"),
    **dict.fromkeys(["rounds", "rounds_other", "first_death_round", "uses"], ".1f"),
    **dict.fromkeys(["boss_hp", "reach", "reach_without"], ",.0f"),
    **dict.fromkeys(["deaths", "needed_heals", "wasted_heals", "uses_at_real_hp"], ".1f"),
    "share": ".1%",
    "ratio": ".2f",
    "change": "+.1%",
}


def open_folder(folder: str | os.PathLike[str], balance: Balance, other: Balance | None) -> Folder:
    """Refuses, before any long work, what would fail after it."""
    if other is not None:
        balance._check_comparable(other)
    if (Path(folder).expanduser() / "boss_moves.csv").exists():
        raise InputError(f"{folder} holds a roster. Write the report to a folder of its own.")
    return Folder(Path(folder), "record.json")


def _table(name: str, title: str, data: pd.DataFrame, shown: pd.DataFrame | None = None) -> Table:
    """A table whose CSV file holds `data`, and whose page shows `shown` or else all of it."""
    text = (data if shown is None else shown).astype(object)
    for column in set(text) & set(_STYLES):
        text[column] = ["" if pd.isna(x) else format(x, _STYLES[str(column)]) for x in text[column]]
    if "low" in text:
        text.insert(list(text).index("low"), "95% interval", text.low + " to " + text.high)
    text = text.drop(columns=["low", "high"], errors="ignore")
    return Table(name, title, data, text.rename(columns=lambda name: name.replace("_", " ")))


def _flattened(value: object, path: tuple[str, ...] = ()) -> dict[str, str]:
    """Each value in a roster as text, under a name such as "jobs: mage: hp"."""
    if dataclasses.is_dataclass(value):
        value = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    elif isinstance(value, list):
        value = {f"row {number}": item for number, item in enumerate(value, 1)}
    elif isinstance(value, tuple):  # of skills, or of names
        value = ", ".join(str(getattr(item, "name", item)) for item in value)
    if not isinstance(value, dict):
        return {": ".join(path): f"{value:g}" if type(value) is float else str(value)}
    found: dict[str, str] = {}
    for key, item in value.items():
        name = " against ".join(key) if isinstance(key, tuple) else key
        found |= _flattened(getattr(item, "name", item) if key == "skill" else item, (*path, name))
    return found


def _changes(first: Roster, second: Roster) -> pd.DataFrame:
    one, two = _flattened(first), _flattened(second)
    rows = [(k, one.get(k, ""), two.get(k, "")) for k in one | two if one.get(k) != two.get(k)]
    return pd.DataFrame(rows, columns=["entry", "first", "second"])


def _fighters(balance: Balance) -> pd.DataFrame:
    """The roster's jobs and bosses as they were read, without the columns that are empty."""
    sheets = balance.sheets()
    frame = pd.concat({"hero": sheets["jobs"], "boss": sheets["bosses"]}, names=["side", "fighter"])
    frame = frame.fillna("").swaplevel()
    return frame.loc[:, (frame != "").any()].reset_index()


def _best_play(balance: Balance, fight: dict[Hashable, Any]) -> dict[str, object]:
    """How a fight's best player plays."""
    battle, matchup = balance._fight(fight["party"], fight["boss"])
    heroes = []
    for job in dict.fromkeys(battle.party):
        own = [m for j, m in zip(battle.party, matchup.moves.values(), strict=True) if j == job]
        moves = pd.DataFrame(own).mean().sort_values(ascending=False, kind="stable")
        counts = ", ".join(f"{name} {count:.1f}" for name, count in moves.items() if count >= 0.05)
        heroes.append({"name": job, "rules": matchup.rules.lines_of(job), "moves": counts})
    rules_won = next(row["won"] for row in matchup.players if row["player"] == RULES)
    which = matchup.players[-1]["which"]
    return {
        "won": percent(matchup.won),
        "which": which,
        "rules_won": percent(rules_won),
        "heroes": heroes,
    }


def write(balance: Balance, other: Balance | None, folder: Folder) -> Path:
    parties, curves, one_move = balance.parties(), balance.curves(), balance.one_move()
    fights = list(balance._fights)
    files = {}
    for number, (boss, party) in enumerate(fights, 1):
        battle, matchup = balance._fight(party, boss)
        files[f"policy-{number}.json"] = as_json(*balance.learned(party, boss))
        files[f"rules-{number}.json"] = as_json(battle, matchup.rules)
    names = list(folder.places(files).values())
    policies = pd.DataFrame(fights, columns=["boss", "party"])
    policies["heroes"] = [", ".join(balance._parties[p]) for p in policies.party]
    policies["file"], policies["rules"] = names[::2], names[1::2]

    figures: list[Plot] = []
    theirs = None if other is None else other.curves()
    for _, rows in curves.groupby("boss", sort=False):
        names = list(rows.party.unique())
        for first in range(0, len(names), _PANELS):
            some = rows[rows.party.isin(names[first : first + _PANELS])]
            figures.append(Plot(f"curves-{len(figures) + 1}", plots.balance(some, theirs), None))
    best_one_move = one_move[one_move.won > 0].sort_values("won", ascending=False, kind="stable")
    best_one_move = best_one_move.drop_duplicates(["boss", "party"]).sort_index()
    files_only = [Table("curves", "", curves, None), Table("seeds", "", balance.by_seed(), None)]
    named = parties.player + parties.which.map(lambda which: which and f" ({which})")
    readable = parties.assign(player=named).drop(columns=["boss_hp", "which", "any_death"])
    sections = [
        Section("fighters", [_table("fighters", "", _fighters(balance))]),
        Section("parties", [_table("parties", "", parties, readable)]),
        Section("curves", files_only, figures),
        Section("jobs", [_table("jobs", "", balance.jobs())]),
        Section("skills", [_table("skills", "", balance.skills())]),
        Section("one-move", [_table("one-move", "", one_move, best_one_move)]),
        Section("policies", [_table("policies", "", policies)]),
    ]
    if other is not None:
        changes = _table("changes", "What differs", _changes(balance._roster, other._roster))
        effect = _table("comparison", "What that does", balance.compare(other))
        sections.insert(0, Section("comparison", [changes, effect]))
    for section in sections:
        files |= files_of(section, marked=True)
    record = {
        "versions": {"rlnotes": rlnotes.__version__},
        "roster": balance.name,
        "compared_with": None if other is None else other.name,
        "battles": balance.battles,
        "seeds": balance.seeds,
        "max_rounds": balance._fights[fights[0]].max_rounds,
        "test_battles": TEST_BATTLES,
    }
    members = policies[["boss", "party", "heroes"]].copy()
    for player, heading in ((SCRIPT, "script wins"), (BEST, "best wins")):
        members[heading] = list(map(percent, parties.won[parties.player == player]))
    facts = record | {
        "findings": balance.findings(),
        "players": PLAYERS,
        "members": members if members.boss.nunique() > 1 else members.drop(columns="boss"),
        "pictures": [inline(plot.figure) for plot in figures],
        "fights": [row | _best_play(balance, row) for row in policies.to_dict("records")],
        "places": folder.places(files),
    }
    files["report.html"] = page("balance.html", sections, files, facts)
    folder.write(files, record)
    return folder.path / folder.diverted.get("report.html", "report.html")
