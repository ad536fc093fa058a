"""The results of PhysioGait's experiments: its Tables I to III and Figure 4."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

TABLES = {"table1": "Table I", "table2": "Table II", "table3": "Table III", "figure4": "Figure 4"}


@dataclass(frozen=True)
class TrainingSize:
    """How many released episodes a model trains on: in total, or at most so many of each person."""

    count: int
    per_person: bool = False

    def __str__(self) -> str:
        return f"{self.count:,} episodes {'per person' if self.per_person else 'in total'}"


@dataclass(frozen=True)
class Rate:
    """The mean over seeds, and their standard deviation if there are several."""

    mean: float
    deviation: float | None


@dataclass(frozen=True)
class Cell:
    """One model on one cohort and split. Without rates, `reason` says why the model does not apply.

    `pairs` is the accuracy of telling similar pairs from dissimilar ones. `identified` is the share of single
    known episodes whose owner is named, and `pooled` that of targets named from all their scored episodes.
    `trained` is the number of episodes that `episodes` came to.
    """

    table: str
    group: str
    column: str
    cohort: str
    split: str
    episodes: TrainingSize
    trained: int = 0
    pairs: Rate | None = None
    identified: Rate | None = None
    pooled: Rate | None = None
    reason: str = ""


@dataclass(frozen=True)
class CohortMakeup:
    """Who a row of the tables is about under one split: how many people from each data set."""

    name: str
    split: str
    sources: dict[str, int]

    @property
    def people(self) -> int:
        return sum(self.sources.values())


@dataclass(frozen=True)
class PhysioGaitReproduction:
    """What `reproduce_physiogait` returns; its example shows one. `physiogait_report.write_physiogait` writes it.

    Attributes:
        cells: One for each model, cohort and split, in the paper's order.
        cohorts: Whom each row is about.
        steps: The batches that each network trained for.
        seeds: How many runs each rate is the mean of.
        simulated: Whether any of the data are.
        notes: What was asked for and could not be run.
    """

    cells: tuple[Cell, ...]
    cohorts: tuple[CohortMakeup, ...]
    steps: int
    seeds: int
    simulated: bool = False
    notes: tuple[str, ...] = ()

    @property
    def budget(self) -> str:
        """How much training there was, in words. It stands beside every figure."""
        simulated = " The data are simulated." if self.simulated else ""
        return f"Training steps for each network: {self.steps:,}. Seeds: {self.seeds}.{simulated}"


def grouped(cells: Iterable[Cell], key: Callable[[Cell], K]) -> dict[K, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return groups
