"""Ways to divide each person's samples into a release and what the attacker knows.

A person with too few samples to divide goes whole into the release: still a candidate, but no target.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Bools, Ints
from wearaudit.data.samples import Samples, Split, group_starts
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
    position = samples.shuffled_position(np.random.default_rng(seed))
    return _split("random", samples, position >= samples.counts.repeat(samples.counts) // 2)


def recording_halves(episodes: Samples, gap: int) -> Split:
    """Release the first half of each recording. The rest is known, after `gap` episodes or a tenth of it."""
    first, stop = _recording_bounds(episodes)
    place = np.arange(len(episodes)) - first
    count = stop - first
    released = place < count // 2
    known = place >= count // 2 + np.minimum(gap, count // 10)
    return _split("halves", episodes, known, released)


def recording_days(episodes: Samples) -> Split:
    """Release the first half of each person's calendar days, so that nothing known is from the same sitting."""
    person = episodes.person
    first_row, stop_row = _recording_bounds(episodes)
    start, end = episodes.time[first_row], episodes.time[stop_row - 1]
    # A short recording that runs past midnight is still one day's.
    date = np.where(end - start < DAY // 2, start, episodes.time) // DAY
    days, day = np.unique(np.column_stack([person, date]), axis=0, return_inverse=True)
    first_day = np.searchsorted(days[:, 0], person, "left")
    day_count = np.searchsorted(days[:, 0], person, "right") - first_day
    released = day - first_day < np.maximum(day_count // 2, 1)
    last = np.maximum.reduceat(np.where(released, episodes.time, episodes.time.min()), episodes.bounds[:-1])
    return _split("days", episodes, episodes.time > last[person] + NIGHT, released)


def sessions(episodes: Samples, released: Bools, known: Bools) -> Split:
    """Release some recordings and know others. Some people may then have nothing released."""
    recording = _recording(episodes)
    return Split("days", episodes.take(released[recording]), episodes.take(known[recording]))


def _recording(episodes: Samples) -> Ints:
    return episodes.person if episodes.recording is None else episodes.recording


def _recording_bounds(episodes: Samples) -> tuple[Ints, Ints]:
    """For each episode, the first row of its recording and the row after the last."""
    recording = _recording(episodes)
    return np.searchsorted(recording, recording, "left"), np.searchsorted(recording, recording, "right")


def _split(name: str, samples: Samples, known: Bools, released: Bools | None = None) -> Split:
    released = ~known if released is None else released
    released_counts = np.bincount(samples.person[released], minlength=samples.people)
    unreleased = np.repeat(released_counts == 0, samples.counts)
    return Split(name, samples.take(released | unreleased), samples.take(known & ~unreleased))


def by_day(rows: Samples, divide: Callable[[Samples], Split]) -> Split:
    """Apply a split to the days of finer `rows`, so that each day stays whole."""
    starts = group_starts(rows.person, rows.time // DAY)
    numbered = replace(rows.take(starts), values=np.arange(starts.sum(), dtype=float)[:, None])
    split = divide(numbered)
    known_days = split.known.values[:, 0].astype(int)
    return _split(split.name, rows, np.isin(np.cumsum(starts) - 1, known_days))
