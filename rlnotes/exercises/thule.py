"""The exercises of notebooks 04 to 06."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlnotes import evaluate
from rlnotes.exercises.checker import Wrong, exercise, expect
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match


@exercise(
    "With chance a / (a + b) the battle goes on from (a, b - 1), and otherwise from (a - 1, b). "
    "Put @functools.cache on the function, or 30 against 30 will never finish."
)
def battle_odds(answer: Any) -> str:
    for a, b in (1, 1), (2, 1), (2, 3), (8, 10), (12, 11):
        terms = ((-1) ** k * math.comb(a + b, k) * (a - k) ** (a + b) for k in range(a))
        right = sum(terms) / math.factorial(a + b)
        slips = {
            "That is the chance of winning one blow. The battle goes on.": a / (a + b),
            "That is the defender's chance.": 1 - right,
        }
        expect(f"For {a} against {b}", answer(a, b), right, slips)
    return "Those are the exact odds."


@exercise(
    "Keep idle leaders foraging or searching, hire minions for the strongest, and attack the "
    "castle once that leader is as strong as it."
)
def thule_script(answer: Any) -> str:
    wins = 0
    for seed in range(12):
        match = Match(KingOfThule(), "random", seed=seed)
        while not match.over:
            if (command := answer(match)) not in match.commands:
                raise Wrong(
                    f"In round {match.round} you gave {command!r}, not one of match.commands."
                )
            match.play(command)
        wins += match.winner == 0
    if wins < 9:
        raise Wrong(f"It won {wins} of 12. Grow first, and storm the castle when you match it.")
    return f"It won {wins} of 12."


@exercise('Give a dict with one entry, such as {"speed": 1}. What if there is no need to grow?')
def broken_rules(answer: Any) -> str:
    if not isinstance(answer, Mapping) or len(answer) != 1:
        raise Wrong('Change just one number, as in {"speed": 1}.')
    game = KingOfThule(opponent="balanced", rules=answer)
    rates = {s: evaluate(game, s, episodes=4000).won.mean() for s in ("rush", "raider")}
    best = max(rates, key=lambda script: rates[script])
    if rates[best] <= 0.5:
        raise Wrong(f"Balanced still holds: {best} comes nearest, with {rates[best]:.0%}.")
    return f"Now {best} wins {rates[best]:.0%}. One number can hollow out a game."


@exercise("It is the Q-learning update toward 0.9 * ahead, with the step scaled by times / uses.")
def sweep_update(answer: Any) -> str:
    for q, ahead, times, uses in (0.2, 1.0, 1, 4), (0.5, -1.0, 3, 3), (-0.3, 0.4, 2, 5):
        p = times / uses
        slips = {
            "Scale the step by times / uses.": q + 0.5 * (0.9 * ahead - q),
            "Discount the value ahead by gamma.": q + 0.5 * p * (ahead - q),
            "The share scales the whole error, not the target.": q + 0.5 * (p * 0.9 * ahead - q),
        }
        case = f"For q {q}, ahead {ahead} and {times} uses in {uses}"
        expect(case, answer(q, ahead, times, uses), q + 0.5 * p * (0.9 * ahead - q), slips)
    return "A rare outcome moves the value only a little."


@exercise("Keep a queue, starting with end. Give each newcomer its giver's layer plus one, once.")
def sweep_layers(answer: Any) -> str:
    cases: list[tuple[dict[str, list[str]], dict[str, int], str]] = [
        ({"end": ["a"], "a": ["b"], "b": []}, {"a": 1, "b": 2}, "Count back from end, layer 0."),
        (
            {"end": ["a", "c"], "a": ["b"], "b": ["c"], "c": [], "z": ["a"]},
            {"a": 1, "c": 1, "b": 2},
            "Finish a whole layer before the next, and keep the first layer that each one gets.",
        ),
        ({"end": ["a"], "a": ["b"], "b": ["a"]}, {"a": 1, "b": 2}, "Each passes it on only once."),
    ]
    for before, layers, advice in cases:
        if (got := answer(before, "end")) != (right := {"end": 0} | layers):
            raise Wrong(f"For {before}, I expected {right} and got {got}. {advice}")
    return "That is a breadth-first search, run backward."


@exercise("Try each detail with this notebook's function known.")
def affordable_detail(answer: Any) -> str:
    def known(detail: int) -> float:
        ai = AI(KingOfThule(leaders=1, detail=detail))
        ai.train(500, progress=False)
        return float(ai.play(100, learn=False, progress=False).moves.known.mean())

    margin = 0.02  # other seeds give slightly other shares
    if (share := known(answer)) < 0.4 - margin:
        raise Wrong(f"That is too fine: it knows only {share:.0%} of the states.")
    if answer < 11 and known(answer + 1) >= 0.4 + margin:
        raise Wrong(f"It knows {share:.0%} of the states, but you can afford more detail.")
    return f"It knows {share:.0%} of the states."


@exercise("Each player gives one command a turn, and a command can try at most one new action.")
def most_tried(answer: Any) -> str:
    for games, turns, states, actions in (128, 11, 3586, 5), (10, 4, 100, 8), (1000, 10, 50, 4):
        right = games * turns * 2 / (states * actions)
        slips = {"Both players learn: count the moves of both.": right / 2}
        slips |= {"A share cannot be above 1.": right}
        case = f"For {games} games of {turns} turns, {states} states and {actions} actions"
        expect(case, answer(games, turns, states, actions), min(right, 1), slips)
    return "A count on the back of an envelope can rule out a reading of a paper."


@exercise("Use frame.corrwith(frame.result), drop result itself, and rank by absolute value.")
def strongest_link(answer: Any) -> str:
    rng = np.random.default_rng(0)
    result = rng.choice([-1, 1], 300)
    noise = rng.normal(size=(2, 300))
    for sign in (1, -1):
        frame = pd.DataFrame({"flat": 1, "weak": result + 3 * noise[0], "result": result})
        frame["strong"] = sign * result + noise[1]
        if (got := answer(frame)) != "strong":
            advice = {
                "result": "The result always matches itself: leave it out.",
                "weak": "A correlation of -0.7 is stronger than one of 0.3.",
            }.get(got, "Return the column's name. A constant column has no correlation.")
            raise Wrong(f"I expected 'strong' and got {got!r}. {advice}")
    return "Remember that it may be an effect of winning, and no cause."


@exercise("Take the absolute difference of each pair of shares, add them up, and halve the sum.")
def shares_apart(answer: Any) -> str:
    for a, b in ([0.5, 0.3, 0.2], [0.2, 0.3, 0.5]), ([1.0, 0, 0, 0], [0, 0.5, 0.25, 0.25]):
        first, second = np.array(a), np.array(b)
        gaps = abs(first - second)
        slips = {
            "Each move is counted where it left and where it arrived: halve it.": gaps.sum(),
            "Gains and losses cancel. Take absolute values.": 0,
        }
        expect(f"For {a} and {b}", answer(first, second), gaps.sum() / 2, slips)
    return "That is the total variation distance."
