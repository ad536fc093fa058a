"""From a photoplethysmogram (PPG) to the pulse wave, its beats and the heart rate.

Times are in seconds from the first sample. The PPG's unit and offset do not matter.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

from wearaudit.data.arrays import Floats
from wearaudit.data.threads import import_lock
from wearaudit.signals.beats import LONGEST_INTERVAL, SHORTEST_INTERVAL, locate_beats
from wearaudit.signals.stretches import check_windows, live_stretches, one_channel

LOWEST_RATE = 20.0
SHAPE_POINTS = 24

_BAND = (0.5, 8.0)
# The share of a beat that lies before its upstroke, so that a shape starts near the foot of the wave.
_LEAD = 0.2
# Shapes cut from noise correlate with their neighbours too, since all are aligned on an upstroke.
_CHANCE_CORRELATION = 0.5
# The least quality of the beats at an interval's ends, and of the nine around it.
_TRUSTED_BEAT, _TRUSTED_RUN = 0.3, 0.5
# As shares of the usual interval. A missed beat doubles one, and a false beat at least halves one.
_EARLIEST, _LATEST = 0.55, 1.55
_LEAST_COVER = 0.25


@dataclass(frozen=True)
class Pulse:
    """The pulse wave `bvp` at `rate` Hz, and one row for each whole beat in it.

    `beats` are the times of the upstrokes. `intervals` are seconds since the beat before: NaN across a gap, out of
    step with their neighbours, or next to a poor beat. `quality` runs from 0 (noise) to 1 (just like the beats
    around it). `shapes` (beats x 24) run from foot to foot, with mean 0 and standard deviation 1, and are never NaN.
    """

    bvp: Floats
    rate: float
    beats: Floats
    intervals: Floats
    quality: Floats
    shapes: Floats


def clean_pulse(ppg: Floats, rate: float) -> Floats:
    """The blood volume pulse: `ppg` from 0.5 to 8 Hz, without delay. NaN where `ppg` is missing or stuck."""
    ppg = one_channel(ppg, rate, name="PPG", lowest_rate=LOWEST_RATE)
    bvp = np.full(len(ppg), np.nan)
    for first, part in _stretches(ppg, rate):
        bvp[first : first + len(part)] = _filter_both_ways(part, float(rate))
    return bvp


def find_beats(bvp: Floats, rate: float) -> Floats:
    """The time of each beat in a cleaned pulse wave: the steepest point of its upstroke, between samples.

    Noise yields beats too. `analyse_pulse` says which to trust.
    """
    bvp = one_channel(bvp, rate, name="BVP", lowest_rate=LOWEST_RATE)
    found = [first + locate_beats(part, rate) for first, part in _stretches(bvp, rate)]
    return np.concatenate([np.empty(0), *found]) / rate


def analyse_pulse(ppg: Floats, rate: float) -> Pulse:
    """Clean `ppg`, find its beats and judge each one. A beat cut short by a gap or by either end is left out."""
    bvp = clean_pulse(ppg, rate)
    rows: list[tuple[Floats, ...]] = [(np.empty(0), np.empty(0), np.empty(0), np.empty((0, SHAPE_POINTS)))]
    for first, part in _stretches(bvp, rate):
        beats = locate_beats(part, rate) / rate
        if len(beats) >= 3:
            beats, intervals, quality, shapes = _describe(part, rate, beats)
            rows.append((beats + first / rate, intervals, quality, shapes))
    return Pulse(bvp, float(rate), *(np.concatenate(column) for column in zip(*rows, strict=True)))


def heart_rate(pulse: Pulse, starts: Floats, seconds: float) -> Floats:
    """Beats a minute in each window. NaN where trusted intervals cover under a quarter of it."""
    trusted = np.isfinite(pulse.intervals)
    count = _window_sums(pulse, trusted.astype(float), starts, seconds)
    covered = _window_sums(pulse, np.where(trusted, pulse.intervals, 0), starts, seconds)
    enough = covered >= _LEAST_COVER * seconds
    return np.divide(60 * count, covered, out=np.full(len(count), np.nan), where=enough)


def pulse_quality(pulse: Pulse, starts: Floats, seconds: float) -> Floats:
    """The mean quality over each window, from 0 to 1. Time without trusted intervals counts as 0."""
    good_time = np.nan_to_num(pulse.quality * pulse.intervals)
    return np.clip(_window_sums(pulse, good_time, starts, seconds) / seconds, 0, 1)


@lru_cache(maxsize=16)
def _band_pass(rate: float) -> Floats:
    with import_lock():  # slow to import, and a study of tables never needs it
        from scipy.signal import butter

    return butter(2, _BAND, "bandpass", fs=rate, output="sos")


def _filter_both_ways(ppg: Floats, rate: float) -> Floats:
    """Like SciPy's sosfiltfilt, without solving for the initial state again in every stretch."""
    with import_lock():
        from scipy.signal import sosfilt

    pad = int(1.5 * rate)
    wave = np.concatenate([ppg[pad:0:-1], ppg, ppg[-2 : -pad - 2 : -1]])
    for _ in range(2):
        # The filter passes no constant, so taking the first value away starts it at rest.
        wave -= wave[0]
        wave = sosfilt(_band_pass(rate), wave)[::-1]
    return wave[pad:-pad]


