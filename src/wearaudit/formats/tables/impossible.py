"""Missing-value codes, such as -99, and values that cannot be, are named and treated as missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.account import Meaning
from wearaudit.data.arrays import Bools, Floats, slices
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.tables.part import Part

# Well beyond any record in a day. Measures whose units differ between devices have only a floor.
LIMITS: dict[str, tuple[float, float]] = {
    "steps": (0, 300_000),
    "calories": (0, 50_000),
    "active_calories": (0, 50_000),
    "floors": (0, 10_000),
    "heart_rate": (0, 300),
    "resting_heart_rate": (0, 250),
    "breathing_rate": (0, 150),
    "weight_kg": (0, 650),
    "bmi": (0, 250),
    **dict.fromkeys(("distance", "hrv", "intensity", "mets"), (0, np.inf)),
    **{name: (0, 2 * 1_440) for name in names.MEASURES if name.endswith("_minutes")},
}
# What statistics packages, questionnaires and devices write for "no value".
_NINES = [int(digit * width) for digit in "789" for width in range(2, 10)]
_NEAR_NINES = [10**width - less for width in range(2, 7) for less in (2, 3)]
_CODES = [
    *(
        sign * code
        for code in (*_NINES, *_NEAR_NINES, 99.9, 999.9, 9_999.9, 99.99, 999.99)
        for sign in (1, -1)
    ),
    *(-1, -7, -8, -9, 255, 32_767, -32_768, 65_535, 2**31 - 1, -(2**31), 2**32 - 1),
]
_PLAIN_CODE = 99  # Smaller codes, such as -9 or 77, are often real values.
_SMALLEST_HEAP = 999  # People round what they report to smaller ones, which makes heaps too.
_FEWEST = 10  # ordinary values that must show what is ordinary
_MANY_LEVELS = 10  # more than a rating scale has, on which -1 may be an answer
_HEAP = 10  # times as common as any value near it
_RARE = 0.05  # More values than this beyond a limit mean another unit, or added noise.
_SMALL_NUMBERS = 2**17  # more than anyone's steps in a day
_WILD = 1_000  # times the next smaller value
_WILD_AMONG = 100  # values, of which at most one in so many is wild


@dataclass(frozen=True)
class MissingRule:
    """A measure's codes, and the limits of what is possible."""

    codes: tuple[float, ...] = ()
    limits: tuple[float, float] = (-np.inf, np.inf)


@dataclass(frozen=True)
class _ValueCounts:
    """A measure's distinct values in rising order, and how often each occurs."""

    values: Floats
    counts: NDArray[np.intp]

    def where(self, kept: Bools) -> "_ValueCounts":
        return self if kept.all() else _ValueCounts(self.values[kept], self.counts[kept])

    def among(self, wanted: Sequence[float]) -> Bools:
        found = np.zeros(len(self.values), dtype=bool)
        first, last = np.searchsorted(self.values, wanted), np.searchsorted(self.values, wanted, side="right")
        found[first[first < last]] = True
        return found

    def rows(self, kept: Bools | bool = True) -> int:
        return int(self.counts.sum(where=kept))


def in_parts(parts: list[Part], log: Log) -> list[Part]:
    """Each measure is judged over the whole study, since one person's file shows little."""
    for folded, column in log.fates.measures().items():
        held = [v for part in parts if (v := part.measure(folded)) is not None and v.dtype == pl.Float64]
        if held and column.type in ("integer", "float"):
            missing = find(held[0].name, pl.concat([values.alias("") for values in held]), column.stated)
            if missing != MissingRule():
                parts = [part.changed(folded, partial(remove, missing=missing, log=log)) for part in parts]
    return parts


def as_stated(column: pl.Series, stated: Meaning, log: Log) -> pl.Series:
    """The column without the values that lie outside the limits that a codebook gives."""
    return remove(column, MissingRule(limits=stated.limits), log) if stated.limits else column


def find(name: str, column: pl.Series, stated: Meaning) -> MissingRule:
    """What the values show to be codes or impossible. What a codebook states is not guessed."""
    known = LIMITS.get(name)
    if _is_plain(column, known):
        return MissingRule()
    tally = _tally(column)
    codes: tuple[float, ...] = ()
    if stated.missing_codes is None:
        may_be_code = tally.among(_CODES)
        ordinary = tally.where(~may_be_code)
        candidates = zip(tally.values[may_be_code].tolist(), tally.counts[may_be_code].tolist(), strict=True)
        codes = tuple(code for code, count in candidates if _is_code(code, count, ordinary, known))
    if stated.limits is not None:
        return MissingRule(codes)
    return MissingRule(codes, _limits(tally.where(~tally.among(codes)), known))


