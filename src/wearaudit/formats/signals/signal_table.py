"""A table whose rows come about every second or faster, as signals."""

import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats, median
from wearaudit.data.errors import InputError
from wearaudit.data.recording import UNITS, Signal
from wearaudit.formats import names
from wearaudit.formats.identifiers import columns
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.ids import clean_id
from wearaudit.formats.persons.person_column import find_person
from wearaudit.formats.sheets.sheet import Sheet, Stack, factorize, stack_alike
from wearaudit.formats.signals import channels, grid, kept, signal_columns, signal_fates, signal_times
from wearaudit.formats.signals.signal_columns import Channel
from wearaudit.formats.signals.track import Loader, SignalTrack
from wearaudit.formats.tables import dates
from wearaudit.formats.tables.rows import NO_PERSON, dated_rows
from wearaudit.formats.tables.times import NO_TIME
from wearaudit.formats.tables.values import plain_numbers

RowNumbers = NDArray[np.intp]
_Stretches = dict[tuple[str, str], list[tuple[RowNumbers, Floats]]]
_SESSION = re.compile("(session|visit|trial|recording)(id|name|no|number)?")
_LARGEST = float(np.finfo(np.float32).max)
_FEWEST_ROWS = 8  # that can show a rate
_STRAY_REPEATS = 0.02  # of the rows; more that share a time are coarse stamps, or several recordings


@dataclass(frozen=True)
class _SignalLayout:
    """All that is needed to read the table again. `keys` are the person's and the session's columns."""

    sheet: Callable[[], Sheet] = field(compare=False)
    time: int
    order: str | None
    raw: bool
    keys: tuple[int | None, int | None]
    channels: tuple[Channel, ...]
    identity: uuid.UUID = field(default_factory=uuid.uuid4)


def find(
    sheet: Sheet,
    read_again: Callable[[], Sheet],
    person: str | None,
    time: str | None,
    order: str | None,
    log: Log,
) -> list[SignalTrack] | None:
    """The table's tracks, or None if it holds no signals. `read_again` reads it anew, and can be pickled."""
    place = signal_times.find_column(sheet, time)
    if place is None or sheet.step or sheet.frame.height < _FEWEST_ROWS:
        return None
    if not signal_columns.may_be_raw(sheet.header) and not signal_times.looks_fast(sheet, place):
        return None
    found = signal_columns.find_channels(sheet, [place])
    raw = any(channel.name in channels.RAW for channel in found)
    if not found or not (raw or signal_times.looks_fast(sheet, place)):
        return None
    (stack,) = stack_alike([sheet])
    pending = Log()  # It counts only once the table has proved to hold signals.
    try:
        seconds = signal_times.read_seconds(stack, place, order, raw=raw, log=pending)
    except InputError:
        # The study's other tables may settle the order of day and month.
        if raw and (signal_times.looks_fast(sheet, place) or not _has_dates(stack, place)):
            raise
        return None
    if seconds is None:
        return None
    stack = _with_numbers(stack, [i for channel in found if channel.name in UNITS for i in channel.places])
    known = [
        i
        for channel in found
        for i in channel.places
        if channel.name in UNITS or _has_fractions(stack.columns[i])
    ]
    instants = _instants(seconds)
    keys = _keys(stack, instants, [*seconds.used, *known], person)
    groups = list(_groups(stack, seconds.values, keys))
    steps = np.concatenate([[], *(signal_times.distinct_steps(seconds.values[rows]) for _, rows in groups)])
    if median(steps, otherwise=np.inf) > signal_times.SLOWEST_STEP:
        return None
    pending.fates.open(stack, signals=True)
    dated_rows(stack, np.where(np.isnan(seconds.values), NO_TIME, 0), pending)
    taken = {*keys, *seconds.used}
    others = [i for i in range(len(stack.header)) if i not in taken]
    owner = stack.origin.view(np.uint32) if keys[0] is None else factorize(stack.columns[keys[0]])[1]
    taken |= columns.take(stack, others, pending, owner, instants if seconds.dated else None)
    found = [channel for channel in found if not taken & set(channel.places)]
    readable = _readable(stack, found, pending)
    if not readable:
        return None
    layout = _SignalLayout(read_again, place, order, raw, keys, tuple(readable))
    tracks = [
        t for key, rows in groups for t in _tracks(stack, layout, key, rows, seconds, readable, pending)
    ]
    pending.add("chosen", "Tables with a row every second or faster are read as signals: {n}.")
    pending.add("chosen", "The time is taken from: {columns}.", columns=[stack.header[place]])
    if keys[0] is not None:
        pending.add("chosen", "The person is taken from: {columns}.", columns=[stack.header[keys[0]]])
    if not seconds.dated:
        text = "The signals of {n} table(s) have times but no dates, so their days cannot be told apart."
        pending.add("chosen", text, where=stack.where)
    signal_fates.declare(stack, seconds.used, keys, readable, pending)
    log.extend(pending)
    return tracks


