"""What `inspect` found. It names files, so it is for the user's own eyes."""

from dataclasses import dataclass

from wearaudit.data.account import PartFate
from wearaudit.data.study import Identifier, Note


@dataclass(frozen=True)
class Coverage:
    """The samples at one resolution. `gaps` are breaks within a series, which lack `missing` samples in all."""

    resolution: str
    people: int
    samples: int
    days_each: tuple[int, float, int]  # the fewest, the median and the most
    gaps: int
    missing: int


@dataclass(frozen=True)
class Holding:
    """A column or channel: how many people have it, and in what share of the samples."""

    name: str
    resolution: str
    kind: str
    people: int
    present: float


@dataclass(frozen=True)
class Inspection:
    people: int
    simulated: bool
    coverage: tuple[Coverage, ...]
    columns: tuple[Holding, ...]
    attributes: dict[str, int]  # how many people have each
    identifiers: tuple[Identifier, ...]
    notes: tuple[Note, ...]
    fates: dict[str, dict[PartFate, int]]  # how many of the files, columns and rows have each
