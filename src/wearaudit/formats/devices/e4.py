"""Empatica E4: a file for each channel, with the start in its first row and the rate in its second."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from statistics import median_low

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import channels, grid
from wearaudit.formats.signals.stray_text import MOST_UNREADABLE
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage.entries import HEAD, FileEntry
from wearaudit.formats.storage.text import decode
from wearaudit.formats.tables import dates

_WIDTHS = {"acc": 3, "ppg": 1, "eda": 1, "temp": 1, "hr": 1, "ibi": 2}
COUNTS_PER_G = 64
_RATES = {"acc": 32, "ppg": 64, "eda": 4, "temp": 4, "hr": 1}
_GLANCE = 12  # rows that show whether a file holds samples
FASTEST = 10_000  # Hz: far above any wearable's rate, and far below a start time
_UNIX = re.compile(r"\d{9,10}(\.\d*)?|\d\.\d{8,}[eE]\+?0?[89]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*")
_CLOCK = re.compile(r"\d[ T]\d\d?:\d\d")


@dataclass(frozen=True)
class _ChannelFile:
    """One channel's header. `skip` counts its lines; `rate` is 0 for beats, which come when they come."""

    entry: FileEntry
    channel: str
    start: float
    rate: float
    skip: int
    separator: str
    seconds: float
    unix: bool

    @property
    def precision(self) -> type[pl.DataType]:
        """The times of beats need more digits than samples do."""
        return pl.Float32 if self.rate else pl.Float64


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    folders = defaultdict(list)
    for entry in entries:
        folders[entry.path.parent].append(entry)
    rest = []
    for folder in folders.values():
        tracks, others = _in_folder(folder, found.log)
        found.tracks += tracks
        rest += others
    return rest


def _in_folder(folder: Sequence[FileEntry], log: Log) -> tuple[list[SignalTrack], list[FileEntry]]:
    """The recordings among the files of one folder, and the files that belong to none."""
    named = {e: channels.named_by(e.path.name) for e in folder if e.path.suffix.lower() == ".csv"}
    heads = {entry: _lines(entry) for entry, kind in named.items() if kind in (*_WIDTHS, "tags")}
    if not any(_is_e4(str(named[entry]), lines) for entry, lines in heads.items()):
        return [], list(folder)
    # Beside E4 files, one of the same name is damaged rather than foreign, unless it names its columns.
    ours = {entry: lines for entry, lines in heads.items() if not _names_columns(lines)}
    places: dict[Path, dict[str, _ChannelFile]] = defaultdict(dict)
    tags: dict[Path, list[float]] = defaultdict(list)
    for entry, lines in ours.items():
        place, channel = channels.place_of(entry.path), str(named[entry])
        titles = lines[: next(iter(_header_rows(lines, 1)), 0)]
        fields.in_titles((line.split(_separator(line)) for line in titles), str(entry), log)
        if channel == "tags":
            tags[place] += _tags(entry, log)
            log.fates.file(entry.path, "audited")
        elif channel == "ibi" and _is_only_a_header(lines):
            log.harmless("{n} E4 file(s) of a session in which no beat was found.", entry.path)
        elif isinstance(file := _header(entry, channel, lines), str):
            text = f"{{n}} E4 file(s) {file}, for {{columns}}."
            log.lose(text, columns=[channel], where=[str(entry)])
        elif channel in places[place]:
            raise InputError(f"{entry} and {places[place][channel].entry} both hold {channel}. Remove one.")
        else:
            places[place][channel] = file
    if len(places) == 1:
        # With one recording in the folder, all tags are its own, whatever their files are called.
        (only,) = places
        tags[only] = [tag for some in tags.values() for tag in some]
    tracks = [_track(place, list(found.values()), tags[place], log) for place, found in places.items()]
    return tracks, [entry for entry in folder if entry not in ours]


def _lines(entry: FileEntry) -> list[str]:
    """The whole lines of a file's opening."""
    lines = entry.opening.splitlines()
    return lines[:-1] if entry.size() >= HEAD and len(lines) > 1 else lines


def _separator(line: str) -> str:
    return next((separator for separator in ";\t|" if separator in line), ",")


def _cells(line: str, separator: str, width: int = 0) -> list[str]:
    """A comma that parts no cells is a decimal mark."""
    cells = [line.strip(' ,"')] if width == 1 and separator == "," else line.split(separator)
    return [text.replace(",", ".") for cell in cells if (text := cell.strip(' "\t'))]


