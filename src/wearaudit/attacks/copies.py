"""Records that follow one real person far more closely than any other real person does.

Short runs of each column are looked up among the real ones, at any shift. Where a record's runs point to a
person and a shift, the two series are laid side by side. Each value then adds the log of how much closer it
is than that person's usual change from one day to the next, and the best unbroken stretch is the evidence,
for each column and for all together. So one test covers whole records, single columns and single weeks.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, Ints, compiled
from wearaudit.data.samples import Samples
from wearaudit.data.threads import import_lock

RUN, STRIDE = 5, 3  # any 7 days in a row hold one of the runs that are looked up
FEWEST_CHANGES = 3  # in a run: a flat one is like any other
NEIGHBOURS = 6  # runs asked for, when the nearest may be the person's own
NEAREST_LEADS = 2  # of each record and column, besides the person and shift that most runs point to
KNOTS = 50  # of a column's smoothed distribution
RAREST = 1e-4  # the least chance that is put on two values agreeing
WORST_VALUE = -2.0  # the most that one value takes from the evidence
# A copy has so many times the evidence that real people have for each other, and so much more. The margins stand
# clear of the most that 200 releases of other people reached, simulated ones and halves of the public studies.
FACTOR, COLUMN_MARGIN, RECORD_MARGIN = 1.5, 14.0, 21.0
USUAL = 0.9  # the quantile of real people's evidence, which one person under two ids does not move


@dataclass(frozen=True)
class _Series:
    """Values as their `place` from 0 to 1 in the real distribution of their column, NaN where missing."""

    place: Floats
    person: Ints
    bounds: Ints


def find_copies(release: Samples, real: Samples) -> Ints:
    """For each record of the release, the real person whom it copies, or -1. Both have the same features."""
    numbers = [
        j
        for j, feature in enumerate(real.features)
        if not feature.category and np.isfinite(real.values[:, j]).any()
    ]
    copied = np.full(release.people, -1)
    if not numbers:
        return copied
    released, genuine, chance = _placed(release, real, numbers)
    change = _usual_change(genuine)
    leads, real_leads = _leads(released, genuine)

    def evidence(series: _Series, leads: Ints) -> Floats:
        return _evidence(series.place, series.bounds, genuine.place, genuine.bounds, chance, change, leads)

    among_real = np.zeros((real.people, len(numbers) + 1))
    np.maximum.at(among_real, real_leads[:, 1], evidence(genuine, real_leads))
    usual = np.quantile(among_real, USUAL, axis=0, method="lower")
    margins = np.append(np.full(len(numbers), COLUMN_MARGIN), RECORD_MARGIN)
    needed = FACTOR * np.maximum(among_real, usual) + margins
    strength = (evidence(released, leads) / needed[leads[:, 1]]).max(axis=1)
    order = np.argsort(strength)
    record, person, _ = leads[order[strength[order] > 1]].T
    copied[record] = person  # the last write, the strongest, stays
    return copied


def _placed(release: Samples, real: Samples, numbers: list[int]) -> tuple[_Series, _Series, Floats]:
    """Both as places, and for each real value the chance that another person's value equals it."""
    released = np.empty((len(release), len(numbers)), np.float32)
    genuine, chance = np.full((2, len(real), len(numbers)), np.nan, np.float32)
    for n, j in enumerate(numbers):
        present = ~np.isnan(real.values[:, j])
        values, code, counts = np.unique(real.values[present, j], return_inverse=True, return_counts=True)
        middle = (np.cumsum(counts) - counts / 2) / len(code)
        knots = np.unique(np.searchsorted(middle, np.linspace(0, 1, KNOTS)).clip(max=len(values) - 1))
        # Beyond the real values all would have one place, and seem to agree.
        reach = (values[-1] - values[0]) or 1.0
        at = np.concatenate([[values[0] - reach], values[knots], [values[-1] + reach]])
        places = np.concatenate([[-1], middle[knots], [2]])
        released[:, n] = np.interp(release.values[:, j], at, places)
        genuine[:, n] = np.interp(real.values[:, j], at, places)
        grid = np.diff(values).min(initial=reach)
        width = np.interp(values + grid / 2, at, places) - np.interp(values - grid / 2, at, places)
        chance[present, n] = np.maximum(np.maximum(width, (counts - 1) / len(code)), RAREST)[code]
    return (
        _Series(released, release.person, release.bounds),
        _Series(genuine, real.person, real.bounds),
        chance,
    )


def _usual_change(real: _Series) -> Floats:
    """Each person's median change between successive values that differ, or 0: people x columns."""
    change = np.zeros((len(real.bounds) - 1, real.place.shape[1]), np.float32)
    for j, column in enumerate(real.place.T):
        present = ~np.isnan(column)
        person, steps = real.person[present], np.abs(np.diff(column[present]))
        counted = (np.diff(person) == 0) & (steps > 0)
        changes = (
            pl.DataFrame({"person": person[1:][counted], "step": steps[counted]}).group_by("person").median()
        )
        change[changes["person"].to_numpy(), j] = changes["step"].to_numpy()
    return change


