"""Lu and Tong's modified recurrence image, which turns a window of signal into a picture for a network."""

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats, compiled, slices
from wearaudit.data.errors import InputError

Images = NDArray[np.float32]

BATCH_CELLS = 1 << 18  # resizing works on this many cells at a time, so that they stay in the cache


def recurrence_images(windows: Floats, size: tuple[int, int] | None = None) -> Images:
    """Draw each window of signal as a picture.

    A state is a pair of successive samples. Cell (i, j) is the distance between states i and j, negative
    where state i minus state j points more than 135° away from (1, 1), so a rise and a fall look different.
    A window's channels share one scale, its largest distance. A flat window is 0, and so are the row and the
    column of a state with a missing sample.

    Args:
        windows: (n, samples, channels), or (n, samples) for one channel.
        size: The height and width to interpolate to, bilinearly. Without it, images are `samples - 1` square.

    Returns:
        (n, channels, height, width), from -1 to 1. Images are far larger than their windows, so make them a
        batch at a time.

    Examples:
        >>> recurrence_images(np.array([[0.0, 1.0, 2.0]]))[0, 0].round(3).tolist()
        [[0.0, -1.0], [1.0, 0.0]]
    """
    windows = np.asarray(windows, float)
    if windows.ndim not in (2, 3):
        raise InputError(f"windows must have the shape (n, samples, channels); got {windows.shape}.")
    if size is not None and (len(size) != 2 or min(size) < 1):
        raise InputError(f"size must be a positive height and width; got {size}.")
    series = np.ascontiguousarray(np.atleast_3d(windows).transpose(0, 2, 1))
    count, channels, samples = series.shape
    side = max(samples - 1, 0)
    shape = (count, channels, *(size or (side, side)))
    if not side or not channels:
        return np.zeros(shape, np.float32)
    images = np.empty(shape, np.float32)
    if size is None:
        _draw(series, images)
        return images
    down = _interpolation(side, size[0])
    across = _interpolation(side, size[1]).T.copy()
    cells_each = channels * max(side * side, size[0] * size[1])
    for rows in slices(count, max(BATCH_CELLS // cells_each, 1)):
        batch = series[rows]
        square = np.empty((len(batch), channels, side, side), np.float32)
        _draw(batch, square)
        resized = np.matmul(down, square @ across, out=images[rows])
        resized.clip(-1, 1, out=resized)
    return images


def _interpolation(old: int, new: int) -> Images:
    """The (new, old) weights of linear interpolation, widened when shrinking so that no cell is skipped."""
    centres = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
    weights = np.maximum(1 - np.abs(centres[:, None] - np.arange(old)) / max(old / new, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@compiled
def _draw(series: Floats, images: Images) -> None:
    """Fill `images`. A missing state is multiplied by 0, since a branch would keep the loops off the vector units."""
    count, channels, samples = series.shape
    side = samples - 1
    present = np.empty((channels, side), np.float32)
    firsts = np.empty((channels, side), np.float32)
    seconds = np.empty((channels, side), np.float32)
    for n in range(count):
        # States are taken from the channel's first one, or a large offset would use up float32's digits.
        for c in range(channels):
            origin = np.nan
            for i in range(side):
                a, b = series[n, c, i], series[n, c, i + 1]
                if abs(a) < np.inf and abs(b) < np.inf:
                    if np.isnan(origin):
                        origin = a
                    present[c, i], firsts[c, i], seconds[c, i] = 1, a - origin, b - origin
                else:
                    present[c, i], firsts[c, i], seconds[c, i] = 0, 0, 0
        # A running maximum for each column, unlike a single one, can use the processor's vector units.
        peaks = np.zeros(side, np.float32)
        for c in range(channels):
            x, y, known = firsts[c], seconds[c], present[c]
            for i in range(side):
                xi, yi, ki = x[i], y[i], known[i]
                for j in range(side):
                    square = ((xi - x[j]) * (xi - x[j]) + (yi - y[j]) * (yi - y[j])) * known[j] * ki
                    peaks[j] = square if square > peaks[j] else peaks[j]
        peak = np.float32(0)
        for j in range(side):
            peak = max(peak, peaks[j])
        scale = np.float32(1 / np.sqrt(peak)) if peak > 0 else np.float32(0)
        one = np.float32(1)
        for c in range(channels):
            x, y, known = firsts[c], seconds[c], present[c]
            for i in range(side):
                xi, yi, factor, row = x[i], y[i], known[i] * scale, images[n, c, i]
                for j in range(side):
                    dx, dy = xi - x[j], yi - y[j]
                    cell = np.sqrt(dx * dx + dy * dy) * known[j] * factor
                    cell = cell if cell < one else one
                    # More than 135° from (1, 1) is exactly the quadrant where both are negative.
                    row[j] = -cell if (dx < 0) & (dy < 0) else cell
