"""Parts timestamps into dates and times of day. A million distinct timestamps hold few of either."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.formats.sheets.sheet import Ints, factorize
from wearaudit.formats.tables import dates

_BEFORE_CLOCK = r"(?:[Tt_]|,?\s+)$"
_HOUR_DIGITS = 2
_GLANCE = 100  # filled cells


@dataclass(frozen=True)
class DateAndClock:
    """`values` are the distinct dates, and the whole text of any cell that is not a date and a time of day.

    `codes` is each row's place among them, and `clock` the microseconds to add, unless there are none.
    `zoned` says whether a time of day names its zone.
    """

    values: pl.Series
    codes: NDArray[np.uint32]
    clock: Ints | None = None
    zoned: bool = False


def split(column: pl.Series) -> DateAndClock:
    size = _clock_size(column)
    if size is None:
        return DateAndClock(*factorize(column))
    # The cut is only a guess. A row counts as parted if both of its parts prove to be what they should.
    heads, head = factorize(column.str.head(-size))
    tails, tail = factorize(column.str.tail(size))
    days = heads.str.replace(_BEFORE_CLOCK, "")
    clocks = dates.clock_readings(tails)
    is_date, is_clock = dates.is_date_alone(days).to_numpy(), clocks["clock"].is_not_null().to_numpy()
    parted = np.ones(len(column), dtype=bool)
    if not (is_date.all() and is_clock.all()):
        parted = is_date.take(head) & is_clock.take(tail)
    if not (has_mark := (days != heads).to_numpy()).all():
        parted &= has_mark.take(head) | tails.str.starts_with(" ").to_numpy().take(tail)
    clock = clocks["clock"].fill_null(0).to_numpy().take(tail)
    if parted.all():
        return DateAndClock(days, head, clock, clocks["zone"].any())
    others, other = factorize(column.filter(~parted))
    used = np.bincount(head[parted], minlength=len(days)) > 0
    codes = (np.cumsum(used) - 1).astype(np.uint32)[head]
    codes[~parted] = used.sum() + other
    zoned = bool(clocks["zone"].to_numpy()[tail[parted]].any())
    return DateAndClock(pl.concat([days.filter(used), others]), codes, np.where(parted, clock, 0), zoned)


def _clock_size(column: pl.Series) -> int | None:
    """How many characters the time of day mostly takes up. An hour of one digit takes the space before it."""
    cells = column.drop_nulls().head(_GLANCE).to_list() if column.dtype == pl.String else []
    sizes = Counter(len(cell) - cell.index(":") + _HOUR_DIGITS for cell in cells if ":" in cell)
    return sizes.most_common(1)[0][0] if sizes else None
