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
    """The share of rows that break each rule, among those that can."""

    def __init__(self, original: Cohort) -> None:
        measures = original.days.frame.drop("person", "time")
        self.columns = encoded(measures.get_columns(), measures.height)[1]
        self.among_columns = [rule for rule in find_rules(self._rows(original)) if rule.evident]
        self.of_days, self.of_people = (
            [rule for series in block.some(block.numbers) for rule in _column_rules(block, series)]
            for block in (original.days, original.people)
        )

    @property
    def words(self) -> list[str]:
        """Of the rules among columns."""
        names = [column.name for column in self.columns]
        return [rule.describe(names) for rule in self.among_columns]

    def __call__(self, cohort: Cohort) -> Iterator[Estimates]:
        if self.among_columns:
            yield self._among_columns(cohort)
        for block, rules in (cohort.days, self.of_days), (cohort.people, self.of_people):
            for least_error in LEAST_FAULT_ERROR, LEAST_ABSURD_ERROR:
                alike = [rule for rule in rules if rule.least_error == least_error]
                broken = np.empty((len(alike), block.frame.height))
                for place, rule in enumerate(alike):
                    values = block.frame[rule.column].to_numpy()
                    broken[place] = flags(rule.broken(values), ~np.isnan(values))
                claims = [Claim(rule.words, (rule.column,), BROKEN) for rule in alike]
                yield Estimates(claims, block.mean(broken.T), "share", least_error, "fault")

    def _among_columns(self, cohort: Cohort) -> Estimates:
        rows = self._rows(cohort)
        shares = np.full((len(self.among_columns) + 1, len(rows.day)), np.nan)
        shares[-1] = 0
        filled = rows.present.sum(axis=0) > 0
        for place, rule in enumerate(self.among_columns):
            if filled[list(rule.columns)].all():
                broken = rule.broken(rows)
                shares[place] = flags(broken, broken | rows.present[:, rule.columns].all(axis=1))
                shares[-1, broken] = 1
        claims = [
            Claim(words, tuple(self.columns[place].name for place in rule.columns), BROKEN)
            for rule, words in zip(self.among_columns, self.words, strict=True)
        ]
        claims.append(Claim("each row keeps all the rules among columns", (), "rows that break any"))
        return Estimates(claims, cohort.days.mean(shares.T), "share", LEAST_FAULT_ERROR, "fault")

    def _rows(self, cohort: Cohort) -> Rows:
        days = cohort.days
        values = np.empty((days.frame.height, len(self.columns)), order="F")
        for place, column in enumerate(self.columns):
            values[:, place] = _codes(days.frame[column.name], column)
        return Rows(days.person, days.time, values, self.columns)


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
