"""The command that judges a release made elsewhere."""

from pathlib import Path
from typing import Annotated, Unpack

import typer
from typer import Argument, Option

import wearaudit
from wearaudit.cli import options as o
from wearaudit.cli.commands import GATE
from wearaudit.cli.session import console, print_json, say, session
from wearaudit.data.reading_options import ReadingOptions
from wearaudit.data.results import DEFAULT_MAX_RISK


@o.with_reading_options
def verify(
    release: Annotated[
        list[Path], Argument(help="Files or the folder of the release.", metavar="RELEASE...")
    ],
    original: Annotated[
        list[Path], Option(help="The study that it was made from. Repeatable.", metavar="PATH")
    ],
    key: Annotated[
        Path | None,
        Option(help="A table of each pseudonym and its person, if records are people's.", metavar="FILE"),
    ] = None,
    outsiders: Annotated[
        list[Path] | None,
        Option(help="People like the study's who had no part in the release.", metavar="PATH"),
    ] = None,
    out: o.Out = Path("wearaudit-verification"),
    json: o.Json = False,
    max_risk: o.GatingLimit = None,
    analysis: o.Analysis = None,
    sensitive: o.Sensitive = None,
    context: o.Context = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    **reading: Unpack[ReadingOptions],
) -> None:
    """Judge the risk and utility of a release that something else made."""
    with session() as progress:
        from wearaudit.report.protection import show_judgement

        result = wearaudit.verify(
            release,
            original=original,
            key=key,
            outsiders=outsiders or None,
            analysis=analysis or (),
            sensitive=sensitive,
            context=context,
            max_risk=DEFAULT_MAX_RISK if max_risk is None else max_risk,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            out=out,
            progress=progress,
            **reading,
        )
    if json:
        print_json(result.to_json())
    else:
        show_judgement(console(), result)
        say(f"Report: {out / 'report.html'}")
    if max_risk is not None:
        raise typer.Exit(GATE[result.verdict.outcome])
