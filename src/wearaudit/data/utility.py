"""What still holds in a release. These types are part of results.json.

Every figure is an aggregate of at least five people, or None. The figures of the original are for the report
alone: a release's own note takes words and column names from here, and nothing else.
"""

from dataclasses import dataclass, field
from typing import Literal

# lost: the original shows an effect, and the release shows none. false: only the release shows one.
# missing: the release has the columns, but nothing to estimate it from.
Agreement = Literal["holds", "differs", "lost", "reversed", "false", "missing"]
Measure = Literal["share", "correlation", "mean", "difference", "slope", "spread", "skew", "count", "error"]


@dataclass(frozen=True)
class Analysis:
    """How far one kind of analysis moves: `loss` runs from 0 (not at all) to 1 (nothing is left of it).

    `detail` gives the figure that decided, and is for the report alone. Of the estimates that were `checked`,
    some may have `failed` in a `sound` analysis: by no more than another sample of people could.
    `requested` marks what the user asked for by --analysis, --keep or --label.
    """

    name: str
    loss: float
    sound: bool
    detail: str
    checked: int = 0
    failed: int = 0
    requested: bool = False


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval, whose unit is the person."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class FailedFinding:
    """Something that an analyst would estimate, and that does not hold.

    `subject` has only words and column names. `part` says where it is furthest off, such as a category or a
    week, and like the figures is for the report alone. `distance` is in the original's standard errors.
    """

    analysis: str
    subject: str
    columns: tuple[str, ...]
    agreement: Agreement
    measure: Measure
    part: str = ""
    original: Interval | None = None
    release: Interval | None = None
    distance: float | None = None


@dataclass(frozen=True)
class LostColumn:
    """A column or channel that is not in the release as it was. `coarser` is by a longer period or a lower rate."""

    column: str
    how: Literal["withheld", "empty", "constant", "banded", "coarser"]


@dataclass(frozen=True)
class Coefficient:
    """One term of a formula. `term` has only column names; `level` names the categories that it compares."""

    term: str
    level: str
    part: Literal["within people", "between people"]
    agreement: Agreement
    original: Interval | None
    release: Interval | None


@dataclass(frozen=True)
class Model:
    formula: str
    coefficients: tuple[Coefficient, ...]


@dataclass(frozen=True)
class Profile:
    """A column on both sides, to be plotted: a figure `at` each place, None where under five people are behind it."""

    column: str
    at: tuple[float, ...]
    original: tuple[float | None, ...]
    release: tuple[float | None, ...]


@dataclass(frozen=True)
class Effects:
    """The effects that are clear on either side, as correlations or in standard deviations."""

    original: tuple[float, ...] = ()
    release: tuple[float, ...] = ()
    holds: tuple[bool, ...] = ()


@dataclass(frozen=True)
class Plots:
    """`distributions` give the share of values in bins, at their middles.

    `weeks` give the cohort's mean on each day, counted from the Monday of each person's first week if `dated`.
    """

    distributions: tuple[Profile, ...] = ()
    weeks: tuple[Profile, ...] = ()
    dated: bool = True
    effects: Effects = Effects()


@dataclass(frozen=True)
class Utility:
    """A release against its original.

    `loss` is the mean over the `analyses`. `findings_kept` is the share of the original's `clear_findings` (three
    standard errors from zero) that the release gives to within half of their size, and None if there are none.
    `failed_columns` are those whose own mean or distribution is off. `rules` are those that the original keeps,
    in words. `unchecked` says what the checks had to leave out. `headers` give the source's name for a column,
    where the study has another.
    """

    analyses: tuple[Analysis, ...] = ()
    loss: float = 0.0
    findings_kept: float | None = None
    clear_findings: int = 0
    failed_columns: tuple[str, ...] = ()
    failed_findings: tuple[FailedFinding, ...] = ()
    lost_columns: tuple[LostColumn, ...] = ()
    rules: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    models: tuple[Model, ...] = ()
    plots: Plots = Plots()
    headers: dict[str, str] = field(default_factory=dict)
