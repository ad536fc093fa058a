"""Whether a device, and its optical sensor, lay on the skin. All times are in seconds since 1970."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from wearaudit.data.arrays import Bools, Floats, Ints, compiled, slices
from wearaudit.data.recording import Signal
from wearaudit.signals.stretches import runs

Spans = list[tuple[float, float]]

# Each limit errs towards keeping data, since removing good data understates risk. None of the 229 public
# recordings in docs/screening.md is judged off the wrist; removals are tested on simulations only.
BLOCK_SECONDS = 8.0  # several beats of the slowest pulse
SHORTEST_BLOCKS = 22  # about 3 minutes: a shorter spell is left alone
COOLING_BLOCKS = 38  # about 5 minutes
RESTING_G = 0.013  # the deviation of a device on a table, allowing for coarse quantisation
CALM_G = 0.05  # above this, movement can drown a real pulse
DRY_EDA = 0.03  # µS: any more is taken for skin
ROOM_CELSIUS = 27.0  # a device that is cooler may have been taken off
SKIN_CELSIUS = 30.0  # a sensor that is warmer touches skin, with a pulse or without
NOISE_FLATNESS = 0.35  # white noise has a spectral flatness of 0.57, and a pulse rarely 0.25
STUCK_FLATNESS = 1.0  # given to a constant
PULSE_BAND = (0.5, 6.0)  # Hz: the pulse and its first harmonics
LOWEST_PPG_RATE = 16.0  # Hz: over twice the top of that band
_FEWEST_SAMPLES = 4  # in a block, for a deviation
_BLOCKS_AT_ONCE = 512  # bounds memory


@dataclass(frozen=True)
class Contact:
    """When the device was `off` the wrist, showed `no_pulse`, and was `covered`: no pulse and no skin heat."""

    off: Spans
    no_pulse: Spans
    covered: Spans


def judge_contact(signals: dict[str, Signal]) -> Contact:
    """Weigh acceleration, pulse, EDA and temperature, in their standard units. Any may be absent."""
    # Without either of these no rule can fire, and their extent bounds the grid whatever the other clocks say.
    deciding = [signals[name] for name in ("acc", "ppg") if name in signals]
    if not deciding:
        return Contact([], [], [])
    longest = max(deciding, key=lambda signal: signal.seconds)
    count = int(longest.seconds / BLOCK_SECONDS)
    if count < SHORTEST_BLOCKS:
        return Contact([], [], [])
    edges = longest.start + BLOCK_SECONDS * np.arange(count + 1)
    motion = _moments(signals.get("acc"), edges)[1]
    eda = _moments(signals.get("eda"), edges)[0]
    temp = _moments(signals.get("temp"), edges)[0]
    flatness = _flatness(signals.get("ppg"), edges)

    noise = _mostly(flatness > NOISE_FLATNESS, ~np.isnan(flatness))
    noise &= ~_mostly(motion > CALM_G, ~np.isnan(motion))
    # A stuck sensor is an electrical fault, which says nothing about the other channels.
    no_pulse = _lasting(noise & (flatness != STUCK_FLATNESS), min(COOLING_BLOCKS, count))

    # Comparisons with NaN are false, so a missing sensor is evidence neither way.
    still, dry = motion < RESTING_G, eda < DRY_EDA
    worn = (motion >= RESTING_G) | (eda >= DRY_EDA) | (~np.isnan(flatness) & ~noise)
    off = np.zeros(count, bool)
    for first, stop in runs(~worn & (still | noise)):
        cold = first + np.flatnonzero(temp[first:stop] < ROOM_CELSIUS)
        if len(cold):
            # A device takes minutes to cool after it is taken off.
            off[max(first, cold[0] - COOLING_BLOCKS) : cold[-1] + 1] = True
    off = _lasting(off | (still & dry & noise))

    def spans(mask: Bools) -> Spans:
        times = np.r_[
            edges[0] - BLOCK_SECONDS, edges[1:-1], edges[-1] + BLOCK_SECONDS
        ]  # the channels' ends are ragged
        return [(float(times[first]), float(times[stop])) for first, stop in runs(mask)]

    return Contact(spans(off), spans(no_pulse), spans(_lasting(no_pulse & (temp < SKIN_CELSIUS))))


def _lasting(mask: Bools, shortest: int = SHORTEST_BLOCKS) -> Bools:
    kept = np.zeros_like(mask)
    for first, stop in runs(mask, shortest):
        kept[first:stop] = True
    return kept


def _mostly(votes: Bools, known: Bools) -> Bools:
    """Whether most of the known blocks in the surrounding five minutes agree."""
    for_and_against = np.where(votes, 2, 0) - np.where(known, 1, 0)
    balance = ndimage.convolve1d(for_and_against, np.ones(COOLING_BLOCKS + 1, int), mode="reflect")
    return (balance > 0) & ndimage.binary_dilation(known)  # a ragged edge goes with its neighbours


def _moments(signal: Signal | None, edges: Floats) -> tuple[Floats, Floats]:
    """The largest mean and the largest standard deviation among the axes, between each pair of times."""
    means, deviations = np.full((2, len(edges) - 1), np.nan)
    if signal is not None and len(signal.values):
        bounds = np.round((edges - signal.start) * signal.rate).clip(0, len(signal.values)).astype(np.int64)
        values = np.ascontiguousarray(signal.values, np.float32).reshape(len(signal.values), -1)
        _block_moments(values, bounds, means, deviations)
    return means, deviations


@compiled
def _block_moments(values: Floats, bounds: Ints, means: Floats, deviations: Floats) -> None:
    for block in range(len(means)):
        for axis in range(values.shape[1]):
            count, total, squares = 0, 0.0, 0.0
            for i in range(bounds[block], bounds[block + 1]):
                value = np.float64(values[i, axis])
                if not np.isnan(value):
                    count += 1
                    total += value
                    squares += value * value
            if count:
                mean = total / count
                deviation = (
                    np.sqrt(max(squares / count - mean * mean, 0.0)) if count >= _FEWEST_SAMPLES else np.nan
                )
                # Written with `not`, so that the NaN which they start as is replaced too.
                if not means[block] > mean:
                    means[block] = mean
                if not deviations[block] > deviation:
                    deviations[block] = deviation


def _flatness(ppg: Signal | None, edges: Floats) -> Floats:
    """Spectral flatness from 0.5 to 6 Hz in each block. It needs no scale, and PPG has none."""
    flatness = np.full(len(edges) - 1, np.nan)
    if ppg is None or ppg.rate < LOWEST_PPG_RATE or ppg.seconds < BLOCK_SECONDS:
        return flatness
    if ppg.values.size != len(ppg.values):  # several axes
        return flatness
    width = int(BLOCK_SECONDS * ppg.rate)
    firsts = ((edges[:-1] - ppg.start) * ppg.rate).astype(np.int64).clip(0, len(ppg.values) - width)
    blocks = np.lib.stride_tricks.sliding_window_view(ppg.values.ravel(), width)
    taper = np.hanning(width).astype(np.float32)
    lowest, highest = (int(hertz * BLOCK_SECONDS) for hertz in PULSE_BAND)
    for rows in slices(len(firsts), _BLOCKS_AT_ONCE):
        batch = blocks[firsts[rows]]
        spectrum = fft.rfft((batch - batch.mean(axis=1, keepdims=True)) * taper)
        power = np.abs(spectrum[:, lowest : highest + 1]).astype(float) ** 2 + 1e-60
        ratio = np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1)
        flatness[rows] = np.where(np.ptp(batch, axis=1) == 0, STUCK_FLATNESS, ratio)
    flatness[(edges[1:] <= ppg.start) | (edges[:-1] >= ppg.start + ppg.seconds)] = np.nan
    return flatness
