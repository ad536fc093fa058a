"""Timestamps beside a row's own, such as a bedtime, are measures: times of day on a clock that wraps."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.account import SourceColumn
from wearaudit.data.arrays import Floats
from wearaudit.data.study import DAY, HOUR, MINUTE, Study, Table
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Stack, factorize
from wearaudit.formats.tables import dates, spelling, time_column
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.tables.part import Part
from wearaudit.formats.tables.values import MISSING

_DAY, _HOUR = DAY * SECOND, HOUR * SECOND
_MOMENTS = {"time", "timestamp", "datetime", "date", "start", "end", "onset", "offset", "bedtime", "unix"}
_DURATIONS = {"duration", "total", "length", "hours", "minutes", "spent", "in", "wear", "nonwear", "latency"}
_NEAR = 2  # days: a night's times lie on the row's date or next to it
_SAMPLE = 200  # rows that show whether numbers are times
_FEWEST = 10  # values that can show a quiet hour


def read(stack: Stack, place: int, time: Ints, log: Log) -> pl.Series | None:
    """A column's instants in microseconds, or None if it holds no dates. `time` are the rows' own."""
    column, name = stack.columns[place], stack.header[place]
    if column.dtype == pl.Datetime:
        return column.dt.epoch("us")
    if not time_column.is_dated(column):
        return _from_numbers(name, column, time)
    values, codes = factorize(column)
    table = dates.readings(values)
    # Day and month are in the order that puts them nearest to their rows.
    best = max((table[order].gather(codes) for order in dates.ORDERS), key=lambda one: _fit(one, time))
    written = ~dates.tidy(values).is_in(MISSING).gather(codes)
    text = "{n} value(s) that are no time became missing, in {columns}."
    log.add("repaired", text, n=int((written & best.is_null()).sum()), columns=[name])
    return best


def repeats_time(name: str, instants: pl.Series, time: Ints) -> bool:
    """Whether the instants follow from the rows' own, as a period's end or the same time in UTC does."""
    later = _lags(instants, time)
    summer_time = len(later) == 2 and later[1] - later[0] == HOUR and names.is_time(name)
    return len(later) <= 1 or (summer_time and not dates.on_grid(time, DAY))


def lag(instants: pl.Series, time: Ints) -> int | None:
    """The seconds by which the instants follow the rows' own, if it is always the same."""
    later = _lags(instants, time)
    return int(later[0]) if len(later) == 1 else None


def _lags(instants: pl.Series, time: Ints) -> pl.Series:
    row_times = pl.Series(time)
    if _are_dates(instants):
        row_times = row_times // _DAY * _DAY
    return ((instants - row_times).drop_nulls() / SECOND).round().unique().sort()


def to_measure(stack: Stack, place: int, instants: pl.Series, time: Ints) -> tuple[pl.Series, SourceColumn]:
    """Hours after the midnight that begins each row's day or, for mere dates, days after it."""
    written = spelling.of_times(
        stack, place, instants.fill_null(0).to_numpy(), instants.is_not_null().to_numpy()
    )
    after = instants - pl.Series(time // _DAY * _DAY)
    if _are_dates(instants):
        return after / _DAY, replace(written, type="date")
    return after / _HOUR, replace(
        written,
        type="time of day",
        on_own_date=bool((after // _DAY == 0).all()),
        on_minutes=bool((after % (MINUTE * SECOND) == 0).all()),
    )


def unwrap(parts: list[Part], log: Log) -> list[Part]:
    """Cut each clock at the cohort's quietest hour, so that 23:50 and 00:10 are near one another."""
    for folded, column in log.fates.measures().items():
        has_date = "%Y" in str(column.time_format)
        is_duration = bool(_DURATIONS & set(names.words(column.header))) and not has_date
        held = [values for part in parts if (values := part.measure(folded)) is not None]
        if column.type != "time of day" or is_duration or {values.dtype for values in held} != {pl.Float64}:
            continue
        earliest = _earliest_hour(pl.concat([values.alias("") for values in held]).drop_nulls().to_numpy())
        log.fates.earliest_hours[folded] = earliest
        parts = [part.changed(folded, partial(_within, earliest=earliest)) for part in parts]
    return parts


def on_same_clocks(release: Study, original: Study) -> Study:
    """The release with its times of day cut at the same hour as the original's, so that the two compare."""
    earliest = {c.name: c.earliest_hour for c in original.account.columns() if c.earliest_hour is not None}
    tables = []
    for table in release.tables:
        clocks = [c for c in table.frame if c.name in earliest and c.dtype == pl.Float64]
        tables.append(
            Table(table.frame.with_columns(_within(c, earliest[c.name]) for c in clocks), table.step)
        )
    return replace(release, tables=tuple(tables))


def _within(hours: pl.Series, earliest: float) -> pl.Series:
    return hours - 24 * ((hours - earliest) / 24).floor()


def _earliest_hour(hours: Floats) -> float:
    """Where the 24 hours begin that leave most of the values as they are."""
    if np.median(np.abs(hours)) > 24 * _NEAR:
        hours = hours % 24
    if len(hours) < _FEWEST and np.all((hours >= 0) & (hours < 24)):
        return 0.0
    counts = np.bincount(np.floor(hours % 24).astype(int) % 24, minlength=24)
    # From each whole hour to the middle of each other, the short way round the clock.
    apart = np.abs((np.arange(24)[:, None] - np.arange(24) - 0.5 + 12) % 24 - 12)
    # Each hour counts half as much as the one before, which finds the middle of a stretch with no values.
    quietest = int(np.argmin(0.5**apart @ counts))
    days, often = np.unique(np.floor((hours - quietest) / 24), return_counts=True)
    return float(quietest + 24 * days[often.argmax()])


def _are_dates(instants: pl.Series) -> bool:
    return bool((instants % _DAY == 0).all())


def _fit(instants: pl.Series, time: Ints) -> tuple[int, float]:
    apart = (instants - pl.Series(time)).drop_nulls().cast(pl.Float64).abs()
    return len(apart), -float(apart.sum())


def _from_numbers(name: str, column: pl.Series, time: Ints) -> pl.Series | None:
    """Unix times or a spreadsheet's, if the name speaks of a moment and they lie by their rows."""
    if column.dtype in (pl.Duration, pl.Boolean) or not (
        names.is_time(name) or _MOMENTS & set(names.words(name))
    ):
        return None
    numbers = column.cast(pl.Float64, strict=False)
    rows = numbers.is_not_null().arg_true().head(_SAMPLE)
    instants, kind = dates.from_numbers(numbers.gather(rows))
    near = (instants - pl.Series(time[rows.to_numpy()])).abs() < _NEAR * _DAY
    if kind == "day numbers" or 2 * near.sum() <= len(rows):
        return None
    return dates.from_numbers(numbers)[0]
