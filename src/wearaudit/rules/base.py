"""What every rule looks like, and how much evidence it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import SupportsInt

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.panel import Column
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.rules.grids import Domain

EXCEPTIONS = 0.003  # the share of rows that may break a rule: real exports have a slip in a few hundred rows
FEWEST_ROWS = 30  # a pattern that a coin decides lasts this long once in a billion tries


@dataclass(frozen=True)
class Rows:
    """A table sorted by `record` and `day`. Categories are codes, and NaN is a missing value."""

    record: Ints
    day: Ints
    values: Floats
    columns: tuple[Column, ...]

    @cached_property
    def present(self) -> Bools:
        return np.asfortranarray(~np.isnan(self.values))

    @cached_property
    def distinct(self) -> list[Floats]:
        """Each column's values, once each and in order."""
        return [np.unique(column[~np.isnan(column)]) for column in self.values.T]

    @cached_property
    def numbers(self) -> list[int]:
        """The columns that hold numbers, and more than one."""
        return [j for j, column in enumerate(self.columns) if not column.levels and len(self.distinct[j]) > 1]

    @cached_property
    def elapsed(self) -> Ints:
        """The days since each row's record began."""
        return self.day - self.day[np.searchsorted(self.record, self.record)]

    def are_evidence(self, chosen: Bools, fewest_rows: int = FEWEST_ROWS) -> bool:
        """Whether the chosen rows are many enough, and from enough people, to show a rule."""
        record = self.record[chosen]
        return len(record) >= fewest_rows and int(np.count_nonzero(np.diff(record))) + 1 >= FEWEST_HOLDERS

    def rounding(self, column: int) -> float:
        """The most by which rounding can have moved a value of this column."""
        return 0.5 * 10.0 ** -self.columns[column].decimals


@dataclass(frozen=True)
class Rule:
    """Something true of nearly every row. It is not `evident` if chance alone would keep it nearly as well."""

    columns: tuple[int, ...]
    evident: bool = field(default=True, kw_only=True)

    def describe(self, names: Sequence[str]) -> str:
        """The rule in words, with names of columns and no value, so that it can be published."""
        raise NotImplementedError

    def broken(self, rows: Rows) -> Bools:
        """Which rows break it. A row that lacks the values to test it does not."""
        raise NotImplementedError

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        """Change the values in place, as little as will keep the rule, and only within their domains."""
        raise NotImplementedError


def few_exceptions(exceptions: SupportsInt, tested: SupportsInt) -> bool:
    return int(exceptions) <= EXCEPTIONS * int(tested)


def listed(names: Sequence[str], columns: Sequence[int]) -> str:
    """`a, b and c`."""
    *others, last = (names[j] for j in columns)
    return f"{', '.join(others)} and {last}" if others else last


def alike(masks: Bools) -> tuple[list[int], Ints]:
    """The first of each set of identical columns, and for each column the number of its set."""
    firsts: dict[bytes, int] = {}
    packed = np.packbits(masks.T, axis=1)
    leaders = [firsts.setdefault(column.tobytes(), j) for j, column in enumerate(packed)]
    return list(firsts.values()), np.searchsorted(list(firsts.values()), leaders)
