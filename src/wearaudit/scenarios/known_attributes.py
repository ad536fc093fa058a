"""`known-attributes`: the attacker knows the target's attributes, alone or with data from another time."""

from dataclasses import replace

import numpy as np

from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.data.results import Attempt, Attributes
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.linkage import KNOWLEDGE, linked_runs
from wearaudit.scenarios.pairing import Attacker, Owners, attribute_facts, shared_attributes

SMALL_GROUP = 5


def measure(case: Case, ledger: Ledger) -> None:
    name, owners = "known-attributes", Owners.of(case.released.ids, case.owners)
    attempts = []
    for attacker, alike in look_alikes(case).items():
        hits = owners.hits(alike.record, alike.hits())
        attempts.append(
            Attempt(attack="attributes", attacker=attacker, known="attributes", **owners.estimate(hits))
        )
        ledger.expose(name, owners.people, hits)
    if not attempts:
        return
    narrowed = [
        run.attempt(known, hits)
        for run in linked_runs(case, ledger)
        if run.alike
        for known, hits in run.hits(narrowed=True)
    ]
    narrowed.sort(key=lambda attempt: KNOWLEDGE.index(attempt.known))
    attempts += [replace(attempt, known=f"attributes and {attempt.known}") for attempt in narrowed]
    ledger.conclude(name, attempts, "")


def look_alikes(case: Case) -> dict[Attacker, LookAlikes]:
    """For each attacker, the records that fit each target's attributes, among all that the release has."""
    records = case.released.ids
    owners = Owners.of(records, case.owners)
    owned = np.flatnonzero(owners.person >= 0)
    found = {}
    for whole in case.pairings:
        for attacker, side in whole.known.items():
            shared = shared_attributes(side.attributes, whole.release.attributes)
            if shared is not None and attacker not in found:
                released = attribute_facts(whole.release.attributes, records, shared)
                known = attribute_facts(shared, owners.people, shared)[owners.person[owned]]
                found[attacker] = LookAlikes(released, known, owned, cap=1)
    return found


def group_sizes(case: Case) -> Attributes | None:
    """How many people of a study its attributes make unique, or put in a small group."""
    if not (alike := look_alikes(case).get(None)):
        return None
    assert case.original.attributes is not None
    names = case.original.attributes.drop("person", *case.options.sensitive, strict=False).columns
    sizes = alike.sizes[alike.group]
    return Attributes(tuple(names), int(np.sum(sizes == 1)), int(np.sum(sizes < SMALL_GROUP)))
