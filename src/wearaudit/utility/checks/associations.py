"""Correlations within people, between people, and from one day to the next, each on its own."""

from collections.abc import Iterator, Sequence

import numpy as np

from wearaudit.data.arrays import Bools
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_CORRELATION_ERROR, Claim, Estimates, parts
from wearaudit.utility.resampling import Resampled
from wearaudit.utility.series import Series

# Behind a correlation. With fewer, resampling understates its error.
FEWEST_DAYS, FEWEST_PEOPLE = 50, 10


def within_people(cohort: Cohort) -> Iterator[Estimates]:
    found = cohort.days.correlations(cohort.within, cohort.within, FEWEST_DAYS)
    yield _estimates("{} with {}, within people", cohort.paired, found, _distinct_pairs(cohort.paired))


def between_people(cohort: Cohort) -> Iterator[Estimates]:
    levels = cohort.levels[:, cohort.plan.paired]
    found = cohort.people.correlations(levels, levels, FEWEST_PEOPLE)
    yield _estimates("{} with {}, between people", cohort.paired, found, _distinct_pairs(cohort.paired))


def next_day(cohort: Cohort) -> Iterator[Estimates]:
    today = cohort.days.followed
    found = cohort.days.rows(today).correlations(cohort.within[today], cohort.within[today + 1], FEWEST_DAYS)
    yield _estimates("{} with the next day's {}", cohort.paired, found, np.ones(found.people.shape, bool))


def _distinct_pairs(series: Sequence[Series]) -> Bools:
    """Each pair once, and no two levels of one category."""
    columns = np.array([one.column for one in series], object)
    return np.triu(columns[:, None] != columns).astype(bool)


def _estimates(subject: str, series: Sequence[Series], found: Resampled, pairs: Bools) -> Estimates:
    chosen = ((series[i], series[j]) for i, j in np.argwhere(pairs))
    claims = (
        Claim(subject.format(a.column, b.column), (a.column, b.column), parts(a.level, b.level))
        for a, b in chosen
    )
    return Estimates(claims, found.pick(pairs), "correlation", LEAST_CORRELATION_ERROR, "effect")
