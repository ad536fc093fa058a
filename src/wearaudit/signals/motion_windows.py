"""Motion at any rate, cut into the gesture method's windows: 80 samples at 32 Hz, overlapping by 80%."""

from collections.abc import Callable

import numpy as np

from wearaudit.data.arrays import Floats, compiled, slices
from wearaudit.data.errors import InputError

RATE = 32.0  # Hz
WINDOW, HOP = 80, 16  # samples
SECONDS = WINDOW / RATE
BATCH = 2048  # windows: bounds memory

LOBES = 3  # of the Lanczos kernel, as is usual: more cut off more sharply, and ring for longer
STEPS = 512  # entries of the kernel's table for each lobe
_GRID = np.arange(LOBES * STEPS + 1) / STEPS
_LANCZOS = np.sinc(_GRID) * np.sinc(_GRID / LOBES)


def resample(values: Floats, rate: float, name: str = "acc") -> Floats:
    """Three axes at 32 Hz, filtered against aliasing. A gap stays NaN and keeps its length."""
    if not 0 < rate < np.inf:
        raise InputError(f"rate must be a positive number of samples a second; got {rate}.")
    values = np.ascontiguousarray(values, np.float32)
    if values.ndim != 2 or values.shape[1] != 3:
        raise InputError(f"{name} must have the shape (samples, 3); got {values.shape}.")
    if rate == RATE:
        return np.where(np.isinf(values), np.float32(np.nan), values)
    resampled = np.empty((int(len(values) * RATE / rate + 1e-6), 3), np.float32)
    _lanczos(values, rate / RATE, _LANCZOS, resampled)
    return resampled


def resample_sensors(acc: Floats, rate: float, gyro: Floats | None, mag: Floats | None) -> Floats:
    """The sensors that are present, side by side at 32 Hz: (samples, 3, 6 or 9)."""
    parts = [resample(acc, rate)]
    for name, values in (("gyro", gyro), ("mag", mag)):
        if values is not None:
            if len(values) != len(acc):
                raise InputError(
                    f"{name} has {len(values)} samples and acc has {len(acc)}. Bring them to one rate and length."
                )
            parts.append(resample(values, rate, name))
    return np.hstack(parts)


def window_starts(motion: Floats) -> Floats:
    """The start, in seconds, of every overlapping window of 32 Hz `motion`."""
    return np.arange(0, len(motion) - WINDOW + 1, HOP) / RATE


def over_windows(describe: Callable[[Floats], Floats], motion: Floats, starts: Floats) -> Floats:
    """`describe` the windows (n, axes, 80) of 32 Hz `motion`, a batch at a time.

    A window that has a gap, or does not lie within the signal, gets a row of NaN.
    """
    firsts = np.round(np.asarray(starts, float).ravel() * RATE)
    width = describe(np.zeros((1, motion.shape[1], WINDOW), np.float32)).shape[1]
    rows = np.full((len(firsts), width), np.nan, np.float32)
    inside = np.flatnonzero((firsts >= 0) & (firsts <= len(motion) - WINDOW))
    for part in slices(len(inside), BATCH):
        batch = inside[part]
        view = np.lib.stride_tricks.sliding_window_view(motion, WINDOW, axis=0)
        windows = np.ascontiguousarray(view[firsts[batch].astype(int)])
        whole = np.isfinite(windows).all(axis=(1, 2))
        if whole.any():
            rows[batch[whole]] = describe(windows if whole.all() else windows[whole])
    return rows


@compiled
def _lanczos(values: Floats, step: float, kernel: Floats, resampled: Floats) -> None:
    stretch = max(step, 1.0)
    for i in range(len(resampled)):
        at = i * step
        x = y = z = total = 0.0
        nearest = min(int(at + 0.5), len(values) - 1)
        first = max(int(np.ceil(at - LOBES * stretch)), 0)
        for j in range(first, min(int(at + LOBES * stretch) + 1, len(values))):
            # Not isfinite, which the compiler folds to true when it may reorder sums.
            if abs(values[j, 0] + values[j, 1] + values[j, 2]) < np.inf:
                weight = kernel[int(abs(j - at) / stretch * STEPS + 0.5)]
                x += weight * values[j, 0]
                y += weight * values[j, 1]
                z += weight * values[j, 2]
                total += weight
            elif j == nearest:
                total = np.nan
        resampled[i, 0], resampled[i, 1], resampled[i, 2] = x / total, y / total, z / total
