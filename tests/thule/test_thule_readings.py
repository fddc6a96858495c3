"""The readings of King of Thule that change which commands there are."""

import numpy as np
import pytest
from thule_positions import CAPTAIN, FOE, arranged, invade, possible, put

from rlnotes import evaluate
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match
from rlnotes.thule.rules.basics import Order, castle_strength


@pytest.mark.parametrize(
    ("margin", "weaker_by", "allowed"),
    [(None, 15, True), (0, 0, True), (0, 1, False), (4, 4, True), (4, 5, False)],
)
def test_an_attack_needs_a_leader_within_the_margin(margin, weaker_by, allowed):
    world = arranged(attack_margin=margin)
    world.villages[1].minions = (walls := castle_strength(world)) - 1
    put(world, CAPTAIN, level=walls - weaker_by, minions=0, wounds=0)
    attacks = {Order.ATTACK_CASTLE, Order.ATTACK_VILLAGE}
    assert possible(world, CAPTAIN) & attacks == (attacks if allowed else set())


@pytest.mark.parametrize("at_home", [True, False])
def test_a_return_at_home(at_home):
    world = arranged(return_at_home=at_home)
    assert (Order.RETURN_TO_VILLAGE in possible(world, CAPTAIN)) == at_home
    invade(world, 0, FOE)
    assert Order.RETURN_TO_VILLAGE in possible(world, CAPTAIN)
    world = arranged(return_at_home=at_home)
    put(world, CAPTAIN, (1, -1))
    assert Order.RETURN_TO_VILLAGE in possible(world, CAPTAIN)


def test_nobody_votes_when_the_votes_are_by_lot():
    game = KingOfThule(votes="by_lot")
    assert not AI(game).train(5).moves.action.str.startswith("vote").any()
    votes = [arranged(seed=seed, votes="by_lot").players[0].vote for seed in range(60)]
    assert 0.3 < np.mean(votes) < 0.7
    match = Match(game, "balanced")
    with pytest.raises(ValueError, match="drawn by lot"):
        match.play(match.commands[0], vote=True)
    match.play(match.commands[0])
    assert match.round == 2
    match.surrender()
    assert match.winner == 1


def test_a_script_still_beats_random_play_under_all_the_readings():
    readings = {"leaders": 1, "votes": "by_lot", "attack_margin": 0, "return_at_home": False}
    game = KingOfThule(opponent="random", **readings)
    assert evaluate(game, "balanced", episodes=300).won.mean() > 0.7
