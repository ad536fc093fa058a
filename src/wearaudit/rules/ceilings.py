"""Parts that add up to no more than a whole, as a day's minutes of each intensity do to the minutes in a day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.rules.base import EXCEPTIONS, Rows, Rule, few_exceptions, listed
from wearaudit.rules.grids import Domain
from wearaudit.rules.orders import Order

WHOLES = (24, 100, 1_440, 86_400)  # a day in hours, minutes and seconds, and a percentage
OFTEN_FULL = 0.1  # the share of rows in which the parts make up the whole, for that to be no accident
NEARLY_FULL = 0.9  # or else the parts' correlation with the whole
SMALLEST_PART = 0.002  # of the whole, on average: a smaller column fits into any gap


@dataclass(frozen=True)
class Ceiling(Rule):
    """`parts` add up to at most the column `whole`, or else to `constant`; in the share `full`, to just that."""

    parts: tuple[int, ...]
    whole: int | None
    constant: float
    tolerance: float
    full: float

    def describe(self, names: Sequence[str]) -> str:
        whole = "a fixed total" if self.whole is None else names[self.whole]
        if len(self.parts) == 1:
            return f"{names[self.parts[0]]} is often equal to {whole}"
        return f"{listed(names, self.parts)} add up to at most {whole}"

    def broken(self, rows: Rows) -> Bools:
        return self._room(rows.values) < -self.tolerance

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        values = rows.values
        room = self._room(values)
        tested = np.flatnonzero(~np.isnan(room))
        fullest = tested[np.argsort(room[tested])[: round(self.full * len(tested))]]
        changed = np.union1d(fullest, np.flatnonzero(room < 0))
        for part in self.parts:
            changed = changed[np.abs(room[changed]) > 1e-9]
            if not domains[part].fixed:
                before = values[changed, part]
                values[changed, part] = domains[part].at_most(before + room[changed])
                room[changed] -= values[changed, part] - before
            changed = changed[room[changed] < 0]

    def _room(self, values: Floats) -> Floats:
        whole = self.constant if self.whole is None else values[:, self.whole]
        return whole - values[:, self.parts].sum(axis=1)


def find_ceilings(rows: Rows, orders: Sequence[Order]) -> Iterator[Ceiling]:
    means = {j: float(np.nanmean(rows.values[:, j])) for j in rows.numbers if rows.distinct[j][0] >= 0}
    amounts = sorted((j for j in means if not rows.columns[j].binary), key=lambda j: -means[j])
    for constant in WHOLES:
        fitting = [j for j in amounts if SMALLEST_PART * constant < means[j] < constant]
        taken: set[int] = set()
        for first in (j for j in fitting if rows.distinct[j][-1] >= constant / 2):
            others = [j for j in fitting if means[j] < means[first]]
            rule = None if first in taken else _filled(rows, [first, *others], None, constant)
            if rule and len(rule.parts) > 1:
                taken.update(rule.parts)
                yield rule
    below: dict[int, set[int]] = {}
    for order in orders:
        below.setdefault(order.columns[1], set()).add(order.columns[0])
    for whole in amounts:
        fitting = [
            j for j in amounts if j in below.get(whole, ()) and means[j] > SMALLEST_PART * means[whole]
        ]
        if sum(means[j] for j in fitting) > means[whole] / 2 and (rule := _filled(rows, fitting, whole, 0)):
            yield rule


def _filled(rows: Rows, candidates: list[int], whole: int | None, constant: float) -> Ceiling | None:
    """Add each candidate that still fits and is nearly always there, and see whether they fill the whole."""
    limit = np.full(len(rows.values), float(constant)) if whole is None else rows.values[:, whole]
    total, parts, tolerance = np.zeros(len(limit)), list[int](), 1e-9
    for part in candidates:
        more = total + rows.values[:, part]
        rounding = rows.rounding(part) if rows.columns[part].decimals else 0
        exceptions = np.count_nonzero(more > limit + tolerance + rounding)
        if exceptions > EXCEPTIONS * len(limit):
            continue
        tested = np.count_nonzero(~np.isnan(more + limit))
        if parts and tested < 0.9 * np.count_nonzero(~np.isnan(total + limit)):
            continue
        if few_exceptions(exceptions, tested):
            total, tolerance = more, tolerance + rounding
            parts.append(part)
    telling = (total > 0) & (limit > 0)
    if len(parts) > 1:
        telling &= total > rows.values[:, parts[0]]
    if not parts or not rows.are_evidence(telling):
        return None
    full = np.abs(limit - total) <= tolerance
    often_full = full[telling].mean() >= OFTEN_FULL
    if not often_full and not (len(parts) > 1 and _follows(total[telling], limit[telling])):
        return None
    share = float(full.sum() / np.count_nonzero(~np.isnan(total + limit))) if often_full else 0.0
    columns = (*parts,) if whole is None else (*parts, whole)
    return Ceiling(columns, tuple(parts), whole, constant, tolerance, share)


def _follows(total: Floats, limit: Floats) -> bool:
    if not total.std() or not limit.std() or total.mean() < NEARLY_FULL * limit.mean():
        return False
    return bool(np.corrcoef(total, limit)[0, 1] >= NEARLY_FULL)
