"""What `verify` and `protect` found. These types are the layout of their results.json: no id or value."""

from dataclasses import dataclass, field
from typing import Literal

from wearaudit.data.release import Records
from wearaudit.data.results import (
    SCHEMA,
    Context,
    Data,
    Disclosure,
    Found,
    Remark,
    Scenario,
    Skipped,
    Verdict,
)
from wearaudit.data.utility import Analysis, Utility


@dataclass(frozen=True)
class Trial:
    """A recipe that was tried: the worst rate that was measured, and the mean loss of the analyses.

    `number` is its row in the frontier, for --pick. `mean_risk` is over the scenarios that name a record and that
    the context does not rule out.
    """

    family: str
    recipe: str  # in brief
    steps: tuple[str, ...]  # in words
    risk: float
    loss: float
    analyses: tuple[Analysis, ...]
    findings_kept: float | None = None
    number: int | None = None
    mean_risk: float | None = None


@dataclass(frozen=True)
class Fate:
    """Whether a column is released and, if so, the `treatment` of its values."""

    column: str
    fate: str
    treatment: str = ""

    @property
    def in_full(self) -> str:
        return f"{self.fate}; {self.treatment}" if self.treatment else self.fate


@dataclass(frozen=True)
class RareValues:
    """A released column with a category that under 5 real people hold, or a number beyond the fifth most extreme."""

    column: str
    kind: Literal["category", "extreme"]


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """A release against its original, of which `data`, `before` and `identifiers` speak."""

    schema: int = SCHEMA
    data: Data
    verdict: Verdict
    records: int = 0
    records_are: Records | None = None
    before: dict[str, Scenario]
    scenarios: dict[str, Scenario]
    skipped: tuple[Skipped, ...] = ()
    disclosures_before: tuple[Disclosure, ...] = ()
    disclosures: tuple[Disclosure, ...] = ()
    rare_values: tuple[RareValues, ...] = ()
    utility: Utility | None = None
    context: Context | None = None
    identifiers: tuple[Found, ...]
    identifiers_released: tuple[Found, ...] = ()
    checksums: dict[str, str] = field(default_factory=dict)
    notes: tuple[Remark, ...]
    seed: int
    versions: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class VerificationResults(Judgement):
    outsiders: int


@dataclass(frozen=True, kw_only=True)
class ProtectionResults(Judgement):
    """`chosen` is the recipe that was written or, if none was, the best reachable, with its final figures.

    A release that is `within_limit` is still not `released` if too few of the study's findings survive in it.
    `personal` data are real records for one recipient, in which the `exact` columns keep even their rare values.
    `offers` tell of other releases that could be had, and `layout` of how the files differ from the source's.
    """

    released: bool = False
    within_limit: bool = False
    accepted_risk: str | None = None
    chosen: Trial
    frontier: tuple[Trial, ...]
    shortlist: tuple[Trial, ...]
    people_withheld: int = 0
    fates: tuple[Fate, ...] = ()
    rules: tuple[str, ...] = ()
    shrunk: tuple[str, ...] = ()
    personal: bool = False
    exact: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()
    layout: tuple[str, ...] = ()
