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
from wearaudit.signals.stretches import check_windows, live_stretches, one_channel, window_totals

LOWEST_RATE = 20.0  # Hz: over twice the top of the band
SHAPE_POINTS = 24
# The share of a beat that lies before its upstroke, so that a shape starts near the foot of the wave.
BEFORE_UPSTROKE = 0.2

_BAND = (0.5, 8.0)  # Hz: from the slowest pulse to the harmonics that give a beat its shape
_SETTLING_SECONDS = 1.5  # mirrored at each end, for the filter to ring in

# The constants below are empirical, and each says what it trades off. benchmarks/pulse.py measures a change.

_BRIDGED_SECONDS = 0.08  # a longer gap could hide an upstroke
_STUCK_SECONDS = 1.5  # a shorter flat stretch can be a clipped beat
_SHORTEST_STRETCH = 2.0  # seconds: one of the slowest beats
# Beats in the running median of intervals, and on each side of a beat that it is compared with.
# More are steadier in noise, and slower to follow a change.
_USUAL_BEATS, _NEIGHBOURS = 15, 4
# Shapes cut from noise correlate with their neighbours too, since all are aligned on an upstroke.
_CHANCE_CORRELATION = 0.5
# Taken off a resemblance to every second or third beat, for the better odds that three tries give to noise.
_PATTERN_HANDICAP = 0.1
# The least quality of the beats at an interval's ends, and of the run of beats around it.
# Higher gives truer rates, in fewer windows.
_TRUSTED_BEAT, _TRUSTED_RUN, _RUN_BEATS = 0.3, 0.5, 9
# As shares of the usual interval. A missed beat doubles one, and a false beat at least halves one.
_EARLIEST, _LATEST = 0.55, 1.55
_LEAST_COVER = 0.25  # of a window, by trusted intervals: less gives more windows a rate, from fewer beats


@dataclass(frozen=True)
class Pulse:
    """A pulse wave, and one row for each whole beat in it. `analyse_pulse` makes it.

    Attributes:
        bvp: The cleaned wave, as long as the PPG.
        rate: Its samples a second.
        beats: The times of the upstrokes.
        intervals: Seconds since the beat before. NaN across a gap, out of step with their neighbours, or next
            to a poor beat.
        quality: From 0 (noise) to 1 (just like the beats around it).
        shapes: (beats, 24), from foot to foot, with mean 0 and standard deviation 1. Never NaN.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> analyse_pulse(np.sin(np.pi * t) ** 8, 64).shapes.shape[1]
        24
    """

    bvp: Floats
    rate: float
    beats: Floats
    intervals: Floats
    quality: Floats
    shapes: Floats


def clean_pulse(ppg: Floats, rate: float) -> Floats:
    """Filter a PPG to 0.5 to 8 Hz, without delay.

    Args:
        ppg: The photoplethysmogram, (samples,), NaN where missing. It should rise with blood volume.
        rate: Its samples a second, 20 or more.

    Returns:
        The blood volume pulse (BVP), as long as `ppg`. NaN where `ppg` is missing or stuck.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> bvp = clean_pulse(1000 + np.sin(2 * np.pi * 2 * t), 64)
        >>> print(bvp[320:-320].max().round(1))
        1.0
    """
    ppg = one_channel(ppg, rate, name="PPG", lowest_rate=LOWEST_RATE)
    bvp = np.full(len(ppg), np.nan)
    for first, part in _stretches(ppg, rate):
        bvp[first : first + len(part)] = _filter_both_ways(part, float(rate))
    return bvp


def find_beats(bvp: Floats, rate: float) -> Floats:
    """Time the beats in a cleaned pulse wave. Noise yields beats too; `analyse_pulse` says which to trust.

    Args:
        bvp: The wave from `clean_pulse`.
        rate: Its samples a second, 20 or more.

    Returns:
        The steepest point of each upstroke, in seconds from the first sample. It may lie between samples.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> beats = find_beats(clean_pulse(np.sin(np.pi * t) ** 8, 64), 64)
        >>> np.diff(beats[5:9]).round(2)
        array([1., 1., 1.])
    """
    bvp = one_channel(bvp, rate, name="BVP", lowest_rate=LOWEST_RATE)
    found = [first + locate_beats(part, rate) for first, part in _stretches(bvp, rate)]
    return np.concatenate([np.empty(0), *found]) / rate


def analyse_pulse(ppg: Floats, rate: float) -> Pulse:
    """Clean a PPG, find its beats and judge each one.

    Args:
        ppg: The photoplethysmogram, (samples,), NaN where missing. It should rise with blood volume.
        rate: Its samples a second, 20 or more.

    Returns:
        The wave and its beats. A beat cut short by a gap or by either end is left out.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> pulse = analyse_pulse(np.sin(np.pi * t * 75 / 60) ** 8, 64)
        >>> pulse.intervals[5:8].round(2)
        array([0.8, 0.8, 0.8])
    """
    bvp = clean_pulse(ppg, rate)
    rows: list[tuple[Floats, ...]] = [(np.empty(0), np.empty(0), np.empty(0), np.empty((0, SHAPE_POINTS)))]
    for first, part in _stretches(bvp, rate):
        beats = locate_beats(part, rate) / rate
        if len(beats) >= 3:
            beats, intervals, quality, shapes = _describe(part, rate, beats)
            rows.append((beats + first / rate, intervals, quality, shapes))
    return Pulse(bvp, float(rate), *(np.concatenate(column) for column in zip(*rows, strict=True)))


