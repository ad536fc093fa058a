"""What threads need: not to import a library or share a matrix product at once, and to be cleaned up after."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

_lock = threading.Lock()
_limit = ExitStack()  # holds the limit on BLAS while any thread needs it
_users = 0
_importing = threading.RLock()


def import_lock() -> AbstractContextManager[bool]:
    """Hold this around every import inside a function that a task may run.

    Python locks each module apart. Two threads that enter one package by different modules, as with
    `sklearn.svm` and `sklearn.ensemble`, can therefore each meet the other's half-loaded.
    """
    return _importing


def return_freed_memory() -> None:
    """The GNU C library keeps what each thread has freed for that thread alone: gigabytes, after a biobank's tasks."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Matrix products on one thread, since their rounding depends on how many share them.

    The setting belongs to the whole process, so only the last thread to leave puts it back.
    """
    global _users
    with import_lock():
        # SciPy's own BLAS would otherwise escape the limit, and Numba would import it later without the lock.
        import scipy.linalg  # noqa: F401
        from threadpoolctl import threadpool_limits

    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
