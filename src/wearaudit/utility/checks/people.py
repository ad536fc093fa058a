"""How people differ from each other: in their level, and in how much they vary from day to day."""

from collections.abc import Iterator

import numpy as np

from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_LEVEL_ERROR, LEAST_SHARE_ERROR, Estimates, claims_about
from wearaudit.utility.resampling import Resampled, ratio


def differences(cohort: Cohort) -> Iterator[Estimates]:
    days, people, numbers = cohort.days, cohort.people, cohort.days.numbers
    series, squares = days.some(numbers), days.centred[:, numbers] ** 2
    within, total = days.mean(squares), days.spread(days.values[:, numbers])
    yield Estimates(
        claims_about("how people differ in their level of {}", series, "share of the variance"),
        Resampled(1 - ratio(within.values, total.values**2), total.people),
        "share",
        LEAST_SHARE_ERROR,
    )
    yield Estimates(
        claims_about("how much {} varies within a person", series, "standard deviation", units=True),
        Resampled(np.sqrt(within.values), within.people),
        "spread",
        LEAST_LEVEL_ERROR,
    )
    enough = days.counts[:, numbers] >= max(cohort.plan.fewest_days, 2)
    spreads = np.where(enough, np.sqrt(days.person_means(squares)), np.nan)
    yield Estimates(
        claims_about("how people differ in their spread of {}", series, "standard deviation", units=True),
        people.spread(spreads),
        "spread",
        LEAST_LEVEL_ERROR,
    )
