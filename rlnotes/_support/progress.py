"""The progress bar, and the spreading of long work over cores."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self, TypeVar

from rlnotes._support.checks import check, whole

T = TypeVar("T")
R = TypeVar("R")

_QUIET_SECONDS = 1.0


class Stopped(Exception):
    """The work that this thread was part of has been given up."""


class Progress:
    """Counts work done, on any thread, and shows a bar once it has taken a while.

    Leaving the `with` block, as an interrupt does, stops every worker at its next report.
    """

    def __init__(self, total: int = 0, unit: str = "", show: bool = False) -> None:
        self._total, self._unit, self._show = total, unit, show
        self._lock = threading.Lock()
        self._began = time.monotonic()
        self._bar: Any = None
        self._open = True
        self.done = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Progress, ()  # a worker in another process reports to nobody

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._open = False
            if self._bar is not None:
                self._bar.close()

    def advance(self, amount: int) -> None:
        with self._lock:
            if not self._open:
                raise Stopped
            self.done += amount
            if self._bar is not None:
                self._bar.update(amount)
            elif self._show and self.done < self._total and self._slow():
                from tqdm.auto import tqdm

                self._bar = tqdm(
                    total=self._total, initial=self.done, unit=f" {self._unit}", leave=False
                )

    def _slow(self) -> bool:
        return time.monotonic() - self._began > _QUIET_SECONDS


def check_workers(workers: int | None) -> int | None:
    checked: int | None = check("workers", workers, Annotated[int, whole(1, 1024)] | None)
    return checked


def spread(
    work: Callable[[T, Progress], R],
    items: Sequence[T],
    progress: Progress,
    *,
    each: int,
    workers: int | None,
    threads: bool = True,
) -> list[R]:
    """Do `work`, `each` units of progress, for every item. `workers=None` uses every core.

    It runs on joblib, so `joblib.parallel_config` can send it elsewhere.
    """
    from joblib import Parallel, delayed

    pool = Parallel(
        workers or -1, prefer="threads" if threads else "processes", return_as="generator"
    )
    results, before = [], progress.done
    for result in pool(delayed(work)(item, progress) for item in items):
        results.append(result)
        progress.advance(max(0, before + len(results) * each - progress.done))
    return results
