"""Gives each row of a table its time."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.account import Visits
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Stack, factorize
from wearaudit.formats.tables import date_and_clock, dates, iso_times, visits
from wearaudit.formats.tables.dates import ORDERS, SECOND
from wearaudit.formats.tables.time_column import choose, is_clock, is_dated
from wearaudit.formats.tables.values import MISSING

NO_TIME = np.iinfo(np.int64).min
SLOT = "time slot"  # a column of durations: how long after its row's time a wide table's value was measured
_CLOCK_NAMES = {"time", "timeofday", "clock", "clocktime", "localtime", "timestamp", "starttime", "zeit"}
_HOUR_NAMES = {"hour", "hourofday", "activityhour"}
_AS_WRITTEN = "Times with a zone or offset keep the clock as written, in {columns}."
SUMMARIES = ["total", "totals", "grand total", "sum", "mean", "average", "```"]


@dataclass(frozen=True)
class RowTimes:
    """A stack's times before the order of day and month is settled.

    `readings` holds the distinct values under each order and `codes` each row's value. `fits` gives the
    orders that each source allows, none if its dates need no order. `clock` is added to each row's value.
    `used` are the columns that were read. With `visits`, the first of them names the visit.
    """

    used: tuple[int, ...]
    readings: dict[str, Ints]
    codes: NDArray[np.uint32] | None = None
    fits: tuple[tuple[str, ...], ...] = ()
    clock: Ints | None = None
    visits: Visits | None = None


def find_times(stack: Stack, wanted: str | None, log: Log, people: Collection[int] = ()) -> RowTimes | None:
    """The stack's times, or None if it has no time column. `people` are the columns that may be the person."""
    keys = [names.key(name) for name in stack.header]
    roles = [stack.meaning(i).role for i in range(len(keys))]
    given = [i for i, name in enumerate(stack.header) if wanted and names.fold(name) == names.fold(wanted)]
    given = given or [i for i, role in enumerate(roles) if role == "time"]
    free = [i for i, role in enumerate(roles) if role is None or i in given]
    clocks = [
        i
        for i in free
        if (keys[i] in _HOUR_NAMES and not is_dated(stack.columns[i]))
        or (
            (keys[i] in _CLOCK_NAMES or i in given)
            and (is_clock(stack.columns[i]) or stack.columns[i].dtype == pl.Duration)
        )
    ]
    given = [i for i in given if i not in clocks]
    numbered = visits.find_days_in_periods(stack, people)
    if numbered and (not given or numbered.day_place in given) and numbered.visit_place in free:
        times = by_visit(numbered)
    else:
        main = given[0] if len(given) == 1 else choose(stack, given or [i for i in free if i not in clocks])
        if main is None:
            return None
        times = _by_date(stack, main, log)
    if clocks and _at_midnight(times):
        used = [min(clocks, key=lambda i: (keys[i] in _HOUR_NAMES, keys[i]))]
        clock = _clock(stack, used[0])
        if keys[used[0]] in _HOUR_NAMES and "minute" in keys:
            used.append(keys.index("minute"))
            minutes = stack.columns[used[1]].cast(pl.Float64, strict=False).fill_null(0).to_numpy()
            clock = np.where(clock == NO_TIME, clock, clock + (minutes % 60 * 60 * SECOND).astype(np.int64))
        times = replace(times, used=(*times.used, *used), clock=_added(times.clock, clock))
    if SLOT in stack.header and stack.columns[slot := stack.header.index(SLOT)].dtype == pl.Duration:
        times = replace(times, used=(*times.used, slot), clock=_added(times.clock, _clock(stack, slot)))
    label = " + ".join(stack.header[i] or "an unnamed column" for i in times.used)
    log.add("chosen", "The time is taken from: {columns}.", columns=[label])
    return times


def by_visit(numbered: visits.VisitDays) -> RowTimes:
    used = tuple(place for place in (numbered.visit_place, numbered.day_place) if place is not None)
    instants = (numbered.days * (DAY * SECOND)).fill_null(NO_TIME).to_numpy()
    return RowTimes(used, {ORDERS[0]: instants}, visits=numbered.visits)


