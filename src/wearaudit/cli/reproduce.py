"""The commands that repeat a paper's experiments."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from wearaudit.cli import options as o
from wearaudit.cli.session import Command, say, session

app = typer.Typer(help="Repeat a paper's experiments.", no_args_is_help=True)

DataSets = Annotated[list[Path], Argument(help="One file or folder for each data set.", metavar="PATH...")]


@app.command(cls=Command)
def fitness(
    paths: DataSets,
    out: o.Out = Path("wearaudit-fitness"),
    trials: Annotated[int, Option(help="Trials for each number of people.", min=1, max=100_000)] = 1_000,
    min_days: Annotated[int | None, Option(help="Leave out people with fewer usable days.")] = None,
    person: o.Person = None,
    time: o.Time = None,
    date_order: o.DateOrder = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
) -> None:
    """Draw Figures 2 to 4 of Marchioro, Kazlouski and Markatos (2021) from steps and calories."""
    with session() as progress:
        from wearaudit.papers.fitness import reproduce_fitness
        from wearaudit.papers.fitness_report import fitness_summary, write_fitness

        result = reproduce_fitness(
            paths,
            trials=trials,
            min_days=min_days,
            seed=seed,
            jobs=jobs,
            progress=progress,
            person=person,
            time=time,
            date_order=date_order,
        )
        written = write_fitness(result, out)
    say(fitness_summary(result))
    say(f"Written: {', '.join(map(str, written))}")


@app.command(cls=Command)
def physiogait(
    paths: DataSets,
    out: o.Out = Path("wearaudit-physiogait"),
    quick: Annotated[
        bool, Option("--quick", help="One small cohort, one split, one seed, little training.")
    ] = False,
    table: Annotated[
        list[str] | None, Option(help="table1, table2, table3 or figure4.", metavar="NAME")
    ] = None,
    people: Annotated[
        list[int] | None, Option(help="A cohort's size. Default: 5, 8, 22, 35, 63.", metavar="N")
    ] = None,
    split: Annotated[list[str] | None, Option(help="random, halves or days.", metavar="NAME")] = None,
    seeds: Annotated[int | None, Option(help="How many seeds. Default: 3.", metavar="N")] = None,
    steps: Annotated[
        int | None, Option(help="Training batches for each network. Default: 1000.", metavar="N")
    ] = None,
    jobs: o.Jobs = None,
) -> None:
    """Measure PhysioGait's Tables I to III and Figure 4. An interrupted run resumes from --out."""
    with session() as progress:
        from wearaudit.papers.physiogait import reproduce_physiogait
        from wearaudit.papers.physiogait_report import physiogait_summary, write_physiogait

        result = reproduce_physiogait(
            paths,
            out=out,
            quick=quick,
            seeds=seeds,
            tables=table,
            cohorts=people,
            split=split,
            steps=steps,
            jobs=jobs,
            progress=progress,
        )
        written = write_physiogait(result, out)
    say(physiogait_summary(result))
    say(f"Written: {', '.join(map(str, written))}")
