"""Orders, reflexes and battles, as docs/thule-rules.md states them."""

import functools

import pytest
from thule_positions import (
    CAPTAIN,
    FOE,
    FOE_HOME,
    FOE_HUNTER,
    FOE_WARRIOR,
    GIANT,
    HOME,
    HUNTER,
    THIRD,
    WARRIOR,
    apart,
    around,
    arranged,
    assert_chance,
    assert_even,
    at,
    copies,
    happened,
    invade,
    marked,
    move,
    plant,
    possible,
    put,
    where,
)

from rlnotes.thule.rules.basics import NONE, Ending, Order, castle_strength, strength
from rlnotes.thule.rules.fights import apply_losses, battle

FOES = (FOE, FOE_HUNTER, FOE_WARRIOR)


@functools.cache
def win_chance(a, b):
    if a <= 0 or b <= 0:
        return float(b <= 0)
    return (a * win_chance(a, b - 1) + b * win_chance(a - 1, b)) / (a + b)


def unguarded(**settings):
    """Player 1's leaders are far from home."""
    world = arranged(**settings)
    for who in FOES:
        put(world, who, (4, -4))
    return world


# Movement


def test_a_leader_walks_three_hexes_a_round():
    world = arranged()
    put(world, CAPTAIN, (-3, -1))
    plant(world, (4, -1))
    assert [move(world, CAPTAIN, Order.FORAGE) for _ in range(3)] == [(0, -1), (3, -1), (4, -1)]


@pytest.mark.parametrize(
    ("start", "goal", "ways"),
    [((1, 0), (-1, 0), [(1, -1), (0, 1)]), ((3, 1), (1, 3), [(2, 1)])],
    ids=["castle", "lake"],
)
def test_a_leader_walks_round_an_obstacle_choosing_between_equal_steps_by_lot(start, goal, ways):
    world = arranged(rules={"speed": 1})
    put(world, CAPTAIN, start)
    plant(world, goal)
    assert_even([move(copy, CAPTAIN, Order.FORAGE) for copy in copies(world, 200)], ways)


def test_the_nearest_target_is_nearest_by_path_and_ties_are_broken_by_lot():
    world = arranged()
    put(world, CAPTAIN, (1, 0))
    tied = [(4, 0), (1, -3), (-1, 0)]  # the last lies behind the castle
    plant(world, *tied, (-3, 1), (0, 4))
    assert_even([move(copy, CAPTAIN, Order.FORAGE) for copy in copies(world, 200)], tied)


def test_leaders_may_share_a_hex():
    world = arranged()
    world.diplomacy = 4
    put(world, FOE, (2, -1))
    plant(world, (2, -1))
    assert move(world, CAPTAIN, Order.FORAGE) == where(world, FOE)


# Battles


@pytest.mark.parametrize(
    ("attacker", "a", "defender", "b", "chance"),
    [
        (CAPTAIN, 1, FOE, 1, 1 / 2),
        (CAPTAIN, 2, FOE, 1, 5 / 6),
        (WARRIOR, 3, FOE_WARRIOR, 5, win_chance(3, 5)),
        (HUNTER, 3, FOE, 5, win_chance(3, 3)),
        (HUNTER, 3, NONE, 5, win_chance(3, 3)),
        (CAPTAIN, 5, FOE_HUNTER, 3, win_chance(3, 3)),
        (HUNTER, 4, FOE_HUNTER, 3, win_chance(2, 1)),
        (HUNTER, 1, FOE_HUNTER, 2, 1),
        (HUNTER, 1, FOE_HUNTER, 1, 1),
        (HUNTER, 2, FOE_HUNTER, 3, 0),
        (CAPTAIN, 1, FOE_HUNTER, 1, 0),
    ],
)
def test_the_chance_of_winning_a_battle(attacker, a, defender, b, chance):
    world = arranged()
    put(world, attacker, level=a)
    ends = [battle(world, attacker, defender, b) for _ in range(800 if 0 < chance < 1 else 20)]
    assert all(min(end) == 0 < max(end) for end in ends)
    assert_chance([attack > 0 for attack, _ in ends], chance)


