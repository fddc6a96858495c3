"""Long work: its progress bar, its notices, interrupting it, and running it in parallel."""

import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Annotated, NoReturn, Self, TextIO, TypeVar

from rlnotes._util.global_random import is_seeding
from rlnotes._util.validation import check, whole

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")

_DELAY_SECONDS = 1.0  # before a bar or a postponed notice is shown
_postponed: contextvars.ContextVar[list[str]] = contextvars.ContextVar("postponed")
_watcher: contextvars.ContextVar[Callable[[str], None] | None] = contextvars.ContextVar("watcher")


class Stopped(Exception):
    """The work that this thread was part of has been given up."""


class Progress:
    """Counts work done, on any thread, and shows a bar once it has taken a while.

    Leaving the `with` block, as an interrupt does, stops every worker at its next report.
    """

    def __init__(self, total: int = 0, unit: str = "", show: bool = False) -> None:
        self._total, self._unit, self._show = total, unit, show
        self._lock = threading.Lock()
        self._began = 0.0  # set by the first report, so that compiling does not count
        self._bar: tqdm[NoReturn] | None = None
        self._open, self._watcher = True, _watcher.get(None)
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
        """Count more work as done, or raise `Stopped` if the work has been given up."""
        with self._lock:
            if not self._open:
                raise Stopped
            self.done += amount
            self._began = self._began or time.monotonic()
            if self._watcher:
                count = f"{self.done:,} of {self._total:,} {self._unit}"
                self._watcher(count if self._total else "")
            elif self._bar is not None:
                if amount:
                    self._bar.update(amount)
            elif self._show and self.done < self._total:
                self._open_bar_if_slow()

    def check(self) -> None:
        """Raise `Stopped` if the work has been given up."""
        self.advance(0)

    def _open_bar_if_slow(self) -> None:
        # tqdm's own `delay` would make a bar for every call, and in a notebook that takes over half
        # as long as a short training.
        if time.monotonic() - self._began > _DELAY_SECONDS:
            from tqdm import tqdm  # as text: a widget would leave an error in the saved notebook

            self._bar = tqdm(
                total=self._total,
                initial=self.done,
                unit=f" {self._unit}",
                unit_scale=self._total > 9999,
                leave=False,
                file=_notice_stream(),
            )


@contextlib.contextmanager
def watched(watcher: Callable[[str], None] | None) -> Iterator[None]:
    """Work that begins in this block shows no bar. It tells `watcher` how far it has come, and
    stops if that raises `Stopped`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def notify(line: str) -> None:
    """Show the user a one-line notice."""
    print(line, file=_notice_stream(), flush=True)


def notify_unless_failing(line: str) -> None:
    """As `notify`, but inside `postponed_notices` it waits, so as not to hide a coming error."""
    if (lines := _postponed.get(None)) is None:
        notify(line)
    else:
        lines.append(line)
        timer = threading.Timer(_DELAY_SECONDS, contextvars.copy_context().run, [_flush, lines])
        timer.daemon = True
        timer.start()


@contextlib.contextmanager
def postponed_notices() -> Iterator[None]:
    """Show the notices that still wait at the end of this block, or drop them if it fails."""
    lines: list[str] = []
    token = _postponed.set(lines)
    try:
        yield
        _flush(lines)
    finally:
        lines.clear()
        _postponed.reset(token)


def _flush(lines: list[str]) -> None:
    with contextlib.suppress(IndexError):  # the timer and the block may both come here
        while True:
            notify(lines.pop(0))


def _notice_stream() -> TextIO:
    """stderr, to stay out of a program's output; but stdout in a notebook, where stderr is pink."""
    return sys.stdout if type(sys.stdout).__module__.startswith("ipykernel") else sys.stderr


def run_interruptibly(work: Callable[[], R], tick: Callable[[], object] | None = None) -> R:
    """Do work that cannot be interrupted on a thread of its own, and wait for it here, where an
    interrupt can arrive. `tick` is called while waiting."""
    result: Future[R] = Future()
    finished = threading.Lock()

    def run() -> None:
        try:
            result.set_result(context.run(work))
        except BaseException as error:
            result.set_exception(error)
        finished.release()

    context = contextvars.copy_context()  # by which a notebook knows whose output a notice is
    finished.acquire()
    threading.Thread(target=run, daemon=True).start()
    while not finished.acquire(timeout=0.05):
        if tick is not None:
            tick()
    return result.result()


def check_workers(workers: int | None) -> int | None:
    checked: int | None = check("workers", workers, Annotated[int, whole(1, 1024)] | None)
    return checked


def parallel_map(
    work: Callable[[T, Progress], R],
    items: Sequence[T],
    progress: Progress,
    *,
    each: int,
    workers: int | None = None,
    threads: bool = True,
) -> list[R]:
    """The result of `work(item, progress)` for every item, each worth `each` units of progress.

    It runs on joblib, so `joblib.parallel_config` can send it elsewhere, and set the workers.
    If nothing sets them, threads use every core, and other work stays in this process.
    """
    from joblib import Parallel, delayed, parallel, wrap_non_picklable_objects

    backend, configured = parallel.get_active_backend()
    workers = workers or configured or (-1 if threads else 1)
    if is_seeding():  # this is inside a user's function, and workers would wait for it to end
        workers = 1
    mode = "generator"
    if not backend.supports_return_generator:  # multiprocessing, which cannot send closures either
        mode, work = "list", wrap_non_picklable_objects(work, keep_wrapper=False)
    pool = Parallel(workers, prefer="threads" if threads else "processes", return_as=mode)
    results, before = [], progress.done
    arriving = pool(delayed(work)(item, progress) for item in items)
    try:
        for result in arriving:
            results.append(result)
            # A worker in another process cannot report, so its share is counted here.
            progress.advance(max(0, before + len(results) * each - progress.done))
    except BaseException as error:
        if mode == "generator":
            arriving.throw(error)  # joblib warns of one that is only dropped
        raise
    return results
