"""Timestamps that come many to a minute. Only the first of each minute need be read as a date."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools
from wearaudit.data.study import MINUTE
from wearaudit.formats.sheets.sheet import Ints
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.tables.times import NO_TIME

_GLANCE = 100  # rows that show whether minutes repeat


@dataclass(frozen=True)
class Minutes:
    """Runs of rows that differ only in their seconds. `begins` marks their first rows, and `micros` the seconds."""

    begins: Bools
    micros: Ints

    def holds_throughout(self, column: pl.Series) -> bool:
        """Whether another column changes only where a run begins."""
        return not np.any(_changes(column) & ~self.begins)

    def fill_in(self, instants: Ints) -> Ints:
        """Every row's time in microseconds, from those of the first rows."""
        firsts = np.flatnonzero(self.begins)
        lengths = np.diff(firsts, append=len(self.begins))
        filled = np.repeat(instants - self.micros[firsts], lengths)
        filled += self.micros
        filled[np.repeat(instants == NO_TIME, lengths)] = NO_TIME
        return filled


def find(column: pl.Series) -> Minutes | None:
    """The runs in a column of timestamps, unless its first rows show that minutes hardly repeat."""
    if column.dtype != pl.String or len(column) <= _GLANCE:
        return None
    up_to_minute = [
        cell[: cell.find(":") + len(":mm")] for cell in column.head(_GLANCE).to_list() if cell and ":" in cell
    ]
    if not 0 < 2 * len(set(up_to_minute)) <= len(up_to_minute):
        return None
    return _runs(column)


def _runs(text: pl.Series) -> Minutes:
    cut = text.str.find(":", literal=True) + len(":mm:")
    minute, rest = text.str.head(cut), text.str.slice(cut)
    # What follows the seconds, such as "Z", "+01:00" or " PM", is taken to be as long as in the first row.
    width = len(str(rest.first(ignore_nulls=True)).lstrip("0123456789."))
    ending = rest.str.tail(width)
    number = rest.str.head(-width) if width else rest
    seconds = number.cast(pl.Float64, strict=False).to_numpy()
    # A row whose seconds are anything else stands alone, and is read or refused like any other time.
    follows_colon = minute.str.ends_with(":").fill_null(False).to_numpy()
    alone = ~(follows_colon & (seconds >= 0) & (seconds < MINUTE))
    if width:
        alone |= ending.str.contains("^[0-9.]").fill_null(False).to_numpy()
    begins = _changes(minute) | _changes(ending) | alone | np.roll(alone, 1)
    return Minutes(begins, np.rint(np.where(alone, 0, seconds) * SECOND).astype(np.int64))


def _changes(column: pl.Series) -> Bools:
    return np.append(True, column[1:].ne_missing(column[:-1]).to_numpy())
