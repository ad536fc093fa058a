"""Samples that were decoded to check a file wait for their first use, within a fixed amount of memory."""

import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from wearaudit.data.recording import Signal

# For all studies of a process together: about what the imported libraries take, so that the memory of a large
# study still follows its longest recording. What finds no room is decoded again.
MOST_BYTES = 256 * 2**20

Loaded = TypeVar("Loaded")
_Stamp = tuple[int, int] | None

_used = 0
# The garbage collector may give room back in a thread that is just taking some.
_lock = threading.RLock()


def has_room(size: int) -> bool:
    return _used + size <= MOST_BYTES


def size_of(signals: Iterable[Signal]) -> int:
    return sum(signal.values.nbytes for signal in signals)


def until_loaded(
    loaded: Loaded, size: int, load: Callable[[], Loaded], files: Sequence[Path]
) -> Callable[[], Loaded]:
    """A function like `load`, whose first call is answered with `loaded` if there is room for its `size` bytes."""
    with _lock:
        return _Kept(loaded, size, load, files) if has_room(size) else load


class _Kept(Generic[Loaded]):
    def __init__(self, loaded: Loaded, size: int, load: Callable[[], Loaded], files: Sequence[Path]) -> None:
        self._load = load
        self._stamps = {file: _stamp(file) for file in files}
        _use(size)
        # This runs only once: when it is first called, or else when the study is dropped.
        self._take = weakref.finalize(self, _give_up, loaded, size)

    def __call__(self) -> Loaded:
        loaded = self._take()
        if loaded is not None and all(_stamp(file) == stamp for file, stamp in self._stamps.items()):
            return loaded
        return self._load()

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent no samples, and reads the files itself."""
        return partial, (self._load,)


def _use(size: int) -> None:
    global _used
    with _lock:
        _used += size


def _give_up(loaded: Loaded, size: int) -> Loaded:
    _use(-size)
    return loaded


def _stamp(path: Path) -> _Stamp:
    """The size and time of change of a file, or of the zip in which it lies. None if it is gone."""
    file = path if path.is_file() else next(filter(Path.is_file, path.parents), None)
    if file is None:
        return None
    status = file.stat()
    return status.st_size, status.st_mtime_ns
