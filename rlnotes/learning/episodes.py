"""Drives the loop in short stretches, and turns what it records into a frame."""

import contextlib

import numpy as np
import pandas as pd

from rlnotes._support.dice import inlined
from rlnotes._support.jit import is_compiled
from rlnotes._support.progress import Progress
from rlnotes.learning.game import Core, Outcome, Rng, Spec
from rlnotes.learning.links import stepped
from rlnotes.learning.loop import NO_SCRIPT, Player, Results, play

# Compiled code cannot be interrupted, so it hands back after about this many steps.
_COMPILED_STRETCH = 500_000
_PLAIN_STRETCH = 2_000


def training_rng(seed: int) -> Rng:
    return np.random.default_rng(seed)


def testing_rng(seed: int) -> Rng:
    """A stream that shares nothing with training, even under the same seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1]))


def play_episodes(
    spec: Spec,
    core: Core,
    agent: Player,
    *,
    episodes: int,
    rng: Rng,
    script: str | None = None,
    details: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    columns = spec.columns if details else spec.columns[:1]  # "length" comes first
    results = Results(
        rewards=np.empty(episodes),
        steps=np.empty(episodes, np.int64),
        outcomes=np.empty(episodes, np.int8),
        tallies=np.empty((episodes, len(columns))),
    )
    fast = is_compiled(core, agent)
    if fast:
        loop, stretch = play.fast, _COMPILED_STRETCH
    else:
        loop, stretch, core = play.plain, _PLAIN_STRETCH, stepped(core)
    number = NO_SCRIPT if script is None else spec.scripts.index(script)
    done = 0
    with inlined(rng) if fast else contextlib.nullcontext(rng) as dice:
        while done < episodes:
            before = done
            done = loop(core, agent, number, spec.max_steps, results, done, stretch, dice)
            if progress:
                progress.advance(done - before)

    frame = {
        "won": results.outcomes == Outcome.WON,
        "reward": results.rewards,
        "length": results.steps,
    }
    if details:
        frame["cut"] = results.outcomes == Outcome.CUT
    for (name, kind), counts in zip(columns, results.tallies.T, strict=True):
        if isinstance(kind, tuple):
            frame[name] = np.array(kind)[counts.astype(int)]
        elif name:
            frame[name] = counts.astype(kind)
    return pd.DataFrame(frame, index=pd.RangeIndex(episodes, name="episode"), copy=False)
