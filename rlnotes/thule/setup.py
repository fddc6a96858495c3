"""Lays a game's settings out as the arrays that the rules work on."""

import functools
import tomllib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from rlnotes._support.checks import Share, check, unknown, whole
from rlnotes._support.files import bundled
from rlnotes._support.jit import fields, records, row_type
from rlnotes.thule.board import CORNERS, board
from rlnotes.thule.rules.basics import KINDS, NO_ACTION, NONE, SURRENDER
from rlnotes.thule.rules.realm import Realm
from rlnotes.thule.rules.rounds import FREE_HEXES
from rlnotes.thule.rules.scripts import Script
from rlnotes.thule.rules.senses import COARSE_STATES

if TYPE_CHECKING:
    from rlnotes.thule.game import KingOfThule

_POSITIVE = "speed captain_level hunter_level warrior_level castle_strength invasion_rounds "
_POSITIVE += "minion_price experience_a_level max_rounds"
_COUNTS = "run_speed threat_range search_range volley castle_decay start_villagers start_minions "
_COUNTS += "births forage_coins forage_experience warrior_experience trade_coins"
_LIMITS: dict[str, Any] = {
    **dict.fromkeys(_POSITIVE.split(), Annotated[int, whole(1, 1000)]),
    **dict.fromkeys(_COUNTS.split(), Annotated[int, whole(0, 1000)]),
    **dict.fromkeys(["start_tax", "tax_step"], Annotated[int, whole(0, 10)]),
    **dict.fromkeys(["death_chance", "minion_chance"], Share),
    "forests": Annotated[int, whole(0, FREE_HEXES - 1)],
    "start_diplomacy": Annotated[int, whole(1, 5)],
    "friendly_from": Annotated[int, whole(1, 6)],
}
_NOW = {
    **fields(np.int64, "seed die_1 die_2 layout round_number tax proposal turn winner ending"),
    **fields(np.int64, "logged reason seat own_script leaders detail absent_distance"),
    **fields(np.uint8, "voted reflexes summary anywhere"),
}
_HEX = {**fields(np.int64, "slot village land"), **fields(np.uint8, "lake forest")}
_VILLAGE = fields(np.int64, "place owner invader rounds_left villagers minions")
_PLAYER = {**fields(np.int64, "coins command script"), **fields(np.uint8, "alive vote gave_up")}
_LEADER = {**fields(np.int64, "place level experience minions wounds order shaken"), "alive": bool}
_EVENT = fields(np.int64, "round_number event who whom amount")
_SEATS, _HEXES = 6, 61
_WORLD = {
    # The board, which never changes
    "seats": np.int64,
    "layouts": np.int64,
    "sides": (np.int64, (_HEXES, 6)),  # each hex's neighbours
    "apart": (np.int64, (_HEXES, _HEXES)),  # the distance as the crow flies
    "by_distance": (np.int64, (_HEXES, _HEXES)),  # for each hex, all hexes, nearest first
    "lakes": (np.int64, FREE_HEXES),  # for each layout, where in a sixth of the map the lake is
    "paths": (np.int64, (FREE_HEXES, _HEXES, _HEXES)),  # for each layout, the shortest paths
    "rules": row_type(**{n: float if kind is Share else np.int64 for n, kind in _LIMITS.items()}),
    # The position
    "now": row_type(**_NOW),
    "hexes": (row_type(**_HEX), _HEXES),
    "villages": (row_type(**_VILLAGE), _SEATS),
    "players": (row_type(**_PLAYER), _SEATS),
    "leaders": (row_type(**_LEADER), _SEATS * KINDS),
    "diplomacy": (np.int64, (_SEATS, _SEATS)),
    "events": (row_type(**_EVENT), 400),  # of the latest round
    # Scratch
    "drawn": (np.int64, _SEATS * KINDS),
    "senses": (np.int64, 64),
    # Flags are bytes, as numba cannot nest an array of bool, and come last to keep rows aligned.
    "known": (np.uint8, (_SEATS, _HEXES)),
    "traded": (np.uint8, (_SEATS, _SEATS)),
    "legal": (np.uint8, NO_ACTION + 1),
}


def checked_rules(rules: Mapping[str, Any]) -> dict[str, Any]:
    for name in rules:
        if name not in _LIMITS:
            raise ValueError(unknown("rule", name, _LIMITS))
    return {name: check(name, value, _LIMITS[name]) for name, value in rules.items()}


@functools.lru_cache(maxsize=1)
def _parse(text: str) -> dict[str, Any]:
    rules = checked_rules(tomllib.loads(text))
    if missing := _LIMITS.keys() - rules.keys():
        raise ValueError(f"rules.toml has no {min(missing)}. Add it.")
    return rules


def standard_rules() -> dict[str, Any]:
    return _parse((bundled("data") / "thule" / "rules.toml").read_text("utf-8-sig"))


def new_realm(game: "KingOfThule", script: str | None = None) -> Realm:
    geometry, world = board(), records(1, **_WORLD)
    g = world[0]
    g.seats, g.layouts = game.players, len(geometry.lakes)
    g.sides, g.apart, g.by_distance = geometry.sides, geometry.apart, geometry.by_distance
    g.lakes[: g.layouts], g.paths[: g.layouts] = geometry.lakes, geometry.paths
    for name, value in game._numbers.items():
        g.rules[name] = value
    g.now.seat, g.now.own_script = NONE, Script[(script or "table").upper()]
    for name in ("leaders", "detail", "absent_distance", "reflexes"):
        g.now[name] = getattr(game, name)
    g.now.summary, g.now.anywhere = game.sees == "summary", game.start == "anywhere"
    g.hexes["slot"], g.hexes["village"], g.hexes["land"] = geometry.slots, NONE, NONE
    for number, place in enumerate(geometry.corners[CORNERS[game.players]]):
        g.villages[number].place, g.hexes[place].village = place, number
        g.hexes["land"][geometry.apart[place] <= 1] = number

    tables = [rival._q for rival in game._rivals if not isinstance(rival, str)]
    rivals = [Script[rival.upper()].value for rival in game._rivals if isinstance(rival, str)]
    rivals += range(Script.TABLE, Script.TABLE + len(tables))
    return Realm(
        world=world,
        rivals=np.array(rivals, np.int64),
        tables=np.array(tables, np.float64).reshape(-1, COARSE_STATES, NO_ACTION + 1),
        senses=g.senses[: len(game.substates)],
        legal=g.legal.view(np.bool_),
        options=np.zeros(SURRENDER, np.bool_),
        tally=np.zeros(3),
    )
