"""Stretches of a signal that are exact copies of earlier ones."""

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats, Ints, compiled

SHORTEST = 30.0  # seconds, for a copy and for its distance from the original
FEWEST_VALUES = 32  # a sensor that flickers between fewer levels can repeat itself by chance
_PROBED_STEPS = (
    100  # changes of value that are searched for echoes: more cost time, and seldom change a majority
)
_FIRST_COMPARISON = 256  # rows; each later one is twice as long
_CHANGES = 32  # in a fingerprint: each shifts its 64 bits by 2, so older ones drop out

Words = NDArray[np.uint32]


def find_repeats(values: Floats, rate: float) -> list[tuple[int, int]]:
    """The (first, stop) samples of each later copy in `values`, which is samples or samples x axes."""
    shortest = max(round(SHORTEST * rate), 1)
    if len(values) < 2 * shortest:
        return []
    floats = np.ascontiguousarray(values, np.result_type(values, np.float32)).reshape(len(values), -1)
    words = floats.view(np.uint32)  # as bits, a gap equals its own copy
    places, fingerprints = np.empty(len(words), np.int64), np.empty(len(words), np.uint64)
    count = _landmarks(words, places, fingerprints)
    order = np.argsort(fingerprints[:count], kind="stable")
    places, fingerprints = places[order], fingerprints[order]

    # Pairing each landmark with its nearest earlier match gives a steady oscillation a lag too short to count.
    lags = np.diff(places)
    matching = (fingerprints[1:] == fingerprints[:-1]) & (lags >= shortest)
    copies, done = [], 0
    for place, lag in sorted(zip(places[1:][matching].tolist(), lags[matching].tolist(), strict=True)):
        if place < done:
            continue
        low = max(lag, done)
        first = place - _shared(words[low:place][::-1], words[low - lag : place - lag][::-1])
        stop = place + _shared(words[place:], words[place - lag : -lag])
        if stop - first >= shortest:
            done = stop
            if _irregular(floats[first:stop].sum(axis=1), shortest // 2):
                copies.append((first, stop))
    return copies


def _irregular(values: Floats, reach: int) -> bool:
    """Whether a stretch is too rich to recur by itself, as coarse flicker and steady oscillations do."""
    if len(np.unique(values)) < FEWEST_VALUES:
        return False
    steps = np.flatnonzero(np.abs(np.diff(values[: len(values) - reach])) > 0)
    steps = steps[:: len(steps) // _PROBED_STEPS + 1, None]
    later = steps + np.arange(1, reach + 1)
    echoes = (values[later] == values[steps]) & (values[later + 1] == values[steps + 1])
    return bool(echoes.sum(axis=0).max(initial=0) <= len(steps) / 2)


def _shared(a: Words, b: Words) -> int:
    """How many leading rows are equal, at a cost in proportion to the answer."""
    done, step = 0, _FIRST_COMPARISON
    while done < len(a):
        differs = (a[done : done + step] != b[done : done + step]).any(axis=1)
        if differs.any():
            return done + int(differs.argmax())
        done, step = done + step, 2 * step
    return len(a)


@compiled
def _landmarks(words: Words, places: Ints, fingerprints: NDArray[np.uint64]) -> int:
    """Fingerprint the latest 32 changes of value, and keep one fingerprint in 16.

    The fingerprint itself decides which are kept, so a copy has the same landmarks as its original.
    """
    odd = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing
    rolling, previous = np.uint64(0), np.uint64(0)
    count, changes, since = 0, 0, 0
    for i in range(len(words)):
        key = np.uint64(0)
        for j in range(words.shape[1]):
            key = (key + np.uint64(words[i, j])) * odd
            key ^= key >> np.uint64(32)
        if key == previous:
            continue
        rolling = (rolling << np.uint64(2)) + (key + np.uint64(i - since)) * odd
        previous, since = key, i
        changes += 1
        if changes > _CHANGES and rolling >> np.uint64(60) == 0:
            places[count], fingerprints[count] = i, rolling
            count += 1
    return count
