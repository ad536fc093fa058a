"""A described time column to seconds since 1970, on the wearer's clock where the file says what that was."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import clock
from wearaudit.formats.described.columns import Columns
from wearaudit.formats.described.description import Time
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Stack, factorize
from wearaudit.formats.tables import dates, iso_times, times

# What follows a time of day: an offset, and in Java's spelling the zone's name as well.
_ZONE = r"(?:Z|[-+]\d\d:?\d\d)(?: ?\[.*\])?$"
_OFFSET = r"([-+])(\d\d?):?(\d\d)?(?: ?\[.*\])?$"
# Devices that have lost their clock write 1970 or a year far ahead.
_EARLIEST, _LATEST = 365 * DAY, 2**32
# With day and month swapped, dates that follow one another lie a month apart.
_SWAPPED_SPREAD = 7


class UndecidedError(InputError):
    """The file is whole, but has two readings. Only the user can choose, so it must not pass for damaged."""


@dataclass(frozen=True)
class Stamps:
    """Each row's time on the wearer's clock and in UTC, NaN where the file does not give it."""

    local: Floats
    utc: Floats


def read(columns: Columns, time: Time, order: str | None) -> Stamps:
    """The times of a table. A table that lacks the column has none."""
    stamps = _read(columns, time, order)
    if time.otherwise is None:
        return stamps
    other = read(columns, time.otherwise, order)
    empty = np.isnan(stamps.local) & np.isnan(stamps.utc)
    return Stamps(np.where(empty, other.local, stamps.local), np.where(empty, other.utc, stamps.utc))


def _read(columns: Columns, time: Time, order: str | None) -> Stamps:
    stack = columns.stack
    unknown = np.full(len(stack.origin), np.nan)
    cells = columns.cells(time.column)
    if cells is None:
        return Stamps(unknown, unknown)
    name = stack.header[columns.take(time.column)[0]]
    written, offsets, in_utc = _parse(stack, name, cells, columns.cells(time.clock), order)
    if (after := columns.cells(time.after)) is not None:
        written = written + after.to_numpy()
    written = np.where((written >= _EARLIEST) & (written < _LATEST), written, np.nan)
    local: Floats
    utc: Floats
    if not time.utc:
        local, utc = np.where(in_utc, np.nan, written), written - offsets
    elif (stated := columns.cells(time.offset)) is not None:
        utc = written - np.nan_to_num(offsets)
        local = utc + _stated_offsets(stack, stated, utc, order)
    else:
        local, utc = np.where(np.nan_to_num(offsets) != 0, written, np.nan), written - np.nan_to_num(offsets)
    return Stamps(local + time.shift, utc + time.shift)


def _parse(
    stack: Stack, name: str, cells: pl.Series, time_of_day: pl.Series | None, order: str | None
) -> tuple[Floats, Floats, np.ndarray]:
    """The times as written, the offsets written after them, and which of them end in the Z of UTC."""
    offsets, in_utc = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    if cells.dtype == pl.Datetime:
        return _seconds(cells), offsets, in_utc
    if time_of_day is None and (iso := iso_times.read(cells)):
        seconds = iso.instants.to_numpy() / dates.SECOND
        return seconds, _offsets(iso.zones).take(iso.zone), (iso.zones == "Z").to_numpy().take(iso.zone)
    numbers = cells.cast(pl.Float64, strict=False)
    if time_of_day is None and numbers.count() == cells.count():
        return _from_numbers(stack, name, numbers), offsets, in_utc
    # Oura writes None for a night that it did not see.
    parts = [part.cast(pl.String).replace("None", None) for part in (cells, time_of_day) if part is not None]
    if parts[-1].str.contains(rf":\d\d(?:\.\d+)?{_ZONE}").any():
        zone_begins = parts[-1].str.find(_ZONE).fill_null(parts[-1].str.len_bytes())
        labels, codes = factorize(parts[-1].str.slice(zone_begins))
        offsets, in_utc = _offsets(labels)[codes], (labels == "Z").to_numpy()[codes]
        parts[-1] = parts[-1].str.head(zone_begins)
    return _any_spelling(stack, name, parts, order), offsets, in_utc


def _seconds(column: pl.Series) -> Floats:
    return column.dt.epoch("us").cast(pl.Float64).to_numpy() / dates.SECOND


def _from_numbers(stack: Stack, name: str, numbers: pl.Series) -> Floats:
    instants, kind = dates.from_numbers(numbers)
    if kind == "day numbers" and numbers.count():
        raise InputError(f"{stack.place(0)}: column {name!r} holds no dates. Export it again.")
    return instants.cast(pl.Float64).to_numpy() / dates.SECOND


def _any_spelling(stack: Stack, name: str, parts: list[pl.Series], order: str | None) -> Floats:
    """By the rules of all tables, to which a vendor's table adds that its days follow one another."""
    alone = replace(
        stack, like=replace(stack.like, header=(name, "clock time")[: len(parts)]), columns=tuple(parts)
    )
    found = times.find_times(alone, name, Log())
    if found is None:
        raise InputError(f"{stack.place(0)}: column {name!r} holds no dates. Export it again.")
    settled = times.settled_orders([found]) or _closest_together(found)
    try:
        instants = times.resolve(alone, found, order, settled, Log())
    except InputError as error:
        raise UndecidedError(str(error)) from error
    return np.where(instants == times.NO_TIME, np.nan, instants / dates.SECOND)


def _closest_together(found: times.RowTimes) -> set[str]:
    spreads = {
        order: int(np.ptp(found.readings[order][found.readings[order] != times.NO_TIME]))
        for order in {order for fits in found.fits for order in fits}
    }
    widest = max(spreads.values(), default=0)
    return {order for order, spread in spreads.items() if _SWAPPED_SPREAD * spread < widest}


def _offsets(labels: pl.Series) -> Floats:
    """The seconds of offsets such as UTC-04:00, +0200 and Z; NaN for anything else."""
    spelled = labels.str.replace(r"^(?:UTC|GMT|UTCZ|Z)$", "+00")
    return dates.offset_seconds(spelled, _OFFSET).to_numpy()


def _stated_offsets(stack: Stack, stated: pl.Series, utc: Floats, order: str | None) -> Floats:
    """What a column of offsets, zones or local times adds to UTC in each row."""
    labels, codes = factorize(stated)
    numbers = labels.cast(pl.Float64, strict=False).to_numpy()
    if dates.looks_dated(labels).any() or np.any(numbers > DAY * 1_000):
        return _parse(stack, "local time", stated, None, order)[0] - utc
    # No offset is as large as a day, so a larger number counts milliseconds.
    numbers = np.where(np.abs(numbers) > DAY, numbers / 1_000, numbers)
    offsets = np.where(np.isnan(numbers), _offsets(labels), numbers)[codes]
    for code, label in enumerate(labels):
        if "/" in label and clock.is_zone(label):
            rows = (codes == code) & ~np.isnan(utc)
            whole = utc[rows].astype(np.int64)
            offsets[rows] = clock.Clock(zones=(label,)).local(whole) - whole
    return offsets
