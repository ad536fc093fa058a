"""Breathing rate from the three ways in which breathing modulates the pulse.

Each breath moves the wave's baseline, changes the height of its beats and speeds and slows the heart. Which of
them shows differs between people and sensors, so their spectra are fused.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, signal

from wearaudit.data.arrays import Floats, slices
from wearaudit.data.errors import InputError
from wearaudit.signals.pulse import BEFORE_UPSTROKE, LOWEST_RATE, Pulse, heart_rate
from wearaudit.signals.stretches import bridged, check_windows, one_channel

SLOWEST, FASTEST = 5.0, 45.0  # breaths a minute
SHORTEST_WINDOW = 15.0  # seconds: just over one of the slowest breaths

_GRID_RATE = 2.0  # Hz: over twice the fastest breathing
_WINDOWS_AT_ONCE = 512  # bounds memory

# The rest were chosen on eight BIDMC records and on simulations; see benchmarks/pulse.py.
_USUAL = 16.0  # breaths a minute: the centre of a broad prior that settles near ties
_WANDER = 0.7  # breaths a minute: how far the rate moves within a window
_REACH = 1.5  # intervals: further from a trusted beat, a modulation is unknown
_HARMONIC_SHARE = 0.5  # of its harmonic's power, which a peak gains
_LARGEST_CHANGE = 2.5  # times the window's mean change
_TAPERED_SHARE = 0.3  # of a window
_SHORTEST_FFT = 480  # which resolves a quarter of a breath a minute


def breathing_rate(ppg: Floats, pulse: Pulse, starts: Floats, seconds: float) -> Floats:
    """Breaths a minute in each window, from 5 to 45 and under half the heart rate.

    Args:
        ppg: The raw photoplethysmogram, (samples,). Its baseline is needed, which the cleaned wave has lost.
        pulse: `analyse_pulse` of this `ppg`.
        starts: When each window begins, in seconds from the first sample.
        seconds: The windows' length: 15 or more, and usually 60.

    Returns:
        One rate for each window, NaN where the heart rate is.

    Examples:
        >>> from wearaudit.signals.pulse import analyse_pulse
        >>> t = np.arange(60 * 64) / 64
        >>> breath = np.sin(2 * np.pi * t * 15 / 60)
        >>> ppg = np.sin(np.pi * t * 72 / 60) ** 8 * (1 + 0.1 * breath) + 0.1 * breath
        >>> breathing_rate(ppg, analyse_pulse(ppg, 64), np.array([0.0]), 60).round()
        array([15.])
    """
    ppg = one_channel(ppg, pulse.rate, name="PPG", lowest_rate=LOWEST_RATE)
    starts = check_windows(starts, seconds)
    if len(ppg) != len(pulse.bvp):
        raise InputError(
            f"pulse was made from {len(pulse.bvp)} samples, but ppg has {len(ppg)}; pass the same PPG."
        )
    if seconds < SHORTEST_WINDOW:
        raise InputError(
            f"A breathing rate needs windows of {SHORTEST_WINDOW:g} seconds or more; got {seconds:g}."
        )
    heart = heart_rate(pulse, starts, seconds)
    rates = np.full(len(starts), np.nan)
    usable = np.flatnonzero(np.isfinite(heart))
    if not len(usable):
        return rates

    size = round(seconds * _GRID_RATE)
    modulations = np.pad(_modulations(ppg, pulse), ((0, 0), (size, size)), constant_values=np.nan)
    windows = sliding_window_view(modulations, size, axis=1)
    for batch in slices(len(usable), _WINDOWS_AT_ONCE):
        rows = usable[batch]
        firsts = np.round(starts[rows] * _GRID_RATE).astype(int) + size
        rates[rows] = _fused_peak(windows[:, firsts], heart[rows])
    return rates


def _modulations(ppg: Floats, pulse: Pulse) -> Floats:
    """Amplitude, baseline and interval on an even grid (3 x times), NaN away from trusted beats."""
    ends = np.flatnonzero(np.isfinite(pulse.intervals))
    times, intervals = pulse.beats[ends], pulse.intervals[ends]
    ppg = bridged(ppg, np.isfinite(ppg))

    # Cycles run from foot to foot, so that each holds one whole pulse.
    edges = np.column_stack([times - (1 + BEFORE_UPSTROKE) * intervals, times - BEFORE_UPSTROKE * intervals])
    edges = np.clip(np.round(edges * pulse.rate).astype(int), 0, len(ppg) - 1).ravel()
    amplitude = (np.fmax.reduceat(pulse.bvp, edges) - np.fmin.reduceat(pulse.bvp, edges))[::2]
    baseline = np.add.reduceat(ppg, edges)[::2] / np.diff(edges)[::2]

    times = times - intervals / 2
    grid = np.arange(int(len(ppg) / pulse.rate * _GRID_RATE) + 1) / _GRID_RATE
    modulations = np.array([np.interp(grid, times, series) for series in (amplitude, baseline, intervals)])
    nearest = np.round(np.interp(grid, times, np.arange(len(times)))).astype(int)
    modulations[:, np.abs(grid - times[nearest]) > _REACH * intervals[nearest]] = np.nan
    return modulations


def _fused_peak(windows: Floats, heart: Floats) -> Floats:
    """The breathing rate in each of 3 x windows x times."""
    per_minute, power = _spectra(windows)
    # The modulations are sampled once a beat, so nothing above half the heart rate is real.
    possible = (per_minute >= SLOWEST) & (per_minute <= np.minimum(FASTEST, heart[:, None] / 2))
    power = np.where(possible, power, 0)
    total = power.sum(axis=2, keepdims=True)
    power /= np.where(total > 0, total, 1)
    # A modulation with one sharp peak counts for more than one that is mostly noise.
    fused = (power * power.max(axis=2, keepdims=True)).sum(axis=0)
    # Breaths are not sine waves. A peak shares in its harmonic, but by no more than its own height.
    harmonic = fused[:, np.minimum(2 * np.arange(len(per_minute)), len(per_minute) - 1)]
    fused += _HARMONIC_SHARE * np.minimum(fused, harmonic)
    fused *= np.exp(-0.5 * np.log(np.maximum(per_minute, SLOWEST) / _USUAL) ** 2)
    return np.where(fused.any(axis=1), per_minute[fused.argmax(axis=1)], np.nan)


def _spectra(windows: Floats) -> tuple[Floats, Floats]:
    """Rates a minute, and the power at each, with the drift that rules the slow end flattened out."""
    changes = np.nan_to_num(np.diff(windows, axis=2))
    # Clipping keeps a jolt or an early beat from spreading over the whole spectrum.
    limit = _LARGEST_CHANGE * np.abs(changes).mean(axis=2, keepdims=True)
    changes = np.clip(changes, -limit, limit)
    changes -= changes.mean(axis=2, keepdims=True)
    size = changes.shape[2]
    padded = fft.next_fast_len(max(4 * size, _SHORTEST_FFT), real=True)
    per_minute = 60 * fft.rfftfreq(padded, 1 / _GRID_RATE)
    power = np.abs(fft.rfft(changes * signal.windows.tukey(size, _TAPERED_SHARE), padded)) ** 2
    # Differences suit drift but favour the fast end of beat-to-beat jitter, so give a quarter of their tilt back.
    power /= np.sqrt(np.sin(np.pi * np.maximum(per_minute, SLOWEST) / (60 * _GRID_RATE)))
    return per_minute, ndimage.gaussian_filter1d(power, _WANDER / per_minute[1], axis=2)
