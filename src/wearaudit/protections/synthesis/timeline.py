"""Arithmetic on records' series. Arrays are variables x rows, and hold 0 where a value is missing."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.arrays import Bools, Floats, Ints

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Timeline:
    """Rows sorted by `record` and `day`. Every record has one, and `step` days usually lie between two."""

    record: Ints
    day: Ints
    step: int = 1

    @classmethod
    def of_people(cls, people: int) -> "Timeline":
        return cls(np.arange(people), np.zeros(people, int))

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.record, prepend=-1))

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts, append=len(self.record))

    @property
    def records(self) -> int:
        return len(self.starts)

    @property
    def repeated(self) -> bool:
        """Whether any record has a second row."""
        return len(self.record) > self.records

    @cached_property
    def elapsed(self) -> Ints:
        return self.day - self.day[self.starts][self.record]

    @cached_property
    def adjacent(self) -> Bools:
        return self.apart(1)

    def apart(self, rows: int) -> Bools:
        """For each row but the last few, whether the one this many rows on is as many steps later in its record."""
        same_record = self.record[rows:] == self.record[:-rows]
        return same_record & (self.day[rows:] - self.day[:-rows] == rows * self.step)

    def sums(self, values: Floats | Bools) -> Floats:
        """Variables x records."""
        return np.add.reduceat(values, self.starts, axis=-1, dtype=np.float32)

    def spread_out(self, by_record: Floats) -> Floats:
        return np.repeat(by_record, self.counts, axis=-1)

    def centred(self, values: Floats) -> Floats:
        """Complete values, less their record's mean."""
        means: Floats = np.divide(self.sums(values), self.counts, dtype=np.float32)
        return np.subtract(values, self.spread_out(means))

    def with_neighbours(self, values: NDArray[Scalar], others: NDArray[Scalar]) -> NDArray[Scalar]:
        """One above the other: the values, those of the day before, those of the day after, and the `others`."""
        count = len(values)
        stacked = np.zeros((3 * count + len(others), values.shape[1]), values.dtype)
        stacked[:count] = values
        np.copyto(stacked[count : 2 * count, 1:], values[:, :-1], where=self.adjacent)
        np.copyto(stacked[2 * count : 3 * count, :-1], values[:, 1:], where=self.adjacent)
        stacked[3 * count :] = others
        return stacked


def ratio(top: Floats | Ints, bottom: Floats | Ints, otherwise: float = 0.0) -> Floats:
    """`top / bottom` where the bottom is above zero."""
    usable = bottom > 0
    return np.where(usable, top / np.where(usable, bottom, 1), otherwise)


def row_squares(values: Floats) -> Floats:
    return np.einsum("ij,ij->i", values, values)
