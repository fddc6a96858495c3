import math

import numpy as np

import rlnotes
from answers import lazy
from rlnotes.thule import KingOfThule


def blend(distance):
    def answer(known, state):
        weights = [2.0 ** -distance(other, state) for other in known]
        return np.average(list(known.values()), weights=weights)

    return answer


def steps(first, second):
    return np.abs(np.subtract(first, second)).sum()


def scores(rates, games, repeats, rng):
    return (rng.random((repeats, games, len(rates))) < rates).mean(axis=1)


def curse(rates, games, repeats, rng):
    drawn = scores(rates, games, repeats, rng)
    return np.mean(drawn.max(axis=1) - rates[drawn.argmax(axis=1)])


def curse_without_rng(rates, games, repeats, rng, own=np.random.default_rng(0)):  # noqa: B008
    return curse(rates, games, repeats, own)


@lazy
def a_whole_run():
    epsilon = rlnotes.Decay(start=0.8, rate=0.9995, floor=0.005)
    learner = rlnotes.Sarsa(
        alpha=rlnotes.PerVisit(power=0.7), gamma=0.97, n_steps=3, epsilon=epsilon
    )
    raids = KingOfThule(opponent="raider")
    return rlnotes.train(raids, learner, episodes=10_000, seed=1, progress=False)


WRONG = [
    ("interpolated", lambda known, state: 1.0, "nearest state alone"),
    ("interpolated", blend(math.dist), "straight line"),
    ("interpolated", blend(lambda a, b: 0), "plain mean"),
    ("interpolated", blend(lambda a, b: steps(a[:2], b[:2])), "I expected"),
    ("winners_curse", lambda r, *rest: scores(r, *rest).max(axis=1).mean() - r.max(), "picked"),
    ("winners_curse", lambda r, *rest: scores(r, *rest).max(axis=1).mean(), "Subtract its true"),
    ("winners_curse", lambda r, *rest: (scores(r, *rest) - r)[:, r.argmax()].mean(), "very score"),
    ("winners_curse", lambda r, *rest: (scores(r, *rest) - r).max(axis=1).mean(), "I expected"),
    ("winners_curse", lambda r, games, *rest: curse(r, 6, *rest), "I expected"),
    ("winners_curse", curse_without_rng, "from `rng`"),
    ("specialist", "balanced", "is a script"),
    ("specialist", np.zeros((27_216, 25)), "train several"),
]
RIGHT = [
    ("interpolated", blend(steps)),
    ("winners_curse", curse),
    ("specialist", a_whole_run),
]
HARMLESS = {}
