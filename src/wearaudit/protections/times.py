"""Protections that change when a person's rows are, and how many."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column, Panel, tidied
from wearaudit.protections.base import Count, GroupSize, TableStep
from wearaudit.protections.groups import group_similar


def pooled(values: Floats, columns: tuple[Column, ...], cell: Ints) -> Floats:
    """Each cell's mean of each number, and its commonest level of each category: cells x columns."""
    cells = cell.max() + 1
    out = np.full((cells, len(columns)), np.nan)
    for j, column in enumerate(columns):
        present = ~np.isnan(values[:, j])
        own, where = values[present, j], cell[present]
        if column.discrete:
            pairs, counts = np.unique(np.column_stack([where, own]).astype(int), axis=0, return_counts=True)
            for_cell, level = pairs[np.argsort(counts, kind="stable")].T
            out[for_cell, j] = level  # the last write, the commonest, stays
        else:
            counts = np.bincount(where, minlength=cells)
            out[:, j] = np.bincount(where, own, cells) / np.where(counts > 0, counts, np.nan)
    return out


class CoarsenTime(TableStep, frozen=True, tag="coarsen-time"):
    days: Count = 7

    def describe(self) -> str:
        return f"Each row is the daily mean over {self.days} days, dated at their start."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        first = 4 if panel.dated else 1  # a Monday, or day 1
        start = panel.day - (panel.day - first) % self.days
        keys, cell = np.unique(np.column_stack([panel.record, start]), axis=0, return_inverse=True)
        means = pooled(panel.values, panel.columns, cell)
        return panel.with_rows(keys[:, 0], keys[:, 1], tidied(means, panel.columns))


class ShiftDates(TableStep, frozen=True, tag="shift-dates"):
    weeks: Count = 26
    attacker: ClassVar = "skips"

    def describe(self) -> str:
        return f"Each person's dates are moved by up to {self.weeks} whole weeks, which keeps the weekday."

    def draw(self, people: int, rng: np.random.Generator) -> Ints:
        """Each person's shift in days. It is never 0, so that nobody keeps their true dates."""
        return 7 * rng.integers(1, self.weeks + 1, people) * rng.choice([-1, 1], people)

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        if not panel.dated:
            return panel
        shift = self.draw(panel.records, rng)
        return replace(panel, day=panel.day + shift[panel.record], shift=panel.shift + shift)


class RemoveDates(TableStep, frozen=True, tag="remove-dates"):
    def describe(self) -> str:
        return "Dates are replaced by each person's rows numbered from 1, with gaps closed."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        return replace(panel, day=panel.position + 1, dated=False, shift=0 * panel.shift)


class TrimLengths(TableStep, frozen=True, tag="trim-lengths"):
    k: GroupSize

    def describe(self) -> str:
        return f"Series are cut short so that at least {self.k} have each length."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        group = group_similar(panel.counts[:, None] * 1.0, self.k)
        shortest = np.full(group.max() + 1, panel.counts.max())
        np.minimum.at(shortest, group, panel.counts)
        return panel.rows(panel.position < shortest[group[panel.record]])


class RotatePseudonyms(TableStep, frozen=True, tag="rotate-pseudonyms"):
    days: Count
    attacker: ClassVar = "skips"

    def describe(self) -> str:
        return f"Each person gets a new pseudonym every {self.days} days."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        keys, record = np.unique(
            np.column_stack([panel.record, panel.day // self.days]), axis=0, return_inverse=True
        )
        every_row = np.arange(len(panel.day))
        return panel.with_rows(record, panel.day, panel.values, source=every_row, parent=keys[:, 0])
