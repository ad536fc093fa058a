"""Protections that hide each person among others."""

from dataclasses import replace
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column, Panel, tidied
from wearaudit.data.release import FEWEST_HOLDERS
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


class Generalise(TableStep, frozen=True, tag="generalise"):
    """Merge values until `k` people share each one or, if `together`, each combination."""

    k: GroupSize
    together: bool = True

    def describe(self) -> str:
        each = "combination" if self.together else "value"
        return (
            f"Attributes are put in bands, or left out, so that at least {self.k} people share each {each}."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        sizes = [self.k] * len(panel.attributes)
        bands = [
            _band(own, column, self.k) for own, column in zip(panel.traits.T, panel.attributes, strict=True)
        ]
        while (
            self.together
            and bands
            and _smallest_group([codes for codes, _ in bands]) < min(self.k, panel.records)
        ):
            j = max(range(len(bands)), key=lambda j: len(np.unique(bands[j][0])))
            sizes[j] += sizes[j] // 8 + 1
            bands[j] = _band(panel.traits[:, j], panel.attributes[j], sizes[j])
        kept = [(codes, column) for codes, column in bands if len(np.unique(codes)) > 1]
        traits = np.array([codes for codes, _ in kept], float).reshape(len(kept), panel.records).T
        return replace(panel, traits=traits, attributes=tuple(column for _, column in kept))


def _smallest_group(columns: list[Ints]) -> int:
    return int(np.unique(np.column_stack(columns), axis=0, return_counts=True)[1].min())


def _band(values: Floats, column: Column, size: int) -> tuple[Ints, Column]:
    """Neighbouring values merged until each band has `size` people. Gaps come last, as a value of their own."""
    distinct, code, counts = np.unique(values, return_inverse=True, return_counts=True)
    bands = [[n] for n in range(len(distinct))]
    totals = counts.tolist()
    while len(bands) > 1 and min(totals) < size:
        n = totals.index(min(totals))
        n -= n == len(bands) - 1 or (n > 0 and totals[n - 1] < totals[n + 1])
        bands[n : n + 2], totals[n : n + 2] = [bands[n] + bands[n + 1]], [totals[n] + totals[n + 1]]

    def label(n: int) -> str:
        own = distinct[bands[n]]
        unknown, own = np.isnan(own).any(), own[~np.isnan(own)]
        if column.levels:
            # A level that few people have is not named, since that alone would show that they took part.
            common = [column.levels[int(v)] for v in own if np.sum(values == v) >= FEWEST_HOLDERS]
            parts = common + ["other"] * (len(common) < len(own))
        elif len(own) < 2:
            parts = [f"{value:g}" for value in own]
        else:
            top = n == len(bands) - 1 or np.isnan(distinct[bands[n + 1][0]])
            parts = [
                f"{own[0]:g} or more"
                if top
                else f"up to {own[-1]:g}"
                if n == 0
                else f"{own[0]:g} to {own[-1]:g}"
            ]
        return " or ".join(parts + ["unknown"] * bool(unknown))

    labels = [label(n) for n in range(len(bands))]
    levels = tuple(dict.fromkeys(labels))
    band_of = np.repeat([levels.index(text) for text in labels], list(map(len, bands)))
    return band_of[code], Column(column.name, levels)
