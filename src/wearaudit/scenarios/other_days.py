"""`other-days`: the attacker holds the target's records from another time."""

from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.linkage import KNOWLEDGE, NOT_SPLIT, linked_runs


def measure(case: Case, ledger: Ledger) -> None:
    attempts = []
    for run in linked_runs(case, ledger):
        for known, hits in run.hits():
            attempts.append(run.attempt(known, hits))
            ledger.expose(
                f"other-days: {known}", run.owners.people, run.owners.hits(run.linked.targets, hits)
            )
    attempts.sort(key=lambda attempt: KNOWLEDGE.index(attempt.known))
    ledger.conclude("other-days", attempts, NOT_SPLIT)