@pytest.mark.parametrize(
    ("minions", "lost", "left", "wounds"), [(6, 0, 6, 0), (6, 1, 6, 1), (6, 5, 4, 3), (1, 6, 0, 5)]
)
def test_half_a_winners_losses_are_minions_and_the_rest_wounds(minions, lost, left, wounds):
    world = arranged()
    put(world, CAPTAIN, (0, -2), level=9, minions=minions, wounds=1, order=Order.FORAGE)
    apply_losses(world, CAPTAIN, strength(world, CAPTAIN) - lost)
    leader = world.leaders[CAPTAIN]
    assert (leader.minions, leader.wounds - 1, leader.order) == (left, wounds, Order.FORAGE)
    assert (where(world, CAPTAIN), leader.shaken, leader.alive) == ((0, -2), 0, True)


def test_a_loser_dies_one_time_in_three_or_else_wakes_at_home_with_strength_one():
    world = arranged()
    put(world, CAPTAIN, (-2, 2), minions=4, order=Order.FORAGE)
    deaths = []
    for copy in copies(world, 1200):
        apply_losses(copy, CAPTAIN, 0)
        leader = copy.leaders[CAPTAIN]
        deaths.append(not leader.alive)
        assert (leader.minions, leader.order) == (0, Order.IDLE)
        if leader.alive:
            assert (where(copy, CAPTAIN), strength(copy, CAPTAIN), leader.shaken) == (HOME, 1, 2)
    assert_chance(deaths, 1 / 3)


def test_a_loser_wakes_in_its_nearest_uninvaded_village_and_dies_without_one():
    world = arranged(players=3, rules={"death_chance": 0})
    world.villages[1].owner = 0
    for fell, woke in [((-2, 2), FOE_HOME), ((2, -1), HOME)]:
        put(world, CAPTAIN, fell)
        apply_losses(world, CAPTAIN, 0)
        assert where(world, CAPTAIN) == woke
    invade(world, 0, 2)
    apply_losses(world, CAPTAIN, 0)
    assert (where(world, CAPTAIN), world.leaders[CAPTAIN].alive) == (FOE_HOME, True)
    invade(world, 1, 2)
    apply_losses(world, CAPTAIN, 0)
    assert not world.leaders[CAPTAIN].alive


def test_a_field_battle_marks_both_leaders_and_costs_one_diplomacy():
    world = arranged(rules={"death_chance": 1})
    put(world, CAPTAIN, (0, -2))
    put(world, FOE, (0, -2))
    ends = set()
    for copy in copies(world, 100):
        move(copy, CAPTAIN)
        ends.add((strength(copy, CAPTAIN), strength(copy, FOE)))
        winner, loser = (CAPTAIN, FOE) if copy.leaders[CAPTAIN].alive else (FOE, CAPTAIN)
        assert happened(copy, "BEATS") == [(winner, loser, 0)]
        assert copy.diplomacy[0, 1] == copy.diplomacy[1, 0] == 2
    assert ends == {(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3)}


# Reflexes


def test_a_stronger_leader_attacks_on_its_way_stops_there_and_keeps_its_order():
    world = arranged()
    put(world, CAPTAIN, (-3, -1), level=GIANT)
    put(world, FOE, (0, -2))
    plant(world, (4, -1))
    assert move(world, CAPTAIN, Order.FORAGE) == (-1, -1)
    assert happened(world, "BEATS") == [(CAPTAIN, FOE, 0)]
    assert world.leaders[CAPTAIN].order == Order.FORAGE


def test_a_battle_comes_before_the_order_even_in_the_fog():
    world = arranged(fog=True)
    put(world, HUNTER, (0, -2), level=3, wounds=1)
    put(world, FOE_WARRIOR, (1, -2))
    move(world, HUNTER, Order.HEAL)
    assert happened(world, "BEATS") == [(HUNTER, FOE_WARRIOR, 0)]
    assert world.leaders[HUNTER].wounds == 1


def test_a_weaker_leader_steps_away_shaken_and_drops_its_order():
    world = arranged()
    put(world, WARRIOR, (-1, -1))
    put(world, FOE, (-2, -1))
    put(world, FOE_HUNTER, (-2, -1))  # it could beat this one
    ends = set()
    for copy in copies(world):
        ends.add(move(copy, WARRIOR, Order.RETURN_TO_VILLAGE))
        assert copy.leaders[WARRIOR][["order", "shaken"]].tolist() == (Order.IDLE, 2)
        assert not happened(copy, "BEATS")
    assert ends == {(0, -1), (0, -2), (-1, 0)}


