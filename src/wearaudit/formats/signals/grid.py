"""Readings with times of their own, brought onto an even grid."""

from collections.abc import Sequence

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import UNITS, Signal
from wearaudit.data.study import DAY, MINUTE

LONG_GAP = 5 * MINUTE  # A longer gap ends a recording.
BEAT_RATE = 4.0  # Hz, the usual rate for resampled beat intervals
# Readings up to this many steps apart are neighbours with jitter; further apart, samples are missing.
_NEIGHBOURS = 1.75
_LONG_STEP = 4  # times the usual one: more than jitter explains
_IN_PACKETS = 0.02  # of the steps are waits where samples come in packets of up to fifty
_SLOWEST_ROUND_RATE = 0.75  # Hz; a slower rate would be rounded by a third or more
_SPARSEST = (
    1_000  # places on the grid for each sample; beyond that a stamp is wrong, and would fill the memory
)
_BEAT_ROUNDING = 0.02  # seconds, just over the E4's tick of 1/64
_LONGEST_BEAT = 10.0  # seconds
_LONGEST_RECORDING = 30 * DAY
_FURTHEST_STAMP = 360 * DAY  # from the middle one; no battery lasts so long
_MOST_SAMPLES = 2**29
# Stamps this many samples apart show the drift, but hardly the jitter.
_ANCHOR = 4_096
_CHUNK = 2**16  # samples, few enough to stay in the processor's cache


def spread(time: Floats) -> Floats:
    """Sorted times, with the rows that share a coarse stamp spaced evenly until the next."""
    stamps, first, counts = np.unique(time, return_index=True, return_counts=True)
    if len(stamps) < 2:
        return time
    tick, full = np.median(np.diff(stamps)), np.median(counts)
    rank = np.arange(len(time)) - np.repeat(first, counts)
    slots = counts.astype(float)
    # The first and last stamps are only partly filled: from their middle on, and up to it.
    slots[[0, -1]] = np.maximum(counts[[0, -1]], full)
    rank[: counts[0]] += int(slots[0] - counts[0])
    room = np.minimum(np.append(np.diff(stamps), tick), tick)
    spaced = time + rank * np.repeat(room / slots, counts)
    # Where rounding alone explains the stamps, the samples were even all along.
    even = np.linspace(spaced[0], spaced[-1], len(time))
    return even if np.abs(even - spaced).max() <= min(2 * tick, 4 * (even[1] - even[0])) else spaced


def measure_rate(time: Floats) -> float:
    """Samples a second, from increasing times. Gaps play no part, and jitter averages out."""
    steps = np.diff(time)
    usual = np.median(steps)
    # Packets of samples arrive in bursts, where the usual step says nothing of the rate.
    waits = steps > _LONG_STEP * usual
    if waits.mean() > _IN_PACKETS and steps[waits].sum() > steps[~waits].sum():
        kept = steps[steps < _NEIGHBOURS * np.median(steps[waits])]
    else:
        kept = steps[steps < _NEIGHBOURS * usual]
        # Where jitter is as large as a step, the long steps balance the short ones and are no gaps.
        if _has_wide_jitter(steps / usual):
            kept = steps[steps < _LONG_STEP * usual]
    rate = len(kept) / kept.sum()
    return _rounded_rate(rate, kept.sum(), decimals=0)


def _has_wide_jitter(steps: Floats) -> bool:
    """Whether over one step in a hundred is very short. They are in units of the usual one."""
    return bool(np.mean(steps < 1 / _LONG_STEP) > 0.01)


def _rounded_rate(rate: float, seconds: float, decimals: int) -> float:
    """Rounded stamps leave a round rate slightly off. Take it if that moves the end by under half a sample."""
    rounded = round(rate, decimals)
    is_near = abs(rounded - rate) * seconds < 0.5
    return float(rounded if is_near and rate > _SLOWEST_ROUND_RATE else rate)


def resample(time: Floats, values: Floats, unit: str) -> Signal | None:
    """Samples x axes at increasing times to a signal, NaN in its gaps. None if there is too little."""
    present = ~np.isnan(values).all(axis=1)
    time, values = time[present], values[present]
    if len(time) < 2:
        return None
    start, time = float(time[0]), time - time[0]
    rate = measure_rate(time)
    place = time * rate
    length = round(place[-1]) + 1
    if length > _SPARSEST * len(time):
        return None
    nearest = np.rint(place)
    even = np.full((length, values.shape[1]), np.nan, dtype=np.float32)
    if np.abs(place - nearest).max() < 0.1 and np.all(np.diff(nearest) > 0):
        even[nearest.astype(np.intp)] = values
    else:
        ticks, steps = np.arange(length), np.diff(place)
        before = np.clip(np.searchsorted(place, ticks, side="right") - 1, 0, len(steps) - 1)
        near = np.minimum(ticks - place[before], place[before + 1] - ticks) < 0.5
        reach = _NEIGHBOURS * (np.quantile(steps, 0.99) if _has_wide_jitter(steps) else 1)
        known = (steps[before] < reach) | near
        for axis in range(values.shape[1]):
            even[known, axis] = np.interp(ticks[known], place, values[:, axis])
    return Signal(even[:, 0] if even.shape[1] == 1 else even, rate, start, unit)


