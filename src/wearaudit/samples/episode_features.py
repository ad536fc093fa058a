"""What each channel shows in an episode. Features come from the episode's seconds alone, as in a clip."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from wearaudit.data.arrays import Floats, Ints, slices
from wearaudit.data.recording import Signal
from wearaudit.signals import pulse

Described = dict[str, Floats]  # a feature's name, to its value in each episode

# The features are empirical; benchmarks/signal_linkage.py measures a change. Finer ones tell more, and are noisier.
BANDS = (
    0.0,
    0.4,
    0.8,
    1.3,
    2.0,
    3.0,
    4.5,
    7.0,
    10.0,
    16.0,
)  # Hz: up to half the rate of an E4's acceleration
QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)
SWING_QUANTILES = (0.02, 0.25, 0.75, 0.98)
SWING_SCALE = 100  # so that a swing is on a linear scale below 0.01 g, and on a logarithmic one above
BEAT_TIMES = np.linspace(-0.16, 0.56, 24)  # seconds from the upstroke
HARMONICS = 5  # of a beat's shape
QUALITY_POWER = 4  # a beat's weight is its quality to this power: higher rests on fewer, cleaner beats
LEAST_PRESENT = 0.8  # of an episode's samples
LEAST_PRESENT_IBI = 0.05  # devices give intervals only for their cleanest beats
FEWEST_FAST_SAMPLES = 32  # in an episode: with fewer, a channel has a level and no spectrum
BATCH = 512  # episodes: bounds memory


def describe(channel: str, signal: Signal, starts: Floats, seconds: float) -> Described:
    """Features of the episodes that begin at `starts`; NaN where over a fifth of one is missing."""
    if channel == "ppg" and signal.values.ndim == 1 and signal.rate >= pulse.LOWEST_RATE:
        return _over_windows(_wave, signal, starts, seconds) | _beats(signal, starts, seconds)
    if channel in ("eda", "temp", "hr", "ibi") or signal.rate * seconds < FEWEST_FAST_SAMPLES:
        least = LEAST_PRESENT_IBI if channel == "ibi" else LEAST_PRESENT
        return _over_windows(_level, signal, starts, seconds, least)
    return _over_windows(_motion, signal, starts, seconds)


def _over_windows(
    features: Callable[[Floats, float], Described],
    signal: Signal,
    starts: Floats,
    seconds: float,
    least: float = LEAST_PRESENT,
) -> Described:
    """Apply `features` to windows (episodes x axes x samples), with the gaps in each filled by its mean."""
    axes = np.ascontiguousarray(signal.values.reshape(len(signal.values), -1).T, np.float32)
    length = max(round(seconds * signal.rate), 1)
    firsts = np.round((starts - signal.start) * signal.rate).astype(int)
    described: Described = {}
    for rows in slices(len(starts), BATCH):
        index = firsts[rows, None] + np.arange(length)
        windows = np.ascontiguousarray(axes.take(index, axis=1, mode="clip").transpose(1, 0, 2))
        present = ~np.isnan(windows) & ((index >= 0) & (index < axes.shape[1]))[:, None]
        counts = present.sum(axis=2, keepdims=True)
        sums = np.sum(windows, axis=2, where=present, keepdims=True)
        means = sums / np.maximum(counts, 1).astype(np.float32)
        usable = counts.min(axis=(1, 2)) >= least * length
        for name, values in features(np.where(present, windows, means), signal.rate).items():
            column = described.setdefault(name, np.full(len(starts), np.nan))
            column[rows] = np.where(usable, values, np.nan)
    return described


def _named(name: str, values: Floats) -> Described:
    """One feature for each column of `values`."""
    return {f"{name} {n}": column for n, column in enumerate(values.reshape(len(values), -1).T)}


def _log(values: Floats, floor: float = 1e-6) -> Floats:
    """The `floor` keeps the logarithm of a constant finite, and that of a sensor's last digit from counting."""
    return np.log(values + floor)


def _level(windows: Floats, rate: float) -> Described:
    half = (windows.shape[2] + 1) // 2
    steps = np.diff(windows, axis=2, prepend=windows[..., :1])
    return (
        _named("level", windows.mean(axis=2))
        | _named("trend", windows[..., -half:].mean(axis=2) - windows[..., :half].mean(axis=2))
        | _named("spread", _log(windows.std(axis=2), 1e-4))
        | _named("roughness", _log(np.abs(steps).mean(axis=2), 1e-4))
    )


def _band_powers(centred: Floats, rate: float) -> Floats:
    spectrum = fft.rfft(centred * np.hanning(centred.shape[-1]).astype(np.float32))
    hertz = fft.rfftfreq(centred.shape[-1], 1 / rate)
    bands = (hertz[:, None] > BANDS[:-1]) & (hertz[:, None] <= BANDS[1:])
    return (spectrum.real**2 + spectrum.imag**2) @ (bands / centred.shape[-1] ** 2).astype(np.float32)


