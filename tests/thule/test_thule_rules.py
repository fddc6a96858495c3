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
    tell,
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
    roll,
    strength,
    village_strength,
)
from rlnotes.thule.rules.rounds import mark_commands, open_round, set_up, submit, tend_villages
from rlnotes.thule.rules.rows import NO_ACTION

CORNERS = [(3, 0), (0, 3), (-3, 3), (-3, 0), (0, -3), (3, -3)]


def deals(n, **settings):
    g = new_game(**settings)
    for seed in range(n):
        set_up(g, seed)
        yield g


def result(g):
    return g.now.winner, g.now.ending


# The map and the start


def test_the_dice_are_lecuyers_generator():
    g = new_game()
    g.now.die_1, g.now.die_2 = 12345, 67890
    for n in range(1, 50):
        one = 12345 * pow(40014, n, 2147483563) % 2147483563
        other = 67890 * pow(40692, n, 2147483399) % 2147483399
        assert roll(g) == (one - other) % 2147483562 / 2147483562


def test_the_map_is_a_hexagon_of_radius_4_round_the_castle():
    assert len(set(cells())) == 61 and cells()[0] == (0, 0)
    assert around((0, 0), 4) == set(cells())
    assert new_game().apart.tolist() == [[apart(a, b) for b in cells()] for a in cells()]


def test_each_sixth_is_the_same_with_one_lake_and_four_forests():
    ever_lake, ever_forest, ever_plain = set(), set(), set()
    for g in deals(50):
        lakes, forests = marked(g.hexes["lake"]), marked(g.hexes["forest"])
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
    layouts = {g.now.layout: marked(g.hexes["lake"]) for g in deals(50)}
    g = new_game()
    for g.now.layout, lakes in layouts.items():
        for start in [HOME, (1, 0), (0, -1)]:
            lengths, queue = {start: 0}, [start]
            for cell in queue:
                if cell != (0, 0):
                    fresh = around(cell, 1) - lakes - lengths.keys()
                    lengths |= dict.fromkeys(fresh, lengths[cell] + 1)
                    queue += fresh
            assert len(lengths) == 55
            assert lengths == {cell: path_length(g, at(start), at(cell)) for cell in lengths}


@pytest.mark.parametrize("corners", ["02", "024", "0134", "01234", "012345"])
def test_each_player_has_a_village_on_a_corner_and_starts_there_knowing_nothing_else(corners):
    g = new_game(players=len(corners))
    villages = g.villages[: len(corners)]
    assert [cells()[v.place] for v in villages] == [CORNERS[int(n)] for n in corners]
    assert sorted(villages["owner"]) == list(range(len(corners)))
    for village in villages:
        home = {cells()[village.place]}
        assert {where(g, 3 * village.owner + kind) for kind in range(3)} == home
        assert marked(g.known[village.owner]) == home


def test_villages_are_dealt_by_lot():
    dealt = ["".join(map(str, g.villages["owner"][:3])) for g in deals(150, players=3)]
    assert_even(dealt, ["012", "021", "102", "120", "201", "210"])


def test_what_everyone_starts_with():
    g = new_game()
    assert g.leaders[:6][["level", "minions", "wounds", "experience"]].tolist() == 2 * [
        (3, 0, 0, 0),
        (1, 0, 0, 0),
        (2, 0, 0, 0),
    ]
    assert g.leaders[:6][["alive", "shaken", "order"]].tolist() == 6 * [(True, 0, Order.IDLE)]
    assert g.villages[:2][["villagers", "minions", "invader"]].tolist() == 2 * [(20, 1, NONE)]
    assert g.players["coins"][:2].tolist() == [0, 0]
    assert (g.now.tax, g.diplomacy[0, 1], g.diplomacy[1, 0]) == (4, 3, 3)
    assert (g.now.round_number, g.now.turn, *result(g)) == (1, 0, NONE, Ending.OPEN)


def test_with_fewer_leaders_the_warrior_goes_first_and_then_the_hunter():
    assert new_game(leaders=2).leaders["alive"][:6].tolist() == [True, True, False] * 2
    assert new_game(leaders=1).leaders["alive"][:6].tolist() == [True, False, False] * 2


def test_each_step_lifts_the_fog_next_to_it_for_good_and_for_that_player_alone():
    g = arranged(fog=True)
    put(g, FOE, (-3, -1))
    g.known[1, at((4, -1))] = True
    plant(g, (4, -1))
    assert move(g, FOE, Order.FORAGE) == (0, -1)
    seen = around((-2, -1), 1) | around((-1, -1), 1) | around((0, -1), 1)
    play(g, NO_ACTION, tell(FOE, Order.RETURN_TO_VILLAGE))
    assert marked(g.known[1]) > seen and marked(g.known[0]) == {HOME}


