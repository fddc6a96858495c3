"""Other ways to run the same Q-learning. Each returns the table and the number of updates."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rlnotes.envs import spec_of

ALPHA, GAMMA = 0.1, 0.99
Trainer = Callable[[int], tuple[Any, int]]  # from a seed


def tutorial(env: Any, epsilon: Any) -> Trainer:
    """The loop that Gymnasium's users write."""

    def train(seed: int) -> tuple[Any, int]:
        rng, updates = np.random.default_rng(seed), 0
        q = np.zeros((env.observation_space.n, env.action_space.n))
        env.reset(seed=seed), env.action_space.seed(seed)
        for chance in epsilon:
            state, over = env.reset()[0], False
            while not over:
                if rng.random() < chance:
                    action = env.action_space.sample()
                else:
                    action = rng.choice(np.flatnonzero(q[state] == q[state].max()))
                after, reward, ended, cut, _ = env.step(action)
                target = reward + GAMMA * q[after].max() * (not ended)
                q[state, action] += ALPHA * (target - q[state, action])
                state, over, updates = after, ended or cut, updates + 1
        return q, updates

    return train


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("q_learning.c"), f"{folder}/q.so"
        options = ["-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC"]
        subprocess.run(["cc", *options, source, "-o", built], check=True)
        library = ctypes.CDLL(built)
    library.train.restype = ctypes.c_int64
    return library


def c(env: Any, epsilon: Any) -> Trainer:
    spec = spec_of(env)
    core: Any = spec.start(None)

    def train(seed: int) -> tuple[Any, int]:
        q, rewards = np.zeros((spec.n_states, spec.n_actions)), np.empty(len(epsilon))
        generator = np.random.PCG64(seed).state["state"]
        words = [word for number in generator.values() for word in divmod(number, 2**64)]
        arguments = [q, spec.n_actions, core.first, core.transitions, core.starts]
        arguments += [core.start_cumulative, len(core.starts), epsilon, rewards, len(epsilon)]
        arguments += [spec.max_steps, ALPHA, GAMMA, np.array(words, np.uint64)]
        kinds = {int: ctypes.c_int64, float: ctypes.c_double}
        passed = (kinds[type(a)](a) if type(a) in kinds else a.ctypes for a in arguments)
        return q, _library().train(*passed)

    return train


def jax(env: Any, epsilon: Any) -> Trainer:
    """One jitted loop over all steps, with its random numbers drawn ahead in blocks."""
    import jax
    import jax.numpy as jnp

    spec, P = spec_of(env), env.unwrapped.P
    width = max(len(outcomes) for actions in P.values() for outcomes in actions.values())
    table = np.array(
        [[(o + [(0, 0, 0, 0)] * width)[:width] for o in a.values()] for a in P.values()]
    )
    cumulative, rewards = jnp.array(table[..., 0].cumsum(-1)), jnp.array(table[..., 2])
    after, ends = jnp.array(table[..., 1], int), jnp.array(table[..., 3], bool)
    starts = jnp.array(np.flatnonzero(env.unwrapped.initial_state_distrib))
    schedule, block = jnp.array(epsilon), 4096

    def step(carry: Any, luck: Any) -> Any:
        q, state, time, episode, updates = carry
        running, row = episode < len(epsilon), q[state]
        best = jnp.argmax((row == row.max()) * (1 + luck[4:]))
        action = jnp.where(luck[0] < schedule[episode], (luck[1] * len(row)).astype(int), best)
        at = state, action, jnp.minimum((luck[2] >= cumulative[state, action]).sum(), width - 1)
        target = rewards[at] + GAMMA * q[after[at]].max() * ~ends[at]
        q = q.at[state, action].add(running * ALPHA * (target - row[action]))
        over = ends[at] | (time + 1 == spec.max_steps)
        state = jnp.where(over, starts[(luck[3] * len(starts)).astype(int)], after[at])
        return (q, state, jnp.where(over, 0, time + 1), episode + over, updates + running), None

    @jax.jit
    def run(key: Any) -> Any:
        def more(carry: Any) -> Any:
            luck = jax.random.uniform(
                jax.random.fold_in(key, carry[4]), (block, 4 + spec.n_actions)
            )
            return jax.lax.scan(step, carry, luck)[0]

        start = jnp.zeros((spec.n_states, spec.n_actions)), starts[0], 0, 0, 0
        return jax.lax.while_loop(lambda carry: carry[3] < len(epsilon), more, start)

    def train(seed: int) -> tuple[Any, int]:
        q, *_, updates = run(jax.random.key(seed))
        return np.asarray(q), int(updates)

    return train
