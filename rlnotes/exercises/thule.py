"""The exercises of notebooks 04 and 05."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlnotes import evaluate
from rlnotes._compile.rng import Rng
from rlnotes.exercises.cases import seeded
from rlnotes.exercises.checker import Wrong, exercise, expect
from rlnotes.exercises.shortcuts import unaided
from rlnotes.template import AI
from rlnotes.thule import KingOfThule, Match, advice

Values = dict[str, dict[str, float]]  # by state, then action
Counts = dict[tuple[str, str], dict[str, int]]  # by state and action, then next state


@exercise(
    "Which two states can follow one blow, and in which states is the battle over? Many roads "
    "lead to the same state, so remember the values that you have found."
)
def battle_odds(answer: Any) -> str:
    answer = unaided(answer)
    advice.odds.cache_clear()  # or a call to it would go unseen
    cases = [(1, 1), (2, 1), (2, 3), *(rng.integers(1, 10, 2).tolist() for rng in seeded(12))]
    for a, b in [*cases, (12, 11)]:
        got = answer(a, b)
        slips = {
            "That is the probability of winning one blow. The battle goes on.": a / (a + b),
            "That is the defender's probability.": advice.odds(b, a),
        }
        expect(f"For {a} against {b}", got, advice.odds(a, b), slips)
    return "That is policy evaluation, in a game with no choices."


@exercise(
    "Work out the value with one round left, and then with two. How does the second use the first?"
)
def storm_value(answer: Any) -> str:
    def one_blow(a: int, b: int) -> float:
        return a / (a + b)

    odds: Callable[[int, int], float] = advice.odds
    cases = [(8, 10, 1, 0.1, odds), (8, 10, 2, 0.1, odds), (1, 2, 4, 0.01, one_blow)]
    for rng in seeded(24):
        strength, castle, rounds = rng.integers([1, 1, 0], [9, 14, 9]).tolist()
        risk = round(rng.uniform(0, 0.3), 2)
        odds = advice.odds if rng.random() < 0.6 else one_blow
        cases.append((strength, castle, rounds, risk, odds))
    for strength, castle, rounds, risk, odds in cases:
        waits = [odds(strength + n, max(castle - n, 1)) for n in range(rounds + 1)]
        plans = [(1 - risk) ** n * won for n, won in enumerate(waits)]
        slips = {
            "That is the value of storming at once. Waiting may be better.": plans[0],
            "Each wait risks that the rival wins first.": max(waits[:rounds], default=0),
            "Storming takes a round too, so with no rounds left the value is 0.": max(plans),
        }
        if rounds:
            slips["That always waits. Take the better of the two actions."] = plans[rounds - 1]
        case = f"For strength {strength}, castle {castle}, rounds {rounds} and risk {risk}"
        if odds is one_blow:
            case += ", where odds(a, b) is a / (a + b)"
        got = answer(strength, castle, rounds, risk, odds)
        expect(case, got, max(plans[:rounds], default=0), slips)
    return "That is the Bellman optimality equation. The risk acts just as a discount does."


@exercise(
    "Step through the game that balanced plays above. What does it do with idle leaders and with "
    "coins, and when does it go for the castle?",
    seconds=60,
)
def thule_script(answer: Any) -> str:
    answer = unaided(answer)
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


@exercise(
    "Why does balanced beat rush and raider? Look for a number that takes that advantage away.",
    seconds=60,
)
def broken_rules(answer: Any) -> str:
    if not isinstance(answer, Mapping) or len(answer) != 1:
        raise Wrong('Change just one number, as in {"speed": 1}.')
    game = KingOfThule(opponent="balanced", rules=answer)
    rates = {s: evaluate(game, s, episodes=4000).won.mean() for s in ("rush", "raider")}
    best = max(rates, key=lambda script: rates[script])
    if rates[best] < 0.45:
        raise Wrong(f"Balanced still holds: {best} comes nearest, with {rates[best]:.0%}.")
    return f"Now {best} wins {rates[best]:.0%}. One number can hollow out a game."


def _memory(rng: Rng) -> tuple[Values, Counts]:
    """A learner's values and counts, with loops, two endings and values of both signs."""
    states = list("abcdef")[: rng.integers(3, 7)]
    q: Values = {"won": {"end": 1.0}, "lost": {"end": -1.0}}
    counts: Counts = {}
    for state in states:
        actions = ["x", "y", "z"][: rng.integers(1, 4)]
        q[state] = {action: round(rng.uniform(-1, 0.7), 2) for action in actions}
        for action in actions:
            after = rng.choice([*states, "won", "lost"], rng.integers(1, 4), replace=False)
            counts[state, action] = {str(name): int(rng.integers(1, 6)) for name in after}
    return q, counts