def _stretches(values: Floats, rate: float) -> list[tuple[int, Floats]]:
    return live_stretches(values, bridge=0.08 * rate, flat=1.5 * rate, shortest=2 * rate)


def _describe(bvp: Floats, rate: float, beats: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The whole beats of one stretch, with their intervals, quality and shapes."""
    steps = np.diff(beats)
    # An early beat and the pause after it average out, so take the median over pairs.
    usual = np.pad(ndimage.median_filter((steps[1:] + steps[:-1]) / 2, 15), 1, mode="edge")
    # The usual period frames a beat, not its own interval, which the next beat's errors would distort.
    places = rate * (beats[:, None] + usual[:, None] * (np.arange(SHAPE_POINTS) / SHAPE_POINTS - _LEAD))
    whole = (places[:, 0] >= 0) & (places[:, -1] <= len(bvp) - 1)
    shapes = _standardise(ndimage.map_coordinates(bvp, places[None, whole], order=1))
    beats, usual = beats[whole], usual[whole]

    # Where every second or third beat is early, a beat resembles only its like. The handicap offsets the better
    # odds that three tries give to noise.
    patterned = np.maximum(_resemblance(shapes, 2), _resemblance(shapes, 3)) - 0.1
    correlation = np.maximum(_resemblance(shapes, 1), patterned)
    quality = np.clip((correlation - _CHANCE_CORRELATION) / (1 - _CHANCE_CORRELATION), 0, 1)
    return beats, _trusted_intervals(beats, usual, quality), quality, shapes


def _resemblance(shapes: Floats, stride: int) -> Floats:
    """Each shape's correlation with the sum of four on either side, `stride` beats apart."""
    others = np.zeros_like(shapes)
    for lag in range(stride, 5 * stride, stride):
        others[lag:] += shapes[:-lag]
        others[:-lag] += shapes[lag:]
    norms = np.sqrt(SHAPE_POINTS * np.einsum("ij,ij->i", others, others))
    return np.einsum("ij,ij->i", shapes, others) / np.where(norms > 0, norms, 1)


def _trusted_intervals(beats: Floats, usual: Floats, quality: Floats) -> Floats:
    intervals = np.diff(beats, prepend=np.nan)
    around = ndimage.uniform_filter1d(quality, 9)
    trusted = (np.minimum(quality, np.roll(quality, 1)) >= _TRUSTED_BEAT) & (around >= _TRUSTED_RUN)
    trusted &= (intervals >= SHORTEST_INTERVAL) & (intervals <= LONGEST_INTERVAL)
    trusted &= (intervals > _EARLIEST * usual) & (intervals < _LATEST * usual)
    return np.where(trusted, intervals, np.nan)


def _standardise(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = np.sqrt((centred * centred).mean(axis=1, keepdims=True))
    return centred / np.where(spread > 0, spread, 1)


def _window_sums(pulse: Pulse, per_beat: Floats, starts: Floats, seconds: float) -> Floats:
    starts = check_windows(starts, seconds)
    total = np.append(0, np.cumsum(per_beat))
    return total[np.searchsorted(pulse.beats, starts + seconds)] - total[np.searchsorted(pulse.beats, starts)]
