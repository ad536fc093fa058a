"""The scenarios, by name, in the order in which they are reported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from wearaudit.scenarios import (
    attributes,
    copies,
    everyone,
    inference,
    known_attributes,
    known_days,
    maybe_absent,
    membership,
    other_days,
    took_part,
)
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger


@dataclass(frozen=True)
class Story:
    """`measure` writes into the ledger. It `needs` records that have owners, or a release other than the study."""

    measure: Callable[[Case, Ledger], None]
    needs: Literal["owners", "release"]
    verdict: bool = True


SCENARIOS = {
    "other-days": Story(other_days.measure, "owners"),
    "everyone": Story(everyone.measure, "owners"),
    "known-days": Story(known_days.measure, "owners"),
    "took-part": Story(took_part.measure, "owners"),
    "known-attributes": Story(known_attributes.measure, "owners"),
    "maybe-absent": Story(maybe_absent.measure, "owners", verdict=False),
    "attributes": Story(attributes.measure, "owners", verdict=False),
    "membership": Story(membership.measure, "release"),
    "copies": Story(copies.measure, "release"),
    "inference": Story(inference.measure, "release", verdict=False),
}
AUDIT_SCENARIOS = tuple(name for name, story in SCENARIOS.items() if story.needs == "owners")
WITH_VERDICT = tuple(name for name, story in SCENARIOS.items() if story.verdict)
