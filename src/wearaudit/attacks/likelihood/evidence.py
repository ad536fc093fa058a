"""The two ways in which a fitted model gives its evidence: worked out for each pair, or looked up in a table.

Evidence is the log of how much likelier a known row is for a person than for the cohort at large.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from wearaudit.attacks.base import Pairs
from wearaudit.data.arrays import Floats, Ints, compiled

# A table costs as much to fill as scoring one known row for each of its entries. It may always be about as large
# as the kernels that it replaces, and up to `MOST_ENTRIES` for each person while it stays within `TABLE_CELLS`.
FEWEST_ENTRIES, MOST_ENTRIES, TABLE_CELLS = 128, 640, 1 << 22


class FittedModel(Protocol):
    """`known` is rows x the model's columns. Both methods add `weight` times the evidence to `total`."""

    def add_pairs(self, known: Floats, weight: float, pairs: Pairs, total: Floats) -> None:
        """`total` has an entry for each pair."""

    def add_everyone(self, known: Floats, weight: float, run: Ints, total: Floats) -> None:
        """`total` is runs x people, and row r belongs to `run[r]`."""


@dataclass(frozen=True)
class Calculated:
    """Evidence that a function `calculate`s for each pair."""

    calculate: Callable[[Floats, Pairs], Floats]

    def add_pairs(self, known: Floats, weight: float, pairs: Pairs, total: Floats) -> None:
        found = self.calculate(known, pairs)
        found *= np.float32(weight)
        total += found

    def add_everyone(self, known: Floats, weight: float, run: Ints, total: Floats) -> None:
        people = total.shape[1]
        complete = ~np.isnan(known).any(axis=1)  # a row with a gap is no evidence
        known, run = known.compress(complete, axis=0), run.compress(complete)
        found = self.calculate(known, Pairs.grid(len(known), people))
        add_runs(found.reshape(people, len(known)), np.float32(weight), run, total)


class Tabulated:
    """Evidence from one column, calculated once at some `points`, and taken to be straight between them.

    `locate` gives each known value's place among the points, from 0; NaN where there is no evidence.
    """

    def __init__(
        self, evidence: Calculated, points: Floats, locate: Callable[[Floats], Floats], people: int
    ) -> None:
        self.locate, self.nowhere = locate, len(points)
        self.by_person = np.zeros((people, len(points) + 2), np.float32)  # the last two say nothing
        found = evidence.calculate(points[:, None], Pairs.grid(len(points), people))
        self.by_person[:, : len(points)] = found.reshape(people, len(points))

    @staticmethod
    def pays(points: int, people: int) -> bool:
        return points <= min(max(TABLE_CELLS // people, FEWEST_ENTRIES), MOST_ENTRIES)

    @cached_property
    def by_point(self) -> Floats:
        return self.by_person.T.copy()

    def add_pairs(self, known: Floats, weight: float, pairs: Pairs, total: Floats) -> None:
        _look_up_pairs(self._places(known), np.float32(weight), *pairs, self.by_person, total)

    def add_everyone(self, known: Floats, weight: float, run: Ints, total: Floats) -> None:
        _look_up_everyone(self._places(known), np.float32(weight), run, self.by_point, total)

    def _places(self, known: Floats) -> Floats:
        return np.fmin(self.locate(known[:, 0]), self.nowhere, dtype=np.float32)


@compiled
def add_runs(found: Floats, weight: np.float32, run: Ints, total: Floats) -> None:
    """Add `found`, which is people x rows, as `FittedModel.add_everyone` does."""
    for row in range(len(run)):
        for p in range(len(found)):
            total[run[row], p] += weight * found[p, row]


@compiled
def _look_up_everyone(places: Floats, weight: np.float32, run: Ints, table: Floats, total: Floats) -> None:
    for row in range(len(run)):
        below = np.int32(places[row])
        upper = weight * (places[row] - np.float32(below))
        lower, into = weight - upper, run[row]
        if below < len(table) - 2:
            for p in range(table.shape[1]):
                total[into, p] += lower * table[below, p] + upper * table[below + 1, p]


@compiled
def _look_up_pairs(
    places: Floats, weight: np.float32, rows: Ints, bounds: Ints, table: Floats, total: Floats
) -> None:
    for p in range(len(table)):
        # Unsigned indices spare the test for a negative one.
        for i in range(np.uint64(bounds[p]), np.uint64(bounds[p + 1])):
            place = places[np.uint32(rows[i])]
            below = np.uint32(place)
            lower, upper = table[p, below], table[p, below + np.uint32(1)]
            total[i] += weight * (lower + (place - np.float32(below)) * (upper - lower))
