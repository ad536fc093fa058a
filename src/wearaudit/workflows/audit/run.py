"""An audit: the study is its own release. To the evaluator's figures it adds what gives people away."""

import polars as pl

from wearaudit.data.results import Context, Results, Sessions, Settings
from wearaudit.parallel import Progress
from wearaudit.risk.estimates import overall
from wearaudit.samples.dividing import divide
from wearaudit.samples.sessions import sessions_compared
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.evaluator import evaluate
from wearaudit.scenarios.known_attributes import group_sizes
from wearaudit.scenarios.linkage import Run
from wearaudit.scenarios.registry import WITH_VERDICT
from wearaudit.workflows.audit.curves import curves, spread
from wearaudit.workflows.audit.leaks import find_leaks
from wearaudit.workflows.audit.population import population_risk
from wearaudit.workflows.context import in_context
from wearaudit.workflows.original import Original, versions


def run_audit(
    original: Original, context: Context | None, progress: Progress | None, *, drop_zeros: bool, min_days: int
) -> tuple[Results, pl.DataFrame]:
    """The results, which may be shared, and each person's risk, which may not."""
    options = original.options
    case = Case(original.sampled, options)
    ledger = evaluate(case, progress)
    runs = ledger.runs or []
    linked = runs if "other-days" in ledger.scenarios else []
    leaks = [leak for whole in case.main_pairings if linked for leak in find_leaks(whole.track, ledger)]

    # No measurement can show safety while part of the data went unread, or names somebody.
    unseen = any(remark.lost for remark in original.remarks)
    complete = ledger.complete(WITH_VERDICT) and not original.identifiers and not unseen
    results = Results(
        data=original.data,
        verdict=overall(ledger.scenarios.values(), options.max_risk, original.data.people, complete=complete),
        scenarios=ledger.scenarios,
        skipped=tuple(dict.fromkeys(ledger.skipped)),
        linkage=ledger.scenarios["other-days"].attempts if linked else (),
        leaks=tuple(sorted(leaks, key=lambda leak: -leak.rate)),
        curves=tuple(curves(linked)),
        spread=spread(linked),
        sessions=_sessions(case, runs),
        identifiers=original.identifiers,
        attributes=group_sizes(case),
        disclosures=tuple(ledger.disclosures),
        population=population_risk(linked, options.population, options.seed) if options.population else None,
        context=context and in_context(context, ledger.scenarios),
        notes=original.remarks,
        settings=Settings(
            options.seed, options.attacks, options.splits, drop_zeros, min_days, options.sensitive
        ),
        versions=versions(),
    )
    return results, ledger.per_person()


def _sessions(case: Case, runs: list[Run]) -> Sessions | None:
    options = case.options
    compared = {run.fit.resolution for run in runs if run.fit.split == "days"}
    for track in case.original.tracks:
        if track.signals and track.resolution in compared:
            return sessions_compared(track, divide(track, "days", options.seed, sessions=options.sessions)[0])
    return None
