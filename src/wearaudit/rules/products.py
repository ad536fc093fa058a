"""A column that is a product or ratio of others, such as sleep efficiency, pace or body mass index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.rules.base import Rows, Rule, few_exceptions, listed
from wearaudit.rules.dependence import propose_equations
from wearaudit.rules.grids import Domain

MOSTLY_POSITIVE = 0.5
TIGHT = 0.25  # rounding may excuse a typical miss of at most this share of the result's standard deviation


@dataclass(frozen=True)
class Product(Rule):
    """The first of the `columns` is `factor` times the others, each to its power. Each has its `rounding`."""

    powers: tuple[float, ...]
    factor: float
    rounding: tuple[float, ...]

    def describe(self, names: Sequence[str]) -> str:
        kind = "ratio" if min(self.powers) < 0 else "product"
        return f"{names[self.columns[0]]} is a {kind} of {listed(names, self.columns[1:])}"

    def broken(self, rows: Rows) -> Bools:
        return np.abs(self.expected(rows.values) - rows.values[:, self.columns[0]]) > self.tolerance(
            rows.values
        )

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        """The result is worked out afresh. Where it would leave its range, the first term gives way."""
        values = rows.values
        result, term = self.columns[:2]
        tested = ~np.isnan(self.expected(values) + values[:, result])
        if not domains[result].fixed:
            values[tested, result] = domains[result].nearest(self.expected(values)[tested])
        wrong = self.broken(rows) & (values[:, result] > 0)
        if not domains[term].fixed:
            change = (values[wrong, result] / self.expected(values)[wrong]) ** (1 / self.powers[0])
            values[wrong, term] = domains[term].nearest(values[wrong, term] * change)

    def expected(self, values: Floats) -> Floats:
        return self.factor * np.prod(self._terms(values) ** np.array(self.powers), axis=1)

    def tolerance(self, values: Floats) -> Floats:
        relative = (np.abs(self.powers) * np.array(self.rounding[1:]) / self._terms(values)).sum(axis=1)
        return 1.001 * self.rounding[0] + relative * self.expected(values)

    def _terms(self, values: Floats) -> Floats:
        terms = values[:, self.columns[1:]]
        return np.where(terms > 0, terms, np.nan)


def find_products(rows: Rows, taken: set[int]) -> Iterator[Product]:
    """`taken` are the columns that another rule already works out."""
    positive = rows.values > 0
    candidates = [
        j
        for j in rows.numbers
        if j not in taken
        and not rows.columns[j].binary
        and rows.distinct[j][0] >= 0
        and positive[:, j].sum() > MOSTLY_POSITIVE * rows.present[:, j].sum()
    ]
    if len(candidates) < 3:
        return
    logs = np.log(np.where(positive, rows.values, np.nan))
    solved: set[int] = set()
    for equation in propose_equations(logs, candidates, solved):
        powers = dict(zip(equation.terms, np.rint(equation.weights).tolist(), strict=True))
        powers = {j: power for j, power in powers.items() if power} | {equation.result: -1.0}
        if 3 <= len(powers) <= 4 and (rule := _tested(rows, logs, powers)):
            solved.add(equation.result)
            yield rule


def _tested(rows: Rows, logs: Floats, powers: dict[int, float]) -> Product | None:
    """The product of the columns to these powers may be constant. Its result is the most coarsely rounded."""
    simple = [j for j, power in powers.items() if abs(power) == 1]
    result = max(simple, key=lambda j: rows.rounding(j) / np.nanmean(rows.values[:, j]))
    terms = sorted((j for j in powers if j != result), key=lambda j: powers[j] / powers[result])
    exponents = np.array([-powers[j] / powers[result] for j in terms])
    left = logs[:, result] - logs[:, terms] @ exponents
    tested = ~np.isnan(left)
    if not rows.are_evidence(tested):
        return None
    factor = float(np.exp(np.median(left[tested])))
    rounding = tuple(rows.rounding(j) for j in (result, *terms))
    for tried in (float(f"{factor:.2g}"), factor):
        rule = Product((result, *terms), tuple(exponents.tolist()), tried, rounding)
        tight = np.median(rule.tolerance(rows.values)[tested]) < TIGHT * rows.values[tested, result].std()
        if tight and few_exceptions(np.count_nonzero(rule.broken(rows)), int(tested.sum())):
            return rule
    return None
