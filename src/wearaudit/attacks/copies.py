"""Records that follow one real person far more closely than any other real person does.

Where a record's runs point to a person and a shift (see `leads`), the two series are laid side by side.
Each value then adds the log of how much closer it is than that person's usual change from one day to the next,
and the best unbroken stretch is the evidence, for each column and for all together. So one test covers whole
records, single columns and single weeks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from wearaudit.attacks.leads import Series, find_leads
from wearaudit.data.arrays import Floats, Ints, compiled, slices
from wearaudit.data.samples import Feature, Samples
from wearaudit.parallel import run_locally

KNOTS = 50  # of a column's smoothed distribution
RAREST = 1e-4  # the least chance that is put on two values agreeing
WORST_VALUE = -2.0  # the most that one value takes from the evidence
# A copy has so many times the evidence that real people have for each other, and so much more. The margins stand
# clear of the most that 200 releases of other people reached, simulated ones and halves of the public studies.
FACTOR, COLUMN_MARGIN, RECORD_MARGIN = 1.5, 14.0, 21.0
USUAL = 0.9  # the quantile of real people's evidence, which one person under two ids does not move
# A larger release has more tries at a chance match, so the margins grow with the log of its size. In a synthetic
# release of 10,000, chance matches thinned by a factor of e for every 3 of a column's evidence, and for every 4 of
# that of all together, which has the less regular tail.
MANY_RECORDS, COLUMN_GROWTH, RECORD_GROWTH = 500, 3.0, 6.0
RECORD_REACH = 5.0  # times a record's own last move; at 2, copies with noise were missed more often
LEADS_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Scale:
    """A column's real distribution: each value `at` a knot has one of the `places`, and each of the `values` that
    occur has a `chance` that another person's value equals it."""

    at: Floats
    places: Floats
    values: Floats
    chance: Floats

    @staticmethod
    def of(column: Floats) -> "_Scale":
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        total = counts.sum()
        middle = (np.cumsum(counts) - counts / 2) / total
        knots = np.unique(np.searchsorted(middle, np.linspace(0, 1, KNOTS)).clip(max=len(values) - 1))
        # Beyond the real values all would have one place, and seem to agree.
        reach = (values[-1] - values[0]) or 1.0
        at = np.concatenate([[values[0] - reach], values[knots], [values[-1] + reach]])
        places = np.concatenate([[-1], middle[knots], [2]])
        grid = np.diff(values).min(initial=reach)
        width = np.interp(values + grid / 2, at, places) - np.interp(values - grid / 2, at, places)
        chance = np.maximum(np.maximum(width, (counts - 1) / total), RAREST)
        return _Scale(at, places, values, chance.astype(np.float32))

    def place_of(self, values: Floats) -> Floats:
        return np.interp(values, self.at, self.places)

    def chance_of(self, real_values: Floats) -> Floats:
        return self.chance.take(np.searchsorted(self.values, real_values), mode="clip")


def find_copies(release: Samples, real: Samples, features: tuple[Feature, ...]) -> Ints:
    """For each record of the release, the real person whom it copies in these `features` of both, or -1."""
    scales = {
        feature: _Scale.of(real.column(feature))
        for feature in features
        if not feature.category and np.isfinite(real.column(feature)).any()
    }
    copied = np.full(release.people, -1)
    if not scales:
        return copied
    leads, real_leads = find_leads(_series(release, scales), _series(real, scales))
    real_places = _converted(real, scales, _Scale.place_of)
    chance, change = _converted(real, scales, _Scale.chance_of), _usual_change(real, real_places)

    def evidence(samples: Samples, places: Floats, leads: Ints) -> Floats:
        weigh = partial(_evidence, places, samples.bounds, real_places, real.bounds, chance, change)
        tasks = [partial(weigh, leads[some]) for some in slices(max(len(leads), 1), LEADS_AT_ONCE)]
        return np.vstack(run_locally(tasks, "Weighing possible copies"))

    among_real = np.zeros((real.people, len(scales) + 1), np.float32)
    np.maximum.at(among_real, real_leads[:, 1], evidence(real, real_places, real_leads))
    usual = np.quantile(among_real, USUAL, axis=0, method="lower")
    margins = _margins(len(scales), release.people)
    needed = FACTOR * np.maximum(among_real, usual) + margins
    places = _converted(release, scales, _Scale.place_of)
    strength = (evidence(release, places, leads) / needed[leads[:, 1]]).max(axis=1)
    order = np.argsort(strength)
    record, person, _ = leads[order[strength[order] > 1]].T
    copied[record] = person  # the last write, the strongest, stays
    return copied


