"""The map, the round, the economy and the end of the game, as docs/thule-rules.md states them."""

import numpy as np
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
    cells,
    command_for,
    copies,
    happened,
    invade,
    marked,
    move,
    new_game,
    plant,
    play,
    possible,
    put,
    where,
)

from rlnotes.thule.rules.basics import (
    NONE,
    SURRENDER,
    VOTE_NO,
    VOTE_YES,
    Ending,
    Order,
    castle_strength,
    path_length,
    strength,
    uniform,
    village_strength,
)
from rlnotes.thule.rules.rounds import open_round, start_game, submit, update_legal, update_villages
from rlnotes.thule.rules.state import NO_ACTION

CORNERS = [(3, 0), (0, 3), (-3, 3), (-3, 0), (0, -3), (3, -3)]


def deals(n, **settings):
    world = new_game(**settings)
    for seed in range(n):
        start_game(world, seed)
        yield world


def result(world):
    return world.now.winner, world.now.ending


# The map and the start


def test_the_random_numbers_are_lecuyers_generator():
    world = new_game()
    world.now.rng_1, world.now.rng_2 = 12345, 67890
    for n in range(1, 50):
        one = 12345 * pow(40014, n, 2147483563) % 2147483563
        other = 67890 * pow(40692, n, 2147483399) % 2147483399
        assert uniform(world) == (one - other) % 2147483562 / 2147483562


def test_the_map_is_a_hexagon_of_radius_4_round_the_castle():
    assert len(set(cells())) == 61 and cells()[0] == (0, 0)
    assert around((0, 0), 4) == set(cells())
    assert new_game().distances.tolist() == [[apart(a, b) for b in cells()] for a in cells()]


def test_each_sixth_is_the_same_with_one_lake_and_four_forests():
    ever_lake, ever_forest, ever_plain = set(), set(), set()
    for world in deals(50):
        lakes, forests = marked(world.hexes["lake"]), marked(world.hexes["forest"])
        assert (len(lakes), len(forests)) == (6, 24)
        assert not lakes & forests and not (lakes | forests) & {(0, 0), *CORNERS}
        for terrain in (lakes, forests):
            assert {(-r, q + r) for q, r in terrain} == terrain
        ever_lake |= lakes
        ever_forest |= forests
        ever_plain |= set(cells()) - lakes - forests
    free = set(cells()) - {(0, 0), *CORNERS}
    assert ever_forest == free and ever_plain == set(cells())
    assert ever_lake == free - around((0, 0), 1)  # those would cut the castle off


def test_paths_are_the_shortest_that_avoid_lakes_and_the_castle_and_reach_all_land():
    n_layouts = {world.now.layout: marked(world.hexes["lake"]) for world in deals(50)}
    world = new_game()
    for world.now.layout, lakes in n_layouts.items():
        for start in [HOME, (1, 0), (0, -1)]:
            lengths, queue = {start: 0}, [start]
            for cell in queue:
                if cell != (0, 0):
                    fresh = around(cell, 1) - lakes - lengths.keys()
                    lengths |= dict.fromkeys(fresh, lengths[cell] + 1)
                    queue += fresh
            assert len(lengths) == 55
            assert lengths == {cell: path_length(world, at(start), at(cell)) for cell in lengths}


@pytest.mark.parametrize("corners", ["02", "024", "0134", "01234", "012345"])
def test_each_player_has_a_village_on_a_corner_and_starts_there_knowing_nothing_else(corners):
    world = new_game(players=len(corners))
    villages = world.villages[: len(corners)]
    assert [cells()[v.place] for v in villages] == [CORNERS[int(n)] for n in corners]
    assert sorted(villages["owner"]) == list(range(len(corners)))
    for village in villages:
        home = {cells()[village.place]}
        assert {where(world, 3 * village.owner + kind) for kind in range(3)} == home
        assert marked(world.known[village.owner]) == home


def test_villages_are_dealt_by_lot():
    dealt = ["".join(map(str, world.villages["owner"][:3])) for world in deals(150, players=3)]
    assert_even(dealt, ["012", "021", "102", "120", "201", "210"])


