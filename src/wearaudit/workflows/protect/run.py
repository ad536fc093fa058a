"""From a study and a plan to a release in a draft folder, judged from its files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.protection import Fate, Judgement, ProtectionResults
from wearaudit.data.results import Context, Remark
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.formats.writing import scratch
from wearaudit.parallel import Progress
from wearaudit.protections.recipe import RecipeFile
from wearaudit.risk.estimates import overall
from wearaudit.samples.attributes import separate
from wearaudit.samples.releases import Summaries
from wearaudit.samples.twins import join_twins
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.options import Options
from wearaudit.utility import Baseline, formula_columns
from wearaudit.workflows.judging import audit_first, for_releases, judge
from wearaudit.workflows.original import Original, take_original, versions
from wearaudit.workflows.protect.making import Maker
from wearaudit.workflows.protect.publishing import publish
from wearaudit.workflows.protect.search import choose, search, shortlist
from wearaudit.workflows.protect.signals import SignalMaker
from wearaudit.workflows.protect.tables import TableMaker
from wearaudit.workflows.protect.trials import Workshop, as_trial
from wearaudit.workflows.settings import read_toml

LEAST_FINDINGS_KEPT = 0.5


@dataclass(frozen=True)
class Plan:
    """What the user asked of `protect`."""

    keep: list[str]
    drop: list[str]
    label: str | None
    analyses: list[str]
    sensitive: list[str]
    context: Context | None
    recipe: Path | None
    accept_risk: str | None
    file_format: str
    drop_zeros: bool
    min_days: int


def run_protection(
    study: Study, plan: Plan, options: Options, draft: Path | None, progress: Progress | None
) -> ProtectionResults:
    """Fill the `draft` folder. Without one, the search alone."""
    given = tuple(read_toml(plan.recipe, RecipeFile, "docs/protecting.md").step) if plan.recipe else None
    original = take_original(
        study, options, progress, drop_zeros=plan.drop_zeros, min_days=plan.min_days, sensitive=plan.sensitive
    )
    joined = join_twins(separate(study), original.sampled.twins)
    workshop, before = _prepare(study, joined, original, plan, progress)
    options = for_releases(original.options)

    remarks: list[Remark] = []
    if given is None:
        tried, remarks = search(workshop, options, progress)
        chosen = choose(workshop, tried, options)
        family, steps, best = chosen.trial.family, chosen.steps, shortlist(tried, chosen, options.max_risk)
    else:
        workshop.maker.check(given)
        family, steps = "your recipe", given
        tried = [] if draft else [workshop.try_recipe(family, steps, options)]
        best = [candidate.trial for candidate in tried]
    original = replace(original, remarks=(*original.remarks, *remarks))
    frontier = (
        as_trial("unprotected", (), before.scenarios, Utility()),
        *(candidate.trial for candidate in tried),
    )
    if draft is None:
        return ProtectionResults(
            **vars(_nothing_judged(original, before)),
            chosen=best[0],
            frontier=frontier,
            shortlist=tuple(best),
        )

    made = workshop.maker.make(steps)
    written, release = workshop.write(made.release, draft / "release")
    with scratch(draft.parent) as rehearsals:
        case = workshop.case(steps, release, options, rehearsals)
        judged = judge(case, original, joined, before, workshop.baseline, plan.context, progress)
    trial = as_trial(family, steps, judged.scenarios, judged.utility or Utility())
    safe = _is_safe(judged, trial.risk)
    useful = given is not None or trial.findings_kept is None or trial.findings_kept >= LEAST_FINDINGS_KEPT
    released = useful if safe else bool(plan.accept_risk)
    removed = (
        Fate(found.field, f"removed: a direct identifier ({found.kind})") for found in original.identifiers
    )
    owners = len(original.sampled.ids) if release.key is None else release.key["person"].n_unique()
    results = ProtectionResults(
        **vars(judged),
        released=released,
        within_limit=safe,
        accepted_risk=None if safe else plan.accept_risk,
        chosen=trial,
        frontier=frontier if tried else (*frontier, trial),
        shortlist=tuple(best or [trial]),
        people_withheld=len(joined.people) - owners,
        fates=(*workshop.maker.fates(release.study), *removed),
        rules=made.rules,
        shrunk=made.shrunk,
    )
    return publish(draft, results, written, release, steps, study)


def _prepare(
    study: Study, joined: Study, original: Original, plan: Plan, progress: Progress | None
) -> tuple[Workshop, Ledger]:
    """What the recipes are tried with, and the audit of the study as it is."""
    keep = formats.resolve_columns(study, plan.keep, option="--keep") if plan.keep else []
    drop = formats.resolve_columns(study, plan.drop, option="--drop") if plan.drop else []
    if both := set(keep) & set(drop):
        raise InputError(f"--keep and --drop both name {', '.join(sorted(both))}.")
    signals = not study.tables or (bool(keep) and set(keep) <= set(study.channels) - set(study.columns))
    kind = "episodes" if signals else "days"
    track = next((track for track in original.sampled.tracks if track.kind == kind), None)
    if track is None or len(track.ids) < 2:
        raise InputError("Protecting needs at least 2 people with usable data. Give the whole study.")

    options, summaries = original.options, Summaries()
    wanted = _wanted(joined, drop, signals=signals)
    baseline = Baseline(
        wanted, keep, plan.label, plan.analyses, options.seed, jobs=options.jobs, progress=progress
    )
    before = audit_first(original, progress)
    maker: Maker
    if signals:
        maker = SignalMaker(joined, track, keep, drop, summaries)
    else:
        held = [tuple(formula_columns(formula, wanted)) for formula in plan.analyses]
        maker = TableMaker(joined, track, keep, drop, held, _exposure(before, track.ids))
    return Workshop(study, original.sampled, maker, baseline, summaries, plan.file_format), before


def _wanted(study: Study, drop: list[str], *, signals: bool) -> Study:
    """The part of the study that is to be released. What the user withholds is not counted as lost."""
    attributes = [] if study.attributes is None else study.attributes.columns[1:]
    names = study.channels if signals else [*study.columns, *attributes]
    kept = [name for name in names if name not in drop]
    if not set(kept) - set(attributes):
        raise InputError("No column or channel with values over time is left to release. Drop fewer.")
    side = replace(study, tables=(), attributes=None) if signals else replace(study, recordings=())
    return formats.select_columns(side, kept) if drop else side


def _exposure(audit: Ledger, ids: list[str]) -> np.ndarray:
    """How often each person was picked out from one other day."""
    risks = pl.DataFrame({"person": ids}).join(
        audit.per_person(), on="person", how="left", maintain_order="left"
    )
    column = "other-days: 1 day"
    return risks[column].fill_null(0).to_numpy() if column in risks.columns else np.zeros(len(ids))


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
