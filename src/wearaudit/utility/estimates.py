"""What a check returns: estimates, each with the words that say what it is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from wearaudit.data.utility import Measure
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.resampling import Resampled
from wearaudit.utility.series import Series

# level: a quantity, such as a mean. effect: zero means that nothing is there, so it can be lost, reversed or false.
# fault: a share of rows that are wrong, of which a release may have fewer.
Kind = Literal["level", "effect", "fault"]

# The least standard errors. However large a study is, a difference under twice these changes no conclusion.
LEAST_CORRELATION_ERROR = 0.01
LEAST_SHARE_ERROR = 0.01
LEAST_LEVEL_ERROR = 0.025  # standard deviations
LEAST_FAULT_ERROR = 0.0025  # so that one row in a hundred is beyond chance


class Claim(NamedTuple):
    """What one estimate is about. Estimates with the same `subject` are parts of one finding.

    The subject goes into the release's note, so it has only words and column names: categories and dates go in
    `part`. The estimate times `scale`, plus `offset`, is in the column's own unit.
    """

    subject: str
    columns: tuple[str, ...]
    part: str = ""
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Estimates:
    """There is a claim for each of the estimates in `found`, in row-major order. Only the original's are read."""

    claims: Iterable[Claim]
    found: Resampled
    measure: Measure
    least_error: float
    kind: Kind = "level"


# Must give the same claims in the same order for every cohort of one plan.
Estimator = Callable[[Cohort], Iterable[Estimates]]


def claims_about(
    subject: str, series: Sequence[Series], part: str = "", *, units: bool = False
) -> list[Claim]:
    """A claim for each series. `subject` has {} for the column; with `units`, estimates are in standard deviations."""
    return [
        Claim(subject.format(one.column), (one.column,), parts(one.level, part), one.scale if units else 1.0)
        for one in series
    ]


def parts(*texts: str | None) -> str:
    return ", ".join(filter(None, texts))