def _quantiles(windows: Floats, shares: tuple[float, ...]) -> Floats:
    return np.sort(windows)[..., np.round(np.array(shares) * (windows.shape[-1] - 1)).astype(int)]


def _motion(windows: Floats, rate: float) -> Described:
    """Posture and movement along each axis, and of the vector's length, which no turn of the device changes."""
    centred = windows - windows.mean(axis=2, keepdims=True)
    spread = centred.std(axis=2)
    described = (
        _named("level", windows.mean(axis=2))
        | _named("quantile", _quantiles(windows, QUANTILES))
        | _named("spread", _log(spread, 1e-3))
        | _named("roughness", _log(np.abs(np.diff(windows)).mean(axis=2), 1e-4))
        | _named("band", _log(_band_powers(centred, rate), 1e-7))
    )
    if windows.shape[1] > 1:
        length = np.sqrt(np.sum(windows**2, axis=1))
        swing = length - length.mean(axis=1, keepdims=True)
        products = np.mean(centred * np.roll(centred, 1, axis=1), axis=2)
        described |= (
            _named("correlation", products / (spread * np.roll(spread, 1, axis=1) + 1e-6))
            | _named("length", length.mean(axis=1))
            | _named("length quantile", np.arcsinh(_quantiles(swing, SWING_QUANTILES) * SWING_SCALE))
            | _named("length band", _log(_band_powers(swing, rate), 1e-7))
        )
    return described


def _wave(windows: Floats, rate: float) -> Described:
    centred = windows[:, 0] - windows[:, 0].mean(axis=1, keepdims=True)
    power = centred.var(axis=1) + 1e-12
    standard = centred / np.sqrt(power)[:, None]
    return (
        {"level": np.arcsinh(windows[:, 0].mean(axis=1)), "power": np.log(power)}
        | _named("quantile", _quantiles(standard, QUANTILES))
        | _named("slope", _quantiles(np.diff(standard) * np.float32(rate), QUANTILES))
        | _named("band", _log(_band_powers(standard, rate), 1e-9))
    )


def _beats(signal: Signal, starts: Floats, seconds: float) -> Described:
    """The rhythm, and the typical beat: stretched to its period, and on the clock."""
    found = pulse.analyse_pulse(signal.values, signal.rate)
    starts = starts - signal.start
    first, stop = np.searchsorted(found.beats, starts), np.searchsorted(found.beats, starts + seconds)
    places = (found.beats[:, None] + BEAT_TIMES) * signal.rate
    waves = np.nan_to_num(np.interp(places, np.arange(len(found.bvp)), found.bvp))
    waves -= waves.mean(axis=1, keepdims=True)
    size = waves.std(axis=1, keepdims=True) + 1e-12
    weights = found.quality**QUALITY_POWER + 1e-4

    def typical(values: Floats) -> Floats:
        return _weighted_means(values.reshape(len(values), -1 if len(values) else 1), weights, first, stop)

    shapes = _weighted_means(found.shapes, weights, first, stop)
    timed = _weighted_means(waves / size, weights, first, stop)
    harmonics = fft.rfft(shapes)[:, 1 : HARMONICS + 1]
    # Each overtone's phase against the fundamental's, which does not depend on where a beat was cut.
    lags = harmonics[:, 1:] * np.exp(-1j * np.arange(2, HARMONICS + 1) * np.angle(harmonics[:, :1]))
    return (
        _named("shape", shapes)
        | _named("timed shape", timed)
        | _named("timed slope", np.diff(timed))
        | _named("harmonic", _log(np.abs(harmonics), 1e-3))
        | _named("harmonic phase", np.hstack([lags.real, lags.imag]) / (np.tile(np.abs(lags), 2) + 1e-9))
        | _named("beat size", typical(np.log(size)))
        | _named("interval", typical(np.log(found.intervals)))
        | _named("variability", _log(typical(np.abs(np.diff(found.intervals, prepend=np.nan))), 1e-3))
        | {"quality": np.where(stop > first, pulse.pulse_quality(found, starts, seconds), np.nan)}
    )


def _weighted_means(values: Floats, weights: Floats, first: Ints, stop: Ints) -> Floats:
    """Means of the rows from each `first` up to its `stop`, passing over NaN."""

    def sums(rows: Floats) -> Floats:
        running = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
        return running[stop] - running[first]

    counted = np.where(np.isnan(values), 0, weights[:, None])
    total = sums(counted)
    return sums(np.nan_to_num(values) * counted) / np.where(total > 1e-6, total, np.nan)
