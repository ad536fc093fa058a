"""Readings with times of their own, brought onto an even grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Bools, Floats, median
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
CHUNK = 2**16  # samples, few enough to stay in the processor's cache


def spread(time: Floats) -> Floats:
    """Sorted times, with the rows that share a coarse stamp spaced evenly until the next."""
    if len(time) < 2 or time[0] == time[-1]:
        return time
    steps = np.diff(time)
    if steps.all():
        tick, spaced = float(np.median(steps)), time
    else:
        tick = float(np.median(steps[steps > 0]))
        spaced = _shared_out(time, np.append(0, np.flatnonzero(steps) + 1), tick)
    # Where rounding alone explains the stamps, the samples were even all along.
    even = np.linspace(spaced[0], spaced[-1], len(time))
    return even if np.abs(even - spaced).max() <= min(2 * tick, 4 * (even[1] - even[0])) else spaced


def _shared_out(time: Floats, first: NDArray[np.intp], tick: float) -> Floats:
    """Times within a tick of each stamp. `first` are the rows at which the stamp changes."""
    counts = np.diff(first, append=len(time))
    rank = np.arange(len(time)) - np.repeat(first, counts)
    slots = counts.astype(float)
    # The first and last stamps are only partly filled: from their middle on, and up to it.
    slots[[0, -1]] = np.maximum(counts[[0, -1]], np.median(counts))
    rank[: counts[0]] += int(slots[0] - counts[0])
    room = np.minimum(np.append(np.diff(time[first]), tick), tick)
    return time + rank * np.repeat(room / slots, counts)


def measure_rate(time: Floats) -> float:
    """Samples a second, from increasing times. Gaps play no part, and jitter averages out."""
    steps = np.diff(time)
    usual = median(steps)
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
    if (missing := np.isnan(values)).any():
        present = ~missing.all(axis=1)
        time, values = time[present], values.compress(present, axis=0)
    if len(time) < 2:
        return None
    start, time = float(time[0]), time - time[0]
    rate = measure_rate(time)
    place = time * rate
    length = round(place[-1]) + 1
    if length > _SPARSEST * len(time):
        return None
    nearest = np.rint(place)
    is_on_grid = np.abs(place - nearest).max() < 0.1 and np.all(nearest[1:] > nearest[:-1])
    if is_on_grid and length == len(values):
        even = values.astype(np.float32)
    elif is_on_grid:
        even = np.full((length, values.shape[1]), np.nan, dtype=np.float32)
        even[nearest.astype(np.intp)] = values
    else:
        even = np.empty((length, values.shape[1]), dtype=np.float32)
        _interpolate(place, values, even)
    return Signal(even[:, 0] if even.shape[1] == 1 else even, rate, start, unit)


def _interpolate(place: Floats, values: Floats, even: Floats) -> None:
    """Fill the rows of `even` that lie near a sample's `place`, or between neighbouring ones."""
    steps = np.diff(place)
    reach = _NEIGHBOURS * (np.quantile(steps, 0.99) if _has_wide_jitter(steps) else 1)
    for begin in range(0, len(even), CHUNK):
        chunk = even[begin : begin + CHUNK]
        ticks = np.arange(begin, begin + len(chunk), dtype=float)
        # From the sample before the first tick to the one after the last.
        first, last = np.searchsorted(place, ticks[[0, -1]], side="right")
        around = slice(first - 1, last + 1)
        for axis in range(values.shape[1]):
            chunk[:, axis] = np.interp(ticks, place[around], values[around, axis])
        if np.any(steps[around] >= reach):
            before = np.minimum(np.searchsorted(place, ticks, side="right") - 1, len(steps) - 1)
            near = np.minimum(ticks - place[before], place[before + 1] - ticks) < 0.5
            chunk[(steps[before] >= reach) & ~near] = np.nan


def follow(time: Floats, values: Floats, unit: str) -> Signal | None:
    """A device's even samples as a signal, NaN in its gaps. None if there are too few, or too far apart.

    Devices stamp blocks of samples by a clock that drifts against the sampling. No value is interpolated: one is
    repeated or skipped where the drift adds up to a sample.
    """
    return next(iter(follow_together(time, [(values, unit)])), None)


