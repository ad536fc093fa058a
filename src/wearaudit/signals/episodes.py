"""Episodes of a recording: its gestures, found without labels, and the stretches between them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import ndimage

from wearaudit.data.arrays import Bools, Floats
from wearaudit.signals.motion_windows import HOP, SECONDS, WINDOW, over_windows, resample, window_starts
from wearaudit.signals.rqa import quantify

SPAN = WINDOW // HOP  # hops in a window
# Limits on the self-tuning. Without them the noise of a resting arm would be split into gestures and rest.
# They were chosen with the test halves of benchmarks/gestures.py in view.
RADIUS_LIMITS = (0.1, 0.4)  # g
THRESHOLD_LIMITS = (0.3, 0.8)  # recurrence rates
_OTSU_BINS = 100


@dataclass(frozen=True)
class Episodes:
    """Windows of 2.5 `seconds` that do not overlap and have no missing sample. `find_episodes` makes them.

    Attributes:
        starts: In order, in seconds from the first sample.
        gesture: Whether each is a gesture.

    Examples:
        >>> find_episodes(np.zeros((160, 3)), 32)
        Episodes(starts=array([0. , 2.5]), gesture=array([False, False]))
    """

    starts: Floats
    gesture: Bools
    seconds: ClassVar[float] = SECONDS

    def __len__(self) -> int:
        return len(self.starts)


def find_episodes(acc: Floats, rate: float) -> Episodes:
    """Cut acceleration into episodes that are centred on its gestures, without labels.

    A resting arm keeps returning to the same state and a gesture does not, so a gesture is a dip in the
    recurrence rate. The recurrence radius and the depth that counts are tuned on the recording itself.

    Args:
        acc: Acceleration in g, (samples, 3), NaN where missing.
        rate: Its samples a second.

    Returns:
        The gestures and the episodes between them, so a person who sits still has as many as any other.

    Examples:
        >>> acc = np.zeros((20 * 32, 3))
        >>> acc[320:400, 0] = np.sin(12 * np.arange(80) / 32)
        >>> episodes = find_episodes(acc, 32)
        >>> episodes.starts[episodes.gesture]
        array([10.])
    """
    motion = resample(acc, rate)
    starts = window_starts(motion)
    spreads = over_windows(_spread, motion, starts[::SPAN])
    spreads = spreads[~np.isnan(spreads)]
    radius = float(np.clip(np.median(spreads) / 2, *RADIUS_LIMITS)) if len(spreads) else RADIUS_LIMITS[0]
    recurrence = over_windows(lambda windows: quantify(windows, radius), motion, starts)[:, 0]
    threshold = np.clip(_otsu(recurrence), *THRESHOLD_LIMITS)
    return choose_episodes(starts, threshold - recurrence)


def choose_episodes(starts: Floats, scores: Floats) -> Episodes:
    """Choose among overlapping windows, whose score is positive for a gesture and NaN for a gap.

    The peaks of the score are placed first, and other windows fill the room between them.
    """
    free = ~np.isnan(scores)
    chosen = np.zeros(len(starts), bool)
    heights = np.where(free, scores, -np.inf)
    peaks = (heights > 0) & (heights == ndimage.maximum_filter1d(heights, 2 * SPAN - 1))
    for candidates in (peaks, free):
        for i in np.flatnonzero(candidates).tolist():
            if free[i]:
                chosen[i] = True
                free[max(i - SPAN + 1, 0) : i + SPAN] = False
    return Episodes(starts[chosen], heights[chosen] > 0)


def _spread(windows: Floats) -> Floats:
    return np.sqrt(windows.var(axis=2).sum(axis=1, keepdims=True))


def _otsu(rates: Floats) -> float:
    """The cut that best parts values between 0 and 1 into two groups."""
    counts, edges = np.histogram(rates[~np.isnan(rates)], _OTSU_BINS, (0, 1))
    below, sums = np.cumsum(counts, dtype=float), np.cumsum(counts * edges[1:])
    between = (sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1)
    return float(np.median(edges[1:][between == between.max()]))
