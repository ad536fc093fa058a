"""One fact about a row that brings another: no steps means no distance, and a rest day has no workout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.rules.base import EXCEPTIONS, Rows, Rule, alike, listed
from wearaudit.rules.grids import Domain

BY_CHANCE = 10  # rows that would break it if the two facts were unrelated: luck hides as many once in 20,000
AGAINST_CHANCE = 0.1  # the most exceptions, as a share of those
FEWEST_CASES = 10  # rows in which the first fact is true
MOST_LEVELS = 12  # a category's commonest levels, which are tried as facts


@dataclass(frozen=True)
class Fact:
    """That a column has `value`, or is missing if that is None; or the opposite, unless `affirmed`."""

    column: int
    value: float | None
    affirmed: bool = True
    category: bool = False

    def true(self, values: Floats) -> Bools:
        """Where it is so. Of a missing value, nothing is so but that it is missing."""
        column = values[:, self.column]
        if self.value is None:
            return np.isnan(column) == self.affirmed
        return column == self.value if self.affirmed else np.abs(column - self.value) > 0

    def opposite(self) -> Self:
        return type(self)(self.column, self.value, not self.affirmed, self.category)

    def describe(self, names: Sequence[str]) -> str:
        if self.category:
            return f"{names[self.column]} {'has' if self.affirmed else 'lacks'} a certain value"
        return f"{names[self.column]} is {'' if self.affirmed else 'not '}{'missing' if self.value is None else 'zero'}"


@dataclass(frozen=True)
class Implication(Rule):
    """Wherever `given` is true, `then` is not false."""

    given: Fact
    then: Fact

    def describe(self, names: Sequence[str]) -> str:
        return f"where {self.given.describe(names)}, {self.then.describe(names)}"

    def broken(self, rows: Rows) -> Bools:
        return self.given.true(rows.values) & self.then.opposite().true(rows.values)

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        """Only values are changed. Which of them are missing has to be right beforehand."""
        fact = self.given.opposite() if domains[self.then.column].fixed else self.then
        domain = domains[fact.column]
        if fact.value is None or domain.fixed:
            return
        wrong = np.flatnonzero(self.broken(rows))
        if not len(wrong):
            return
        column = rows.values[:, fact.column]
        if fact.affirmed:
            column[wrong] = domain.nearest(np.array([fact.value]))
        elif not fact.category:
            column[wrong] = domain.at_least(np.array([fact.value + domain.step]))
        elif len(others := column[fact.true(rows.values)]):
            column[wrong] = others[np.linspace(0, len(others) - 1, len(wrong)).astype(int)]


@dataclass(frozen=True)
class MissingTogether(Rule):
    """A row has all of the `columns`, or none."""

    def describe(self, names: Sequence[str]) -> str:
        return f"{listed(names, self.columns)} are missing together"

    def broken(self, rows: Rows) -> Bools:
        missing = np.isnan(rows.values[:, self.columns])
        return np.asarray(missing.any(axis=1) & ~missing.all(axis=1))

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        """Which values are missing has to be right beforehand."""


def find_implications(rows: Rows) -> Iterator[Implication | MissingTogether]:
    leaders, group = alike(rows.present)
    facts = []
    for number, leader in enumerate(leaders):
        if 0 < rows.present[:, leader].sum() < len(rows.values):
            facts.append(Fact(leader, None))
            members = np.flatnonzero(group == number).tolist()
            if len(members) > 1 and rows.are_evidence(~rows.present[:, leader], FEWEST_CASES):
                yield MissingTogether(tuple(members))
    facts += _value_facts(rows)
    if not facts:
        return
    facts = [either for fact in facts for either in (fact, fact.opposite())]
    truths = np.array([fact.true(rows.values) for fact in facts])
    for first, second in exclusive_pairs(truths):
        given, never = facts[first], facts[second]
        # Told from the fact that is affirmed, so that a repair sets a zero and does not invent a value.
        if given.value is not None and not given.affirmed and never.affirmed:
            given, never = never, given
        rarer = min(first, second, key=lambda fact: np.count_nonzero(truths[fact]))
        if given.column != never.column and rows.are_evidence(truths[rarer], FEWEST_CASES):
            yield Implication((given.column, never.column), given, never.opposite())


def exclusive_pairs(truths: Bools) -> list[tuple[int, int]]:
    """The pairs of facts that are hardly ever true at once, and not by luck.

    `truths` is facts x rows, with each fact at an even place and its opposite after it.
    """
    weights = truths.astype(np.float32)
    together = weights @ weights.T
    # A fact and its opposite cover the rows in which it can be tested.
    opposite = np.arange(len(truths)) ^ 1
    cases = together + together[:, opposite]
    tested = cases + cases[opposite]
    by_chance = cases * cases.T / np.maximum(tested, 1)
    exclusive = (by_chance >= BY_CHANCE) & (
        together <= np.minimum(EXCEPTIONS * tested, AGAINST_CHANCE * by_chance)
    )
    return [
        (first, second) for first, second in np.argwhere(np.triu(exclusive)).tolist() if first ^ 1 != second
    ]


def _value_facts(rows: Rows) -> Iterator[Fact]:
    for j, column in enumerate(rows.columns):
        values = rows.values[rows.present[:, j], j]
        if len(rows.distinct[j]) < 2:
            continue
        if column.levels:
            counts = np.bincount(values.astype(int))
            tried = 1 if len(rows.distinct[j]) == 2 else MOST_LEVELS
            common = [code for code in np.argsort(-counts)[:tried] if counts[code] >= FEWEST_CASES]
            yield from (Fact(j, float(code), category=True) for code in common)
        elif rows.distinct[j][0] == 0 and np.count_nonzero(values == 0) >= FEWEST_CASES:
            yield Fact(j, 0.0)