def test_what_everyone_starts_with():
    world = new_game()
    assert world.leaders[:6][["level", "minions", "wounds", "experience"]].tolist() == 2 * [
        (3, 0, 0, 0),
        (1, 0, 0, 0),
        (2, 0, 0, 0),
    ]
    assert world.leaders[:6][["alive", "shaken", "order"]].tolist() == 6 * [(True, 0, Order.IDLE)]
    assert world.villages[:2][["villagers", "minions", "invader"]].tolist() == 2 * [(20, 1, NONE)]
    assert world.players["coins"][:2].tolist() == [0, 0]
    assert (world.now.tax, world.diplomacy[0, 1], world.diplomacy[1, 0]) == (4, 3, 3)
    assert (world.now.round_number, world.now.turn, *result(world)) == (1, 0, NONE, Ending.OPEN)


def test_with_fewer_leaders_the_warrior_goes_first_and_then_the_hunter():
    assert new_game(leaders=2).leaders["alive"][:6].tolist() == [True, True, False] * 2
    assert new_game(leaders=1).leaders["alive"][:6].tolist() == [True, False, False] * 2


def test_each_step_lifts_the_fog_next_to_it_for_good_and_for_that_player_alone():
    world = arranged(fog=True)
    put(world, FOE, (-3, -1))
    world.known[1, at((4, -1))] = True
    plant(world, (4, -1))
    assert move(world, FOE, Order.FORAGE) == (0, -1)
    seen = around((-2, -1), 1) | around((-1, -1), 1) | around((0, -1), 1)
    play(world, NO_ACTION, command_for(FOE, Order.RETURN_TO_VILLAGE))
    assert marked(world.known[1]) > seen and marked(world.known[0]) == {HOME}


def test_a_step_discovers_no_farther_than_the_next_hexes():
    world = arranged(fog=True)
    put(world, CAPTAIN, (2, 0))
    move(world, CAPTAIN, Order.RETURN_TO_VILLAGE)
    assert marked(world.known[0]) == around(HOME, 1)


def test_strengths():
    world = arranged()
    put(world, CAPTAIN, level=5, minions=4, wounds=2)
    put(world, WARRIOR, alive=False)
    assert (strength(world, CAPTAIN), strength(world, WARRIOR)) == (7, 0)
    world.villages[0].minions, world.villages[0].villagers = 6, 500
    assert village_strength(world.villages[0]) == 7
    invade(world, 0, 1)
    assert village_strength(world.villages[0]) == 0


@pytest.mark.parametrize(("number", "left"), [(1, 21), (10, 12), (21, 1), (22, 1), (60, 1)])
def test_the_castle_weakens_by_one_a_round_down_to_one(number, left):
    world = arranged()
    world.now.round_number = number
    assert castle_strength(world) == left


# The round


def test_a_vote_is_free_and_nothing_shows_until_the_last_command():
    world = arranged(players=3)
    before = world.leaders.tolist(), world.now.tax, world.diplomacy.tolist()
    for player in range(3):
        assert (world.leaders.tolist(), world.now.tax, world.diplomacy.tolist()) == before
        assert (world.now.turn, world.now.voted, world.now.round_number) == (player, False, 1)
        submit(world, VOTE_YES)
        assert (world.now.turn, world.now.voted) == (player, True)
        submit(world, command_for(player, Order.ATTACK_CASTLE))
    assert (world.now.turn, world.now.round_number) == (0, 2)
    assert [who for who in range(9) if apart(where(world, who), (0, 0)) == 1] == [0, 4, 8]


def test_leaders_act_in_an_order_drawn_by_lot():
    world = arranged()
    for who in (CAPTAIN, HUNTER, FOE_WARRIOR):
        put(world, who, wounds=1, level=3, order=Order.HEAL)
    orders = []
    for copy in copies(world, 120):
        play(copy)
        orders.append("".join(str(who) for who, _, _ in happened(copy, "HEALS")))
    assert_even(orders, ["015", "051", "105", "150", "501", "510"])


