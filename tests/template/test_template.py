"""The template, against sums done by hand, exact play and its own saved files."""

import copy

import numpy as np
import pandas as pd
import pytest
from ports import sticks, take
from small_games import Walk, solo, stride

from rlnotes import Outcome, QLearning, evaluate, train
from rlnotes.template import AI, DRAW, SubState
from rlnotes.thule import KingOfThule


def test_the_first_sweep_is_a_chain_of_q_updates():
    ai = AI(solo([stride("on", 1)]), alpha=0.5, gamma=0.8, win=10)
    ai.train(1)
    sweep = ai.last_sweep()
    assert list(sweep.taker_layer) == [1, 2, 3]
    assert list(sweep.value) == pytest.approx([4, 1.6, 0.64])


def test_a_sweep_reaches_the_paths_of_earlier_games_and_passes_on_once():
    first = {"possible": lambda game, player: game.place == 0}
    later = {"possible": lambda game, player: game.place > 0}
    port = solo([stride("a", 1, **first), stride("b", 1, **first), stride("on", 1, **later)], end=2)
    ai = AI(port, alpha=0.5, gamma=1)
    played = ai.train(2)
    assert set(played.moves.action[::2]) == {"a", "b"}  # learning mode tries the untried
    values = ai.last_sweep().set_index("action").value
    old, new = played.moves.action[::2]
    assert values.to_dict() == {"on": 0.75, old: 0.25 + (0.75 - 0.25) / 2, new: 0.375}


def test_an_expected_value_weighs_what_followed_by_its_frequency():
    port = solo([stride("gamble", lambda game, rng: 1 + (rng.random() < 0.7))], end=1)
    ai = AI(port, gamma=1, draw=-1)
    won = (ai.train(500).games.winner == 0).mean()
    assert 0.2 < won < 0.4
    assert ai.values(Walk())["gamble"] == pytest.approx(won - (1 - won))


def test_an_update_is_scaled_by_the_transitions_share():
    lengths = iter([1, 2])
    ai = AI(solo([stride("go", lambda game, rng: next(lengths))], end=1), gamma=1, draw=-1)
    ai.train(2)
    assert ai.last_sweep().value.item() == 0.5 + 0.5 * 0.5 * (-1 - 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_self_play_finds_exact_play_for_both_seats(seed):
    ai = AI(sticks())
    ai.train(300, seed=seed)
    for left in (1, 2, 4, 5, 7, 8, 10):
        values = ai.values({"left": left, "turn": 0})
        assert max(values, key=values.get) == f"take {left % 3}"
    assert (
        evaluate(sticks(), ai).won.mean() > 0.9 > 0.6 > evaluate(sticks(), AI(sticks())).won.mean()
    )


def test_a_port_is_a_game_for_q_learning_too():
    run = train(sticks(), QLearning(), episodes=1500)
    assert evaluate(sticks(), run.policy).won.mean() > 0.9


def test_learning_mode_spreads_its_tries_and_play_mode_takes_the_best():
    ai = AI(solo([stride("right", 1), stride("wrong", 2)], end=1), markdown=1)
    assert 0.2 < (ai.train(100).moves.action == "wrong").mean() < 0.5
    assert set(ai.play(50).moves.action) == {"right"}


def test_a_free_action_is_taken_at_most_once_a_turn():
    period = AI(solo([stride("on", 1), stride("think", 0, takes_turn=False)])).train(30)
    assert set(period.games.length) == {3}
    assert "think" in (moves := "".join(period.moves.action)) and "thinkthink" not in moves


def test_an_unfinished_action_is_resumed_though_it_could_not_be_started():
    def resume(game, player, rng):
        game.place += 2

    march = stride(
        "march",
        1,
        possible=lambda game, player: game.place == 0,
        finished=lambda game, player: False,
        resume=resume,
    )
    games = AI(solo([march])).train(1).games
    assert (games.winner[0], games.length[0]) == (0, 2)


@pytest.mark.parametrize("persist", [False, True])
def test_only_an_ai_that_persists_carries_on_in_a_state_it_does_not_know(persist):
    endless = [stride(name, 1, finished=lambda game, player: False) for name in ("a", "b")]
    moves = AI(solo(endless, end=10), persist=persist).train(1).moves
    assert moves.action.nunique() == (1 if persist else 2)


def test_an_aborted_game_teaches_nothing():
    ai = AI(solo([stride("wait", 0)], max_turns=5))
    summary = ai.train(2).summary()
    assert (summary.aborted, summary.finished) == (2, 0)
    assert ai.values(Walk()) == {"wait": 0}


def test_the_statistics_agree_with_the_records():
    period = AI(KingOfThule()).train(40)
    endings, moves = period.endings, period.moves
    name = "enemy captain value"
    assert period.correlations()[name] == pytest.approx(
        np.corrcoef(endings[name], endings.result)[0, 1]
    )
    winners = moves[moves.player == moves.game.map(period.games.winner)]
    assert period.action_shares()["vote yes"] == (winners.action == "vote yes").mean()
    assert period.games.states.is_monotonic_increasing


def test_a_seed_fixes_training_and_testing_changes_nothing():
    one, other = AI(KingOfThule()), AI(KingOfThule())
    one.train(20, seed=1), other.train(20, seed=1)
    evaluate(KingOfThule(), one, episodes=20), one.play(5, learn=False)
    pd.testing.assert_frame_equal(one.play(10).moves, other.play(10).moves)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"substates": [SubState("big", lambda game, player: 11)]}, ValueError, "'big' returned"),
        ({"substates": [SubState("half", lambda game, player: 0.5)]}, ValueError, "whole number"),
        ({"substates": [len]}, TypeError, "list of SubState"),
        ({"actions": [take(1), take(1)]}, ValueError, "its own name"),
        ({"actions": [take(20)]}, ValueError, "no possible action"),
        ({"winner": lambda game: False}, ValueError, "winner returned False"),
        ({"mover": lambda game: 2}, ValueError, "Players are 0 to 1"),
        ({"new": lambda rng: 10}, TypeError, "change a game in place"),
    ],
)
def test_a_faulty_port_is_explained(changes, error, message):
    with pytest.raises(error, match=message):
        AI(sticks().replace(**changes)).train(1)


def test_an_ai_from_another_game_is_refused():
    with pytest.raises(ValueError, match="from another game"):
        evaluate(KingOfThule(), AI(sticks()))


def test_a_draw_is_not_a_loss():
    port = sticks().replace(winner=lambda game: DRAW if game["left"] < 10 else None)
    rng = np.random.default_rng(0)
    port.reset(rng)
    assert port.step(0, rng)[1:] == (0, True) and port.outcome == Outcome.ENDED


def test_a_copy_of_a_port_draws_from_the_generator_that_it_is_given():
    def ending(seed):
        game, rng, states = copy.copy(port), np.random.default_rng(seed), []
        while game.outcome == Outcome.PLAYING:
            states.append(int(game.step(0, rng)[0]))
        return tuple(states)

    port = sticks()
    port.reset(np.random.default_rng(0))
    assert len(set(map(ending, range(8)))) > 2 and ending(1) == ending(1)
