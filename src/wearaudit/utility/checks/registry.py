"""Every check of tables, by the name of its analysis."""

from collections.abc import Callable
from dataclasses import dataclass

from wearaudit.utility.checks import associations, calendar, groups, means, missing, people, rhythm
from wearaudit.utility.checks.distributions import Distributions, zeros_and_skew
from wearaudit.utility.checks.phases import Phases
from wearaudit.utility.checks.rules import Rules
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import Estimator


@dataclass(frozen=True)
class Check:
    """`prepare` takes the original, and returns what estimates the same things on it and on any release.

    A `marginal` check is about each column by itself. One that `needs_dates` is about the calendar.
    """

    prepare: Callable[[Cohort], Estimator]
    marginal: bool = False
    needs_dates: bool = False


def _always(estimator: Estimator) -> Callable[[Cohort], Estimator]:
    return lambda original: estimator


CHECKS = {
    "cohort means": Check(_always(means.means), marginal=True),
    "distributions": Check(Distributions, marginal=True),
    "zeros and skew": Check(_always(zeros_and_skew), marginal=True),
    "categories": Check(_always(means.categories), marginal=True),
    "associations within people": Check(_always(associations.within_people)),
    "associations between people": Check(_always(associations.between_people)),
    "associations with the next day": Check(_always(associations.next_day)),
    "differences between people": Check(_always(people.differences)),
    "weekdays": Check(_always(calendar.weekdays), needs_dates=True),
    "seasons": Check(calendar.Seasons, needs_dates=True),
    "time in the study": Check(_always(calendar.time_in_study)),
    "comparing groups": Check(_always(groups.groups)),
    "phases and arms": Check(Phases),
    "who has which columns": Check(_always(missing.coverage)),
    "runs of non-wear": Check(_always(missing.runs)),
    "dropping out": Check(_always(missing.dropping_out)),
    "rules": Check(Rules),
    "daily rhythm": Check(_always(rhythm.rhythm)),
}
