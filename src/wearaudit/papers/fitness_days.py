"""Which days and people of a study enter the fitness paper's experiments."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wearaudit.data.arrays import Ints
from wearaudit.data.errors import InputError
from wearaudit.data.samples import Samples
from wearaudit.data.study import DAY, Note, Study, Table
from wearaudit.samples.days import day_samples

COLUMNS = ("steps", "calories")
FEWEST_DAYS = 2  # one to release and one for the attacker
_SHORTFALL = 20  # days under the median: chosen to come close to the paper's cohorts


@dataclass(frozen=True)
class PaperDays:
    """Daily steps and calories of the people with at least `min_days` days, and how many had fewer."""

    samples: Samples
    min_days: int
    left_out: int
    notes: tuple[Note, ...]
    simulated: bool


def paper_days(study: Study, min_days: int | None = None) -> PaperDays:
    """Take the table with most usable days, drop days with a zero, and then people with too few days."""
    tables = [table for table in study.tables if set(COLUMNS) <= set(table.measures)]
    if not tables:
        raise InputError(
            "The experiments need steps and calories at one resolution, but the columns found are "
            f"{', '.join(study.columns) or 'none'}. Give a table with both, named steps and calories."
        )
    # An export's hourly files can cover weeks that its daily files lack.
    table, days = max(((table, usable_days(table)) for table in tables), key=lambda pair: len(pair[1]))
    if min_days is None:
        min_days = default_min_days(days.counts)
    kept = np.flatnonzero(days.counts >= min_days)
    if len(kept) < 2:
        remedy = "Lower --min-days." if np.sum(days.counts >= FEWEST_DAYS) >= 2 else "Give a larger data set."
        raise InputError(
            f"The experiments need two people with at least {min_days} days of non-zero steps and calories, "
            f"but found {len(kept)}. {remedy}"
        )
    samples = days.of_people(kept)
    notes = []
    if table.step < DAY:
        notes.append(
            Note("chosen", f"Days are sums of the rows by {table.resolution}, which cover most days.")
        )
    if _in_separate_years(samples):
        notes.append(
            Note(
                "chosen",
                "These people fall into groups recorded over a year apart, and were pooled. If they are "
                "separate data sets, the figures hold for neither: give each as a path of its own.",
            )
        )
    return PaperDays(samples, min_days, len(study.people) - len(kept), tuple(notes), study.simulated)


def usable_days(table: Table) -> Samples:
    """Each day's steps and calories, where neither is zero or missing."""
    days = day_samples(Study((replace(table, frame=table.frame.select("person", "time", *COLUMNS)),)))
    names = [feature.name for feature in days.features]
    totals = [names.index(column) for column in COLUMNS]
    days = replace(days, values=days.values[:, totals], features=tuple(days.features[j] for j in totals))
    return days.take((np.isfinite(days.values) & (days.values != 0)).all(axis=1))


def default_min_days(counts: Ints) -> int:
    """Too few days is over 20 less than the median person has, or under half as many."""
    median = float(np.median(counts[counts > 0])) if counts.any() else 0.0
    return math.ceil(max(median - _SHORTFALL, median / 2, FEWEST_DAYS))


def _in_separate_years(samples: Samples) -> bool:
    """Whether a whole year passes between some people's last days and all the others' first."""
    first = samples.time[samples.bounds[:-1]]
    last = samples.time[samples.bounds[1:] - 1]
    order = np.argsort(first)
    latest_so_far = np.maximum.accumulate(last[order])
    pauses = first[order][1:] - latest_so_far[:-1]
    return bool(np.any(pauses > 365 * DAY))