def _by_date(stack: Stack, main: int, log: Log) -> RowTimes:
    keys = [names.key(name) for name in stack.header]
    if keys[main] == "day" and {"year", "month"} <= set(keys) and not is_dated(stack.columns[main]):
        parts = (keys.index("year"), keys.index("month"), main)
        year, month, day = (stack.columns[i].cast(pl.String).str.replace(r"\.0$", "") for i in parts)
        return replace(_parse(stack, main, year + "-" + month + "-" + day, log), used=parts)
    return _parse(stack, main, stack.columns[main], log)


def settled_orders(all_times: Collection[RowTimes]) -> set[str]:
    return {fit[0] for times in all_times for fit in times.fits if len(fit) == 1}


def resolve(stack: Stack, times: RowTimes, given: str | None, settled: set[str], log: Log) -> Ints:
    """Each row's time, `NO_TIME` where it has none. `settled` are the orders that the study's files prove."""
    if times.codes is None:
        result = times.readings[ORDERS[0]]
    elif not any(times.fits):
        result = pl.Series(times.readings[ORDERS[0]]).gather(pl.Series(times.codes)).to_numpy()
    else:
        chosen = [_order(stack, times, source, given, settled) for source in range(len(stack.sources))]
        for order in set(chosen) - {None}:
            where = [str(s) for s, o in zip(stack.sources, chosen, strict=True) if o == order]
            spelled = ", ".join({"d": "day", "m": "month", "y": "year"}[letter] for letter in str(order))
            log.add("chosen", f"Dates are read as {spelled} in {{n}} table(s).", n=len(where), where=where)
        rows = np.array([ORDERS.index(order or ORDERS[0]) for order in chosen], dtype=np.int8)
        if np.ptp(rows):
            result = np.stack([times.readings[order] for order in ORDERS])[rows[stack.origin], times.codes]
        else:
            result = times.readings[ORDERS[rows[0]]][times.codes]
    return _added(times.clock, result)


def _added(first: Ints | None, second: Ints) -> Ints:
    if first is None:
        return second
    total = first + second
    total[(first == NO_TIME) | (second == NO_TIME)] = NO_TIME
    return total


def _at_midnight(times: RowTimes) -> bool:
    parts = [*times.readings.values(), *([] if times.clock is None else [times.clock])]
    return not any(np.any(instants[instants != NO_TIME] % (DAY * SECOND)) for instants in parts)


def _parse(stack: Stack, place: int, column: pl.Series, log: Log) -> RowTimes:
    name = stack.header[place]
    if column.dtype == pl.Datetime:
        instants = column.dt.epoch("us").fill_null(NO_TIME).to_numpy()
        return RowTimes((place,), {ORDERS[0]: instants})
    if column.dtype == pl.Duration:
        return RowTimes((place,), {ORDERS[0]: column.dt.total_microseconds().fill_null(NO_TIME).to_numpy()})
    if iso := iso_times.read(column):
        log.add("chosen", _AS_WRITTEN, n=int((iso.zones != "").any()), columns=[name])
        return RowTimes((place,), {ORDERS[0]: iso.instants.fill_null(NO_TIME).to_numpy()})
    parted = date_and_clock.split(column)
    values, codes = parted.values, parted.codes
    blank = dates.tidy(values).is_in([*MISSING, *SUMMARIES, "nat", names.fold(name)]).to_numpy()
    numbers = dates.as_numbers(values)
    if 2 * numbers.count() > np.sum(~blank):
        converted, kind = dates.from_numbers(numbers)
        log.add("chosen", f"The values of {{columns}} are read as {kind}.", columns=[name])
        readings = dict.fromkeys(ORDERS, converted.fill_null(NO_TIME).to_numpy())
    else:
        table = dates.readings(values)
        if parted.zoned or table["zone"].any():
            log.add("chosen", _AS_WRITTEN, columns=[name])
        readings = {order: table[order].fill_null(NO_TIME).to_numpy() for order in ORDERS}
    stacked = np.stack(list(readings.values()))
    bad = np.all(stacked == NO_TIME, axis=0) & ~blank
    if bad.any():
        raise _not_a_time(stack, place, column, int(np.argmax(bad[codes])), "2024-01-31 or 2024-01-31 13:45")
    free = np.any(stacked != stacked[0], axis=0)
    if not free.any():
        return RowTimes((place,), readings, codes, clock=parted.clock)
    edges = np.searchsorted(stack.origin, np.arange(len(stack.sources) + 1, dtype=np.int32))
    fits = []
    for source in range(len(stack.sources)):
        present = np.flatnonzero(np.bincount(codes[edges[source] : edges[source + 1]]))
        present = present[free[present]]
        fits.append(_fits(stacked[:, present]) if len(present) else ())
        if len(present) and not fits[-1]:
            misfits = stacked[:, present] == NO_TIME
            value = present[np.argmax(misfits[np.argmin(misfits.sum(axis=1))])]
            row = edges[source] + np.argmax(codes[edges[source] :] == value)
            raise InputError(
                f"{stack.place(int(row))}: {str(column[int(row)])!r} has day and month in another order than "
                f"the other dates in column {name!r}. Write them all in one way, such as 2024-01-31."
            )
    return RowTimes((place,), readings, codes, tuple(fits), parted.clock)


