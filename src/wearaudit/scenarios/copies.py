"""`copies`: a record that is said to be a blend, or no one's, follows one real person. One is too many."""

from wearaudit.data.errors import NotApplicableError
from wearaudit.data.results import Attempt, Outcome, Scenario
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger


def measure(case: Case, ledger: Ledger) -> None:
    assert case.release is not None
    if case.release.records == "real":
        raise NotApplicableError("the records are said to be people's own")
    people = len(case.original.ids)
    copied = len(set(case.copies.values()))
    # Everyone is tested, so this is a count and has no interval.
    share = copied / people
    attempt = Attempt(
        attack="copies",
        known="all",
        people=people,
        targets=people,
        chance=0.0,
        rate=share,
        low=share,
        high=share,
    )
    outcome: Outcome = "exceeds" if copied else "below"
    ledger.scenarios["copies"] = Scenario(**vars(attempt), outcome=outcome, attempts=(attempt,))
