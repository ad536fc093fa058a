"""The attacker holds a few of the released days themselves, as from social posts, and looks for the nearest.

Days are compared by distance, never looked up, so that noise in a release cannot pass for safety.
"""

from dataclasses import dataclass, replace

import numpy as np

from wearaudit.data.arrays import Floats, Ints, compiled, ranges, slices, spreads
from wearaudit.data.samples import Samples
from wearaudit.data.study import DAY

CAP = (
    4.0  # the most that one column adds: two standard deviations, another category, or a value against a gap
)
MISSING = 1e6
CROWD = 200  # rivals as near as the owner; past it, their number is estimated from those tried so far

Days = tuple[Floats, Ints, Ints]  # points, their times, and where each person's or trial's start
# The rows in the order of their keys, each row's person, and for each known day where those near it start and how many
Index = tuple[Ints, Ints, Ints, Ints]


@dataclass(frozen=True)
class Trials:
    """Trial t is the rows `rows[bounds[t]:bounds[t + 1]]`, all of the person `owner[t]`."""

    owner: Ints
    bounds: Ints
    rows: Ints

    def for_records(self, owner: Ints) -> "Trials":
        """Each person's trials once for each of their records, where record r is that of `owner[r]`."""
        first, stop = np.searchsorted(self.owner, owner), np.searchsorted(self.owner, owner, "right")
        trials = ranges(first, stop - first)
        lengths = np.diff(self.bounds)[trials]
        record = np.arange(len(owner)).repeat(stop - first)
        return Trials(
            record, np.append(0, np.cumsum(lengths)), self.rows[ranges(self.bounds[trials], lengths)]
        )


def draw_trials(
    samples: Samples, targets: Ints, days: int, draws: int, *, consecutive: bool, seed: int
) -> Trials:
    """Up to `draws` sets of `days` days for each target; all of their days where they have fewer."""
    rng = np.random.default_rng([seed, days, consecutive])
    owner, sets = [], []
    for person in targets:
        first, count = samples.bounds[person], samples.bounds[person + 1] - samples.bounds[person]
        size = min(days, count)
        if consecutive or size == count:
            chosen = rng.permutation(count - size + 1)[:draws, None] + np.arange(size)
        else:
            chosen = np.sort(rng.random((draws, count)).argpartition(size, axis=1)[:, :size], axis=1)
        owner += [person] * len(chosen)
        sets += list(first + chosen)
    return Trials(np.array(owner), np.cumsum([0, *map(len, sets)]), np.concatenate(sets))


def as_posted(samples: Samples, like: Samples | None = None) -> Samples:
    """The daily values alone, rounded to the power of ten nearest a fifth of their standard deviation.

    That is typically 1,000 steps and 100 kcal. The deviations may be those of other samples, `like` these.
    """
    daily = [j for j, feature in enumerate(samples.features) if not feature.detail]
    daily = daily or list(range(len(samples.features)))
    features, values = tuple(samples.features[j] for j in daily), samples.values[:, daily]
    unit = 10 ** np.round(np.log10(_spread((like or samples).values)[daily] / 5))
    unit[[feature.category for feature in features]] = 1
    values /= unit
    values.round(out=values)
    values *= unit
    return replace(samples, features=features, values=values)


