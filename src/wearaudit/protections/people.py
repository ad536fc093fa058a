"""Protections that hide each person among others."""

from typing import Annotated, ClassVar

import msgspec
import numpy as np

from wearaudit.data.panel import Panel, tidied
from wearaudit.protections.base import GroupSize, TableStep
from wearaudit.protections.groups import group_similar, likeness
from wearaudit.protections.times import pooled


class Microaggregate(TableStep, frozen=True, tag="microaggregate"):
    k: GroupSize
    attacker: ClassVar = "skips"
    records: ClassVar = "blended"

    def describe(self) -> str:
        return (
            f"Each series is replaced by the day-by-day mean of a group of at least {self.k} similar people."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        group = group_similar(likeness(panel), self.k)
        keys, cell = np.unique(np.column_stack([group[panel.record], panel.day]), axis=0, return_inverse=True)
        # A mean of very few people is nearly their own values.
        fewest = np.minimum(np.bincount(group), max(2, min(3, self.k)))[keys[:, 0]]
        means = pooled(panel.values, panel.columns, cell)
        for own, mean in zip(panel.values.T, means.T, strict=True):
            mean[np.bincount(cell, ~np.isnan(own)) < fewest] = np.nan
        shared = np.flatnonzero(~np.isnan(means).all(axis=1))
        edges = np.searchsorted(keys[shared, 0], np.arange(group.max() + 2))
        cells = [shared[edges[g] : edges[g + 1]] for g in group]
        record, rows = np.repeat(np.arange(panel.records), list(map(len, cells))), np.concatenate(cells)
        return panel.with_rows(record, keys[rows, 1], tidied(means[rows], panel.columns))


class SwapDays(TableStep, frozen=True, tag="swap-days"):
    k: GroupSize
    share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
    attacker: ClassVar = "skips"
    records: ClassVar = "blended"

    def describe(self) -> str:
        return f"{self.share:.0%} of the rows are shuffled, within their date, among groups of {self.k} similar people."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        group = group_similar(likeness(panel), self.k)[panel.record]
        rows = np.flatnonzero(rng.random(len(group)) < self.share)
        taken = np.arange(len(group))
        places, shuffled = (
            rows[np.lexsort((tie, panel.day[rows], group[rows]))] for tie in (rows, rng.random(len(rows)))
        )
        taken[places] = shuffled
        return panel.with_rows(panel.record, panel.day, panel.values[taken], source=taken)


class Suppress(TableStep, frozen=True, tag="suppress"):
    share: Annotated[float, msgspec.Meta(gt=0, lt=1)]
    attacker: ClassVar = "skips"

    def describe(self) -> str:
        return f"The {self.share:.0%} of people who were most often picked out are left out."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        exposed = np.argsort(-panel.exposure, kind="stable")[: int(self.share * panel.records)]
        return panel.rows(~np.isin(panel.record, exposed))
