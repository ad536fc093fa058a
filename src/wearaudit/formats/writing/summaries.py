"""Slow channels as tables with a row for each period, and event tags as a table; and both back to recordings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Recording, Signal
from wearaudit.data.spreadsheets import unescape
from wearaudit.data.study import MINUTE
from wearaudit.formats.sheets import general
from wearaudit.formats.signals import channels
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.writing.files import Cells, Field, File
from wearaudit.formats.writing.plain_tables import CLOCK, DATE, PERSON, Laid, assemble

SUMMARIES, EVENTS = "summaries", "events"
_KEYS = ["person", "time", "session"]
_STEM = re.compile(rf"{SUMMARIES}(_\d+(_\d+)?s)?")
_AXIS = re.compile(r"(?P<channel>.+)_(?P<axis>[xyz]|axis\d+)")


@dataclass(frozen=True)
class Slow:
    """One recording's channels that share a period, in seconds."""

    person: str
    session: str
    period: float
    signals: dict[str, Signal]


def instants(seconds: Floats) -> pl.Series:
    return pl.Series("time", np.rint(seconds * SECOND).astype(np.int64)).cast(pl.Datetime("us"))


def time_field(time: pl.Series, meaning: str) -> Field:
    fraction = ".%f" if (time.dt.microsecond() > 0).any() else ""
    return Field("time", "time", "datetime", meaning=meaning, pattern=f"{DATE} {CLOCK}{fraction}")


def axis_columns(name: str, signal: Signal) -> list[Cells]:
    """A column for each of a channel's axes."""
    values = signal.values.reshape(len(signal.values), -1)
    width = values.shape[1]
    axes = ["x", "y", "z"] if width == 3 else [f"axis{n}" for n in range(1, width + 1)]
    headers = [name] if width == 1 else [f"{name}_{axis}" for axis in axes]
    return [
        (Field(header, "signal", "number", name, signal.unit), pl.Series(header, axis, nan_to_null=True))
        for header, axis in zip(headers, values.T, strict=True)
    ]


def summary_tables(slow: Sequence[Slow]) -> Iterator[Laid]:
    """One table for each period. That of the longest is called summaries."""
    periods = sorted({part.period for part in slow}, reverse=True)
    for period in periods:
        fields: dict[str, Field] = {}
        rows = [_rows(part, fields) for part in slow if part.period == period]
        frame = pl.concat(rows, how="diagonal_relaxed")
        stem = SUMMARIES if period == periods[0] else f"{SUMMARIES}_{period:g}s".replace(".", "_")
        columns = _key_columns(frame, "The start of the period")
        columns += [(field, frame[header]) for header, field in fields.items()]
        yield assemble(File(stem, "summaries", ()), columns)


def events_table(events: Sequence[tuple[str, float, str]]) -> Laid:
    """From each tag's person, time and session."""
    frame = pl.DataFrame(events, _KEYS, orient="row")
    frame = frame.with_columns(instants(frame["time"].to_numpy()))
    return assemble(File(EVENTS, "events", ()), _key_columns(frame, "When the event was tagged"))


def read_summaries(path: Path) -> list[Recording] | None:
    """The recordings in a table of summaries, or None if the file is no such table."""
    frame = _read(path) if _STEM.fullmatch(path.stem) else None
    if frame is None:
        return None
    try:
        frame = frame.with_columns(pl.exclude(_KEYS).cast(pl.Float64))
    except pl.exceptions.InvalidOperationError:
        return None
    gap = pl.col("time").diff()
    same = (pl.col("person") == pl.col("person").shift()) & (pl.col("session") == pl.col("session").shift())
    gaps = frame.select(gap.filter(same & (gap > 0))).to_series()
    period = int(gaps.mode().sort()[0]) if len(gaps) else MINUTE * SECOND
    # Times are rounded to the microsecond, so a gap may be one off.
    follows = (same & ((gap - period).abs() <= 1)).fill_null(False)
    parts = frame.group_by((~follows).cum_sum().alias(" part"), maintain_order=True)
    return [_recording(rows, SECOND / period) for _, rows in parts]


