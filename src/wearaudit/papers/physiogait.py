"""Repeat the experiments of PhysioGait on any data sets."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from wearaudit.attacks.deep import Model, require_torch
from wearaudit.attacks.deep.models import STEPS
from wearaudit.data.errors import InputError, NotApplicableError
from wearaudit.data.samples import Split
from wearaudit.papers import physiogait_store as store
from wearaudit.papers.given import PathLike, check_least, data_sets
from wearaudit.papers.physiogait_cohorts import Pool, read_pools
from wearaudit.papers.physiogait_results import TABLES, Cell, Cohort, Episodes, PhysioGaitReproduction, Rate
from wearaudit.papers.physiogait_tables import Place, places
from wearaudit.papers.physiogait_trials import Measured, Trial, measure, prepare
from wearaudit.parallel import Progress, run_all
from wearaudit.workflows.options import Names, choose

Run = tuple[Model, Episodes]

SPLITS = ("random", "halves", "days")
COHORTS, SEEDS = (5, 8, 22, 35, 63), 3
QUICK_COHORTS, QUICK_SPLITS, QUICK_STEPS = (8,), ("random",), 30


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
    """Measure the paper's Tables I to III and Figure 4. Each of `paths` is one data set.

    Raw signals are pooled into `cohorts` of so many people, and a per-minute table is a cohort of its own.
    `tables` chooses among table1, table2, table3 and figure4, and `split` among random, halves and days.
    Each network trains for `steps` batches, once for each of the first `seeds` seeds. `quick` lowers
    whichever of these is not given. Every finished run is kept in `out`, and is not made again.
    """
    sizes = sorted(set(cohorts or (QUICK_COHORTS if quick else COHORTS)))
    check_least(("--seeds", seeds, 1), ("--steps", steps, 1), ("--people", sizes[0], 2), ("--jobs", jobs, 1))
    seeds, steps = seeds or (1 if quick else SEEDS), steps or (QUICK_STEPS if quick else STEPS)
    jobs = jobs or min(os.cpu_count() or 1, 8)
    splits = choose("--split", split, SPLITS) or (QUICK_SPLITS if quick else SPLITS)
    chosen = choose("--table", tables, tuple(TABLES)) or TABLES
    row = [replace(p, model=replace(p.model, steps=steps)) for p in places() if p.table in chosen]
    sources = data_sets(paths, "a folder of wrist recordings")
    if len({path.resolve() for path in sources}) < len(sources):
        raise InputError("A data set was given twice, which would make two people of each. Give it once.")
    require_torch()
    pools, simulated = read_pools(sources, jobs, progress)
    folder = store.run_folder(Path(out))

    runs = list(dict.fromkeys((place.model, place.episodes) for place in row))
    cells: list[Cell] = []
    notes: list[str] = []
    described = []
    for pool, size, name in _cohorts(pools, sizes, notes):
        for how in splits:
            try:
                results = [
                    _measure_all(
                        runs, pool.split(size, how, seed), seed, folder, f"{name}, {how}", jobs, progress
                    )
                    for seed in range(seeds)
                ]
            except NotApplicableError as error:
                notes.append(f"No {how} split of {name}: {error}.")
                continue
            described.append(Cohort(name, how, pool.sources(size, how)))
            cells += [_cell(p, name, how, [result[p.model, p.episodes] for result in results]) for p in row]
    if not cells:
        raise InputError(f"Nothing could be measured. {' '.join(notes)}")
    return PhysioGaitReproduction(tuple(cells), tuple(described), steps, seeds, simulated, tuple(notes))


def _cohorts(pools: list[Pool], sizes: list[int], notes: list[str]) -> list[tuple[Pool, int, str]]:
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
) -> dict[Run, Measured]:
    data = store.fingerprint(split)
    files = {run: store.run_file(folder, data, seed, *run) for run in runs}
    done = {run: measured for run in runs if (measured := store.load(files[run]))}
    if left := [run for run in runs if run not in done]:
        trial = prepare(split, seed)
        tasks = [partial(_measure_and_save, run, trial, files[run]) for run in left]
        done |= zip(left, run_all(f"{label}, seed {seed}", tasks, jobs, progress), strict=True)
    return done


def _measure_and_save(run: Run, trial: Trial, path: Path) -> Measured:
    return store.save(path, measure(*run, trial))


def _cell(place: Place, cohort: str, split: str, runs: list[Measured]) -> Cell:
    cell = Cell(place.table, place.group, place.column, cohort, split, place.episodes)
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
