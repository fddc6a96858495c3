"""The strongest King of Thule player that we can train in under a minute."""

from typing import Annotated

import numpy as np

from rlnotes._util.validation import Seed, check, whole
from rlnotes.learning.learners import Decay, PerVisit, Sarsa
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import evaluate_many, train_many
from rlnotes.thule.game import KingOfThule

ATTEMPTS = 2
# Never the late buyer, which is kept for tests.
TRAINING_OPPONENTS = ("balanced", "balanced", "random")


def recommended(*, seed: int = 0, games: int = 1_000_000, progress: bool = True) -> Policy:
    """Train a policy for the standard two-player game.

    The games are shared among two trainings of three-step SARSA on the nine-fact summary. The
    one that then does better against its training opponents, on further games, is returned.
    """
    each = check("games", games, Annotated[int, whole(1000, 100_000_000)]) // ATTEMPTS
    stream = np.random.SeedSequence(check("seed", seed, Seed), spawn_key=[4])
    # The settings were chosen on seeds from 1000 up, by the win rate against the same opponents.
    learner = Sarsa(
        alpha=PerVisit(power=0.7),
        gamma=0.97,
        epsilon=Decay(start=0.8, rate=1 - 5 / each, floor=0.005),
        n_steps=3,
    )
    game = KingOfThule(opponent=TRAINING_OPPONENTS)
    seeds = stream.generate_state(ATTEMPTS).tolist()
    runs = train_many(game, learner, episodes=each, seeds=seeds, progress=progress)
    scores = evaluate_many(game, runs, episodes=each // 25, progress=progress).won
    return runs[int(scores.argmax())].policy
