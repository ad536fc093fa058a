"""Repeat the experiments of "User Identification from Time Series of Fitness Data" on any data sets."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.papers.fitness_days import COLUMNS, FEWEST_DAYS, PaperDays, paper_days
from wearaudit.papers.fitness_results import FitnessDataSet, FitnessReproduction
from wearaudit.papers.fitness_trials import absence_curves, draw_trials, linkage_curves
from wearaudit.papers.given import PathLike, check_least, data_sets, labels
from wearaudit.parallel import Progress
from wearaudit.samples.splits import halves


def reproduce_fitness(
    paths: PathLike | Iterable[PathLike],
    *,
    trials: int = 1000,
    min_days: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> FitnessReproduction:
    """Compute the paper's Figures 2, 3 and 4 for each of `paths`, a file or folder with one data set.

    People with fewer than `min_days` days of non-zero steps and calories are left out; by default the
    cut-off follows from the data set's median. `progress` is called with a label, the steps done and
    their total. The same data and `seed` give the same result, whatever the `jobs`. Other keywords go
    to `read`.
    """
    check_least(
        ("--trials", trials, 1),
        ("--min-days", min_days, FEWEST_DAYS),
        ("--seed", seed, 0),
        ("--jobs", jobs, 1),
    )
    sources = data_sets(paths, "a file or folder with steps and calories")
    # Everything is read first, so that a mistake in the last path does not wait for the trials.
    chosen = [read_paper_days(path, min_days, **reading) for path in sources]
    jobs = jobs or os.cpu_count() or 1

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


def read_paper_days(path: Path, min_days: int | None = None, **reading: Any) -> PaperDays:
    """Read one data set, and keep the people and days that the paper would."""
    study = read([path], columns=COLUMNS, **reading)
    try:
        return paper_days(study, min_days)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
