"""Whole games of King of Thule: what always holds, the balance, and the settings."""

import copy
import functools
import os

import numpy as np
import pytest
from conftest import python
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from thule_positions import assert_chance, happened, new_game

from rlnotes import QLearning, evaluate, train
from rlnotes.rpg import Battle
from rlnotes.thule import KingOfThule
from rlnotes.thule.position import altered, snapshot, store
from rlnotes.thule.rules.basics import CASTLE, NONE, SURRENDER, VOTE_NO, VOTE_YES, Ending, Order
from rlnotes.thule.rules.observations import N_SUMMARY_STATES, summary_state, write_substates
from rlnotes.thule.rules.rounds import start_game, submit, update_legal

seeds = st.integers(0, 2**40)
variants = st.fixed_dictionaries(
    {},
    optional={
        "leaders": st.integers(1, 3),
        "reflexes": st.booleans(),
        "rules": st.sampled_from(
            [
                {"max_rounds": 6},
                {"captain_level": 8, "invasion_rounds": 1, "friendly_from": 6},
                {"minion_price": 1, "minion_chance": 0.5, "speed": 5},
                {"forests": 0, "births": 0, "death_chance": 1},
            ]
        ),
    },
)


def random_action(world, rng):
    if rng.random() < 0.002:
        return SURRENDER
    if not world.now.voted:
        return rng.choice([VOTE_YES, VOTE_NO])
    update_legal(world, world.now.turn)
    return rng.choice(np.flatnonzero(world.legal))


def rounds(world, seed, actions):
    """Play at random to the end, noting the actions. Yield the position as each round found it."""
    rng = np.random.default_rng(seed)
    while world.now.ending == Ending.OPEN:
        before = world.base.copy()[0]
        fast = altered(snapshot(world), listener=lambda *facts: None)  # as a `Match` plays
        while fast.now.ending == Ending.OPEN and fast.now.round_number == before.now.round_number:
            assert fast.players[fast.now.turn].alive
            actions.append(random_action(fast, rng))
            submit(fast, actions[-1])
        store(fast, world)
        yield before


def check_leaders(world, before):
    leaders, earlier = world.leaders[: 3 * world.n_players], before.leaders[: 3 * world.n_players]
    living = leaders[leaders["alive"]]
    assert (living["level"] + living["minions"] - living["wounds"] >= 1).all()
    assert (living["minions"] >= 0).all() and (living["wounds"] >= 0).all()
    assert (living["experience"] < world.rules.experience_a_level).all()
    assert CASTLE not in living["place"] and not world.hexes["lake"][living["place"]].any()
    assert (living["order"][living["shaken"] > 0] == Order.IDLE).all()
    assert (leaders["alive"] <= earlier["alive"]).all()
    assert (leaders["level"] >= earlier["level"]).all()
    carried_home = [who for who, _, _ in happened(world, "RETREATS")]
    walked = np.delete(world.distances[earlier["place"], leaders["place"]], carried_home)
    assert (walked <= max(world.rules.speed + 1, world.rules.run_speed)).all()  # one more to flee


def check_economy(world, before):
    def total(event):
        return sum(amount for _, _, amount in happened(world, event))

    forages = len(happened(world, "FORAGES"))
    earned = world.players["coins"].sum() - before.players["coins"].sum()
    earned += world.rules.minion_price * total("RECRUITS") - 2 * total("TRADES")
    assert (
        total("FORAGES") <= earned <= world.rules.forage_coins * forages
    )  # the king takes his tax
    assert world.leaders["minions"].sum() <= before.leaders["minions"].sum() + total("RECRUITS")
    assert (world.players["coins"] >= 0).all() and (world.villages["minions"] >= 0).all()
    assert before.hexes["forest"].sum() - world.hexes["forest"].sum() == forages
    assert (world.known >= before.known).all() and 0 <= world.now.tax <= 10
    diplomacy = world.diplomacy[: world.n_players, : world.n_players]
    assert (diplomacy == diplomacy.T).all() and 1 <= diplomacy.min() <= diplomacy.max() <= 5


