"""Check one channel, find the stretches of it that hold a signal, and add it up by window."""

import math

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.errors import InputError


def one_channel(values: Floats, rate: float, *, name: str, lowest_rate: float) -> Floats:
    """`values` as a vector of doubles, or an error that says why they or their rate cannot be used."""
    if not (math.isfinite(rate) and rate >= lowest_rate):
        raise InputError(f"{name} must be sampled at {lowest_rate:g} Hz or more; got rate={rate:g}.")
    channel = np.asarray(values, dtype=np.float64)
    if channel.ndim == 2 and channel.shape[1] == 1:
        channel = channel[:, 0]
    if channel.ndim != 1:
        raise InputError(f"{name} must be one channel, of shape (samples,); got shape {channel.shape}.")
    return channel


def check_windows(starts: Floats, seconds: float) -> Floats:
    """`starts` as a vector of doubles, or an error if they and `seconds` do not describe windows."""
    if not (math.isfinite(seconds) and seconds > 0):
        raise InputError(f"seconds must be a positive window length; got {seconds:g}.")
    starts = np.atleast_1d(np.asarray(starts, dtype=np.float64))
    if starts.ndim != 1 or not np.isfinite(starts).all():
        raise InputError("starts must be a vector of finite times, in seconds from the first sample.")
    return starts


def runs(mask: Bools, shortest: float = 1) -> Ints:
    """The first index and the stop of every run of `shortest` or more True values, as rows."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return edges[edges[:, 1] - edges[:, 0] >= shortest]


def live_stretches(
    values: Floats, *, bridge: float, flat: float, shortest: float
) -> list[tuple[int, Floats]]:
    """Split at gaps and where the sensor is stuck, into pairs of a first index and finite values.

    All lengths are in samples. Gaps of up to `bridge` are filled by a straight line. A value repeated `flat`
    times is a gap. Stretches under `shortest`, and those that never change, are dropped.
    """
    present = np.isfinite(values)
    for first, stop in runs(values[1:] == values[:-1], flat):
        present[first : stop + 1] = False
    if not present.any():
        return []
    found = runs(present)
    apart = found[1:, 0] - found[:-1, 1] > bridge
    firsts = found[np.append(True, apart), 0]
    stops = found[np.append(apart, True), 1]
    long = stops - firsts >= shortest
    stretches = []
    for first, stop in zip(firsts[long], stops[long], strict=True):
        part = bridged(values[first:stop], present[first:stop])
        if part.min() < part.max():
            stretches.append((int(first), part))
    return stretches


def bridged(values: Floats, present: Bools) -> Floats:
    """`values` with a straight line across each gap."""
    if present.all():
        return values
    return np.interp(np.arange(len(values)), np.flatnonzero(present), values[present])


def window_totals(times: Floats, amounts: Floats, starts: Floats, seconds: float) -> Floats:
    """For each window, the sum of the `amounts` whose sorted `times` fall in it."""
    running = np.append(0, np.cumsum(amounts))
    return running[np.searchsorted(times, starts + seconds)] - running[np.searchsorted(times, starts)]


def block_means(values: Floats, size: int) -> Floats:
    """The mean of every `size` samples. The last block may be shorter."""
    firsts = np.arange(0, len(values), size)
    return np.add.reduceat(values, firsts) / np.minimum(size, len(values) - firsts)