def follow_together(time: Floats, channels: Sequence[tuple[Floats, str]]) -> list[Signal]:
    """What `follow` gives for each of several values and units that share their times, or else nothing."""
    sound = sound_stamps(time)
    if not sound.all():
        time, channels = time[sound], [(values[sound], unit) for values, unit in channels]
    if len(time) < 2:
        return []
    gaps = _gaps(time)
    covered = time[-1] - time[0] - (time[gaps + 1] - time[gaps]).sum()
    rate = _rounded_rate(float((len(time) - 1 - len(gaps)) / covered), covered, decimals=1)
    length = round((time[-1] - time[0]) * rate) + 1
    if not fits_in_memory(length, len(time)):
        return []
    ends = zip(np.append(0, gaps + 1), np.append(gaps, len(time) - 1), strict=True)
    runs = [_run(time, first, last, rate) for first, last in ends]
    evens = _laid_out([values for values, _ in channels], runs, length)
    return [Signal(even, rate, float(time[0]), unit) for even, (_, unit) in zip(evens, channels, strict=True)]


def sound_stamps(time: Floats) -> Bools:
    """Which times are near the rest and later than those before. A damaged one must not hide all that follow it."""
    if len(time) < 2 or (np.all(time[1:] > time[:-1]) and time[-1] - time[0] < _FURTHEST_STAMP):
        return np.ones(len(time), dtype=bool)
    sound: Bools = np.abs(time - np.median(time[:: len(time) // 1_000 + 1])) < _FURTHEST_STAMP
    sound[1:] &= time[1:] > np.maximum.accumulate(np.where(sound, time, -np.inf))[:-1]
    return sound


def fits_in_memory(places: int, samples: int) -> bool:
    return places <= min(_SPARSEST * samples, _MOST_SAMPLES)


def _gaps(time: Floats) -> NDArray[np.intp]:
    """The samples after which some are missing."""
    stride = (len(time) - 1) // 10_000 + 1
    usual = float(np.median(time[1::stride] - time[:-1:stride]))
    longest = max(0.5, _NEIGHBOURS * usual)
    firsts = range(0, len(time) - 1, CHUNK)
    return np.concatenate([i + np.flatnonzero(np.diff(time[i : i + CHUNK + 1]) > longest) for i in firsts])


@dataclass(frozen=True)
class _Run:
    """Samples without a gap: the numbers of a few of them, with the first and last, and their places on the grid."""

    anchors: NDArray[np.intp]
    places: Floats

    @property
    def drifts(self) -> bool:
        return not np.array_equal(self.places - self.places[0], self.anchors - self.anchors[0])


def _run(time: Floats, first: int, last: int, rate: float) -> _Run:
    anchors = np.append(np.arange(first, last, _ANCHOR), last)
    return _Run(anchors, np.rint((time[anchors] - time[0]) * rate))


def _laid_out(channels: Sequence[Floats], runs: Sequence[_Run], length: int) -> list[Floats]:
    """Each channel's values on a grid of this length."""
    if len(runs) == 1 and not runs[0].drifts:
        return [np.require(values, np.float32, ["C", "W"]) for values in channels]
    evens: list[Floats] = [np.full((length, *v.shape[1:]), np.nan, dtype=np.float32) for v in channels]
    for run in runs:
        start, stop = int(run.places[0]), int(run.places[-1]) + 1
        if not run.drifts:
            for even, values in zip(evens, channels, strict=True):
                even[start:stop] = values[run.anchors[0] : run.anchors[-1] + 1]
            continue
        for begin in range(start, stop, CHUNK):
            end = min(begin + CHUNK, stop)
            nearest = np.rint(np.interp(np.arange(begin, end), run.places, run.anchors)).astype(np.intp)
            for even, values in zip(evens, channels, strict=True):
                even[begin:end] = values.take(nearest, axis=0)
    return evens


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
