"""A column that the date decides: the weekday's name, a weekend flag, the month, the day or week of the study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.rules.base import FEWEST_ROWS, Rows, Rule, few_exceptions
from wearaudit.rules.grids import Domain

PROBES = 400  # rows on which a column is tried before it is tried on all


def weekday(day: Ints) -> Ints:
    """From 0 on Monday."""
    return (day + 3) % 7


def _counted(day: Ints, unit: str) -> Ints:
    """Whole months ("M") or years ("Y") since 1970."""
    return day.astype("datetime64[D]").astype(f"datetime64[{unit}]").astype(int)


def _day_of(day: Ints, unit: str) -> Ints:
    return day - _counted(day, unit).astype(f"datetime64[{unit}]").astype("datetime64[D]").astype(int)


# The first that decides a column is taken, so the coarser come first.
KEYS: dict[str, Callable[[Rows], Ints]] = {
    "the weekday": lambda rows: weekday(rows.day),
    "the year": lambda rows: _counted(rows.day, "Y"),
    "the month": lambda rows: _counted(rows.day, "M") % 12,
    "the day of the month": lambda rows: _day_of(rows.day, "M"),
    "the week": lambda rows: _day_of(rows.day - weekday(rows.day) + 3, "Y") // 7,
    "the day of the study": lambda rows: rows.elapsed,
    "the day of the year": lambda rows: _day_of(rows.day, "Y"),
    "the date": lambda rows: rows.day,
}


@dataclass(frozen=True)
class FromDate(Rule):
    """The column is `outputs[i]` where `key` is `known[i]`, and as at the last known key elsewhere.

    With an `offset`, it is just the key plus that. Otherwise only keys that several people share are known.
    """

    key: str
    known: tuple[int, ...]
    outputs: tuple[float, ...]
    offset: float | None = None

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.columns[0]]} follows from {self.key}"

    def broken(self, rows: Rows) -> Bools:
        differs = np.abs(self.expected(rows) - rows.values[:, self.columns[0]]) > 1e-9
        return differs if self.offset is not None else differs & np.isin(KEYS[self.key](rows), self.known)

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        column = self.columns[0]
        if not domains[column].fixed:
            wrong = self.broken(rows)
            rows.values[wrong, column] = domains[column].nearest(self.expected(rows)[wrong])

    def expected(self, rows: Rows) -> Floats:
        key = KEYS[self.key](rows)
        if self.offset is not None:
            return key + self.offset
        return np.array(self.outputs)[np.maximum(np.searchsorted(self.known, key, "right") - 1, 0)]


def find_from_dates(rows: Rows) -> Iterator[FromDate]:
    left = [j for j, values in enumerate(rows.distinct) if len(values) > 1]
    for name, key_of in KEYS.items():
        key = key_of(rows)
        order = np.argsort(key, kind="stable")
        # Neighbours in this order that share a key are two witnesses of its value.
        pairs = np.flatnonzero(np.diff(key[order]) == 0)
        pairs = pairs[rows.record[order[pairs]] != rows.record[order[pairs + 1]]]
        pairs = pairs[:: len(pairs) // PROBES + 1]
        if key[order[0]] == key[order[-1]] or not left:
            continue
        differences = np.abs(rows.values[order[pairs]] - rows.values[order[pairs + 1]])
        disagreeing = (differences > 0).sum(axis=0)
        for j in [j for j in left if disagreeing[j] <= 0.02 * len(pairs)]:
            if rule := _fitted(rows, j, name, key):
                left.remove(j)
                yield rule


def _fitted(rows: Rows, column: int, name: str, key: Ints) -> FromDate | None:
    present = rows.present[:, column]
    if not rows.are_evidence(present):
        return None
    values, record = rows.values[present, column], rows.record[present]
    if not rows.columns[column].levels and np.ptp(values - key[present]) == 0:
        return FromDate((column,), name, (), (), float(values[0] - key[present][0]))
    known, index, counts = np.unique(key[present], return_inverse=True, return_counts=True)
    medians = values[np.lexsort((values, index))][np.cumsum(counts) - 1 - counts // 2]
    people = np.bincount(np.unique(record * len(known) + index) % len(known))
    shared = people >= FEWEST_HOLDERS
    tested = shared[index]
    if tested.sum() < FEWEST_ROWS or len(np.unique(medians[shared])) < 2:
        return None
    if not few_exceptions(np.count_nonzero(values != medians[index]), len(values)):
        return None
    return FromDate((column,), name, tuple(known[shared].tolist()), tuple(medians[shared].tolist()))
