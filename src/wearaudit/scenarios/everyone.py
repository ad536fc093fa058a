"""`everyone`: the attacker holds a second release of the same people, and may match them one by one or all at once."""

from wearaudit.risk.estimates import MATCHED
from wearaudit.risk.linking import ALL
from wearaudit.risk.ranks import match_one_to_one
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.linkage import NOT_SPLIT, linked_runs


def measure(case: Case, ledger: Ledger) -> None:
    attempts = []
    for run in linked_runs(case, ledger):
        if ALL in run.fit.amounts:
            linked = run.linked
            matched = match_one_to_one(linked.totals, linked.targets, case.options.seed)
            attempts += [run.attempt("all", linked.hits(ALL)), run.attempt(MATCHED, matched)]
    ledger.conclude("everyone", attempts, NOT_SPLIT)
