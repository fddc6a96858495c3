"""`train` and `evaluate`, for one seed or many."""

import copy
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from rlnotes._support.checks import Flag, Seed, Share, check, whole
from rlnotes._support.jit import is_compiled
from rlnotes._support.progress import Progress, check_workers, spread
from rlnotes.learning.adapters import is_game, spec_of
from rlnotes.learning.episodes import play_episodes, testing_rng, training_rng
from rlnotes.learning.game import Floats, Ints, Spec
from rlnotes.learning.learners import Learner
from rlnotes.learning.own_rule import OwnRule
from rlnotes.learning.policy import Policy, check_script, player_for, script_of

MAX_SEEDS = 100_000
MAX_BYTES = 8e9
Episodes = Annotated[int, whole(1, 100_000_000)]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The result of one training.

    q: the learned values, a row for each state and a column for each action.
    visits: how often each value was updated.
    policy: plays the best action of `q`.
    history: a row for each episode, with `won`, `reward` and `length`.
    """

    seed: int
    q: Floats
    visits: Ints
    policy: Policy
    history: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Run: seed {self.seed}, {len(self.history):,} episodes, table {self.q.shape}>"


def train(
    game: Any,
    learner: Learner | OwnRule,
    *,
    episodes: int = 1000,
    seed: int = 0,
    max_steps: int | None = None,
    action_mask: bool = False,
    details: bool = False,
    progress: bool = True,
) -> Run:
    """Train a learner from an empty table. The seed fixes the result.

    game: one of ours, a class that follows `Game`, or a Gymnasium environment.
    max_steps: cuts each episode short. A game with no limit of its own is cut at 10,000 steps.
    action_mask: honour a Gymnasium environment's `info["action_mask"]`.
    details: add `cut` and the game's own counts to the history.
    progress: show a bar if this takes more than a second.
    """
    _check_learner(game, learner)
    spec = spec_of(game, max_steps, action_mask)
    episodes, seed = _check_episodes(spec, episodes, details), check("seed", seed, Seed)
    with Progress(episodes, "episodes", progress) as bar:
        return _train(spec, learner, episodes, seed, details, bar)


def train_many(
    game: Any,
    learner: Learner | OwnRule,
    *,
    episodes: int = 1000,
    seeds: Iterable[int] = range(20),
    workers: int | None = None,
    max_steps: int | None = None,
    action_mask: bool = False,
    details: bool = False,
    progress: bool = True,
) -> list[Run]:
    """`train` once for each seed. The number of workers never changes the result.

    workers: by default a compiled game uses a thread on every core, and a game in plain Python
        stays in this process. Given more than one worker, such a game gets that many processes.
    """
    _check_learner(game, learner)
    spec = spec_of(game, max_steps, action_mask)
    seeds, workers = check_seeds(seeds), check_workers(workers)
    episodes = _check_episodes(spec, episodes, details, runs=len(seeds))
    fast = is_compiled(spec.start(None), learner._agent(spec, 1))
    if fast:  # compile here, where an interrupt can reach it
        _train(spec, learner, 1, 0, False, None)
    else:
        workers = workers or 1

    def work(seed: int, bar: Progress) -> Run:
        own = spec if fast or workers == 1 else spec_of(copy.deepcopy(game), max_steps, action_mask)
        return _train(own, learner, episodes, seed, details, bar)

    with Progress(episodes * len(seeds), "episodes", progress) as bar:
        return spread(work, seeds, bar, each=episodes, workers=workers, threads=fast)


def evaluate(
    game: Any,
    policy: Any,
    *,
    episodes: int = 500,
    seed: int = 0,
    epsilon: float = 0.0,
    max_steps: int | None = None,
    action_mask: bool = False,
    details: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Play without learning. Return a row for each episode, with `won`, `reward` and `length`.

    policy: a run's policy, "random", the name of one of the game's scripts, a function from
        observation to action, an array with an action for each state, or a table of values.
    epsilon: the chance of a random action instead. A fair test leaves it at 0.

    The other arguments are those of `train`.
    """
    if is_game(policy) and not is_game(game):
        raise TypeError("The arguments are swapped: write evaluate(game, policy).")
    spec = spec_of(game, max_steps, action_mask)
    episodes, seed = _check_episodes(spec, episodes, details), check("seed", seed, Seed)
    with Progress(episodes, "episodes", progress) as bar:
        if hasattr(policy, "_tested"):  # a template AI, which reads the game in its own way
            if epsilon or max_steps or details:
                raise ValueError("epsilon, max_steps and details do not apply to a template AI.")
            frame: pd.DataFrame = policy._tested(game, episodes, seed, bar)
            return frame
        return _evaluate(spec, policy, episodes, seed, epsilon, details, bar)


