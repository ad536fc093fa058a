"""One column is never above another, as time asleep is never above time in bed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools
from wearaudit.rules.base import EXCEPTIONS, Rows, Rule
from wearaudit.rules.grids import Domain

BY_CHANCE = 5  # rows that unrelated values must put out of order, beyond thrice the exceptions
WIDER = 3
EVIDENT = 0.02  # the share that they must put out of order for the rule to be worth telling


@dataclass(frozen=True)
class Order(Rule):
    """`columns` are the smaller and the larger."""

    def describe(self, names: Sequence[str]) -> str:
        smaller, larger = self.columns
        return f"{names[smaller]} is never above {names[larger]}"

    def broken(self, rows: Rows) -> Bools:
        smaller, larger = self.columns
        return rows.values[:, smaller] > rows.values[:, larger]

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        wrong = np.flatnonzero(self.broken(rows))
        if not len(wrong):
            return
        smaller, larger = self.columns
        values = rows.values
        if not domains[smaller].fixed:
            # The column with the far wider range feels the change least. But a zero stays, since it says more.
            wide = domains[larger].high - domains[larger].low > WIDER * (
                domains[smaller].high - domains[smaller].low
            )
            lowered = wrong
            if wide and not domains[larger].fixed:
                lowered = wrong[(values[wrong, larger] == 0) & (domains[smaller].low <= 0)]
            values[lowered, smaller] = domains[smaller].at_most(values[lowered, larger])
        if not domains[larger].fixed:
            wrong = wrong[values[wrong, smaller] > values[wrong, larger]]
            values[wrong, larger] = domains[larger].at_least(values[wrong, smaller])


def find_orders(rows: Rows) -> Iterator[Order]:
    """The largest columns come first, so that lowering one never undoes an earlier repair."""
    means = {j: np.nanmean(rows.values[:, j]) for j in rows.numbers}
    descending = sorted(rows.numbers, key=lambda j: -means[j])
    for larger in descending:
        above = rows.values[:, larger]
        for smaller in descending:
            if smaller == larger or rows.distinct[smaller][-1] <= rows.distinct[larger][0]:
                continue
            below = rows.values[:, smaller]
            exceptions = np.count_nonzero(below > above)
            if exceptions > EXCEPTIONS * len(below):
                continue
            both = rows.present[:, smaller] & rows.present[:, larger]
            tested = np.count_nonzero(both)
            if exceptions > EXCEPTIONS * tested or not rows.are_evidence(both):
                continue
            by_chance = np.count_nonzero(below[both] > np.roll(above[both], tested // 2))
            evident = by_chance >= max(BY_CHANCE + 3 * exceptions, EVIDENT * tested)
            # Rare events are often never seen together by luck, and an order would forbid them.
            flagged = rows.columns[smaller].binary or rows.columns[larger].binary
            if evident or (EXCEPTIONS * tested >= 0.5 and not flagged):
                yield Order((smaller, larger), evident=bool(evident))
