"""The one evaluator, behind `audit`, `verify` and `protect`."""

from wearaudit.data.results import Skipped
from wearaudit.parallel import Progress, step
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.disclosures import disclosures
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.registry import SCENARIOS

NO_OWNERS = "the records are said to belong to no one, which membership and copies test"


def evaluate(case: Case, progress: Progress | None = None) -> Ledger:
    """Every chosen scenario that the case allows, and for each other one the reason why not."""
    ledger = Ledger(case.original.ids, case.options, progress)
    has_owners = case.release is None or bool(case.owners)
    has_attributes = case.original.attributes is not None or bool(case.options.sensitive)
    for name, story in SCENARIOS.items():
        if story.needs == "release" and case.release is None:
            continue
        if "attributes" in name and not has_attributes:
            continue
        if name not in case.options.scenarios:
            ledger.skipped.append(Skipped(name, "not chosen", "left out by --scenario"))
        elif story.needs == "owners" and not has_owners:
            ledger.skipped.append(Skipped(name, "not applicable", NO_OWNERS))
        else:
            with step(f"Trying {name}", progress), ledger.trying([name]):
                story.measure(case, ledger)
    if has_owners:
        ledger.disclosures += disclosures(case, ledger)
    return ledger
