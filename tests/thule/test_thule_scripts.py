"""The scripts, line by line, and the thesis's sub-states, on arranged positions."""

import numpy as np
import pytest
from thule_positions import (
    CAPTAIN,
    FOE,
    FOE_HOME,
    FOE_HUNTER,
    FOE_WARRIOR,
    HUNTER,
    THIRD,
    WARRIOR,
    arranged,
    assert_even,
    at,
    command_for,
    invade,
    plant,
    put,
)

from rlnotes.thule import KingOfThule
from rlnotes.thule.rules.basics import VOTE_NO, VOTE_YES, Order
from rlnotes.thule.rules.observations import write_substates
from rlnotes.thule.rules.scripts import Script, command, vote
from rlnotes.thule.rules.state import NO_ACTION


def choice(world, script="balanced", rng=None):
    return command(world, None, Script[script.upper()], rng)


def wooded(**settings):
    """A position in which the balanced script, with nothing better to do, has the hunter forage."""
    world = arranged(**settings)
    plant(world, (2, 0))
    world.villages[1].minions = 50
    return world


def assert_gives(world, who, order, expected=True, script="balanced"):
    assert (choice(world, script) == command_for(who, order)) == expected


@pytest.mark.parametrize("script", [s for s in Script if s < Script.RANDOM])
@pytest.mark.parametrize(("enemy", "wanted"), [(4, -2), (5, -2), (6, 2)])
def test_scripts_vote_for_higher_tax_only_when_behind(script, enemy, wanted):
    world = arranged(players=3)
    put(world, WARRIOR, level=5)
    put(world, THIRD + 1, level=enemy)
    for world.now.proposal in (-2, 2):
        assert vote(world, script, None) == (VOTE_YES if world.now.proposal == wanted else VOTE_NO)


@pytest.mark.parametrize(
    ("who", "level", "attacks"),
    [(WARRIOR, 19, False), (WARRIOR, 20, True), (HUNTER, 17, False), (HUNTER, 18, True)],
)
def test_the_strongest_leader_attacks_a_castle_within_one_of_its_strength(who, level, attacks):
    world = wooded()
    put(world, who, level=level)
    assert_gives(world, who, Order.ATTACK_CASTLE, attacks)


def test_the_castle_comes_before_home_and_its_attacker_is_then_left_alone():
    world = wooded()
    invade(world, 0, 1)
    put(world, CAPTAIN, level=30, wounds=5)
    assert_gives(world, CAPTAIN, Order.ATTACK_CASTLE)
    put(world, CAPTAIN, order=Order.ATTACK_CASTLE)
    assert_gives(world, HUNTER, Order.FORAGE)


@pytest.mark.parametrize(
    ("invaded", "enemy", "returns"), [(0, 3, True), (0, 4, False), (1, 3, False)]
)
def test_an_invasion_calls_home_a_leader_who_matches_the_enemy(invaded, enemy, returns):
    world = wooded()
    invade(world, invaded, 1 - invaded)
    put(world, FOE_WARRIOR, level=enemy)
    put(world, WARRIOR, level=3, wounds=2)
    assert_gives(world, CAPTAIN, Order.RETURN_TO_VILLAGE, returns)
    assert_gives(world, WARRIOR, Order.HEAL, not returns)


@pytest.mark.parametrize(
    ("wounds", "order", "heals"),
    [
        (2, Order.IDLE, True),
        (2, Order.FORAGE, True),
        (1, Order.IDLE, False),
        (2, Order.ATTACK_CASTLE, False),
        (2, Order.RETURN_TO_VILLAGE, False),
    ],
)
def test_a_leader_with_two_wounds_heals(wounds, order, heals):
    world = arranged()
    put(world, CAPTAIN, level=9)  # fit to raid, which comes later
    put(world, WARRIOR, level=4, wounds=wounds, order=order)
    assert_gives(world, WARRIOR, Order.HEAL, heals)


@pytest.mark.parametrize(
    ("walls", "enemy", "order", "raids"),
    [
        (4, 4, Order.IDLE, True),
        (4, 4, Order.RETURN_TO_VILLAGE, True),
        (5, 4, Order.IDLE, False),
        (4, 5, Order.IDLE, False),
        (4, 4, Order.FORAGE, False),
    ],
)
def test_an_idle_leader_two_ahead_of_village_and_enemy_raids(walls, enemy, order, raids):
    world = wooded()
    world.villages[1].minions = walls - 1
    put(world, WARRIOR, level=6, order=order)
    put(world, FOE, level=enemy)
    assert_gives(world, WARRIOR, Order.ATTACK_VILLAGE, raids)
    assert_gives(world, WARRIOR, Order.ATTACK_VILLAGE, False, "late_buyer")


