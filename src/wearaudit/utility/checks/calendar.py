"""Effects of the weekday, the season and the time in the study."""

from collections.abc import Iterator, Sequence

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.utility.checks.associations import FEWEST_DAYS
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_CORRELATION_ERROR, LEAST_LEVEL_ERROR, Estimates, claims_about
from wearaudit.utility.resampling import Resampled

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
SATURDAY = 5
LEAST_MONTH_SHARE = 0.03  # of the days; the few stragglers in a month are not its season


def weekday_of(day: Ints) -> Ints:
    """From 0 for Monday. 1 January 1970 was a Thursday."""
    return (day + 3) % 7


def weekdays(cohort: Cohort) -> Iterator[Estimates]:
    weekday = weekday_of(cohort.days.time) if cohort.frames.dated else np.full(len(cohort.within), -1)
    weekend = np.where(weekday >= 0, weekday >= SATURDAY, np.nan)
    yield _correlations("{} at weekends", cohort, weekend)
    yield _by_cell("{} by weekday", cohort, cohort.days.cell_means(cohort.within, weekday, 7), WEEKDAYS)


class Seasons:
    """Each month against the year: over all days, and within the people who were there for several."""

    def __init__(self, original: Cohort) -> None:
        month = _months(original)
        shares = np.bincount(month[month >= 0], minlength=12) / max(len(month), 1)
        months = np.flatnonzero(shares >= LEAST_MONTH_SHARE)
        self.months = months if len(months) > 1 else months[:0]

    def __call__(self, cohort: Cohort) -> Iterator[Estimates]:
        days, month, names = cohort.days, _months(cohort), [MONTHS[month] for month in self.months]
        values = days.values[:, cohort.plan.paired]
        means = days.cell_means(values, month, 12).pick(self.months)
        pooled = Resampled(means.values - days.mean(values).values[:, None], means.people)
        yield _by_cell("{} by month", cohort, pooled, names)
        within = days.cell_means(cohort.within, month, 12).pick(self.months)
        yield _by_cell("{} by month", cohort, within, [f"{name}, within people" for name in names])


def time_in_study(cohort: Cohort) -> Iterator[Estimates]:
    days, names = cohort.days, cohort.period_names
    day = cohort.study_day[:, None].astype(float)
    yield _correlations(
        "the trend of {} over the study", cohort, (day - days.person_means(day)[days.person])[:, 0]
    )
    if len(names) > 1:
        course = days.cell_means(cohort.within, cohort.period, len(names))
        yield _by_cell("the course of {} over the study", cohort, course, names)


def _months(cohort: Cohort) -> Ints:
    if not cohort.frames.dated:
        return np.full(len(cohort.days.time), -1)
    return cohort.days.time.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12


def _correlations(subject: str, cohort: Cohort, cause: Floats) -> Estimates:
    found = cohort.days.correlations(cause[:, None], cohort.within, FEWEST_DAYS)
    return Estimates(
        claims_about(subject, cohort.paired), found, "correlation", LEAST_CORRELATION_ERROR, "effect"
    )


def _by_cell(subject: str, cohort: Cohort, found: Resampled, cells: Sequence[str]) -> Estimates:
    claims = (claim for cell in cells for claim in claims_about(subject, cohort.paired, cell, units=True))
    return Estimates(claims, found, "difference", LEAST_LEVEL_ERROR, "effect")
