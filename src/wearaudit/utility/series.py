"""Columns as numbers on a common scale, in which a wild value has no more say than a large one."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.release import FEWEST_HOLDERS

MOST_LEVELS = 12  # of a category, the commonest first
# The usual range ends at the third most extreme person, so that two people with wild values cannot stretch it.
# In a large study it ends at one person in 200.
EXTREME_RANK, EXTREME_SHARE = 3, 0.005


@dataclass(frozen=True)
class Series:
    """A number, or whether a category is at `level`, of which it has `levels` that enough people hold.

    A number is held between the fences `low` and `high`, and counted in standard deviations (`scale`) from its mean
    (`centre`). All four come from the original. `rank` is a level's place from the commonest.
    """

    column: str
    level: str | None = None
    rank: int = 0
    levels: int = 0
    centre: float = 0.0
    scale: float = 1.0
    low: float = -np.inf
    high: float = np.inf

    @property
    def redundant(self) -> bool:
        """The commoner of two levels says nothing that the other does not."""
        return self.levels == 2 and self.rank == 0

    def values(self, frame: pl.DataFrame) -> Floats:
        if self.level is not None:
            return (frame[self.column] == self.level).cast(pl.Float64).to_numpy()
        return self.standardised(frame[self.column].to_numpy())

    def standardised(self, numbers: Floats) -> Floats:
        return (np.clip(numbers, self.low, self.high) - self.centre) / self.scale


def series_of(frame: pl.DataFrame) -> tuple[Series, ...]:
    """The series of each column that at least five people have."""
    found: list[Series] = []
    for name in frame.drop("person", "time", strict=False).columns:
        filled = frame.select("person", name).drop_nulls()
        if filled["person"].n_unique() < FEWEST_HOLDERS:
            continue
        if filled[name].dtype == pl.String:
            levels = common_levels(filled, name)[:MOST_LEVELS]
            found += [Series(name, level, rank, len(levels)) for rank, level in enumerate(levels)]
        else:
            low, high = fences(filled, name)
            usual = filled[name].sort()[filled.height // 2]
            # Every estimate from such a column would be about the few people who differ.
            if filled.filter(pl.col(name) != usual)["person"].n_unique() < FEWEST_HOLDERS:
                low = high = usual
            held = np.clip(filled[name].to_numpy(), low, high)
            scale = float(held.std()) if high > low else 1.0
            found.append(Series(name, centre=float(held.mean()), scale=scale, low=low, high=high))
    return tuple(found)


def common_levels(frame: pl.DataFrame, name: str) -> list[str]:
    """The values that at least five people hold, from the one with the most rows."""
    # No column is called "time", so the count of rows can borrow that name.
    counts = frame.drop_nulls(name).group_by(name).agg(pl.col("person").n_unique(), time=pl.len())
    common = counts.filter(pl.col("person") >= FEWEST_HOLDERS).sort("time", name, descending=[True, False])
    return common[name].to_list()


def fences(frame: pl.DataFrame, name: str) -> tuple[float, float]:
    """The usual range of a column, widened on each side by its own width. What lies beyond is wild."""
    ends = frame.drop_nulls(name).group_by("person").agg(low=pl.col(name).min(), high=pl.col(name).max())
    rank = max(min(EXTREME_RANK, (ends.height + 2) // 3), int(EXTREME_SHARE * ends.height))
    low, high = ends["low"].sort()[rank - 1], ends["high"].sort()[-rank]
    return low - (high - low), high + (high - low)
