"""From a study and a plan to a release in a draft folder, and the results."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.protection import Fate, Protected, ProtectionResults
from wearaudit.data.results import Remark, Scenario
from wearaudit.data.samples import Track
from wearaudit.data.study import Study
from wearaudit.parallel import Progress
from wearaudit.protections.recipe import RecipeFile, to_toml
from wearaudit.risk.estimates import overall, worst
from wearaudit.samples.attributes import separate
from wearaudit.workflows.audit.run import versions
from wearaudit.workflows.audit.sampled import describe_data
from wearaudit.workflows.inspect import found_identifiers
from wearaudit.workflows.options import WITH_VERDICT, Options
from wearaudit.workflows.protect.search import as_trial, search, shortlist, write_best
from wearaudit.workflows.protect.subject import Attempts, Subject
from wearaudit.workflows.protect.tables import Tables
from wearaudit.workflows.settings import read_toml
from wearaudit.workflows.tracks import study_tracks


@dataclass(frozen=True)
class Plan:
    keep: list[str]
    drop: list[str]
    label: str | None
    recipe: Path | None
    accept_risk: str | None
    file_format: str
    drop_zeros: bool
    min_days: int


def run_protection(
    study: Study, plan: Plan, options: Options, draft: Path | None, progress: Progress | None
) -> Protected:
    """Without a `draft` folder, the search alone."""
    given = tuple(read_toml(plan.recipe, RecipeFile, "docs/protecting.md").step) if plan.recipe else None
    wearable = separate(study)
    keep, drop = (
        formats.resolve_columns(study, names, option=o) if names else []
        for o, names in (("--keep", plan.keep), ("--drop", plan.drop))
    )
    if both := set(keep) & set(drop):
        raise InputError(f"--keep and --drop both name {', '.join(sorted(both))}.")
    signals = not study.tables or (bool(keep) and set(keep) <= set(study.channels) - set(study.columns))
    side = replace(wearable, tables=()) if signals else replace(wearable, recordings=())
    tracks, notes = study_tracks(side, options, progress, drop_zeros=plan.drop_zeros, min_days=plan.min_days)
    if not tracks or len(tracks[0].ids) < 2:
        raise InputError("Protecting needs at least 2 people with usable data. Give the whole study.")
    subject = _subject(wearable, tracks[0], keep, drop, plan.label, options, progress)

    if given is None:
        tried = search(subject, options, progress)
    else:
        subject.check(given)
        tried = [as_trial("your recipe", given, *subject.measure(given, thorough=draft is None))]
    if progress:
        progress("Auditing the unprotected data", 0, 1)
    attempts, analyses = subject.measure((), thorough=draft is not None)
    unprotected = as_trial("unprotected", (), attempts, analyses).trial
    results = ProtectionResults(
        data=describe_data(study, tracks, subject.people),
        released=False,
        verdict=overall([], options.max_risk, subject.people, complete=False),
        accepted_risk=None,
        chosen=tried[0].trial,
        before=_scenarios(attempts, options),
        scenarios={},
        skipped=tuple(subject.skipped),
        frontier=(unprotected, *(own.trial for own in tried)),
        shortlist=tuple(shortlist(tried)),
        records=0,
        people_withheld=0,
        fates=(),
        identifiers=found_identifiers(study),
        checksums={},
        notes=tuple(Remark(note.kind, note.text, note.lost) for note in (*study.notes, *notes)),
        seed=options.seed,
        versions=versions(),
    )
    if draft is None:
        return Protected(results, None, [], pl.DataFrame(), to_toml(tried[0].steps))

    best, written, folder = write_best(subject, tried, draft, plan.file_format, options.max_risk, progress)
    passes = best.trial.risk <= options.max_risk
    scenarios = _scenarios(written.attempts, options)
    removed = (
        Fate(found.field, f"removed: a direct identifier ({found.kind})") for found in results.identifiers
    )
    results = replace(
        results,
        released=passes or bool(plan.accept_risk),
        verdict=overall(scenarios.values(), options.max_risk, written.people, complete=True),
        accepted_risk=None if passes else plan.accept_risk,
        chosen=best.trial,
        scenarios=scenarios,
        records=written.key["pseudonym"].n_unique(),
        people_withheld=len(study.people) - written.people,
        fates=(*written.fates, *removed),
    )
    return Protected(
        results, folder if results.released else None, written.columns, written.key, to_toml(best.steps)
    )


def _subject(
    study: Study,
    track: Track,
    keep: list[str],
    drop: list[str],
    label: str | None,
    options: Options,
    progress: Progress | None,
) -> Subject:
    if track.signals:
        from wearaudit.workflows.protect.signals import Recordings

        return Recordings(study, track, keep, drop, label, options, progress)
    label = label and formats.resolve_columns(study, [label], option="--label")[0]
    return Tables(study, track, keep, drop, label, options.seed)


def _scenarios(attempts: Attempts, options: Options) -> dict[str, Scenario]:
    return {name: worst(attempts[name], options.max_risk) for name in WITH_VERDICT if attempts.get(name)}
