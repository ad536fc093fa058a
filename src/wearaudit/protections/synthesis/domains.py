"""The values that may be released of each column: none that only a few people have or come near."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column
from wearaudit.protections.rare import common_range
from wearaudit.rules.grids import SLACK, Domain, grid_step

FEW_VALUES = 40  # a column with no more shared values than this, in nearly all its rows, gets no others
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Releasable:
    """A column's `domain`, and the values in it that enough people have `shared`, which alone may be repeated."""

    domain: Domain
    shared: Floats


def releasable(
    values: Floats, person: Ints, column: Column, fewest: int, *, smooth: bool = False
) -> Releasable | None:
    """None if no value is safe, as when too few people have the column. `person` must be sorted.

    A `smooth` column may take any value in its range, even if the study has only a few.
    """
    present = ~np.isnan(values)
    values, person = values[present], person[present]
    distinct, counts = np.unique(values, return_counts=True)
    # Sorted, each person's rows of one value lie together.
    pairs = np.sort(np.searchsorted(distinct, values) * (person.max(initial=0) + 1) + person)
    held = pairs[np.diff(pairs, prepend=-1) > 0] // (person.max(initial=0) + 1)
    is_shared = np.bincount(held, minlength=len(distinct)) >= fewest
    shared = distinct[is_shared]
    few = len(shared) <= FEW_VALUES and counts[is_shared].sum() >= NEARLY_ALL * len(values)
    if column.discrete or (few and not smooth):
        if not len(shared):
            return None
        shared = np.unique(shared.round(column.decimals))
        return Releasable(Domain(shared[0], shared[-1], 10.0**-column.decimals, shared), shared)
    low, high = common_range(values, person, fewest)
    if np.isnan(low):
        return None
    step = grid_step(values, column.decimals)
    # A limit at one person's own extreme would show that they took part, so it lies halfway to the next person's.
    next_low, next_high = common_range(values, person, fewest + 1)
    if next_low < next_high:
        low = low if low in shared else (low + next_low) / 2
        high = high if high in shared else (high + next_high) / 2
    lowest = np.ceil(low / step - SLACK) if low in shared else np.floor(low / step + SLACK) + 1
    highest = np.floor(high / step + SLACK) if high in shared else np.ceil(high / step - SLACK) - 1
    if lowest > highest:
        return None
    low, high = (round(float(steps * step), column.decimals) for steps in (lowest, highest))
    return Releasable(Domain(low, high, step), shared)


def within_domain(values: Floats, column: Column, domain: Domain | None) -> Floats:
    """The values as the release could have them: rare categories missing, and numbers capped."""
    if domain is None:
        return np.full(len(values), np.nan)
    if column.levels and domain.allowed is not None:
        return np.where(np.isin(values, domain.allowed), values, np.nan)
    return np.clip(values, domain.low, domain.high)
