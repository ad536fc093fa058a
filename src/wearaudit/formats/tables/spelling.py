"""How a column's cells are written, so that a release can be written alike."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.account import (
    DAY_NUMBERS,
    NATIVE,
    SPREADSHEET_DAYS,
    UNIX_TIMES,
    VISITS,
    SourceColumn,
    SourceTable,
    Visits,
)
from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats.sheets.sheet import Ints, Sheet, Stack
from wearaudit.formats.tables import dates
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.tables.values import MISSING, are_whole

_GLANCE = 1_000  # rows
_SAMPLE = 24  # cells against which a format is tried
_ISO_DATE, _ISO_CLOCK = "%Y-%m-%d", "%H:%M:%S"
_DAY_MONTH = (("%d", "%m"), ("%-d", "%-m"), ("%-d", "%m"))
_DATES = (
    *(f"%Y{mark}{m}{mark}{d}" for mark in "-/." for d, m in _DAY_MONTH),
    *(
        mark.join((*order, year))
        for year in ("%Y", "%y")
        for mark in "/.-"
        for d, m in _DAY_MONTH
        for order in ((d, m), (m, d))
    ),
    *(
        form.format(d=d, b=b, y=y)
        for y in ("%Y", "%y")
        for d in ("%d", "%-d")
        for b in ("%b", "%B")
        for form in ("{d}{b}{y}", "{d} {b} {y}", "{d}-{b}-{y}", "{b} {d}, {y}", "{b} {d} {y}")
    ),
    "%Y%m%d",
    "%y-%m-%d",
    "%y/%m/%d",
)
_CLOCKS = (
    *(f"{hour}:%M{rest}" for rest in (":%S%.3f", ":%S", "") for hour in ("%H", "%-H")),
    *(f"{hour}:%M{rest} %p" for rest in (":%S", "") for hour in ("%-I", "%I")),
)
_PARTS = ("%Y", "%-m", "%m", "%-d", "%d", "%-H", "%H", "%-M", "%M", "%A", "%a")
_UNIT = re.compile(r"[-+0-9.,' ]*[0-9](\s*(?:%|°?[A-Za-z][A-Za-z/]*))")


def of_values(cells: pl.Series, values: pl.Series, sheet: Sheet) -> SourceColumn:
    """How the `cells` of a sheet spell their `values`, which are numbers or categories."""
    if cells.dtype == pl.Duration:
        return SourceColumn("", type="float", unit="min")
    head = cells.head(_GLANCE).cast(pl.String).str.strip_chars()
    head = head.fill_null(sheet.missing_marker if cells.dtype == pl.Float64 else "")
    gaps = Counter(head.filter(head.str.to_lowercase().is_in(MISSING)).to_list())
    column = SourceColumn("", missing_marker=gaps.most_common(1)[0][0] if gaps else "")
    if values.dtype == pl.String:
        return column
    filled = cells.filter(values.is_not_null()) if values.null_count() else cells
    written = filled.head(_GLANCE).cast(pl.String).str.strip_chars().to_list()
    if written and written[0].lower() in ("true", "false"):
        return replace(column, type="boolean", booleans=_booleans_like(written[0]))
    if written and ":" in written[0]:
        instants = (values.drop_nulls().head(_GLANCE).to_numpy() * HOUR * SECOND).round().astype(np.int64)
        clock = _best(_CLOCKS, [cell.lower() for cell in written[:_SAMPLE]], instants[:_SAMPLE])
        return replace(column, type="time of day", time_format=clock or _ISO_CLOCK)
    if written and (unit := _UNIT.fullmatch(written[0])):
        column = replace(column, unit=unit[1].strip())
    whole = are_whole(values)
    # A large file's numbers were parsed at once, so that 12.0 can no longer be told from 12.
    as_text = cells.dtype == pl.String
    joined = " ".join(written)
    shows_decimals = as_text and re.search(r"[.,]0\b", joined)
    typed_float = cells.dtype.is_float() and sheet.separator is None
    if as_text and re.search(r",(\d{1,2}|\d{4,})\b", joined):
        column = replace(column, decimal_mark=",")
    return replace(column, type="integer" if whole and not (shows_decimals or typed_float) else "float")


def _booleans_like(cell: str) -> tuple[str, str]:
    if cell.isupper():
        return "FALSE", "TRUE"
    if cell.islower():
        return "false", "true"
    return "False", "True"


def of_times(stack: Stack, place: int, instants: Ints, known: np.ndarray | None = None) -> SourceColumn:
    """How a column spells `instants`, or a part of them. `known` are the rows that have one, if not all."""
    count = len(instants) if known is None else int(known.sum())
    # An odd stride, so that hourly rows show all their hours.
    stride = count // _SAMPLE // 2 * 2 + 1
    rows = np.arange(0, count, stride)[: 2 * _SAMPLE]
    if known is not None:
        rows = np.flatnonzero(known)[rows]
    cells = stack.columns[place]
    form = NATIVE
    if cells.dtype not in (pl.Datetime, pl.Duration):
        text = dates.tidy(cells.gather(rows).cast(pl.String)).str.replace(r"^(\d+)\.0$", "$1").fill_null("")
        form = _time_format(text.to_list(), instants[rows])
    if stack.like.separator is None and form == f"{_ISO_DATE} {_ISO_CLOCK}" and stack.sources[0].path:
        form = NATIVE  # A workbook's dates arrive as such text.
    clock = cells.dtype == pl.Duration or form in _CLOCKS
    return SourceColumn("", type="time of day" if clock else "date", time_format=form)


def write_times(
    table: SourceTable, column: SourceColumn, time: pl.Series, values: pl.Series | None = None
) -> pl.Series:
    """The cells of a column that has a `time_format`, for rows at `time`.

    `values` are those of the measure that the column became, if it is one. Cells are text, except that `NATIVE`
    gives dates or timestamps.
    """
    instants = time.dt.epoch("us")
    if values is not None:
        seconds = values * (HOUR if column.type == "time of day" else DAY)
        has_no_seconds = ":%M" in str(column.time_format) and "%S" not in str(column.time_format)
        grid = MINUTE if column.on_minutes or has_no_seconds else 1
        ticks = (seconds / grid).round().cast(pl.Int64) * grid * SECOND
        # A row's own time of day must leave it on its date.
        ticks = ticks % (DAY * SECOND) if column.role == "time" or column.on_own_date else ticks
        instants = instants // (DAY * SECOND) * (DAY * SECOND) + ticks
    frame = pl.DataFrame({"instant": instants})
    if column.time_format != NATIVE:
        return frame.select(
            _cells(column.time_format or _ISO_DATE, table.visits).alias(column.header)
        ).to_series()
    native = instants.cast(pl.Datetime("us")).alias(column.header)
    return native.dt.date() if (instants % (DAY * SECOND) == 0).all() else native


def _cells(form: str, visits: Visits | None = None) -> pl.Expr:
    instant = pl.col("instant")
    day = instant // (DAY * SECOND)
    if form in UNIX_TIMES:
        ticks = UNIX_TIMES[form]
        return (instant // (SECOND // ticks) if ticks <= SECOND else instant * (ticks // SECOND)).cast(
            pl.String
        )
    if form == SPREADSHEET_DAYS:
        return (instant / (DAY * SECOND) + dates.SERIAL_1970).round(6).cast(pl.String).str.strip_suffix(".0")
    if form == VISITS and visits:
        number = (day - visits.first_day) // visits.days
        # Past the last visit, as when a release shifts its days, visits go by their number.
        return (number + 1).cast(pl.String).replace({str(i): v for i, v in enumerate(visits.labels, 1)})
    if form == DAY_NUMBERS:
        within = (day - visits.first_day) % visits.days + visits.first_day if visits else day
        return within.cast(pl.String)
    return instant.cast(pl.Datetime("us")).dt.to_string(form)


def _time_format(cells: list[str], instants: Ints) -> str:
    plain = (_ISO_DATE, f"{_ISO_DATE} {_ISO_CLOCK}", DAY_NUMBERS, *UNIX_TIMES, SPREADSHEET_DAYS)
    if form := _best(plain, cells, instants) or _best((*_DATES, *_CLOCKS, *_PARTS), cells, instants):
        return form
    midnight = dates.on_grid(instants, DAY)
    if date := _best(_DATES, cells, instants, whole=False):
        stamps = [f"{date}{mark}{clock}" for mark in (" ", "T", ", ", ":") for clock in _CLOCKS]
        if stamp := _best(stamps, cells, instants) or _best(stamps, cells, instants, whole=False):
            return stamp
        return date if midnight else f"{date} {_ISO_CLOCK}"
    if numbers := dates.as_numbers(pl.Series(cells, dtype=pl.String)).drop_nulls().to_list():
        size = abs(numbers[0])
        if size < dates.SERIAL_DAYS[0]:
            return DAY_NUMBERS
        return SPREADSHEET_DAYS if size <= dates.SERIAL_DAYS[1] else "unix s"
    return _ISO_DATE if midnight else f"{_ISO_DATE} {_ISO_CLOCK}"


def _best(forms: Sequence[str], cells: list[str], instants: Ints, *, whole: bool = True) -> str | None:
    """The form that spells most of the cells, and over half of them. Unless `whole`, more may follow it."""
    tried = pl.DataFrame({"instant": instants}).select(_cells(form).alias(form) for form in forms)
    best, top = None, (len(cells) / 2, 10**6)
    for form, written in tried.to_dict(as_series=False).items():
        pairs = zip(cells, map(str.lower, written), strict=True)
        hits = sum(cell == text if whole else cell.startswith(text) for cell, text in pairs)
        score = (hits, 0 if whole else len(written[0]))
        if score > top:
            best, top = form, score
    return best
