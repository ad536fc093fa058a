"""Timestamps in ISO 8601, which polars reads far faster than any other spelling."""

import re
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.formats.sheets.sheet import factorize
from wearaudit.formats.tables.dates import SECOND, YEARS

_ZONE = r"Z|[-+][0-9]{2}:?[0-9]{2}"
_STAMP = re.compile(rf"\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?P<zone>{_ZONE})?", re.ASCII)
_TO_THE_SECOND = len("2024-01-31T13:45:00")
_EARLIEST, _LATEST = (int(np.datetime64(str(year), "us").astype(np.int64)) for year in YEARS)


@dataclass(frozen=True)
class IsoTimes:
    """`instants` are microseconds on the clock as written, and null for an empty cell.

    `zones` are the distinct endings, such as "Z", "+01:00" or "", and `zone` is each row's place among them.
    """

    instants: pl.Series
    zones: pl.Series
    zone: NDArray[np.uint32]


def read(text: pl.Series) -> IsoTimes | None:
    """The times, or None unless the first filled cell is such a timestamp and all others are written like it."""
    first = _STAMP.fullmatch(text.drop_nulls()[0]) if text.dtype == pl.String and text.count() else None
    if first is None:
        return None
    ending = first["zone"] or ""
    has_fractions = (text.str.len_bytes() > _TO_THE_SECOND + len(ending)).any()
    # Without fractions, the parser itself proves that every cell ends in the Z.
    if not ending or (ending == "Z" and not has_fractions) or text.str.ends_with(ending).all():
        zones, zone = pl.Series([ending]), np.broadcast_to(np.uint32(0), len(text))
    else:
        zones, zone = factorize(text.str.tail(len(ending)))
        if not zones.str.contains(f"^(?:{_ZONE})?$").all():
            return None
    instants = _instants(text, zones, has_fractions=has_fractions)
    earliest, latest = cast(int, instants.min()), cast(int, instants.max())
    if instants.count() < text.count() or earliest < _EARLIEST or latest >= _LATEST:
        return None
    return IsoTimes(instants, zones, zone)


def _instants(text: pl.Series, endings: pl.Series, *, has_fractions: bool) -> pl.Series:
    """polars' fast parser takes one ending and no fractions of a second, which are read as numbers instead."""
    form = "%Y-%m-%dT%H:%M:%S" if "T" in text.drop_nulls()[0] else "%Y-%m-%d %H:%M:%S"
    ending = max(endings, key=len)
    if has_fractions or len(endings) > 1:
        whole = text.str.head(_TO_THE_SECOND)
    else:
        whole, form = text, form + ending
    instants = whole.str.to_datetime(form, time_unit="us", strict=False, cache=False).to_physical()
    if not has_fractions:
        return instants
    rest = pl.col("rest")
    number = rest.cast(pl.Float64, strict=False)
    fraction = pl.when(rest == "").then(0.0).when(rest.str.starts_with(".") & (number < 1)).then(number)
    rests = text.str.slice(_TO_THE_SECOND)
    rests = rests.str.head(-len(ending)) if ending else rests
    return instants + rests.to_frame("rest").select((fraction * SECOND).round().cast(pl.Int64)).to_series()
