"""What analysts take from raw signals, window by window."""

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Signal
from wearaudit.signals import eda, pulse
from wearaudit.signals.stretches import window_totals

SMALLEST_RESPONSE = (
    0.02  # µS: a lower limit counts noise, and a higher one misses the wrist's small responses
)
LONGEST_SPAN = 366 * 86_400  # seconds: a channel with a wrong clock stretches the windows no further
# Successive differences behind a window's variability: about ten seconds of beats, the shortest in common use.
FEWEST_DIFFERENCES = 10
SUMMARY_UNITS = {"hr": "beats a minute", "hrv": "ms", "activity": "g", "responses": "skin responses a minute"}


def summarise(
    signals: dict[str, Signal], seconds: int, span: tuple[float, float] | None = None
) -> dict[str, Signal]:
    """For each window: `hr`, `hrv`, `activity`, skin `responses` a minute, and the mean of any other channel.

    `hrv` is the root mean square of successive differences between beats (RMSSD), from the pulse wave or, without
    one, from the device's intervals. `activity` is the spread of acceleration's length. Channels with several
    axes have no mean, and channels that are summaries already are averaged.
    """
    if not signals:
        return {}
    start, stop = span or time_span(signals)
    starts = start + seconds * np.arange((stop - start + 0.5) // seconds)
    found: dict[str, Floats] = {}
    for name, signal in signals.items():
        if signal.values.ndim == 1 and name not in ("ppg", "ibi"):
            found[name] = _window_means(signal.values, signal, starts, seconds)
    if (acc := signals.get("acc")) and acc.values.ndim == 2:
        length = np.linalg.norm(acc.values.astype(float), axis=1)
        mean, square = (_window_means(x, acc, starts, seconds) for x in (length, length**2))
        found["activity"] = np.sqrt(np.maximum(square - mean**2, 0))
    for name, values in _heart(signals, starts, seconds).items():
        found.setdefault(name, values)
    if (skin := signals.get("eda")) and skin.rate >= eda.LOWEST_RATE and skin.values.ndim == 1:
        times, sizes = eda.responses(eda.decompose_eda(skin.values, skin.rate), skin.rate)
        large = (sizes >= SMALLEST_RESPONSE).astype(float)
        counts = window_totals(skin.start + times, large, starts, seconds)
        found["responses"] = np.where(np.isnan(found["eda"]), np.nan, counts * 60 / seconds)
    return {name: Signal(values, 1 / seconds, start, "") for name, values in found.items()}


def time_span(signals: dict[str, Signal]) -> tuple[float, float]:
    """When the first signal starts and the last one stops, in seconds since 1970."""
    start = min((signal.start for signal in signals.values()), default=0.0)
    stop = max((signal.start + signal.seconds for signal in signals.values()), default=0.0)
    return start, min(stop, start + LONGEST_SPAN)


def _heart(signals: dict[str, Signal], starts: Floats, seconds: int) -> dict[str, Floats]:
    if (ppg := signals.get("ppg")) and ppg.rate >= pulse.LOWEST_RATE and ppg.values.ndim == 1:
        beats = pulse.analyse_pulse(ppg.values, ppg.rate)
        changes = np.diff(beats.intervals, prepend=np.nan)
        differences = np.isfinite(changes).astype(float)
        return {
            "hr": pulse.heart_rate(beats, starts - ppg.start, seconds),
            "hrv": _rmssd(ppg.start + beats.beats, changes, differences, starts, seconds),
        }
    if (ibi := signals.get("ibi")) and ibi.values.ndim == 1:
        # Each interval is held until the next begins, so equal neighbours show no change, and beats are counted
        # by their length. The first of each run has no beat before it.
        held = ibi.values.astype(float)
        changes = np.diff(held, prepend=np.nan)
        opens_run = np.isfinite(held) & np.isnan(changes)
        beats_per_sample = np.nan_to_num(1 / (ibi.rate * np.where(held > 0, held, np.nan)))
        differences = np.where(opens_run, beats_per_sample - 1, beats_per_sample)
        times = ibi.start + np.arange(len(held)) / ibi.rate
        return {"hrv": _rmssd(times, changes, differences, starts, seconds)}
    return {}


def _rmssd(times: Floats, changes: Floats, differences: Floats, starts: Floats, seconds: int) -> Floats:
    """In ms, from the `changes` of interval at `times`, each of which stands for so many `differences`."""
    squares = window_totals(times, np.nan_to_num(changes) ** 2, starts, seconds)
    count = window_totals(times, differences, starts, seconds)
    return 1_000 * np.sqrt(squares / np.where(count >= FEWEST_DIFFERENCES, count, np.nan))


def _window_means(values: Floats, signal: Signal, starts: Floats, seconds: int) -> Floats:
    """NaN where half is missing. A signal slower than the windows gives each the value at its middle."""
    length = max(round(seconds * signal.rate), 1)
    middle = (starts + seconds / 2 - signal.start) * signal.rate
    first = np.floor(middle - (length - 1) / 2 + 1e-6).astype(int)
    edges = np.clip([first, first + length], 0, len(values))
    sums, counts = (
        np.diff(np.append(0, np.cumsum(x, dtype=float))[edges], axis=0)[0]
        for x in (np.nan_to_num(values), ~np.isnan(values))
    )
    return sums / np.where(2 * counts >= length, counts, np.nan)
