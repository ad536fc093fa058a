"""Sorts a table's columns into measures and bookkeeping."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.account import SourceColumn
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.fates import EMPTY
from wearaudit.formats.identifiers import columns, fields, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Sheet, Stack, factorize
from wearaudit.formats.storage import files
from wearaudit.formats.tables import dates, impossible, rows, spelling, time_column, timestamps, values
from wearaudit.formats.tables.part import Part

_COUNTER = re.compile(
    r"|x|n|no|nr|row|rowno|rownumber|index|idx|unnamed\d*|level0|indexlevel0|1|(redcap)?repeatinstance"
)
_BOOKKEEPING = "It only numbers or dates the records."
_STAMPS = {
    "time of day": "Timestamps beside a row's own are read as times of day, in hours: {columns}.",
    "date": "Dates beside a row's own are read as days after it: {columns}.",
}


def name_value_column(sheet: Sheet) -> Sheet:
    """Give a column called "value" the measure that its file or sheet is named after."""
    keys = [names.key(name) for name in sheet.header]
    if "value" not in keys or sheet.source.path is None:
        return sheet
    path = sheet.source.path
    for name in (sheet.source.tab or "", files.stem(path.name), path.parent.name):
        words = names.words(name)
        runs = ("".join(words[i : i + size]) for size in (3, 2, 1) for i in range(len(words)))
        if measure := next(filter(None, map(names.canonical, runs)), None):
            place = keys.index("value")
            return replace(sheet, header=(*sheet.header[:place], measure, *sheet.header[place + 1 :]))
    return sheet


def is_counter(name: str) -> bool:
    return _COUNTER.fullmatch(names.key(name)) is not None


def to_part(stack: Stack, time: Ints, used: tuple[int, ...], person: int | None, log: Log) -> Part:
    """The rows that have a person, and their measures. `used` are the columns of the time."""
    ids: tuple[str, ...] = ()
    codes = stack.origin.view(np.uint32)
    if person is not None:
        labels, codes = factorize(stack.columns[person])
        ids = tuple(labels)
        blank = dates.tidy(labels).is_in(rows.NO_PERSON).to_numpy()
        if blank.any():
            keep = ~blank[codes]
            rows.leave_out(stack.keep(~keep), int(keep.sum()), "person", log)
            stack, time, codes = stack.keep(keep), time[keep], codes[keep]
        log.fates.declare(stack, person, SourceColumn("", "audited", "person", "person"))
    places = [i for i in range(len(stack.header)) if i != person and i not in used]
    hidden = columns.take(stack, places, log, codes, time)
    if person is not None and rules.by_name(stack.header[person]) == "name":
        fields.in_ids([label.strip() for label in ids], stack.where, log, called_names=True)
    frame = _measures(stack, [i for i in places if i not in hidden], codes, time, log)
    return Part(stack.sources, stack.origin, ids, codes, time, frame, stack.like.step)


def _measures(
    stack: Stack, places: list[int], person: NDArray[np.uint32], time: Ints, log: Log
) -> pl.DataFrame:
    filled = [i for i in places if stack.columns[i].count()]
    stamps = {i: found for i in filled if (found := _timestamps(stack, i, person, time, log)) is not None}
    bookkeeping = [
        i
        for i in filled
        if stack.meaning(i).role is None
        and (
            timestamps.repeats_time(stack.header[i], stamps[i], time)
            if i in stamps
            else _is_bookkeeping(stack, i, person)
        )
    ]
    for i in bookkeeping:
        if i in stamps:
            written = timestamps.to_measure(stack, i, stamps[i], time)[1]
            written = replace(written, lag=timestamps.lag(stamps[i], time))
        else:
            written = SourceColumn("", first_day=_first_day(stack.columns[i], person, time))
        log.fates.declare(stack, i, replace(written, fate="harmless", role="drop", reason=_BOOKKEEPING))
    text = "Columns that only number or date the records: {columns}."
    log.add("left out", text, n=len(bookkeeping), columns=[names.safe(stack.header[i]) for i in bookkeeping])
    # Columns that only the rows left behind have filled are accounted for with those rows.
    elsewhere = [i for i in places if i not in filled and not log.fates.is_empty(stack, i)]
    for i in elsewhere:
        log.fates.column(stack, i, "harmless", reason="Only rows that are no records fill it.")
    places = [i for i in places if i not in (*bookkeeping, *elsewhere) and (stack.header[i] or i in filled)]
    measures = dict(zip(names.measure_names([stack.header[i] for i in places]), places, strict=True))
    renamed = [
        f"{stack.header[i]} as {name}"
        for name, i in measures.items()
        if names.fold(stack.header[i]) != names.fold(name)
    ]
    log.add("chosen", "Columns are renamed: {columns}.", n=len(renamed), columns=renamed)

    converted = iter(values.convert(stack, {name: i for name, i in measures.items() if i not in stamps}, log))
    result = []
    for name, i in measures.items():
        if i in stamps:
            column, written = timestamps.to_measure(stack, i, stamps[i], time)
            log.add("chosen", _STAMPS[written.type], columns=[name])
        else:
            column = impossible.as_stated(next(converted), stack.meaning(i), log)
            written = spelling.of_values(stack.columns[i], column, stack.like)
        if column.dtype == pl.Float64 and (divisor := dict(stack.like.divisors).get(name)):
            column = pl.Series(column.to_numpy() / divisor, nan_to_null=True)
            written = replace(written, divisor=divisor)
            text = f"The export stores {{columns}} times {divisor}; it is divided again."
            log.add("repaired", text, columns=[name])
        declare_values(stack, i, replace(written, role="measure", name=name), column, log)
        result.append(column.alias(name))
    return pl.DataFrame(result)


def declare_values(stack: Stack, place: int, column: SourceColumn, cells: pl.Series, log: Log) -> None:
    """Declare a column as audited, or as harmless if none of its `cells` has a value."""
    if cells.count():
        log.fates.declare(stack, place, replace(column, fate="audited"))
    else:
        log.fates.column(stack, place, "harmless", reason=EMPTY)


def _timestamps(
    stack: Stack, place: int, person: NDArray[np.uint32], time: Ints, log: Log
) -> pl.Series | None:
    """A column's instants, unless each person has one, such as a date of enrolment: that is an attribute."""
    if stack.meaning(place).type == "text":
        return None
    instants = timestamps.read(stack, place, time, log)
    if instants is None or timestamps.repeats_time(stack.header[place], instants, time):
        return instants
    frame = pl.DataFrame({"person": person, "value": instants}).drop_nulls()
    people = frame["person"].n_unique()
    is_one_each = frame.n_unique() == people and people < len(time)
    return None if is_one_each else instants


