"""Columns tied by a linear equation: a total and its parts, parts of a fixed total, one amount in two units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.rules.base import Rows, Rule, few_exceptions, listed
from wearaudit.rules.dependence import Equation, propose_equations
from wearaudit.rules.grids import Domain

TIGHT = 0.05  # rounding may excuse a miss of at most this share of the result's standard deviation
NEARLY_WHOLE = 0.02  # a weight this close to a whole number, relatively, is first tried as that number


@dataclass(frozen=True)
class Sum(Rule):
    """The `columns`, each times its weight, add up to `constant`. The first has the weight 1.

    A repair leaves alone the columns that an earlier sum has `settled`.
    """

    weights: tuple[float, ...]
    constant: float
    tolerance: float
    settled: frozenset[int] = frozenset()

    def describe(self, names: Sequence[str]) -> str:
        result, *terms = self.columns
        if set(self.weights) == {1}:
            return f"{listed(names, self.columns)} add up to a fixed total"
        if set(self.weights[1:]) == {-1} and not self.constant:
            return (
                f"{names[result]} is {'the sum of' if len(terms) > 1 else 'equal to'} {listed(names, terms)}"
            )
        return f"{names[result]} is worked out from {listed(names, terms)}"

    def broken(self, rows: Rows) -> Bools:
        return np.abs(self.excess(rows.values)) > self.tolerance

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        """Every member gives way in proportion to its variance; then each in turn takes what is left."""
        values = rows.values
        excess = self.excess(values)
        wrong = np.flatnonzero(np.abs(excess) > 1e-9)
        members = [(j, w) for j, w in zip(self.columns, self.weights, strict=True) if not domains[j].fixed]
        members = [(j, weight) for j, weight in members if j not in self.settled] or members
        if not len(wrong) or not members:
            return
        excess = excess[wrong]
        # A zero says that nothing happened, which a small correction must not change.
        give = np.array(
            [np.where(values[wrong, j] == 0, 0, w * w * np.nanvar(values[:, j])) for j, w in members]
        )
        moves = excess * give / np.maximum(give.sum(axis=0), 1e-300)
        for (j, weight), move in zip(members, moves, strict=True):
            values[wrong, j] = domains[j].nearest(values[wrong, j] - move / weight)
        for j, weight in members:
            values[wrong, j] = domains[j].nearest(values[wrong, j] - self.excess(values[wrong]) / weight)
            wrong = wrong[np.abs(self.excess(values[wrong])) > self.tolerance]

    def excess(self, values: Floats) -> Floats:
        return values[:, self.columns] @ np.array(self.weights) - self.constant


def find_sums(rows: Rows) -> Iterator[Sum]:
    solved: set[int] = set()
    settled: frozenset[int] = frozenset()
    for equation in propose_equations(rows.values, rows.numbers, solved):
        whole = np.rint(equation.weights)
        rounded = np.where(
            np.abs(equation.weights - whole) < NEARLY_WHOLE * np.abs(whole), whole, equation.weights
        )
        if rule := _tested(rows, equation, rounded) or _tested(rows, equation, equation.weights):
            solved.add(equation.result)
            yield replace(rule, settled=settled)
            settled |= set(rule.columns)


def _tested(rows: Rows, equation: Equation, weights: Floats) -> Sum | None:
    columns = (equation.result, *equation.terms)
    signed = np.append(1, -weights)
    totals = rows.values[:, columns] @ signed
    tested = ~np.isnan(totals)
    if not rows.are_evidence(tested):
        return None
    totals = totals[tested]
    spread = rows.values[tested, equation.result].std()
    rounding = float(np.abs(signed) @ [rows.rounding(j) for j in columns])
    middle = float(np.median(totals))
    for tolerance in (1e-6 * spread, min(rounding, TIGHT * spread)):
        for constant in (0.0, round(middle, rows.columns[equation.result].decimals), middle):
            if few_exceptions(np.count_nonzero(np.abs(totals - constant) > tolerance), len(totals)):
                # New values are rounded, even where the old ones were not.
                exact = not any(rows.columns[j].decimals for j in columns) and (signed % 1 == 0).all()
                allowed = tolerance if exact else max(tolerance, rows.rounding(equation.result) * 1.001)
                return Sum(columns, tuple(signed.tolist()), constant, float(allowed))
    return None
