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
from rlnotes.learning.game import Columns, Outcome, Spec, has_ended, history_columns, new_history
from rlnotes.learning.learners import UNDECIDED, Agent, Transition
from rlnotes.learning.training import play_episodes, seat


class Returns(NamedTuple):
    discounted: Floats  # each episode's return
    by_column: dict[str, float]  # the mean discounted sum of each of the game's counts
    steps: float  # in an episode, on average
    columns: Columns  # as `evaluate` gives them, with details


@compiled
class _Discounting(NamedTuple):
    """Plays as `agent` does. In place of learning, it adds up what each step brings.

    A time limit is not an ending to a learner, which counts on what would follow. So a truncated
    episode is taken to go on for ever, paying at the rate of its later part.
    """

    agent: Agent
    gamma: float
    by_round: bool
    counts: Floats  # the game's own `episode_stats`, of which a battle's first is its rounds
    # Running totals: of each count, of the reward, and of the times that the discount was applied.
    # The rows are for now, and for the last two steps whose number was a power of two.
    totals: Floats
    discount: Floats  # an array of one, so that it can change
    sums: Floats  # by episode, the discounted sum of each count and of the reward

    def choose(self, episode: int, state: int, legal: Flags, rng: Rng) -> int:
        return self.agent.choose(episode, state, legal, rng)

    def learn(self, step: Transition, legal: Flags, rng: Rng) -> int:
        now, recent, older = self.totals[0], self.totals[1], self.totals[2]
        sums, reward, ticks = self.sums[step.episode], len(self.counts), len(self.counts) + 1
        if step.time == 0:
            self.discount[0] = 1.0
            for column in range(len(now)):
                now[column] = recent[column] = 0.0
        discount = self.discount[0]
        is_new_round = self.by_round and self.counts[0] > max(now[0], 1.0)
        if is_new_round or not self.by_round or step.outcome != Outcome.PLAYING:
            self.discount[0] *= self.gamma
            now[ticks] += 1
        for column in range(reward):
            sums[column] += discount * (self.counts[column] - now[column])
            now[column] = self.counts[column]
        sums[reward] += discount * step.reward
        now[reward] += step.reward
        if step.time & (step.time + 1) == 0:
            for column in range(len(now)):
                older[column], recent[column] = recent[column], now[column]
        if step.outcome != Outcome.PLAYING and not has_ended(step.outcome) and self.gamma < 1:
            ahead = self.discount[0] / (1 - self.gamma) / (now[ticks] - older[ticks])
            for column in range(ticks):
                sums[column] += ahead * (now[column] - older[column])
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
    history, width = new_history(spec, episodes, True), len(spec.columns)
    totals, sums = np.zeros((3, width + 2)), np.zeros((episodes, width + 1))
    adder = _Discounting(chooser, gamma, by_round, game.episode_stats, totals, np.ones(1), sums)
    run_loop(play_episodes, spec, game, adder, script, history, testing_rng(seed), bar)
    by_column = dict(zip((name for name, _ in spec.columns), sums.mean(axis=0), strict=False))
    return Returns(
        sums[:, -1], by_column, float(history.steps.mean()), history_columns(spec, history, True)
    )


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