def _is_plain(column: pl.Series, known: tuple[float, float] | None) -> bool:
    """Whether the lowest and highest value show that nothing is amiss, which spares sorting the column.

    A code that lies between ordinary values is only ever found as a heap, and heaps of small codes do not count.
    """
    low, high = column.min(), column.max()
    if not (isinstance(low, float) and isinstance(high, float)) or low in _CODES or high in _CODES:
        return False
    floor, ceiling = known or MissingRule().limits
    if low < max(0, floor) or high > ceiling or high >= _SMALLEST_HEAP:
        return False
    return bool((column > high / _WILD).sum() > column.count() / _WILD_AMONG)


def _tally(column: pl.Series) -> _ValueCounts:
    values = column.drop_nulls().to_numpy()
    if (counts := _count_small_numbers(values)) is not None:
        return _ValueCounts(np.flatnonzero(counts).astype(float), counts[counts > 0])
    values = np.require(values, requirements="W")  # copies only a view of the column, which is read-only
    values.sort()
    edges = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    bounds = np.flatnonzero(edges)
    return _ValueCounts(values.take(bounds[:-1]), np.diff(bounds))


def _count_small_numbers(values: Floats) -> NDArray[np.intp] | None:
    """How often each whole number from 0 occurs, if there are no others. That is quicker than to sort them."""
    counts = np.zeros(_SMALL_NUMBERS, np.intp)
    for rows in slices(len(values)):
        whole = values[rows].clip(0, _SMALL_NUMBERS - 1).astype(np.intp)
        if not np.array_equal(whole, values[rows]):
            return None
        some = np.bincount(whole)
        counts[: len(some)] += some
    return counts


def remove(column: pl.Series, missing: MissingRule, log: Log) -> pl.Series:
    if column.dtype != pl.Float64:
        return column
    for code in missing.codes:
        coded = (column == code).fill_null(False)
        text = f"{{n}} value(s) of {code:.10g} in {{columns}} are taken as a missing-value code."
        log.add("repaired", text, n=int(coded.sum()), columns=[column.name])
        column = column.set(coded, None)
    if missing.codes:
        log.fates.missing_codes[names.fold(column.name)] = missing.codes
    impossible = (~column.is_between(*missing.limits)).fill_null(False)
    text = "{n} impossible value(s) became missing, in {columns}."
    log.add("repaired", text, n=int(impossible.sum()), columns=[column.name])
    return column.set(impossible, None)


def _is_code(code: float, count: int, ordinary: _ValueCounts, known: tuple[float, float] | None) -> bool:
    """Whether a value that is often a code, and occurs `count` times, is one here."""
    values = ordinary.values
    low, high = (float(values[0]), float(values[-1])) if len(values) else (np.inf, -np.inf)
    if known and not known[0] <= code <= known[1] and (code < 0 or high <= known[1]):
        return bool(low >= 0 or code / 2 < low)
    if ordinary.rows() < _FEWEST:
        return bool(code <= -_PLAIN_CODE and low >= 0)
    if code == -1 and low >= 0:
        # A change or a score that ends at -1 comes to it by way of 1 and 0.
        return len(values) > _MANY_LEVELS and count > ordinary.rows(values <= 1)
    if code < 0 <= low:
        return True
    gap, spread = max(low - code, code - high), high - low
    if gap > abs(code) / 4:
        # Twice is no chance, unless the values are few and far apart anyway.
        recurs = count > 2 and abs(code) >= _PLAIN_CODE
        return bool(gap > spread or (recurs and gap > spread / 2))
    if abs(code) < _SMALLEST_HEAP or count < _HEAP or len(values) <= 5 * _MANY_LEVELS:
        return False
    near = ordinary.counts[np.abs(values - code) < abs(code) / 2]
    return bool(count >= _HEAP * near.max(initial=1))


def _limits(tally: _ValueCounts, known: tuple[float, float] | None) -> tuple[float, float]:
    """The limits that some values break, or none."""
    low, high = MissingRule().limits
    rows = tally.rows()
    few = max(1, _RARE * rows)
    if known and few < rows:
        if 0 < tally.rows(tally.values < known[0]) <= few:
            low = known[0]
        if 0 < tally.rows(tally.values > known[1]) <= few:
            high = known[1]
    sizes = np.abs(tally.values)
    largest = sizes.max(initial=0)
    # Were any wild, nearly all values would be far under the largest.
    if largest and tally.rows(sizes > largest / _WILD) <= rows / _WILD_AMONG:
        sizes = np.sort(np.repeat(sizes[sizes > 0], tally.counts[sizes > 0]))
        tail = sizes[-(len(sizes) // _WILD_AMONG) - 1 :]
        if len(jumps := np.flatnonzero(tail[1:] / _WILD > tail[:-1])):
            low, high = max(low, -tail[jumps[0]]), min(high, tail[jumps[0]])
    return float(low), float(high)