def evaluate_many(
    game: Any,
    runs: Iterable[Run],
    *,
    episodes: int = 500,
    epsilon: float = 0.0,
    max_steps: int | None = None,
    action_mask: bool = False,
    details: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Test each run's policy, on that run's seed. Return a row for each run, indexed by seed.

    A row holds the means of `evaluate`'s columns, so `won` is the run's win rate.
    """
    spec = spec_of(game, max_steps, action_mask)
    episodes = _check_episodes(spec, episodes, details)
    runs = list(runs) if isinstance(runs, Iterable) else []
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise TypeError("runs must be a list of runs, as train_many returns.")

    def work(run: Run, bar: Progress) -> Floats:
        played = _evaluate(spec, run.policy, episodes, run.seed, epsilon, details, bar)
        return np.asarray(played[columns].to_numpy(np.float64).mean(axis=0))

    sample = _evaluate(spec, runs[0].policy, 1, 0, epsilon, details, None)
    columns = sample.select_dtypes(["number", "bool"]).columns
    with Progress(episodes * len(runs), "episodes", progress) as bar:
        workers = None if is_compiled(spec.start(None)) else 1
        means = spread(work, runs, bar, each=episodes, workers=workers)
    return pd.DataFrame(means, pd.Index([run.seed for run in runs], name="seed"), columns)


def _evaluate(
    spec: Spec,
    policy: Any,
    episodes: int,
    seed: int,
    epsilon: float,
    details: bool,
    bar: Progress | None,
) -> pd.DataFrame:
    script = script_of(policy)
    core = spec.start(check_script(policy, spec) if isinstance(policy, str) else None)
    agent = player_for(policy, spec, core, np.full(episodes, check("epsilon", epsilon, Share)))
    return play_episodes(
        spec,
        core,
        agent,
        episodes=episodes,
        rng=testing_rng(seed),
        script=script,
        details=details,
        progress=bar,
    )


def _train(
    spec: Spec,
    learner: Learner | OwnRule,
    episodes: int,
    seed: int,
    details: bool,
    bar: Progress | None,
) -> Run:
    agent = learner._agent(spec, episodes)
    history = play_episodes(
        spec,
        spec.start(None),
        agent,
        episodes=episodes,
        rng=training_rng(seed),
        details=details,
        progress=bar,
    )
    policy = Policy(agent.q, agent.visits, spec, agent.random_ties)
    return Run(seed, agent.q, agent.visits, policy, history)


def _check_learner(game: Any, learner: Any) -> None:
    if isinstance(game, Learner | OwnRule):
        raise TypeError("The arguments are swapped: the game comes first, then the learner.")
    if not isinstance(learner, Learner | OwnRule):
        raise TypeError(
            "learner must be QLearning(), Sarsa(), ExpectedSarsa(), DoubleQLearning() or "
            f"OwnRule(update=...), brackets included; not {learner!r}."
        )


def _check_episodes(spec: Spec, episodes: int, details: bool, runs: int = 1) -> int:
    episodes = int(check("episodes", episodes, Episodes))
    columns = 4 + (len(spec.columns) if check("details", details, Flag) else 0)
    size = 8 * runs * (episodes * columns + 2 * spec.n_states * spec.n_actions)
    if size > MAX_BYTES:
        raise ValueError(
            f"The results would take {size / 1e9:,.0f} GB, and the limit is "
            f"{MAX_BYTES / 1e9:.0f} GB. Ask for fewer episodes or seeds at a time."
        )
    return episodes


def check_seeds(seeds: Iterable[int], limit: int = MAX_SEEDS) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must list the seeds, as range(100) does; not {seeds!r}.")
    seeds = list(itertools.islice(seeds, limit + 1))
    if not 0 < len(seeds) <= limit:
        raise ValueError(f"seeds must hold from 1 to {limit:,} seeds, as range(100) does.")
    return [check("each seed", seed, Seed) for seed in seeds]
