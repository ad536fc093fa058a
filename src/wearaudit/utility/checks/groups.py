"""Effects of attributes: on people's levels, and on each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.utility.checks.associations import FEWEST_PEOPLE
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_LEVEL_ERROR, Claim, Estimates, parts
from wearaudit.utility.resampling import Resampled
from wearaudit.utility.series import Series

MOST_CAUSES = 80  # attributes and their categories, in the order of the columns


def groups(cohort: Cohort) -> Iterator[Estimates]:
    yield attribute_effects("{} by {}", cohort, cohort.paired, cohort.levels[:, cohort.plan.paired])
    places = _causes(cohort)
    attributes = cohort.people.some(places)
    yield attribute_effects("{} by {}", cohort, attributes, cohort.people.values[:, places], later_only=True)


def attribute_effects(
    subject: str,
    cohort: Cohort,
    series: Sequence[Series],
    outcomes: Floats,
    part: str = "",
    *,
    needs: tuple[str, ...] = (),
    later_only: bool = False,
) -> Estimates:
    """The slope of `outcomes` (people x `series`) on each attribute; for a category, its people less the rest.

    `subject` has {} for the outcome and then the attribute. The outcomes also depend on the columns in `needs`.
    With `later_only` the outcomes are the attributes themselves, and each pair is taken once.
    """
    places = _causes(cohort)
    causes, values = cohort.people.some(places), cohort.people.values[:, places]
    slopes = cohort.people.slopes(values, outcomes, FEWEST_PEOPLE)
    # A difference between two groups shows the smaller group's mean, so that is the one to count.
    middle, has_outcome = cohort.people.mean(values).values[0], (~np.isnan(outcomes)).astype(int)
    smaller_side = np.minimum((values > middle).T @ has_outcome, (values <= middle).T @ has_outcome)
    people = np.minimum(slopes.people, smaller_side)
    if later_only:
        columns = np.array([one.column for one in causes], object)
        people = np.where(np.triu(columns[:, None] != columns), people, 0)
    claims = (
        Claim(
            subject.format(outcome.column, cause.column),
            (outcome.column, cause.column, *needs),
            parts(part, outcome.level, cause.level and f"{cause.level} less the rest"),
            outcome.scale / cause.scale,
        )
        for cause in causes
        for outcome in series
    )
    return Estimates(claims, Resampled(slopes.values, people), "slope", LEAST_LEVEL_ERROR, "effect")


def _causes(cohort: Cohort) -> np.ndarray:
    return np.flatnonzero([not one.redundant for one in cohort.people.series])[:MOST_CAUSES]