def _runs(series: _Series, column: int, stride: int) -> tuple[Floats, Ints]:
    """Runs of a column's successive values, gaps closed, and the row at which each starts.

    A person's last run may be short, so that a series of a few days has one too.
    """
    rows = np.flatnonzero(~np.isnan(series.place[:, column]))
    person = series.person[rows]
    first, stop = np.searchsorted(person, person), np.searchsorted(person, person, "right")
    position = np.arange(len(rows)) - first
    starts = np.flatnonzero((position % stride == 0) & (position <= np.maximum(stop - first - RUN, 0)))
    members = np.minimum(starts[:, None] + np.arange(RUN), stop[starts, None] - 1)
    runs = series.place[rows[members], column]
    lively: Bools = np.count_nonzero(np.diff(runs), axis=1) >= FEWEST_CHANGES - 1
    return runs[lively], rows[starts[lively]]


def _leads(released: _Series, real: _Series) -> tuple[Ints, Ints]:
    """Rows of (record, real person, shift in rows) that are worth a closer look, for the release and the real."""
    with import_lock():
        from scipy.spatial import KDTree

    found: tuple[list[Ints], list[Ints]] = [np.empty((0, 3), int)], [np.empty((0, 3), int)]
    for column in range(real.place.shape[1]):
        real_runs, real_rows = _runs(real, column, 1)
        if len(real_rows) < NEIGHBOURS:
            continue
        tree = KDTree(real_runs, balanced_tree=False)
        for series, leads in zip((released, real), found, strict=True):
            runs, rows = _runs(series, column, STRIDE)
            apart, nearest = tree.query(runs, [*range(1, NEIGHBOURS + 1)] if series is real else [1])
            record, person = series.person[rows], real.person[real_rows[nearest]]
            if series is real:
                apart[person == record[:, None]] = np.inf
            best = np.arange(len(rows)), apart.argmin(axis=1)
            shift = real_rows[nearest[best]] - real.bounds[person[best]] - (rows - series.bounds[record])
            closeness = apart[best] / np.linalg.norm(np.diff(runs), axis=1)
            usable = np.isfinite(closeness)
            leads.append(
                _likeliest(np.column_stack([record, person[best], shift])[usable], closeness[usable])
            )
    return np.unique(np.vstack(found[0]), axis=0), np.unique(np.vstack(found[1]), axis=0)


def _likeliest(leads: Ints, apart: Floats) -> Ints:
    """Of each record's leads, the nearest few and the one that is repeated most."""
    order = np.lexsort(leads.T[::-1])
    leads, apart = leads[order], apart[order]
    lead = np.cumsum(np.any(np.diff(leads, axis=0, prepend=-1) != 0, axis=1))
    rank = np.arange(len(leads)) - np.searchsorted(leads[:, 0], leads[:, 0])
    nearest = np.lexsort((apart, leads[:, 0]))[rank < NEAREST_LEADS]
    commonest = np.lexsort((-np.bincount(lead)[lead], leads[:, 0]))[rank == 0]
    return leads[np.concatenate([nearest, commonest])]


@compiled
def _evidence(
    place: Floats, bounds: Ints, real: Floats, real_bounds: Ints, chance: Floats, change: Floats, leads: Ints
) -> Floats:
    """For each lead, the best stretch of each column and, last, of all columns together."""
    columns = real.shape[1]
    best = np.zeros((len(leads), columns + 1))
    for n in range(len(leads)):
        record, person, shift = leads[n]
        first = max(0, -shift)
        stop = min(bounds[record + 1] - bounds[record], real_bounds[person + 1] - real_bounds[person] - shift)
        running = np.zeros(columns + 1)
        previous = np.full(columns, -9.0)
        for position in range(first, stop):
            i, k = bounds[record] + position, real_bounds[person] + position + shift
            together = 0.0
            for j in range(columns):
                apart = abs(place[i, j] - real[k, j])
                if np.isnan(apart) or real[k, j] == previous[j] or change[person, j] == 0:
                    continue
                # In a calm stretch, anyone at the same level is near.
                usual = min(change[person, j], 2 * abs(real[k, j] - previous[j]))
                previous[j] = real[k, j]
                # Less 1, so that unrelated series lose evidence as they go on.
                gain = max(np.log(usual / (apart + chance[k, j])) - 1, WORST_VALUE)
                together += gain
                running[j] = max(running[j] + gain, 0.0)
                best[n, j] = max(best[n, j], running[j])
            running[columns] = max(running[columns] + together, 0.0)
            best[n, columns] = max(best[n, columns], running[columns])
    return best