def with_events(recordings: Sequence[Recording], path: Path) -> list[Recording] | None:
    """Each tag goes to the last recording of its person and session to begin before it, or else to the first.

    None if the file is no table of events.
    """
    frame = _read(path) if path.stem == EVENTS else None
    if frame is None or frame.width != len(_KEYS):
        return None
    places = defaultdict(list)
    for place, recording in sorted(enumerate(recordings), key=lambda pair: pair[1].start):
        places[recording.person, recording.session].append(place)
    tagged = list(recordings)
    for person, time, session in frame.iter_rows():
        if candidates := places[person, session]:
            begun = [place for place in candidates if recordings[place].start <= time / SECOND]
            place = begun[-1] if begun else candidates[0]
            tagged[place] = replace(tagged[place], tags=(*tagged[place].tags, time / SECOND))
    return tagged


def _rows(part: Slow, fields: dict[str, Field]) -> pl.DataFrame:
    """The rows of one recording. Its columns are added to `fields`."""
    start = min(signal.start for signal in part.signals.values())
    columns = []
    for name, signal in part.signals.items():
        late = round((signal.start - start) / part.period)
        for field, values in axis_columns(name, signal):
            fields.setdefault(field.header, field)
            columns.append(values.clear(late).append(values).cast(pl.Float64))
    length = max(map(len, columns))
    time = instants(start + part.period * np.arange(length))
    frame = pl.DataFrame([time, *(c.extend_constant(None, length - len(c)) for c in columns)])
    return frame.with_columns(person=pl.lit(part.person), session=pl.lit(part.session))


def _key_columns(frame: pl.DataFrame, meaning: str) -> list[Cells]:
    return [
        (PERSON, frame["person"]),
        (time_field(frame["time"], meaning), frame["time"]),
        (Field("session", "session", "string"), frame["session"].replace("", None)),
    ]


def _read(path: Path) -> pl.DataFrame | None:
    """A table that begins with person, time and session, with its times in microseconds."""
    sheets = general.read_sheets(FileEntry(path), lambda name: name in ("person", "session"))
    if len(sheets) != 1 or list(sheets[0].header[:3]) != _KEYS:
        return None
    frame = sheets[0].frame.rename(dict(zip(sheets[0].frame.columns, sheets[0].header, strict=True)))
    time = frame["time"]
    if time.dtype != pl.Datetime:
        time = time.cast(pl.String).str.to_datetime(f"{DATE} {CLOCK}%.f", time_unit="us", strict=False)
    if time.has_nulls():
        raise InputError(f"{path} has a time that is not written like 2024-01-31 13:45:00. Correct it.")
    labels = pl.col("person", "session").cast(pl.String).fill_null("")
    return frame.with_columns(unescape(labels), time.dt.epoch("us"))


def _recording(rows: pl.DataFrame, rate: float) -> Recording:
    start = rows["time"][0] / SECOND
    signals = {}
    for name, headers in _channels([name for name in rows.columns if name not in (*_KEYS, " part")]).items():
        values = rows.select(headers).to_numpy()
        if not np.isnan(values).all():
            values = values[:, 0] if len(headers) == 1 else values
            signals[name] = Signal(values, rate, start, UNITS.get(name, ""))
    return Recording(
        rows["person"][0], rows["session"][0], start, channels.ordered(signals), partial(dict, signals)
    )


def _channels(headers: list[str]) -> Mapping[str, list[str]]:
    """The columns of each channel."""
    grouped = defaultdict(list)
    for header in headers:
        axis = _AXIS.fullmatch(header)
        grouped[axis["channel"] if axis else header].append(header)
    return {(name if len(axes) > 1 else axes[0]): axes for name, axes in grouped.items()}
