"""A few cells of text among a signal's numbers are missing samples."""

import polars as pl

from wearaudit.formats.notes import Log
from wearaudit.formats.tables import dates, values

MOST_UNREADABLE = 0.05  # of a channel's samples; with more it is damaged, or no signal
_NUMBER = r"^[-+\u2212]?[\d.,' ]*\d[.,]?(e[-+]?\d+)?$"


def without_stray_text(column: pl.Series, name: str, where: str, log: Log) -> pl.Series:
    """The column, as numbers if it holds nothing else, and otherwise with its few cells of text emptied."""
    if column.dtype != pl.String:
        return column
    if (numbers := values.plain_numbers(column)) is not None:
        return numbers
    rows = (column.cast(pl.Float64, strict=False).is_null() & column.is_not_null()).arg_true()
    text = dates.tidy(column.gather(rows))
    stray = rows.filter(~text.str.contains(_NUMBER) & ~text.is_in(values.MISSING))
    if not 0 < len(stray) <= max(MOST_UNREADABLE * len(column), 1):
        return column
    note = "{n} cell(s) of text among signals became missing, in {columns}."
    log.add("repaired", note, n=len(stray), columns=[name], where=[where])
    return column.clone().scatter(stray, None)
