"""Small models of every person in a release.

A model is fitted on some columns, and then gives evidence about known rows.
"""

from collections.abc import Callable
from itertools import pairwise, starmap

import numpy as np

from wearaudit.attacks.base import Pairs
from wearaudit.attacks.likelihood.densities import fit_densities
from wearaudit.attacks.likelihood.evidence import Calculated, FittedModel, Tabulated, add_runs
from wearaudit.attacks.likelihood.relations import within
from wearaudit.data.arrays import Floats, Ints, compiled

FLOOR = 0.1  # any sample may be untypical of its owner, so no single one rules a person out
BLOCK = 500  # people worked on at once
CROWDS = 4  # the cohort's density is the mean of this many, each of a sample of everyone's rows
CROWD_ROWS = 96
# A table's points are this many to the median person's standard deviation, and half as many to the least. That
# keeps its error to about a hundredth of a nat. It reaches `MARGIN` of the cohort's deviations past any value.
STEPS_PER_DEVIATION, MARGIN = 5, 2

Model = Callable[[Floats, Ints, int], FittedModel]  # fitted on (samples x columns, person, people)

NO_EVIDENCE = Calculated(lambda known, pairs: np.zeros(len(pairs.rows), np.float32))


def density(points: Floats, person: Ints, people: int) -> FittedModel:
    """One or two numbers. Where a sample or a person lacks them, there is no evidence either way."""
    complete = ~np.isnan(points[:, 0] + points[:, -1])
    if not complete.all():
        points, person = points.T.compress(complete, axis=1).T, person.compress(complete)
    if not len(points):
        return NO_EVIDENCE
    bounds = person.searchsorted(np.arange(people + 1))
    densities = fit_densities(points, bounds)
    crowds = fit_densities(points[_crowd_rows(bounds)], CROWD_ROWS * np.arange(CROWDS + 1))

    def calculate(known: Floats, pairs: Pairs) -> Floats:
        cohort = crowds(known, Pairs.grid(len(known), CROWDS)).reshape(CROWDS, -1).sum(axis=0) / CROWDS
        return _floored_log(densities(known, pairs, np.maximum(cohort, np.float32(1e-30))))

    if points.shape[1] > 1:
        return Calculated(calculate)
    deviations = np.sort(densities.deviations)
    step = float(min(deviations[len(deviations) // 2], 2 * deviations[0])) / STEPS_PER_DEVIATION
    margin = MARGIN * float(crowds.deviations.max())
    first = float(points.min()) - margin
    count = int((points.max() + margin - first) / step) + 2
    if not Tabulated.pays(count, people):
        return Calculated(calculate)

    def locate(values: Floats) -> Floats:
        return np.minimum(np.maximum((values - first) / step, 0), count - 1)

    return Tabulated(Calculated(calculate), first + step * np.arange(count), locate, people)


def _crowd_rows(bounds: Ints) -> Ints:
    """Rows at even steps through each person in turn, so that people count alike, dealt out to the crowds."""
    edges = np.append(0, bounds[1:][bounds[1:] > bounds[:-1]])
    steps = np.arange(CROWD_ROWS * CROWDS) * ((len(edges) - 1) / (CROWD_ROWS * CROWDS))
    return np.interp(steps, np.arange(len(edges)), edges).astype(int).reshape(-1, CROWDS).T.ravel()


def frequency(values: Floats, person: Ints, people: int) -> FittedModel:
    """How often each person shows this very value: a category, or a number such as a resting day's calories."""
    levels = np.unique(values[:, 0])
    levels = levels[~np.isnan(levels)]
    if not len(levels):
        return NO_EVIDENCE

    def tally(start: int, stop: int) -> tuple[Ints, Ints]:
        """Of some people at a time, since a cell for each sample takes far more room."""
        present = ~np.isnan(values[start:stop, 0])
        level = levels.searchsorted(values[start:stop, 0].compress(present))
        return np.unique(person[start:stop].compress(present) * len(levels) + level, return_counts=True)

    blocks = pairwise(person.searchsorted(np.arange(0, people + BLOCK, BLOCK)))
    cells, counts = map(np.concatenate, zip(*(tally(*block) for block in blocks), strict=True))
    holder, level = np.divmod(cells, len(levels))
    samples = np.bincount(holder, counts)
    cohort = np.bincount(level, counts / samples[holder]) / np.count_nonzero(samples)
    starts = holder.searchsorted(np.arange(people + 1))
    table: tuple[Ints, Ints, Floats, Floats] = (
        starts,
        level.astype(np.int32),
        counts.astype(np.float32),
        cohort.astype(np.float32),
    )

    def locate(known: Floats) -> Floats:
        found = np.minimum(levels.searchsorted(known), len(levels) - 1)
        return np.where(levels[found] == known, found, np.nan)

    def calculate(known: Floats, pairs: Pairs) -> Floats:
        found = np.fmax(locate(known[:, 0]), -1).astype(np.int64)
        ratios, room = np.ones(len(pairs.rows), np.float32), np.zeros(len(levels), np.float32)
        _frequencies(found, pairs.rows, pairs.bounds, *table, room, ratios)
        return _floored_log(ratios)

    if Tabulated.pays(len(levels), people):
        return Tabulated(Calculated(calculate), levels, locate, people)
    return Calculated(calculate)


@compiled
def _frequencies(
    found: Ints,
    rows: Ints,
    bounds: Ints,
    starts: Ints,
    levels: Ints,
    counts: Floats,
    cohort: Floats,
    own: Floats,
    ratios: Floats,
) -> None:
    """Fill in the `ratios` of the pairs whose level is found. `own` is zeros, as room for one person's counts."""
    for p in range(len(bounds) - 1):
        if bounds[p] == bounds[p + 1]:
            continue
        # Witten and Bell's smoothing: the more different values a person has shown, the likelier is a new one.
        total = novelty = max(starts[p + 1] - starts[p], 1)
        for k in range(starts[p], starts[p + 1]):
            own[levels[k]] = counts[k]
            total += counts[k]
        for i in range(bounds[p], bounds[p + 1]):
            level = found[rows[i]]
            if level >= 0:
                ratios[i] = (own[level] / cohort[level] + novelty) / total
        for k in range(starts[p], starts[p + 1]):
            own[levels[k]] = 0


class Habits:
    """What a person's habit in this context (column 1: a weekday, an hour) adds to their usual column 0."""

    def __init__(self, table: Floats, person: Ints, people: int) -> None:
        self.contexts = contexts = int(np.fmax.reduce(table[:, 1], initial=0)) + 1
        counts, sums, squares = np.zeros((contexts, people)), np.zeros((contexts, people)), np.zeros(people)
        value, context = np.asarray(table.T, np.float32, order="C")
        _tally(value, context, person, counts, sums, squares)
        samples = counts.sum(axis=0)
        mean = sums.sum(axis=0) / np.maximum(samples, 1)
        sums, squares = sums - counts * mean, np.maximum(squares - samples * mean**2, 0)
        typical = max(float(squares.sum() / max(samples.sum(), 1)), 1e-3)
        cohort = sums.sum(axis=1) / (counts.sum(axis=1) + 8)
        # Neighbouring contexts, such as Saturday and Sunday, lend each other evidence.
        before, after = np.arange(-1, contexts - 1), np.arange(1 - contexts, 1)
        sums, counts = (a + 0.25 * (a[before] + a[after]) for a in (sums - counts * cohort[:, None], counts))
        habit = np.zeros((contexts + 1, people), np.float32)  # the last context is the unknown one
        habit[:-1] = sums / (counts + 6)
        width = 4 * (squares + 2 * typical) / (samples + 2)
        self.habits = mean.astype(np.float32), width.astype(np.float32), habit
        self.cohort = np.append(cohort, 0)

    def add_pairs(self, known: Floats, weight: float, pairs: Pairs, total: Floats) -> None:
        _rhythm_pairs(*self._placed(known), np.float32(weight), *pairs, *self.habits, total)

    def add_everyone(self, known: Floats, weight: float, run: Ints, total: Floats) -> None:
        _rhythm_everyone(*self._placed(known), np.float32(weight), run, *self.habits, total)

    def _placed(self, known: Floats) -> tuple[Floats, Ints]:
        """Each row's value, less the cohort's habit, and its context."""
        missing = np.isnan(known[:, 0])
        context = np.fmin(np.where(missing, np.nan, known[:, 1]), self.contexts).astype(np.uint32)
        return (np.where(missing, 0, known[:, 0]) - self.cohort[context]).astype(np.float32), context


@compiled
def _tally(
    value: Floats, context: Floats, person: Ints, counts: Floats, sums: Floats, squares: Floats
) -> None:
    """Fill in the counts and sums by context and person, and each person's sum of squares."""
    for i in range(len(person)):
        if not np.isnan(value[i] + context[i]):
            counts[int(context[i]), person[i]] += 1
            sums[int(context[i]), person[i]] += value[i]
            squares[person[i]] += value[i] * value[i]


@compiled
def _rhythm(usual: np.float32, habit: np.float32, width: np.float32) -> np.float32:
    """The log of the ratio of two t densities, one about the `habit` and one about 0.

    That is 3 log(a / b), or 6 artanh(z) with z = (a - b) / (a + b). A habit is seldom as large as the root of the
    `width`, so z is small, and a few terms of the series spare the processor a slow call.
    """
    a, b = width + usual * usual, width + (usual - habit) * (usual - habit)
    z = (a - b) / (a + b)
    square = z * z
    return z * (np.float32(6) + square * (np.float32(2) + square * (np.float32(1.2) + square)))


@compiled
def _rhythm_everyone(
    value: Floats,
    context: Ints,
    weight: np.float32,
    run: Ints,
    mean: Floats,
    width: Floats,
    habit: Floats,
    total: Floats,
) -> None:
    for row in range(len(run)):
        x, at, into = value[row], context[row], run[row]
        if at < len(habit) - 1:
            for p in range(len(mean)):
                total[into, p] += weight * _rhythm(x - mean[p], habit[at, p], width[p])


@compiled
def _rhythm_pairs(
    value: Floats,
    context: Ints,
    weight: np.float32,
    rows: Ints,
    bounds: Ints,
    mean: Floats,
    width: Floats,
    habit: Floats,
    total: Floats,
) -> None:
    usual, habits = np.empty(len(value), np.float32), np.empty(len(value), np.float32)
    for p in range(len(mean)):
        # Gathered first, so that the processor can take many steps of the arithmetic at once.
        for start in range(bounds[p], bounds[p + 1], len(value)):
            stop = min(start + len(value), bounds[p + 1])
            some, into = rows[start:stop], total[start:stop]
            for i in range(len(some)):
                usual[i], habits[i] = value[np.uint32(some[i])], habit[context[np.uint32(some[i])], p]
            for i in range(len(some)):
                into[i] += weight * _rhythm(usual[i] - mean[p], habits[i], width[p])


class Discriminant:
    """All columns at once, with one covariance for everyone: many weak, correlated clues add up here."""

    def __init__(self, table: Floats | Callable[[slice], Floats], person: Ints, people: int) -> None:
        """The `table` may be a function that works out some of its rows, which are a few people's at a time."""
        edges = np.unique(person.searchsorted(np.arange(0, people + BLOCK, BLOCK)))
        products, block_sums, block_counts = np.zeros((1, 1)), [], []
        for rows in starmap(slice, pairwise(edges)):
            centred, sums, counts = within(table(rows) if callable(table) else table[rows], person[rows])
            products = products + centred.T @ centred
            block_sums.append(sums)
            block_counts.append(counts)
        columns, members = len(products), np.flatnonzero(np.bincount(person))
        sums, counts = np.zeros((2, people, columns))
        sums[members], counts[members] = np.vstack(block_sums), np.vstack(block_counts)
        covariance = products / np.sqrt(np.outer(*[np.maximum(counts.sum(axis=0), 1)] * 2))
        shrink = min(0.05 + columns / len(person), 1.0)
        covariance = (1 - shrink) * covariance + np.diag(shrink * np.diag(covariance) + 0.01)
        self.whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)
        self.means = self.project(sums / (counts + 0.5))
        self.centre, self.variance = self.means.mean(axis=0), self.means.var(axis=0).sum()

    def project(self, known: Floats) -> Floats:
        return np.where(np.isnan(known), 0, known).astype(np.float32, copy=False) @ self.whiten

    def add_pairs(self, known: Floats, weight: float, pairs: Pairs, total: Floats) -> None:
        points = self.project(known)
        found = self._evidence(_squares(points, *pairs, self.means), self._crowd(points)[pairs.rows])
        total += np.float32(weight) * found

    def add_everyone(self, known: Floats, weight: float, run: Ints, total: Floats) -> None:
        add_runs(self.everyone(known).T, np.float32(weight), run, total)

    def everyone(self, known: Floats) -> Floats:
        """Known rows x people."""
        points = self.project(known)
        # About the cohort's centre, the three terms stay small enough for single precision.
        means, centred = self.means - self.centre, points - self.centre
        squares = (-2 * means) @ centred.T
        squares += np.sum(means**2, axis=1)[:, None]
        squares += np.sum(centred**2, axis=1)
        return self._evidence(np.maximum(squares, 0, out=squares), self._crowd(points)).T

    def _crowd(self, points: Floats) -> Floats:
        """The mean squared distance to the people."""
        return np.sum((points - self.centre) ** 2, axis=1) + self.variance

    def _evidence(self, squares: Floats, crowd: Floats) -> Floats:
        """Written over the `squares`."""
        freedom = 4 + len(self.centre)
        squares += freedom
        squares /= freedom + crowd
        np.log(squares, out=squares)
        squares *= -freedom / 2
        return squares


@compiled
def _squares(points: Floats, rows: Ints, bounds: Ints, means: Floats) -> Floats:
    squares = np.empty(len(rows), np.float32)
    for p in range(len(bounds) - 1):
        for i in range(bounds[p], bounds[p + 1]):
            row, total = np.uint32(rows[i]), np.float32(0)
            for j in range(points.shape[1]):
                total += (points[row, j] - means[p, j]) * (points[row, j] - means[p, j])
            squares[i] = total
    return squares


def _floored_log(ratios: Floats) -> Floats:
    ratios *= 1 - FLOOR
    ratios += FLOOR
    return np.log(ratios, out=ratios)
