"""Where everything stands on the map of Thule, and what it says on hover."""

import math
from typing import NamedTuple

from rlnotes.thule.board import board
from rlnotes.thule.narration import SIDES, leader_name
from rlnotes.thule.round_log import RoundLog
from rlnotes.thule.rules.basics import (
    CASTLE,
    NONE,
    Order,
    castle_strength,
    strength,
    village_strength,
)
from rlnotes.thule.rules.state import N_KINDS, World
from rlnotes.thule.settings import LEADERS, ORDER_NAMES
from rlnotes.widgets.thule_text import counted, strength_parts

_HEX = 50  # from one centre to the next
_SKILLS = (
    "The captain has no special skill.",
    "The hunter's volley takes {volley} points off an enemy before a fight.",
    "The warrior gains {warrior_experience} experience from a forest, and the others "
    "{forage_experience}.",
)


class Tile(NamedTuple):
    x: float
    y: float
    ground: str  # castle, village, lake, forest, open or fog
    owner: int
    tip: str
    strength: int = 0  # of a building
    invader: int = NONE
    rounds_left: int = 0


class Piece(NamedTuple):
    """A leader, as the map and the lists show it."""

    player: int
    kind: str
    strength: int  # 0 if dead
    parts: str
    doing: str
    tip: str
    at: tuple[float, float, float] | None  # x, y and scale, if it is in sight


class Arrow(NamedTuple):
    player: int
    path: str
    head: str  # a transform
    beaten: bool
    tip: str


def centre(place: int) -> tuple[float, float]:
    x, y = board().xy[place].tolist()
    return round(x * _HEX, 1), round(-y * _HEX, 1)


def tiles(world: World, fog: bool) -> list[Tile]:
    return [
        _tile(world, place, fog and not world.known[0, place]) for place in range(len(world.hexes))
    ]


def _tile(world: World, place: int, hidden: bool) -> Tile:
    cell, rules, (x, y) = world.hexes[place], world.rules, centre(place)
    owner = NONE if cell.land == NONE else world.villages[cell.land].owner
    if place == CASTLE:
        walls = castle_strength(world)
        tip = f"The castle, strength {walls}. Beat it to win. It loses {rules.castle_decay} a round"
        return Tile(x, y, "castle", NONE, f"{tip}, and failed attacks do not weaken it.", walls)
    if cell.village != NONE:
        village = world.villages[cell.village]
        walls, minions = village_strength(village), counted(village.minions, "minion")
        tip = f"{SIDES[owner]}'s village, with {counted(village.villagers, 'villager')}.\n"
        if village.invader == NONE:
            tip += f"Strength: walls 1 + {minions} for hire = {walls}."
        else:
            left = counted(village.rounds_left, "round")
            tip += f"{SIDES[village.invader]} has invaded it, and owns it in {left} unless it is "
            tip += "stormed back."
        return Tile(x, y, "village", owner, tip, walls, village.invader, village.rounds_left)
    if cell.lake:
        ground = "lake"
    elif hidden:
        ground = "fog"
    else:
        ground = "forest" if cell.forest else "open"
    tip = {
        "lake": "A lake. Nobody can cross it.",
        "fog": "Fog. It may hide a forest or an enemy. Walk near it, or search the map.",
        "forest": f"A forest. Forage here once, for {rules.forage_coins} coins less tax.",
        "open": "Open ground.",
    }[ground]
    whose = "The king" if owner == NONE else SIDES[owner]
    if not cell.lake:
        tip += f"\n{whose} owns this land."
    return Tile(x, y, ground, owner, tip)


def pieces(world: World) -> list[Piece]:
    """One for each leader of the game, whether it is on the map or not."""
    playing = [who for who in range(world.n_players * N_KINDS) if who % N_KINDS < world.now.leaders]
    shown = [
        who for who in playing if world.leaders[who].alive and world.leaders[who].place != NONE
    ]
    found = []
    for who in playing:
        leader, power = world.leaders[who], strength(world, who)
        parts = strength_parts(leader.level, leader.minions, leader.wounds)
        doing = "shaken" if leader.shaken else ORDER_NAMES[leader.order]
        now = "Idle." if leader.order == Order.IDLE else f"Its order stands: {doing}."
        if leader.shaken:
            now = "Shaken: it fled or was beaten, and misses the next round."
        at = None
        if who in shown:
            here = [other for other in shown if world.leaders[other].place == leader.place]
            at = _stand(world, leader.place, here.index(who), len(here))
        else:
            doing, now = "in the fog", "It is somewhere in the fog."
        tip = f"{leader_name(who)}: {parts} = strength {power}.\n{now}\n"
        tip += f"Experience: {leader.experience} of {world.rules.experience_a_level} for a level.\n"
        tip += _SKILLS[who % N_KINDS].format(**vars(world.rules))
        if not leader.alive:
            doing = "dead" if world.players[who // N_KINDS].alive else "out"
            parts, tip = "", f"{leader_name(who)} is {doing}."
        found.append(Piece(who // N_KINDS, LEADERS[who % N_KINDS], power, parts, doing, tip, at))
    return found


def _stand(world: World, place: int, number: int, crowd: int) -> tuple[float, float, float]:
    """Leaders who share a hex stand in rows of three, in front of any village."""
    (x, y), (row, column) = centre(place), divmod(number, 3)
    at_village, rows = world.hexes[place].village != NONE, math.ceil(crowd / 3)
    scale = 0.75 if rows > 1 else 0.9 if crowd > 1 or at_village else 1.1
    x += (column - (min(3, crowd - 3 * row) - 1) / 2) * 23 * scale
    y += 19 + 16 * row if at_village else (row - (rows - 1) / 2) * 22 + 2
    return round(x, 1), round(y, 1), scale


def arrows(log: RoundLog) -> list[Arrow]:
    """One arrow for each unbroken run of a leader's steps."""
    walks: list[tuple[int, bool, list[int]]] = []
    for who, start, end, _, beaten in log.steps:
        if walks and walks[-1][:2] == (who, beaten) and walks[-1][2][-1] == start:
            walks[-1][2].append(end)
        elif start != end:
            walks.append((who, beaten, [start, end]))
    return [_arrow(log.position, *walk) for walk in walks]


def _arrow(world: World, who: int, beaten: bool, places: list[int]) -> Arrow:
    aside = 4 * (who % N_KINDS - 1)  # so that leaders who share a road do not hide each other
    # Points are complex numbers, x + yj.
    *points, end = (complex(*centre(place)) + aside * (1 + 1j) for place in places)
    at_village = world.hexes[places[-1]].village != NONE  # where there is more to stop short of
    if at_village:
        end += 9j
    heading = (end - points[-1]) / (abs(end - points[-1]) or 1)
    end -= (36 if at_village else 24) * heading
    path = "M" + " ".join(f"{point.real:.0f},{point.imag:.0f}" for point in [*points, end])
    turn = math.degrees(math.atan2(heading.imag, heading.real))
    head = f"translate({end.real:.0f} {end.imag:.0f}) rotate({turn:.0f})"
    did = "was beaten, and carried home" if beaten else f"took {counted(len(points), 'step')}"
    return Arrow(who // N_KINDS, path, head, beaten, f"{leader_name(who)} {did}.")