def _filled(lines: list[str]) -> Iterator[int]:
    return (i for i, line in enumerate(lines) if line.strip(' ,;|\t"'))


def _instant(cell: str) -> float | None:
    """Seconds since 1970. A date keeps its clock as written, as in tables."""
    if _UNIX.fullmatch(cell):
        return float(cell)
    if _DATE.match(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell).replace(tzinfo=UTC).timestamp()
    if not _CLOCK.search(cell):
        return None
    instant = dates.one_reading(cell)
    return None if instant is None else instant / dates.SECOND


def _header_rows(lines: list[str], most: int) -> list[int]:
    """The first `most` filled lines from the start time on, below any titles."""
    below_titles = dropwhile(lambda i: _is_title(lines[i]), _filled(lines))
    return list(islice(below_titles, most)) or list(islice(_filled(lines), most))


def _is_title(line: str) -> bool:
    return line.lstrip(' "')[:1].isalpha() or line.startswith(("#", "`"))


def _is_e4(channel: str, lines: list[str]) -> bool:
    """Whether there is a start with no time below it, or else what is left of a header without its start."""
    rows = [_cells(lines[i], _separator(lines[i])) for i in _header_rows(lines, 2)]
    if channel == "tags" or not rows or not all(rows) or _names_columns(lines):
        return False
    if any(set(map(_number, row)) == {_RATES.get(channel)} for row in rows) or lines[0].endswith(", IBI"):
        return True
    return _instant(rows[0][0]) is not None and not any(_instant(row[0]) for row in rows[1:])


def _is_only_a_header(lines: list[str]) -> bool:
    filled = list(_filled(lines))
    return len(filled) <= 1 and all("IBI" in lines[i] for i in filled)


def _names_columns(lines: list[str]) -> bool:
    rows = (_cells(line, _separator(line)) for line in lines[:10])
    return any(len(row) > 1 and any(names.is_time(channels.split_unit(c)[0]) for c in row) for row in rows)


def _header(entry: FileEntry, channel: str, lines: list[str]) -> _ChannelFile | str:
    """The file's header, or what is wrong with it."""
    filled, width = _header_rows(lines, _GLANCE), _WIDTHS[channel]
    rows = 1 if channel == "ibi" else 2  # of the header: beats have no rate
    if not filled:
        return "with no samples"
    separator = _separator(lines[filled[0]])
    first, *rest = (_cells(lines[i], separator, width) for i in filled)
    start = _instant(first[0]) if first else None
    if start is None:
        return "whose first row is not the start time in Unix seconds or as year-month-day"
    if len(filled) <= rows:
        return "with no samples"
    rate = 0.0
    if channel != "ibi":
        rates = {_number(cell) for cell in rest[0]}
        rate = rates.pop() if len(rates) == 1 else 0.0
        if not (1 <= rate <= FASTEST and rate.is_integer()):
            return "whose second row is not the sampling rate"
    body = rest[rows - 1 :]
    if 2 * sum(len(row) == width and _is_sample(row[0]) for row in body) < len(body):
        return "whose rows are not the numbers expected"
    below = lines[filled[rows] :]
    samples = (len(below) - below.count("")) * max(entry.size() / HEAD, 1)
    unix = _UNIX.fullmatch(first[0]) is not None
    return _ChannelFile(entry, channel, start, rate, filled[rows], separator, samples / (rate or 1), unix)


def _is_sample(cell: str) -> bool:
    return cell == "NaN" or not np.isnan(_number(cell))


def _number(cell: str) -> float:
    try:
        return float(cell.replace("\u2212", "-"))
    except ValueError:
        return float("nan")


def _tags(entry: FileEntry, log: Log) -> list[float]:
    lines = decode(entry.read()).splitlines()
    found = [_instant("".join(_cells(lines[i], _separator(lines[i]), 1)[:1])) for i in _filled(lines)]
    log.add("left out", "{n} event tag(s) that are not a time.", n=found.count(None), where=[str(entry)])
    return [tag for tag in found if tag is not None]


