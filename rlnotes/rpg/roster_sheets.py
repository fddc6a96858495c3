"""Reads a roster from a workbook or a folder of CSV files. docs/roster.md gives the format."""

import dataclasses
import functools
import os
import re
import typing
from pathlib import Path
from typing import Annotated, Any

from rlnotes._util.cells import Names, SheetRow, folded, lookup
from rlnotes._util.files import bundled
from rlnotes._util.spreadsheet import Spreadsheet, open_spreadsheet, sheets_of
from rlnotes._util.validation import InputError, number, whole
from rlnotes.rpg.roster import (
    ATTACK,
    MAX_PARTY,
    SCALED,
    BossMove,
    Coefficients,
    Profile,
    Roster,
    Skill,
    Status,
    Target,
)
from rlnotes.rpg.rules.combat import Effect

FORMAT_VERSION = 3
MAX_NAME, MAX_SKILLS = 100, 200

Stat = Annotated[float, number(0, 1_000_000_000)]
Hp = Annotated[float, number(1, 1_000_000_000)]
Positive = Annotated[float, number(0, 1_000_000, above=True)]
Portion = Annotated[float, number(0, 1, note="such as 40%")]
Factor = Annotated[float, number(0, 20, note="such as 1.5 or 150%")]
Count = Annotated[int, whole(0, 10_000)]

_STATS = ("hp", "mp", "attack", "magic", "defence", "magic_defence")
_CHANCES = {"hit": 1, "evade": 0, "critical": 0}  # as they are if left empty
_EXTRAS = ("speed", *_CHANCES, "regeneration", "starts_with")
_TOTAL_WORDS = {"total", "totals", "sum", "average", "mean", "合計", "平均"}
_HEROES = tuple(f"hero_{place + 1}" for place in range(MAX_PARTY))
# Each sheet's columns: those that it must have, and those that it may. The first five are needed.
SHEETS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "settings": (("setting", "value"), ()),
    "skills": (
        ("skill", "effect", "power", "mp", "targets"),
        ("amount", "flat_amount", "hit", "element", "status", "status_chance"),
    ),
    "jobs": (("job", *_STATS, "skills"), _EXTRAS),
    "bosses": (("boss", *_STATS), (*_EXTRAS, "turns", "extra_turn")),
    "boss_moves": (("boss", "hp_from", "hp_to", "skill", "weight", "target", "once"), ()),
    "statuses": (("status", "turns"), (*SCALED, "element", "hp_per_turn", "skips_turn")),
    "affinities": (("fighter", "against", "multiplier"), ()),
    "items": (("skill", "count"), ()),
    "parties": (("party", _HEROES[0]), _HEROES[1:]),
}
NEEDED = tuple(SHEETS)[:5]
_EFFECTS = [effect.name.lower() for effect in Effect]
_HOSTILE, _SHARES = _EFFECTS[:3], ("heal", "revive", "restore_mp")
_SETTINGS = {"stat_weight": Stat, "defence_weight": Stat, "spread": Portion}
_SETTINGS |= {"critical_damage": Factor, "speed_spread": Portion}


def load_roster(source: str | os.PathLike[str] | Roster | None) -> Roster:
    """The roster in a workbook or a folder, or the study's. The files are read afresh each time."""
    if isinstance(source, Roster):  # already read, for a run that must not see later edits
        return source
    if not isinstance(source, str | os.PathLike | None):
        raise TypeError(f"roster must be the path of a workbook or a folder, not {source!r}.")
    named = None if source is None else os.fspath(source)
    path = bundled("data") / "rpg" / "roster" if source is None else Path(source).expanduser()
    return dataclasses.replace(_parse(open_spreadsheet(path)), source=named)


