"""The time column of a table of signals, in seconds."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, median
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Sheet, Stack
from wearaudit.formats.signals import channels, minutes
from wearaudit.formats.tables import dates, iso_times, time_column, times

SLOWEST_STEP = 1.5  # seconds: once a second, with jitter
_UNDER_ONE = 0.9  # a step too small for numbered rows or days, even with jitter
_NAME = re.compile(
    "(unix|utc|epoch|elapsed|relative|rel|sample|sensor|local)?(timestamps?|datetime|time|t|ts)?"
    "(unix|utc|iso|local|elapsed)?(?P<unit>s|secs?|seconds|ms|millis|milliseconds|us|microseconds|ns|nanoseconds)?"
)
_UNITS = {"s": 1.0, "se": 1.0, "ms": 1e3, "mil": 1e3, "us": 1e6, "mic": 1e6, "ns": 1e9, "na": 1e9}
_CLOCK = re.compile(r"(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)")
_DAY_ONLY = re.compile(r"\d+[-/.]\d+[-/.]\d+")
_GLANCE = 100  # rows


@dataclass(frozen=True)
class Seconds:
    """Each row's time, NaN where it has none: since 1970 if `dated`. `used` are the columns that were read."""

    values: Floats
    used: tuple[int, ...]
    dated: bool
    utc: bool = False


@dataclass(frozen=True)
class _Instants:
    """As `Seconds`, but in microseconds, with `NO_TIME` where a row has none."""

    values: Ints
    used: tuple[int, ...]
    dated: bool


@lru_cache(maxsize=2**14)
def is_time(name: str) -> bool:
    key = names.key(channels.split_unit(name)[0])
    return key not in ("", "sample", "sensor", "local", "s") and _NAME.fullmatch(key) is not None


def find_column(sheet: Sheet, wanted: str | None) -> int | None:
    header = sheet.header
    given = [i for i, name in enumerate(header) if wanted and names.fold(name) == names.fold(wanted)]
    named = [i for i, name in enumerate(header) if is_time(name) or names.key(name) == "date"]
    if given or len(named) < 2:
        return next(iter(given or named), None)

    def fineness(place: int) -> tuple[int, bool, str]:
        cells = sheet.frame.to_series(place).head(_GLANCE).cast(pl.String).drop_nulls().to_list()
        # Of two equally fine times, the longer is the one with a date.
        return len(set(cells)), max(map(len, cells), default=0) > 9, names.key(header[place])

    return max(named, key=fineness)


