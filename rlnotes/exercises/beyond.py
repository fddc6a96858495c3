"""The exercises of notebooks 07, 10 and 12."""

from typing import Any

import numpy as np
import pandas as pd

from rlnotes import QLearning, evaluate, evaluate_many, train_many
from rlnotes.exercises.checker import Wrong, exercise, expect
from rlnotes.rpg import Battle
from rlnotes.thule import KingOfThule


@exercise("Work out each known state's weight. Divide the weighted sum by the sum of the weights.")
def interpolated(answer: Any) -> str:
    known = {(0, 0): 1.0, (2, 1): -1.0, (5, 5): 0.5}
    values = np.array(list(known.values()))
    for state in (1, 0), (4, 2):
        weights = 0.5 ** abs(np.array(list(known)) - state).sum(axis=1)
        slips = {
            "Divide by the sum of the weights.": weights @ values,
            "That is the nearest state alone. Let them all vote.": values[weights.argmax()],
        }
        right = weights @ values / weights.sum()
        expect(f"For {state} among {known}", answer(known, state), right, slips)
    return "Near states count most, and none is ignored."


@exercise("Find the run with the best score in choosing. Report that run's score in testing.")
def honest_best(answer: Any) -> str:
    for first, second in ([0.6, 0.66, 0.58], [0.64, 0.61, 0.59]), ([0.7, 0.5], [0.55, 0.6]):
        choosing, testing = np.array(first), np.array(second)
        slips = {
            "The games that picked it flatter it. Report the others.": choosing.max(),
            "That picks the run on the games that you report.": testing.max(),
        }
        right = testing[choosing.argmax()]
        expect(f"For {first} and {second}", answer(choosing, testing), right, slips)
    return "The best of several owes something to luck, and fresh games take it back."


@exercise('Train on KingOfThule(opponent="raider") for 30,000 games, on a few seeds.')
def specialist(answer: Any) -> str:
    if isinstance(answer, str):
        raise Wrong("That is a script. Train a policy.")
    game = KingOfThule(opponent="raider")
    won = evaluate(game, getattr(answer, "policy", answer), episodes=4000, seed=7).won.mean()
    if won < 0.84:
        raise Wrong(f"It wins {won:.0%}. Seeds differ a lot: train several, and keep the best.")
    return f"It wins {won:.0%}."


@exercise("results.won[results[remedy]] has the win rates with it; ~ turns the column round.")
def main_effect(answer: Any) -> str:
    results = pd.DataFrame({"a": [True, True, False, False], "b": [True, False] * 2})
    results["won"] = [0.9, 0.5, 0.4, 0.2]
    for remedy, right in ("a", 0.4), ("b", 0.3):
        slips = {"Subtract the mean without it, not the mean of all.": right / 2}
        slips |= {"That is without it, minus with it.": -right}
        expect(f"For {remedy}", answer(results, remedy), right, slips)
    return "A main effect is an average, so it can hide an interaction."


@exercise("Try pairs: train_many on Battle(sees=pair), then evaluate_many. One part is plain.")
def two_parts(answer: Any) -> str:
    game = Battle(sees=answer)
    if len(game.sees) != 2:
        raise Wrong('Give a list of two parts, such as ["pinch", "buff"].')
    won = evaluate_many(game, train_many(game, QLearning(), seeds=range(40))).won.mean()
    if won < 0.75:  # other seeds give a slightly other mean
        raise Wrong(f"That wins {won:.0%}. What would tell it that a skill will fail?")
    return f"That wins {won:.0%}, with {game.n_states} states."


@exercise("Pair each potential with the next. After the last comes 0.")
def bonuses(answer: Any) -> str:
    for given, gamma in ([1.0, 3.0, 2.0], 0.9), ([5.0, 0.0, 4.0, 4.0], 0.5):
        now, ahead = np.array(given), np.array([*given[1:], 0])
        slips = {
            "The last move ends the game, and pays too.": (gamma * ahead - now)[:-1],
            "Discount the next potential.": ahead - now,
        }
        expect(f"For {given} and gamma {gamma}", answer(given, gamma), gamma * ahead - now, slips)
    return "With the discount they add up to minus the first potential."


@exercise("Add gamma times each row's maximum to the rewards, except where the battle is done.")
def dqn_targets(answer: Any) -> str:
    rewards, done = np.array([1.0, 0.0, -2.0]), np.array([False, False, True])
    ahead = np.array([[1.0, 3.0], [-1.0, -4.0], [5.0, 6.0]])
    slips = {
        "After the end there is nothing to come.": rewards + 0.9 * ahead.max(axis=1),
        "Take the maximum of each row, with axis=1.": rewards + 0.9 * ahead.max() * ~done,
    }
    right = rewards + 0.9 * ahead.max(axis=1) * ~done
    expect("For my batch", answer(rewards, ahead, done, 0.9), right, slips)
    return "It is Q-learning's target, a batch at a time."


@exercise("The chances are exp(scores) over their sum. Raise the action taken, lower every one.")
def policy_step(answer: Any) -> str:
    for given, action, advantage in ([0.0, 0.0, 0.0], 1, 2.0), ([1.0, -1.0, 0.5], 0, -3.0):
        scores, taken = np.array(given), np.arange(3) == action
        chances = np.exp(scores) / np.exp(scores).sum()
        slips = {"Subtract each action's chance, too.": scores + 0.1 * advantage * taken}
        right = scores + 0.1 * advantage * (taken - chances)
        expect(f"For {given}", answer(scores.copy(), action, advantage), right, slips)
    return "That is REINFORCE, the policy gradient that PPO refines."


@exercise("Keep the rows within the time, take each seed's last, and average over the seeds.")
def at_equal_time(answer: Any) -> str:
    log = pd.DataFrame({"seed": [0, 0, 0, 1, 1], "seconds": [1, 2, 6, 1, 4.5]})
    log["won"] = [0.5, 0.3, 0.9, 0.1, 0.8]
    for limit, right, peak in (3, 0.2, 0.3), (5, 0.55, 0.65):
        slips = {"Take each seed's latest result, not its best: that would be peeking.": peak}
        expect(f"For {limit} seconds", answer(log, limit), right, slips)
    return "Each seed counts once, as it stood when the time ran out."
