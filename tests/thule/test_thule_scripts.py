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
    invade,
    plant,
    put,
    tell,
)

from rlnotes.thule import KingOfThule
from rlnotes.thule.rules.basics import VOTE_NO, VOTE_YES, Order
from rlnotes.thule.rules.rows import NO_ACTION
from rlnotes.thule.rules.scripts import Script, command, vote
from rlnotes.thule.rules.senses import describe


def choice(g, script="balanced", rng=None):
    return command(g, None, Script[script.upper()], rng)


def wooded(**settings):
    """A position in which the balanced script, with nothing better to do, has the hunter forage."""
    g = arranged(**settings)
    plant(g, (2, 0))
    g.villages[1].minions = 50
    return g


def assert_gives(g, who, order, expected=True, script="balanced"):
    assert (choice(g, script) == tell(who, order)) == expected


@pytest.mark.parametrize("script", [s for s in Script if s < Script.RANDOM])
@pytest.mark.parametrize(("enemy", "wanted"), [(4, -2), (5, -2), (6, 2)])
def test_scripts_vote_for_higher_tax_only_when_behind(script, enemy, wanted):
    g = arranged(players=3)
    put(g, WARRIOR, level=5)
    put(g, THIRD + 1, level=enemy)
    for g.now.proposal in (-2, 2):
        assert vote(g, script, None) == (VOTE_YES if g.now.proposal == wanted else VOTE_NO)


@pytest.mark.parametrize(
    ("who", "level", "attacks"),
    [(WARRIOR, 19, False), (WARRIOR, 20, True), (HUNTER, 17, False), (HUNTER, 18, True)],
)
def test_the_strongest_leader_attacks_a_castle_within_one_of_its_strength(who, level, attacks):
    g = wooded()
    put(g, who, level=level)
    assert_gives(g, who, Order.ATTACK_CASTLE, attacks)


def test_the_castle_comes_before_home_and_its_attacker_is_then_left_alone():
    g = wooded()
    invade(g, 0, 1)
    put(g, CAPTAIN, level=30, wounds=5)
    assert_gives(g, CAPTAIN, Order.ATTACK_CASTLE)
    put(g, CAPTAIN, order=Order.ATTACK_CASTLE)
    assert_gives(g, HUNTER, Order.FORAGE)


@pytest.mark.parametrize(
    ("invaded", "enemy", "returns"), [(0, 3, True), (0, 4, False), (1, 3, False)]
)
def test_an_invasion_calls_home_a_leader_who_matches_the_enemy(invaded, enemy, returns):
    g = wooded()
    invade(g, invaded, 1 - invaded)
    put(g, FOE_WARRIOR, level=enemy)
    put(g, WARRIOR, level=3, wounds=2)
    assert_gives(g, CAPTAIN, Order.RETURN_TO_VILLAGE, returns)
    assert_gives(g, WARRIOR, Order.HEAL, not returns)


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
    g = arranged()
    put(g, CAPTAIN, level=9)  # fit to raid, which comes later
    put(g, WARRIOR, level=4, wounds=wounds, order=order)
    assert_gives(g, WARRIOR, Order.HEAL, heals)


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
    g = wooded()
    g.villages[1].minions = walls - 1
    put(g, WARRIOR, level=6, order=order)
    put(g, FOE, level=enemy)
    assert_gives(g, WARRIOR, Order.ATTACK_VILLAGE, raids)
    assert_gives(g, WARRIOR, Order.ATTACK_VILLAGE, False, "late_buyer")


@pytest.mark.parametrize(
    ("minions", "order", "runs"),
    [(1, Order.IDLE, True), (0, Order.IDLE, False), (1, Order.ATTACK_CASTLE, False)],
)
def test_the_hunter_runs_when_it_has_an_army_to_lose(minions, order, runs):
    g = wooded()
    g.players[0].coins, g.villages[0].minions = 15, 5  # buying comes later
    put(g, HUNTER, minions=minions, order=order)
    put(g, WARRIOR, minions=1)
    put(g, FOE, (1, 0), level=9)
    assert_gives(g, HUNTER, Order.RUN_AWAY, runs)
    assert_gives(g, WARRIOR, Order.RUN_AWAY, script="late_buyer")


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
    g = wooded()
    g.players[0].coins, g.villages[0].minions, g.now.round_number = coins, minions, number
    put(g, HUNTER, order=order)
    assert_gives(g, HUNTER, Order.GET_MORE_UNITS, buys)


def test_the_strongest_leader_carries_the_army_once_the_hunter_is_dead():
    g = wooded()
    g.players[0].coins, g.villages[0].minions = 15, 5
    put(g, HUNTER, alive=False)
    assert_gives(g, CAPTAIN, Order.GET_MORE_UNITS)
    put(g, WARRIOR, level=4)
    assert_gives(g, WARRIOR, Order.GET_MORE_UNITS)


def test_the_late_buyers_warrior_works_first_and_buys_only_for_the_castle():
    g = wooded()
    g.players[0].coins, g.villages[0].minions, g.now.round_number = 15, 5, 12
    assert_gives(g, WARRIOR, Order.FORAGE, script="late_buyer")
    g.now.round_number = 13
    assert_gives(g, WARRIOR, Order.GET_MORE_UNITS, script="late_buyer")


