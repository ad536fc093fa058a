"""How often the record that an attacker picks shows the target's sensitive value, also when it is not theirs."""

from collections.abc import Iterator

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.results import Disclosure
from wearaudit.risk.estimates import estimate
from wearaudit.risk.linking import ALL
from wearaudit.risk.ranks import picks
from wearaudit.samples.attributes import Label
from wearaudit.scenarios import known_attributes, known_days, took_part
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.secrets import find_secret


def disclosures(case: Case, ledger: Ledger) -> Iterator[Disclosure]:
    """For each sensitive column and scenario, the attack whose match most often has the target's value."""
    for column in case.options.sensitive:
        if secret := find_secret(case.released, column):
            found: dict[str, Disclosure] = {}
            for scenario, known, chances in _matches(case, ledger, secret.usual):
                for row in disclosure(secret.usual, scenario, known, *chances):
                    found[scenario] = max(found.get(scenario, row), row, key=lambda row: row.rate)
            yield from found.values()


def disclosure(
    label: Label, scenario: str, known: str, right: Floats, learnt: Floats
) -> Iterator[Disclosure]:
    """`right` is each labelled target's share of right matches, and `learnt` of matches with their value."""
    if (measured := ~np.isnan(learnt)).any():
        shares = np.bincount(label.classes) / len(label.classes)
        rate = estimate(learnt, len(label.ids), float(shares.max()))
        look_alikes = float(np.mean((learnt - right)[measured]))
        yield Disclosure(
            column=label.column, scenario=scenario, known=known, by_look_alikes=look_alikes, **rate
        )


def among_top(totals: Floats, owners: Ints, values: Ints) -> tuple[Floats, Floats]:
    """Picking among each target's top-scored candidates: the chance of the right record, and of the right value."""
    picked = picks(totals).tocoo()
    right, alike = (
        np.bincount(picked.row, picked.data * same, len(owners))
        for same in (picked.col == owners[picked.row], values[picked.col] == values[owners[picked.row]])
    )
    return right.astype(float), np.where(values[owners] >= 0, alike, np.nan)


def _matches(case: Case, ledger: Ledger, label: Label) -> Iterator[tuple[str, str, tuple[Floats, Floats]]]:
    ran = ledger.scenarios
    for run in ledger.runs or ():
        if "other-days" in ran and ALL in run.fit.amounts:
            yield "other-days", "all", among_top(run.linked.totals, run.linked.targets, label.of(run.records))
    for whole in case.main_pairings:
        classes = label.of(whole.track.ids)
        if "known-days" in ran and whole.track.kind == "days":
            yield "known-days", known_days.MOST, known_days.learn(whole, classes, case.options.seed)
        if "took-part" in ran:
            for _, known, alike in took_part.look_alikes(whole):
                yield "took-part", known, (alike.hits(), alike.sharing(classes))
    if "known-attributes" in ran:
        for alike in known_attributes.look_alikes(case).values():
            yield "known-attributes", "attributes", (alike.hits(), alike.sharing(label.of(case.released.ids)))
