"""Repeat the experiments of PhysioGait on any data sets."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from wearaudit.attacks.deep import ClipAttack, require_torch
from wearaudit.attacks.deep.models import STEPS
from wearaudit.data.errors import InputError, NotApplicableError
from wearaudit.data.keywords import naming_keywords
from wearaudit.data.reading_options import Names
from wearaudit.data.samples import Split
from wearaudit.papers import physiogait_store as store
from wearaudit.papers.arguments import PathLike, check_least, data_sets
from wearaudit.papers.physiogait_cohorts import Pool, read_pools
from wearaudit.papers.physiogait_results import (
    TABLES,
    Cell,
    CohortMakeup,
    PhysioGaitReproduction,
    Rate,
    TrainingSize,
)
from wearaudit.papers.physiogait_tables import CellPlan, cell_plans
from wearaudit.papers.physiogait_trials import RunResult, SeededSplit, measure, prepare
from wearaudit.parallel import Progress, default_jobs, run_all
from wearaudit.workflows.options import choose

Run = tuple[ClipAttack, TrainingSize]

SPLITS = ("random", "halves", "days")
COHORTS = (5, 8, 22, 35, 63)  # sizes of the paper's data sets, which also has one of 28
SEEDS = 3  # enough for a standard deviation; each one more repeats every fit
# Enough to see the command work, and too little for its figures to mean much.
QUICK_COHORTS, QUICK_SPLITS, QUICK_STEPS = (8,), ("random",), 30


@naming_keywords(tables="--table", cohorts="--people")
def reproduce_physiogait(
    paths: PathLike | Iterable[PathLike],
    *,
    out: PathLike,
    quick: bool = False,
    seeds: int | None = None,
    tables: Names = None,
    cohorts: Iterable[int] | None = None,
    split: Names = None,
    steps: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> PhysioGaitReproduction:
    """Measure PhysioGait's Tables I to III and Figure 4. This needs PyTorch, and days on one core at the defaults.

    Args:
        paths: A file or folder for each data set. Raw signals are pooled, and a per-minute table is a
            separate cohort.
        out: The folder in which every finished run is kept, so that it is not made again.
        quick: One cohort of 8, the random split, one seed and 30 steps, where these are not given.
        seeds: How many times each model is trained. By default 3.
        tables: Any of table1, table2, table3 and figure4. By default all.
        cohorts: The numbers of people. By default 5, 8, 22, 35 and 63.
        split: Any of random, halves and days. By default all.
        steps: The batches that each network trains for. By default 1,000.
        jobs: Threads. By default one for each core, up to 8.
        progress: Is called with a label, the steps done and their total.

    Returns:
        Every cell of the tables.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> rows = [f"{p},2024-01-01 {m // 60:02}:{m % 60:02},{60 + m % p}" for p in (3, 7) for m in range(240)]
        >>> with TemporaryDirectory() as folder:
        ...     path = Path(folder, "minutes.csv")
        ...     _ = path.write_text("\\n".join(["person,time,heart_rate", *rows]))
        ...     result = reproduce_physiogait(path, out=folder, quick=True, tables="table1", steps=1)
        >>> [(cell.group, cell.column) for cell in result.cells if cell.identified]
        [('CNN', 'HR'), ('LSTM', 'HR')]
    """
    sizes = sorted(set(cohorts or (QUICK_COHORTS if quick else COHORTS)))
    check_least(("--seeds", seeds, 1), ("--steps", steps, 1), ("--people", sizes[0], 2), ("--jobs", jobs, 1))
    seeds = seeds or (1 if quick else SEEDS)
    steps = steps or (QUICK_STEPS if quick else STEPS)
    jobs = jobs or default_jobs()
    splits = choose("--split", split, SPLITS) or (QUICK_SPLITS if quick else SPLITS)
    chosen = choose("--table", tables, tuple(TABLES)) or TABLES
    row = [
        replace(plan, model=replace(plan.model, steps=steps)) for plan in cell_plans() if plan.table in chosen
    ]
    sources = data_sets(paths, "a folder of wrist recordings")
    if len({path.resolve() for path in sources}) < len(sources):
        raise InputError("A data set was given twice, which would make two people of each. Give it once.")
    require_torch()
    pools, simulated = read_pools(sources, jobs, progress)
    folder = store.run_folder(Path(out))

    runs = list(dict.fromkeys((plan.model, plan.episodes) for plan in row))
    cells: list[Cell] = []
    notes: list[str] = []
    described = []
    for pool, size, name in _cohorts(pools, sizes, notes):
        for split_name in splits:
            try:
                results = [
                    _measure_all(
                        runs,
                        pool.split(size, split_name, seed),
                        seed,
                        folder,
                        f"{name}, {split_name}",
                        jobs,
                        progress,
                    )
                    for seed in range(seeds)
                ]
            except NotApplicableError as error:
                notes.append(f"No {split_name} split of {name}: {error}.")
                continue
            described.append(CohortMakeup(name, split_name, pool.sources(size, split_name)))
            for plan in row:
                by_seed = [result[plan.model, plan.episodes] for result in results]
                cells.append(_cell(plan, name, split_name, by_seed))
    if not cells:
        raise InputError(f"Nothing could be measured. {' '.join(notes)}")
    return PhysioGaitReproduction(tuple(cells), tuple(described), steps, seeds, simulated, tuple(notes))


def _cohorts(pools: list[Pool], sizes: list[int], notes: list[str]) -> list[tuple[Pool, int, str]]:
    """Each cohort's pool, size and name. What was asked for and cannot be had is added to `notes`."""
    cohorts = []
    for pool in pools:
        people = pool.track.samples.people
        if not pool.raw:
            size = min(people, max(*sizes, *COHORTS))
            cohorts.append((pool, size, f"{pool.names[0]}, {size} people"))
            continue
        if sizes[-1] > people:
            notes.append(f"Only {people} people have raw signals, so no cohort is larger.")
        cohorts += [(pool, size, f"{size} people") for size in sorted({min(size, people) for size in sizes})]
    return cohorts


def _measure_all(
    runs: list[Run], split: Split, seed: int, folder: Path, label: str, jobs: int, progress: Progress | None
) -> dict[Run, RunResult]:
    """Make the runs that `folder` does not hold yet."""
    data = store.fingerprint(split)
    files = {run: store.run_file(folder, data, seed, *run) for run in runs}
    done = {run: measured for run in runs if (measured := store.load(files[run]))}
    if left := [run for run in runs if run not in done]:
        seeded = prepare(split, seed)
        tasks = [partial(_measure_and_save, run, seeded, files[run]) for run in left]
        done |= zip(left, run_all(f"{label}, seed {seed}", tasks, jobs, progress), strict=True)
    return done


def _measure_and_save(run: Run, seeded: SeededSplit, path: Path) -> RunResult:
    return store.save(path, measure(*run, seeded))


def _cell(plan: CellPlan, cohort: str, split: str, runs: list[RunResult]) -> Cell:
    cell = Cell(plan.table, plan.group, plan.column, cohort, split, plan.episodes)
    if reason := next((run.reason for run in runs if run.reason), ""):
        return replace(cell, reason=reason)
    return replace(
        cell,
        trained=round(fmean(run.trained for run in runs)),
        pairs=_rate([run.pairs for run in runs]),
        identified=_rate([run.identified for run in runs]),
        pooled=_rate([run.pooled for run in runs]),
    )


def _rate(values: list[float | None]) -> Rate | None:
    found = [value for value in values if value is not None]
    return Rate(fmean(found), stdev(found) if len(found) > 1 else None) if found else None