@functools.lru_cache(maxsize=16)
def _parse(spreadsheet: Spreadsheet) -> Roster:
    sheets = sheets_of(spreadsheet, SHEETS, NEEDED)
    version, settings = _settings(sheets["settings"])
    status_rows = _named(sheets["statuses"], "status")
    skill_rows, elements = _named(sheets["skills"], "skill"), dict[str, str]()
    status_names, skill_names = Names(status_rows), Names(skill_rows)
    skills = {name: _skill(name, row, status_names, elements) for name, row in skill_rows.items()}
    moves_known, element_names = Names([ATTACK.name, *skills]), Names(elements.values())
    harmful = {skill.status for skill in skills.values() if skill.effect in _HOSTILE}
    statuses = {
        name: _status(row, name in harmful, element_names) for name, row in status_rows.items()
    }
    items = {
        row.choice("skill", skill_names): row.amount("count", Count)
        for row in _named(sheets["items"], "skill").values()
    }
    jobs = {
        name: _fighter(name, row, _job_skills(row, moves_known, skills, items), status_names)
        for name, row in _named(sheets["jobs"], "job").items()
    }
    bosses, job_names = {}, Names(jobs)
    for name, row in _named(sheets["bosses"], "boss").items():
        if lookup(name, job_names) or lookup(re.sub(r" \d$", "", name), job_names):
            raise row.error("boss", f"{name!r} is also a hero's name. Give the boss another.")
        bosses[name] = _fighter(name, row, (), status_names)
    moves: dict[str, list[BossMove]] = {name: [] for name in bosses}
    boss_names = Names(bosses)
    for row in sheets["boss_moves"]:
        boss = row.choice("boss", boss_names)
        skill = skills.get(row.choice("skill", moves_known), ATTACK)
        moves[boss].append(_boss_move(row, skill))
    for name in bosses:
        _check_covered(sheets["boss_moves"][0].sheet, name, moves[name])

    affinities = _affinities(
        sheets["affinities"], Names([*jobs, *bosses]), Names([*element_names, *statuses])
    )
    parties = {
        name: tuple(row.choice(c, job_names) for c in _HEROES if row.cells[c] or c == _HEROES[0])
        for name, row in _named(sheets["parties"], "party").items()
    }
    cells = {name: [row.cells for row in rows] for name, rows in sheets.items()}
    once_flat = frozenset(
        name for name, row in skill_rows.items() if version < 3 and not row.cells["flat_amount"]
    )
    return Roster(
        settings,
        skills,
        statuses,
        items,
        jobs,
        bosses,
        moves,
        affinities,
        parties,
        cells,
        once_flat,
    )


def _affinities(
    rows: list[SheetRow], fighters: Names, kinds: Names
) -> dict[tuple[str, str], float]:
    """The multiplier for each pair of a fighter and an element or status."""
    affinities: dict[tuple[str, str], float] = {}
    for row in rows:
        if not kinds:
            raise row.error("against", "No skill has an element or a status. Give one that first.")
        pair = row.choice("fighter", fighters), row.choice("against", kinds)
        if pair in affinities:
            raise row.error("against", "An earlier row has this pair too. Keep one of them.")
        affinities[pair] = row.multiplier("multiplier", Factor)
    return affinities


def _named(rows: list[SheetRow], column: str) -> dict[str, SheetRow]:
    """The rows by the name in one column, which must differ from row to row."""
    seen: dict[str, SheetRow] = {}
    for row in rows:
        name = row.text(column)
        if len(name) > MAX_NAME:
            raise row.error(column, f"A name may have {MAX_NAME} characters. Shorten it.")
        if folded(name).rstrip(":") in _TOTAL_WORDS:
            raise row.error(column, f"{name!r} looks like a sum of the rows. Remove or rename it.")
        if (first := seen.setdefault(folded(name), row)) is not row:
            raise row.error(column, f"Row {first.line} has this name too. Rename one of them.")
    return {row.text(column): row for row in rows}


def _settings(rows: list[SheetRow]) -> tuple[int, Coefficients]:
    """The roster's format version, and its coefficients."""
    named = _named(rows, "setting")
    name = lookup("format_version", named)
    version = named[name].number("value", Annotated[int, whole(1, 1_000_000)]) if name else 1
    if name and version > FORMAT_VERSION:
        problem = f"This rlnotes reads roster formats 1 to {FORMAT_VERSION}. Upgrade it."
        raise named[name].error("value", problem)
    given: dict[str, Any] = {}
    for row in rows:
        name = row.choice("setting", ["format_version", "encoding", "power_on_stat", *_SETTINGS])
        if name in _SETTINGS:
            read = row.number if _SETTINGS[name] is Portion else row.multiplier
            given[name] = read("value", _SETTINGS[name])
        elif name == "power_on_stat":
            given[name] = row.flag("value")
    return version, Coefficients(**given)


def _status(row: SheetRow, harmful: bool, elements: Names) -> Status:
    element = row.cells["element"]
    if element and not (elements and row.cells["damage_taken"]):
        raise row.error("element", "It needs a damage_taken, and a skill that has this element.")
    return Status(
        turns=row.amount("turns", Annotated[int, whole(1, 10_000)]),
        harmful=harmful,
        element=element and row.choice("element", elements),
        skips_turn=row.flag("skips_turn"),
        hp_per_turn=row.number(
            "hp_per_turn", Annotated[float, number(-1, 1, note="such as -5%")], 0
        ),
        **{stat: row.multiplier(stat, Factor, 1) for stat in SCALED},
    )


