"""`took-part`: the attacker knows when the target took part, for how long and with what, as study staff do."""

from collections.abc import Iterator

from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.attacks.took_part import descriptions
from wearaudit.data.results import Attempt
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.pairing import Attacker, Pairing


def measure(case: Case, ledger: Ledger) -> None:
    attempts = []
    for whole in case.main_pairings:
        for attacker, known, alike in look_alikes(whole):
            hits = whole.owners.hits(alike.record, alike.hits())
            rate = whole.owners.estimate(hits)
            resolution = whole.track.resolution
            attempts.append(
                Attempt(attack="calendar", attacker=attacker, known=known, resolution=resolution, **rate)
            )
            ledger.expose("took-part", whole.owners.people, hits)
    ledger.conclude("took-part", attempts, "fewer than two people have days or recordings")


def look_alikes(whole: Pairing) -> Iterator[tuple[Attacker, str, LookAlikes]]:
    """For each attacker and kind of knowledge, the records that fit each target."""
    released = descriptions(whole.track)
    for attacker, side in whole.known.items():
        held = released if side.track.samples is whole.track.samples else descriptions(side.track)
        for known, facts in released.items():
            yield attacker, known, whole.look_alikes(attacker, facts, held[known])
