"""Signals in the Empatica E4's layout: a file for each channel, headed by its start and its rate."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Signal
from wearaudit.formats.devices.e4 import COUNTS_PER_G, FASTEST
from wearaudit.formats.signals import grid
from wearaudit.formats.writing.plain_tables import is_whole

E4_FILES = {"acc": "ACC", "ppg": "BVP", "eda": "EDA", "temp": "TEMP", "hr": "HR", "ibi": "IBI"}
# A smaller number is not taken for a Unix time, so such a start is written as a date.
_FIRST_UNIX = 1e8


def fits(name: str, signal: Signal) -> bool:
    """Whether the layout has a file for this channel, with these axes and at this rate."""
    if name not in E4_FILES or signal.values.shape[1:] != ((3,) if name == "acc" else ()):
        return False
    if name == "ibi":
        return signal.rate == grid.BEAT_RATE
    return float(signal.rate).is_integer() and 1 <= signal.rate <= FASTEST


def write_channel(name: str, signal: Signal, path: Path) -> None:
    """Each sample is written with the fewest digits that read back exactly, and as NaN if it is missing."""
    start = _instant(signal.start)
    if name == "ibi":
        header = f"{start}, IBI\n"
        rows = pl.DataFrame(beats_of(signal).round(6), orient="row")
    else:
        values = signal.values.astype(np.float32).reshape(len(signal.values), -1)
        if name == "acc":
            values = values * COUNTS_PER_G
        header = "".join(", ".join([cell] * values.shape[1]) + "\n" for cell in (start, f"{signal.rate:.6f}"))
        rows = pl.DataFrame(values, orient="row", nan_to_null=True)
        if name == "acc" and all(map(is_whole, rows)):
            rows = rows.cast(pl.Int64)
    with path.open("xb") as file:
        file.write(header.encode())
        rows.write_csv(file, include_header=False, null_value="NaN")


def write_tags(tags: Sequence[float], path: Path) -> None:
    path.write_text("".join(f"{_instant(tag)}\n" for tag in tags), encoding="utf-8", newline="\n")


def beats_of(signal: Signal) -> Floats:
    """For each beat, its seconds from the signal's start and the interval that it ends.

    The device's own beats are used as far as the samples still show them. Once a step has changed the samples,
    the beats are worked out from those, so that nothing is written that the step did away with.
    """
    shown = signal.values.astype(np.float32)
    if signal.beats is not None:
        last_tick = np.ceil(signal.beats[:, 0] * signal.rate).astype(int) - 1
        within = (last_tick >= 0) & (last_tick < len(shown))
        beats = signal.beats[within]
        beats = beats[shown[last_tick[within]] == beats[:, 1].astype(np.float32)]
        if np.isin(shown[~np.isnan(shown)], beats[:, 1].astype(np.float32)).all():
            return beats
    return _beats_from_samples(shown, signal.rate)


def _beats_from_samples(values: Floats, rate: float) -> Floats:
    """A run of equal samples is as many intervals as fit in it, the last of which ends with it."""
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    ends = np.append(firsts[1:], len(values))
    filled = values[firsts] > 0
    firsts, ends = firsts[filled], ends[filled]
    intervals = values[firsts].astype(float)
    counts = np.maximum(np.rint((ends - firsts) / rate / intervals), 1).astype(int)
    run = np.repeat(np.arange(len(counts)), counts)
    to_come = np.cumsum(counts)[run] - 1 - np.arange(len(run))
    return np.column_stack([ends[run] / rate - to_come * intervals[run], intervals[run]])


def _instant(seconds: float) -> str:
    if seconds >= _FIRST_UNIX:
        return f"{seconds:.6f}"
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
