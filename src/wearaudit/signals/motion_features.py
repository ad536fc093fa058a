"""What a window of motion is described by: the paper's features, and further ones for telling gestures apart."""

import numpy as np
from scipy import fft

from wearaudit.data.arrays import Floats
from wearaudit.signals.motion_windows import WINDOW, over_windows, resample_sensors

SHAPE_POINTS = 10  # the paper's
# In steps of 0.4 Hz. The last band ends at 8 Hz, which a 20 Hz device still records faithfully.
BAND_EDGES = (1, 2, 3, 5, 7, 10, 13, 17, 21)
NOISE = 0.003  # g: logarithms are floored here, so that a quiet sensor's own noise does not count
_TAPER = np.hanning(WINDOW).astype(np.float32)
# Places among a window's 80 sorted samples: the least, the 10th, 25th, 75th and 90th percentiles, the greatest.
_LOW_RANKS, _HIGH_RANKS = [0, 8, 20], [59, 71, 79]
# Among its 78 sorted steps: the quartiles, the 90th percentile, the greatest.
_STEP_RANKS = [19, 39, 58, 70, 77]


def gesture_features(
    acc: Floats, rate: float, starts: Floats, *, gyro: Floats | None = None, mag: Floats | None = None
) -> Floats:
    """PhysioGait's features of windows of 2.5 s.

    Args:
        acc: Acceleration in g, (samples, 3).
        rate: Samples a second, of every sensor.
        starts: When each window begins, in seconds from the first sample.
        gyro: Rotation, (samples, 3), if it was recorded.
        mag: The magnetic field, likewise.

    Returns:
        A row for each window, all NaN if it has a gap or runs beyond the end. The columns are the mean, median,
        root mean square, standard deviation, variance, skewness and excess kurtosis, each for every axis present,
        and then each axis of acceleration resampled to 10 points: 51, 72 or 93 in all.

    Examples:
        >>> gesture_features(np.zeros((320, 3)), 32, np.array([0.0, 2.5])).shape
        (2, 51)
    """
    return over_windows(paper_features, resample_sensors(acc, rate, gyro, mag), starts)


def paper_features(windows: Floats) -> Floats:
    """`gesture_features` for `windows` (n, axes, 80), whose first three axes are acceleration."""
    ordered = np.sort(windows)
    median = (ordered[..., WINDOW // 2 - 1] + ordered[..., WINDOW // 2]) / 2
    # Going by way of the median makes a constant window exactly zero, whatever the rounding.
    centred = windows - median[..., None]
    offset = centred.mean(axis=2)
    centred -= offset[..., None]
    mean, variance = median + offset, _mean_product(centred, centred)
    deviation = np.sqrt(variance)
    varies = deviation > 1e-6 * (1 + np.abs(mean))
    standard = centred / np.where(varies, deviation, np.inf)[..., None]
    squares = standard * standard
    skewness = _mean_product(squares, standard)
    normal_kurtosis = np.where(varies, 3, 0)  # a constant window gets 0
    kurtosis = _mean_product(squares, squares) - normal_kurtosis
    shape = windows[:, :3].reshape(len(windows), 3 * SHAPE_POINTS, -1).mean(axis=2)
    rms = np.sqrt(variance + mean * mean)
    return np.hstack([mean, median, rms, deviation, variance, skewness, kurtosis, shape])


def texture_features(windows: Floats) -> Floats:
    """Spectra, quantiles, correlations and the course of activity in acceleration `windows` (n, 3, 80).

    They are on a logarithmic scale where they can be, since typing and clapping differ a hundredfold in size.
    """
    mean = windows.mean(axis=2, keepdims=True)
    down = mean / (np.linalg.norm(mean, axis=1, keepdims=True) + NOISE)
    centred = windows - mean
    vertical = (centred * down).sum(axis=1, keepdims=True)
    length = np.linalg.norm(windows, axis=1, keepdims=True)
    series = np.concatenate([centred, vertical, length - length.mean(axis=2, keepdims=True)], axis=1)
    steps = series[..., 2:] - series[..., :-2]

    power = np.abs(fft.rfft(series * _TAPER)[..., : BAND_EDGES[-1]]) ** 2 / WINDOW**2
    bands = np.log(np.add.reduceat(power, BAND_EDGES[:-1], axis=2) + (NOISE / 10) ** 2)
    level = bands.mean(axis=2, keepdims=True)
    ordered, sizes = np.sort(series), np.sort(np.abs(steps))
    parts = [
        level,
        bands - level,
        np.sort(windows)[..., _LOW_RANKS + _HIGH_RANKS],
        np.log(ordered[..., _HIGH_RANKS] - ordered[..., _LOW_RANKS[::-1]] + NOISE),
        np.log(sizes[..., _STEP_RANKS] + NOISE),
        np.log(windows.reshape(len(windows), 3, SHAPE_POINTS, -1).std(axis=3) + 3 * NOISE),
        _correlations(centred),
        _correlations(steps[:, :3]),
        _correlations(np.diff(steps[:, :3], axis=2)),
    ]
    return np.hstack([part.reshape(len(windows), -1) for part in parts])


def _mean_product(a: Floats, b: Floats) -> Floats:
    return np.einsum("nas,nas->na", a, b) / a.shape[2]


def _correlations(centred: Floats) -> Floats:
    """Of each axis with the one before it."""
    variance = _mean_product(centred, centred) + NOISE**2
    covariance = _mean_product(centred, np.roll(centred, 1, axis=1))
    return covariance / np.sqrt(variance * np.roll(variance, 1, axis=1))
