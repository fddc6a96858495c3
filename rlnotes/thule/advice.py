"""What a person needs to know before giving a command: whether it is possible, and the odds."""

import functools
import math
from copy import copy
from statistics import NormalDist

import numpy as np

from rlnotes.thule.narration import script_reason
from rlnotes.thule.position import altered
from rlnotes.thule.round_log import in_sight
from rlnotes.thule.rules.basics import (
    CASTLE,
    HUNTER,
    NONE,
    Order,
    castle_strength,
    holder,
    strength,
    village_strength,
)
from rlnotes.thule.rules.orders import target
from rlnotes.thule.rules.scripts import Script, command
from rlnotes.thule.rules.state import N_KINDS, World

_EXACT_UP_TO = 200  # points in a battle. Beyond it the normal curve is within 0.02 in 100


@functools.lru_cache(maxsize=4096)
def odds(attack: int, defence: int) -> float:
    """The chance that the attacker wins, from both sides' points after the volley.

    It equals the chance that `attack + defence` uniform numbers sum to less than `attack`.
    """
    points = attack + defence
    if not (attack and defence):
        return float(attack > 0)
    if points > _EXACT_UP_TO:
        return NormalDist(points / 2, math.sqrt(points / 12)).cdf(attack)
    terms = ((-1) ** k * math.comb(points, k) * (attack - k) ** points for k in range(attack))
    return float(sum(terms) / math.factorial(points))


def walls_at(world: World, place: int) -> int:
    """The strength of the castle or of a village."""
    if place == CASTLE:
        return castle_strength(world)
    return village_strength(world.villages[world.hexes[place].village])


def guards_at(world: World, place: int) -> int:
    """How many leaders Blue can see who must be beaten before a village's walls."""
    first = holder(world.villages[world.hexes[place].village]) * N_KINDS
    seen = (world.leaders[who] for who in range(first, first + N_KINDS) if in_sight(world, who))
    return sum(bool(one.alive and one.place == place) for one in seen)


def storming_odds(world: World, who: int, walls: int) -> float:
    volley = world.rules.volley if who % N_KINDS == HUNTER else 0
    return odds(strength(world, who), max(0, walls - volley))


def hint(position: World) -> tuple[int, str]:
    """What the balanced script would command in the current player's place, and why."""
    world = altered(position, now=copy(position.now), legal=position.legal.copy())
    action = command(world, np.zeros(0), Script.BALANCED, np.random.default_rng(0))
    return action, script_reason(world)


def refusal(world: World, who: int, order: Order) -> str:
    """Why a leader cannot be given an order, or nothing if it can."""
    leader = world.leaders[who]
    if not leader.alive:
        return "this leader is dead"
    if leader.shaken:
        return "shaken for this round"
    place = target(world, who, order, False)
    if place == NONE:
        return _no_target(world, who, order)
    if order in (Order.ATTACK_CASTLE, Order.ATTACK_VILLAGE):
        needed = walls_at(world, place) - world.now.attack_margin
        return f"needs strength {needed}" if strength(world, who) < needed else ""
    if order == Order.RETURN_TO_VILLAGE and place == leader.place and not world.now.return_at_home:
        return (
            "already at home" if world.villages[world.hexes[place].village].invader == NONE else ""
        )
    return ""


def _no_target(world: World, who: int, order: Order) -> str:
    if order == Order.GET_MORE_UNITS:
        player = who // N_KINDS
        coins, price = world.players[player].coins, world.rules.minion_price
        if coins < price:
            return f"needs {price} coins; you have {coins}"
        free = any(
            village.owner == player and village.invader == NONE
            for village in world.villages[: world.n_players]
        )
        return "no minion at home yet" if free else "your village is invaded"
    return {
        Order.ATTACK_VILLAGE: "no rival has a village",
        Order.FORAGE: "no forest found: search first",
        Order.HEAL: "not wounded",
        Order.RETURN_TO_VILLAGE: "you have no village",
        Order.RUN_AWAY: "no stronger foe in sight",
        Order.SEARCH_MAP: "no fog is left",
    }[order]
