"""Q-learning updates a second, side by side; then two cores, start-up, and ten times the work."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
import peers
from environments import BIG_LAKE, TAXI

import rlnotes
from rlnotes.rpg import Battle
from rlnotes.thule import KingOfThule

EPISODES, REPEATS = 20_000, 21
EPSILON = rlnotes.Linear(start=1, end=0.05, episodes=15_000)
LEARNER = rlnotes.QLearning(alpha=peers.ALPHA, gamma=peers.GAMMA, epsilon=EPSILON)
PEER_PYTHON = Path(sys.prefix) / "bettermdptools" / "bin" / "python"


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - began


def ours(game: Any, learner: Any = LEARNER, episodes: int = EPISODES) -> peers.Trainer:
    def train(seed: int) -> tuple[Any, int]:
        run = rlnotes.train(game, learner, episodes=episodes, seed=seed, progress=False)
        return run.q, run.visits.sum()

    return train


def side_by_side(name: str) -> pd.DataFrame:
    env, epsilon = gymnasium.make(name), EPSILON(np.arange(EPISODES))
    starts = np.flatnonzero(env.unwrapped.initial_state_distrib)
    table = rlnotes.TableGame(env.unwrapped.P, start=starts, max_steps=env.spec.max_episode_steps)
    fast = {"C": peers.c(env, epsilon), "rlnotes": ours(table)}
    fast |= {"rlnotes, given the environment": ours(env), "JAX": peers.jax(env, epsilon)}
    first = {label: train(0)[0] for label, train in fast.items()}  # which compiles them
    assert (first["C"] == first["rlnotes"]).all(), "C must learn the very same table"

    results = []
    for seed in range(REPEATS):  # interleaved, so that a busy moment slows all alike
        for label, train in fast.items():
            (q, updates), seconds = timed(train, seed)
            results.append((label, q, updates, seconds))
    (q, updates), seconds = timed(peers.tutorial(env, epsilon), 0)
    results.append(("tutorial loop", q, updates, seconds))
    done = subprocess.run(
        [PEER_PYTHON, "-P", Path(peers.__file__).with_name("bettermdp.py")],
        input=json.dumps([name, peers.ALPHA, peers.GAMMA, epsilon.tolist()]).encode(),
        capture_output=True,
        check=True,
    )
    results.append(("bettermdptools", *json.loads(done.stdout)))

    def score(q: Any) -> float:
        return rlnotes.evaluate(env, np.array(q), episodes=5000, progress=False).reward.mean()

    rows = [(label, n / seconds, score(q)) for label, q, n, seconds in results]
    by_label = pd.DataFrame(rows, columns=["who", "rate", "score"]).groupby("who", sort=False)
    rate = by_label.rate.median()
    frame = pd.DataFrame({"M updates/s": rate / 1e6, "x tutorial": rate / rate["tutorial loop"]})
    frame["C is faster by"] = rate["C"] / rate
    return frame.join(by_label.score.agg(["min", "median", "max"]).add_prefix("return, ")).round(3)


def our_games() -> pd.Series:
    """Millions of updates a second: the battle beside Taxi, and on Taxi the two schedules."""
    taxi, default = gymnasium.make(TAXI), rlnotes.QLearning()
    linear = default.replace(epsilon=rlnotes.Linear(episodes=400))  # which explores as much in all
    trainers = {
        "the battle": ours(Battle(), default, 2000),
        "King of Thule": ours(KingOfThule(), default, 2000),
        "Taxi, default schedule": ours(taxi, default, 10 * EPISODES),
        "Taxi, linear schedule": ours(taxi, linear, 10 * EPISODES),
    }
    rates = [
        {label: (done := timed(train, seed))[0][1] / done[1] for label, train in trainers.items()}
        for seed in range(1 + REPEATS)
    ]
    return (pd.DataFrame(rates[1:]).median() / 1e6).round(2)


def start_up(cache: str) -> float:
    code = f"import gymnasium, rlnotes as r; r.train(gymnasium.make({TAXI!r}), r.QLearning())"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "capture_output": True}
    return timed(subprocess.run, [sys.executable, "-c", code], check=True, **options)[1]


def sweep(episodes: int, seeds: int, workers: int) -> float:
    options = {"episodes": episodes, "seeds": range(seeds), "workers": workers, "progress": False}
    return timed(rlnotes.train_many, Battle(), rlnotes.QLearning(), **options)[1]


if __name__ == "__main__":
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
    for name in (BIG_LAKE, TAXI):
        print(f"\n{name}, {EPISODES:,} episodes\n{side_by_side(name).to_string()}", flush=True)
    print(f"\nM updates a second\n{our_games().to_string()}")

    sweep(1, 2, 2)
    gain = np.median([sweep(1000, 40, 1) / sweep(1000, 40, 2) for _ in range(7)])
    print(f"\nA second core, on 40 seeds of 1,000 battles: {gain:.2f} times (aim: 1.7)")
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (start_up(cache) for _ in range(6))
    print(f"Import and first training: cold {cold:.1f} s, warm {np.median(warm):.2f} s (goal: 2 s)")
    for episodes, seeds in (1000, 20), (10_000, 20), (1000, 200):
        seconds = np.median([sweep(episodes, seeds, 2) for _ in range(3)])
        tracemalloc.start()
        sweep(episodes, seeds, 2)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{seeds} seeds of {episodes:,} battles: {seconds:.2f} s, peak {peak:.1f} MB")