@pytest.mark.parametrize(
    ("cell", "invader", "flees"),
    [(HOME, NONE, False), (HOME, 1, True), (FOE_HOME, 0, False), (FOE_HOME, NONE, True)],
)
def test_nobody_flees_from_a_village_that_their_player_holds(cell, invader, flees):
    world = unguarded()
    world.villages[int(cell == FOE_HOME)].invader = invader
    put(world, WARRIOR, cell, wounds=1)
    put(world, FOE, cell)
    assert (move(world, WARRIOR, Order.HEAL) != cell) == flees
    assert world.leaders[WARRIOR].wounds == flees


def test_a_leader_attacks_the_strongest_neighbour_by_lot_among_equals():
    world = arranged(players=3)
    put(world, CAPTAIN, (0, -2), level=GIANT)
    for who, level in [(FOE, 1), (FOE_HUNTER, 2), (FOE_WARRIOR, 2), (THIRD, 2), (THIRD + 1, 1)]:
        put(world, who, (1, -2), level=level)
    put(world, THIRD + 2, (2, -2), level=9)
    beaten = []
    for copy in copies(world, 200):
        move(copy, CAPTAIN)
        beaten += [whom for _, whom, _ in happened(copy, "BEATS")]
    assert_even(beaten, [FOE_HUNTER, FOE_WARRIOR, THIRD])


@pytest.mark.parametrize("why", ["no reflexes", "dead", "own side"])
def test_whom_a_leader_walks_past(why):
    world = arranged(reflexes=why != "no reflexes")
    put(world, WARRIOR, (0, -1))
    put(world, CAPTAIN if why == "own side" else FOE, (1, -1), alive=why != "dead")
    assert move(world, WARRIOR, Order.RETURN_TO_VILLAGE) != HOME
    assert apart(where(world, WARRIOR), HOME) == 1 and world.now.n_events == 0


# The orders


def test_the_orders_that_are_possible_at_the_start():
    always = {Order.ATTACK_CASTLE, Order.ATTACK_VILLAGE, Order.RETURN_TO_VILLAGE}
    assert possible(arranged(), CAPTAIN) == always
    assert possible(arranged(fog=True), FOE_WARRIOR) == always | {Order.SEARCH_MAP}


def test_the_castle_is_stormed_only_as_the_first_step_of_a_later_move():
    world = arranged()
    put(world, CAPTAIN, level=GIANT)
    assert (move(world, CAPTAIN, Order.ATTACK_CASTLE), world.now.ending) == ((1, 0), Ending.OPEN)
    move(world, CAPTAIN)
    assert (world.now.winner, world.now.ending) == (0, Ending.CASTLE)


def test_the_castle_fights_at_its_present_strength_and_a_failure_leaves_no_mark():
    world = arranged()
    world.now.round_number = 18
    put(world, CAPTAIN, (1, 0))
    wins = []
    for copy in copies(world, 400):
        move(copy, CAPTAIN, Order.ATTACK_CASTLE)
        wins.append(copy.now.winner == 0)
        if not wins[-1]:
            assert (castle_strength(copy), copy.now.ending) == (4, Ending.OPEN)
            assert strength(copy, CAPTAIN) <= 1
    assert_chance(wins, win_chance(3, 4))


def test_attack_village_marches_on_the_nearest_that_another_player_owns():
    world = arranged(players=3, reflexes=False, fog=True, rules={"speed": 1})
    put(world, CAPTAIN, (2, -3))
    assert move(world, CAPTAIN, Order.ATTACK_VILLAGE) == (1, -3)
    world.villages[2].owner = 0
    assert apart(move(world, CAPTAIN), FOE_HOME) == 5


def test_a_village_fights_with_its_minions_and_loses_half_the_points_it_lost():
    world = unguarded()
    world.diplomacy, world.villages[1].minions = 5, 5
    put(world, CAPTAIN, (-2, 3), level=5)
    wins, left, wounds = [], set(), set()
    for copy in copies(world, 400):
        move(copy, CAPTAIN, Order.ATTACK_VILLAGE)
        village = copy.villages[1]
        wins.append(village.invader == 0)
        assert (copy.diplomacy[0, 1], village.owner, village.villagers) == (1, 1, 20)
        if wins[-1]:
            assert (village.minions, copy.leaders[CAPTAIN].order) == (0, Order.ATTACK_VILLAGE)
            wounds.add(copy.leaders[CAPTAIN].wounds)
        else:
            assert strength(copy, CAPTAIN) <= 1
            left.add(village.minions)
    assert_chance(wins, win_chance(5, 6))
    assert left == {5, 4, 3} and wounds >= {1, 2, 3}