def looks_fast(sheet: Sheet, place: int) -> bool:
    """Whether the first rows come about every second or faster. It is cheap, since every table is asked."""
    column = sheet.frame.to_series(place)
    if _DAY_ONLY.fullmatch(str(column.item(0))):
        return False
    cells = column.head(_GLANCE).to_list()
    moments = set()
    for cell in map(str, cells):
        if clock := ":" in cell and _CLOCK.search(cell):
            moments.add(int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", ".")))
        elif re.fullmatch(r"\s*\d+([.,]\d+)?([eE][-+]?\d+)?\s*", cell):
            number = float(cell.replace(",", "."))
            moments.add(number / (_stated_scale(sheet.header[place]) or _unix_scale(number) or 1))
    return median(np.diff(sorted(moments)), otherwise=np.inf) <= SLOWEST_STEP


def distinct_steps(time: Floats) -> Floats:
    """The steps from each distinct time to the next later one."""
    steps = np.diff(time)
    return steps if np.all(steps > 0) else np.diff(np.unique(time))


def read_seconds(stack: Stack, place: int, order: str | None, *, raw: bool, log: Log) -> Seconds | None:
    """The times, or None if they count days. `raw`: the table holds a channel that only signals have."""
    column = stack.columns[place]
    if column.dtype == pl.Datetime:
        return Seconds(column.dt.epoch("us").to_numpy() / dates.SECOND, (place,), dated=True)
    if column.dtype == pl.Duration:
        return Seconds(column.dt.total_microseconds().to_numpy() / dates.SECOND, (place,), dated=False)
    if (runs := minutes.find(column)) and (by_minute := _by_minute(stack, place, runs, order, log)):
        return by_minute
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() > column.null_count() and dates.as_numbers(column.head(_GLANCE)).count():
        numbers = dates.as_numbers(column)
    as_array = numbers.to_numpy()
    if 2 * np.count_nonzero(np.isfinite(as_array)) > column.count():
        return _from_numbers(stack, place, as_array, raw, log)
    found = _from_text(stack, place, order, log)
    return None if found is None else _in_seconds(found)


def _by_minute(
    stack: Stack, place: int, runs: minutes.Minutes, order: str | None, log: Log
) -> Seconds | None:
    """The times from each minute's first row. None if a date in another column changes within a minute."""
    pending = Log()
    firsts = _from_text(stack.keep(runs.begins), place, order, pending)
    if firsts is None or not all(runs.holds_throughout(stack.columns[i]) for i in firsts.used if i != place):
        return None
    log.extend(pending)
    return _in_seconds(replace(firsts, values=runs.fill_in(firsts.values)))


def _in_seconds(instants: _Instants) -> Seconds:
    seconds = instants.values / dates.SECOND
    seconds[instants.values == times.NO_TIME] = np.nan
    return Seconds(seconds, instants.used, instants.dated)


def _from_text(stack: Stack, place: int, order: str | None, log: Log) -> _Instants | None:
    column = stack.columns[place]
    if iso := iso_times.read(column):
        return _Instants(iso.instants.fill_null(times.NO_TIME).to_numpy(), (place,), dated=True)
    if time_column.is_clock(column) and not any(map(time_column.is_dated, stack.columns)):
        clock, day = dates.clocks(column), DAY * dates.SECOND
        midnights = (clock.diff() < -day / 2).fill_null(False).cum_sum().cast(pl.Int64)
        return _Instants((clock + day * midnights).fill_null(times.NO_TIME).to_numpy(), (place,), dated=False)
    found = times.find_times(stack, stack.header[place], log)
    if found is None:
        return None
    return _Instants(times.resolve(stack, found, order, set(), log), found.used, dated=True)


@lru_cache(maxsize=2**10)
def _stated_scale(name: str) -> float | None:
    bare, unit = channels.split_unit(name)
    if (
        not unit
        and names.key(bare) not in ("ts", "timestamps")
        and (found := _NAME.fullmatch(names.key(bare)))
    ):
        unit = found["unit"] or ""
    return next((scale for prefix, scale in _UNITS.items() if unit.startswith(prefix)), None)


def _unix_scale(size: float) -> float | None:
    """The ticks in a second, if the number is a Unix time."""
    earliest, latest = dates.UNIX_SECONDS
    return next((scale for scale in (1.0, 1e3, 1e6, 1e9) if earliest <= size / scale < latest), None)


def _from_numbers(stack: Stack, place: int, numbers: Floats, raw: bool, log: Log) -> Seconds | None:
    name = stack.header[place]
    finite = np.isfinite(numbers)
    size = median(numbers[finite])
    numbers = np.where(finite, numbers, np.nan)
    stated, unix = _stated_scale(name), _unix_scale(size)
    if unix and stated in (None, unix):
        text = "The values of {columns} are read as Unix times, which are in UTC and may not be the wearer's clock."
        log.add("chosen", text, columns=[name])
        return Seconds(numbers / unix, (place,), dated=True, utc=True)
    if stated is None:
        steps = distinct_steps(numbers[~np.isnan(numbers)])
        step = median(steps, otherwise=np.inf)
        # Without a unit, 1, 2, 3 are day numbers and 45322.5 is a spreadsheet's date.
        if dates.SERIAL_DAYS[0] <= np.nanmin(numbers) <= np.nanmax(numbers) <= dates.SERIAL_DAYS[1] and (
            step < 1e-3 or not raw
        ):
            return Seconds((numbers - dates.SERIAL_1970) * DAY, (place,), dated=True)
        if "date" in names.key(name) or 1900_01_01 <= size <= 2100_12_31:
            return None
        if len(steps) < _GLANCE and not (raw and step < _UNDER_ONE):
            return None
        if step >= _UNDER_ONE and not raw:
            return None
        if step > SLOWEST_STEP:
            raise InputError(
                f"{stack.sources[0]}: column {name!r} rises in steps of {step:g} and does not say of what. "
                "Put the unit in its name: time_s, time_ms, time_us or time_ns."
            )
    return Seconds(numbers / (stated or 1.0), (place,), dated=False)