def test_a_step_discovers_no_farther_than_the_next_hexes():
    g = arranged(fog=True)
    put(g, CAPTAIN, (2, 0))
    move(g, CAPTAIN, Order.RETURN_TO_VILLAGE)
    assert marked(g.known[0]) == around(HOME, 1)


def test_strengths():
    g = arranged()
    put(g, CAPTAIN, level=5, minions=4, wounds=2)
    put(g, WARRIOR, alive=False)
    assert (strength(g, CAPTAIN), strength(g, WARRIOR)) == (7, 0)
    g.villages[0].minions, g.villages[0].villagers = 6, 500
    assert village_strength(g.villages[0]) == 7
    invade(g, 0, 1)
    assert village_strength(g.villages[0]) == 0


@pytest.mark.parametrize(("number", "left"), [(1, 21), (10, 12), (21, 1), (22, 1), (60, 1)])
def test_the_castle_weakens_by_one_a_round_down_to_one(number, left):
    g = arranged()
    g.now.round_number = number
    assert castle_strength(g) == left


# The round


def test_a_vote_is_free_and_nothing_shows_until_the_last_command():
    g = arranged(players=3)
    before = g.leaders.tolist(), g.now.tax, g.diplomacy.tolist()
    for player in range(3):
        assert (g.leaders.tolist(), g.now.tax, g.diplomacy.tolist()) == before
        assert (g.now.turn, g.now.voted, g.now.round_number) == (player, False, 1)
        submit(g, VOTE_YES)
        assert (g.now.turn, g.now.voted) == (player, True)
        submit(g, tell(player, Order.ATTACK_CASTLE))
    assert (g.now.turn, g.now.round_number) == (0, 2)
    assert [who for who in range(9) if apart(where(g, who), (0, 0)) == 1] == [0, 4, 8]


def test_leaders_act_in_an_order_drawn_by_lot():
    g = arranged()
    for who in (CAPTAIN, HUNTER, FOE_WARRIOR):
        put(g, who, wounds=1, level=3, order=Order.HEAL)
    orders = []
    for copy in copies(g, 120):
        play(copy)
        orders.append("".join(str(who) for who, _, _ in happened(copy, "HEALS")))
    assert_even(orders, ["015", "051", "105", "150", "501", "510"])


def test_an_order_stands_while_others_are_commanded_or_it_is_repeated_until_it_is_replaced():
    g = arranged()
    put(g, CAPTAIN, (-3, -1))
    plant(g, (4, -1))
    play(g, tell(CAPTAIN, Order.FORAGE))
    assert where(g, CAPTAIN) == (0, -1)
    other, again, replaced = copies(g, 3)
    play(other, tell(HUNTER, Order.RETURN_TO_VILLAGE))
    play(again, tell(CAPTAIN, Order.FORAGE))
    assert where(other, CAPTAIN) == where(again, CAPTAIN) == (3, -1)
    play(replaced, tell(CAPTAIN, Order.RETURN_TO_VILLAGE))
    assert replaced.leaders[CAPTAIN].order == Order.RETURN_TO_VILLAGE


def test_the_target_is_chosen_afresh_each_round_and_an_order_without_one_lapses():
    g = arranged()
    put(g, CAPTAIN, (-3, -1))
    plant(g, (4, -1))
    play(g, tell(CAPTAIN, Order.FORAGE))
    nearer, gone = copies(g, 2)
    plant(nearer, (-2, -1))
    gone.hexes["forest"] = False
    play(nearer)
    play(gone)
    assert where(nearer, CAPTAIN) == (-2, -1)
    assert (where(gone, CAPTAIN), gone.leaders[CAPTAIN].order) == ((0, -1), Order.IDLE)


def test_a_shaken_leader_sits_out_the_rest_of_the_round_and_the_next():
    g = arranged()
    put(g, HUNTER, (-2, -1))
    put(g, FOE, (-3, -1), shaken=1)
    play(g)
    assert happened(g, "FLEES") == [(HUNTER, FOE, 0)]
    assert not possible(g, HUNTER)
    put(g, FOE, FOE_HOME)
    put(g, HUNTER, (1, -1), order=Order.RETURN_TO_VILLAGE)
    play(g)
    assert where(g, HUNTER) == (1, -1)
    assert possible(g, HUNTER)
    play(g)
    assert where(g, HUNTER) == HOME