def _first_day(column: pl.Series, person: NDArray[np.uint32], time: Ints) -> int | None:
    """The number of everyone's first day, if the column counts each person's days from there."""
    frame = pl.DataFrame({"person": person, "day": time // (DAY * dates.SECOND)})
    elapsed = frame.select(pl.col("day") - pl.col("day").min().over("person")).to_series()
    firsts = (column.cast(pl.Float64, strict=False) - elapsed).unique()
    return int(firsts[0]) if len(firsts) == 1 and firsts.is_in([0.0, 1.0]).any() else None


def _is_bookkeeping(stack: Stack, place: int, person: NDArray[np.uint32]) -> bool:
    """Whether a column is a row counter, a record's id or the number of the row's day.

    One that stays the same for each person, such as a site's id, is none of these: it gives people away.
    """
    name, column = stack.header[place], stack.columns[place]
    words, key = names.words(name), names.key(name)
    if key.endswith(("logid", "entryid")):
        return True
    counter = is_counter(name)
    numbers_days = names.is_time(name) and "day" in words
    if not (numbers_days or counter or words[-1:] in (["id"], ["uuid"])):
        return False
    frame = pl.DataFrame({"origin": stack.origin, "person": person, "value": column}).drop_nulls()
    if numbers_days:
        return len(dates.as_numbers(time_column.sample(column)).drop_nulls()) > 0
    pairs = frame.n_unique(["person", "value"])
    if pairs == frame["person"].n_unique():
        return False
    if frame.n_unique(["origin", "value"]) < frame.height and (not counter or pairs < frame.height):
        return False
    # A counter is whole numbers with few gaps, which a measure called "x" or "n" is not.
    numbers = column.cast(pl.Float64, strict=False).drop_nulls().unique().sort()
    return not counter or 2 * (numbers.diff() == 1).sum() >= max(len(numbers), 1)
