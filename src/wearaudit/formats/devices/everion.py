"""Biovotion Everion: long CSV files of `count,streamType,tag,time,values`, with times in whole Unix seconds."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.data.study import MINUTE
from wearaudit.formats import clock, names
from wearaudit.formats.devices import decoded
from wearaudit.formats.found import FoundData
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import general
from wearaudit.formats.sheets.sheet import SheetSource
from wearaudit.formats.signals import grid
from wearaudit.formats.signals.stray_text import without_stray_text
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import known

_SIGNALS, _FEATURES, _AGGREGATES, _EVENTS, _SENSORS = 2, 4, 5, 6, 16
_TAGS = {
    6: "heart_rate", 7: "oxygen_saturation", 8: "perfusion_index", 9: "motion_activity", 10: "activity_class",
    11: "hrv", 12: "breathing_rate", 13: "energy", 15: "core_temperature", 19: "local_temperature",
    20: "pressure", 21: "electrode", 70: "blood_pulse_wave", 71: "steps", 118: "skin_temperature",
    119: "barometer_temperature",
}  # fmt: skip
_CHANNELS = {"heart_rate": "hr", "skin_temperature": "temp"}
_INTERVAL, _LIGHTS, _AXES = 14, (80, 81, 82, 83), (84, 85, 86)
_LIGHT_CURRENTS = (88, 89, 90, 91, 92)  # how the device drives its lights
_SENSOR_RATE = 51.2
_KIND = re.compile(r"CsvData_[a-z_]+?(?=_EV-|$)", re.IGNORECASE)
_WHOLE_NUMBERS = ("count", "streamtype", "tag", "time")

# By stream and then by tag, the rows of time, count and value.
_Streams = dict[float, dict[float, pl.DataFrame]]


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    rest = []
    for entry in entries:
        if not general.mentions(entry, "streamtype", "tag", "count"):
            rest.append(entry)
            continue
        place = files.absolute(entry.path).parent / _KIND.sub("", files.stem(entry.path.name)).strip("_")
        with found.attempt("Everion", entry):
            streams = _streams(entry, found.log)
            kinds = set(streams)
            if kinds & {_SIGNALS, _FEATURES, _SENSORS}:
                decoded.add(entry, _decode, found, place, _to_signals(streams, found.log))
            if _AGGREGATES in kinds:
                _add_minutes(streams[_AGGREGATES], SheetSource(entry.path, place=place), found)
            found.log.unread("Everion", _unread_tags(streams), str(entry))
            if kinds == {_EVENTS}:
                found.log.harmless("{n} Everion log(s) of the device's own state.", entry.path)
            if kinds - {_SIGNALS, _FEATURES, _SENSORS, _AGGREGATES, _EVENTS}:
                found.log.lose("{n} Everion file(s) whose tags are not documented.", where=[str(entry)])
                found.log.fates.file(entry.path, "unseen", "Its tags are not documented.")
    return rest


def _streams(entry: FileEntry, log: Log) -> _Streams:
    return {
        stream: {tag: _once_each(tagged) for tag, tagged in _by(rows, "tag").items()}
        for stream, rows in _by(_rows(entry, log), "stream").items()
    }


def _by(rows: pl.DataFrame, column: str) -> dict[float, pl.DataFrame]:
    """The rows of each value, in rising order. A file mostly has one stream, which then needs no copy."""
    if rows[column].min() == rows[column].max():
        return {rows[column][0]: rows.drop(column)}
    parts = rows.partition_by(column, as_dict=True, include_key=False)
    return {value: part for (value,), part in sorted(parts.items())}


def _once_each(rows: pl.DataFrame) -> pl.DataFrame:
    """One tag's samples in order of time, without those that a download repeats."""
    time = rows["time"].to_numpy()
    if np.all(time[1:] > time[:-1]):
        return rows
    sample = pl.col("time", "count")
    is_last = pl.any_horizontal(sample.ne_missing(sample.shift(-1)))
    return rows.sort("time", "count", "value").filter(is_last)


