"""The commands as Python functions."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.api.results import Audit, PathLike, Protection, Verification
from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.inspection import Inspection
from wearaudit.data.results import DEFAULT_MAX_RISK
from wearaudit.data.study import Note
from wearaudit.parallel import Progress, connected, step
from wearaudit.report import files
from wearaudit.workflows.audit.run import run_audit
from wearaudit.workflows.context import read_context
from wearaudit.workflows.inspect import run_inspection
from wearaudit.workflows.options import Names, check_options, listed
from wearaudit.workflows.original import take_original
from wearaudit.workflows.sources import noting_synthetic, read, source_paths


def audit(
    source: Any,
    *,
    columns: Names = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    attack: Names = None,
    split: Names = None,
    scenario: Names = None,
    sessions: str | None = None,
    manifest: PathLike | None = None,
    codebook: PathLike | None = None,
    sensitive: Names = None,
    context: PathLike | None = None,
    population: int | None = None,
    min_days: int = 1,
    drop_zeros: bool = False,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    out: PathLike | None = None,
    per_person: PathLike | None = None,
    progress: Progress | None = None,
    on_read: Callable[[tuple[Note, ...]], None] | None = None,
) -> Audit:
    """Measure who could be picked out of a `Study`, or of anything that `read` takes.

    The keywords are the options of `wearaudit audit`. Nothing is written unless `out` or `per_person` is
    given. `scheduler` is a Dask cluster's address or client. `progress` is called with what is being done, the
    steps done and their total, and `on_read` with the study's notes before the attacks start.

    >>> import wearaudit
    >>> wearaudit.audit(wearaudit.simulate(20, 40)).verdict.outcome
    'exceeds'
    """
    options = check_options(
        attack=attack,
        split=split,
        scenario=scenario,
        sessions=sessions,
        population=population,
        max_risk=max_risk,
        seed=seed,
        jobs=jobs,
    )
    recipient = None if context is None else read_context(Path(context))
    if out is not None:
        files.check_folder(Path(out))
    if per_person is not None:
        files.check_new_file(Path(per_person))
    with ThreadPoolExecutor(1) as aside, connected(scheduler, options.jobs) as workers:
        options = replace(options, jobs=workers)
        with step("Reading", progress):
            study = read(
                source,
                person=person,
                time=time,
                columns=columns,
                date_order=date_order,
                timezone=timezone,
                manifest=manifest,
                codebook=codebook,
            )
        study = noting_synthetic(study, source_paths(source))
        if on_read:
            on_read(study.notes)
        if out is not None:
            aside.submit(import_module, "wearaudit.report.html")  # slow to import, and needed only at the end
        with step("Preparing samples", progress):
            original = take_original(
                study,
                options,
                progress,
                drop_zeros=drop_zeros,
                min_days=min_days,
                sensitive=listed(sensitive),
            )
        del source, study  # frees the tables, unless the caller holds them
        results, risks = run_audit(original, recipient, progress, drop_zeros=drop_zeros, min_days=min_days)
    result = Audit(**vars(results), per_person=risks, screened=original.screened)
    if out is not None:
        with step("Writing the report", progress):
            result.save(out)
    if per_person is not None:
        files.write_per_person(risks, Path(per_person))
    return result


def inspect(
    source: Any,
    *,
    write_codebook: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Inspection:
    """What a study holds, what was left out, and its direct identifiers. Other keywords go to `read`.

    `write_codebook` names a new CSV file, which gets a row for each column as it was read.
    """
    target = None if write_codebook is None else Path(write_codebook).expanduser()
    return run_inspection(partial(read, source, **reading), check_options(jobs=jobs), progress, target)


def protect(
    source: Any,
    *,
    out: PathLike | None = None,
    records: str | None = None,
    recipe: PathLike | Mapping[str, Any] | None = None,
    pick: int | None = None,
    resolution: str | None = None,
    key: PathLike | None = None,
    exclude: str | Iterable[object] | None = None,
    keep: Names = None,
    drop: Names = None,
    label: str | None = None,
    analysis: str | Iterable[str] = (),
    sensitive: Names = None,
    context: PathLike | None = None,
    accept_risk: str | None = None,
    dry_run: bool = False,
    format: str = "csv",
    min_days: int = 1,
    drop_zeros: bool = False,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Protection:
    """Write a release that meets `max_risk` at the least cost in utility into the new folder `out`, and audit it.

    The keywords are the options of `wearaudit protect`, and those of `read`. `recipe` is a TOML file, or a dict of
    the same form. With `records="real"` each person keeps their own data; `key` is then an earlier wave's key.csv.
    If nothing may be released, only the report is written and the result's `released` is False. Otherwise its
    `tables` hold what was written. `seed` never affects the release's own draws.
    """
    from wearaudit.formats.writing import FORMATS, drafting, read_key
    from wearaudit.samples.resolutions import RESOLUTIONS
    from wearaudit.workflows.protect import Plan, read_recipe, run_protection

    options = check_options(max_risk=max_risk, seed=seed, jobs=jobs)
    steps = None if recipe is None else read_recipe(recipe if isinstance(recipe, Mapping) else Path(recipe))
    plan = Plan(
        keep=listed(keep),
        drop=listed(drop),
        label=label,
        analyses=_formulas(analysis),
        sensitive=listed(sensitive),
        context=None if context is None else read_context(Path(context)),
        recipe=steps,
        records=None if records is None else check_choice("--records", records, ("synthetic", "real")),
        resolution=None if resolution is None else check_choice("--resolution", resolution, RESOLUTIONS),
        pick=pick,
        key=None if key is None else read_key(Path(key).expanduser()),
        exclude=tuple(listed(exclude if isinstance(exclude, str | None) else map(str, exclude))),
        accept_risk=accept_risk,
        file_format=check_choice("--format", format, FORMATS),
        drop_zeros=drop_zeros,
        min_days=min_days,
    )
    if out is None and not dry_run:
        raise InputError("Name a new folder for the release with --out, or give --dry-run.")
    drafts = nullcontext() if dry_run or out is None else drafting(Path(out), source_paths(source))
    with drafts as draft, connected(scheduler, options.jobs) as workers:
        study = read(source, **reading)
        done = run_protection(study, plan, replace(options, jobs=workers), draft, progress)
        return Protection(**vars(done.results), tables=done.tables)


def verify(
    release: Any,
    *,
    original: Any,
    key: PathLike | pl.DataFrame | None = None,
    outsiders: Any = None,
    analysis: str | Iterable[str] = (),
    sensitive: Names = None,
    context: PathLike | None = None,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    out: PathLike | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Verification:
    """Judge the risk and utility of a `release` that something else made from the `original`.

    These two and `outsiders` are each a `Study`, or anything that `read` takes. `key` is a table with the
    columns `pseudonym` and `person`; without it the records are taken to belong to no one. The other keywords
    are the options of `wearaudit verify`, and those of `read`. Nothing is written unless `out` is given.

    >>> import wearaudit
    >>> study = wearaudit.simulate(20, 30)
    >>> wearaudit.verify(study, original=study).scenarios["copies"].outcome
    'exceeds'
    """
    from wearaudit.workflows.submission import read_submission
    from wearaudit.workflows.verify import run_verification

    options = check_options(max_risk=max_risk, seed=seed, jobs=jobs)
    recipient = None if context is None else read_context(Path(context))
    if out is not None:
        files.check_folder(Path(out))
    with connected(scheduler, options.jobs) as workers:
        results = run_verification(
            read_submission(release, original, key, outsiders, reading),
            replace(options, jobs=workers),
            progress,
            sensitive=listed(sensitive),
            analyses=_formulas(analysis),
            context=recipient,
        )
    result = Verification(**vars(results))
    if out is not None:
        result.save(out)
    return result


def _formulas(analysis: str | Iterable[str]) -> list[str]:
    return [analysis] if isinstance(analysis, str) else list(analysis)
