"""A release judged for risk and for utility, as `verify` and `protect` both report it."""

from dataclasses import replace

from wearaudit.attacks.registry import release_attacks
from wearaudit.data.protection import Judgement
from wearaudit.data.release import Release
from wearaudit.data.results import Context, Remark, Skipped
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.parallel import Progress, step
from wearaudit.risk.estimates import overall
from wearaudit.samples.rare_values import rare_values
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.pairing import shared_attributes
from wearaudit.scenarios.registry import SCENARIOS, WITH_VERDICT
from wearaudit.utility import Baseline
from wearaudit.workflows.context import in_context
from wearaudit.workflows.inspect import found_identifiers
from wearaudit.workflows.original import Original, versions


def for_releases(options: Options) -> Options:
    """Every scenario, and every attack that guards a release."""
    return replace(options, attacks=release_attacks(options.outside_attacks), scenarios=tuple(SCENARIOS))


def audit_first(original: Original, progress: Progress | None) -> Ledger:
    """The risk before any protection, as `audit` measures it."""
    return evaluate(Case(original.sampled, original.options), progress)


def analysed(release: Release, baseline: Baseline, progress: Progress | None) -> Utility:
    with step("Checking the analyses", progress):
        return baseline.compare(release.study, release.key)


def judge(
    case: Case,
    original: Original,
    real: Study,
    before: Ledger,
    utility: Utility,
    context: Context | None,
    progress: Progress | None,
) -> Judgement:
    """`real` are the original's `real_values`."""
    release, options = case.release, case.options
    assert release is not None
    ledger = evaluate(case, progress)
    skipped = [*ledger.skipped, *_not_compared(case)]
    rare = rare_values(release.study, real, synthetic=release.records == "synthetic")

    # No measurement can show safety while part of the release went unread, or holds what only a few people have.
    unseen = [
        Remark(note.kind, f"In the release: {note.text}", True) for note in release.study.notes if note.lost
    ]
    unmeasured = any(s.status == "not measured" and s.scenario in WITH_VERDICT for s in skipped)
    rare_text = any(found.kind == "category" for found in rare)
    complete = not (unseen or unmeasured or rare_text or release.study.identifiers)
    return Judgement(
        data=original.data,
        verdict=overall(ledger.scenarios.values(), options.max_risk, original.data.people, complete=complete),
        records=len(release.study.people),
        records_are=release.records,
        before=before.scenarios,
        scenarios=ledger.scenarios,
        skipped=tuple(dict.fromkeys(skipped)),
        disclosures_before=tuple(before.disclosures),
        disclosures=tuple(ledger.disclosures),
        rare_values=rare,
        utility=utility,
        context=context and in_context(context, ledger.scenarios),
        identifiers=original.identifiers,
        identifiers_released=found_identifiers(release.study),
        notes=(*original.remarks, *unseen),
        seed=options.seed,
        versions=versions(),
    )


def _not_compared(case: Case) -> list[Skipped]:
    """The release's columns that no attack could set beside anything in the original."""
    released = case.released
    held = [name for track in released.tracks for name in track.columns]
    if released.attributes is not None:
        held += released.attributes.columns[1:]
    compared = set(case.options.sensitive)
    for whole in case.pairings:
        compared.update(whole.track.columns)
        for side in whole.known.values():
            if (shared := shared_attributes(side.attributes, whole.release.attributes)) is not None:
                compared.update(shared.columns)
    if not (others := [name for name in dict.fromkeys(held) if name not in compared]):
        return []
    reason = "the original has no column of that name and type to compare with"
    return [Skipped("membership", "not measured", reason, ", ".join(others))]