def _rows(entry: FileEntry, log: Log) -> pl.DataFrame:
    """The complete rows. A value's second number, its quality, is dropped."""
    sheets = general.read_sheets(entry, lambda name: names.key(name) not in _WHOLE_NUMBERS)
    if not sheets:
        raise InputError(f"{entry} has no rows below a header. Export it again.")
    sheet = sheets[0]
    for i, name in enumerate(sheet.header):
        if names.key(name) == "values":
            first = sheet.frame.to_series(i).cast(pl.String).str.split_exact(";", 0).struct[0].alias(str(i))
            first = without_stray_text(first, "values", str(entry), log)
            sheet = replace(sheet, frame=sheet.frame.with_columns(first))
    cells = known.KnownColumns(sheet, log, "time")
    columns = {"stream": "streamtype", "tag": "tag", "count": "count", "value": "values"}
    cells.leave_others("Everion", ["time", *columns.values()])
    frame = pl.DataFrame(
        {"time": cells.seconds, **{name: cells.numbers(key) for name, key in columns.items()}}
    )
    count = frame.height
    frame = frame.drop_nulls().filter(pl.col("value").abs() < 1e30)
    log.lose("{n} incomplete row(s) in Everion files.", n=count - frame.height, where=[str(entry)])
    if frame.is_empty():
        raise InputError(f"{entry} has no complete row. Export it again.")
    return frame


def _unread_tags(streams: _Streams) -> list[str]:
    """The streams of signals and aggregates are read whole, but those of features and sensors by known tags."""
    known_tags = {_FEATURES: [_INTERVAL], _SENSORS: [*_LIGHTS, *_AXES, *_LIGHT_CURRENTS]}
    return [
        f"tag {tag:g}"
        for stream, tags in known_tags.items()
        for tag in streams.get(stream, {})
        if tag not in tags
    ]


def _add_minutes(by_tag: dict[float, pl.DataFrame], source: SheetSource, found: FoundData) -> None:
    wearer = clock.choose(None, found.hints.zone, "Everion", str(source), found.log)
    measured = {
        _TAGS.get(int(tag), f"tag_{tag:g}"): known.by_period(
            wearer.local(tagged["time"].to_numpy().astype(np.int64)),
            tagged["value"].to_numpy(),
            MINUTE,
            total=False,
        )
        for tag, tagged in by_tag.items()
    }
    found.sheets += known.tabulate(source, measured, MINUTE)


def _decode(entry: FileEntry, log: Log) -> decoded.Decoded:
    return _to_signals(_streams(entry, log), log)


def _to_signals(streams: _Streams, log: Log) -> decoded.Decoded:
    signals: dict[str, Signal | None] = {}
    for tag, tagged in streams.get(_SIGNALS, {}).items():
        name = _TAGS.get(int(tag), f"tag_{tag:g}")
        name = _CHANNELS.get(name, name)
        signals[name] = grid.follow(
            grid.spread(tagged["time"].to_numpy()), tagged["value"].to_numpy(), UNITS.get(name, "")
        )
    beats = streams.get(_FEATURES, {}).get(_INTERVAL)
    if beats is not None:
        intervals = beats["value"].to_numpy() / 1_000
        signals["ibi"] = grid.hold_intervals(_beat_times(beats["time"].to_numpy(), intervals), intervals, [])
    sensors = streams.get(_SENSORS, {})
    for number, tag in enumerate(_LIGHTS, 1):
        if tag in sensors:
            signals[f"light_{number}"] = _sensor(sensors[tag], ["value"], "")
    if all(tag in sensors for tag in _AXES):
        x, y, z = (sensors[tag].select("time", "count", pl.col("value").alias(str(tag))) for tag in _AXES)
        both = x.join(y, on=["time", "count"]).join(z, on=["time", "count"]).sort("time", "count")
        signals["acc"] = _in_g(_sensor(both, list(map(str, _AXES)), "g"), log)
    return decoded.Decoded({name: signal for name, signal in signals.items() if signal}, utc=True)


def _sensor(rows: pl.DataFrame, columns: list[str], unit: str) -> Signal | None:
    time = rows["time"].to_numpy()
    if len(time) and np.ptp(time) < 2:
        # Too short to measure the rate.
        time = time[0] + np.arange(len(time)) / _SENSOR_RATE
    values = rows.select(columns).to_numpy()
    return grid.follow(grid.spread(time), values if len(columns) > 1 else values[:, 0], unit)


def _in_g(counts: Signal | None, log: Log) -> Signal | None:
    """The scale is not documented, but gravity is always there, and sensors count in powers of two."""
    size = np.nanmedian(np.linalg.norm(counts.values, axis=1)) if counts else 0
    if not counts or not size > 0:
        return None
    log.add(
        "chosen", "Everion's acceleration is brought to g by the power of two that is nearest to gravity."
    )
    return replace(counts, values=counts.values / np.float32(2 ** np.round(np.log2(size))))


def _beat_times(seconds: Floats, intervals: Floats) -> Floats:
    """Within a run of beats the intervals give finer times than the stamps, which only anchor the run."""
    run = np.cumsum(np.append(0, np.abs(np.diff(seconds) - intervals[1:]) >= 1))
    elapsed = np.cumsum(intervals)
    return elapsed + (np.bincount(run, seconds + 0.5 - elapsed) / np.bincount(run))[run]
