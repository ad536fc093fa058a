"""A release's rows in the columns of a source table: its headers, order, types and spelling of dates."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from wearaudit.data.account import (
    DAY_NUMBERS,
    NATIVE,
    SPREADSHEET_DAYS,
    UNIX_TIMES,
    VISITS,
    SourceColumn,
    SourceTable,
)
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.fates import EMPTY
from wearaudit.formats.sheets.frames import without_nan
from wearaudit.formats.tables import measures
from wearaudit.formats.tables.spelling import write_times
from wearaudit.formats.writing.files import Cells, Dialect, Field, FieldType, Role
from wearaudit.formats.writing.plain_tables import CLOCK, DATE, time_columns, typed

VISIT = (
    " visit"  # the column of an undated table's visits. No measure has this name, since names are stripped.
)
_COUNTED = (DAY_NUMBERS, VISITS)
# Multiplying by a divisor leaves an error in the last digits, far below any that a device writes.
_DIGITS = 9


def dialect_of(table: SourceTable) -> Dialect:
    markers = Counter(column.missing_marker for column in table.columns if column.missing_marker)
    has_commas = any(column.decimal_mark == "," for column in table.columns)
    return Dialect(
        table.separator or ",", "," if has_commas else ".", max(markers, key=markers.__getitem__, default="")
    )


def in_columns(table: SourceTable, rows: pl.DataFrame, *, dated: bool, text: bool) -> list[Cells]:
    """The table's columns, but for those of which the release has nothing.

    `rows` has `person`, `time` unless the table is undated, and values under their names in the study. For a
    format that is not `text`, dates keep their type.
    """
    own_times = [column for column in table.columns if column.role == "time"]
    renumbered = not dated and not any(column.time_format in _COUNTED for column in own_times)
    found: list[Cells] = []
    for column in table.columns:
        if renumbered and column.role == "time" and "time" in rows.columns:
            found += _day_numbers(table, rows) if column is own_times[0] else []
            column = replace(column, role="measure", name=None if column.name == "time" else column.name)
        if cells := _cells(table, _as_written(column, dated=dated, text=text), rows):
            found.append(cells)
    return found


def _day_numbers(table: SourceTable, rows: pl.DataFrame) -> list[Cells]:
    taken = {names.fold(column.header) for column in table.columns if column.role != "time"}
    return [
        (replace(field, header=f"{field.header}_number") if field.header in taken else field, values)
        for field, values in time_columns(rows["time"], table.step or DAY, dated=False)
    ]


def _as_written(column: SourceColumn, *, dated: bool, text: bool) -> SourceColumn:
    form = column.time_format
    if form is None or form in _COUNTED:
        return column
    is_clock = column.type == "time of day"
    if is_clock and form == NATIVE and column.name == "time":
        return replace(column, time_format=CLOCK)
    if not dated and column.role != "time" and _kind(form) != "time":
        return replace(column, time_format=CLOCK if is_clock and column.name else None)
    return replace(column, time_format=NATIVE) if not text and _kind(form) in ("date", "datetime") else column


def _cells(table: SourceTable, column: SourceColumn, rows: pl.DataFrame) -> Cells | None:
    if column.role == "person":
        return Field(column.header, "person", "string"), rows["person"]
    if column.time_format == VISITS and VISIT in rows.columns:
        return Field(column.header, "time", "string", meaning="The visit"), rows[VISIT]
    if column.by_visit:
        return _by_visit(table, column, rows)
    name = column.name if column.name in rows.columns and column.name != "time" else None
    if column.role == "time" and "time" in rows.columns:
        return _times(table, column, rows["time"], rows[name].fill_null(0) if name else None, "time")
    if name:
        return _values(table, column, rows[name], rows)
    if column.fate != "harmless":
        return None
    if column.time_format and column.lag is not None and "time" in rows.columns:
        later = rows.select(pl.col("time") + pl.duration(seconds=column.lag)).to_series()
        return _times(table, column, later, None, "derived")
    if column.first_day is not None and "time" in rows.columns:
        day = pl.col("time").dt.epoch("d").cast(pl.Int64)
        number = rows.select(day - day.min().over("person") + column.first_day).to_series()
        return Field(
            column.header, "derived", "integer", meaning="The day, counted from the record's first"
        ), number
    if column.reason == EMPTY:
        return Field(column.header, "derived", "string"), pl.Series(dtype=pl.String).clear(rows.height)
    if measures.is_counter(column.header):
        number = pl.int_range(1, rows.height + 1, eager=True)
        return Field(column.header, "derived", "integer", meaning="The row's number"), number
    return None


def _by_visit(table: SourceTable, column: SourceColumn, rows: pl.DataFrame) -> Cells | None:
    held = [(visit, name) for visit, name in column.by_visit if name in rows.columns]
    if not held:
        return None
    values = rows.select(
        pl.coalesce(pl.when(pl.col(VISIT) == visit).then(rows[name]) for visit, name in held)
    )
    return _values(table, column, values.to_series().alias(held[0][1]), rows)


def _values(table: SourceTable, column: SourceColumn, values: pl.Series, rows: pl.DataFrame) -> Cells:
    role: Role = "attribute" if column.role == "attribute" else "measure"
    if values.dtype == pl.String:
        return typed(column.header, role, values)
    values = without_nan(values.cast(pl.Float64))
    if column.time_format:
        time = (
            rows["time"]
            if "time" in rows.columns
            else pl.zeros(rows.height, pl.Int64, eager=True).cast(pl.Datetime)
        )
        return _times(table, column, time, values, role)
    if column.booleans and values.drop_nulls().is_in([0.0, 1.0]).all():
        false, true = column.booleans
        return Field(column.header, role, "boolean", values.name, flags=(true, false)), values == 1
    if column.divisor != 1:
        values = (values * column.divisor).round(_DIGITS)
    if column.type == "float":
        return Field(column.header, role, "number", values.name), values
    return typed(column.header, role, values)


def _times(
    table: SourceTable, column: SourceColumn, time: pl.Series, values: pl.Series | None, role: Role
) -> Cells:
    cells = write_times(table, column, time, values)
    form = column.time_format or DATE
    if form == NATIVE:
        form = DATE if cells.dtype == pl.Date else f"{DATE} {CLOCK}"
    kind = _kind(form)
    if kind in ("integer", "number"):
        cells = cells.cast(pl.Int64 if kind == "integer" else pl.Float64)
    name = "" if values is None else values.name
    return Field(column.header, role, kind, name, pattern=form.replace("%.3f", ".%f")), cells


def _kind(form: str) -> FieldType:
    if form in UNIX_TIMES or form in (DAY_NUMBERS, "%Y", "%-m", "%-d", "%-H", "%-M"):
        return "integer"
    if form == SPREADSHEET_DAYS:
        return "number"
    has_date = form == NATIVE or bool(re.search("%[Yy]", form))
    has_clock = ":%M" in form
    if has_date:
        return "datetime" if has_clock else "date"
    return "time" if has_clock else "string"
