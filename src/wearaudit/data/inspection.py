"""What `inspect` found. It names files, so it is for the user's own eyes."""

from dataclasses import dataclass

import polars as pl

from wearaudit.data.account import PartFate
from wearaudit.data.frames import frame_of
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
    """What a study holds. `inspect` returns it.

    Attributes:
        people: How many there are.
        simulated: Whether they all are.
        coverage: The samples at each resolution.
        columns: The measures and channels.
        attributes: How many people have each attribute.
        identifiers: The direct identifiers that the files hold.
        notes: What was chosen, repaired and left out in reading.
        fates: How many of the files, columns and rows have each fate.

    Examples:
        >>> from wearaudit import inspect, simulate
        >>> found = inspect(simulate(3, 10))
        >>> found.people, [column.name for column in found.columns]
        (3, ['steps', 'calories'])
    """

    people: int
    simulated: bool
    coverage: tuple[Coverage, ...]
    columns: tuple[Holding, ...]
    attributes: dict[str, int]
    identifiers: tuple[Identifier, ...]
    notes: tuple[Note, ...]
    fates: dict[str, dict[PartFate, int]]

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """`coverage`, `columns`, `identifiers` and `notes` as polars frames."""
        return {
            "coverage": frame_of(Coverage, self.coverage),
            "columns": frame_of(Holding, self.columns),
            "identifiers": frame_of(Identifier, self.identifiers),
            "notes": frame_of(Note, self.notes),
        }