def _fits(readings: Ints) -> tuple[str, ...]:
    """The orders under which all of a file's dates exist."""
    years = {
        order: len(np.unique(reading.astype("datetime64[us]").astype("datetime64[Y]")))
        for order, reading in zip(ORDERS, readings, strict=True)
        if np.all(reading != NO_TIME)
    }
    # With two-digit years, a day taken for the year scatters a few weeks over decades.
    if "ymd" in years and all(years["ymd"] < count for order, count in years.items() if order != "ymd"):
        return ("ymd",)
    return tuple(order for order in years if order != "ymd")


def _order(stack: Stack, times: RowTimes, source: int, given: str | None, settled: set[str]) -> str | None:
    fits = times.fits[source]
    if not fits:
        return None
    if given in fits or (given is None and len(fits) == 1):
        return given or fits[0]
    if given is None and len(agreed := settled.intersection(fits)) == 1:
        return agreed.pop()
    assert times.codes is not None
    rows = np.arange(*np.searchsorted(stack.origin, np.array([source, source + 1], dtype=np.int32)))
    mine, other = (times.readings[order][times.codes[rows]] for order in (given or fits[1], fits[0]))
    wrong = (mine == NO_TIME) & (other != NO_TIME) if given else mine != other
    if not wrong.any():
        return given or fits[0]
    row = int(rows[np.argmax(wrong)])
    found = f"{stack.place(row)}: {stack.columns[times.used[0]][row]!r}"
    if given:
        raise InputError(f"{found} is not a date under --date-order {given}. Try --date-order {fits[0]}.")
    raise InputError(
        f"{found} could have the day or the month first, and no other date settles it. "
        "Give --date-order dmy or --date-order mdy."
    )


def _clock(stack: Stack, place: int) -> Ints:
    column = stack.columns[place]
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds().fill_null(NO_TIME).to_numpy()
    values, codes = factorize(column)
    clock = dates.clocks(values)
    blank = dates.tidy(values).is_in([*MISSING, *SUMMARIES, names.fold(stack.header[place])])
    bad = (clock.is_null() & ~blank).to_numpy()
    if bad.any():
        raise _not_a_time(stack, place, column, int(np.argmax(bad[codes])), "13:45")
    return np.asarray(clock.fill_null(NO_TIME).to_numpy()[codes])


def _not_a_time(stack: Stack, place: int, column: pl.Series, row: int, example: str) -> InputError:
    return InputError(
        f"{stack.place(row)}: {str(column[row])[:60]!r} in column {stack.header[place]!r} is not a date or "
        f"time. Write it like {example}, or name another column with --time."
    )
