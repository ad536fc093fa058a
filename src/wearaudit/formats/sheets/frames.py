"""polars and pandas data frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, positional
from wearaudit.formats.storage import limits

_CALENDAR = (-719_162, 2_932_897)  # days from 1970 to the start of the year 1, and of the year 10000
_TICKS = {"ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second


def to_sheet(frame: Any) -> Sheet:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return from_columns(SheetSource(None), frame.columns, frame.get_columns())
    if not (hasattr(frame, "iloc") and hasattr(frame, "columns")):
        raise InputError(f"Expected a polars or pandas DataFrame; got {type(frame).__name__}.")
    labels = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = [frame.iloc[:, place] for place in range(len(labels))]
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        numbers_rows = name is None and frame.index.nlevels == 1 and values.dtype.kind in "iu"
        if not numbers_rows and str(name) not in labels:
            labels.append(f"level_{level}" if name is None else str(name))
            columns.append(values.to_series())
    return from_columns(SheetSource(None), labels, [_from_pandas(column) for column in columns])


def from_columns(source: SheetSource, header: Sequence[str], columns: Sequence[pl.Series]) -> Sheet:
    """A sheet of typed columns, in the few types that the later steps know."""
    limits.check_shape(str(source), len(columns[0]) if columns else 0, len(columns))
    for name, column in zip(header, columns, strict=True):
        if column.dtype in (pl.Date, pl.Datetime) and column.count():
            _check_calendar(source, name, column)
    return Sheet(source, tuple(name.strip() for name in header), positional(map(_plain, columns)))


def _check_calendar(source: SheetSource, name: str, column: pl.Series) -> None:
    """Databases export their "infinity" as the largest number that a date can hold, which nothing can show."""
    in_a_day = DAY * _TICKS[column.dtype.time_unit] if isinstance(column.dtype, pl.Datetime) else 1
    ticks = column.to_physical()
    for extreme in (ticks.min(), ticks.max()):
        assert isinstance(extreme, int)
        if not _CALENDAR[0] <= extreme // in_a_day < _CALENDAR[1]:
            row = (ticks == extreme).arg_true()[0] + 1
            raise InputError(
                f"{source}, row {row}: the date in column {name!r} lies outside the years 1 to 9999. "
                "Correct it, or leave its cell empty."
            )


def without_nan(numbers: pl.Series) -> pl.Series:
    """Copied only if there is a NaN to make null."""
    return numbers.fill_nan(None) if numbers.dtype.is_float() and numbers.is_nan().any() else numbers


def _plain(column: pl.Series) -> pl.Series:
    column, kind = column.alias(""), column.dtype
    if isinstance(kind, pl.Datetime):
        return column.dt.replace_time_zone(None).dt.cast_time_unit("us")
    if kind == pl.Date:
        return _midnights(column)
    if kind == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if kind.is_integer() or kind in (pl.String, pl.Boolean, pl.Duration):
        return column
    if kind.is_numeric():
        return without_nan(column.cast(pl.Float64))
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _midnights(days: pl.Series) -> pl.Series:
    if days.has_nulls():
        return days.cast(pl.Datetime("us"))
    # NumPy asks the system for memory in larger pages than polars does, which fills a long column far sooner.
    instants = np.multiply(days.to_physical().to_numpy(), DAY * _TICKS["us"], dtype=np.int64)
    return pl.Series(instants).cast(pl.Datetime("us"))


def _from_pandas(column: Any) -> pl.Series:
    """By way of NumPy, since polars' own conversion needs pyarrow."""
    kind = column.dtype.kind
    if kind == "M" and getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_localize(None)
    if kind in "Mm" and column.to_numpy().dtype.kind == kind:
        return pl.Series(column.to_numpy().astype(f"{kind}8[us]"))
    if kind in "iub" and not column.hasnans:
        return pl.Series(column.to_numpy(dtype={"i": "int64", "u": "uint64", "b": "bool"}[kind]))
    if kind == "f":
        return pl.Series(column.to_numpy(dtype="float64", na_value=float("nan")))
    try:
        codes, values = column.factorize()
    except TypeError:  # Lists and dictionaries in cells cannot be hashed.
        codes, values = column.map(str, na_action="ignore").factorize()
    return pl.Series([*map(str, values), None], dtype=pl.String).gather(codes)