def test_the_holders_leaders_on_the_hex_are_fought_one_by_one_before_the_village():
    world = arranged(players=3, reflexes=False)
    put(world, CAPTAIN, (-2, 3), level=GIANT)
    put(world, THIRD, FOE_HOME)
    everyone, some, stopped = copies(world, 3)
    put(some, FOE, (-3, 2))
    put(some, FOE_HUNTER, alive=False)
    put(stopped, FOE_HUNTER, level=GIANT)
    put(stopped, CAPTAIN, level=2)
    put(stopped, FOE, alive=False)
    for copy, beaten, invader in [
        (everyone, list(FOES), 0),
        (some, [FOE_WARRIOR], 0),
        (stopped, [CAPTAIN], NONE),
    ]:
        move(copy, CAPTAIN, Order.ATTACK_VILLAGE)
        assert [whom for _, whom, _ in happened(copy, "BEATS")] == beaten
        assert copy.villages[1].invader == invader and not happened(copy, "REPELLED")


def test_return_goes_to_the_nearest_own_village_takes_no_minions_and_stays():
    world = unguarded(players=3)
    world.villages[1].owner, world.players[0].coins = 0, 30
    for start, end in [((-1, 2), FOE_HOME), ((1, 1), HOME)]:
        put(world, CAPTAIN, start)
        assert [move(world, CAPTAIN, Order.RETURN_TO_VILLAGE), move(world, CAPTAIN)] == [end, end]
    assert world.leaders[CAPTAIN][["minions", "order"]].tolist() == (0, Order.RETURN_TO_VILLAGE)
    assert world.now.n_events == 0


def test_return_goes_to_an_invaded_village_first_and_frees_it_from_its_holder():
    world = unguarded(players=3, reflexes=False)
    world.villages[1].owner = 0
    invade(world, 1, 2)
    put(world, CAPTAIN, level=GIANT)
    put(world, THIRD, FOE_HOME)
    move(world, CAPTAIN, Order.RETURN_TO_VILLAGE)
    assert move(world, CAPTAIN) == FOE_HOME
    assert happened(world, "BEATS") == [(CAPTAIN, THIRD, 0)]
    assert (world.villages[1].invader, world.diplomacy[0, 2], world.diplomacy[0, 1]) == (NONE, 1, 3)


def test_forage_needs_a_discovered_forest_and_picks_it_for_good():
    world = arranged(fog=True)
    plant(world, (2, -1), (2, 0))
    assert Order.FORAGE not in possible(world, CAPTAIN)
    world.known[0, at((2, -1))] = True
    assert Order.FORAGE in possible(world, CAPTAIN)
    assert move(world, CAPTAIN, Order.FORAGE) == (2, -1)
    assert (marked(world.hexes["forest"]), world.leaders[CAPTAIN].order) == ({(2, 0)}, Order.IDLE)


@pytest.mark.parametrize(
    ("forest", "tax", "coins"),
    [
        ((0, -2), 0, [5, 0]),
        ((0, -2), 3, [3, 0]),
        ((0, -2), 4, [3, 0]),
        ((0, -2), 10, [0, 0]),
        ((2, 0), 6, [5, 0]),
        ((-2, 2), 6, [2, 3]),
        ((-1, 1), 6, [2, 0]),
    ],
)
def test_a_forage_gives_five_coins_less_half_the_tax_for_the_lands_owner(forest, tax, coins):
    world = unguarded()
    world.now.tax = tax
    plant(world, forest)
    put(world, CAPTAIN, forest)
    move(world, CAPTAIN, Order.FORAGE)
    assert world.players["coins"].tolist() == [*coins, 0, 0, 0, 0]


def test_land_follows_its_villages_owner_and_tax_never_exceeds_the_find():
    world = unguarded(players=3, rules={"forage_coins": 1})
    world.villages[1].owner = 2
    invade(world, 1, 0)
    plant(world, (-2, 2))
    put(world, CAPTAIN, (-2, 2))
    move(world, CAPTAIN, Order.FORAGE)
    assert world.players["coins"][:3].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("who", "levels"), [(CAPTAIN, [3, 4, 4, 5]), (HUNTER, [1, 2, 2, 3]), (WARRIOR, [2, 3, 4, 5])]
)
def test_a_forage_gives_two_experience_or_three_and_four_make_a_level(who, levels):
    world = arranged()
    for level in levels:
        plant(world, (2, 0))
        move(world, who, Order.FORAGE)
        assert world.leaders[who].level == level