def test_an_order_stands_while_others_are_commanded_or_it_is_repeated_until_it_is_replaced():
    world = arranged()
    put(world, CAPTAIN, (-3, -1))
    plant(world, (4, -1))
    play(world, command_for(CAPTAIN, Order.FORAGE))
    assert where(world, CAPTAIN) == (0, -1)
    other, again, replaced = copies(world, 3)
    play(other, command_for(HUNTER, Order.RETURN_TO_VILLAGE))
    play(again, command_for(CAPTAIN, Order.FORAGE))
    assert where(other, CAPTAIN) == where(again, CAPTAIN) == (3, -1)
    play(replaced, command_for(CAPTAIN, Order.RETURN_TO_VILLAGE))
    assert replaced.leaders[CAPTAIN].order == Order.RETURN_TO_VILLAGE


def test_the_target_is_chosen_afresh_each_round_and_an_order_without_one_lapses():
    world = arranged()
    put(world, CAPTAIN, (-3, -1))
    plant(world, (4, -1))
    play(world, command_for(CAPTAIN, Order.FORAGE))
    nearer, gone = copies(world, 2)
    plant(nearer, (-2, -1))
    gone.hexes["forest"] = False
    play(nearer)
    play(gone)
    assert where(nearer, CAPTAIN) == (-2, -1)
    assert (where(gone, CAPTAIN), gone.leaders[CAPTAIN].order) == ((0, -1), Order.IDLE)


def test_a_shaken_leader_sits_out_the_rest_of_the_round_and_the_next():
    world = arranged()
    put(world, HUNTER, (-2, -1))
    put(world, FOE, (-3, -1), shaken=1)
    play(world)
    assert happened(world, "FLEES") == [(HUNTER, FOE, 0)]
    assert not possible(world, HUNTER)
    put(world, FOE, FOE_HOME)
    put(world, HUNTER, (1, -1), order=Order.RETURN_TO_VILLAGE)
    play(world)
    assert where(world, HUNTER) == (1, -1)
    assert possible(world, HUNTER)
    play(world)
    assert where(world, HUNTER) == HOME


def test_a_leader_beaten_before_it_has_acted_does_not_act():
    world = arranged(rules={"death_chance": 0})
    put(world, CAPTAIN, (-3, 2), level=GIANT)
    put(world, FOE, FOE_HOME)
    put(world, FOE_HUNTER, alive=False)
    put(world, FOE_WARRIOR, alive=False)
    put(world, FOE, wounds=1, order=Order.HEAL)
    healed = set()
    for copy in copies(world):
        play(copy)
        healed.add(len(happened(copy, "HEALS")))
        assert happened(copy, "RETREATS") == [(FOE, NONE, 0)]
        assert strength(copy, FOE) == 1
    assert healed == {0, 1}  # as the lot falls


def test_no_action_is_for_when_every_living_leader_is_shaken():
    world = arranged()
    put(world, CAPTAIN, alive=False)
    put(world, HUNTER, shaken=1)
    assert not possible(world, CAPTAIN) and not world.legal[NO_ACTION]
    put(world, WARRIOR, shaken=1)
    update_legal(world, 0)
    assert np.flatnonzero(world.legal).tolist() == [NO_ACTION]


# Laws, diplomacy, trade and births


def test_the_proposal_is_two_up_or_two_down_by_lot():
    world, proposals = arranged(), []
    for _ in range(1000):
        open_round(world)
        proposals.append(world.now.proposal)
    assert_even(proposals, [-2, 2])


@pytest.mark.parametrize(
    ("villagers", "votes", "tax", "proposal", "after"),
    [
        ((20, 20, 20), (1, 1, 0), 4, 2, 6),
        ((20, 20, 20), (1, 1, 0), 4, -2, 2),
        ((20, 20, 20), (1, 0, 0), 4, 2, 4),
        ((41, 20, 20), (1, 0, 0), 4, 2, 6),
        ((40, 20, 20), (1, 0, 0), 4, 2, 4),
        ((20, 20, 20), (1, 1, 1), 9, 2, 10),
        ((20, 20, 20), (1, 1, 1), 1, -2, 0),
    ],
)
def test_a_law_passes_on_a_majority_of_villagers(villagers, votes, tax, proposal, after):
    world = arranged(players=3)
    world.villages["villagers"][:3], world.now.tax, world.now.proposal = villagers, tax, proposal
    play(world, votes=votes)
    assert world.now.tax == after