def check_players(world, n_substates):
    villages, alive = world.villages[: world.n_players], np.flatnonzero(world.players["alive"])
    for village in villages[villages["invader"] != NONE]:
        assert village.invader != village.owner and village.invader in alive
        assert village.minions == 0 and village.rounds_left > 0
    assert set(np.flatnonzero(world.leaders["alive"]) // 3) <= set(alive)
    if world.now.ending == Ending.OPEN:
        assert len(alive) >= 2 and world.now.winner == NONE
        assert (
            set(np.flatnonzero(world.leaders["alive"]) // 3) == set(alive) <= set(villages["owner"])
        )
    player = world.now.round_number % world.n_players
    world.substates = -1
    write_substates(world, player)
    assert set(world.substates[:n_substates]) <= set(range(11)) and set(
        world.substates[n_substates:]
    ) == {-1}
    assert 0 <= summary_state(world, player) < N_SUMMARY_STATES


@pytest.mark.parametrize("players", range(2, 7))
@settings(max_examples=6)
@given(seed=seeds, variant=variants)
@pytest.mark.slow
def test_what_holds_after_every_round_of_random_play(players, seed, variant):
    world = new_game(seed, players=players, **variant)
    n_substates = len(KingOfThule(players=players, **variant).substates)
    for before in rounds(world, seed, []):
        check_leaders(world, before)
        check_economy(world, before)
        check_players(world, n_substates)
    alive = np.flatnonzero(world.players["alive"]).tolist()
    if world.now.ending == Ending.ABORTED:
        assert (world.now.winner, world.now.round_number) == (NONE, world.rules.max_rounds)
    elif world.now.ending == Ending.CASTLE:
        assert world.now.winner in alive and not world.players[world.now.winner].gave_up
    else:
        assert world.now.winner in range(players) and alive in ([], [world.now.winner])


@settings(max_examples=6)
@given(seed=seeds, players=st.integers(2, 6))
@pytest.mark.slow
def test_a_seed_and_the_actions_replay_a_game_even_on_a_used_board(seed, players):
    def position(world):
        parts = (
            world.leaders,
            world.players[["alive", "coins"]],
            world.villages[["owner", "minions"]],
            world.known,
        )
        status = world.now[["rng_1", "rng_2", "winner", "ending", "round_number", "tax"]]
        return [part.tolist() for part in (*parts, status, world.events[: world.now.n_events])]

    world, actions = new_game(seed, players=players), []
    list(
        rounds(world, seed, actions)
    )  # this also asks what is legal, which must draw no random number
    end = position(world)
    start_game(world, seed + 1)
    other = position(world)
    start_game(world, seed)
    assert position(world) != other
    for action in actions:
        submit(world, action)
    assert position(world) == end


def rollout(game, seed):
    """Every state to the end of the game, when each command is the first that is possible."""
    rng, states, over = np.random.default_rng(seed), [], False
    while not over:
        state, _, over = game.step(game.legal_actions()[0], rng)
        states.append(int(state))
    return tuple(states)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copys_future_comes_from_the_generator_that_it_is_given(copied):
    game = KingOfThule(opponent="balanced")  # a script that draws nothing itself
    game.reset(np.random.default_rng(0))
    futures = [rollout(copied(game), seed) for seed in range(8)]
    assert len(set(futures)) > 4
    assert rollout(game, 3) == futures[3]


# The balance, compiled


@functools.cache
def match(script, opponent, players=2, games=10_000):
    game = KingOfThule(players=players, opponent=opponent)
    return evaluate(game, script, episodes=games, details=True, progress=False)


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.slow
def test_no_seat_has_an_edge_and_games_last_near_eleven_rounds(players):
    games = match("balanced", "balanced", players)
    assert set(games.seat) == set(range(players))
    for _, seat in games.groupby("seat"):
        assert_chance(seat.won, 1 / players)
    assert games.length[games.won].mean() == approx(11, abs=0.75)
    assert not games.cut.any()
    if players > 2:
        assert (games.ending[games.won] == "castle").mean() > 0.98


@pytest.mark.parametrize(
    ("opponent", "least"), [("random", 0.85), ("rush", 0.95), ("forager", 0.9), ("raider", 0.75)]
)
@pytest.mark.slow
def test_balanced_beats_random_and_every_one_note_script(opponent, least):
    assert match("balanced", opponent).won.mean() >= least


def assert_agrees(values, figure, rounding):
    """Within 3.5 standard errors of the difference from a rounded mean of 20,000 games."""
    error = values.std() * (1 / len(values) + 1 / 20_000) ** 0.5
    assert values.mean() == approx(figure, abs=3.5 * error + rounding)


@pytest.mark.parametrize(
    ("script", "opponent", "wins", "length", "endings"),
    [
        ("balanced", "balanced", 0.5, 11.3, (0.74, 0.21, 0.05)),
        ("random", "random", 0.5, 20.0, (0.44, 0.01, 0.54)),
        ("balanced", "random", 0.956, 13.0, (0.80, 0.06, 0.14)),
    ],
)
def test_games_go_as_in_a_separate_implementation(script, opponent, wins, length, endings):
    games = match(script, opponent)
    assert_agrees(games.won, wins, 0.0005)
    assert_agrees(games.length, length, 0.05)
    for ending, share in zip(("castle", "villages", "leaders"), endings, strict=True):
        assert_agrees(games.ending == ending, share, 0.005)


def test_rush_and_the_late_buyer_fare_as_in_a_separate_implementation():
    assert_agrees(match("balanced", "rush").won, 0.996, 0.0005)
    assert_agrees(match("late_buyer", "balanced").won, 0.54, 0.005)


PLAY = """
import rlnotes
from rlnotes.thule import KingOfThule
run = rlnotes.train(KingOfThule(), rlnotes.QLearning(), episodes=2, seed=1)
print(run.q.nonzero(), run.q[run.q != 0].tolist())
for players, opponent in (2, "balanced"), (3, run.policy), (6, ["raider", "forager", "random"]):
    game = KingOfThule(players=players, opponent=opponent)
    print(rlnotes.evaluate(game, "balanced", episodes=4, details=True).to_csv())
"""


@pytest.mark.slow
def test_compiled_and_plain_python_play_the_same_games(capsys):
    exec(PLAY, {})
    plain = python(PLAY, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert plain.stdout == capsys.readouterr().out
    assert "castle" in plain.stdout


# Settings


def test_an_aborted_game_is_neither_won_nor_lost():
    games = evaluate(KingOfThule(rules={"max_rounds": 1}), "random", episodes=20, details=True)
    assert games.cut.all() and set(games.ending) == {"aborted"}
    assert set(games.reward) == {0} and set(games.length) == {1}


@pytest.mark.parametrize(
    ("setting", "error", "message"),
    [
        ({"players": 7}, ValueError, "players must be a whole number from 2 to 6, not 7"),
        ({"players": 1}, ValueError, "players must be a whole number from 2 to 6, not 1"),
        ({"players": float("nan")}, ValueError, "players must be .* not nan"),
        ({"leaders": 4}, ValueError, "leaders must be a whole number from 1 to 3"),
        ({"detail": 1}, ValueError, "detail must be a whole number from 2 to 11"),
        ({"reflexes": "no"}, ValueError, "reflexes must be True or False"),
        ({"absent_distance": 5}, ValueError, "absent_distance must be 0 or 10"),
        ({"player": 3}, TypeError, "Did you mean 'players'"),
        ({"rules": {"sped": 2}}, ValueError, "Unknown rule 'sped'. Did you mean 'speed'"),
        ({"rules": {"speed": 0}}, ValueError, "speed must be a whole number from 1"),
        ({"rules": {"speed": 2.5}}, ValueError, "speed must be a whole number"),
        ({"rules": {"forests": 9}}, ValueError, "forests must be a whole number from 0 to 8"),
        ({"rules": {"minion_price": 0}}, ValueError, "minion_price must be a whole number from 1"),
        ({"rules": {"death_chance": float("nan")}}, ValueError, "death_chance must be .* not nan"),
        ({"rules": ["speed", 2]}, TypeError, "rules must be a dict"),
        ({"opponent": "balance"}, ValueError, "Unknown opponent 'balance'. Did you mean 'bal"),
        ({"opponent": ["rush", "rusher"]}, ValueError, "Unknown opponent 'rusher'"),
        ({"opponent": []}, TypeError, "opponent must be a script's name or a policy"),
        ({"opponent": None}, TypeError, "opponent must be a script's name or a policy"),
    ],
)
def test_a_bad_setting_is_named(setting, error, message):
    with pytest.raises(error, match=message):
        KingOfThule(**setting)


def test_a_script_or_policy_from_another_game_is_refused():
    policy = train(Battle(), QLearning(), episodes=1).policy
    with pytest.raises(TypeError, match="a policy trained on King of Thule"):
        KingOfThule(opponent=policy)
    with pytest.raises(ValueError, match="This policy is from another game"):
        evaluate(KingOfThule(), policy)
    with pytest.raises(ValueError, match="Unknown script 'cautious'"):
        evaluate(KingOfThule(), "cautious")
