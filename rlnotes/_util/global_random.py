"""Makes a run's seed fix `np.random` and `random` too, and leaves them as they were afterwards."""

import contextlib
import random
import secrets
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import _helperlib

# ruff: noqa: NPY002  (the global generator is what is being seeded)

_lock = threading.RLock()  # all threads share the two generators, so runs take turns
_holder = threading.local()
_seeder: Any = np.random.bit_generator  # the module


def _seeds(seed: int, testing: bool) -> tuple[int | list[int], int]:
    """Training uses the seed itself, as a user would, and testing shares nothing with it."""
    if testing or seed >= 2**32:
        words = np.random.SeedSequence(seed, spawn_key=[2 + testing]).generate_state(6).tolist()
        return words[:4], words[4] << 32 | words[5]
    return seed, seed


@contextlib.contextmanager
def seeded(seed: int, testing: bool) -> Iterator[None]:
    """For code that runs as Python."""
    for_numpy, for_python = _seeds(seed, testing)
    with _lock:
        before = (
            np.random.get_state(legacy=False),
            random.getstate(),
            is_seeding(),
            _seeder.randbits,
        )
        try:
            _holder.is_seeding = True
            np.random.seed(for_numpy)
            random.seed(for_python)
            _seeder.randbits = _entropy(for_python)
            yield
        finally:
            np.random.set_state(before[0])
            random.setstate(before[1])
            _holder.is_seeding, _seeder.randbits = before[2:]


def _entropy(seed: int) -> Callable[[int], int]:
    """Where NumPy gets the seed of a generator that is made without one."""
    bits, thread = random.Random(f"entropy {seed}").getrandbits, threading.get_ident()
    return lambda count: bits(count) if threading.get_ident() == thread else secrets.randbits(count)


def is_seeding() -> bool:
    """Whether this thread has the turn, and so must not wait for another thread's run."""
    return bool(getattr(_holder, "is_seeding", False))


def seed_compiled(seed: int, testing: bool) -> None:
    """Give numba's copies of the generators, which belong to this thread, the same states."""
    for_numpy, for_python = _seeds(seed, testing)
    # As CPython does, split the number into words. numba takes those as bytes.
    words = [
        for_python >> shift & 0xFFFF_FFFF for shift in range(0, for_python.bit_length() or 1, 32)
    ]
    for state, key in (
        (_helperlib.rnd_get_np_state_ptr(), for_numpy),
        (_helperlib.rnd_get_py_state_ptr(), words),
    ):
        _helperlib.rnd_seed(
            state, key if isinstance(key, int) else np.array(key, np.uint32).tobytes()
        )
