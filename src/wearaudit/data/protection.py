"""What `protect` did. But for `Protected`, these types are the layout of its results.json: no id or value."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wearaudit.data.results import SCHEMA, Data, Found, Remark, Scenario, Skipped, Verdict
from wearaudit.data.utility import Analysis

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Trial:
    """A recipe that was tried: the worst rate of the search's attacks, and the mean loss of the analyses."""

    family: str
    recipe: str  # in brief
    steps: tuple[str, ...]  # in words
    risk: float
    loss: float
    analyses: tuple[Analysis, ...]


@dataclass(frozen=True)
class Fate:
    column: str
    fate: str


@dataclass(frozen=True, kw_only=True)
class ProtectionResults:
    """`chosen` is the recipe that was written or, if none was, the best reachable, with its final figures."""

    schema: int = SCHEMA
    data: Data
    released: bool
    verdict: Verdict
    accepted_risk: str | None
    chosen: Trial
    before: dict[str, Scenario]
    scenarios: dict[str, Scenario]
    skipped: tuple[Skipped, ...]
    frontier: tuple[Trial, ...]
    shortlist: tuple[Trial, ...]
    records: int
    people_withheld: int
    fates: tuple[Fate, ...]
    identifiers: tuple[Found, ...]
    checksums: dict[str, str]
    notes: tuple[Remark, ...]
    seed: int
    versions: dict[str, str]


@dataclass(frozen=True)
class Protected:
    """`folder` holds the release's data, if one is to be published. `key` and `recipe` are the private part."""

    results: ProtectionResults
    folder: Path | None
    columns: list[tuple[str, str]]  # each released column, and what it holds
    key: "pl.DataFrame"
    recipe: str
