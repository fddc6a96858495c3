"""The yardstick for a game that cannot be solved: the best of some players who were measured."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rlnotes.designer.yardstick import FAILING, Probe, Weights, Yardstick

_TIE = 1e-9  # returns tie within this share of the largest


class Measured(NamedTuple):
    player: object
    score: float
    earned: float  # its mean discounted return
    amounts: Mapping[str, float]  # what that gains for each unit of each term's weight


class Pool(Yardstick):
    """A reward is safe if the player who earns most scores about as much as any."""

    tolerance, digits = FAILING, 3  # these players are neither optimal nor measured exactly

    def __init__(self, players: Sequence[Measured], weights: Weights) -> None:
        self.weights = weights
        self._scores = np.array([player.score for player in players])
        self._earned = np.array([player.earned for player in players])
        self._amounts = np.array([[p.amounts[term] for term in weights] for p in players])
        by_score = max(range(len(players)), key=lambda n: (players[n].score, players[n].earned))
        self.leaders = {(by_earnings := self._best(self._earned)), by_score}
        earner, winner = players[by_earnings], players[by_score]
        self.earner, self.earner_score = earner.player, earner.score
        self.winner, self.best_score, self.reference = winner.player, winner.score, winner.score

    def _best(self, earned: np.ndarray) -> int:
        """Who earns most. Of several, it is the one who scores least."""
        ties = earned >= earned.max() - _TIE * abs(earned).max()
        return int(np.where(ties, self._scores, np.inf).argmin())

    def probe(self, weights: Weights, term: str) -> Probe:
        change = [weights[name] - now for name, now in self.weights.items()]
        earned = self._earned + self._amounts @ change
        amounts, best = self._amounts[:, list(self.weights).index(term)], self._best(earned)
        margin = 2 * _TIE * abs(earned).max()

        def reach(way: int) -> float:
            """How far it is until another player has overtaken the best."""
            gaining = way * (amounts - amounts[best])
            rivals = gaining > _TIE * abs(amounts).max()
            behind = earned[best] - earned[rivals] + margin
            return float((behind / gaining[rivals]).min(initial=math.inf))

        return Probe(self.does_task(self._scores[best]), reach(-1), reach(1))
