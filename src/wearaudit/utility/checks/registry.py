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
    """One kind of analysis, which is done on the original and on a release and then compared.

    Attributes:
        name: What results call the analysis.
        prepare: Takes the original `Cohort`, and returns the `Estimator` that is run on it and on each release.
        marginal: Whether it is about each column by itself, so that a failure is blamed on that column.
        needs_dates: Whether it is about the calendar, which moved dates give up.
    """

    name: str
    prepare: Callable[[Cohort], Estimator]
    marginal: bool = False
    needs_dates: bool = False


def _always(estimator: Estimator) -> Callable[[Cohort], Estimator]:
    return lambda original: estimator


_BUILT_IN = (
    Check("cohort means", _always(means.means), marginal=True),
    Check("distributions", Distributions, marginal=True),
    Check("zeros and skew", _always(zeros_and_skew), marginal=True),
    Check("categories", _always(means.categories), marginal=True),
    Check("associations within people", _always(associations.within_people)),
    Check("associations between people", _always(associations.between_people)),
    Check("associations with the next day", _always(associations.next_day)),
    Check("differences between people", _always(people.differences)),
    Check("weekdays", _always(calendar.weekdays), needs_dates=True),
    Check("seasons", calendar.Seasons, needs_dates=True),
    Check("time in the study", _always(calendar.time_in_study)),
    Check("comparing groups", _always(groups.groups)),
    Check("phases and arms", Phases),
    Check("who has which columns", _always(missing.coverage)),
    Check("runs of non-wear", _always(missing.runs)),
    Check("dropping out", _always(missing.dropping_out)),
    Check("rules", Rules),
    Check("daily rhythm", _always(rhythm.rhythm)),
)
CHECKS = {check.name: check for check in _BUILT_IN}
