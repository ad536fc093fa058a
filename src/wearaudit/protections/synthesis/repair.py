"""Making every row of a drawn table keep all of the rules at once."""

from collections.abc import Sequence

import numpy as np

from wearaudit.data.arrays import Bools
from wearaudit.rules import Rows, Rule, restore
from wearaudit.rules.base import few_exceptions
from wearaudit.rules.grids import Domain

PASSES = 3
MOST_REPLACED = (
    0.05  # of the rows: a rule that would take more cannot be kept within the limits for rare values
)


def made_to_keep(rows: Rows, rules: Sequence[Rule], domains: Sequence[Domain]) -> list[Rule]:
    """Repair the rows in place, and return the rules that they then keep."""
    for _ in range(PASSES):
        broken = [rule for rule in rules if rule.broken(rows).any()]
        if not broken:
            return list(rules)
        restore(rows, broken, domains)
    stubborn = np.zeros(len(rows.values), bool)
    for rule in rules:
        if (wrong := rule.broken(rows)).mean() <= MOST_REPLACED:
            stubborn |= wrong
    _replace(rows, stubborn, [j for j, domain in enumerate(domains) if not domain.fixed])
    return [rule for rule in rules if few_exceptions(np.count_nonzero(rule.broken(rows)), len(rows.values))]


def _replace(rows: Rows, stubborn: Bools, columns: list[int]) -> None:
    """Where rules pull against each other, a row takes the values of a sound row nearby, in its record if it can."""
    sound, wrong = np.flatnonzero(~stubborn), np.flatnonzero(stubborn)
    if not len(sound) or not len(wrong):
        return
    after = np.searchsorted(sound, wrong)
    earlier, later = sound[np.maximum(after - 1, 0)], sound[np.minimum(after, len(sound) - 1)]
    donors = np.where(rows.record[earlier] == rows.record[wrong], earlier, later)
    rows.values[wrong[:, None], columns] = rows.values[donors[:, None], columns]
