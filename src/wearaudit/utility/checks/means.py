"""The cohort's mean of each number, and the share of each category."""

from collections.abc import Iterator

import numpy as np

from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_LEVEL_ERROR, LEAST_SHARE_ERROR, Claim, Estimates, claims_about


def means(cohort: Cohort) -> Iterator[Estimates]:
    for block in cohort.days, cohort.people:
        claims = [
            Claim(f"the mean of {one.column}", (one.column,), "", one.scale, one.centre)
            for one in block.some(block.numbers)
        ]
        yield Estimates(claims, block.mean(block.values[:, block.numbers]), "mean", LEAST_LEVEL_ERROR)


def categories(cohort: Cohort) -> Iterator[Estimates]:
    for block in cohort.days, cohort.people:
        levels = np.setdiff1d(np.arange(len(block.series)), block.numbers)
        claims = claims_about("the categories of {}", block.some(levels))
        yield Estimates(claims, block.mean(block.values[:, levels]), "share", LEAST_SHARE_ERROR)
