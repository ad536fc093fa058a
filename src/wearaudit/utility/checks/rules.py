"""The rules that the original keeps: among its columns, and each column's own type, grid and bounds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.panel import Column
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.rules import Rows, find_rules
from wearaudit.rules.base import few_exceptions
from wearaudit.rules.grids import grid_step
from wearaudit.samples.panels import encoded
from wearaudit.utility.cohort import Block, Cohort
from wearaudit.utility.estimates import LEAST_FAULT_ERROR, Claim, Estimates
from wearaudit.utility.resampling import flags
from wearaudit.utility.series import Series

BROKEN = "rows that break it"
OFF_GRID = 1e-4  # of a step: more than single precision loses
MOST_DECIMALS = 4  # a column with more has no grid that an analyst would notice
# Values this many standard deviations beyond the fences ruin a plain mean, however few they are.
ABSURD, LEAST_ABSURD_ERROR = 50, 1e-9


@dataclass(frozen=True)
class _ColumnRule:
    column: str
    words: str
    broken: Callable[[Floats], Bools]
    least_error: float = LEAST_FAULT_ERROR


class Rules:
    """The share of rows that break each rule, among those that can: by day, by hour and among attributes."""

    def __init__(self, original: Cohort) -> None:
        self.tables = [
            _TableRules(original.days, "", "day"),
            _TableRules(original.hours, ", by the hour", "hour"),
            _TableRules(original.people, "", "person"),
        ]

    @property
    def words(self) -> list[str]:
        """Of the rules among columns."""
        return [words for table in self.tables for words in table.words]

    def __call__(self, cohort: Cohort) -> Iterator[Estimates]:
        for table, block in zip(self.tables, (cohort.days, cohort.hours, cohort.people), strict=True):
            yield from table.of_each_column(block)
            if table.among:
                yield table.among_columns(block)


class _TableRules:
    """The rules of one block, whose rows are each a `unit`. `suffix` ends the words of each."""

    def __init__(self, original: Block, suffix: str, unit: str) -> None:
        self.suffix, self.unit = suffix, unit
        measures = original.frame.drop("person", "time", strict=False)
        self.columns = encoded(measures.get_columns(), original.frame.height)[1]
        found = find_rules(self._rows(original)) if original.series else []
        self.among = [rule for rule in found if rule.evident]
        self.words = [rule.describe([column.name for column in self.columns]) + suffix for rule in self.among]
        self.of_columns = [
            rule for one in original.some(original.numbers) for rule in _column_rules(original, one)
        ]

    def of_each_column(self, block: Block) -> Iterator[Estimates]:
        for least_error in LEAST_FAULT_ERROR, LEAST_ABSURD_ERROR:
            alike = [rule for rule in self.of_columns if rule.least_error == least_error]
            broken = np.empty((len(alike), block.frame.height))
            for place, rule in enumerate(alike):
                values = block.frame[rule.column].to_numpy()
                broken[place] = flags(rule.broken(values), ~np.isnan(values))
            claims = [Claim(rule.words + self.suffix, (rule.column,), BROKEN) for rule in alike]
            yield Estimates(claims, block.mean(broken.T), "share", least_error, "fault")

    def among_columns(self, block: Block) -> Estimates:
        rows = self._rows(block)
        shares = np.full((len(self.among) + 1, len(rows.day)), np.nan)
        shares[-1] = 0
        filled = rows.present.sum(axis=0) > 0
        for place, rule in enumerate(self.among):
            if filled[list(rule.columns)].all():
                broken = rule.broken(rows)
                shares[place] = flags(broken, broken | rows.present[:, rule.columns].all(axis=1))
                shares[-1, broken] = 1
        claims = [
            Claim(words, tuple(self.columns[place].name for place in rule.columns), BROKEN)
            for rule, words in zip(self.among, self.words, strict=True)
        ]
        claims.append(Claim(f"each {self.unit} keeps all the rules among columns", (), "rows that break any"))
        return Estimates(claims, block.mean(shares.T), "share", LEAST_FAULT_ERROR, "fault")

    def _rows(self, block: Block) -> Rows:
        values = np.empty((block.frame.height, len(self.columns)), order="F")
        for place, column in enumerate(self.columns):
            values[:, place] = _codes(block.frame[column.name], column)
        if self.unit == "person":
            day = np.zeros(len(values), int)
        else:
            day = block.time // 24 if self.unit == "hour" else block.time
        return Rows(block.person, day, values, self.columns)


def _codes(values: pl.Series, column: Column) -> Floats:
    if column.levels:
        values = values.cast(pl.Enum(column.levels), strict=False).to_physical()
    return values.cast(pl.Float64).to_numpy()


def _column_rules(block: Block, series: Series) -> Iterator[_ColumnRule]:
    name = series.column
    values = block.frame[name].to_numpy()
    person, values = block.person[~np.isnan(values)], values[~np.isnan(values)]
    if step := _grid(values):
        words = f"{name} is a whole number" if step == 1 else f"{name} keeps to its grid"
        yield _ColumnRule(name, words, partial(_off_grid, step=step))

    def is_bound(end: float) -> bool:
        """An end that many people reach, such as 100%, is a limit and no mere record."""
        return len(np.unique(person[values == end])) >= FEWEST_HOLDERS

    lowest, highest = values.min(), values.max()
    low = lowest if is_bound(lowest) else series.low
    high = highest if is_bound(highest) else series.high
    if lowest >= 0:
        low = max(low, 0)
    yield _ColumnRule(name, f"{name} stays within its bounds", partial(_outside, low=low, high=high))
    if series.high > series.low:
        reach = ABSURD * series.scale
        wild = partial(_outside, low=series.low - reach, high=series.high + reach)
        yield _ColumnRule(name, f"{name} has no wild values", wild, LEAST_ABSURD_ERROR)


def _grid(values: Floats) -> float | None:
    for decimals in range(MOST_DECIMALS + 1):
        if few_exceptions(int(_off_grid(values, 10.0**-decimals).sum()), len(values)):
            return grid_step(values, decimals)
    return None


def _off_grid(values: Floats, step: float) -> Bools:
    return np.abs(values / step - np.rint(values / step)) > OFF_GRID


def _outside(values: Floats, low: float, high: float) -> Bools:
    return (values < low) | (values > high)
