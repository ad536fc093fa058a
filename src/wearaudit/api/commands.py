"""The commands as Python functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from wearaudit.api.results import Audit, Protection, Verification
from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.inspection import Inspection
from wearaudit.data.keywords import naming_keywords
from wearaudit.data.reading_options import Names, PathLike, reading_among
from wearaudit.data.results import DEFAULT_MAX_RISK
from wearaudit.data.study import Note, Study
from wearaudit.parallel import DaskClient, Progress, connected, step
from wearaudit.protections.base import Step
from wearaudit.report import files
from wearaudit.workflows.audit.run import run_audit
from wearaudit.workflows.context import read_context
from wearaudit.workflows.extensions import Extension, gather
from wearaudit.workflows.inspect import run_inspection
from wearaudit.workflows.options import check_options, listed
from wearaudit.workflows.original import take_original
from wearaudit.workflows.sources import DataFrameLike, Source, noting_synthetic, read_source, source_paths


@naming_keywords()
def read(
    source: Source,
    *,
    columns: Names = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: PathLike | None = None,
    codebook: PathLike | None = None,
    extensions: Iterable[Extension] = (),
) -> Study:
    """Read a study. Its person, time and measure columns are found unaided.

    Args:
        source: A file or folder, a list of them, or a polars or pandas frame.
        columns: Use only these columns or channels.
        person: The person's column, or a pattern such as '{session}/{person}'.
        time: The column of dates or times.
        date_order: How to read 01/02/03: dmy, mdy or ymd.
        timezone: The wearers' zone, for files that give UTC.
        manifest: A table of each recording's path, person and session.
        codebook: What each column is: a corrected codebook, or a REDCap data dictionary.
        extensions: Your own formats, which are tried before wearaudit's: see `wearaudit.extending`.

    Returns:
        The study. Its `notes` say what was chosen, repaired and left out, and its `account` what became of each
        part.

    Raises:
        InputError: If the data or an option cannot be used.

    Examples:
        >>> import polars as pl
        >>> read(pl.DataFrame({"id": ["a", "b"], "date": ["2024-01-31"] * 2, "TotalSteps": [10, 20]}))
        <study of 2 people: steps>
    """
    return read_source(source, reading_among(locals()), gather(extensions).formats)


@naming_keywords()
def audit(
    source: Source,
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
    extensions: Iterable[Extension] = (),
    sensitive: Names = None,
    context: PathLike | None = None,
    population: int | None = None,
    min_days: int = 1,
    drop_zeros: bool = False,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    out: PathLike | None = None,
    per_person: PathLike | None = None,
    progress: Progress | None = None,
    on_read: Callable[[tuple[Note, ...]], None] | None = None,
) -> Audit:
    """Attack a study's data, and measure who could be picked out and why.

    Args:
        source: A `Study`, or anything that `read` takes.
        columns: As for `read`.
        person: As for `read`.
        time: As for `read`.
        date_order: As for `read`.
        timezone: As for `read`.
        attack: The attacks to run, such as "knn". By default, all the default ones.
        split: How data are divided into released and known: "halves", "holdout", "days" or "random".
        scenario: The scenarios to measure, such as "other-days". By default all.
        sessions: For the days split, the sessions released and known, as in "pre:post".
        manifest: As for `read`.
        codebook: As for `read`.
        extensions: Your own attacks, steps, utility checks and formats: see `wearaudit.extending`.
        sensitive: Columns that the attacker is after, and does not know.
        context: A TOML file that describes the recipient.
        population: Also give the risk among this many people.
        min_days: Leave out people with fewer days.
        drop_zeros: Leave out days with no steps or no calories.
        max_risk: The limit that each scenario's rate is held to.
        seed: Of the attacks' random choices.
        jobs: Cores to use. By default all, up to 8.
        scheduler: The address or client of a Dask cluster to run on.
        out: A folder for report.html and results.json. Without it nothing is written.
        per_person: A new CSV file for each person's risk, with ids.
        progress: Called with what is being done, the steps done and their total.
        on_read: Called with the study's notes before the attacks start.

    Returns:
        The verdict, each scenario's rate, and what gives people away.

    Raises:
        InputError: If the data or an option cannot be used.

    Examples:
        >>> from wearaudit import simulate
        >>> audit(simulate(10, 20), scenario="known-days").verdict.outcome
        'exceeds'
    """
    reading = reading_among(locals())
    outside = gather(extensions)
    options = check_options(
        attack=attack,
        split=split,
        scenario=scenario,
        sessions=sessions,
        population=population,
        max_risk=max_risk,
        seed=seed,
        jobs=jobs,
        outside_attacks=outside.attacks,
    )
    recipient = None if context is None else read_context(Path(context))
    if out is not None:
        files.check_folder(Path(out))
    if per_person is not None:
        files.check_new_file(Path(per_person))
    with ThreadPoolExecutor(1) as aside, connected(scheduler, options.jobs, progress) as workers:
        options = replace(options, jobs=workers)
        with step("Reading", progress):
            study = read_source(source, reading, outside.formats)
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
        del study  # frees the tables, unless the caller gave them
        results, risks = run_audit(original, recipient, progress, drop_zeros=drop_zeros, min_days=min_days)
    result = Audit(**vars(results), per_person=risks, screened=original.screened)
    if out is not None:
        with step("Writing the report", progress):
            result.save(out)
    if per_person is not None:
        files.write_per_person(risks, Path(per_person))
    return result


@naming_keywords()
def inspect(
    source: Source,
    *,
    write_codebook: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    columns: Names = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: PathLike | None = None,
    codebook: PathLike | None = None,
    extensions: Iterable[Extension] = (),
) -> Inspection:
    """Show what a study holds, what was left out, and its direct identifiers.

    Args:
        source: A `Study`, or anything that `read` takes.
        write_codebook: A new CSV file, which gets a row for each column as it was read.
        jobs: Cores to use. By default all, up to 8.
        progress: Called with what is being done, the steps done and their total.
        columns: As for `read`.
        person: As for `read`.
        time: As for `read`.
        date_order: As for `read`.
        timezone: As for `read`.
        manifest: As for `read`.
        codebook: As for `read`.
        extensions: Your own attacks, steps, utility checks and formats: see `wearaudit.extending`.

    Returns:
        The people, columns, coverage and notes. They name files, so they are for your own eyes.

    Raises:
        InputError: If the data or an option cannot be used.

    Examples:
        >>> from wearaudit import simulate
        >>> inspect(simulate(3, 10)).people
        3
    """
    reading = reading_among(locals())
    outside = gather(extensions)
    target = None if write_codebook is None else Path(write_codebook).expanduser()
    read_study = partial(read_source, source, reading, outside.formats)
    return run_inspection(read_study, check_options(jobs=jobs), progress, target)


@naming_keywords()
def protect(
    source: Source,
    *,
    out: PathLike | None = None,
    records: str | None = None,
    recipe: PathLike | Mapping[str, object] | Sequence[Step] | None = None,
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
    scheduler: str | DaskClient | None = None,
    progress: Progress | None = None,
    columns: Names = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: PathLike | None = None,
    codebook: PathLike | None = None,
    extensions: Iterable[Extension] = (),
) -> Protection:
    """Write a release that meets `max_risk` at the least cost in utility, and audit it.

    Args:
        source: A `Study`, or anything that `read` takes.
        out: A new folder, for release/, private/ and the report. It is needed unless this is a `dry_run`.
        records: "synthetic", to publish; or "real", for a recipient under an agreement.
        recipe: Apply this, and do not search: a TOML file, a dict of the same form, or a list of steps.
        pick: Take the recipe with this `number` in the frontier of an earlier run.
        resolution: Release nothing finer than "day", "hour" or "minute".
        key: An earlier release's key.csv, whose pseudonyms and date shifts are used again.
        exclude: The ids of people to leave out.
        keep: The columns that matter most.
        drop: Columns to withhold.
        label: What others will predict from the data.
        analysis: Models that the recipient will fit, such as "hrv ~ steps".
        sensitive: Columns that the attacker is after, and does not know.
        context: A TOML file that describes the recipient.
        accept_risk: A reason to write the best release even if it misses the limit.
        dry_run: Try the recipes, and write nothing.
        format: Of the tables: "csv", "parquet", "spss", "stata" or "sas".
        min_days: Leave out people with fewer days.
        drop_zeros: Leave out days with no steps or no calories.
        max_risk: The highest measured rate that a release may have.
        seed: Of the attacks' random choices. It never affects the release's own draws.
        jobs: Cores to use. By default all, up to 8.
        scheduler: The address or client of a Dask cluster to run on.
        progress: Called with what is being done, the steps done and their total.
        columns: As for `read`.
        person: As for `read`.
        time: As for `read`.
        date_order: As for `read`.
        timezone: As for `read`.
        manifest: As for `read`.
        codebook: As for `read`.
        extensions: Your own attacks, steps, utility checks and formats: see `wearaudit.extending`.

    Returns:
        The recipe that was chosen, with its risk and utility. If nothing may be released, `released` is False
        and only the report is written. Otherwise `tables` hold what was written.

    Raises:
        InputError: If the data or an option cannot be used.

    Examples:
        >>> from wearaudit import simulate
        >>> recipe = {"step": [{"use": "round", "to": {"steps": 1000}}]}
        >>> protect(simulate(8, 10), recipe=recipe, dry_run=True).chosen.recipe
        'round (to = [steps 1000])'
    """
    from wearaudit.formats.writing import FORMATS, drafting, read_key
    from wearaudit.samples.resolutions import RESOLUTIONS
    from wearaudit.workflows.protect import Plan, prepare, read_recipe, run_protection

    reading = reading_among(locals())
    outside = gather(extensions)
    options = check_options(max_risk=max_risk, seed=seed, jobs=jobs, outside_attacks=outside.attacks)
    steps = None if recipe is None else read_recipe(recipe, outside.steps)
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
        checks=outside.checks,
    )
    if out is None and not dry_run:
        raise InputError("Name a new folder for the release with --out, or give --dry-run.")
    drafts = nullcontext() if dry_run or out is None else drafting(Path(out), source_paths(source))
    with drafts as draft, connected(scheduler, options.jobs, progress) as workers:
        with step("Reading", progress):
            study = read_source(source, reading, outside.formats)
        with step("Preparing samples and analyses", progress):
            prepared = prepare(study, plan, replace(options, jobs=workers), progress)
        del study  # frees the tables, unless the caller gave them
        done = run_protection(prepared, plan, draft, progress)
        return Protection(**vars(done.results), tables=done.tables)


@naming_keywords()
def verify(
    release: Source,
    *,
    original: Source,
    key: PathLike | DataFrameLike | None = None,
    outsiders: Source | None = None,
    analysis: str | Iterable[str] = (),
    sensitive: Names = None,
    context: PathLike | None = None,
    max_risk: float = DEFAULT_MAX_RISK,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    out: PathLike | None = None,
    progress: Progress | None = None,
    columns: Names = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: PathLike | None = None,
    codebook: PathLike | None = None,
    extensions: Iterable[Extension] = (),
) -> Verification:
    """Judge the risk and utility of a release that something else made.

    Args:
        release: A `Study`, or anything that `read` takes.
        original: The study that it was made from, likewise.
        key: A file or frame with the columns `pseudonym` and `person`. Without it the records are taken to be
            no one's.
        outsiders: People like the study's who had no part in the release.
        analysis: Models that the recipient will fit, such as "hrv ~ steps".
        sensitive: Columns that the attacker is after, and does not know.
        context: A TOML file that describes the recipient.
        max_risk: The limit that each scenario's rate is held to.
        seed: Of the attacks' random choices.
        jobs: Cores to use. By default all, up to 8.
        scheduler: The address or client of a Dask cluster to run on.
        out: A folder for report.html and results.json. Without it nothing is written.
        progress: Called with what is being done, the steps done and their total.
        columns: As for `read`, for the original alone.
        person: As for `read`.
        time: As for `read`.
        date_order: As for `read`.
        timezone: As for `read`.
        manifest: As for `read`, for the original alone.
        codebook: As for `read`.
        extensions: Your own attacks, steps, utility checks and formats: see `wearaudit.extending`.

    Returns:
        The verdict, each scenario's rate before and after, and what still holds.

    Raises:
        InputError: If the data or an option cannot be used.

    Examples:
        >>> from wearaudit import simulate
        >>> study = simulate(8, 20)
        >>> verify(study, original=study).scenarios["copies"].outcome
        'exceeds'
    """
    from wearaudit.workflows.submission import read_submission
    from wearaudit.workflows.verify import prepare, run_verification

    reading = reading_among(locals())
    outside = gather(extensions)
    options = check_options(max_risk=max_risk, seed=seed, jobs=jobs, outside_attacks=outside.attacks)
    recipient = None if context is None else read_context(Path(context))
    if out is not None:
        files.check_folder(Path(out))
    with connected(scheduler, options.jobs, progress) as workers:
        with step("Reading", progress):
            given = read_submission(release, original, key, outsiders, reading, outside.formats)
        with step("Preparing samples and analyses", progress):
            prepared = prepare(
                given,
                replace(options, jobs=workers),
                progress,
                sensitive=listed(sensitive),
                analyses=_formulas(analysis),
                checks=outside.checks,
            )
        del given  # frees the tables, unless the caller gave them
        results = run_verification(prepared, recipient, progress)
    result = Verification(**vars(results))
    if out is not None:
        with step("Writing the report", progress):
            result.save(out)
    return result


def _formulas(analysis: str | Iterable[str]) -> list[str]:
    return [analysis] if isinstance(analysis, str) else list(analysis)