class DayMatcher:
    """A release, ready to be searched for known days."""

    def __init__(self, release: Samples) -> None:
        self.release = release
        self.used = [j for j, feature in enumerate(release.features) if not feature.context]
        # The most varied column comes first, since it ends a hopeless comparison soonest.
        some = release.values[:: max(1, len(release) // 10_000)]
        self.used.sort(key=lambda j: np.sum(np.unique(some[:, j], return_counts=True)[1] ** 2))
        spread = _spread(release.values)
        self.scale: Floats = np.array(
            [1 / CAP if release.features[j].category else spread[j] for j in self.used]
        )
        self.points = self._points(release.values)
        # Rows that are near each other are at least as near along any one direction.
        direction = np.random.default_rng(0).uniform(0.5, 1, len(self.used))
        self.direction = direction / max(float(np.linalg.norm(direction)), 1e-9)
        order = np.argsort(key := self._along(self.points))
        self.key, self.key_row = key[order], order.astype(np.int32)

    def _along(self, points: Floats) -> Floats:
        return np.concatenate([points[rows] @ self.direction for rows in slices(len(points))])

    def _points(self, values: Floats) -> Floats:
        points = np.empty((len(values), len(self.used)), self.release.values.dtype)
        for rows in slices(len(values)):
            scaled = values[rows].take(self.used, axis=1) / self.scale
            points[rows] = np.where(np.isnan(scaled), MISSING, scaled)
        return points

    def rank(
        self, known: Samples, trials: Trials, *, dated: bool, consecutive: bool, values: Ints | None = None
    ) -> Ints:
        """For each trial of `known` rows, how many people lie nearer than the owner, how many as near, and
        how many of the latter share the owner's entry in `values`: trials x 3."""
        values = np.arange(self.release.people) if values is None else values
        release = (self.points, self.release.time, self.release.bounds)
        points = (
            self.points[trials.rows] if known is self.release else self._points(known.values[trials.rows])
        )
        held = (points, known.time[trials.rows], trials.bounds)
        to_owner = _distances_to_owners(release, held, trials.owner, dated=dated, consecutive=consecutive)
        key = self._along(points)
        reach = np.sqrt(to_owner).repeat(np.diff(trials.bounds)) * (1 + 2e-6) + 1e-12 * (1 + np.abs(key))
        firsts = self.key.searchsorted(key - reach)
        index = (
            self.key_row,
            self.release.person,
            firsts,
            self.key.searchsorted(key + reach, "right") - firsts,
        )
        shuffled = np.random.default_rng(0).permutation(self.release.people)
        ranks, room = np.zeros((len(to_owner), 3), np.int64), np.full((2, len(shuffled)), -1)
        _rank(release, index, held, trials.owner, to_owner, values, shuffled, dated, consecutive, room, ranks)
        return ranks


def _distances_to_owners(release: Days, held: Days, owner: Ints, *, dated: bool, consecutive: bool) -> Floats:
    """Without dates the distance is seldom more than with them, and that limit ends most comparisons at once."""
    every = np.arange(len(owner))
    by_date = np.full(len(owner), np.inf)
    _owners_distances(release, held, owner, every, True, consecutive, by_date)
    if dated:
        return by_date
    distances = by_date * (1 + 1e-6)
    _owners_distances(release, held, owner, every, False, consecutive, distances)
    farther = np.flatnonzero(distances > by_date)
    distances[farther] = np.inf
    _owners_distances(release, held, owner, farther, False, consecutive, distances)
    return distances


def _spread(values: Floats) -> Floats:
    spread = spreads(values)
    return np.where(spread > 0, spread, 1.0)


@compiled
def _apart(points: Floats, i: int, known: Floats, k: int, limit: float) -> float:
    total = 0.0
    for j in range(points.shape[1]):
        gap = points[i, j] - known[k, j]
        total += min(gap * gap, CAP)
        if total > limit:
            return total
    return total


@compiled
def _distance(
    release: Days, p: int, held: Days, t: int, dated: bool, consecutive: bool, limit: float
) -> float:
    """From the known days of trial `t` to those of person `p`; any value above `limit` where it is above."""
    (points, time, bounds), (known, dates, edges) = release, held
    first, stop, days = bounds[p], bounds[p + 1], edges[t + 1] - edges[t]
    absent = CAP * points.shape[1]
    if consecutive and not dated:
        best = np.inf
        for start in range(first, max(stop - days, first) + 1):
            total = 0.0
            for k in range(days):
                there = start + k < stop
                total += _apart(points, start + k, known, edges[t] + k, limit - total) if there else absent
                if total > limit:
                    break
            best, limit = min(best, total), min(limit, total)
        return best
    total = 0.0
    for k in range(edges[t], edges[t + 1]):
        nearest = absent
        if dated:
            i = min(
                max(first + (dates[k] - time[first]) // DAY, first), stop - 1
            )  # right unless days are missing
            if time[i] != dates[k] and time[first] < dates[k] <= time[stop - 1]:
                i, last = first, stop - 1
                while i < last:  # by halves; Numba takes half a second to compile NumPy's search
                    middle = (i + last) // 2
                    i, last = (middle + 1, last) if time[middle] < dates[k] else (i, middle)
            # A day that is missing fits worse than any that is there.
            nearest = _apart(points, i, known, k, limit - total) if time[i] == dates[k] else absent + 1.0
        else:
            for i in range(first, stop):
                nearest = min(nearest, _apart(points, i, known, k, min(nearest, limit - total)))
                if nearest == 0:
                    break
        total += nearest
        if total > limit:
            break
    return total


@compiled
def _owners_distances(
    release: Days, held: Days, owner: Ints, trials: Ints, dated: bool, consecutive: bool, limits: Floats
) -> None:
    """Write the distance of each of some `trials` over its limit."""
    for t in trials:
        limits[t] = _distance(release, owner[t], held, t, dated, consecutive, limits[t])


@compiled
def _candidates(
    points: Floats, index: Index, held: Days, t: int, in_a_row: bool, limit: float, people: Ints, room: Ints
) -> Ints:
    """Those `people` who may lie within `limit` of trial `t`: they have a row that near to its rarest days.

    `room` has two numbers for each person: the last known day that they were near, and a place in the answer.
    """
    known, (rows, person, firsts, counts) = held[0], index
    start, days = held[2][t], held[2][t + 1] - held[2][t]
    near, kept = room[0], room[1]
    most = len(points) if in_a_row and days > 1 else 3 * len(people)
    for _ in range(days):
        day = start
        for k in range(start, start + days):
            day = k if counts[k] < counts[day] else day
        if counts[day] > most:  # too common to narrow them down
            break
        for at in range(firsts[day], firsts[day] + counts[day]):
            first = rows[at] - (day - start)
            fits = not in_a_row or 0 <= first <= len(points) - days
            for k in range(days if in_a_row else 0):
                if fits and start + k != day:
                    gap = points[first + k, 0] - known[start + k, 0]
                    fits = min(gap * gap, CAP) <= limit
            if fits:
                near[person[rows[at]]] = day
        count = 0
        for n in range(len(people)):
            kept[count] = p = people[n]
            count += near[p] == day
        people = kept[:count]
        counts[day], most = len(points) + 1, 0 if in_a_row else min(most, 50 * count)
    return people


@compiled
def _rank(
    release: Days,
    index: Index,
    held: Days,
    owner: Ints,
    to_owner: Floats,
    values: Ints,
    everyone: Ints,
    dated: bool,
    consecutive: bool,
    room: Ints,
    ranks: Ints,
) -> None:
    for t in range(len(owner)):
        low, high = to_owner[t] * (1 - 1e-9), to_owner[t] * (1 + 1e-9)
        candidates = everyone
        if high < CAP:
            in_a_row = consecutive and not dated
            candidates = _candidates(release[0], index, held, t, in_a_row, high, everyone, room)
        above = level = alike = tried = 0
        while tried < len(candidates) and above + level < CROWD:
            p = candidates[tried]
            tried += 1
            if p != owner[t]:
                rival = _distance(release, p, held, t, dated, consecutive, high)
                above += rival < low
                level += low <= rival <= high
                alike += low <= rival <= high and values[p] == values[owner[t]]
        ranks[t, 0] = above * len(candidates) // tried
        ranks[t, 1] = level * len(candidates) // tried
        ranks[t, 2] = alike * len(candidates) // tried