def test_a_leader_beaten_before_it_has_acted_does_not_act():
    g = arranged(rules={"death_chance": 0})
    put(g, CAPTAIN, (-3, 2), level=GIANT)
    put(g, FOE, FOE_HOME)
    put(g, FOE_HUNTER, alive=False)
    put(g, FOE_WARRIOR, alive=False)
    put(g, FOE, wounds=1, order=Order.HEAL)
    healed = set()
    for copy in copies(g):
        play(copy)
        healed.add(len(happened(copy, "HEALS")))
        assert happened(copy, "RETREATS") == [(FOE, NONE, 0)]
        assert strength(copy, FOE) == 1
    assert healed == {0, 1}  # as the lot falls


def test_no_action_is_for_when_every_living_leader_is_shaken():
    g = arranged()
    put(g, CAPTAIN, alive=False)
    put(g, HUNTER, shaken=1)
    assert not possible(g, CAPTAIN) and not g.legal[NO_ACTION]
    put(g, WARRIOR, shaken=1)
    mark_commands(g, 0)
    assert np.flatnonzero(g.legal).tolist() == [NO_ACTION]


# Laws, diplomacy, trade and births


def test_the_proposal_is_two_up_or_two_down_by_lot():
    g, proposals = arranged(), []
    for _ in range(1000):
        open_round(g)
        proposals.append(g.now.proposal)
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
    g = arranged(players=3)
    g.villages["villagers"][:3], g.now.tax, g.now.proposal = villagers, tax, proposal
    play(g, votes=votes)
    assert g.now.tax == after


def test_the_law_comes_after_the_moves_and_before_conquests_and_births():
    g = arranged(rules={"minion_chance": 0})
    g.now.proposal, g.villages[1].villagers = 2, 21
    invade(g, 1, 0, rounds_left=2)  # so that only player 0 has births
    plant(g, (0, -2))
    put(g, CAPTAIN, (0, -2), order=Order.FORAGE)
    later = next(copies(g))
    play(g, votes=(0, 1))
    assert (g.now.tax, g.players[0].coins) == (6, 3)
    later.villages[1].rounds_left = 1
    play(later, votes=(0, 1))
    assert (later.now.tax, later.villages[1].owner) == (6, 0)


def test_a_player_who_is_out_has_no_turn_no_vote_and_no_diplomacy():
    g = arranged(players=3)
    play(g, NO_ACTION, SURRENDER, votes=(0, 0, 0))
    g.villages[1].villagers, g.now.proposal = 1000, 2
    play(g, votes=(1, 0, 1))
    assert (g.now.tax, g.now.round_number) == (6, 3)
    assert (g.diplomacy[0, 1], g.diplomacy[1, 2], g.diplomacy[0, 2]) == (4, 4, 5)


def test_voting_alike_raises_diplomacy_and_voting_apart_lowers_it_within_1_to_5():
    g = arranged(players=3)
    for alike, unlike in [(4, 2), (5, 1), (5, 1)]:
        play(g, votes=(1, 1, 0))
        pairs = g.diplomacy[[0, 1, 0, 2, 1, 2], [1, 0, 2, 0, 2, 1]]
        assert pairs.tolist() == [alike] * 2 + [unlike] * 4


@pytest.mark.parametrize(("level", "coins", "battles"), [(3, 0, 1), (4, 2, 0)])
def test_from_diplomacy_4_leaders_trade_and_walk_on(level, coins, battles):
    g = arranged()
    g.diplomacy = level
    put(g, CAPTAIN, (-3, -1))
    put(g, FOE_WARRIOR, (-1, -2))
    plant(g, (4, -1))
    move(g, CAPTAIN, Order.FORAGE)
    assert g.players["coins"][:2].tolist() == [coins, coins]
    assert len(happened(g, "BEATS")) == battles
    assert (where(g, CAPTAIN) == (0, -1)) == (not battles)


def test_each_pair_of_players_trades_once_a_round():
    g = arranged(players=3)
    g.diplomacy = 5
    for who in (CAPTAIN, HUNTER, FOE, FOE_HUNTER, THIRD):
        put(g, who, (0, -2))
    for coins in (4, 8):
        play(g, votes=(0, 0, 0))
        assert g.players["coins"][:3].tolist() == [coins] * 3


