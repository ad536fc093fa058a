"""From a study and a plan to a release in a draft folder, judged from its files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from wearaudit.data.outline import outline
from wearaudit.data.protection import Fate, Judgement, ProtectionResults, Trial
from wearaudit.data.release import Release
from wearaudit.data.results import Remark
from wearaudit.data.study import Study
from wearaudit.data.utility import LostColumn, Utility
from wearaudit.formats.writing import scratch
from wearaudit.parallel import Progress, step
from wearaudit.risk.estimates import overall
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.options import Options
from wearaudit.workflows.judging import analysed, audit_first, for_releases, judge
from wearaudit.workflows.original import Original, versions
from wearaudit.workflows.protect.offers import keeps_findings, offers
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.preparing import Prepared
from wearaudit.workflows.protect.publishing import publish
from wearaudit.workflows.protect.search import Choice, make_choice
from wearaudit.workflows.protect.trials import Recipe, as_attackers_find, as_trial


@dataclass(frozen=True)
class Protected:
    """The results, and the tables that were released."""

    results: ProtectionResults
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)


def run_protection(
    prepared: Prepared, plan: Plan, draft: Path | None, progress: Progress | None
) -> Protected:
    """Fill the `draft` folder. Without one, the search alone."""
    before = audit_first(prepared.audited, progress)
    for maker in prepared.table_makers:
        maker.note_exposure(before.per_person())
    options = for_releases(prepared.original.options)
    choice = make_choice(prepared.workshop, plan, options, progress, dry_run=draft is None)
    original = replace(
        prepared.original, remarks=(*prepared.original.remarks, *choice.remarks, *_on_key(prepared))
    )
    prepared = replace(prepared, original=original)
    unprotected = as_trial(Recipe("unprotected", ()), before.scenarios, Utility(), plan.context)
    if draft is None:
        chosen = choice.shortlist[0]
        over_limit = chosen.risk > options.max_risk
        return Protected(
            ProtectionResults(
                **vars(_nothing_judged(original, before)),
                chosen=chosen,
                frontier=(unprotected, *choice.tried),
                shortlist=choice.shortlist,
                personal=plan.real,
                offers=offers(plan, chosen, choice.tried, over_limit=over_limit),
            )
        )
    return _release(prepared, before, choice, plan, options, draft, unprotected, progress)


def _release(
    prepared: Prepared,
    before: Ledger,
    choice: Choice,
    plan: Plan,
    options: Options,
    draft: Path,
    unprotected: Trial,
    progress: Progress | None,
) -> Protected:
    workshop, original, steps = prepared.workshop, prepared.original, choice.recipe.steps
    written, made = workshop.write(steps, draft / "release", progress=progress)
    written = replace(
        written, remarks=(*written.remarks, *_on_recordings(prepared.study, made.release.study))
    )
    with scratch(draft.parent) as rehearsals:
        with step("Reading the release back", progress):
            release = workshop.read_back(written, made)
        utility = analysed(release, workshop.baseline, progress)
        case = workshop.case(steps, as_attackers_find(release, written), options, rehearsals).without_tables()
        release = replace(release, study=outline(release.study))
        judged = judge(case, original, prepared.real, before, utility, plan.context, progress)
    del case  # its samples would share the memory with the tables that are returned
    removed = (
        Fate(found.field, f"removed: a direct identifier ({found.kind})") for found in original.identifiers
    )
    fates = (*workshop.maker.fates(release.study, steps), *prepared.apart, *removed)
    utility = _with_resolutions_lost(utility, workshop.source, prepared.study)
    trial = as_trial(choice.recipe, judged.scenarios, utility, plan.context)
    safe = _is_safe(judged, trial.risk)
    by_agreement = plan.real and plan.controlled
    is_users_choice = plan.recipe is not None or plan.pick is not None
    useful = is_users_choice or plan.real or keeps_findings(trial)
    owners = set(original.sampled.ids if release.key is None else release.key["person"])
    results = ProtectionResults(
        **vars(replace(judged, utility=utility)),
        released=by_agreement or (useful if safe else bool(plan.accept_risk)),
        within_limit=safe,
        accepted_risk=None if safe else plan.accept_risk,
        chosen=trial,
        frontier=(unprotected, *(choice.tried or (trial,))),
        shortlist=choice.shortlist or (trial,),
        people_withheld=len(set(prepared.study.people) - owners),
        fates=fates,
        rules=made.rules,
        shrunk=made.shrunk,
        personal=plan.real,
        exact=prepared.exact,
        offers=offers(plan, trial, choice.tried, over_limit=not safe),
        layout=written.remarks,
    )
    with step("Finishing the release and the report", progress):
        results = publish(draft, results, written, _key(release, prepared), steps)
        return Protected(results, written.tables if results.released else {})


def _key(release: Release, prepared: Prepared) -> pl.DataFrame:
    """It goes on to hold an earlier wave's absent people. A synthetic record is no one's, so its key names nobody."""
    if release.key is None:
        return pl.DataFrame({"pseudonym": release.study.people}).with_columns(person=pl.lit(None, pl.String))
    return pl.concat([release.key, prepared.earlier.unreleased(release.key)], how="diagonal")


def _on_key(prepared: Prepared) -> list[Remark]:
    earlier = prepared.earlier
    if not earlier.pseudonyms:
        return []
    remarks = [Remark("chosen", f"People who keep their pseudonym from --key: {len(earlier.pseudonyms):,}.")]
    text = "An earlier wave has the same pseudonyms. Whoever holds both has more to go on than was measured here."
    remarks.append(Remark("suspect", text))
    if earlier.has_true_dates:
        remarks.append(Remark("suspect", "The dates are the true ones, since --key moves nobody's."))
    return remarks


def _on_recordings(study: Study, release: Study) -> list[str]:
    withheld = len(study.recordings) - len(release.recordings)
    if not release.recordings or not withheld:
        return []
    return [
        f"Recordings that are withheld, by the recipe or since no part of them could be audited: {withheld:,}."
    ]


def _with_resolutions_lost(utility: Utility, source: Study, released: Study) -> Utility:
    """The analyses are checked at the resolution that was asked for, but what is finer is still named as lost."""
    steps = {table.step for table in released.tables}
    finer = [name for table in source.tables if table.step not in steps for name in table.measures]
    named = {lost.column for lost in utility.lost_columns}
    coarser = [LostColumn(name, "coarser") for name in dict.fromkeys(finer) if name not in named]
    return replace(utility, lost_columns=(*utility.lost_columns, *coarser))


def _is_safe(judged: Judgement, risk: float) -> bool:
    """Within the limit in every scenario, with no copy, and with `membership` among those measured."""
    verdict = judged.verdict
    return risk <= verdict.max_risk and verdict.outcome != "exceeds" and "membership" in judged.scenarios


def _nothing_judged(original: Original, before: Ledger) -> Judgement:
    options = original.options
    return Judgement(
        data=original.data,
        verdict=overall([], options.max_risk, original.data.people, complete=False),
        before=before.scenarios,
        scenarios={},
        identifiers=original.identifiers,
        notes=original.remarks,
        seed=options.seed,
        versions=versions(),
    )