def _track(place: Path, found: list[_ChannelFile], tags: list[float], log: Log) -> SignalTrack:
    sampled = [file for file in found if file.rate] or found
    usual = median_low(file.start for file in sampled)
    for i, file in enumerate(found):
        if _has_wrong_start(file, usual):
            text = (
                "A start far from the other channels' is replaced by theirs in {n} E4 file(s), for {columns}."
            )
            log.add("repaired", text, columns=[file.channel], where=[str(file.entry)])
            found[i] = replace(file, start=usual)
        if file.rate and file.rate != _RATES[file.channel]:
            text = "A rate that the device does not use is taken as stated in {n} E4 file(s), for {columns}."
            log.add("chosen", text, columns=[file.channel], where=[str(file.entry)])
    sampled = [file for file in found if file.rate] or found
    start = min(file.start for file in sampled)
    return SignalTrack(
        place=place,
        files=tuple(file.entry.path for file in found),
        start=start,
        stop=median_low(file.start + file.seconds for file in sampled),
        channels=channels.ordered(file.channel for file in found),
        load=partial(_load, tuple(replace(f, entry=f.entry.light()) for f in found)),
        digest=sum(zlib.crc32(file.entry.head()) + file.entry.size() for file in found),
        tags=tuple(sorted(tags)),
        utc=sampled[0].unix,
    )


def _has_wrong_start(file: _ChannelFile, usual: float) -> bool:
    """Whether a file's start cannot be right. Beats may count from any origin, so the first beat decides."""
    if file.rate or abs(file.start - usual) <= MINUTE:
        return abs(file.start - usual) > DAY
    row = _cells(_lines(file.entry)[file.skip], file.separator)
    offset = _number(row[0]) if row else 0.0
    return not -MINUTE <= file.start + offset - usual <= DAY and abs(offset) <= DAY


def _load(found: tuple[_ChannelFile, ...]) -> dict[str, Signal]:
    signals: dict[str, Signal] = {}
    # Beats come last, since the other channels say how long the recording is.
    for file in sorted(found, key=lambda file: not file.rate):
        values = _values(file)
        if values is None:
            continue
        if file.rate:
            values = values / COUNTS_PER_G if file.channel == "acc" else values[:, 0]
            signals[file.channel] = Signal(values, file.rate, file.start, UNITS[file.channel])
        elif beats := grid.hold_intervals(file.start + values[:, 0], values[:, 1], list(signals.values())):
            signals[file.channel] = beats
    return {name: signals[name] for name in channels.ordered(signals)}


def _values(file: _ChannelFile) -> Floats | None:
    """Samples x columns, or None if the file is damaged."""
    try:
        data = file.entry.read()
    except InputError:
        return None
    strict = _parse_strictly(data, file)
    frame = _parse_loosely(data, file) if strict is None else strict
    values = np.column_stack([column.to_numpy() for column in frame])
    unreadable = ~np.isfinite(values)
    if not unreadable.any():
        return values if len(values) else None
    # Among plain numbers, NaN is how a missing sample is written, and no damage.
    damaged = unreadable if strict is None else np.isinf(values)
    if unreadable.all() or damaged.any(axis=1).sum() > max(MOST_UNREADABLE * len(values), 1):
        return None
    values[unreadable] = np.nan
    return values


def _parse_strictly(data: bytes, file: _ChannelFile) -> pl.DataFrame | None:
    """The rows, if each is plain numbers, as the device writes them."""
    schema = {str(column): file.precision for column in range(_WIDTHS[file.channel])}
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=file.separator, skip_lines=file.skip, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    return None if frame.is_empty() or any(column.has_nulls() for column in frame) else frame


def _parse_loosely(data: bytes, file: _ChannelFile) -> pl.DataFrame:
    """Copes with quotes, padding, decimal commas and a cut last row. An unreadable row keeps its place."""
    width = _WIDTHS[file.channel]
    lines = pl.Series(decode(data).splitlines()[file.skip :], dtype=pl.String)
    lines = lines.str.replace_many({'"': "", "\u2212": "-"}).str.strip_chars().str.strip_chars_end(",;|")
    empty = (lines == "").to_numpy()
    # A few empty rows are missing samples; one after every row comes from doubled line ends.
    is_double_spaced = 3 * empty.sum() > len(empty)
    up_to_last_filled = np.cumsum(~empty[::-1])[::-1] > 0
    keep = ~empty if is_double_spaced else up_to_last_filled
    cells = lines.filter(keep).str.splitn(file.separator, width).struct.unnest()
    return cells.select(pl.all().str.strip_chars().str.replace(",", ".").cast(file.precision, strict=False))