def test_the_law_comes_after_the_moves_and_before_conquests_and_births():
    world = arranged(rules={"minion_chance": 0})
    world.now.proposal, world.villages[1].villagers = 2, 21
    invade(world, 1, 0, rounds_left=2)  # so that only player 0 has births
    plant(world, (0, -2))
    put(world, CAPTAIN, (0, -2), order=Order.FORAGE)
    later = next(copies(world))
    play(world, votes=(0, 1))
    assert (world.now.tax, world.players[0].coins) == (6, 3)
    later.villages[1].rounds_left = 1
    play(later, votes=(0, 1))
    assert (later.now.tax, later.villages[1].owner) == (6, 0)


def test_a_player_who_is_out_has_no_turn_no_vote_and_no_diplomacy():
    world = arranged(players=3)
    play(world, NO_ACTION, SURRENDER, votes=(0, 0, 0))
    world.villages[1].villagers, world.now.proposal = 1000, 2
    play(world, votes=(1, 0, 1))
    assert (world.now.tax, world.now.round_number) == (6, 3)
    assert (world.diplomacy[0, 1], world.diplomacy[1, 2], world.diplomacy[0, 2]) == (4, 4, 5)


def test_voting_alike_raises_diplomacy_and_voting_apart_lowers_it_within_1_to_5():
    world = arranged(players=3)
    for alike, unlike in [(4, 2), (5, 1), (5, 1)]:
        play(world, votes=(1, 1, 0))
        pairs = world.diplomacy[[0, 1, 0, 2, 1, 2], [1, 0, 2, 0, 2, 1]]
        assert pairs.tolist() == [alike] * 2 + [unlike] * 4


@pytest.mark.parametrize(("level", "coins", "battles"), [(3, 0, 1), (4, 2, 0)])
def test_from_diplomacy_4_leaders_trade_and_walk_on(level, coins, battles):
    world = arranged()
    world.diplomacy = level
    put(world, CAPTAIN, (-3, -1))
    put(world, FOE_WARRIOR, (-1, -2))
    plant(world, (4, -1))
    move(world, CAPTAIN, Order.FORAGE)
    assert world.players["coins"][:2].tolist() == [coins, coins]
    assert len(happened(world, "BEATS")) == battles
    assert (where(world, CAPTAIN) == (0, -1)) == (not battles)


def test_each_pair_of_players_trades_once_a_round():
    world = arranged(players=3)
    world.diplomacy = 5
    for who in (CAPTAIN, HUNTER, FOE, FOE_HUNTER, THIRD):
        put(world, who, (0, -2))
    for coins in (4, 8):
        play(world, votes=(0, 0, 0))
        assert world.players["coins"][:3].tolist() == [coins] * 3


@pytest.mark.parametrize(("cell", "alive"), [((0, -1), True), ((-1, -1), False)])
def test_no_trade_at_two_hexes_or_with_the_dead(cell, alive):
    world = arranged()
    world.diplomacy = 5
    put(world, CAPTAIN, (-2, -1))
    put(world, FOE, cell, alive=alive)
    play(world)
    assert not world.players["coins"].any()


def test_ten_are_born_in_each_uninvaded_village_and_one_in_ten_is_a_minion():
    world = arranged(players=6)
    invade(world, 0, 1)
    born = []
    for copy in copies(world, 100):
        update_villages(copy)
        assert (copy.villages["villagers"] + copy.villages["minions"]).tolist() == [20] + [31] * 5
        born += [n < minions - 1 for minions in copy.villages["minions"][1:] for n in range(10)]
    assert_chance(born, 1 / 10)


# Invasions and the end


def test_a_beaten_village_changes_owner_at_the_end_of_the_third_round_after():
    world = arranged(players=3, reflexes=False, rules={"minion_chance": 0})
    put(world, CAPTAIN, FOE_HOME, level=GIANT)
    for who in (FOE, FOE_HUNTER, FOE_WARRIOR):
        put(world, who, (0, -2))
    village = world.villages[1]
    play(world, command_for(CAPTAIN, Order.ATTACK_VILLAGE))
    for _ in range(3):
        assert (village.owner, village.invader, village.minions) == (1, 0, 0)
        assert (where(world, CAPTAIN), village.villagers, world.players[1].alive) == (
            FOE_HOME,
            20,
            True,
        )
        play(world)
    assert (village.owner, village.invader, village.villagers) == (0, NONE, 30)
    assert not world.players[1].alive and result(world) == (NONE, Ending.OPEN)
    assert not world.leaders["alive"][3:6].any()


