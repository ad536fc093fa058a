"""The shape of each number's distribution: its centiles and spread, its zeros and its skew."""

from collections.abc import Iterator

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.utility.cohort import Block, Cohort
from wearaudit.utility.estimates import LEAST_LEVEL_ERROR, LEAST_SHARE_ERROR, Estimates, claims_about
from wearaudit.utility.resampling import Resampled, flags, ratio

CENTILES = (10, 25, 50, 75, 90)
SKEW_REACH = 4.0  # standard deviations; beyond it a cube would let a handful of days decide
LEAST_SKEW_ERROR = 0.1
_TIE = 1e-9  # in standard deviations: the last digits of a value that was written and read back


class Distributions:
    """The share of values up to each of the original's centiles, and the standard deviation."""

    def __init__(self, original: Cohort) -> None:
        self.cuts = [_centiles(block) for block in (original.days, original.people)]

    def __call__(self, cohort: Cohort) -> Iterator[Estimates]:
        subject = "the distribution of {}"
        for block, cuts in zip((cohort.days, cohort.people), self.cuts, strict=True):
            series, values = block.some(block.numbers), block.values[:, block.numbers]
            present = ~np.isnan(values)
            for centile, cut in zip(CENTILES, cuts, strict=True):
                claims = claims_about(subject, series, f"up to the original's {centile}th centile")
                yield Estimates(
                    claims, block.mean(flags(values <= cut + _TIE, present)), "share", LEAST_SHARE_ERROR
                )
            claims = claims_about(subject, series, "standard deviation", units=True)
            yield Estimates(claims, block.spread(values), "spread", LEAST_LEVEL_ERROR)


def zeros_and_skew(cohort: Cohort) -> Iterator[Estimates]:
    days = cohort.days
    series, values = days.some(days.numbers), days.values[:, days.numbers]
    yield Estimates(
        claims_about("the zeros of {}", series), days.mean(zeros(days)), "share", LEAST_SHARE_ERROR
    )

    values = np.clip(values, -SKEW_REACH, SKEW_REACH)
    squares = values * values
    mean, square, cube = days.mean(values), days.mean(squares).values, days.mean(squares * values).values
    variance = np.maximum(square - mean.values**2, 0)
    third_moment = cube - 3 * mean.values * variance - mean.values**3
    skew = ratio(third_moment, np.where(variance > _TIE, variance**1.5, 0))
    yield Estimates(
        claims_about("the skew of {}", series), Resampled(skew, mean.people), "skew", LEAST_SKEW_ERROR
    )


def zeros(block: Block) -> Floats:
    """Whether each of the block's numbers is zero: rows x numbers, NaN where it is missing."""
    zero = np.array([-one.centre / one.scale for one in block.some(block.numbers)])
    return flags(block.values[:, block.numbers] == zero, block.present[:, block.numbers])


def _centiles(block: Block) -> Floats:
    """Centiles x numbers."""
    found = [np.nanpercentile(block.values[:, place], CENTILES, method="lower") for place in block.numbers]
    return np.array(found).reshape(-1, len(CENTILES)).T
