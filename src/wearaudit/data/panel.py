"""A study's tables on their way to a release, as arrays with a row for each record and day."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Column:
    """A category has `levels`, and is held as codes into them. A changed number keeps `decimals` places.

    A daily column is `from_finer` if the study has it only in a finer table, whose sum or mean it is.
    An `exact` one keeps even the text that few people hold, for a recipient under an agreement who asked for it.
    """

    name: str
    levels: tuple[str, ...] = ()
    decimals: int = 0
    signed: bool = False
    binary: bool = False
    from_finer: bool = False
    exact: bool = False

    @property
    def discrete(self) -> bool:
        return self.binary or bool(self.levels)


def tidied(values: Floats, columns: Sequence[Column]) -> Floats:
    """New values made valid: as precise as the column was, 0 or 1 where it was, and with no new negatives."""
    valid = np.empty_like(values)
    for j, column in enumerate(columns):
        lowest = -np.inf if column.signed else 0
        highest = 1 if column.binary else np.inf
        valid[:, j] = np.clip(values[:, j].round(column.decimals), lowest, highest)
    return valid + 0.0  # turns -0.0 into 0.0


@dataclass(frozen=True)
class FinerTable:
    """Rows of `step` seconds. Each starts `second` seconds into the day of the panel's row number `row`."""

    step: int
    row: Ints
    second: Ints
    values: Floats
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Panel:
    """Rows of `values`, sorted by `record` and `day` (since 1970, or from 1 where the dates are removed).

    Other arrays have an entry for each record: the number of the person who is its `owner`, its `traits`
    (the values of the `attributes`), the days by which its dates were moved, and how exposed it was measured
    to be. A synthetic panel says in words which `rules` it keeps, and which associations were `shrunk` to zero.
    """

    record: Ints
    day: Ints
    values: Floats
    columns: tuple[Column, ...]
    owner: Ints
    traits: Floats
    attributes: tuple[Column, ...]
    shift: Ints
    exposure: Floats
    dated: bool = True
    finer: tuple[FinerTable, ...] = ()
    rules: tuple[str, ...] = ()
    shrunk: tuple[str, ...] = ()

    @property
    def records(self) -> int:
        return len(self.owner)

    @cached_property
    def bounds(self) -> Ints:
        return np.searchsorted(self.record, np.arange(self.records + 1))

    @property
    def counts(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def position(self) -> Ints:
        return np.arange(len(self.record)) - self.bounds[self.record]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def all_columns(self) -> list[Column]:
        """The columns at any resolution, and the attributes."""
        return [
            *self.columns,
            *(column for table in self.finer for column in table.columns),
            *self.attributes,
        ]

    @property
    def all_names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.all_columns))

    def rows(self, rows: Bools | Ints) -> Self:
        """Some rows, without the records that are then empty."""
        kept = np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, int)
        return self.with_rows(self.record[kept], self.day[kept], self.values[kept], source=kept)

    def with_rows(
        self,
        record: Ints,
        day: Ints,
        values: Floats,
        *,
        source: Ints | None = None,
        parent: Ints | None = None,
    ) -> Self:
        """Other rows, in any order. New record r comes from the present `parent[r]`; by default from r.

        If each is a copy of the present row `source[i]`, its finer rows go along. Otherwise all are dropped.
        """
        order = np.lexsort((day, record))
        used, record = np.unique(record[order], return_inverse=True)
        old = used if parent is None else parent[used]
        return replace(
            self,
            record=record,
            day=day[order],
            values=values[order],
            owner=self.owner[old],
            traits=self.traits[old],
            shift=self.shift[old],
            exposure=self.exposure[old],
            finer=() if source is None else self._finer_of(source[order]),
        )

    def with_values(self, values: Floats) -> Self:
        """Other values in the same rows. The finer tables are dropped, since they would give the old ones away."""
        unchanged = values == self.values
        return replace(self, values=np.where(unchanged, values, tidied(values, self.columns)), finer=())

    def without(self, names: Collection[str]) -> Self:
        """Without these columns and attributes, at any resolution."""

        def others(values: Floats, columns: tuple[Column, ...]) -> tuple[Floats, tuple[Column, ...]]:
            kept = [j for j, column in enumerate(columns) if column.name not in names]
            if len(kept) == len(columns):
                return values, columns
            return values[:, kept], tuple(columns[j] for j in kept)

        finer = []
        for table in self.finer:
            values, columns = others(table.values, table.columns)
            if columns:
                finer.append(replace(table, values=values, columns=columns))
        values, columns = others(self.values, self.columns)
        traits, attributes = others(self.traits, self.attributes)
        return replace(
            self, values=values, columns=columns, traits=traits, attributes=attributes, finer=tuple(finer)
        )

    def means(self, values: Floats | None = None) -> Floats:
        """Each record's mean of each column of `values` (by default its own); NaN where it has none."""
        values = self.values if values is None else values
        means = np.empty((self.records, values.shape[1]))
        for j, column in enumerate(values.T):
            counts = np.add.reduceat(~np.isnan(column), self.bounds[:-1], dtype=float)
            sums = np.add.reduceat(np.nan_to_num(column), self.bounds[:-1], dtype=float)
            means[:, j] = sums / np.where(counts > 0, counts, np.nan)
        return means

    def _finer_of(self, source: Ints) -> tuple[FinerTable, ...]:
        new_row = np.full(len(self.day), -1)
        new_row[source] = np.arange(len(source))
        tables = []
        for table in self.finer:
            row = new_row[table.row]
            kept = np.flatnonzero(row >= 0)
            kept = kept[np.argsort(row[kept], kind="stable")]
            if len(kept):
                tables.append(
                    replace(table, row=row[kept], second=table.second[kept], values=table.values[kept])
                )
        return tuple(tables)
