"""Which row of a coarser table each finer row lies in, and which column there it is a part of."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Ints
from wearaudit.data.panel import FinerTable
from wearaudit.data.study import DAY
from wearaudit.protections.synthesis.totals import Summary, find_summary


@dataclass(frozen=True)
class Parent:
    """The `column` of the coarser `table` (0 is the days') of which a column's values are the parts."""

    table: int
    column: int
    summary: Summary | None


def find_parent(table: FinerTable, column: int, coarser: list[FinerTable]) -> Parent | None:
    """The finest of the coarser tables that has the column."""
    name = table.columns[column].name
    for number in reversed(range(len(coarser))):
        names = [column.name for column in coarser[number].columns]
        if name in names and not table.columns[column].levels:
            period = periods_in(table, coarser[number])
            totals = coarser[number].values[:, names.index(name)]
            return Parent(
                number,
                names.index(name),
                find_summary(table.values[period >= 0, column], period[period >= 0], totals),
            )
    return None


def period_keys(table: FinerTable, step: int) -> Ints:
    return table.row.astype(np.int64) * DAY + table.second // step


def periods_in(table: FinerTable, coarser: FinerTable) -> Ints:
    """For each row, the coarser table's row in which it lies, or -1."""
    if coarser.step == DAY:
        return table.row
    keys, wanted = period_keys(coarser, coarser.step), period_keys(table, coarser.step)
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)