def heart_rate(pulse: Pulse, starts: Floats, seconds: float) -> Floats:
    """Beats a minute in each window.

    Args:
        pulse: What `analyse_pulse` returned.
        starts: When each window begins, in seconds from the first sample.
        seconds: The windows' length.

    Returns:
        One rate for each window. NaN where trusted intervals cover under a quarter of it.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> pulse = analyse_pulse(np.sin(np.pi * t * 75 / 60) ** 8, 64)
        >>> heart_rate(pulse, np.array([10.0, 60.0]), 10).round()
        array([75., nan])
    """
    trusted = np.isfinite(pulse.intervals)
    count = _window_sums(pulse, trusted.astype(float), starts, seconds)
    covered = _window_sums(pulse, np.where(trusted, pulse.intervals, 0), starts, seconds)
    enough = covered >= _LEAST_COVER * seconds
    return np.divide(60 * count, covered, out=np.full(len(count), np.nan), where=enough)


def pulse_quality(pulse: Pulse, starts: Floats, seconds: float) -> Floats:
    """How clean the pulse is in each window.

    Args:
        pulse: What `analyse_pulse` returned.
        starts: When each window begins, in seconds from the first sample.
        seconds: The windows' length.

    Returns:
        The mean quality over each window, from 0 to 1. Time without trusted intervals counts as 0.

    Examples:
        >>> t = np.arange(30 * 64) / 64
        >>> pulse = analyse_pulse(np.sin(np.pi * t) ** 8, 64)
        >>> pulse_quality(pulse, np.array([10.0, 60.0]), 10).round(1)
        array([1., 0.])
    """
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

    pad = int(_SETTLING_SECONDS * rate)
    wave = np.concatenate([ppg[pad:0:-1], ppg, ppg[-2 : -pad - 2 : -1]])
    for _ in range(2):
        # The filter passes no constant, so taking the first value away starts it at rest.
        wave -= wave[0]
        wave = sosfilt(_band_pass(rate), wave)[::-1]
    return wave[pad:-pad]


def _stretches(values: Floats, rate: float) -> list[tuple[int, Floats]]:
    return live_stretches(
        values, bridge=_BRIDGED_SECONDS * rate, flat=_STUCK_SECONDS * rate, shortest=_SHORTEST_STRETCH * rate
    )


def _describe(bvp: Floats, rate: float, beats: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The whole beats of one stretch, with their intervals, quality and shapes."""
    steps = np.diff(beats)
    # An early beat and the pause after it average out, so take the median over pairs.
    pair_means = (steps[1:] + steps[:-1]) / 2
    usual = np.pad(ndimage.median_filter(pair_means, _USUAL_BEATS), 1, mode="edge")
    # The usual period frames a beat, not its own interval, which the next beat's errors would distort.
    phases = np.arange(SHAPE_POINTS) / SHAPE_POINTS - BEFORE_UPSTROKE
    places = rate * (beats[:, None] + usual[:, None] * phases)
    whole = (places[:, 0] >= 0) & (places[:, -1] <= len(bvp) - 1)
    shapes = _standardise(ndimage.map_coordinates(bvp, places[None, whole], order=1))
    beats, usual = beats[whole], usual[whole]

    # Where every second or third beat is early, a beat resembles only its like.
    patterned = np.maximum(_resemblance(shapes, 2), _resemblance(shapes, 3)) - _PATTERN_HANDICAP
    correlation = np.maximum(_resemblance(shapes, 1), patterned)
    quality = np.clip((correlation - _CHANCE_CORRELATION) / (1 - _CHANCE_CORRELATION), 0, 1)
    return beats, _trusted_intervals(beats, usual, quality), quality, shapes


def _resemblance(shapes: Floats, stride: int) -> Floats:
    """Each shape's correlation with the sum of its neighbours on either side, `stride` beats apart."""
    others = np.zeros_like(shapes)
    for lag in range(stride, (_NEIGHBOURS + 1) * stride, stride):
        others[lag:] += shapes[:-lag]
        others[:-lag] += shapes[lag:]
    norms = np.sqrt(SHAPE_POINTS * np.einsum("ij,ij->i", others, others))
    return np.einsum("ij,ij->i", shapes, others) / np.where(norms > 0, norms, 1)


def _trusted_intervals(beats: Floats, usual: Floats, quality: Floats) -> Floats:
    intervals = np.diff(beats, prepend=np.nan)
    around = ndimage.uniform_filter1d(quality, _RUN_BEATS)
    trusted = (np.minimum(quality, np.roll(quality, 1)) >= _TRUSTED_BEAT) & (around >= _TRUSTED_RUN)
    trusted &= (intervals >= SHORTEST_INTERVAL) & (intervals <= LONGEST_INTERVAL)
    trusted &= (intervals > _EARLIEST * usual) & (intervals < _LATEST * usual)
    return np.where(trusted, intervals, np.nan)


def _standardise(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = np.sqrt((centred * centred).mean(axis=1, keepdims=True))
    return centred / np.where(spread > 0, spread, 1)


def _window_sums(pulse: Pulse, per_beat: Floats, starts: Floats, seconds: float) -> Floats:
    return window_totals(pulse.beats, per_beat, check_windows(starts, seconds), seconds)