def _with_numbers(stack: Stack, places: list[int]) -> Stack:
    """These columns as numbers if they hold nothing else, as a large file's already are. It spares every later step."""
    cells = list(stack.columns)
    for place in places:
        if cells[place].dtype == pl.String and (numbers := plain_numbers(cells[place])) is not None:
            cells[place] = numbers
    return replace(stack, columns=tuple(cells))


def _has_fractions(column: pl.Series) -> bool:
    return bool((column.head(1_000).cast(pl.Float64, strict=False) % 1 > 0).any())


def _has_dates(stack: Stack, place: int) -> bool:
    return bool(dates.looks_dated(stack.columns[place].head(10).cast(pl.String)).any())


def _instants(seconds: signal_times.Seconds) -> NDArray[np.int64]:
    return (np.clip(np.nan_to_num(seconds.values), -1e12, 1e12) * dates.SECOND).astype(np.int64)


def _keys(
    stack: Stack, instants: NDArray[np.int64], known: list[int], wanted: str | None
) -> tuple[int | None, int | None]:
    session = next((i for i, name in enumerate(stack.header) if _SESSION.fullmatch(names.key(name))), None)
    skip = (*known, *([] if session is None else [session]))
    person = find_person(stack, instants, skip, wanted, alone=True)
    numbers_rows = person is not None and stack.columns[person].n_unique() == len(instants)
    return None if numbers_rows else person, session


def _groups(
    stack: Stack, time: Floats, keys: tuple[int | None, int | None]
) -> Iterator[tuple[tuple[str, str], RowNumbers]]:
    """Each person and session, and its rows that have a time, in the file's order."""
    rows = np.flatnonzero(~np.isnan(time))
    if keys == (None, None):
        yield ("", ""), rows
        return
    frame = pl.DataFrame({"row": rows})
    for name, place in zip(("person", "session"), keys, strict=True):
        cells = pl.Series([""]).gather(np.zeros(len(rows), dtype=np.uint32))
        if place is not None:
            labels, codes = factorize(stack.columns[place])
            blank = dates.tidy(labels).is_in(NO_PERSON)
            cells = pl.Series([clean_id(label, stack.sources[0]) for label in labels]).set(blank, "")
            cells = cells.gather(codes[rows])
        frame = frame.with_columns(cells.alias(name))
    for (person, session), some in frame.group_by("person", "session", maintain_order=True):
        yield (str(person), str(session)), some["row"].to_numpy()


def _readable(stack: Stack, found: list[Channel], log: Log) -> dict[Channel, Floats]:
    readable, faults = {}, []
    for channel in found:
        try:
            values = signal_columns.read_values(stack, channel, log)
            if values is not None:
                readable[signal_columns.with_unit(channel, values, stack.where[0], log)] = values
        except InputError as error:
            faults.append(error)
            text = "{n} channel(s) with unreadable values or an unknown unit: {columns}."
            log.lose(text, columns=[channel.name], where=[str(error)])
    if faults and not readable:
        raise faults[0]
    return readable


def _in_order(stack: Stack, rows: RowNumbers, time: Floats, log: Log) -> tuple[RowNumbers, Floats]:
    """The rows by time, and a distinct time for each."""
    as_written = time[rows]
    forwards = as_written[1:] > as_written[:-1]
    if forwards.all():
        return rows, as_written
    backwards = as_written[1:] < as_written[:-1]
    if backwards.any():
        rows = rows[::-1] if backwards.sum() > forwards.sum() else rows
        rows = rows[np.argsort(time[rows], kind="stable")]
    new = np.diff(time[rows], prepend=-np.inf) > 0
    if new.all():
        return rows, time[rows]
    same = np.ones(len(rows) - 1, dtype=bool)
    for column in stack.columns:
        cells = column.gather(rows)
        same &= cells[1:].eq_missing(cells[:-1]).to_numpy()
    differing = ~new[1:] & ~same
    if differing.sum() <= _STRAY_REPEATS * len(rows) or np.all(np.abs(np.diff(rows))[differing] > 1):
        if differing.sum() > _STRAY_REPEATS * len(rows):
            raise InputError(
                f"{stack.place(int(rows[1:][differing][0]))} has the time of an earlier row but other values. "
                "Add a person or session column that tells them apart, or give each recording a file."
            )
        text = "{n} row(s) of signals with the time of an earlier row."
        log.add("left out", text, n=int((~new).sum()), where=stack.where)
        return rows[new], time[rows[new]]
    log.add("repaired", "Samples that share a time are spaced evenly, in {n} table(s).", where=stack.where)
    return rows, grid.spread(time[rows])


