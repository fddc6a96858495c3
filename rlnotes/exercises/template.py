"""The exercises of notebook 03."""

import itertools
from typing import Any

import numpy as np

from rlnotes.exercises.checker import Wrong, exercise, expect

_PILE = 20


@exercise("Let each level cover twice the coins of the one before. Remember 0, and the cap at 10.")
def money_level(answer: Any) -> str:
    levels = {}
    for coins in [*range(2000), 10**4, 10**6, 10**9]:
        level = levels[coins] = answer(coins)
        if not isinstance(level, int | np.integer):
            raise Wrong(f"For {coins} coins I got {level!r}. Return a whole number: use int().")
        if not 0 <= level <= 10:
            raise Wrong(f"For {coins:,} coins I got {level}. A sub-state must stay within 0 to 10.")
    for few, many in itertools.pairwise(levels):
        if levels[many] < levels[few]:
            raise Wrong(f"The level falls between {few:,} and {many:,} coins.")
    for few, many in itertools.pairwise([0, 2, 5, 20, 100, 500]):
        if levels[few] == levels[many]:
            advice = "Start with narrower bins." if many <= 20 else "Let the bins widen faster."
            raise Wrong(f"{few} and {many} coins look the same to the learner. {advice}")
    return "The detail goes where it changes a decision, and the rich share their experience."


@exercise("Take each array's mean off it. Then divide the mean product by x.std() * y.std().")
def pearson(answer: Any) -> str:
    for xs, ys in ([1, 2, 3, 10], [2, 1, 7, 6]), ([4, 0, 3, 1, 2], [-1, 1, -1, 1, 1]):
        x, y = np.array(xs, float), np.array(ys, float)
        right, n = np.corrcoef(x, y)[0, 1], len(x)
        slips = {
            "That is the covariance: divide by both standard deviations.": np.cov(x, y, ddof=0)[
                0, 1
            ],
            "Take the mean of the products, not their sum.": right * n,
            "One part divides by n and another by n - 1.": right * n / (n - 1),
            "Take each array's mean off it first.": np.mean(x * y) / (x.std() * y.std()),
            "Keep the sign.": -right,
        }
        expect(f"For {xs} and {ys}", answer(x, y), right, slips)
    return "It sees straight lines only, and says nothing of causes."


@exercise(
    "Copy the shape of Pig's port. For the sub-state, recall which piles are lost for the player "
    "to move: 3, 6, 9..."
)
def sticks(answer: Any) -> str:
    from rlnotes.template import Port

    if not isinstance(answer, Port):
        raise Wrong("Give the Port itself, as in sticks = Port(...).")
    if {action.name for action in answer.actions} != {"take 1", "take 2"}:
        raise Wrong('It needs exactly two actions, named "take 1" and "take 2".')
    if [substate.top for substate in answer.substates] not in ([1], [2]):
        raise Wrong("Give it a single sub-state, with top=2.")
    piles_read_as: dict[Any, dict[int, int]] = {}
    for twos in range(_PILE // 2 + 1):
        for left, reading in _play_sticks(answer, [2] * twos + [1] * (_PILE - 2 * twos)):
            if left > 1 and left % 3:  # with a choice to make, and one move that wins
                piles_read_as.setdefault(reading, {})[left % 3] = left
    for piles in piles_read_as.values():
        if len(piles) > 1:
            raise Wrong(
                f"The rules are right, but piles of {piles[1]} and {piles[2]} look the same to the "
                "learner. It must take 1 from the first, and 2 from the second."
            )
    return f"{_PILE} piles fold into a few states with no bias, and so would a million."


def _play_sticks(port: Any, takes: list[int]) -> list[tuple[int, Any]]:
    """Hold a port to the rules for one game. Return each pile, with how the mover reads it."""
    rng, actions = np.random.default_rng(0), {action.name: action for action in port.actions}
    game, left, last, readings = port.new(rng), _PILE, None, []
    for take in takes:
        if port.winner(game) is not None:
            raise Wrong(f"With {left} of {_PILE} sticks left, winner must still return None.")
        player = port.mover(game)
        if player == last or player not in (0, 1):
            raise Wrong("The players, 0 and 1, must take turns. Does each action pass the turn?")
        for n in (1, 2):
            if bool(actions[f"take {n}"].possible(game, player)) != (n <= left):
                raise Wrong(f'With {left} left, "take {n}" must {"not " * (n > left)}be possible.')
        reading = port.substates[0].read(game, player)
        if not (isinstance(reading, int | np.integer | np.bool_) and 0 <= reading <= 2):
            raise Wrong(f"With {left} left, the sub-state returned {reading!r}, not 0, 1 or 2.")
        readings.append((left, reading))
        actions[f"take {take}"].execute(game, player, rng)
        left, last = left - take, player
    if port.winner(game) != last:
        raise Wrong(f"Player {last} took the last stick, but winner returned {port.winner(game)}.")
    return readings
