"""Runs a user's code on a thread of its own, and ends it there when the wait is given up."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rlnotes._util.progress import Stopped, run_interruptibly

R = TypeVar("R")

_lock = threading.Lock()
_stopping: set[int] = set()  # the threads whose compiled code is to end
_count = ctypes.c_int64()  # how many there are, which is all that a loop reads as a rule
_is_stopping = ctypes.CFUNCTYPE(ctypes.c_int64)(lambda: threading.get_ident() in _stopping)


def run_stoppably(work: Callable[[], R], tick: Callable[[], object], compiled: bool) -> R:
    """As `run_interruptibly`, but an interrupt, or an exception from `tick`, also ends the work."""
    running: list[int] = []
    wanted = True

    def run() -> R:
        try:
            with _lock:
                if not wanted:
                    raise Stopped
                running.append(threading.get_ident())
            return work()
        finally:
            with _lock:  # an exception that is on its way arrives here at the latest
                running.clear()
                _stopping.discard(threading.get_ident())
                _count.value = len(_stopping)

    try:
        return run_interruptibly(run, tick)
    finally:
        with _lock:
            wanted = False
            for thread in running:
                _stop(thread, compiled)


def _stop(thread: int, compiled: bool) -> None:
    if compiled:
        _stopping.add(thread)
        _count.value = len(_stopping)
    else:  # `except Exception` lets SystemExit through
        send = ctypes.pythonapi.PyThreadState_SetAsyncExc
        send(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))


@intrinsic  # type: ignore[untyped-decorator]
def stop_if_asked(context: Any) -> Any:
    """Raise `Stopped` if this thread is to end. Every loop of a user's compiled code calls it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        count = builder.inttoptr(word(ctypes.addressof(_count)), word.as_pointer())
        is_any = cgutils.is_true(builder, builder.load_atomic(count, "monotonic", 8))
        with cgutils.if_unlikely(builder, is_any):
            address = word(ctypes.cast(_is_stopping, ctypes.c_void_p).value)
            ask = builder.inttoptr(address, ir.FunctionType(word, []).as_pointer())
            with builder.if_then(cgutils.is_true(builder, builder.call(ask, []))):
                context.call_conv.return_user_exc(builder, Stopped)
        return context.get_dummy_value()

    return types.none(), build
