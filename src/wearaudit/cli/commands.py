"""The commands that work on one study."""

from pathlib import Path
from typing import Annotated, Unpack

import typer
from typer import Option

import wearaudit
from wearaudit.cli import options as o
from wearaudit.cli.session import console, print_json, say, session
from wearaudit.data.reading_options import ReadingOptions
from wearaudit.data.results import DEFAULT_MAX_RISK
from wearaudit.report import terminal

GATE = {"below": 0, "exceeds": 1, "inconclusive": 3}


def demo(
    out: o.Out = Path("wearaudit-demo"),
    json: o.Json = False,
    signals: Annotated[
        bool, Option("--signals", help="Simulate raw wrist signals, and not daily data.")
    ] = False,
    people: Annotated[int, Option(help="People to simulate.", min=2, max=100_000)] = 45,
    days: Annotated[int, Option(help="Days of daily data for each person.", min=1, max=1_000)] = 60,
    distinct: Annotated[
        float, Option(help="0 for identical people, 1 for realistic ones.", min=0, max=3)
    ] = 1.0,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
) -> None:
    """Simulate a study and audit it."""
    with session() as progress:
        if signals:
            study = wearaudit.simulate_signals(people, minutes=5, distinct=distinct, seed=seed)
        else:
            columns = ("steps", "calories", "distance", "resting_heart_rate", "sleep_minutes")
            study = wearaudit.simulate(people, days, distinct=distinct, columns=columns, seed=seed)
        result = wearaudit.audit(study, out=out, seed=seed, jobs=jobs, progress=progress)
    _show(result, out, json)


@o.with_reading_options
def inspect(
    paths: o.Paths,
    json: o.Json = False,
    write_codebook: Annotated[
        Path | None,
        Option(help="Write a row for each column to this new CSV file, to correct it.", metavar="FILE"),
    ] = None,
    jobs: o.Jobs = None,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Show what was read, what was left out, and where direct identifiers are."""
    with session() as progress:
        from wearaudit.report.files import pretty_json
        from wearaudit.report.inspection import show_inspection

        found = wearaudit.inspect(
            paths,
            write_codebook=write_codebook,
            jobs=jobs,
            progress=progress,
            **reading,
        )
    if json:
        print_json(pretty_json(found))
    else:
        show_inspection(console(), found)
        if write_codebook:
            say(f"Codebook: {write_codebook}. Correct it, and give it to any command with --codebook.")


@o.with_reading_options
def audit(
    paths: o.Paths,
    out: o.Out = Path("wearaudit-report"),
    json: o.Json = False,
    max_risk: o.GatingLimit = None,
    per_person: Annotated[
        Path | None,
        Option(help="Also write each person's risk, with ids, to this new CSV file.", metavar="FILE"),
    ] = None,
    min_days: o.MinDays = 1,
    drop_zeros: o.DropZeros = False,
    scenario: o.Scenario = None,
    attack: o.Attack = None,
    split: o.Split = None,
    sessions: o.Sessions = None,
    sensitive: o.Sensitive = None,
    context: o.Context = None,
    population: o.Population = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Attack a study's data, and report who could be picked out and why."""
    with session() as progress:
        result = wearaudit.audit(
            paths,
            attack=attack,
            split=split,
            scenario=scenario,
            sessions=sessions,
            sensitive=sensitive,
            context=context,
            population=population,
            min_days=min_days,
            drop_zeros=drop_zeros,
            max_risk=DEFAULT_MAX_RISK if max_risk is None else max_risk,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            out=out,
            per_person=per_person,
            progress=progress,
            on_read=lambda notes: terminal.show_notes(console(stderr=json), notes),
            **reading,
        )
    _show(result, out, json)
    if max_risk is not None:
        raise typer.Exit(GATE[result.verdict.outcome])


def _show(result: "wearaudit.Audit", out: Path, json: bool) -> None:
    terminal.show_notes(console(stderr=json), result.screened)
    if json:
        print_json(result.to_json())
    else:
        terminal.show_results(console(), result)
        say(f"Report: {out / 'report.html'}")