def _skill(name: str, row: SheetRow, statuses: Names, elements: dict[str, str]) -> Skill:
    """`elements` collects each element's first spelling, by its folded name."""
    if lookup(name, [ATTACK.name, "no MP"]):
        raise row.error("skill", f"The name {name!r} is built in. Choose another.")
    effect, cells = row.choice("effect", _EFFECTS), row.cells
    hurts, has_power = effect in _HOSTILE[:2], effect not in ("afflict", "aid", "cure")
    for column, applies in (
        ("power", has_power),
        ("amount", hurts or effect in _SHARES),
        ("element", hurts),
        ("status_chance", bool(cells["status"])),
    ):
        if not applies and cells[column] not in ("", "0"):
            raise row.error(column, f"It does nothing for this {effect} skill. Leave it empty.")
    if cells["amount"].endswith("%") and effect in _SHARES:
        raise row.error("amount", "This column holds points. Put a share in the column power.")
    amount, power = row.amount("amount", Stat, 0), 0.0
    if row.flag("flat_amount") and not (hurts and amount):
        raise row.error("flat_amount", "It is for damage with an amount. Leave it empty.")
    if has_power:
        kind: object = Stat
        if effect in (*_SHARES, "guard"):
            kind = Portion
        elif effect == "buff":
            kind = Factor
        read = row.number if effect in _SHARES else row.multiplier
        power = read("power", kind, 0 if amount else None)
    if lookup(element := cells["element"], statuses):
        raise row.error("element", f"{element!r} is also a status. Rename one of them.")
    status = ""
    if cells["status"] or effect in ("afflict", "aid"):
        if not statuses:
            raise row.error("status", "This needs a status from the statuses sheet. Add one there.")
        status = row.choice("status", statuses)
    aims = () if effect in (*_HOSTILE, "revive") else ("self", *typing.get_args(Target))
    return Skill(
        name,
        effect,
        power,
        mp=row.amount("mp", Stat, 0),
        targets=row.choice("targets", ["one", "all", *aims], cells["targets"] or "one"),
        amount=amount,
        flat_amount=row.flag("flat_amount"),
        hit=row.number("hit", Portion, 1),
        element=elements.setdefault(folded(element), element) if element else "",
        status=status,
        status_chance=row.number("status_chance", Portion, 1),
    )


def _job_skills(
    row: SheetRow, known: Names, skills: dict[str, Skill], items: dict[str, int]
) -> tuple[Skill, ...]:
    names = row.choices("skills", known)
    names = [name for name in dict.fromkeys([*names, *items]) if name != ATTACK.name]
    if len(names) > MAX_SKILLS:
        raise row.error("skills", f"A job may have {MAX_SKILLS} skills and items in all.")
    return tuple(skills[name] for name in names)


def _fighter(name: str, row: SheetRow, skills: tuple[Skill, ...], statuses: Names) -> Profile:
    stats: Any = {stat: row.amount(stat, Stat, fractional=True) for stat in _STATS[2:]}
    stats |= {"hp": row.amount("hp", Hp), "mp": row.amount("mp", Stat)}
    stats |= {"speed": row.amount("speed", Stat, 0, fractional=True)}
    stats |= {"regeneration": row.amount("regeneration", Stat, 0)}
    stats |= {stat: row.number(stat, Portion, usual) for stat, usual in _CHANCES.items()}
    stats |= {"turns": 1, "extra_turn": 0.0}
    if "turns" in row.cells:  # a boss
        stats["turns"] = row.amount("turns", Annotated[int, whole(1, 8)], 1)
        stats["extra_turn"] = row.number("extra_turn", Portion, 0)
    if row.cells["starts_with"] and not statuses:
        raise row.error("starts_with", "This needs a status from the statuses sheet.")
    return Profile(name, skills, starts_with=tuple(row.choices("starts_with", statuses)), **stats)


def _boss_move(row: SheetRow, skill: Skill) -> BossMove:
    hp_from, hp_to = row.number("hp_from", Portion), row.number("hp_to", Portion)
    if hp_from >= hp_to:
        raise row.error("hp_to", "It must be above hp_from.")
    if skill.effect == "revive":
        raise row.error("skill", "A boss fights alone, so it has nobody to revive.")
    return BossMove(
        hp_from,
        hp_to,
        skill,
        weight=row.number("weight", Positive, 1 if row.flag("once") else None),
        target=row.choice("target", typing.get_args(Target)),
        once=row.flag("once"),
    )


def _check_covered(sheet: str, boss: str, moves: list[BossMove]) -> None:
    """Refuse a boss that would have no move at some share of its HP."""
    covered = 0.0
    for move in sorted(moves, key=lambda move: move.hp_from):
        if not move.once and move.hp_from <= covered:
            covered = max(covered, move.hp_to)
    if covered < 1:
        raise InputError(
            f"{sheet} gives {boss!r} nothing to do just above {covered:.0%} HP. "
            "Cover 0% to 100% with moves that are not marked once."
        )