def test_another_invader_restarts_the_count():
    world = arranged(players=3, reflexes=False)
    invade(world, 1, 2, rounds_left=1)
    put(world, CAPTAIN, FOE_HOME)
    play(world, command_for(CAPTAIN, Order.ATTACK_VILLAGE))
    assert world.villages[1][["owner", "invader", "rounds_left"]].tolist() == (1, 0, 3)


def test_beating_the_castle_wins_at_once():
    world = arranged(players=3)
    put(world, FOE, (1, 0), level=GIANT)
    put(world, THIRD, (-1, 0), level=GIANT)
    winners = []
    for copy in copies(world, 60):
        play(copy, NO_ACTION, *[command_for(CAPTAIN, Order.ATTACK_CASTLE)] * 2)
        assert happened(copy, "TAKES_CASTLE") == [(3 * copy.now.winner, NONE, 0)]
        assert (copy.now.ending, copy.now.round_number) == (Ending.CASTLE, 1)
        winners.append(copy.now.winner)
    assert_even(winners, [1, 2])


@pytest.mark.parametrize("loser", [0, 1])
def test_the_last_player_left_wins(loser):
    villages, leaders, surrender = copies(arranged(), 3)
    invade(villages, loser, 1 - loser, rounds_left=1)
    play(villages)
    assert result(villages) == (1 - loser, Ending.VILLAGES)

    leaders.leaders["alive"][3 * loser : 3 * loser + 2] = False
    play(leaders)
    assert result(leaders) == (NONE, Ending.OPEN)
    put(leaders, 3 * loser + 2, alive=False)
    play(leaders)
    assert result(leaders) == (1 - loser, Ending.LEADERS)

    play(surrender, *[NO_ACTION] * loser, SURRENDER)
    assert result(surrender) == (1 - loser, Ending.SURRENDER)


def test_a_player_who_surrenders_cannot_win_on_a_standing_order():
    world = arranged()
    put(world, CAPTAIN, (1, 0), level=GIANT, order=Order.ATTACK_CASTLE)
    play(world, SURRENDER)
    assert result(world) == (1, Ending.SURRENDER)


def test_surrendering_without_a_vote_counts_as_no_whatever_was_voted_before():
    world = arranged(players=3, rules={"births": 0})
    play(world, votes=(1, 1, 0))
    tax, world.now.proposal = world.now.tax, 2
    for action in (SURRENDER, VOTE_YES, NO_ACTION, VOTE_NO, NO_ACTION):
        submit(world, action)
    assert (world.now.round_number, world.now.tax) == (3, tax)


def test_the_last_players_draw_lots_if_they_go_out_together():
    world = arranged(players=4, leaders=1, rules={"births": 0})
    play(world, NO_ACTION, SURRENDER)
    winners = []
    for copy in copies(world, 150):
        play(copy, *[SURRENDER] * 4)
        winners.append(copy.now.winner)
    assert_even(winners, [0, 2, 3])


def test_a_fallen_players_invasions_end_and_its_village_stays_to_be_taken():
    world = arranged(players=3)
    invade(world, 2, 1)
    play(world, NO_ACTION, SURRENDER)
    assert (world.villages[2].invader, world.villages[1].owner) == (NONE, 1)
    assert world.leaders["alive"][:9].tolist() == [True] * 3 + [False] * 3 + [True] * 3
    put(world, CAPTAIN, FOE_HOME, level=GIANT)
    play(world, command_for(CAPTAIN, Order.ATTACK_VILLAGE))
    assert world.villages[1].invader == 0


def test_a_game_still_open_after_round_60_is_aborted():
    world = arranged()
    world.now.round_number = 59
    play(world)
    assert result(world) == (NONE, Ending.OPEN)
    decided = next(copies(world))
    play(world)
    assert (*result(world), world.now.round_number) == (NONE, Ending.ABORTED, 60)
    play(decided, SURRENDER)
    assert result(decided) == (1, Ending.SURRENDER)
