"""Repeat the experiments of "User Identification from Time Series of Fitness Data" on any data sets."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.data.keywords import naming_keywords
from wearaudit.data.study import Study
from wearaudit.formats import read
from wearaudit.papers.arguments import PathLike, check_least, data_sets, labels
from wearaudit.papers.fitness_days import COLUMNS, FEWEST_DAYS, PaperDays, paper_days
from wearaudit.papers.fitness_results import FitnessDataSet, FitnessReproduction
from wearaudit.papers.fitness_trials import absence_curves, draw_trials, linkage_curves
from wearaudit.parallel import Progress, default_jobs
from wearaudit.samples.splits import halves


@naming_keywords()
def reproduce_fitness(
    paths: PathLike | Iterable[PathLike],
    *,
    trials: int = 1000,
    min_days: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    person: str | None = None,
    time: str | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    manifest: Path | str | None = None,
    codebook: Path | str | None = None,
) -> FitnessReproduction:
    """Compute Figures 2, 3 and 4 of Marchioro, Kazlouski and Markatos (2021).

    Args:
        paths: A file or folder with steps and calories for each data set.
        trials: For each number of people.
        min_days: People with fewer days of non-zero steps and calories are left out. By default the cut-off
            follows from the data set's median.
        seed: The same data and seed give the same result, whatever the `jobs`.
        jobs: Threads. By default one for each core, up to 8.
        progress: Is called with a label, the steps done and their total.
        person: As for `wearaudit.read`. This and the following apply to every data set.
        time: Likewise.
        date_order: Likewise.
        timezone: Likewise.
        manifest: Likewise.
        codebook: Likewise.

    Returns:
        Every point of every curve. Nothing is written.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> from wearaudit import simulate
        >>> with TemporaryDirectory() as folder:
        ...     simulate(4, 20).tables[0].frame.write_csv(f"{folder}/days.csv")
        ...     result = reproduce_fitness(f"{folder}/days.csv", trials=8)
        >>> figure2 = result.data_sets[0].figure2
        >>> figure2.sizes, list(figure2.methods)
        ((1, 2, 3, 4), ['knn', 'forest', 'svm', 'kde'])
    """
    check_least(
        ("--trials", trials, 1),
        ("--min-days", min_days, FEWEST_DAYS),
        ("--seed", seed, 0),
        ("--jobs", jobs, 1),
    )
    sources = data_sets(paths, "a file or folder with steps and calories")
    reader = partial(
        read,
        person=person,
        time=time,
        date_order=date_order,
        timezone=timezone,
        manifest=manifest,
        codebook=codebook,
    )
    # Everything is read first, so that a mistake in the last path does not wait for the trials.
    chosen = [read_paper_days(path, min_days, reader) for path in sources]
    jobs = jobs or default_jobs()

    def figures(name: str, days: PaperDays) -> FitnessDataSet:
        def report(label: str, done: int, total: int) -> None:
            if progress:
                progress(f"{name}: {label}", done, total)

        split = halves(days.samples)
        ranks = draw_trials(days.samples.people, trials, seed)
        figure2 = linkage_curves(split, ranks, seed=seed, jobs=jobs, progress=report)
        figure3, figure4 = absence_curves(split, ranks, jobs=jobs, progress=report)
        return FitnessDataSet(
            name=name,
            simulated=days.simulated,
            people=days.samples.people,
            left_out=days.left_out,
            days=len(days.samples),
            min_days=days.min_days,
            notes=days.notes,
            figure2=figure2,
            figure3=figure3,
            figure4=figure4,
        )

    return FitnessReproduction(tuple(map(figures, labels(sources), chosen)), trials=trials, seed=seed)


def read_paper_days(
    path: Path, min_days: int | None = None, reader: Callable[..., Study] = read
) -> PaperDays:
    """Read one data set, and keep the people and days that the paper would."""
    study = reader([path], columns=COLUMNS)
    try:
        return paper_days(study, min_days)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
