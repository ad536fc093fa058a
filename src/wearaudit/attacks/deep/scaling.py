"""A clip's series on a scale that a network can take, with no value missing."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats

# The median, and one standard deviation to each side of it in a normal distribution.
_QUANTILES = (0.16, 0.5, 0.84)


@dataclass(frozen=True)
class Scale:
    """Standard scores of each series, with the tails drawn in. What is missing becomes 0, the median."""

    centre: Floats
    spread: Floats

    def __call__(self, windows: Floats) -> Floats:
        return np.arcsinh(np.nan_to_num(windows - self.centre) / self.spread)


def fit_scale(windows: Floats) -> Scale:
    """Fit on clips x series x samples."""
    centres, spreads = np.zeros((2, windows.shape[1], 1), np.float32)
    for n, series in enumerate(windows.swapaxes(0, 1)):
        if len(finite := series[np.isfinite(series)]):
            low, centres[n], high = np.quantile(finite, _QUANTILES)
            spreads[n] = (high - low) / 2 or finite.std(dtype=float)
    return Scale(centres, np.where(spreads > 1e-12, spreads, np.float32(1)))


def fill_gaps(windows: Floats) -> Floats:
    """Give missing samples their series' mean in that clip. A series with none at all stays NaN."""
    present = np.isfinite(windows)
    if present.all():
        return windows
    counts = present.sum(axis=2, keepdims=True, dtype=np.float32)
    means = windows.sum(axis=2, where=present, keepdims=True) / np.where(counts, counts, np.nan)
    return np.where(present, windows, means)


def standardise(windows: Floats) -> Floats:
    """Each series of each clip with mean 0 and standard deviation 1, or all 0 if it is flat or missing."""
    filled = np.nan_to_num(fill_gaps(windows))
    centred = filled - filled[..., :1]
    centred -= centred.mean(axis=2, keepdims=True)
    return centred / (centred.std(axis=2, keepdims=True) + np.float32(1e-12))
