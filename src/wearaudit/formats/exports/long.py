"""Long tables, with a row for each person, time and variable."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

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
# Up to so many, a pass over all rows for each is quicker than copying the table to pick rows from it.
_FEW_VARIABLES = 8

_Labels = tuple[pl.Series, NDArray[np.uint32]]  # the distinct ones, with "" for none, and each row's place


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
    distinct, codes = _labels(sheet.frame.to_series(variable), sheet.header[variable])
    is_loose = names.key(sheet.header[variable]).removesuffix("name") in _LOOSE
    named = distinct.filter(distinct != "")
    if named.is_empty() or (len(named) == 1 and is_loose and not names.canonical(named[0])):
        return [sheet]
    if unit is not None:
        units = factorize(sheet.frame.to_series(unit))
        distinct, codes = _with_units((distinct, codes), units)
    limits.check_shape(str(sheet.source), 1, len(distinct))
    log.add("chosen", "{n} long table(s) give a measure for each variable.", where=[str(sheet.source)])
    rows = _rows_by_label(distinct, codes)
    if "" in rows:
        nameless = sheet.frame.to_series(value).gather(rows.pop("")).cast(pl.String).str.strip_chars() != ""
        text = "{n} value(s) with no variable in a long table."
        log.lose(text, n=int(nameless.sum()), where=[str(sheet.source)])
    shared = [i for i in range(len(sheet.header)) if i not in (variable, value, unit)]
    cells = positional(sheet.frame.to_series(i) for i in (*shared, value))
    if len(rows) > _FEW_VARIABLES:
        cells = cells.rechunk()
    sheets = []
    for label, index in rows.items():
        if index[-1] - index[0] + 1 == len(index):
            frame = cells.slice(index[0], len(index))
        elif len(rows) > _FEW_VARIABLES:
            frame = cells[index]
        else:
            frame = cells.filter(codes == codes[index[0]])
        header = (*(sheet.header[i] for i in shared), names.safe(label))
        one = replace(sheet, header=header, frame=frame, rows=index)
        if unit is not None:
            stated = [sheet.stated[i] if sheet.stated else Meaning() for i in shared]
            one = replace(one, stated=(*stated, Meaning(unit=_first(*units, index))))
        sheets.append(one)
    return _join_axes(sheets)


def _first(units: pl.Series, codes: NDArray[np.uint32], rows: NDArray[np.intp]) -> str:
    """The first unit that these rows state."""
    stated = (units != "").to_numpy()[codes[rows]]
    return str(units[int(codes[rows[stated.argmax()]])]).strip()


def _labels(column: pl.Series, name: str) -> _Labels:
    values, codes = factorize(column)
    text = values.str.normalize("NFKC").str.strip_chars().replace(name, "")
    distinct, tidied = factorize(text.str.replace(r"^(\d+)(\.0)?$", name.replace("$", "") + "_${1}"))
    return distinct, tidied[codes]


def _with_units(variables: _Labels, stated: _Labels) -> _Labels:
    """A variable that comes in several units is several measures."""
    (labels, codes), (units, unit_codes) = variables, stated
    if len(units) == 1:
        return variables
    pair = pl.Series(codes.astype(np.int64) * len(units) + unit_codes)
    pairs = pair.unique().sort().to_numpy()
    label, unit = pl.col("label"), pl.col("unit")
    mixed = (unit.drop_nulls().n_unique().over("label") > 1) & unit.is_not_null() & (label != "")
    named = pl.when(mixed).then(label + " (" + unit + ")").otherwise(label)
    spelled = units.str.strip_chars().replace("", None)
    frame = pl.DataFrame({"label": labels[pairs // len(units)], "unit": spelled[pairs % len(units)]})
    distinct, of_pair = factorize(frame.select(named).to_series())
    return distinct, of_pair[np.searchsorted(pairs, pair.to_numpy())]


def _rows_by_label(labels: pl.Series, codes: NDArray[np.uint32]) -> dict[str, NDArray[np.intp]]:
    # NumPy sorts 16 bits by counting, and the limit on columns leaves fewer labels than those hold.
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(codes))
    return dict(zip(labels, np.split(order, ends[:-1]), strict=True))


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
