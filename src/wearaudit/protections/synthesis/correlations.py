"""Correlations over the rows that have both variables, with standard errors whose unit is the person."""

from itertools import pairwise

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.rules.base import alike

MOST_GROUPS = 80  # of people, for the jackknife: its standard errors are then within about 8%
CONSTANT = 1e-4  # a variance below this, among variables of about unit variance, is rounding error


class Pairwise:
    """Each of some variables with each of some partners. Which values are present is fixed, and seldom differs."""

    def __init__(self, present: Bools, partners_present: Bools) -> None:
        self.leaders, self.pattern = alike(present.T)
        partner_leaders, self.partner_pattern = alike(partners_present.T)
        self.patterns = present[self.leaders].astype(np.float32)
        self.partner_patterns = partners_present[partner_leaders].astype(np.float32)
        self.counts = self._counts(slice(None))

    def moments(self, values: Floats, partners: Floats, rows: slice | None = None) -> Floats:
        """The count, the two sums, the two sums of squares and the sum of products: 6 x variables x partners."""
        counts = self.counts if rows is None else self._counts(rows)
        rows = rows or slice(None)
        a, b = values[:, rows], partners[:, rows]
        has_a, has_b = self.patterns[:, rows], self.partner_patterns[:, rows]
        return np.array(
            [
                counts,
                (a @ has_b.T)[:, self.partner_pattern],
                (has_a @ b.T)[self.pattern],
                (np.square(a) @ has_b.T)[:, self.partner_pattern],
                (has_a @ np.square(b).T)[self.pattern],
                a @ b.T,
            ]
        )

    def correlations(self, values: Floats, partners: Floats) -> Floats:
        return correlation(self.moments(values, partners))

    def ascent(self, weights: Floats, moments: Floats, values: Floats, partners: Floats) -> Floats:
        """For each variable, the weighted sum over partners of the direction that raises their correlation.

        That direction is the partner less its regression on the variable, over the rows that have both.
        """
        mean, partner_mean, variance, _, covariance = centred_moments(moments)
        weights = np.where(np.isnan(weights + variance), 0, weights)
        slopes = np.nan_to_num(weights * covariance / variance)
        by_pattern = np.eye(len(self.partner_patterns), dtype=np.float32)[self.partner_pattern]
        direction = weights @ partners
        direction += ((slopes * mean - weights * partner_mean) @ by_pattern) @ self.partner_patterns
        direction -= values * ((slopes @ by_pattern) @ self.partner_patterns)
        return direction

    def estimates(self, values: Floats, partners: Floats, starts: Ints) -> tuple[Floats, Floats, Ints]:
        """Correlations, their jackknife errors, and at least how many people have each pair.

        `starts` are the people's first rows. The people must be in random order.
        """
        groups = min(len(starts), MOST_GROUPS)
        edges = np.append(starts[np.arange(groups) * len(starts) // groups], values.shape[1])
        by_group = np.stack(
            [self.moments(values, partners, slice(*edge)) for edge in pairwise(edges)], axis=1
        )
        total = by_group.sum(axis=1)
        whole = correlation(total)
        # Where one group holds all that varies, the association is that group's alone.
        without = np.nan_to_num(correlation(total[:, None] - by_group))
        errors = np.sqrt((groups - 1) * without.var(axis=0))
        return whole, errors, (by_group[0] > 0).sum(axis=0)

    def _counts(self, rows: slice) -> Floats:
        counts = self.patterns[:, rows] @ self.partner_patterns[:, rows].T
        return counts[self.pattern][:, self.partner_pattern]


def centred_moments(moments: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """The two means, the two variances (NaN where they are nothing) and the covariance."""
    mean_a, mean_b, square_a, square_b, product = moments[1:] / np.maximum(moments[0], 1)
    variance_a, variance_b = square_a - mean_a**2, square_b - mean_b**2
    variance_a[variance_a < CONSTANT] = np.nan
    variance_b[variance_b < CONSTANT] = np.nan
    return mean_a, mean_b, variance_a, variance_b, product - mean_a * mean_b


def correlation(moments: Floats) -> Floats:
    _, _, variance_a, variance_b, covariance = centred_moments(moments)
    return np.clip(covariance / np.sqrt(variance_a * variance_b), -1, 1)
