"""Kinds of day on which a column is distributed quite differently, such as days when the device was not worn."""

from collections.abc import Sequence

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.protections.synthesis.timeline import Timeline, ratio, row_squares

MOST_SPLITS = 3
EXPLAINED = 0.07  # of a column's variance within people, or of its zeros': less is left to the correlations
FEWEST_ROWS = 15

# Each split takes the rows of one stratum in which a fact is true, and makes them the next stratum.
Splits = Sequence[tuple[int, int]]


def strata_of(splits: Splits, facts: Bools) -> Ints:
    stratum = np.zeros(facts.shape[1], np.int8)
    for new, (old, fact) in enumerate(splits, 1):
        stratum[(stratum == old) & facts[fact]] = new
    return stratum


class Stratifier:
    """Chooses splits for the columns that are present in the same `rows`."""

    def __init__(self, series: Timeline, facts: Bools, rows: Ints, fewest: int) -> None:
        self.facts, self.fewest = facts[:, rows], fewest
        self.person = series.record[rows]
        self.series = Timeline(self.person, series.day[rows])
        self.weights = self.facts.astype(np.float32)
        self.weights -= self.weights.mean(axis=1, keepdims=True)
        self.squares = row_squares(self.weights)

    def splits(self, views: Floats) -> Splits:
        """`views` (views x rows) describe one column: its values, its zeros, its levels."""
        views = views.astype(np.float32)
        left = (
            self.series.centred(views) if self.series.repeated else views - views.mean(axis=1, keepdims=True)
        )
        total = row_squares(left)
        splits: list[tuple[int, int]] = []
        stratum: Ints = np.zeros(len(self.person), np.int8)
        for _ in range(MOST_SPLITS if len(self.facts) else 0):
            explained = ratio(np.square(left @ self.weights.T), np.outer(total, self.squares)).max(axis=0)
            fact = int(np.argmax(explained))
            if explained[fact] < EXPLAINED:
                break
            more = [(old, fact) for old in range(len(splits) + 1) if self._divides(stratum == old, fact)]
            if not more:
                break
            splits += more
            stratum = strata_of(splits, self.facts)
            for view in left:
                view -= (np.bincount(stratum, view) / np.bincount(stratum))[stratum]
        return splits

    def _divides(self, rows: Bools, fact: int) -> bool:
        sides = (self.person[rows & self.facts[fact]], self.person[rows & ~self.facts[fact]])
        return all(
            len(side) >= FEWEST_ROWS and np.count_nonzero(np.diff(side)) + 1 >= self.fewest for side in sides
        )
