"""The Python interface: a workflow's results together with the ways to show them."""

import html
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.inspection import Inspection
from wearaudit.data.protection import ProtectionResults
from wearaudit.data.results import DEFAULT_MAX_RISK, Results
from wearaudit.data.study import Note
from wearaudit.parallel import Progress, connected
from wearaudit.report import audit_words, files, protection_words, words
from wearaudit.workflows.audit.run import run_audit
from wearaudit.workflows.context import read_context
from wearaudit.workflows.inspect import run_inspection
from wearaudit.workflows.options import Names, check_options, listed
from wearaudit.workflows.original import take_original
from wearaudit.workflows.sources import read, source_paths

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Results):
    """An audit's results. The attributes are the fields of results.json, and two that are never stored.

    `per_person` is each person's risk, by id. `screened` says in which files samples were left out.
    """

    per_person: pl.DataFrame | None = field(default=None, compare=False)
    screened: tuple[Note, ...] = field(default=(), compare=False)

    def to_json(self) -> str:
        return files.to_json(self)

    def to_html(self) -> str:
        from wearaudit.report.html import render

        return render(self)

    def save(self, out: PathLike) -> Path:
        """Write report.html and results.json into the folder `out`, and return the report's path."""
        return files.write_report(self, Path(out))

    def __repr__(self) -> str:
        lines = [f"{'Simulated data: ' * self.data.simulated}{words.holds(self)}"]
        lines += [
            f"{name}: {audit_words.sentence(name, scenario)}" for name, scenario in self.scenarios.items()
        ]
        return "\n".join(
            [
                *lines,
                *audit_words.caveats(self),
                f"Verdict: {self.verdict.outcome}. {audit_words.headline(self)}",
            ]
        )

    def _repr_html_(self) -> str:
        return _framed(self.to_html())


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
        if on_read:
            on_read(study.notes)
        if out is not None:
            aside.submit(import_module, "wearaudit.report.html")  # slow to import, and needed only at the end
        original = take_original(
            study, options, progress, drop_zeros=drop_zeros, min_days=min_days, sensitive=listed(sensitive)
        )
        del source, study  # frees the tables, unless the caller holds them
        results, risks = run_audit(original, recipient, progress, drop_zeros=drop_zeros, min_days=min_days)
    result = Audit(**vars(results), per_person=risks, screened=original.screened)
    if out is not None:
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


@dataclass(frozen=True, kw_only=True, repr=False)
class Protection(ProtectionResults):
    """What `protect` did. The attributes are the fields of its results.json."""

    def to_json(self) -> str:
        return files.to_json(self)

    def to_html(self) -> str:
        from wearaudit.report.html import render_protection

        return render_protection(self)

    def __repr__(self) -> str:
        return "\n".join([protection_words.headline(self), *self.chosen.steps])

    def _repr_html_(self) -> str:
        return _framed(self.to_html())


def protect(
    source: Any,
    *,
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    keep: Names = None,
    drop: Names = None,
    label: str | None = None,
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

    The keywords are the options of `wearaudit protect`, and those of `read`. If no recipe meets the limit, only
    the report is written and the result's `released` is False. `seed` never affects the release's own draws.
    """
    from wearaudit.report import release
    from wearaudit.workflows.protect import Plan, run_protection

    options = check_options(max_risk=max_risk, seed=seed, jobs=jobs)
    if accept_risk is not None and not accept_risk.strip():
        raise InputError("--accept-risk needs a reason, which goes into the report.")
    file_format = check_choice("--format", format, ("csv", "parquet"))
    given = None if recipe is None else Path(recipe)
    plan = Plan(listed(keep), listed(drop), label, given, accept_risk, file_format, drop_zeros, min_days)
    if out is None and not dry_run:
        raise InputError("Name a new folder for the release with --out, or give --dry-run.")
    drafting = nullcontext() if dry_run or out is None else release.drafting(Path(out), source_paths(source))
    with drafting as draft, connected(scheduler, options.jobs) as workers:
        done = run_protection(read(source, **reading), plan, replace(options, jobs=workers), draft, progress)
        return Protection(**vars(release.finish(draft, done) if draft else done.results))


def load(path: PathLike) -> Audit | Protection:
    """Open a stored results.json."""
    stored = files.read_results(Path(path))
    return Audit(**vars(stored)) if isinstance(stored, Results) else Protection(**vars(stored))


def _framed(page: str) -> str:
    """In a frame, so that the report's styles leave a notebook alone."""
    style = "width:100%;height:900px;border:0"
    return f'<iframe title="Report" sandbox srcdoc="{html.escape(page)}" style="{style}"></iframe>'
