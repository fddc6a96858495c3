"""Makes a run's seed fix `np.random` and `random` too, and leaves them as they were afterwards."""

import contextlib
import random
import secrets
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# ruff: noqa: NPY002  (the global generator is what is being seeded)

_lock = threading.RLock()  # all threads share the two generators, so runs take turns
_this_thread = threading.local()
_bit_generator: Any = np.random.bit_generator  # the module, whose `randbits` is not in its stubs


def global_seeds(seed: int, testing: bool) -> tuple[int | list[int], int]:
    """The seeds for `np.random` and for `random`.

    Training uses the run's seed itself, as a user would. Testing gets seeds derived from it.
    """
    if testing or seed >= 2**32:
        words = np.random.SeedSequence(seed, spawn_key=[2 + testing]).generate_state(6).tolist()
        return words[:4], words[4] << 32 | words[5]
    return seed, seed


@contextlib.contextmanager
def seeded(seed: int, testing: bool) -> Iterator[None]:
    """Seed the global generators for the length of this block, for code that runs as Python."""
    for_numpy, for_python = global_seeds(seed, testing)
    with _lock:
        numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
        was_seeding, randbits = is_seeding(), _bit_generator.randbits
        try:
            _this_thread.is_seeding = True
            np.random.seed(for_numpy)
            random.seed(for_python)
            _bit_generator.randbits = _entropy(for_python)
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)
            _this_thread.is_seeding, _bit_generator.randbits = was_seeding, randbits


def _entropy(seed: int) -> Callable[[int], int]:
    """A stand-in for the system's entropy, so that the seed also fixes `np.random.default_rng()`.

    Other threads still get real entropy.
    """
    generator, thread = random.Random(f"entropy {seed}"), threading.get_ident()

    def randbits(count: int) -> int:
        if threading.get_ident() == thread:
            return generator.getrandbits(count)
        return secrets.randbits(count)

    return randbits


def is_seeding() -> bool:
    """Whether this thread is inside `seeded`. Another thread that it waited for would deadlock."""
    return bool(getattr(_this_thread, "is_seeding", False))
