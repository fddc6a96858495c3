from answers import lazy
from rlnotes import QLearning, Sarsa, train
from rlnotes.rpg import Battle

FACTS = ["hero", "mp", "weakest", "buff"]


@lazy
def another_learner():
    return train(Battle(party=["warrior", "warrior", "mage"], sees=FACTS), Sarsa(), seed=3)


WRONG = [
    ("own_agent", lambda: 1, "whole run"),
    ("own_agent", train(Battle(), QLearning(), episodes=1), "another game"),
    ("wins_without", "weakest", "Give a dict"),
    ("wins_without", dict.fromkeys(FACTS, 84), "from 0 to 1"),
    ("wins_without", dict.fromkeys(FACTS, 0.85), "Without mp"),
    ("dropped_rewards", "buff", "Give a list"),
    ("dropped_rewards", ["buff"], "still paid to repeat"),
    ("dropped_rewards", ["buffs"], "buffs"),
]
RIGHT = [
    ("own_agent", another_learner),
    ("wins_without", {"buff": 0.99, "weakest": 0.21, "mp": 0.7, "hero": 0.91}),  # seeds 20 to 39
    ("dropped_rewards", {"heal", "buff", "buffed_skill", "pinch_heal", "chance_attack"}),
]
HARMLESS = {}
