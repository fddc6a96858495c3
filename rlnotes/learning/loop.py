"""The one loop in which every agent plays every game.

After each step the agent learns. Its `improve`, in agent.py, is where target and update meet.
"""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from rlnotes._compile.jit import compiled, is_compiled
from rlnotes._compile.kernels import Kernel
from rlnotes._compile.rng import Rng, native_rng
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Floats, Ints
from rlnotes.learning.agent import NO_MOVE, UNDECIDED, Agent, Transition
from rlnotes.learning.game import LASTING, Core, Outcome, Spec, has_ended, is_win
from rlnotes.learning.linked_agent import LinkedAgent
from rlnotes.learning.policy import no_move

NO_SCRIPT = -1
_STRETCH = 0.05  # seconds, after which compiled code hands back so that it can be interrupted


@compiled
class History(NamedTuple):
    """A row for each episode."""

    rewards: Floats
    steps: Ints
    won: Flags
    cut: Flags
    episode_stats: Floats  # as many of the game's counts as are wanted

    def enter(
        self, episode: int, total: float, steps: int, outcome: Outcome, episode_stats: Floats
    ) -> None:
        self.rewards[episode], self.steps[episode] = total, steps
        self.won[episode], self.cut[episode] = is_win(outcome), not has_ended(outcome)
        for column in range(self.episode_stats.shape[1]):
            self.episode_stats[episode, column] = episode_stats[column]


def _play(
    game: Core,
    agent: Agent,
    script: int,
    max_steps: int,
    history: History,
    episode: int,
    budget: int,
    rng: Rng,
) -> int:
    """Play from `episode` on, until about `budget` steps are spent. Return the next episode;
    or -1 - state, for a state in which the agent has no move."""
    while episode < len(history.rewards) and budget > 0:
        state = game.reset(rng)
        action, outcome = UNDECIDED, Outcome.PLAYING
        time, total = 0, 0.0
        while outcome == Outcome.PLAYING:
            if script != NO_SCRIPT:
                action = game.follow(script, rng)
            elif action == UNDECIDED:
                action = agent.choose(episode, state, game.legal, rng)
                if action == NO_MOVE:
                    return -1 - state
            next_state, reward, outcome = game.step(action, rng)
            if outcome == Outcome.PLAYING and time + 1 == max_steps:
                outcome = Outcome.CUT
            step = Transition(episode, time, state, action, reward, next_state, outcome)
            action = agent.learn(step, game.legal, rng)
            state = next_state
            total += reward
            time += 1
        history.enter(episode, total, time, outcome, game.episode_stats)
        episode += 1
        budget -= time
    return episode


play = Kernel(_play, "the learner")


def play_episodes(
    spec: Spec,
    core: Any,
    agent: Any,
    rng: Rng,
    *,
    script: int = NO_SCRIPT,
    details: bool = False,
    bar: Progress | None = None,
) -> dict[str, Any]:
    """Run the loop in short stretches, for as many episodes as the agent has an epsilon for."""
    history = new_history(spec, len(agent.epsilon), details)
    loop, dice, done, budget = play.plain, cast(Any, rng), 0, 1
    fixed = getattr(core, "link", core), agent, script, spec.max_steps, history
    if is_compiled(fixed[0], agent):  # the same loop as machine code
        loop = play.bound(*fixed, 0, 0, dice := native_rng(rng))
        budget += 50_000 // spec.n_actions
    elif is_compiled(agent):  # only the game is Python
        fixed = fixed[0], LinkedAgent(agent, rng), *fixed[2:]
    while done < len(agent.epsilon):
        before, began = done, time.perf_counter()
        done = loop(*fixed, done, budget, dice)
        if done < 0:
            raise no_move(-1 - done, spec, fixed[0].legal)
        # As many steps as should fill the next stretch, at the pace of this one:
        budget = 1 + int(budget * min(50, _STRETCH / (time.perf_counter() - began + 1e-9)))
        if bar:
            bar.advance(done - before)
    return as_columns(spec, history, details)


def new_history(spec: Spec, episodes: int, details: bool) -> History:
    columns = spec.columns if details else spec.columns[:1]  # "length" comes first
    kinds = np.float64, np.int64, np.bool_, np.bool_
    plain: Any = (np.empty(episodes, kind) for kind in kinds)
    return History(*plain, np.empty((episodes, len(columns))))  # type: ignore[call-arg]


def as_columns(spec: Spec, history: History, details: bool) -> dict[str, Any]:
    """Enough for taking means. A frame takes longer to make than 200 battles take to play."""
    won = history.won
    if spec.win_sources == {LASTING}:
        won = won | history.cut & (history.steps == spec.max_steps)
    frame: dict[str, Any] = {"won": won} if spec.win_sources else {}
    frame |= {"reward": history.rewards, "length": history.steps}
    if details:
        frame["cut"] = history.cut
    for (name, kind), counts in zip(spec.columns, history.episode_stats.T, strict=False):
        if isinstance(kind, tuple):
            frame[name] = np.array(kind)[counts.astype(int)]
        elif name:
            frame[name] = counts.astype(kind)
    return frame


def as_frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns, pd.RangeIndex(len(columns["reward"]), name="episode"), copy=False)


def means_of(columns: Iterable[Any]) -> Floats:
    return np.asarray(np.array([*columns], np.float64).mean(axis=1))


def training_rng(seed: int) -> Rng:
    return np.random.default_rng(seed)


def testing_rng(seed: int) -> Rng:
    """A stream that shares nothing with training, even under the same seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1]))
