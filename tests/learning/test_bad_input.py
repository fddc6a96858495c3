"""Each mistake gets an error that says what is wrong and what would be right."""

import math
import pickle

import gymnasium
import numpy as np
import pytest
from environments import LAKE, TAXI
from small_games import Corridor

from rlnotes import Decay, QLearning, evaluate, evaluate_many, solve, train, train_many
from rlnotes.rpg import Battle, Fight, Rewards, Study


def lake():
    return gymnasium.make(LAKE)


def trained(game):
    return train(game, QLearning(), episodes=5)


def corridor(**methods):
    return type("Mine", (Corridor,), methods)()


MISTAKES = [
    (lambda: Battle(party=["warior"]), r"Unknown job 'warior'. Did you mean 'warrior'.*'mage'"),
    (lambda: Battle(party=[]), "1 to 4 heroes.*is empty"),
    (lambda: Battle(party=["mage"] * 5), "1 to 4 heroes.*has 5"),
    (lambda: Battle(party="mage"), "list of jobs"),
    (lambda: Battle(boss_hp=-1), "boss_hp must be a number from 1"),
    (lambda: Battle(boss_hp=math.nan), "boss_hp must be a number.*not nan"),
    (lambda: Battle(boss_hp=True), "boss_hp must be a number"),
    (lambda: Battle(boss_target="weakest"), "'first', 'random', 'lowest_hp'"),
    (lambda: Battle(boss="dragon"), "Unknown boss.*'boss'"),
    (lambda: Battle(bos_hp=5), "Did you mean 'boss_hp'"),
    (lambda: Battle(rewards={"buf": 1}), "Did you mean 'buff'"),
    (lambda: Battle(roster="nowhere"), "folder of CSV files"),
    (lambda: Rewards(win=math.inf), "win must be a number"),
    (lambda: QLearning(alpha=-0.1), "alpha must be a number from 0 to 1, or a schedule"),
    (lambda: QLearning(gamma=math.nan), "gamma must be a number from 0 to 1, not nan"),
    (lambda: QLearning(epsilon=Decay), r"Write Decay\(\)"),
    (lambda: QLearning(n_steps=0), "whole number from 1.*'episode'"),
    (lambda: QLearning(0.1), r"by name, as in QLearning\(alpha=0.1\)"),
    (lambda: Decay(start=0.1, floor=0.5), "at most start"),
    (lambda: train(lake(), QLearning(epsilon=lambda n: 2)), "epsilon in episode 0"),
    (lambda: train(QLearning(), Battle()), "swapped"),
    (lambda: evaluate("random", Battle()), "swapped"),
    (lambda: train(Battle, QLearning()), r"Write Battle\(\)"),
    (lambda: train(Battle(), QLearning), "brackets included"),
    (lambda: train(TAXI, QLearning()), "gymnasium.make"),
    (lambda: train(Battle(), QLearning(), episodes=-5), "episodes must be a whole number from 1"),
    (lambda: train(Battle(), QLearning(), episodes=10**12), "to 100,000,000"),
    (lambda: train(Battle(), QLearning(), seed=-1), "seed must be a whole number, 0 or more"),
    (lambda: train(Battle(), QLearning(), action_mask=True), "for Gymnasium"),
    (lambda: train(lake(), QLearning(), action_mask=True), "action_mask"),
    (lambda: train_many(Battle(), QLearning(), seeds=100), r"range\(100\)"),
    (lambda: train_many(Battle(), QLearning(), seeds=[]), "from 1 to"),
    (lambda: train_many(Battle(), QLearning(), seeds=range(10**12)), "from 1 to"),
    (lambda: train_many(Battle(), QLearning(), episodes=10**8, seeds=range(99)), "limit is 8 GB"),
    (lambda: evaluate(Battle(), "agressive"), "Did you mean 'aggressive'.*'cautious'"),
    (lambda: evaluate(lake(), "aggressive"), "Choose from 'random'"),
    (lambda: evaluate(Battle(), trained(lake()).policy), "another game.*FrozenLake"),
    (lambda: evaluate(Battle(party=["mage"]), trained(Battle()).policy), "another game.*run.q"),
    (lambda: evaluate(Battle(), solve(lake()).policy), r"another game.*\(100,\)"),
    (lambda: evaluate(Battle(), trained(Battle())), r"Pass its \.policy"),
    (lambda: evaluate(lake(), np.full(16, 4)), "actions of FrozenLakeEnv are 0 to 3"),
    (lambda: evaluate(lake(), np.full((16, 4), np.nan)), "NaN"),
    (lambda: evaluate(lake(), lambda state: 9), "returned 9.*0, 1, 2 or 3"),
    (lambda: evaluate(lake(), None), "policy must be"),
    (lambda: evaluate_many(lake(), trained(lake())), "list of runs"),
    (lambda: solve(lake(), gamma=1.5), "gamma must be"),
    (lambda: trained(corridor(reset=lambda s, rng: 6)), "Mine.reset.*from 0 to 5"),
    (lambda: trained(corridor(step=lambda s, a, rng: (0, 1))), r"\(state, reward, outcome\)"),
    (lambda: trained(corridor(step=lambda s, a, rng: (0, math.nan, True))), "finite"),
    (lambda: trained(corridor(legal_actions=lambda s: [])), "at least one action"),
    (lambda: trained(corridor(n_states=10**7, n_actions=100)), "coarser state"),
    (lambda: Fight(Battle()).act("Heal"), "move for the warrior.*'Slash'"),
    (lambda: Study(seeds=[1, 1, 2]), "all different"),
    (lambda: Study().table(7), "4, 5 or 6"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_mistake(mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()


def test_numpy_numbers_and_other_letter_case_are_no_mistake():
    battle = Battle(party=np.array(["Mage", " priest"]), boss_hp=np.int64(50))
    assert battle == Battle(party=["mage", "priest"], boss_hp=50)
    runs = train_many(
        battle, QLearning(alpha=np.float32(0.5)), episodes=np.int8(3), seeds=np.arange(2)
    )
    assert [len(run.history) for run in runs] == [3, 3]


def test_settings_print_as_python_and_travel_between_processes():
    battle = Battle(rewards={"buff": 0}, boss_target="random")
    assert repr(battle) == "Battle(rewards=Rewards(buff=0.0), boss_target='random')"
    assert evaluate(pickle.loads(pickle.dumps(battle)), "random").equals(evaluate(battle, "random"))