@pytest.mark.parametrize(("cell", "alive"), [((0, -1), True), ((-1, -1), False)])
def test_no_trade_at_two_hexes_or_with_the_dead(cell, alive):
    g = arranged()
    g.diplomacy = 5
    put(g, CAPTAIN, (-2, -1))
    put(g, FOE, cell, alive=alive)
    play(g)
    assert not g.players["coins"].any()


def test_ten_are_born_in_each_uninvaded_village_and_one_in_ten_is_a_minion():
    g = arranged(players=6)
    invade(g, 0, 1)
    born = []
    for copy in copies(g, 100):
        tend_villages(copy)
        assert (copy.villages["villagers"] + copy.villages["minions"]).tolist() == [20] + [31] * 5
        born += [n < minions - 1 for minions in copy.villages["minions"][1:] for n in range(10)]
    assert_chance(born, 1 / 10)


# Invasions and the end


def test_a_beaten_village_changes_owner_at_the_end_of_the_third_round_after():
    g = arranged(players=3, reflexes=False, rules={"minion_chance": 0})
    put(g, CAPTAIN, FOE_HOME, level=GIANT)
    for who in (FOE, FOE_HUNTER, FOE_WARRIOR):
        put(g, who, (0, -2))
    village = g.villages[1]
    play(g, tell(CAPTAIN, Order.ATTACK_VILLAGE))
    for _ in range(3):
        assert (village.owner, village.invader, village.minions) == (1, 0, 0)
        assert (where(g, CAPTAIN), village.villagers, g.players[1].alive) == (FOE_HOME, 20, True)
        play(g)
    assert (village.owner, village.invader, village.villagers) == (0, NONE, 30)
    assert not g.players[1].alive and result(g) == (NONE, Ending.OPEN)
    assert not g.leaders["alive"][3:6].any()


def test_another_invader_restarts_the_count():
    g = arranged(players=3, reflexes=False)
    invade(g, 1, 2, rounds_left=1)
    put(g, CAPTAIN, FOE_HOME)
    play(g, tell(CAPTAIN, Order.ATTACK_VILLAGE))
    assert g.villages[1][["owner", "invader", "rounds_left"]].tolist() == (1, 0, 3)


def test_beating_the_castle_wins_at_once():
    g = arranged(players=3)
    put(g, FOE, (1, 0), level=GIANT)
    put(g, THIRD, (-1, 0), level=GIANT)
    winners = []
    for copy in copies(g, 60):
        play(copy, NO_ACTION, *[tell(CAPTAIN, Order.ATTACK_CASTLE)] * 2)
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
    g = arranged()
    put(g, CAPTAIN, (1, 0), level=GIANT, order=Order.ATTACK_CASTLE)
    play(g, SURRENDER)
    assert result(g) == (1, Ending.SURRENDER)


def test_surrendering_without_a_vote_counts_as_no_whatever_was_voted_before():
    g = arranged(players=3, rules={"births": 0})
    play(g, votes=(1, 1, 0))
    tax, g.now.proposal = g.now.tax, 2
    for action in (SURRENDER, VOTE_YES, NO_ACTION, VOTE_NO, NO_ACTION):
        submit(g, action)
    assert (g.now.round_number, g.now.tax) == (3, tax)


def test_the_last_players_draw_lots_if_they_go_out_together():
    g = arranged(players=4, leaders=1, rules={"births": 0})
    play(g, NO_ACTION, SURRENDER)
    winners = []
    for copy in copies(g, 150):
        play(copy, *[SURRENDER] * 4)
        winners.append(copy.now.winner)
    assert_even(winners, [0, 2, 3])


def test_a_fallen_players_invasions_end_and_its_village_stays_to_be_taken():
    g = arranged(players=3)
    invade(g, 2, 1)
    play(g, NO_ACTION, SURRENDER)
    assert (g.villages[2].invader, g.villages[1].owner) == (NONE, 1)
    assert g.leaders["alive"][:9].tolist() == [True] * 3 + [False] * 3 + [True] * 3
    put(g, CAPTAIN, FOE_HOME, level=GIANT)
    play(g, tell(CAPTAIN, Order.ATTACK_VILLAGE))
    assert g.villages[1].invader == 0


def test_a_game_still_open_after_round_60_is_aborted():
    g = arranged()
    g.now.round_number = 59
    play(g)
    assert result(g) == (NONE, Ending.OPEN)
    decided = next(copies(g))
    play(g)
    assert (*result(g), g.now.round_number) == (NONE, Ending.ABORTED, 60)
    play(decided, SURRENDER)
    assert result(decided) == (1, Ending.SURRENDER)