def _stretches(stack: Stack, rows: RowNumbers, time: Floats, log: Log) -> list[tuple[RowNumbers, Floats]]:
    rows, time = _in_order(stack, rows, time, log)
    cuts = np.flatnonzero(np.diff(time) > grid.LONG_GAP) + 1
    return list(zip(np.split(rows, cuts), np.split(time, cuts), strict=True))


def _tracks(
    stack: Stack,
    layout: _SignalLayout,
    key: tuple[str, str],
    rows: RowNumbers,
    seconds: signal_times.Seconds,
    readable: dict[Channel, Floats],
    log: Log,
) -> Iterator[SignalTrack]:
    source = stack.sources[0]
    path = source.path or Path("1")
    if layout.keys[0] is not None and not key[0]:
        log.lose("{n} row(s) with values and no person.", n=len(rows), where=stack.where)
        return
    stretches = _stretches(stack, rows, seconds.values, log)
    text = f"A new recording begins after {{n}} gap(s) of over {grid.LONG_GAP // 60} minutes in signals."
    log.add("chosen", text, n=len(stretches) - 1, where=stack.where)
    for number, (some, time) in enumerate(stretches):
        in_stretch = _in_rows(readable, some)
        held = {c.name: v for c, v in in_stretch.items() if np.count_nonzero(~np.isnan(v[:, 0])) > 1}
        if not held:
            log.add("left out", "{n} lone row(s) of signals.", n=len(some), where=stack.where)
            continue
        steps = np.diff(time)
        if np.ptp(steps) > 0.5 * median(steps):
            text = "Uneven times are put on an even grid, with gaps as missing, in {n} recording(s)."
            log.add("repaired", text, where=stack.where)
        digest = sum(zlib.crc32(values.data) for values in held.values())
        load: Loader = partial(_load, layout, key, number, alone=len(some) == len(seconds.values))
        # The signals have 32 bits for each of these values.
        if kept.has_room(sum(values.size for values in held.values()) * 4):
            signals = _to_signals(time, in_stretch)
            load = kept.until_loaded(
                signals, kept.size_of(signals.values()), load, [path] if source.path else []
            )
        yield SignalTrack(
            place=channels.place_of(path) / channels.without_channels(source.tab or "").strip("/"),
            files=(path,),
            start=float(time[0]),
            stop=float(time[-1]),
            channels=tuple(held),
            load=load,
            digest=digest,
            dated=seconds.dated,
            utc=seconds.utc,
            person=key[0],
            session=key[1],
        )


def _in_rows(found: dict[Channel, Floats], rows: RowNumbers) -> dict[Channel, Floats]:
    return {channel: values.take(rows, axis=0) for channel, values in found.items()}


def _parse(layout: _SignalLayout) -> tuple[_Stretches, dict[Channel, Floats]]:
    (stack,) = stack_alike([layout.sheet()])
    log = Log()
    seconds = signal_times.read_seconds(stack, layout.time, layout.order, raw=layout.raw, log=log)
    if seconds is None:
        return {}, {}
    groups = _groups(stack, seconds.values, layout.keys)
    stretches = {
        key: _stretches(stack, rows, seconds.values, log)
        for key, rows in groups
        if key[0] or layout.keys[0] is None
    }
    found = {channel: signal_columns.read_values(stack, channel, log) for channel in layout.channels}
    return stretches, {channel: values for channel, values in found.items() if values is not None}


# A table of many recordings would otherwise be parsed once for each.
_parse_once = lru_cache(maxsize=1)(_parse)


def _load(layout: _SignalLayout, key: tuple[str, str], number: int, *, alone: bool) -> dict[str, Signal]:
    try:
        stretches, found = _parse(layout) if alone else _parse_once(layout)
        rows, time = stretches[key][number]
    except (InputError, LookupError):  # The file has changed since it was first read.
        return {}
    return _to_signals(time, _in_rows(found, rows))


def _to_signals(time: Floats, found: dict[Channel, Floats]) -> dict[str, Signal]:
    """One stretch's signals. The values are converted in place."""
    signals = {}
    for channel, values in found.items():
        channel.convert(values)
        values[(values > _LARGEST) | (values < -_LARGEST)] = np.nan
        if channel.name == "ibi":
            signal = grid.hold_intervals(time, values[:, 0], [])
        else:
            signal = grid.resample(time, values, channel.unit)
        if signal is not None:
            signals[channel.name] = signal
    return signals
