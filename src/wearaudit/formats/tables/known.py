"""For readers that know a table's columns: its cells as numbers and times, and measures back to a sheet."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.identifiers import columns, fields
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Ints, Sheet, SheetSource, Stack, positional, stack_alike
from wearaudit.formats.signals import signal_times
from wearaudit.formats.tables import dates, iso_times, measures, rows, times, values

# The numbers of some periods since 1970, in rising order, and a value for each.
Periods = tuple[NDArray[np.int32], Floats]


class KnownColumns:
    """A sheet's columns by the letters and digits of their names, read by the rules of all tables.

    Given a `time` column, `seconds` holds it, and rows without one are dropped. `zones` are the distinct
    endings, such as "Z", of the ISO timestamps that have been read.
    """

    def __init__(
        self, table: Sheet | Stack, log: Log, time: str | None = None, order: str | None = None
    ) -> None:
        self.stack = table if isinstance(table, Stack) else stack_alike([table])[0]
        self.log = log
        self.places = {names.key(name): i for i, name in reversed(list(enumerate(table.header)))}
        source = self.stack.sources[0]
        fields.in_titles(self.stack.like.titles, str(source), log)
        self.zones: dict[str, pl.Series] = {}
        self.seconds: Floats = np.empty(0)
        if time:
            seconds = self.times(time, order)
            if (wrong := (seconds < 0) | (seconds >= 2**32)).any():
                place = self.stack.place(int(wrong.argmax()))
                raise InputError(
                    f"{place}: the time lies outside 1970 to 2106. Correct it or export it again."
                )
            if (undated := np.isnan(seconds)).any():
                self.stack, _ = rows.dated_rows(self.stack, np.where(undated, times.NO_TIME, 0), log)
                seconds = seconds[~undated]
            self.seconds = seconds
            if not len(self.seconds):
                raise InputError(f"{source} has no rows below its header. Export it again.")

    def __contains__(self, key: str) -> bool:
        return key in self.places

    def cells(self, key: str) -> pl.Series:
        return self.stack.columns[self._place(key)]

    def text(self, key: str) -> pl.Series:
        return self.cells(key).cast(pl.String).str.strip_chars()

    def measure(self, key: str) -> pl.Series:
        return values.convert(self.stack, {names.canonical(key) or key: self._place(key)}, self.log)[0]

    def numbers(self, key: str) -> pl.Series:
        column = self.measure(key)
        values.check_numbers(self.stack, self._place(key), column)
        return column

    def times(self, key: str, order: str | None = None) -> Floats:
        """Seconds since 1970 on the clock as written, NaN where a cell is empty."""
        place = self._place(key)
        if iso := iso_times.read(self.stack.columns[place]):
            self.zones[key] = iso.zones
            return iso.instants.to_numpy() / dates.SECOND
        found = signal_times.read_seconds(self.stack, place, order, raw=False, log=Log())
        if found and found.dated:
            return found.values
        parsed = times.find_times(self.stack, self.stack.header[place], Log())
        assert parsed is not None
        instants = times.resolve(self.stack, parsed, order, set(), self.log)
        return np.where(instants == times.NO_TIME, np.nan, instants / dates.SECOND)

    def files(self) -> list[slice]:
        """The rows of each source that has any."""
        edges = np.searchsorted(self.stack.origin, np.arange(len(self.stack.sources) + 1, dtype=np.int32))
        return [slice(first, last) for first, last in pairwise(edges.tolist()) if first < last]

    def others(self, used: Iterable[str]) -> list[str]:
        """The filled columns beside those `used`, once the identifiers among them are reported."""
        stack, skip = self.stack, set(used)
        rest = {k: i for k, i in self.places.items() if k not in skip and stack.columns[i].count()}
        time = (self.seconds * dates.SECOND).astype(np.int64) if len(self.seconds) else None
        hidden = columns.take(stack, rest.values(), self.log, stack.origin.view(np.uint32), time)
        kept = [key for key, i in rest.items() if i not in hidden and not measures.is_counter(key)]
        return sorted(kept)

    def leave_others(self, what: str, used: Iterable[str], details: Collection[str] = ()) -> None:
        """Account for the columns beside those `used`, of which the vendor is known to write the `details`."""
        others, where = self.others(used), self.stack.where[0]
        self.log.details(what, (self.name(key) for key in others if key in details), where)
        self.log.unread(what, (self.name(key) for key in others if key not in details), where)

    def name(self, key: str) -> str:
        return self.stack.header[self._place(key)]

    def _place(self, key: str) -> int:
        if key not in self.places:
            raise InputError(f"{self.stack.sources[0]} lacks the column {key!r}. Export it again.")
        return self.places[key]


def by_period(
    seconds: NDArray[np.signedinteger[Any]], readings: Floats, step: int, *, total: bool
) -> Periods:
    """The sum or the mean of the readings in each period."""
    if (missing := np.isnan(readings)).any():
        seconds, readings = seconds[~missing], readings[~missing]
    periods = seconds // step
    if np.any(periods[1:] < periods[:-1]):
        order = np.argsort(periods, kind="stable")
        periods, readings = periods[order], readings[order]
    begins = np.ones(len(periods) + 1, dtype=bool)
    begins[1:-1] = periods[1:] != periods[:-1]
    edges = np.flatnonzero(begins)
    starts = edges[:-1]
    sums = np.add.reduceat(readings, starts) if len(starts) else readings
    if not total:
        return periods[starts].astype(np.int32), sums / (edges[1:] - starts)
    return periods[starts].astype(np.int32), sums


def tabulate(source: SheetSource, measured: dict[str, Periods], step: int) -> list[Sheet]:
    """One sheet, or none, of measures on the wearer's clock. It empties `measured` as it goes, to spare memory."""
    found = [periods for periods, _ in measured.values() if len(periods)]
    if not found:
        return []
    first = min(int(periods[0]) for periods in found)
    present = np.zeros(max(int(periods[-1]) for periods in found) - first + 1, dtype=bool)
    while found:
        present[found.pop() - first] = True
    numbers = np.flatnonzero(present).astype(np.int32) + first
    filled = {}
    for name in list(measured):
        periods, readings = measured.pop(name)
        column = np.full(len(numbers), np.nan)
        has_reading = np.zeros_like(present)
        has_reading[periods - first] = True
        column[has_reading[present]] = readings
        filled[name] = pl.Series(column, nan_to_null=True)
    time = pl.Series(np.multiply(numbers, step * dates.SECOND, dtype=np.int64)).cast(pl.Datetime("us"))
    return [to_sheet(source, {"time": time, **filled}, step)]


def to_sheet(source: SheetSource, named: Mapping[str, pl.Series], step: int | None) -> Sheet:
    return Sheet(
        replace(source, first_line=1, line_word="row"), tuple(named), positional(named.values()), step=step
    )


def as_time(seconds: Floats | Ints) -> pl.Series:
    return pl.Series(np.rint(seconds * 1e3).astype(np.int64) * 1_000).cast(pl.Datetime("us"))
