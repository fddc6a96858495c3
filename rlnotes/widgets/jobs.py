"""Work that a panel does off the kernel's thread."""

import threading
from collections.abc import Callable


class LatestJobRunner:
    """Runs jobs one at a time on a thread. A job that is still waiting when another comes is
    dropped, so however fast they come, the last one runs and there is never a queue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: Callable[[], None] | None = None
        self._thread: threading.Thread | None = None

    @property
    def outdated(self) -> bool:
        """Whether the running job has been superseded by one that waits."""
        return self._waiting is not None

    @property
    def running(self) -> bool:
        return self._thread is not None

    def submit(self, job: Callable[[], None]) -> None:
        with self._lock:
            self._waiting = job
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def wait(self) -> None:
        while thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._lock:
                job, self._waiting = self._waiting, None
                if job is None:
                    self._thread = None
                    return
            job()
