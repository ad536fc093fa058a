"""Means, correlations and slopes, each worked out on the people as they are and on resamples of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from wearaudit.data.arrays import Bools, Floats, Ints

# A larger study is resampled in so many random groups of people, which gives the same standard errors to 7%.
MOST_GROUPS = 100
_FLAT = 1e-10  # a variance that is only rounding error, for values in standard deviations


@dataclass(frozen=True)
class Resampled:
    """`values[0]` is an array of estimates, and `values[1:]` the same from each resample.

    At least `people` are behind each estimate. `plain_error` is the standard error that a correlation would have
    if its rows were independent.
    """

    values: Floats
    people: Ints
    plain_error: Floats | None = None

    def pick(self, *index: Ints | Bools | slice | int) -> "Resampled":
        plain_error = None if self.plain_error is None else self.plain_error[*index]
        return Resampled(self.values[:, *index], self.people[*index], plain_error)


@dataclass(frozen=True)
class _Moments:
    """Of pairs of columns, for each resample. A constant's variance is NaN. The counts are of everyone."""

    covariance: Floats
    first_variance: Floats
    second_variance: Floats
    rows: Floats
    people: Ints


class Resamples:
    """How often each group of people is in each resample: `weights`, whose first row has everyone once."""

    def __init__(self, people: int, draws: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.people, self.groups = people, max(min(people, MOST_GROUPS), 1)
        self.group = rng.permutation(people) % self.groups
        drawn = rng.multinomial(self.groups, np.full(self.groups, 1 / self.groups), draws)
        self.weights = np.vstack([np.ones(self.groups), drawn])

    def totals(self, by_group: Floats) -> Floats:
        return np.tensordot(self.weights, by_group, 1)


@dataclass(frozen=True)
class Sample:
    """Rows that belong to people. Its methods take arrays of rows x columns, with NaN where a value is missing.

    Where they take `cell`, it puts each row in one of so many `cells`, or in none with -1.
    """

    person: Ints
    resamples: Resamples

    def rows(self, rows: Ints | Bools) -> "Sample":
        return Sample(self.person[rows], self.resamples)

    @cached_property
    def group(self) -> Ints:
        return self.resamples.group[self.person]

    def person_sums(self, values: Floats | Bools) -> Floats:
        """People x columns. The values must have no NaN."""
        return _adder(self.person, self.resamples.people) @ values

    def person_means(self, values: Floats) -> Floats:
        present, filled = _split(values)
        return ratio(self.person_sums(filled), self.person_sums(present))

    def mean(self, values: Floats) -> Resampled:
        return self.cell_means(values, np.zeros(len(values), int), 1).pick(0)

    def cell_means(self, values: Floats, cell: Ints, cells: int) -> Resampled:
        """Cells x columns."""
        groups = self.resamples.groups
        adder = _adder(np.where(cell >= 0, self.group * cells + cell, -1), groups * cells)
        count, total = ((adder @ part).reshape(groups, cells, values.shape[1]) for part in _split(values))
        means = ratio(self.resamples.totals(total), self.resamples.totals(count))
        return Resampled(means, (count > 0).sum(axis=0))

    def spread(self, values: Floats) -> Resampled:
        """The standard deviation."""
        mean, square = self.mean(values), self.mean(values**2)
        return Resampled(np.sqrt(np.maximum(square.values - mean.values**2, 0)), mean.people)

    def correlations(self, first: Floats, second: Floats, fewest_rows: int) -> Resampled:
        """Each column of `first` with each of `second`, over the rows that have both."""
        found = self._moments(first, second, fewest_rows)
        values = found.covariance / np.sqrt(found.first_variance * found.second_variance)
        return Resampled(values, found.people, 1 / np.sqrt(np.maximum(found.rows, 1)))

    def slopes(self, causes: Floats, outcomes: Floats, fewest_rows: int) -> Resampled:
        """Of each outcome on each cause: causes x outcomes."""
        found = self._moments(causes, outcomes, fewest_rows)
        return Resampled(found.covariance / found.first_variance, found.people)

    def _moments(self, first: Floats, second: Floats, fewest_rows: int) -> _Moments:
        (has_a, a), (has_b, b) = _split(first), _split(second)
        sums = np.empty((self.resamples.groups, 6, a.shape[1], b.shape[1]))
        order = np.argsort(self.group, kind="stable")
        bounds = np.searchsorted(self.group[order], np.arange(1, self.resamples.groups))
        for out, rows in zip(sums, np.split(order, bounds), strict=True):
            has_x, x, has_y, y = has_a[rows].T, a[rows].T, has_b[rows], b[rows]
            pairs = (has_x, has_y), (x, has_y), (has_x, y), (x * x, has_y), (has_x, y * y), (x, y)
            for place, (left, right) in enumerate(pairs):
                np.dot(left, right, out=out[place])
        totals = self.resamples.totals(sums)
        count = totals[:, 0]
        mean_a, mean_b, square_a, square_b, product = ratio(totals[:, 1:], count[:, None]).swapaxes(0, 1)
        variance_a, variance_b = square_a - mean_a**2, square_b - mean_b**2
        variance_a[variance_a < _FLAT] = np.nan
        variance_b[variance_b < _FLAT] = np.nan
        people = np.where(count[0] >= fewest_rows, (sums[:, 0] > 0).sum(axis=0), 0)
        return _Moments(product - mean_a * mean_b, variance_a, variance_b, count[0], people)


def ratio(above: Floats, below: Floats | Ints) -> Floats:
    """NaN where `below` is not positive."""
    return above / np.where(below > 0, below, np.nan)


def flags(where: Bools, known: Bools) -> Floats:
    """1 or 0, and NaN where it is not `known`: values whose mean is a share."""
    return np.where(known, where, np.nan)


def _split(values: Floats) -> tuple[Floats, Floats]:
    """1 where there is a value, and the values with 0 in the gaps."""
    present = ~np.isnan(values)
    return present.astype(float), np.where(present, values, 0.0)


def _adder(target: Ints, targets: int) -> sparse.csc_array:
    """The matrix that adds each row to its target, or to none for -1."""
    counted = target >= 0
    starts = np.append(0, np.cumsum(counted))
    return sparse.csc_array((np.ones(starts[-1]), target[counted], starts), (targets, len(target)))
