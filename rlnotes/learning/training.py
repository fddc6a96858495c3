"""`train` and `evaluate`, for one seed or many."""

import dataclasses
import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, TypeVar

import pandas as pd

from rlnotes._compile.own_code import users_errors_first
from rlnotes._util.copies import Snapshot, with_own_classes
from rlnotes._util.progress import Progress, check_workers, parallel_map
from rlnotes._util.validation import Flag, InputError, Seed, Share, check, whole
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.game import Spec
from rlnotes.learning.loop import as_frame, means_of
from rlnotes.learning.policy import Contestant, needs_mask
from rlnotes.learning.runs import AnyLearner, Run, apart, evaluate_once, runs_compiled, train_once
from rlnotes.learning.schedules import Decay, Linear

T = TypeVar("T")
R = TypeVar("R")
MAX_SEEDS = 100_000
MAX_BYTES = 8e9
Episodes = Annotated[int, whole(1, 100_000_000)]


@users_errors_first
def train(
    game: Any,
    learner: AnyLearner,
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
        run = train_once(spec, learner, episodes, seed, details, bar, runs_compiled(spec, learner))
    _check_played([run], episodes)
    return run


@users_errors_first
def train_many(
    game: Any,
    learner: AnyLearner,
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

    Each seed starts from its own copy of the game and the learner as they are now, with whatever
    their functions, classes and modules remember. The originals are not changed.

    workers: by default a compiled game uses a thread on every core, and a game in plain Python
        stays in this process. Given more than one worker, such a game gets that many processes.
    """
    _check_learner(game, learner)
    spec = spec_of(game, max_steps, action_mask)
    seeds, workers = check_seeds(seeds), check_workers(workers)
    episodes = _check_episodes(spec, episodes, details, runs=len(seeds))
    fast = runs_compiled(spec, learner)
    first = None if fast else Snapshot((game, learner))

    def work(seed: int, bar: Progress) -> Run:
        played, player = first.copy() if first else (None, apart(_own_schedules(learner)))
        own = spec_of(played, max_steps, action_mask) if first else spec
        run = train_once(own, player, episodes, seed, details, bar, fast)
        if first and run.measured is not None:
            run = dataclasses.replace(run, measured=with_own_classes(run.measured))
        return run

    runs = _each(work, seeds, episodes, progress, workers, fast)
    _check_played(runs, episodes)
    if any("won" in run.history for run in runs):  # a game may say what a win is only by giving one
        for run in runs:
            if "won" not in run.history:
                run.history.insert(0, "won", False)
    return runs


@users_errors_first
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
    A game that does not say what a win is has no `won`.

    policy: a run's policy, "random", the name of one of the game's scripts, a function from
        observation to action, an array with an action for each state, or a table of values.
    epsilon: the chance of a random action instead. A fair test leaves it at 0.
    action_mask: as for `train`. A policy that was trained with the mask is always tested with it.

    The other arguments are those of `train`.
    """
    if hasattr(policy, "step") and not hasattr(game, "step"):
        raise TypeError("The arguments are swapped: write evaluate(game, policy).")
    spec = spec_of(game, max_steps, action_mask)
    if needs_mask(policy, spec):
        spec = spec_of(game, max_steps, True)
    episodes, seed = _check_episodes(spec, episodes, details), check("seed", seed, Seed)
    epsilon = check("epsilon", epsilon, Share)
    with Progress(episodes, "episodes", progress) as bar:
        if isinstance(policy, Contestant):
            if epsilon or max_steps or details:
                raise InputError("epsilon, max_steps and details do not apply to a template AI.")
            return policy._tested(game, episodes, seed, bar)
        fast = runs_compiled(spec, policy)
        played = evaluate_once(spec, policy, episodes, seed, epsilon, details, bar, fast)
    for function in spec.state_functions:
        function.note_memory()
    return as_frame(played)


@users_errors_first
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

    masks = {action_mask or needs_mask(run.policy, spec) for run in runs}
    specs = {mask: spec_of(game, max_steps, mask) for mask in masks}
    epsilon = check("epsilon", epsilon, Share)
    fast = all(runs_compiled(each, runs[0].policy) for each in specs.values())
    first = None if fast else Snapshot(game)
    columns = ["won", "reward", "length", *["cut"] * details]
    columns += [
        name for name, kind in spec.columns[1:] * details if isinstance(kind, type) and name
    ]

    def work(run: Run, bar: Progress) -> dict[str, float]:
        mask = action_mask or needs_mask(run.policy, spec)
        own = spec_of(first.copy(), max_steps, mask) if first else specs[mask]
        played = evaluate_once(own, run.policy, episodes, run.seed, epsilon, details, bar, fast)
        names = [name for name in columns if name in played]
        return dict(zip(names, means_of(played[name] for name in names), strict=True))

    means = _each(work, runs, episodes, progress, None, fast)
    if not any("won" in row for row in means):
        columns.remove("won")
    rows = [[row.get(name, 0.0) for name in columns] for row in means]
    return pd.DataFrame(rows, pd.Index([run.seed for run in runs], name="seed"), columns)


def _own_schedules(learner: AnyLearner) -> AnyLearner:
    """The learner, with a copy of each schedule that a user wrote, which may remember things."""
    schedules = {name: getattr(learner, name, None) for name in ("alpha", "epsilon")}
    own = {n: s for n, s in schedules.items() if callable(s) and type(s) not in (Decay, Linear)}
    return learner.replace(**Snapshot(own).copy()) if own else learner


def _each(
    work: Callable[[T, Progress], R],
    items: Sequence[T],
    episodes: int,
    progress: bool,
    workers: int | None,
    fast: bool,
) -> list[R]:
    with Progress(episodes * len(items), "episodes", progress) as bar:
        return parallel_map(work, items, bar, each=episodes, workers=workers, threads=fast)


def _check_played(runs: list[Run], episodes: int) -> None:
    """A loop may stop early on purpose, and its history is true either way."""
    if 0 < (played := min(len(run.history) for run in runs)) < episodes:
        warnings.warn(
            f"The loop played {played:,} of the {episodes:,} episodes that were asked for. "
            "Each one starts with game.reset(rng).",
            stacklevel=4,
        )


def _check_learner(game: Any, learner: Any) -> None:
    if isinstance(game, AnyLearner):
        raise TypeError("The arguments are swapped: the game comes first, then the learner.")
    if not isinstance(learner, AnyLearner):
        raise TypeError(
            "learner must be QLearning(), Sarsa(), ExpectedSarsa(), DoubleQLearning(), "
            f"OwnLoop(function) or OwnRule(update=...), brackets included; not {learner!r}."
        )


def _check_episodes(spec: Spec, episodes: int, details: bool, runs: int = 1) -> int:
    episodes = int(check("episodes", episodes, Episodes))
    columns = 4 + (len(spec.columns) if check("details", details, Flag) else 0)
    if (size := bytes_for(spec, episodes, runs, columns)) > MAX_BYTES:
        raise InputError(
            f"The results would take {size / 1e9:,.0f} GB, and the limit is "
            f"{MAX_BYTES / 1e9:.0f} GB. Ask for fewer episodes or seeds at a time."
        )
    return episodes


def bytes_for(spec: Spec, episodes: int, runs: int, columns: int = 4) -> int:
    """The memory that so many runs take: their histories, tables and counts of visits."""
    return 8 * runs * (episodes * columns + 2 * spec.n_states * spec.n_actions)


def check_seeds(seeds: Iterable[int], limit: int = MAX_SEEDS) -> list[int]:
    if not isinstance(seeds, Iterable):
        raise TypeError(f"seeds must list the seeds, as range(100) does; not {seeds!r}.")
    seeds = list(itertools.islice(seeds, limit + 1))
    if not 0 < len(seeds) <= limit:
        raise InputError(f"seeds must hold from 1 to {limit:,} seeds, as range(100) does.")
    return [check("each seed", seed, Seed) for seed in seeds]