def _margins(columns: int, records: int) -> Floats:
    """For each column and, last, for all together."""
    tries = np.log(max(records / MANY_RECORDS, 1))
    of_column, of_record = COLUMN_MARGIN + COLUMN_GROWTH * tries, RECORD_MARGIN + RECORD_GROWTH * tries
    return np.append(np.full(columns, of_column), of_record)


def _series(samples: Samples, scales: dict[Feature, _Scale]) -> list[Series]:
    return [
        Series(samples.column(feature), scale.place_of, samples.person, samples.bounds)
        for feature, scale in scales.items()
    ]


def _converted(
    samples: Samples, scales: dict[Feature, _Scale], convert: Callable[[_Scale, Floats], Floats]
) -> Floats:
    converted = np.empty((len(samples), len(scales)), np.float32)
    columns = [samples.column(feature) for feature in scales]
    for some in slices(len(samples)):
        for j, (scale, column) in enumerate(zip(scales.values(), columns, strict=True)):
            converted[some, j] = convert(scale, column[some])
    return converted


def _usual_change(real: Samples, places: Floats) -> Floats:
    """Each person's median change between successive values that differ, or 0: people x columns."""
    change = np.zeros((real.people, places.shape[1]), np.float32)
    for j, column in enumerate(places.T):
        present = ~np.isnan(column)
        person, steps = real.person[present].astype(np.int32), np.abs(np.diff(column[present]))
        counted = (np.diff(person) == 0) & (steps > 0)
        frame = pl.DataFrame({"person": person[1:][counted], "step": steps[counted]})
        changes = frame.set_sorted("person").group_by("person").median()
        change[changes["person"].to_numpy(), j] = changes["step"].to_numpy()
    return change


@compiled
def _evidence(
    place: Floats, bounds: Ints, real: Floats, real_bounds: Ints, chance: Floats, change: Floats, leads: Ints
) -> Floats:
    """For each lead, the best stretch of each column and, last, of all columns together."""
    columns = real.shape[1]
    best = np.zeros((len(leads), columns + 1), np.float32)
    for n in range(len(leads)):
        record, person, shift = leads[n]
        first = max(0, -shift)
        stop = min(bounds[record + 1] - bounds[record], real_bounds[person + 1] - real_bounds[person] - shift)
        running = np.zeros(columns + 1)
        previous, records_previous = np.full(columns, -9.0), np.full(columns, -9.0)
        for position in range(first, stop):
            i, k = bounds[record] + position, real_bounds[person] + position + shift
            together = 0.0
            for j in range(columns):
                apart = abs(place[i, j] - real[k, j])
                if np.isnan(apart) or real[k, j] == previous[j] or change[person, j] == 0:
                    continue
                # In a calm stretch, anyone at the same level is near.
                usual = min(change[person, j], 2 * abs(real[k, j] - previous[j]))
                # So is a calm record, to a person who keeps leaping back to its level.
                usual = min(usual, RECORD_REACH * abs(place[i, j] - records_previous[j]))
                previous[j], records_previous[j] = real[k, j], place[i, j]
                # Less 1, so that unrelated series lose evidence as they go on.
                gain = max(np.log(usual / (apart + chance[k, j])) - 1, WORST_VALUE)
                together += gain
                running[j] = max(running[j] + gain, 0.0)
                best[n, j] = max(best[n, j], running[j])
            running[columns] = max(running[columns] + together, 0.0)
            best[n, columns] = max(best[n, columns], running[columns])
    return best
