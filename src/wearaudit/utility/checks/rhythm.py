"""The daily rhythm of what is measured by the hour or more finely."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wearaudit.samples.columns import is_additive
from wearaudit.utility.checks.distributions import zeros
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import (
    LEAST_CORRELATION_ERROR,
    LEAST_FAULT_ERROR,
    LEAST_LEVEL_ERROR,
    LEAST_SHARE_ERROR,
    Claim,
    Estimates,
    claims_about,
)
from wearaudit.utility.resampling import Resampled, flags, ratio

STRETCH = 3  # hours, over which a person's own rhythm is averaged
TOTAL_TOLERANCE = 0.02  # of a day's total: hours that are each rounded do not add up exactly


def rhythm(cohort: Cohort) -> Iterator[Estimates]:
    hours = cohort.hours
    series, hour = hours.series, hours.time % 24
    claims = (
        Claim(f"the daily rhythm of {one.column}", (one.column,), f"{at}:00", one.scale, one.centre)
        for at in range(24)
        for one in series
    )
    yield Estimates(claims, hours.cell_means(hours.values, hour, 24), "mean", LEAST_LEVEL_ERROR)

    for start in range(0, 24, STRETCH):
        rows = hour // STRETCH == start // STRETCH
        habits = hours.rows(rows).person_means(hours.centred[rows])
        part = f"{start}:00 to {start + STRETCH}:00"
        yield Estimates(
            claims_about("how people differ in their daily rhythm of {}", series, part, units=True),
            cohort.people.spread(habits),
            "spread",
            LEAST_LEVEL_ERROR,
        )

    now = hours.followed
    paired, this, following = hours.rows(now), hours.centred[now], hours.centred[now + 1]
    product, power = paired.mean(this * following), paired.mean((this**2 + following**2) / 2)
    yield Estimates(
        claims_about("{} from one hour to the next", series),
        Resampled(ratio(product.values, power.values), product.people),
        "correlation",
        LEAST_CORRELATION_ERROR,
    )
    yield Estimates(
        claims_about("the hours with no {}", series), hours.mean(zeros(hours)), "share", LEAST_SHARE_ERROR
    )
    spreads = claims_about("the spread of {} by the hour", series, "standard deviation", units=True)
    yield Estimates(spreads, hours.spread(hours.values), "spread", LEAST_LEVEL_ERROR)
    yield _totals(cohort)


def _totals(cohort: Cohort) -> Estimates:
    """The share of days whose total is not the sum of their hours."""
    days, hours = cohort.days.frame, cohort.hours.frame
    series = [one for one in cohort.hours.series if is_additive(one.column) and one.column in days]
    names = [one.column for one in series]
    sums = hours.group_by("person", pl.col("time") // 24).agg(
        pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in names
    )
    sums = days.select("person", "time").join(sums, on=["person", "time"], how="left", maintain_order="left")
    given, added = (frame.select(names).to_numpy().reshape(days.height, len(names)) for frame in (days, sums))
    apart = flags(np.abs(given - added) > TOTAL_TOLERANCE * np.abs(given) + 1, ~np.isnan(given + added))
    claims = claims_about("each day's {} is the sum of its hours", series, "days on which it is not")
    return Estimates(claims, cohort.days.mean(apart), "share", LEAST_FAULT_ERROR, "fault")
