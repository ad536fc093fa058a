"""Ways to divide each person's samples into a release and what the attacker knows.

A person with too few samples to divide goes whole into the release: still a candidate, but no target.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Bools, Ints
from wearaudit.data.samples import Samples, Split
from wearaudit.data.study import DAY, HOUR

NIGHT = 6 * HOUR  # the least time between what is released and what is known from another day


def halves(samples: Samples) -> Split:
    """Release each person's first floor(n/2) samples."""
    return _split("halves", samples, samples.position >= samples.counts.repeat(samples.counts) // 2)


def holdout(samples: Samples, last: int) -> Split:
    """Release all but each person's `last` samples."""
    return _split("holdout", samples, samples.position >= samples.counts.repeat(samples.counts) - last)


def random(samples: Samples, seed: int) -> Split:
    """Release a random floor(n/2) of each person's samples."""
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(samples)), samples.person))
    return _split("random", samples, samples.position[shuffled] >= samples.counts.repeat(samples.counts) // 2)


def recording_halves(episodes: Samples, gap: int) -> Split:
    """Release the first half of each recording. The rest is known, after `gap` episodes or a tenth of it."""
    recording = _recording(episodes)
    first, stop = (
        np.searchsorted(recording, recording, "left"),
        np.searchsorted(recording, recording, "right"),
    )
    place, count = np.arange(len(episodes)) - first, stop - first
    return _split("halves", episodes, place >= count // 2 + np.minimum(gap, count // 10), place < count // 2)


def recording_days(episodes: Samples) -> Split:
    """Release the first half of each person's calendar days, so that nothing known is from the same sitting."""
    recording, person = _recording(episodes), episodes.person
    start = episodes.time[np.searchsorted(recording, recording, "left")]
    end = episodes.time[np.searchsorted(recording, recording, "right") - 1]
    # A short recording that runs past midnight is still one day's.
    date = np.where(end - start < DAY // 2, start, episodes.time) // DAY
    days, day = np.unique(np.column_stack([person, date]), axis=0, return_inverse=True)
    first, stop = np.searchsorted(days[:, 0], person, "left"), np.searchsorted(days[:, 0], person, "right")
    released = day - first < np.maximum((stop - first) // 2, 1)
    last = np.maximum.reduceat(np.where(released, episodes.time, episodes.time.min()), episodes.bounds[:-1])
    return _split("days", episodes, episodes.time > last[person] + NIGHT, released)


def sessions(episodes: Samples, released: Bools, known: Bools) -> Split:
    """Release some recordings and know others. Some people may then have nothing released."""
    recording = _recording(episodes)
    return Split("days", episodes.take(released[recording]), episodes.take(known[recording]))


def _recording(episodes: Samples) -> Ints:
    return episodes.person if episodes.recording is None else episodes.recording


def _split(name: str, samples: Samples, known: Bools, released: Bools | None = None) -> Split:
    released = ~known if released is None else released
    unreleased = np.repeat(
        np.bincount(samples.person[released], minlength=samples.people) == 0, samples.counts
    )
    return Split(name, samples.take(released | unreleased), samples.take(known & ~unreleased))


def by_day(rows: Samples, divide: Callable[[Samples], Split]) -> Split:
    """Apply a split to the days of finer `rows`, so that each day stays whole."""
    starts = (np.diff(rows.time // DAY, prepend=0) != 0) | (np.diff(rows.person, prepend=-1) != 0)
    numbered = replace(rows.take(starts), values=np.arange(starts.sum(), dtype=float)[:, None])
    split = divide(numbered)
    return _split(split.name, rows, np.isin(np.cumsum(starts) - 1, split.known.values[:, 0].astype(int)))
