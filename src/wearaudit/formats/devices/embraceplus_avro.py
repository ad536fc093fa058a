"""EmbracePlus raw data: Avro files of about half an hour each."""

import io
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.formats.signals import channels, grid, kept
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import library

_STREAMS = {
    "accelerometer": "acc",
    "gyroscope": "gyro",
    "magnetometer": "mag",
    "bvp": "ppg",
    "eda": "eda",
    "temperature": "temp",
    "steps": "steps",
    "ambientLight": "light",
}
# A longer time between two peaks is a pause in their detection, and a shorter one a false peak.
_BEAT = (0.25, 2.5)


@dataclass(frozen=True)
class Session:
    """`enrolled` is the study, site and participant. `peaks` and `tags` are in seconds since 1970, in UTC.

    `unread` are the streams that hold samples and are not known.
    """

    enrolled: tuple[str, str, str]
    serial: str
    offset: int
    signals: dict[str, Signal]
    peaks: np.ndarray
    tags: tuple[float, ...]
    unread: tuple[str, ...]


SessionLoader = Callable[[], Session]


def read(entry: FileEntry) -> list[Session]:
    fastavro, data = library("fastavro", entry), entry.read()
    if not data.startswith(b"Obj\x01"):
        raise InputError(f"{entry} {'is not an Avro file' if data else 'is empty'}. Download it again.")
    try:
        _check_expansion(fastavro, str(entry), data)
        records = list(fastavro.reader(io.BytesIO(data)))
    except InputError:
        raise
    # fastavro passes on whatever its codecs and its own decoding raise.
    except Exception as error:
        raise InputError(
            f"{entry} is a damaged Avro file ({type(error).__name__}). Download it again."
        ) from error
    try:
        sessions = [session for record in records if (session := _session(record)).signals]
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{entry} is not EmbracePlus raw data of schema 6, with rawData and enrollment."
        ) from error
    if not sessions:
        raise InputError(f"{entry} holds no samples. Download it again.")
    return sessions


def _check_expansion(fastavro: Any, name: str, data: bytes) -> None:
    """fastavro unpacks each block whole, however large. A block is a count, its bytes, and a marker of 16."""
    stream, unpacked = io.BytesIO(data), 0
    codec = fastavro.block_reader(stream).codec
    if codec not in ("null", "deflate"):
        raise InputError(f"{name} is compressed in a way that Empatica's files are not. Download it again.")
    while codec == "deflate" and stream.tell() < len(data):
        _, block = (fastavro.schemaless_reader(stream, kind) for kind in ("long", "bytes"))
        unpacked += len(zlib.decompressobj(-15).decompress(block, limits.unpacked_bytes(len(data)) + 1))
        limits.check_unpacked(name, len(data), unpacked)
        stream.seek(16, io.SEEK_CUR)


def loader(entry: FileEntry, number: int, session: Session) -> SessionLoader:
    """What gives again the `session` that has this place in the file."""
    size = kept.size_of(session.signals.values())
    return kept.until_loaded(session, size, partial(_read_one, entry.light(), number), [entry.file])


def _read_one(entry: FileEntry, number: int) -> Session:
    return read(entry)[number]


def load(parts: Iterable[SessionLoader]) -> dict[str, Signal]:
    """The signals of these sessions, joined by their times."""
    try:
        sessions = [load_session() for load_session in parts]
    except (InputError, IndexError):  # A file has changed since it was first read.
        return {}
    signals = {}
    for name in {name for session in sessions for name in session.signals}:
        if joined := grid.join([session.signals[name] for session in sessions if name in session.signals]):
            signals[name] = joined
    if beats := intervals(np.concatenate([session.peaks for session in sessions]), list(signals.values())):
        signals["ibi"] = beats
    return {name: signals[name] for name in channels.ordered(signals)}


def intervals(peaks: np.ndarray, beside: list[Signal]) -> Signal | None:
    peaks = np.unique(peaks)
    lengths = np.diff(peaks)
    plausible = (lengths >= _BEAT[0]) & (lengths <= _BEAT[1])
    return grid.hold_intervals(peaks[1:][plausible], lengths[plausible], beside)


def _session(record: Any) -> Session:
    raw, enrollment = record["rawData"], record["enrollment"]
    signals = {}
    for key, name in _STREAMS.items():
        # A sensor that was off is there all the same, with no rate and no samples.
        stream = raw.get(key) or {}
        if len(stream.get("x") or stream.get("values") or ()) > 1 and 0 < stream["samplingFrequency"] < 1e4:
            if "x" in stream:
                values = np.column_stack([_to_array(stream[axis]) for axis in "xyz"])
            else:
                values = _to_array(stream["values"])
            if scale := stream.get("imuParams"):
                span = (
                    scale["physicalMax"] - scale["physicalMin"],
                    scale["digitalMax"] - scale["digitalMin"],
                )
                values = values * np.float32(scale.get("conversionFactor") or span[0] / span[1])
            start, rate = stream["timestampStart"] / 1e6, float(stream["samplingFrequency"])
            signals[name] = Signal(np.ascontiguousarray(values), rate, start, UNITS.get(name, ""))
    return Session(
        (str(enrollment["studyID"]), str(enrollment["siteID"]), str(enrollment["participantID"]).strip()),
        str(record.get("deviceSn", "")),
        int(record.get("timezone", 0)),
        signals,
        np.array((raw.get("systolicPeaks") or {}).get("peaksTimeNanos", []), np.int64) / 1e9,
        tuple(tag / 1e6 for tag in (raw.get("tags") or {}).get("tagsTimeMicros", [])),
        tuple(
            key for key in raw if key not in (*_STREAMS, "systolicPeaks", "tags") and _has_samples(raw[key])
        ),
    )


def _has_samples(stream: object) -> bool:
    if isinstance(stream, dict):
        return any(isinstance(field, list) and field for field in stream.values())
    return bool(stream)


def _to_array(samples: list[float]) -> np.ndarray:
    return np.fromiter(samples, np.float32, len(samples))