def follow(time: Floats, values: Floats, unit: str) -> Signal | None:
    """A device's even samples as a signal, NaN in its gaps. None if there are too few, or too far apart.

    Devices stamp blocks of samples by a clock that drifts against the sampling. No value is interpolated: one is
    repeated or skipped where the drift adds up to a sample.
    """
    if len(time) < 2:
        return None
    steps = np.diff(time)
    if not (steps.min() > 0 and time[-1] - time[0] < _FURTHEST_STAMP):
        # A damaged stamp must not hide all that follows it.
        keep = np.abs(time - np.median(time[:: len(time) // 1_000 + 1])) < _FURTHEST_STAMP
        keep[1:] &= time[1:] > np.maximum.accumulate(np.where(keep, time, -np.inf))[:-1]
        time, values = time[keep], values[keep]
        if len(time) < 2:
            return None
        steps = np.diff(time)
    gaps = np.flatnonzero(
        steps > max(0.5, _NEIGHBOURS * float(np.median(steps[:: len(steps) // 10_000 + 1])))
    )
    covered = time[-1] - time[0] - steps[gaps].sum()
    rate = float((len(steps) - len(gaps)) / covered)
    rate = _rounded_rate(rate, covered, decimals=1)
    length = round((time[-1] - time[0]) * rate) + 1
    if length > min(_SPARSEST * len(time), _MOST_SAMPLES):
        return None
    even = np.full((length, *values.shape[1:]), np.nan, dtype=np.float32)
    for first, last in zip(np.append(0, gaps + 1), np.append(gaps, len(time) - 1), strict=True):
        anchors = np.unique(np.append(np.arange(first, last, _ANCHOR), last))
        places = np.rint((time[anchors] - time[0]) * rate)
        start, stop = int(places[0]), int(places[-1]) + 1
        if np.array_equal(places - start, anchors - first):
            even[start:stop] = values[first : last + 1]
            continue
        for begin in range(start, stop, _CHUNK):
            end = min(begin + _CHUNK, stop)
            nearest = np.rint(np.interp(np.arange(begin, end), places, anchors)).astype(np.intp)
            even[begin:end] = values.take(nearest, axis=0)
    return Signal(even, rate, float(time[0]), unit)


def join(pieces: Sequence[Signal]) -> Signal | None:
    """One channel's consecutive pieces, each with its own start and measured rate, as one signal."""
    if len(pieces) == 1:
        return pieces[0]
    time = np.concatenate([piece.start + np.arange(len(piece.values)) / piece.rate for piece in pieces])
    return follow(time, np.concatenate([piece.values for piece in pieces]), pieces[0].unit)


def hold_intervals(ends: Floats, intervals: Floats, beside: Sequence[Signal]) -> Signal | None:
    """Each interval's length from the beat that opens it to the one at `ends`, and NaN between.

    Beats outside the span of the signals `beside` them are dropped.
    """
    good = np.isfinite(ends) & (intervals > 0) & (intervals < _LONGEST_BEAT)
    if not good.any():
        return None
    first = min((signal.start for signal in beside), default=float((ends - intervals)[good].min()))
    last = max((signal.start + signal.seconds for signal in beside), default=first + _LONGEST_RECORDING)
    good &= (ends > first) & (ends - intervals < last)
    if not good.any():
        return None
    order = np.argsort(ends[good], kind="stable")
    ends, intervals = ends[good][order] - first, intervals[good][order]
    ticks = np.arange(int(np.ceil(ends[-1] * BEAT_RATE))) / BEAT_RATE
    beat = np.searchsorted(ends, ticks, side="right")
    opens = ends - intervals
    # Devices round times and intervals separately, which must not open a hole between neighbours.
    joined = np.abs(opens[1:] - ends[:-1]) < _BEAT_ROUNDING
    opens[1:][joined] = ends[:-1][joined]
    values = np.where(ticks >= opens[beat], intervals[beat], np.nan)
    return Signal(
        values.astype(np.float32), BEAT_RATE, first, UNITS["ibi"], np.column_stack([ends, intervals])
    )
