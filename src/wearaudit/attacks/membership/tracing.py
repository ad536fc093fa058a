"""Tracing: each number that a release takes from its people leans a little toward each of them.

No one number shows it, but the agreement adds up with the square root of how many are published.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.ndimage import uniform_filter1d

from wearaudit.attacks.membership.profiles import Inquiry, Profiles
from wearaudit.data.arrays import Floats, Ints

# Added to the diagonal of the columns' correlations before these are undone, so that columns which repeat each
# other count once. Each was the best of three tried on releases of lifesnaps that were made to leak.
STATISTICS_RIDGE, DATE_RIDGE = 0.3, 1.0
SEASON = 45  # dates; from 31 to 61 did alike on those releases
LARGEST_SWING = 3.0  # of the person's standard deviations
TINY = 1e-9

# A family of statistics: the means of the products of each column on the left with each on the right, and
# where each person's rows start.
Factors = tuple[Floats, Floats, Ints]


def likelihood(inquiry: Inquiry) -> Floats:
    """How much likelier the target's days are under the release's covariance than under the outsiders'."""
    return _agreement(inquiry, _all_days, independent=True)


def by_statistics(inquiry: Inquiry) -> Floats:
    """By means, and by correlations within people, between people and with the next day, taken together."""
    return (
        _agreement(inquiry, _means, independent=False)
        + _agreement(inquiry, _between_people, independent=False)
        + _agreement(inquiry, _within_people, independent=True)
        + _agreement(inquiry, _next_day, independent=True)
    )


def by_date(inquiry: Inquiry) -> Floats:
    """How the target's ups and downs agree with the release's mean for each date and column."""
    return _by_time(inquiry, inquiry.release.tick, inquiry.targets.tick)


def by_day_of_study(inquiry: Inquiry) -> Floats:
    """The same, with each person's days counted from their first."""
    return _by_time(inquiry, inquiry.release.elapsed, inquiry.targets.elapsed)


def _by_time(inquiry: Inquiry, released_time: Ints, known_time: Ints) -> Floats:
    release, targets = inquiry.release, inquiry.targets
    dates, date = np.unique(released_time, return_inverse=True)
    swings = release.derived(_scaled_swings)
    # Everyone's weekends and seasons are alike, outsiders' too, so they show nothing.
    weekday = released_time % 7
    swings = swings - _group_means(swings, weekday, 7)[weekday]
    effects = _group_means(swings, date, len(dates))
    effects -= uniform_filter1d(effects, SEASON, axis=0)
    unmix = inquiry.population.derived(_Unmixing(_within_people, DATE_RIDGE))
    effects = effects @ unmix @ unmix

    place = np.searchsorted(dates, known_time).clip(max=len(dates) - 1)
    products = targets.derived(_scaled_swings) * effects[place]
    products[dates[place] != known_time] = 0
    return targets.sums(products).sum(axis=1) / np.sqrt(targets.sums(products**2).sum(axis=1) + TINY)


def _scaled_swings(profiles: Profiles) -> Floats:
    return np.where(np.isnan(profiles.points), np.nan, profiles.steady.clip(-LARGEST_SWING, LARGEST_SWING))


def _group_means(values: Floats, group: Ints, groups: int) -> Floats:
    members = sparse.csr_array(
        (np.ones(len(group), np.float32), (group, np.arange(len(group)))), (groups, len(group))
    )
    present = ~np.isnan(values)
    return (members @ np.where(present, values, 0)) / np.maximum(members @ present.astype(np.float32), 1)


def _all_days(profiles: Profiles) -> Factors:
    return profiles.points, profiles.points, profiles.samples.bounds


def _means(profiles: Profiles) -> Factors:
    return profiles.points, np.ones((len(profiles.points), 1), np.float32), profiles.samples.bounds


def _within_people(profiles: Profiles) -> Factors:
    return profiles.swings, profiles.swings, profiles.samples.bounds


def _next_day(profiles: Profiles) -> Factors:
    follows = (np.diff(profiles.tick, append=0) == 1) & (np.diff(profiles.samples.person, append=-1) == 0)
    tomorrow = np.where(follows[:, None], np.roll(profiles.swings, -1, axis=0), np.nan)
    return profiles.swings, tomorrow, profiles.samples.bounds


def _between_people(profiles: Profiles) -> Factors:
    levels = np.hstack([profiles.means, profiles.attributes]).astype(np.float32)
    return levels, levels, np.arange(profiles.people + 1)


@dataclass(frozen=True)
class _Totals:
    """The sums behind a family's statistics, and how many rows are in each: for each person, or for all."""

    family: Callable[[Profiles], Factors]
    by_person: bool

    def __call__(self, profiles: Profiles) -> tuple[Floats, Floats]:
        left, right, bounds = self.family(profiles)
        if not self.by_person:
            bounds = bounds[[0, -1]]

        def products(left: Floats, right: Floats) -> Floats:
            return np.array(
                [(left[first:stop].T @ right[first:stop]).ravel() for first, stop in pairwise(bounds)]
            )

        has_left, has_right = ~np.isnan(left), ~np.isnan(right)
        sums = products(np.where(has_left, left, 0), np.where(has_right, right, 0))
        return sums, products(has_left.astype(np.float32), has_right.astype(np.float32))


@dataclass(frozen=True)
class _Unmixing:
    """The symmetric matrix that makes a family's columns nearly independent of each other."""

    family: Callable[[Profiles], Factors]
    ridge: float

    def __call__(self, population: Profiles) -> Floats:
        sums, counts = population.derived(_Totals(self.family, by_person=False))
        size = population.points.shape[1]
        covariance = (sums / np.maximum(counts, 1)).reshape(size, size)
        spread = np.sqrt(np.diag(covariance)) + TINY
        sizes, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
        return ((axes / np.sqrt(np.maximum(sizes, 0) + self.ridge)) @ axes.T).astype(np.float32)


def _agreement(inquiry: Inquiry, family: Callable[[Profiles], Factors], *, independent: bool) -> Floats:
    """Whether the release differs from the outsiders in the way that the target does, in standard errors."""
    released_sums, released_counts = inquiry.release.derived(_Totals(family, by_person=False))
    known_sums, known_counts = inquiry.targets.derived(_Totals(family, by_person=True))
    other_sums, other_counts = map(
        inquiry.sum_of_others, inquiry.population.derived(_Totals(family, by_person=True))
    )

    both_counts = np.maximum(released_counts + other_counts, 1)
    release_leans = released_sums / np.maximum(released_counts, 1) - other_sums / np.maximum(other_counts, 1)
    release_leans *= released_counts * other_counts / both_counts  # the difference's precision
    usual = (released_sums + other_sums) / both_counts
    target_leans = known_sums - known_counts * usual[inquiry.unseen]
    target_leans /= np.maximum(known_counts.max(axis=1, keepdims=True, initial=0), 1)
    if independent:
        base = _all_days if family is _all_days else _within_people
        unmix = inquiry.population.derived(_Unmixing(base, STATISTICS_RIDGE))
        release_leans, target_leans = (
            (unmix @ leans.reshape(len(leans), *unmix.shape) @ unmix).reshape(leans.shape)
            for leans in (release_leans, target_leans)
        )
    variance = np.mean(target_leans**2, axis=0)
    products = release_leans[inquiry.unseen] * target_leans / (variance + 1e-6)
    return products.sum(axis=1) / np.sqrt(np.sum(np.square(products, dtype=float), axis=1) + TINY)