@pytest.mark.parametrize("work", [Order.FORAGE, Order.SEARCH_MAP])
def test_idle_leaders_forage_or_else_search_hunter_first_and_captain_last(work):
    g = wooded(fog=True)
    g.known[0, at((2, 0))] = work == Order.FORAGE
    for who in (HUNTER, WARRIOR, CAPTAIN):
        assert_gives(g, who, work)
        put(g, who, order=work)


def test_a_leader_told_to_return_is_idle_unless_there_is_an_invasion():
    g = wooded()
    put(g, FOE, level=9)
    put(g, HUNTER, order=Order.RETURN_TO_VILLAGE)
    assert_gives(g, HUNTER, Order.FORAGE)
    invade(g, 0, 1)
    assert_gives(g, WARRIOR, Order.FORAGE)


def test_with_no_work_a_script_repeats_an_order_or_else_sends_someone_home():
    g = arranged()
    put(g, HUNTER, order=Order.FORAGE)  # no longer possible
    assert_gives(g, CAPTAIN, Order.RETURN_TO_VILLAGE)
    put(g, CAPTAIN, shaken=1)
    assert_gives(g, HUNTER, Order.RETURN_TO_VILLAGE)
    put(g, WARRIOR, order=Order.ATTACK_VILLAGE)
    assert_gives(g, WARRIOR, Order.ATTACK_VILLAGE)


@pytest.mark.parametrize("script", [s.name for s in Script if s <= Script.RANDOM])
def test_no_script_commands_a_shaken_leader(script):
    g = wooded()
    invade(g, 0, 1)
    put(g, CAPTAIN, level=60, wounds=2, shaken=1)
    put(g, HUNTER, shaken=1)
    assert choice(g, script, np.random.default_rng(0)) // 8 == WARRIOR
    put(g, WARRIOR, shaken=1)
    assert choice(g, script) == NO_ACTION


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
    g = arranged(fog=fog)
    g.known[0, at((2, 0))], g.hexes[at((2, 0))].forest = True, forest
    for who in (CAPTAIN, HUNTER, WARRIOR, CAPTAIN):
        assert_gives(g, who, order, script=script)
        put(g, who, order=order)


def test_the_random_player_votes_and_commands_by_lot():
    g, rng = arranged(leaders=1), np.random.default_rng(0)
    assert_even([vote(g, Script.RANDOM, rng) for _ in range(500)], [VOTE_YES, VOTE_NO])
    orders = [Order.ATTACK_CASTLE, Order.ATTACK_VILLAGE, Order.RETURN_TO_VILLAGE]
    assert_even([choice(g, "random", rng) for _ in range(40)], orders)


# The sub-states


def senses(g, player=0, **settings):
    describe(g, player)
    names = KingOfThule(**settings).substates
    return dict(zip(names, g.senses[: len(names)].tolist(), strict=True))


def test_every_sub_state_of_one_position():
    g = arranged()
    g.now.round_number, g.now.tax, g.diplomacy, g.players[0].coins = 9, 6, 2, 9
    g.villages["minions"][:2] = 4, 7
    put(g, CAPTAIN, (1, 0), minions=6, wounds=2)
    put(g, HUNTER, (-3, 1), level=40)
    put(g, WARRIOR, alive=False)
    put(g, FOE, (-1, 0), level=12)
    put(g, FOE_HUNTER, (-4, 1))
    put(g, FOE_WARRIOR, (2, 0), alive=False)
    assert senses(g) == {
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
    g = arranged(fog=True, absent_distance=absent)
    seen = senses(g)
    assert (seen["captain to enemy leader"], seen["enemy captain value"]) == (absent, 2)
    assert seen["captain to enemy village"] == 6
    g.known[0, at(FOE_HOME)] = True
    assert senses(g)["captain to enemy leader"] == 6


def test_money_is_finer_when_there_is_little():
    g, steps = arranged(), []
    for g.players[0].coins in range(70):
        steps.append(senses(g)["money"])
    assert [steps.index(step) for step in range(11)] == [0, 1, 2, 3, 5, 8, 12, 18, 26, 40, 60]


def test_each_player_sees_itself_first_and_the_others_in_seat_order():
    settings = {"players": 4, "leaders": 1}
    g = arranged(**settings)
    g.leaders["level"][:12:3], g.diplomacy[2, :4] = [2, 4, 6, 8], [1, 2, 3, 4]
    g.villages[1].owner, g.players[1].alive, g.players[2].coins = 2, False, 2
    invade(g, 3, 0)
    seen = senses(g, 2, **settings)
    sides = ["own", "enemy 1", "enemy 2", "enemy 3"]
    assert [seen[f"{side} captain value"] for side in sides] == [3, 4, 1, 2]
    assert [seen[f"{side} village value"] for side in sides] == [2, 0, 1, 0]
    assert [seen[f"{side} diplomacy"] for side in sides[1:]] == [4, 1, 2]
    assert (seen["money"], seen["opponents left"], seen["captain to home"]) == (2, 2, 0)


def test_less_detail_merges_neighbouring_values_but_not_the_count_of_opponents():
    g, seen = arranged(players=6, detail=3), []
    for g.now.tax in range(11):
        seen.append(senses(g, players=6))
    assert [state["tax"] for state in seen] == [0] * 4 + [1] * 4 + [2] * 3
    assert seen[0]["opponents left"] == 5
