"""Long tables, with a row for each person, time and variable."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.account import Meaning
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, factorize, positional
from wearaudit.formats.signals import channels
from wearaudit.formats.storage import limits

_VARIABLES = (
    "variable",
    "measure",
    "metric",
    "measurement",
    "parameter",
    "feature",
    "signal",
    "channel",
    "sensor",
)
# These may as well say how a file's one measure was taken.
_LOOSE = ("datatype", "type", "key", "item", "tag")
_VALUES = ("value", "values", "val", "result", "reading")


def find_columns(header: Sequence[str]) -> tuple[int, int, int | None] | None:
    """The places of the variable, the value and the unit, if this is the header of a long table."""
    keys = [names.key(name) for name in header]
    bare = [key.removesuffix("name") for key in keys]
    variable = next((bare.index(key) for key in (*_VARIABLES, *_LOOSE) if key in bare), None)
    value = next((keys.index(key) for key in _VALUES if key in keys), None)
    unit = next((keys.index(key) for key in ("unit", "units") if key in keys), None)
    return None if variable is None or value is None else (variable, value, unit)


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    """A sheet for each variable, so that each keeps its own type and resolution."""
    if (found := find_columns(sheet.header)) is None:
        return [sheet]
    variable, value, unit = found
    labels = _labels(sheet.frame.to_series(variable), sheet.header[variable])
    distinct = labels.drop_nulls().unique()
    is_loose = names.key(sheet.header[variable]).removesuffix("name") in _LOOSE
    if distinct.is_empty() or (len(distinct) == 1 and is_loose and not names.canonical(distinct[0])):
        return [sheet]
    if unit is not None:
        labels = _with_units(labels, sheet.frame.to_series(unit).cast(pl.String).str.strip_chars())
    limits.check_shape(str(sheet.source), 1, labels.n_unique())
    log.add("chosen", "{n} long table(s) give a measure for each variable.", where=[str(sheet.source)])
    nameless = sheet.frame.to_series(value).filter(labels.is_null()).cast(pl.String).str.strip_chars() != ""
    log.lose(
        "{n} value(s) with no variable in a long table.", n=int(nameless.sum()), where=[str(sheet.source)]
    )
    shared = [i for i in range(len(sheet.header)) if i not in (variable, value, unit)]
    groups = pl.DataFrame({"label": labels}).with_row_index().drop_nulls().group_by("label").agg("index")
    sheets = []
    for label, index in zip(*groups.sort("label"), strict=True):
        frame = positional(sheet.frame.to_series(i).gather(index) for i in (*shared, value))
        header = (*(sheet.header[i] for i in shared), names.safe(label))
        one = replace(sheet, header=header, frame=frame, rows=index.to_numpy().astype(np.intp))
        if unit is not None:
            stated = [sheet.stated[i] if sheet.stated else Meaning() for i in shared]
            one = replace(
                one, stated=(*stated, Meaning(unit=_unit(sheet.frame.to_series(unit).gather(index))))
            )
        sheets.append(one)
    return _join_axes(sheets)


def _unit(cells: pl.Series) -> str:
    return next(iter(cells.drop_nulls().head(1).cast(pl.String).str.strip_chars()), "")


def _labels(column: pl.Series, name: str) -> pl.Series:
    values, codes = factorize(column)
    text = values.str.normalize("NFKC").str.strip_chars()
    text = text.set((text.is_in(["", name])).fill_null(False), None)
    return text.str.replace(r"^(\d+)(\.0)?$", name.replace("$", "") + "_${1}").gather(codes)


def _with_units(labels: pl.Series, units: pl.Series) -> pl.Series:
    """A variable that comes in several units is several measures."""
    label, unit = pl.col("label"), pl.col("unit")
    mixed = (unit.drop_nulls().n_unique().over("label") > 1) & unit.is_not_null()
    named = pl.when(mixed).then(label + " (" + unit + ")").otherwise(label)
    return pl.DataFrame({"label": labels, "unit": units}).select(named).to_series()


def _join_axes(sheets: list[Sheet]) -> list[Sheet]:
    """A sensor's axes are one channel, so they go side by side where their rows agree."""
    joined: list[Sheet] = []
    for sheet in sheets:
        axis, shared = channels.axis_of(sheet.header[-1]), sheet.frame.columns[:-1]
        before = channels.axis_of(joined[-1].header[-1]) if joined else None
        if axis and before and axis[0] == before[0] and joined[-1].frame[shared].equals(sheet.frame[shared]):
            last = joined.pop()
            frame = positional([*last.frame, sheet.frame.to_series(-1)])
            sheet = replace(last, header=(*last.header, sheet.header[-1]), frame=frame, stated=())
        joined.append(sheet)
    return joined
