"""The data behind the report's plots: aggregates of at least five people, and no extremes."""

from collections.abc import Collection, Sequence

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.utility import Effects, Profile
from wearaudit.utility.checks.calendar import weekday_of
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.verdicts import CLEAR, Comparison, rounded

COLUMNS = 4
BINS = 20  # at most
SHOWN_CENTILES = (1, 99)
DAYS = 28
MOST_EFFECTS = 1_500


def plotted(original: Cohort, release: Cohort, first: Collection[str]) -> list[int]:
    """The places of a few numbers that both have: those in `first`, then those with many values, in their order."""
    days = original.days
    places = [
        int(place)
        for place in days.numbers
        if release.days.present[:, place].any() and days.series[place].high > days.series[place].low
    ]
    places.sort(
        key=lambda p: (
            days.series[p].column not in first,
            days.frame[days.series[p].column].n_unique() < BINS,
        )
    )
    return places[:COLUMNS]


def distribution(original: Cohort, release: Cohort, place: int) -> Profile:
    """In bins of a round width, so that no edge is anyone's value."""
    series = original.days.series[place]
    values = original.days.frame[series.column].drop_nulls().to_numpy()
    low, high = np.clip(np.percentile(values, SHOWN_CENTILES), series.low, series.high)
    width = _round_above(max(float(high - low), series.scale) / BINS)
    if (values == values.round()).all():
        width = max(width, 1.0)
    first = int(np.floor(low / width))
    bins = int(np.floor(high / width)) - first + 1

    def shares(cohort: Cohort) -> Floats:
        values = cohort.days.frame[series.column].to_numpy()
        place_of = np.floor(values / width + 1e-9) - first
        cell = np.where((place_of >= 0) & (place_of < bins), place_of, -1).astype(int)
        counts = np.bincount(cell[cell >= 0], minlength=bins) / max(int(np.sum(~np.isnan(values))), 1)
        return np.where(_people(cohort, cell, bins) >= FEWEST_HOLDERS, counts, np.nan)

    return _profile(series.column, (first + 0.5 + np.arange(bins)) * width, shares(original), shares(release))


def weeks(original: Cohort, release: Cohort, place: int) -> Profile:
    series = original.days.series[place]
    dated = original.frames.dated and release.frames.dated

    def means(cohort: Cohort) -> Floats:
        day = cohort.study_day
        if dated:
            day = day + weekday_of(cohort.days.time - day)
        found = cohort.days.cell_means(cohort.days.values[:, [place]], np.where(day < DAYS, day, -1), DAYS)
        shown = np.where(found.people >= FEWEST_HOLDERS, found.values[0], np.nan)
        return shown[:, 0] * series.scale + series.centre

    return _profile(series.column, np.arange(DAYS, dtype=float), means(original), means(release))


def effects(comparisons: Sequence[Comparison]) -> Effects:
    points: list[tuple[float, float, bool]] = []
    for comparison in comparisons:
        old, new = comparison.reference.side, comparison.release
        clear = comparison.reference.clear | (
            comparison.reference.effect & (np.abs(new.value) > CLEAR * new.error)
        )
        shown = clear & np.isfinite(new.value) & (new.people >= FEWEST_HOLDERS)
        sides = old.value[shown].round(3), new.value[shown].round(3), ~comparison.failed[shown]
        points += zip(*(side.tolist() for side in sides), strict=True)
    if not points:
        return Effects()
    return Effects(*zip(*points[:: -(-len(points) // MOST_EFFECTS)], strict=True))


def _people(cohort: Cohort, cell: Ints, cells: int) -> Ints:
    pairs = np.unique((cohort.days.person * cells + cell)[cell >= 0])
    return np.bincount(pairs % cells, minlength=cells)


def _round_above(size: float) -> float:
    power = 10.0 ** np.floor(np.log10(size))
    return float(next(step * power for step in (1, 2, 5, 10) if step * power >= size))


def _profile(column: str, at: Floats, original: Floats, release: Floats) -> Profile:
    """Without the places at either end where neither side has a figure."""
    shown = np.flatnonzero(~np.isnan(original) | ~np.isnan(release))
    span = slice(shown[0], shown[-1] + 1) if shown.size else slice(0)
    before, after = (
        tuple(None if np.isnan(x) else rounded(x) for x in side[span]) for side in (original, release)
    )
    return Profile(column, tuple(float(f"{x:.10g}") for x in at[span]), before, after)
