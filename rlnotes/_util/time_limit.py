"""Stops an answer that would never finish."""

import contextlib
import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from types import FrameType

import psutil

_TICK = 0.05  # seconds
_IDLE = 0.15  # waiting uses up the limit too, but this much more slowly than working
# The modules in which a thread waits for its workers, and those in which it compiles or waits for
# another process to.
_WAITING = "rlnotes._util.progress", "joblib", "threading"
_COMPILING = "numba", "filelock"


class TooLong(BaseException):
    """Not an Exception, so that an answer's own `except Exception` lets it through."""


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TooLong` in this block once it has had so much processor time, apart from compiling.

    Processor time, so that a busy machine does not fail a right answer. It is the time of this
    thread alone, so that a panel which trains meanwhile does not either. While this thread waits
    for workers, it is the time of the busiest thread that has started since the block began.
    """
    caller, running, sending = threading.get_ident(), threading.Lock(), threading.Lock()
    send = ctypes.pythonapi.PyThreadState_SetAsyncExc
    first, native, used = _thread_times(), threading.get_native_id(), time.thread_time()
    # On macOS psutil has ids of its own, so there this thread is known by its time.
    own = min(first, key=lambda thread: (thread != native, abs(first[thread] - used)))

    def watch() -> None:
        spent, before = 0.0, first
        while not running.acquire(timeout=_TICK):
            now = _thread_times()
            gains = {thread: now[thread] - before.get(thread, 0) for thread in now}
            before, frames = now, sys._current_frames()
            if caller in frames and _is_in(frames[caller], _WAITING):
                charged, stacks = now.keys() - first.keys() | {own}, list(frames.values())
            else:
                charged, stacks = {own}, [frames[caller]] if caller in frames else []
            if not any(_is_compiling(top) for top in stacks):
                spent += max(_IDLE * _TICK, *(gains.get(thread, 0) for thread in charged))
            with sending:
                if spent > seconds and running.locked():
                    send(ctypes.c_ulong(caller), ctypes.py_object(TooLong))

    try:
        with running:  # a lock, since no exception can come between the block and its release
            threading.Thread(target=watch, daemon=True).start()
            yield
    finally:
        with sending:  # an exception that is on its way arrives here at the latest
            pass


def _thread_times() -> dict[int, float]:
    return {each.id: each.user_time + each.system_time for each in psutil.Process().threads()}


def _is_in(frame: FrameType, modules: tuple[str, ...]) -> bool:
    name = str(frame.f_globals.get("__name__"))
    return name in modules or name.partition(".")[0] in modules


def _is_compiling(top: FrameType) -> bool:
    return any(_is_in(frame, _COMPILING) for frame, _ in traceback.walk_stack(top))
