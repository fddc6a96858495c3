"""Compiles a function once for each kind of argument, and keeps the machine code on disk."""

import atexit
import contextlib
import pickle
import shutil
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock

from rlnotes._compile import jit, pointers
from rlnotes._util.introspection import fingerprint, is_user_code
from rlnotes._util.progress import notify, run_interruptibly

_LOCK_SECONDS = 120  # seconds to wait for another process that is compiling the same code
_compiling = threading.RLock()
_cache_folders: dict[str, Path] = {}  # those in use, by their names under NUMBA_CACHE_DIR


class Kernel:
    """A function that Python can call as machine code. `plain` is the function itself.

    title: what to call it in the notice about compiling, if the wait is long enough for one.
    """

    def __init__(self, function: Callable[..., Any], title: str = "") -> None:
        self.plain, self._title = function, title
        self.results: dict[tuple[Any, ...], Any] = {}  # numba's, by the arguments' types

    def __call__(self, *arguments: object) -> Any:
        return self.for_types_of(*arguments)(*arguments)

    def for_types_of(self, *example: object) -> Callable[..., Any]:
        """The function for arguments of the example's types, which it does not check again."""
        if not jit.jit_enabled():
            return self.plain
        return cast(
            Callable[..., Any], self.compiled_for(*map(pointers.type_of, example)).entry_point
        )

    def compiled_for(self, *kinds: Any, title: str = "") -> Any:
        """numba's result for arguments of these types."""
        if kinds not in self.results:
            run_interruptibly(lambda: self._compile(kinds, title or self._title))
        return self.results[kinds]

    def _compile(self, kinds: tuple[Any, ...], title: str) -> None:
        with _compiling:
            if kinds in self.results:
                return
            # numba misses edits to whatever the function calls, so all that goes into its name.
            classes = _classes_in(kinds)
            layouts = [str(getattr(kind, "target", kind)) for kind in kinds]
            plumbing = (
                jit.helper,
                jit.routine,
                jit.Compiler.define_pipelines,
                pointers._read,
                pointers._words,
            )
            key = fingerprint(self.plain, *classes, layouts, *plumbing, follow=_is_ours)
            named = FunctionType(self.plain.__code__, self.plain.__globals__)
            named.__qualname__ = f"{self.plain.__name__}_{key}"
            dispatcher = numba.njit(nogil=True, **jit.OPTIONS)(named)
            with _cached(dispatcher, title):
                dispatcher.compile(kinds)
            self.results[kinds] = dispatcher.overloads[kinds]


def _classes_in(kinds: Any) -> list[type]:
    """The classes of the named tuples among these types, and of those inside them."""
    classes = []
    for kind in kinds:
        if hasattr(kind, "instance_class"):
            fields = getattr(getattr(kind, "target", kind), "types", ())
            classes += [kind.instance_class, *_classes_in(fields)]
    return classes


def address_of(result: Any) -> int:
    """Where the machine code of one of numba's results is."""
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _is_ours(thing: object) -> bool:
    """Whether a fingerprint follows this: our own code, and a user's patch of it."""
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return str(name).partition(".")[0] == "rlnotes" or is_user_code(thing)


class _CheckedFile(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash Python. zlib's checksum notices the damage first."""

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), level=1))

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Passes over files that are damaged, or cannot be read or written."""

    title = ""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFile
        name = self._impl.locator.get_suitable_cache_subpath(function.__code__.co_filename)
        _cache_folders[name] = Path(self.cache_path)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # a cut file can fail to unpickle in any way
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        if found is None:
            _announce(self.title)
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, result)


def copy_cache(destination: Path) -> None:
    """Copy the machine code from the folders that this process has used, to serve as another's
    NUMBA_CACHE_DIR. numba reads no cache that it cannot write to."""
    for name, folder in _cache_folders.items():
        (destination / name).mkdir()
        for file in folder.glob("*.nb[ic]"):
            shutil.copyfile(file, destination / name / file.name)


def _announce(title: str) -> None:
    if title:
        notify(f"Compiling {title}. This takes some seconds, and happens once.")


@contextlib.contextmanager
def _cached(dispatcher: Any, title: str) -> Iterator[None]:
    """Give the dispatcher a cache, which one process at a time may use. So a notebook waits for
    the compiling that `rlnotes lab` began, and does not start it again."""
    from filelock import FileLock, Timeout

    with contextlib.ExitStack() as held:
        try:
            cache = dispatcher._cache = _Cache(dispatcher.py_func)
        except (RuntimeError, OSError):  # no folder can be written, so every process compiles
            _announce(title)
        else:
            lock = FileLock(Path(cache.cache_path) / f"{dispatcher.py_func.__qualname__}.lock")
            cache.title = title
            with contextlib.suppress(OSError, NotImplementedError):
                try:
                    held.enter_context(lock.acquire(timeout=1.5))
                except Timeout:
                    _announce(title)
                    cache.title = ""
                    held.enter_context(lock.acquire(timeout=_LOCK_SECONDS))
        yield


class _GiveUp(event.Listener):  # type: ignore[misc]
    """Ends the thread that is compiling, at the start of its next pass."""

    def on_start(self, step: Any) -> None:
        raise SystemExit

    def on_end(self, step: Any) -> None:
        pass


@atexit.register
def _stop_compiling() -> None:
    """End any compiling that an interrupt left running: Python crashes if it exits meanwhile."""
    with event.install_listener("numba:run_pass", _GiveUp()), global_compiler_lock:
        pass
