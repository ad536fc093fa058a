"""A release's recordings to files: raw channels in a folder for each recording, and slow ones in tables."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wearaudit.data.recording import Recording, Signal
from wearaudit.formats.signals.signal_times import SLOWEST_STEP
from wearaudit.formats.writing import e4_layout, summaries
from wearaudit.formats.writing.files import Field, File
from wearaudit.formats.writing.paths import path_part
from wearaudit.formats.writing.plain_tables import Laid, assemble
from wearaudit.formats.writing.table_formats import TableFormat, write_table


@dataclass
class _Tabled:
    """What goes into the tables that all recordings share."""

    slow: list[summaries.Slow] = field(default_factory=list)
    events: list[tuple[str, float, str]] = field(default_factory=list)


def recording_folders(recordings: Sequence[Recording]) -> list[str]:
    """The folder of each recording, such as `BCDFG/rest/part-1`. Parts are numbered in the order of time."""
    folders = [""] * len(recordings)
    parts: Counter[str] = Counter()
    for place, recording in sorted(enumerate(recordings), key=lambda pair: pair[1].start):
        home = "/".join(filter(None, map(path_part, (recording.person, recording.session))))
        parts[home.casefold()] += 1
        folders[place] = f"{home}/part-{parts[home.casefold()]}"
    return folders


def write_recordings(recordings: Sequence[Recording], folder: Path, file_format: TableFormat) -> list[File]:
    """Times are written on the wearer's clock, so that no file tells the zone."""
    files: list[File] = []
    tabled = _Tabled()
    ordered = sorted(recordings, key=lambda recording: (recording.person, recording.start))
    for recording, home in zip(ordered, recording_folders(ordered), strict=True):
        files += _write_recording(recording, folder, home, file_format, tabled)
    shared = list(summaries.summary_tables(tabled.slow))
    if tabled.events:
        shared.append(summaries.events_table(tabled.events))
    return files + [write_table(*laid, folder, file_format) for laid in shared]


def _write_recording(
    recording: Recording, folder: Path, home: str, file_format: TableFormat, tabled: _Tabled
) -> Iterator[File]:
    slow: dict[float, dict[str, Signal]] = defaultdict(dict)
    in_e4_layout = False
    for name, signal in recording.load().items():
        signal = replace(signal, start=signal.start + recording.utc_offset)
        if not np.isfinite(signal.values).any():
            continue
        if 1 / signal.rate > SLOWEST_STEP:
            slow[round(1 / signal.rate, 6)][name] = signal
        elif e4_layout.fits(name, signal):
            in_e4_layout = True
            yield _write_e4_file(name, signal, folder, home)
        else:
            yield write_table(*_signal_table(name, signal, home), folder, file_format)
    tabled.slow += [summaries.Slow(recording.person, recording.session, *pair) for pair in slow.items()]
    tags = [tag + recording.utc_offset for tag in recording.tags]
    if in_e4_layout:
        e4_layout.write_tags(tags, folder / home / "tags.csv")
        meaning = "When each event was tagged, in seconds since 1970"
        yield File(f"{home}/tags.csv", "e4", (Field("tags", "time", "number", meaning=meaning),))
    else:
        tabled.events += [(recording.person, tag, recording.session) for tag in tags]


def _write_e4_file(name: str, signal: Signal, folder: Path, home: str) -> File:
    stem = e4_layout.E4_FILES[name]
    (folder / home).mkdir(parents=True, exist_ok=True)
    e4_layout.write_channel(name, signal, folder / home / f"{stem}.csv")
    channel = Field(stem, "signal", "number", name, "1/64 g" if name == "acc" else signal.unit)
    # Between beats that the device could not tell, nothing was ever there to be blanked.
    blank = 0 if name == "ibi" else _missing(signal)
    return File(f"{home}/{stem}.csv", "e4", (channel,), blank=blank)


def _signal_table(name: str, signal: Signal, home: str) -> Laid:
    time = summaries.instants(signal.start + np.arange(len(signal.values)) / signal.rate)
    columns = [(summaries.time_field(time, "When the sample was taken"), time)]
    columns += summaries.axis_columns(name, signal)
    # Two channels may differ only in what a file's name cannot hold.
    stem = name if path_part(name) == name else f"{path_part(name)}-{zlib.crc32(name.encode()):08x}"
    return assemble(File(f"{home}/{stem}", "signal", (), blank=_missing(signal)), columns)


def _missing(signal: Signal) -> int:
    return int(np.isnan(signal.values.reshape(len(signal.values), -1)).any(axis=1).sum())
