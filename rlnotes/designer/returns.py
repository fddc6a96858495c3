"""What a learner maximises: the discounted return, measured for any player and split by column."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlnotes._compile import user_runs
from rlnotes._compile.jit import compiled, is_compiled
from rlnotes._compile.native import native_agent
from rlnotes._compile.rng import Rng, testing_rng
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Floats
from rlnotes.experiment import Experiment
from rlnotes.learning.game import Columns, Spec, history_columns, new_history
from rlnotes.learning.learners import UNDECIDED, Agent, Transition
from rlnotes.learning.training import play_episodes, seat


class Returns(NamedTuple):
    discounted: Floats  # each episode's return
    by_column: dict[str, float]  # the mean discounted sum of each of the game's counts
    columns: Columns  # as `evaluate` gives them, with details


@compiled
class _Discounting(NamedTuple):
    """Plays as `agent` does. In place of learning, it adds up what each step brings."""

    agent: Agent
    gamma: float
    by_round: bool
    counts: Floats  # the game's own `episode_stats`
    before: Floats  # the same, a step earlier
    discount: Floats  # an array of one, so that it can change
    returns: Floats
    sums: Floats

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        return self.agent.choose(episode, state, legal, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        if step.time == 0:
            self.discount[0] = 1.0
            for column in range(len(self.before)):
                self.before[column] = 1.0 if self.by_round and column == 0 else 0.0
        discount = self.discount[0]
        self.returns[step.episode] += discount * step.reward
        if not self.by_round or self.counts[0] > self.before[0]:  # the first count is the rounds
            self.discount[0] *= self.gamma
        for column in range(len(self.before)):
            self.sums[column] += discount * (self.counts[column] - self.before[column])
            self.before[column] = self.counts[column]
        return UNDECIDED


def _play(
    spec: Spec,
    player: object,
    seed: int,
    bar: Progress,
    *,
    episodes: int,
    gamma: float,
    by_round: bool,
    run_loop: Callable[..., None] = operator.call,
) -> Returns:
    game, agent, script = seat(spec, player, episodes, 0.0)
    chooser: Any = agent if is_compiled(game) else native_agent(agent)
    history, (before, sums) = new_history(spec, episodes, True), np.zeros((2, len(spec.columns)))
    returns = np.zeros(episodes)
    adder = _Discounting(
        chooser, gamma, by_round, game.episode_stats, before, np.ones(1), returns, sums
    )
    run_loop(play_episodes, spec, game, adder, script, history, testing_rng(seed), bar)
    by_column = {
        name: total / episodes for (name, _), total in zip(spec.columns, sums, strict=True)
    }
    return Returns(returns, by_column, history_columns(spec, history, True))


def measurer(
    experiment: Experiment, gamma: float, by_round: bool = False
) -> Callable[[object, int, int], Returns]:
    """The function that plays a player for so many episodes, on a seed.

    by_round: whether the learner's step is a round of the game, though this player's may not be.
    """
    play = user_runs.prepare(_play, experiment.spec, None, testing=True)
    return lambda player, episodes, seed: play(
        experiment.fresh_spec(),
        player,
        seed,
        experiment.bar,
        episodes=episodes,
        gamma=float(gamma),
        by_round=by_round,
    )
