"""Where parallel work is handed out: to threads, or to a Dask cluster."""

import os
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from wearaudit.data.errors import InputError
from wearaudit.data.threads import one_blas_thread, return_freed_memory

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

PATIENCE = 10  # seconds, for a scheduler to answer
LONG = 5  # seconds of tasks, after which returning their memory costs next to nothing
MOST_JOBS = 8  # by default: each thread holds a task's arrays, so memory grows with them

Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all


class DaskClient(Protocol):
    """A `distributed.Client`, which need not be installed."""

    @property
    def scheduler_info(self) -> object: ...


@dataclass(frozen=True)
class Cluster:
    client: Any

    def __reduce__(self) -> tuple[type, tuple[int]]:
        """On a worker, a task's own tasks run there, one at a time."""
        return int, (1,)


Workers = int | Cluster  # a number of threads, or a cluster

# The running command's threads and progress. A new thread starts from the default, so tasks never multiply them.
_local: ContextVar[tuple[int, Progress | None]] = ContextVar("local", default=(1, None))


def default_jobs() -> int:
    """One thread for each core, up to `MOST_JOBS`."""
    return min(os.cpu_count() or 1, MOST_JOBS)


def local_threads(jobs: Workers) -> int:
    """For work that is not to be sent to a cluster."""
    return jobs if isinstance(jobs, int) else 1


@contextmanager
def _using(jobs: Workers, progress: Progress | None) -> Iterator[None]:
    token = _local.set((local_threads(jobs), progress))
    try:
        with one_blas_thread():  # as within tasks
            yield
    finally:
        _local.reset(token)


@contextmanager
def connected(
    scheduler: str | DaskClient | None, jobs: Workers, progress: Progress | None = None
) -> Iterator[Workers]:
    """The cluster at an address or of a `distributed.Client`; without either, `jobs`."""
    if not isinstance(scheduler, str):
        with _using(jobs, progress):
            yield jobs if scheduler is None else Cluster(scheduler)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In a clone of wearaudit, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from error
    with client, _using(jobs, progress):
        yield Cluster(client)


@contextmanager
def step(label: str, progress: Progress | None) -> Iterator[None]:
    """Report a piece of work that has no parts to count."""
    if progress:
        progress(label, 0, 1)
    yield
    if progress:
        progress(label, 1, 1)


def run_tasks(
    label: str, tasks: Mapping[K, Callable[[], T]], jobs: Workers, progress: Progress | None
) -> dict[K, T | Exception]:
    """Each task's result or the error that it raised, in the order given: one failure loses nothing else.

    Matrix products stay on one thread, so that their rounding, and with it the audit, is the same for any `jobs`.
    """
    results: dict[K, T | Exception] = {}
    if progress and tasks:
        progress(label, 0, len(tasks))
    finishing = _on_cluster(tasks, jobs.client) if isinstance(jobs, Cluster) else _on_threads(tasks, jobs)
    start = time.monotonic()
    with closing(finishing):
        for key, result in finishing:
            results[key] = result
            if progress:
                progress(label, len(results), len(tasks))
    if time.monotonic() - start > LONG:
        return_freed_memory()
    return {key: results[key] for key in tasks}


def run_all(
    label: str, tasks: Sequence[Callable[[], T]], jobs: Workers, progress: Progress | None
) -> list[T]:
    """As `run_tasks`, for work of which no part may be missing: the first error is raised."""
    results = []
    for result in run_tasks(label, dict(enumerate(tasks)), jobs, progress).values():
        if isinstance(result, Exception):
            raise result
        results.append(result)
    return results


def run_locally(tasks: Sequence[Callable[[], T]], label: str = "", *, in_turn: bool = False) -> list[T]:
    """As `run_all`, on this machine, for code that is passed no options. With a `label`, several show progress.

    Tasks that each hold much memory run `in_turn`, and may share out their own work.
    """
    threads, progress = _local.get()
    if len(tasks) < 2:
        return [task() for task in tasks]
    return run_all(label, tasks, 1 if in_turn else threads, progress if label else None)


def _attempt(function: Callable[..., T], *arguments: Any) -> T | Exception:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _on_threads(
    tasks: Mapping[K, Callable[[], T]], jobs: int
) -> Generator[tuple[K, T | Exception], None, None]:
    with one_blas_thread():
        if jobs == 1:
            yield from ((key, _attempt(task)) for key, task in tasks.items())
            return
        pool = ThreadPoolExecutor(jobs)
        try:
            futures = {pool.submit(_attempt, task): key for key, task in tasks.items()}
            yield from ((futures[future], future.result()) for future in as_completed(futures))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _on_worker(function: Callable[..., T], *arguments: Any) -> T | Exception:
    with one_blas_thread():
        return _attempt(function, *arguments)


def _on_cluster(
    tasks: Mapping[K, Callable[[], T]], client: Any
) -> Generator[tuple[K, T | Exception], None, None]:
    import cloudpickle
    from distributed import as_completed as as_finished

    sent: dict[int, Any] = {}

    def send(value: Any) -> Any:
        """Once, however many tasks share it. As a task and not scattered, so that it outlives a lost worker."""
        if id(value) not in sent:
            sent[id(value)] = value, client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)
        return sent[id(value)][1]

    futures = {}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            for key, task in tasks.items():
                parts = (
                    (task.func, *task.args) if isinstance(task, partial) and not task.keywords else (task,)
                )
                futures[client.submit(_on_worker, *map(send, parts), pure=False)] = key
        yield from (
            (futures[future], _attempt(future.result)) for future in as_finished(futures, loop=client.loop)
        )
    finally:
        client.cancel(list(futures))