@pytest.mark.parametrize(
    ("coins", "minions", "invader", "can"),
    [(3, 1, NONE, True), (2, 1, NONE, False), (3, 0, NONE, False), (3, 1, 1, False)],
)
def test_what_getting_more_units_needs(coins, minions, invader, can):
    world = arranged()
    world.players[0].coins, world.villages[0].minions, world.villages[0].invader = (
        coins,
        minions,
        invader,
    )
    assert (Order.GET_MORE_UNITS in possible(world, CAPTAIN)) == can


@pytest.mark.parametrize(("coins", "minions", "hired"), [(11, 9, 3), (30, 2, 2)])
def test_a_leader_walks_home_and_hires_all_it_can_at_three_coins_each(coins, minions, hired):
    world = arranged()
    world.players[0].coins, world.villages[0].minions = coins, minions
    put(world, CAPTAIN, (1, 0), minions=1)
    assert move(world, CAPTAIN, Order.GET_MORE_UNITS) == HOME
    assert world.leaders[CAPTAIN][["minions", "order"]].tolist() == (1 + hired, Order.IDLE)
    assert (world.players[0].coins, world.villages[0].minions) == (
        coins - 3 * hired,
        minions - hired,
    )


def test_heal_needs_wounds_and_cures_them_all_on_the_spot():
    world = arranged()
    put(world, CAPTAIN, (0, -2), wounds=2)
    put(world, WARRIOR, wounds=1)
    assert [Order.HEAL in possible(world, who) for who in range(3)] == [True, False, True]
    assert move(world, CAPTAIN, Order.HEAL) == (0, -2)
    assert world.leaders[CAPTAIN][["wounds", "order"]].tolist() == (0, Order.IDLE)


@pytest.mark.parametrize(
    ("cell", "level", "diplomacy", "seen", "can"),
    [
        ((0, -1), 4, 3, True, True),
        ((1, -1), 4, 3, True, False),
        ((0, -1), 3, 3, True, False),
        ((0, -1), 4, 4, True, False),
        ((0, -1), 4, 3, False, False),
    ],
)
def test_running_needs_a_stronger_enemy_in_sight_within_three(cell, level, diplomacy, seen, can):
    world = arranged()
    world.diplomacy, world.known[0, at(cell)] = diplomacy, seen
    put(world, CAPTAIN, (-3, -1))
    put(world, FOE, cell, level=level)
    assert (Order.RUN_AWAY in possible(world, CAPTAIN)) == can


def test_a_runner_goes_four_hexes_straight_away_and_reacts_to_nobody():
    world = arranged(lake=(1, 3))
    put(world, WARRIOR, (-2, -1))
    put(world, FOE, (-3, -1))
    put(world, FOE_HUNTER, (0, -1))
    for copy in copies(world):
        end = move(copy, WARRIOR, Order.RUN_AWAY)
        assert apart(end, (-3, -1)) == 5 and copy.now.n_events == 0
        assert copy.leaders[WARRIOR][["order", "shaken"]].tolist() == (Order.IDLE, 0)


def test_a_runner_keeps_out_of_lakes_and_on_the_map():
    world = arranged(rules={"run_speed": 1})
    put(world, WARRIOR, (3, 1))
    put(world, FOE, (4, 0))
    assert {move(copy, WARRIOR, Order.RUN_AWAY) for copy in copies(world)} == {(2, 1)}


def test_search_walks_to_the_nearest_fog_and_discovers_all_within_two():
    world = arranged(fog=True)
    world.known[0, [at(cell) for cell in around(HOME, 1) - {(2, 0)}]] = True
    assert move(world, CAPTAIN, Order.SEARCH_MAP) == (2, 0)
    assert marked(world.known[0]) == around((2, 0), 2)
    assert world.leaders[CAPTAIN].order == Order.IDLE


def test_fog_over_the_castle_and_lakes_is_nothing_to_search():
    world = arranged()
    world.known[0, [at((0, 0)), at((2, 2))]] = False
    assert Order.SEARCH_MAP not in possible(world, CAPTAIN)