@pytest.mark.parametrize(
    ("minions", "order", "runs"),
    [(1, Order.IDLE, True), (0, Order.IDLE, False), (1, Order.ATTACK_CASTLE, False)],
)
def test_the_hunter_runs_when_it_has_an_army_to_lose(minions, order, runs):
    world = wooded()
    world.players[0].coins, world.villages[0].minions = 15, 5  # buying comes later
    put(world, HUNTER, minions=minions, order=order)
    put(world, WARRIOR, minions=1)
    put(world, FOE, (1, 0), level=9)
    assert_gives(world, HUNTER, Order.RUN_AWAY, runs)
    assert_gives(world, WARRIOR, Order.RUN_AWAY, script="late_buyer")


@pytest.mark.parametrize(
    ("coins", "minions", "number", "order", "buys"),
    [
        (15, 5, 1, Order.IDLE, True),
        (14, 5, 1, Order.IDLE, False),
        (15, 4, 1, Order.IDLE, False),
        (15, 5, 1, Order.FORAGE, False),
        (6, 5, 15, Order.IDLE, True),  # 1 + 2 + the volley, against a castle of 6 next round
        (6, 5, 14, Order.IDLE, False),
    ],
)
def test_the_idle_hunter_buys_five_or_enough_for_the_castle(coins, minions, number, order, buys):
    world = wooded()
    world.players[0].coins, world.villages[0].minions, world.now.round_number = (
        coins,
        minions,
        number,
    )
    put(world, HUNTER, order=order)
    assert_gives(world, HUNTER, Order.GET_MORE_UNITS, buys)


def test_the_strongest_leader_carries_the_army_once_the_hunter_is_dead():
    world = wooded()
    world.players[0].coins, world.villages[0].minions = 15, 5
    put(world, HUNTER, alive=False)
    assert_gives(world, CAPTAIN, Order.GET_MORE_UNITS)
    put(world, WARRIOR, level=4)
    assert_gives(world, WARRIOR, Order.GET_MORE_UNITS)


def test_the_late_buyers_warrior_works_first_and_buys_only_for_the_castle():
    world = wooded()
    world.players[0].coins, world.villages[0].minions, world.now.round_number = 15, 5, 12
    assert_gives(world, WARRIOR, Order.FORAGE, script="late_buyer")
    world.now.round_number = 13
    assert_gives(world, WARRIOR, Order.GET_MORE_UNITS, script="late_buyer")


@pytest.mark.parametrize("work", [Order.FORAGE, Order.SEARCH_MAP])
def test_idle_leaders_forage_or_else_search_hunter_first_and_captain_last(work):
    world = wooded(fog=True)
    world.known[0, at((2, 0))] = work == Order.FORAGE
    for who in (HUNTER, WARRIOR, CAPTAIN):
        assert_gives(world, who, work)
        put(world, who, order=work)


def test_a_leader_told_to_return_is_idle_unless_there_is_an_invasion():
    world = wooded()
    put(world, FOE, level=9)
    put(world, HUNTER, order=Order.RETURN_TO_VILLAGE)
    assert_gives(world, HUNTER, Order.FORAGE)
    invade(world, 0, 1)
    assert_gives(world, WARRIOR, Order.FORAGE)


def test_with_no_work_a_script_repeats_an_order_or_else_sends_someone_home():
    world = arranged()
    put(world, HUNTER, order=Order.FORAGE)  # no longer possible
    assert_gives(world, CAPTAIN, Order.RETURN_TO_VILLAGE)
    put(world, CAPTAIN, shaken=1)
    assert_gives(world, HUNTER, Order.RETURN_TO_VILLAGE)
    put(world, WARRIOR, order=Order.ATTACK_VILLAGE)
    assert_gives(world, WARRIOR, Order.ATTACK_VILLAGE)


@pytest.mark.parametrize("script", [s.name for s in Script if s <= Script.RANDOM])
def test_no_script_commands_a_shaken_leader(script):
    world = wooded()
    invade(world, 0, 1)
    put(world, CAPTAIN, level=60, wounds=2, shaken=1)
    put(world, HUNTER, shaken=1)
    assert choice(world, script, np.random.default_rng(0)) // 8 == WARRIOR
    put(world, WARRIOR, shaken=1)
    assert choice(world, script) == NO_ACTION


