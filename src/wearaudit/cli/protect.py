"""The command that writes a release."""

from pathlib import Path
from typing import Annotated, Unpack

import typer
from typer import Option

import wearaudit
from wearaudit.cli import options as o
from wearaudit.cli.session import console, print_json, say, session
from wearaudit.data.errors import InputError
from wearaudit.data.reading_options import ReadingOptions
from wearaudit.data.results import DEFAULT_MAX_RISK


@o.with_reading_options
def protect(
    paths: o.Paths,
    out: Annotated[
        Path | None, Option(help="A new folder, for release/, private/ and the report.", metavar="DIR")
    ] = None,
    records: Annotated[
        str | None,
        Option(help="synthetic, to publish; or real, for a recipient under an agreement.", metavar="KIND"),
    ] = None,
    max_risk: Annotated[
        float, Option(help="The highest measured rate that a release may have.")
    ] = DEFAULT_MAX_RISK,
    keep: Annotated[str | None, Option(help="The columns that matter most.", metavar="A,B")] = None,
    drop: Annotated[str | None, Option(help="Columns to withhold.", metavar="A,B")] = None,
    label: Annotated[
        str | None, Option(help="What others will predict from the data.", metavar="NAME")
    ] = None,
    recipe: Annotated[
        Path | None, Option(help="Apply this recipe, and do not search.", metavar="FILE")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the numbered recipes, and write nothing.")
    ] = False,
    pick: Annotated[
        int | None, Option(help="Take this row of --dry-run or of a report.", metavar="N")
    ] = None,
    resolution: Annotated[
        str | None, Option(help="Release nothing finer than day, hour or minute.", metavar="UNIT")
    ] = None,
    key: Annotated[
        Path | None, Option(help="Reuse an earlier release's pseudonyms and date shifts.", metavar="FILE")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(help="Leave out these people, who withdrew.", metavar="IDS")
    ] = None,
    accept_risk: Annotated[
        str | None, Option(help="Write the best release even if it misses the limit.", metavar="REASON")
    ] = None,
    format: Annotated[str, Option(help="Of the tables: csv, parquet, spss, stata or sas.")] = "csv",
    analysis: o.Analysis = None,
    sensitive: o.Sensitive = None,
    context: o.Context = None,
    json: o.Json = False,
    min_days: o.MinDays = 1,
    drop_zeros: o.DropZeros = False,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Write a safer release at the least cost in utility, and audit it."""
    if accept_risk is not None and accept_risk.startswith("--"):  # the next option was taken for the reason
        raise InputError(
            f"--accept-risk needs a reason, which goes into the report; it is followed by {accept_risk}."
        )
    with session() as progress:
        from wearaudit.report.protection import show_judgement

        result = wearaudit.protect(
            paths,
            out=out,
            max_risk=max_risk,
            keep=keep,
            drop=drop,
            label=label,
            analysis=analysis or (),
            sensitive=sensitive,
            context=context,
            records=records,
            recipe=recipe,
            pick=pick,
            resolution=resolution,
            key=key,
            exclude=",".join(exclude or ()),
            dry_run=dry_run,
            accept_risk=accept_risk,
            format=format,
            min_days=min_days,
            drop_zeros=drop_zeros,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            **reading,
        )
    if json:
        print_json(result.to_json())
    else:
        show_judgement(console(), result)
        if result.released:
            say(f"Share only: {out}/release\nKeep to yourself: {out}/private")
        elif not (dry_run or result.within_limit):
            say("No release was written. To write this one anyway, give --accept-risk with a reason.")
        if not dry_run:
            say(f"Report: {out}/report.html")
    if not (dry_run or result.released):
        raise typer.Exit(1)
