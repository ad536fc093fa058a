"""Array aliases and helpers, and the one way that hot loops are compiled."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.threads import import_lock

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])


def slices(rows: int, step: int = 1 << 16) -> Iterator[slice]:
    """Few enough rows at a time for the workings on them to stay small."""
    return (slice(start, start + step) for start in range(0, rows, step))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The rows of several runs, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def spreads(values: Floats) -> Floats:
    """Each column's standard deviation; 0 for an empty one."""
    return np.array([np.std(kept) if len(kept := column[~np.isnan(column)]) else 0.0 for column in values.T])


def median(values: Floats, otherwise: float = np.nan) -> float:
    """Of `values` that hold no NaN. NumPy's takes several times as long on the few that a model often has."""
    ordered, count = np.sort(values), len(values)
    return float(ordered[count // 2] + ordered[(count - 1) // 2]) / 2 if count else otherwise


def compiled(function: F) -> F:
    """Compile with Numba on first call. The GIL is released, so threads share the cores.

    The code is cached beside the source, in the user's home or under NUMBA_CACHE_DIR. Where none can be written it
    is compiled in each run: Numba unpickles its cache, so a folder that other users share is no place for it.
    """
    # No "nnan" or "ninf": missing values are NaN, and bounds start at infinity.
    return _compile(function, {"contract", "reassoc", "arcp", "nsz"})


def compiled_exactly(function: F) -> F:
    """As `compiled`, but rounding each step as NumPy would: for training, in which any difference grows."""
    return _compile(function, False)


def _compile(function: F, fastmath: set[str] | bool) -> F:
    with import_lock():
        import numba

    # Nothing calls these from C, and the wrapper for that takes time to compile.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(fastmath=fastmath, **options)(function)
    with suppress(RuntimeError):  # Numba's way to say that it found no folder to write to
        if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            dispatcher.enable_caching()
    return cast(F, dispatcher)
