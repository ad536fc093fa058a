"""A study's recordings to clips: the raw signals of each 2.5 s gesture episode, side by side.

A clip holds series, each a `Feature.family`: `acc x`, `acc y`, `acc z`, `ppg` and `bvp` at 32 Hz, and `hr`,
`br`, `ibi`, `eda`, `tonic`, `phasic` and `temp` at 4 Hz. That is 470 numbers, or 2.7 MB an hour.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.samples import Feature, Track
from wearaudit.samples.episodes import Cut, episode_track, screened
from wearaudit.signals import eda, pulse
from wearaudit.signals.breathing import breathing_rate
from wearaudit.signals.episodes import find_episodes
from wearaudit.signals.motion_windows import RATE, SECONDS, resample

SLOW_RATE = 4.0  # Hz: that of an E4's skin conductance and temperature
HEART_SECONDS, BREATH_SECONDS = 10, 30  # both shorter than the gap that `halves` leaves
RUN = 24  # clips in a minute
MOST_RUNS = 120  # of a recording; a longer one keeps whole minutes, evenly spread


class ClipSeries(NamedTuple):
    name: str
    channel: str  # that it is made from
    signal: Signal
    rate: float  # in a clip


def clip(recording: Recording) -> Cut:
    signals, findings, unreadable = screened(recording)
    starts = _starts(signals)
    features: list[Feature] = []
    parts = [np.empty((len(starts), 0), np.float32)]
    for name, channel, signal, rate in _series(signals):
        parts.append(_windows(signal, starts, rate))
        features += series_features(name, (channel,), parts[-1].shape[1])
    values = np.hstack(parts)
    kept = ~np.isnan(values).all(axis=1)
    return Cut(starts[kept], values[kept], tuple(features), findings, unreadable)


def clip_track(recordings: Sequence[Recording], clips: Sequence[Cut]) -> Track | None:
    """Join the recordings' clips. None if there are none."""
    # One recording's heart rate may be the device's and another's derived, yet both are one series.
    channels: dict[str, set[str]] = defaultdict(set)
    for feature in {feature for cut in clips for feature in cut.features}:
        channels[feature.family].update(feature.columns)
    columns = {family: tuple(sorted(names)) for family, names in channels.items()}
    alike = [
        replace(cut, features=tuple(replace(f, columns=columns[f.family]) for f in cut.features))
        for cut in clips
    ]
    track, _ = episode_track(recordings, alike)
    return track and replace(track, kind="clips", resolution="gesture", step=SECONDS)


def series_features(name: str, columns: tuple[str, ...], length: int) -> list[Feature]:
    return [Feature(f"{name}: sample {i}", columns, family=name) for i in range(length)]


def _motion(signals: dict[str, Signal]) -> Signal | None:
    acc = signals.get("acc")
    return acc if acc and acc.values.shape[1:] == (3,) and len(acc.values) else None


def _starts(signals: dict[str, Signal]) -> Floats:
    """Episodes are placed on gestures, and one after another wherever acceleration is missing."""
    origin = min((signal.start for signal in signals.values()), default=0.0)
    slots = []
    for signal in signals.values():
        first = np.ceil((signal.start - origin) / SECONDS)
        slots.append(np.arange(first, (signal.start + signal.seconds - origin) // SECONDS))
    starts = origin + SECONDS * np.unique(np.concatenate([np.empty(0), *slots]))
    if acc := _motion(signals):
        found = acc.start + find_episodes(acc.values, acc.rate).starts
        free = np.searchsorted(found, starts - SECONDS, "right") == np.searchsorted(found, starts + SECONDS)
        starts = np.sort(np.concatenate([found, starts[free]]))
    run = np.arange(len(starts)) // RUN
    if len(starts) > RUN * MOST_RUNS:
        starts = starts[np.isin(run, np.linspace(0, run[-1], MOST_RUNS).round())]
    return starts


def _series(signals: dict[str, Signal]) -> Iterator[ClipSeries]:
    if acc := _motion(signals):
        for axis, values in zip("xyz", resample(acc.values, acc.rate).T, strict=True):
            yield ClipSeries(f"acc {axis}", "acc", replace(acc, values=values, rate=RATE), RATE)
    single = {name: s for name, s in signals.items() if s.values.ndim == 1 and len(s.values)}
    for name in ("hr", "ibi", "eda", "temp"):
        if name in single:
            yield ClipSeries(name, name, single[name], SLOW_RATE)
    if ppg := single.get("ppg"):
        yield ClipSeries("ppg", "ppg", ppg, RATE)
        if ppg.rate >= pulse.LOWEST_RATE:
            yield from (series for series in _from_pulse(ppg) if series.name not in single)
    if (skin := single.get("eda")) and skin.rate >= eda.LOWEST_RATE:
        parts = eda.decompose_eda(skin.values, skin.rate)
        yield ClipSeries("tonic", "eda", replace(skin, values=parts.tonic), SLOW_RATE)
        yield ClipSeries("phasic", "eda", replace(skin, values=parts.phasic), SLOW_RATE)


def _from_pulse(ppg: Signal) -> Iterator[ClipSeries]:
    found = pulse.analyse_pulse(ppg.values, ppg.rate)
    yield ClipSeries("bvp", "ppg", replace(ppg, values=found.bvp), RATE)
    seconds = np.arange(np.ceil(ppg.seconds))
    heart = pulse.heart_rate(found, seconds - HEART_SECONDS / 2, HEART_SECONDS)
    breath = breathing_rate(ppg.values, found, seconds - BREATH_SECONDS / 2, BREATH_SECONDS)
    yield ClipSeries("hr", "ppg", Signal(heart, 1.0, ppg.start, "bpm"), SLOW_RATE)
    yield ClipSeries("br", "ppg", Signal(breath, 1.0, ppg.start, "1/min"), SLOW_RATE)
    times = np.arange(np.ceil(ppg.seconds * SLOW_RATE)) / SLOW_RATE
    intervals = np.append(found.intervals, np.nan)[np.searchsorted(found.beats, times)]
    yield ClipSeries("ibi", "ppg", Signal(intervals, SLOW_RATE, ppg.start, "s"), SLOW_RATE)


def _windows(signal: Signal, starts: Floats, rate: float) -> Floats:
    """The signal at `rate` Hz in each episode: episodes x samples, NaN where it is missing."""
    values = signal.values
    width = min(max(round(signal.rate / rate), 1), len(values))
    if width > 1:  # averaged first, against aliasing
        values = np.convolve(values, np.ones(width) / width, "valid")
    offsets = np.arange(round(SECONDS * rate)) / rate
    places = ((starts - signal.start)[:, None] + offsets) * signal.rate
    windows = np.interp(places - (width - 1) / 2, np.arange(len(values)), values)
    inside = (places > -0.5) & (places < len(signal.values)) & (np.abs(windows) < np.finfo(np.float32).max)
    return np.where(inside, windows, np.nan).astype(np.float32)
