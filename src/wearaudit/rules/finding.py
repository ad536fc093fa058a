"""Finding all of a table's rules, and making another table keep them."""

from collections.abc import Sequence

import numpy as np

from wearaudit.rules.base import FEWEST_ROWS, Rows, Rule
from wearaudit.rules.ceilings import find_ceilings
from wearaudit.rules.dates import find_from_dates
from wearaudit.rules.grids import Domain
from wearaudit.rules.implications import find_implications
from wearaudit.rules.lookups import find_lookups
from wearaudit.rules.orders import find_orders
from wearaudit.rules.products import find_products
from wearaudit.rules.sums import find_sums

MOST_ROWS = 30_000  # among which the allowed exceptions are 90 rows, so that more would settle little


def find_rules(rows: Rows) -> list[Rule]:
    """The rules that nearly every row keeps, on the evidence of several people, in the order of their repair."""
    if len(rows.values) < FEWEST_ROWS:
        return []
    rows = _sample(rows)
    from_dates = list(find_from_dates(rows))
    decided = {rule.columns[0] for rule in from_dates}
    lookups = [rule for rule in find_lookups(rows) if rule.columns[0] not in decided]
    sums = list(find_sums(rows))
    products = list(find_products(rows, {rule.columns[0] for rule in sums if len(rule.columns) == 2}))
    orders = list(find_orders(rows))
    ceilings = [
        ceiling
        for ceiling in find_ceilings(rows, orders)
        if not any(set(rule.columns) <= set(ceiling.columns) for rule in sums)
    ]
    # What is said of a looked-up column follows from what is said of its source.
    decided |= {rule.columns[0] for rule in lookups}
    pairs = [set(rule.columns) for rule in lookups]
    implications = [rule for rule in find_implications(rows) if set(rule.columns) not in pairs]
    orders = [rule for rule in orders if not decided & set(rule.columns)]
    return [*from_dates, *implications, *orders, *ceilings, *sums, *products, *lookups]


def restore(rows: Rows, rules: Sequence[Rule], domains: Sequence[Domain]) -> None:
    """Repair the rows in place, rule by rule. A later repair can undo an earlier one, so check afterwards."""
    for rule in rules:
        rule.repair(rows, domains)


def _sample(rows: Rows) -> Rows:
    """Whole records, evenly spaced, with each column's values side by side in memory."""
    every = min(len(rows.values) // MOST_ROWS, int(rows.record[-1]) // 100) + 1
    kept = rows.record % every == 0
    return Rows(rows.record[kept], rows.day[kept], np.asfortranarray(rows.values[kept], float), rows.columns)