@exercise(
    "Begin with the counts in the example. How probable is each next state, and what is a state "
    "worth to a player who then chooses well?"
)
def expected_value(answer: Any) -> str:
    q: Values = {"a": {"x": 0.2, "y": 0.6}, "lost": {"end": -1.0}}
    cases = [({"a": 3, "lost": 1}, q, 0.5)]
    for rng in seeded(12):
        q, counts = _memory(rng)
        cases.append((counts["a", "x"], q, round(rng.uniform(0.5, 1), 2)))
    for followed, q, gamma in cases:
        times = np.array([*followed.values()])
        best = np.array([max(q[state].values()) for state in followed])
        means = np.array([np.mean([*q[state].values()]) for state in followed])
        shares = times / times.sum()
        slips = {
            "Discount by gamma.": shares @ best,
            "Divide the counts by their sum.": gamma * times @ best,
            "Weigh each next state by how often it followed.": gamma * best.mean(),
            "A state is worth its best action, not their mean.": gamma * shares @ means,
            "You cannot choose the next state: average over them.": gamma * best.max(),
        }
        case = f"For followed {followed}, q {q} and gamma {gamma}"
        got = answer(dict(followed), copy.deepcopy(q), gamma)
        expect(case, got, gamma * shares @ best, slips)
    return "That is an expected update, as in value iteration, but on a learned model."


def _swept(
    q: Values, counts: Counts, end: str, alpha: float, gamma: float, slip: str = ""
) -> list[float]:
    """All the values after a backward sweep, or after one that makes the named slip."""
    q, waiting, reached = copy.deepcopy(q), [end], {end}
    while waiting:
        giver = waiting.pop(-1 if slip == "order" else 0)
        target = (1 if slip == "discount" else gamma) * max(q[giver].values())
        for (state, action), followed in counts.items():
            if giver not in followed:
                continue
            if slip == "target":
                target = gamma * max(q[giver].values())
            share = 1 if slip == "share" else followed[giver] / sum(followed.values())
            q[state][action] += alpha * share * (target - q[state][action])
            if state not in reached and slip != "stop":
                reached.add(state)
                waiting.append(state)
    return [value for values in q.values() for value in values.values()]


@exercise(
    "Begin with the updates that the ending alone causes. `counts` looks forward, so how do you "
    "find what has led to a state?"
)
def backward_sweep(answer: Any) -> str:
    answer = unaided(answer)
    q: Values = {"a": {"x": 0.0}, "b": {"x": 0.0}, "won": {"end": 1.0}}
    counts: Counts = {("a", "x"): {"b": 1}, ("b", "x"): {"won": 1}}
    cases = [(q, counts, "won", 0.5, 0.9)]
    for rng in seeded(20):
        alpha, gamma = rng.uniform(0.3, 0.9, 2).round(2).tolist()
        cases.append((*_memory(rng), str(rng.choice(["won", "lost"])), alpha, gamma))
    words_for = {
        "stop": "Go on from each state that you have updated, and not only from the ending.",
        "discount": "Discount the target by gamma.",
        "share": "Scale the step by the share of times that the action-state led there.",
        "target": "Work out a state's target once, before any of the updates that use it.",
        "order": "Take the states in the order in which they joined the queue.",
    }
    for case in cases:
        q, counts, end, alpha, gamma = case
        own = copy.deepcopy(q)
        returned = answer(own, copy.deepcopy(counts), end, alpha, gamma)
        after = returned if isinstance(returned, Mapping) else own
        got = [after[state][action] for state in q for action in q[state]]
        slips = {words: _swept(*case, slip) for slip, words in words_for.items()}
        words = f"For q {q}, counts {counts}, end {end!r}, alpha {alpha} and gamma {gamma}"
        expect(f"{words}, listing q's values in order", got, _swept(*case), slips)
    return "Order that queue by the size of the error, and you are close to prioritised sweeping."


@exercise(
    "Does the share of known states rise or fall with detail? One of this notebook's functions "
    "measures it.",
    seconds=60,
)
def affordable_detail(answer: Any) -> str:
    def known(detail: int) -> float:
        ai = AI(KingOfThule(leaders=1, detail=detail))
        ai.train(500, progress=False)
        return float(ai.play(100, learn=False, progress=False).moves.known.mean())

    if not isinstance(answer, int | np.integer) or not 2 <= answer <= 11:
        raise Wrong(f"Give a whole number from 2 to 11, not {answer!r}.")
    margin = 0.02  # other seeds give slightly other shares
    if (share := known(int(answer))) < 0.4 - margin:
        raise Wrong(f"That is too fine: it knows the state for only {share:.0%} of its moves.")
    if answer < 11 and known(int(answer) + 1) >= 0.4 + margin:
        raise Wrong(
            f"It knows the state for {share:.0%} of its moves, but you can afford more detail."
        )
    return f"It knows the state for {share:.0%} of its moves."
