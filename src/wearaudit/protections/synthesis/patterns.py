"""Which values each row has, and on which days the device lay idle. These are drawn before any value."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Ints
from wearaudit.rules import Rows, Rule
from wearaudit.rules.base import alike
from wearaudit.rules.implications import Implication

MOST_ZEROS = (
    0.7  # of a column's values, if they are to mark a kind of day: rarer events are left to the ranks
)
SAME_DAYS = 0.85  # two marks that share this much of their rows are one


@dataclass(frozen=True)
class Patterns:
    """The study's `marks` (marks x rows). Column j is present where mark `of_column[j]` is; always, if that is -1."""

    marks: Bools
    of_column: Ints
    testable: Bools  # like the marks: a zero can only be seen where its column is present

    def present(self, marks: Bools) -> Bools:
        """Columns x rows."""
        return np.vstack([marks, np.ones(marks.shape[1], bool)])[self.of_column]


def find_patterns(rows: Rows, rules: Sequence[Rule], fewest: int) -> Patterns:
    """A mark for each set of columns that are missing together in enough people, the commonest first; then zeros.

    A zero is a mark if it brings other zeros with it.
    """

    def common(mark: Bools) -> bool:
        return all(len(np.unique(rows.record[side])) >= fewest for side in (mark, ~mark))

    leaders, group = alike(rows.present)
    marks: list[Bools] = []
    of_column = np.full(len(rows.columns), -1)
    for number in np.argsort([-rows.present[:, leader].sum() for leader in leaders], kind="stable"):
        if common(mark := rows.present[:, leaders[number]]):
            of_column[group == number] = len(marks)
            marks.append(mark)
    testable = [np.ones(len(rows.record), bool)] * len(marks)
    zeros = Counter(
        rule.given.column
        for rule in rules
        if isinstance(rule, Implication)
        and all(
            fact.value == 0 and fact.affirmed and not rows.columns[fact.column].discrete
            for fact in (rule.given, rule.then)
        )
    )
    for column, _ in zeros.most_common():
        mark = rows.values[:, column] == 0
        sides = [side for other in marks for side in (other, ~other)]
        is_new = all((mark & side).sum() < SAME_DAYS * (mark | side).sum() for side in sides)
        if is_new and common(mark) and mark.sum() < MOST_ZEROS * rows.present[:, column].sum():
            marks.append(mark)
            testable.append(rows.present[:, column])
    shape = len(marks), len(rows.record)
    return Patterns(np.array(marks, bool).reshape(shape), of_column, np.array(testable, bool).reshape(shape))
