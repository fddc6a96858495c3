"""The one loop in which every agent plays every game. Compiled."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rlnotes._support.jit import Kernel
from rlnotes.learning.agent import UNDECIDED, Transition
from rlnotes.learning.game import Core, Flags, Floats, Ints, Outcome, Rng

NO_SCRIPT = -1


class Player(Protocol):
    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int: ...

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int: ...


class Results(NamedTuple):
    """A row for each episode."""

    rewards: Floats
    steps: Ints
    outcomes: NDArray[np.int8]
    tallies: Floats  # as many of the game's counts as are wanted


def _play(
    game: Core,
    agent: Player,
    script: int,
    max_steps: int,
    results: Results,
    episode: int,
    budget: int,
    rng: Rng,
) -> int:
    """Play from `episode` on, until about `budget` steps are spent. Return the next episode."""
    while episode < len(results.rewards) and budget > 0:
        state = game.reset(rng)
        action, outcome = UNDECIDED, Outcome.PLAYING
        time, total, reward = 0, 0.0, 0.0
        while outcome == Outcome.PLAYING:
            if script != NO_SCRIPT:
                action = game.follow(script, rng)
            elif action == UNDECIDED:
                action = agent.choose(episode, state, game.legal, rng)
            next_state, reward, outcome = game.step(action, rng)
            if outcome == Outcome.PLAYING and time + 1 == max_steps:
                outcome = Outcome.CUT
            step = Transition(episode, time, state, action, reward, next_state, outcome)
            action = agent.learn(step, game.legal, rng)
            state = next_state
            total += reward
            time += 1

        if outcome == Outcome.ENDED and reward > 0:
            outcome = Outcome.WON
        results.rewards[episode] = total
        results.steps[episode] = time
        results.outcomes[episode] = outcome.value
        for column in range(results.tallies.shape[1]):
            results.tallies[episode, column] = game.tally[column]
        episode += 1
        budget -= time
    return episode


play = Kernel(_play)