@pytest.mark.parametrize(
    ("script", "fog", "forest", "order"),
    [
        ("rush", True, True, Order.ATTACK_CASTLE),
        ("raider", True, True, Order.ATTACK_VILLAGE),
        ("forager", True, True, Order.FORAGE),
        ("forager", True, False, Order.SEARCH_MAP),
        ("forager", False, False, Order.ATTACK_CASTLE),
    ],
)
def test_a_one_note_script_gives_each_leader_its_one_order(script, fog, forest, order):
    world = arranged(fog=fog)
    world.known[0, at((2, 0))], world.hexes[at((2, 0))].forest = True, forest
    for who in (CAPTAIN, HUNTER, WARRIOR, CAPTAIN):
        assert_gives(world, who, order, script=script)
        put(world, who, order=order)


def test_the_random_player_votes_and_commands_by_lot():
    world, rng = arranged(leaders=1), np.random.default_rng(0)
    assert_even([vote(world, Script.RANDOM, rng) for _ in range(500)], [VOTE_YES, VOTE_NO])
    orders = [Order.ATTACK_CASTLE, Order.ATTACK_VILLAGE, Order.RETURN_TO_VILLAGE]
    assert_even([choice(world, "random", rng) for _ in range(40)], orders)


# The sub-states


def substates(world, player=0, **settings):
    write_substates(world, player)
    names = KingOfThule(**settings).substates
    return dict(zip(names, world.substates[: len(names)].tolist(), strict=True))


def test_every_sub_state_of_one_position():
    world = arranged()
    world.now.round_number, world.now.tax, world.diplomacy, world.players[0].coins = 9, 6, 2, 9
    world.villages["minions"][:2] = 4, 7
    put(world, CAPTAIN, (1, 0), minions=6, wounds=2)
    put(world, HUNTER, (-3, 1), level=40)
    put(world, WARRIOR, alive=False)
    put(world, FOE, (-1, 0), level=12)
    put(world, FOE_HUNTER, (-4, 1))
    put(world, FOE_WARRIOR, (2, 0), alive=False)
    assert substates(world) == {
        "castle value": 7,
        "own village value": 3,
        "own captain value": 4,
        "own hunter value": 10,
        "own warrior value": 0,
        "enemy village value": 4,
        "enemy captain value": 6,
        "enemy hunter value": 1,
        "enemy warrior value": 0,
        "enemy diplomacy": 2,
        "captain to home": 2,
        "captain to castle": 1,
        "captain to enemy leader": 3,  # round the castle
        "captain to enemy village": 4,
        "hunter to home": 6,
        "hunter to castle": 3,
        "hunter to enemy leader": 1,
        "hunter to enemy village": 2,
        "warrior to home": 10,
        "warrior to castle": 10,
        "warrior to enemy leader": 10,
        "warrior to enemy village": 10,
        "money": 5,
        "tax": 6,
        "opponents left": 1,
    }


@pytest.mark.parametrize("absent", [0, 10])
def test_an_enemy_in_the_fog_has_a_strength_but_no_distance(absent):
    world = arranged(fog=True, absent_distance=absent)
    seen = substates(world)
    assert (seen["captain to enemy leader"], seen["enemy captain value"]) == (absent, 2)
    assert seen["captain to enemy village"] == 6
    world.known[0, at(FOE_HOME)] = True
    assert substates(world)["captain to enemy leader"] == 6


def test_money_is_finer_when_there_is_little():
    world, steps = arranged(), []
    for world.players[0].coins in range(70):
        steps.append(substates(world)["money"])
    assert [steps.index(step) for step in range(11)] == [0, 1, 2, 3, 5, 8, 12, 18, 26, 40, 60]


def test_each_player_sees_itself_first_and_the_others_in_seat_order():
    settings = {"players": 4, "leaders": 1}
    world = arranged(**settings)
    world.leaders["level"][:12:3], world.diplomacy[2, :4] = [2, 4, 6, 8], [1, 2, 3, 4]
    world.villages[1].owner, world.players[1].alive, world.players[2].coins = 2, False, 2
    invade(world, 3, 0)
    seen = substates(world, 2, **settings)
    sides = ["own", "enemy 1", "enemy 2", "enemy 3"]
    assert [seen[f"{side} captain value"] for side in sides] == [3, 4, 1, 2]
    assert [seen[f"{side} village value"] for side in sides] == [2, 0, 1, 0]
    assert [seen[f"{side} diplomacy"] for side in sides[1:]] == [4, 1, 2]
    assert (seen["money"], seen["opponents left"], seen["captain to home"]) == (2, 2, 0)


def test_less_detail_merges_neighbouring_values_but_not_the_count_of_opponents():
    world, seen = arranged(players=6, detail=3), []
    for world.now.tax in range(11):
        seen.append(substates(world, players=6))
    assert [state["tax"] for state in seen] == [0] * 4 + [1] * 4 + [2] * 3
    assert seen[0]["opponents left"] == 5
