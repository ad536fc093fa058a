"""Numbers worked out from the columns that tell people apart better than the columns do.

A stride is distance over steps; a resting burn is what is left of calories once activity is allowed for.
Neither is named here: both are found from how the columns move together within people.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from wearaudit.attacks.likelihood.derived import CACHED_CELLS
from wearaudit.data.arrays import Floats, Ints, compiled, median, slices

MIN_ROWS = 20
MAX_PARTNERS = 4
MAX_RATIOS = 12
MAX_TRENDS = 12
MAX_EXPLAINED = 20
HALVINGS = 6
STRETCHES = 2**HALVINGS  # of a column's ranks, along each of which its normal scores are taken to be straight

Formula = Callable[[Floats], Floats]  # samples x columns to one number for each sample, NaN where undefined


def standardiser(column: Floats) -> Formula:
    """Centre and scale like `column`, holding wild values where single precision can square them."""
    present = column.compress(~np.isnan(column))
    if not len(present):
        return _undefined
    centre = median(present)
    spread = np.abs(present - centre).mean() or 1.0
    farthest = 1e4 * spread
    return lambda values: np.minimum(np.maximum(values - centre, -farthest), farthest) / spread


def normaliser(column: Floats) -> Formula:
    """Map values to normal scores by their rank in `column`, which removes any skew."""
    ordered = np.sort(column.compress(~np.isnan(column)))
    if not len(ordered):
        return _undefined
    knots = np.unique(ordered[(np.arange(STRETCHES + 1) * ((len(ordered) - 1) / STRETCHES)).astype(int)])
    ranks = ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")
    scores = ndtri(ranks / (2 * len(ordered)))
    # Each stretch runs from a knot to the next. Those past the last knot start at infinity, so no value falls in them.
    starts, widths, rises = np.full(STRETCHES, np.inf), np.ones(STRETCHES), np.zeros(STRETCHES)
    used = len(knots) - 1
    starts[: max(used, 1)] = knots[: max(used, 1)]
    widths[:used], rises[:used] = knots[1:] - starts[:used], scores[1:] - scores[:-1]
    return lambda values: _interpolate(np.array(values, float), starts, widths, scores, rises)


def _undefined(values: Floats) -> Floats:
    """The scale of a column that has no value: nothing can be placed on it."""
    return np.full(len(values), np.nan)


@compiled
def _interpolate(values: Floats, starts: Floats, widths: Floats, scores: Floats, rises: Floats) -> Floats:
    """As `np.interp` but in place, and far faster on values in no order, since its search never branches."""
    for i in range(len(values)):
        value, stretch = values[i], np.uint64(0)
        if np.isnan(value):
            continue
        for halving in range(1, HALVINGS + 1):
            step = np.uint64(STRETCHES >> halving)
            stretch += step * np.uint64(starts[stretch + step] < value)
        share = (value - starts[stretch]) / widths[stretch]
        share = 0.0 if share < 0 else share
        share = 1.0 if share > 1 else share
        values[i] = scores[stretch] + share * rises[stretch]
    return values


def within(values: Floats, person: Ints) -> tuple[Floats, Floats, Floats]:
    """`values` (samples x columns, sorted by person) less each person's mean, with 0 for NaN; and the sum and the
    count of the values of each person who has rows: people x columns."""
    starts, sizes = _by_person(person)
    centred = np.array(values.T, float, order="C")
    sums, counts = np.empty((2, len(centred), len(starts)))
    for some in slices(len(centred), max(CACHED_CELLS // len(person), 1)):
        columns = centred[some]
        present = ~np.isnan(columns)
        columns[:] = np.where(present, columns, 0)
        sums[some] = np.add.reduceat(columns, starts, axis=1)
        counts[some] = np.add.reduceat(present, starts, axis=1, dtype=np.int32)
        columns -= (sums[some] / np.maximum(counts[some], 1)).repeat(sizes, axis=1)
        columns *= present
    return centred.T, sums.T, counts.T


def _by_person(person: Ints) -> tuple[Ints, Ints]:
    """Where each person's rows start, and how many they are, for those who have rows."""
    sizes = np.bincount(person)
    sizes = sizes[sizes > 0]
    return sizes.cumsum() - sizes, sizes


def logarithm(values: Floats) -> Floats:
    """NaN where there is none. Those are put in afterwards, since NumPy takes far longer over them."""
    return np.where(values > 0, np.log(np.fmax(values, np.finfo(values.dtype).smallest_subnormal)), np.nan)


@dataclass(frozen=True)
class Ratio:
    top: int
    bottom: int

    def __call__(self, values: Floats) -> Floats:
        return logarithm(values[:, self.top]) - logarithm(values[:, self.bottom])


@dataclass(frozen=True)
class Trend:
    """How a column follows its partners within a person: a broken line in each partner, shared by all."""

    column: int
    partners: tuple[int, ...]
    logged: bool
    scales: tuple[Formula, ...]
    knots: tuple[Floats, ...]
    slopes: Floats

    def terms(self, values: Floats) -> Iterator[Floats]:
        """For each partner, its scaled value and then how far that lies past each knot: terms x samples."""
        for partner, scale, knots in zip(self.partners, self.scales, self.knots, strict=True):
            terms = scale(values[:, partner]) - np.concatenate(([0], knots))[:, None]
            np.maximum(terms[1:], 0, out=terms[1:])
            yield terms

    def target(self, values: Floats) -> Floats:
        return logarithm(values[:, self.column]) if self.logged else values[:, self.column]

    def expected(self, values: Floats) -> Floats:
        return self.slopes @ np.concatenate(list(self.terms(values)))


def find_relations(
    values: Floats, columns: list[int], normal: Floats, person: Ints
) -> tuple[list[Ratio], list[Trend]]:
    """The ratios and trends that gain most over their columns alone. `normal` holds the `columns`' scores."""
    gauge = _Gauge.of(person)
    alone = {j: gauge(values[:, j]) for j in columns}
    centred = within(normal, person)[0]
    present = (~np.isnan(normal)).astype(float)
    shared = present.T @ present
    power = (centred**2).T @ present
    correlation = np.abs(centred.T @ centred) / np.sqrt(np.maximum(power * power.T, 1e-12))
    correlation[shared < MIN_ROWS] = 0
    np.fill_diagonal(correlation, 0)

    logs = {j: logarithm(values[:, j]) for j in columns}
    ratios: dict[Ratio, float] = {}
    trends: list[tuple[float, Trend]] = []
    # Each trend takes a fit, so in a wide table only the columns that tell most by themselves are tried.
    promising = sorted(columns, key=lambda j: -alone[j])[:MAX_EXPLAINED]
    for j, row, overlap in zip(columns, correlation, shared, strict=True):
        nearest = [n for n in np.argsort(-row, kind="stable")[:MAX_PARTNERS] if row[n] > 0.3]
        partners = [columns[n] for n in nearest]
        for k in partners:
            ratio = Ratio(min(j, k), max(j, k))
            # Columns that are never both above zero, such as two sports on different days, have no ratio.
            if ratio not in ratios and not np.isnan(apart := logs[ratio.top] - logs[ratio.bottom]).all():
                ratios[ratio] = gauge(apart) - max(alone[j], alone[k])
        common = [columns[n] for n in nearest if overlap[n] >= 0.8 * overlap[nearest[0]]]
        for chosen in dict.fromkeys(
            [tuple(partners[:1]), tuple(common)] if partners and j in promising else []
        ):
            if fitted := _fit_trend(values, person, j, chosen):
                trend, residual = fitted
                trends.append((gauge(residual) - max(alone[k] for k in (j, *chosen)), trend))
    best_ratios = sorted(ratios, key=lambda ratio: -ratios[ratio])[:MAX_RATIOS]
    best_trends = sorted(trends, key=lambda found: -found[0])[:MAX_TRENDS]
    return [ratio for ratio in best_ratios if ratios[ratio] > 0], [
        trend for gain, trend in best_trends if gain > 0
    ]


def _fit_trend(
    values: Floats, person: Ints, column: int, partners: tuple[int, ...]
) -> tuple[Trend, Floats] | None:
    """The trend, and what it leaves of each sample's value."""
    rows = ~np.isnan(values[:, [column, *partners]]).any(axis=1)
    logged = np.mean(values[rows, column] > 0) > 0.9 if rows.any() else False
    if logged:
        rows &= values[:, column] > 0
    if rows.sum() < MIN_ROWS * len(partners):
        return None
    person, kept = person[rows], {k: values[rows, k] for k in partners}
    scales = tuple(standardiser(kept[k]) for k in partners)
    fifths, ranks = (len(person) - 1) * np.array([0.2, 0.4, 0.6, 0.8]), np.arange(len(person))
    knots = tuple(
        np.unique(np.interp(fifths, ranks, np.sort(scale(kept[k]))))
        for k, scale in zip(partners, scales, strict=True)
    )
    unfitted = Trend(column, partners, bool(logged), scales, knots, np.empty(0))
    whole = np.vstack([*unfitted.terms(values), unfitted.target(values)])
    table = whole.compress(rows, axis=1)
    weights, (starts, sizes) = np.ones(len(person)), _by_person(person)
    for _ in range(3):  # reweighted least squares, so that days of odd wear do not bend the line
        means = np.add.reduceat(table * weights, starts, axis=1) / np.add.reduceat(weights, starts)
        centred = table - means.repeat(sizes, axis=1)
        products = (centred * weights) @ centred.T
        slopes = np.linalg.solve(products[:-1, :-1] + 1e-2 * np.eye(len(products) - 1), products[:-1, -1])
        errors = np.abs(centred[-1] - slopes @ centred[:-1])
        weights = 1 / (1 + (errors / (3 * max(median(errors), 0.1 * errors.mean()) or 1.0)) ** 2)
    return replace(unfitted, slopes=slopes), whole[-1] - slopes @ whole[:-1]


@dataclass(frozen=True)
class _Gauge:
    """How much closer a number lies to the same person's other samples than to other people's, in nats."""

    own: Ints  # for each sample, another of the same person; itself where `lone`
    other: Ints
    lone: Ints

    @staticmethod
    def of(person: Ints) -> "_Gauge":
        rng = np.random.default_rng(0)
        start, stop = np.searchsorted(person, person, "left"), np.searchsorted(person, person, "right")
        rows, count = np.arange(len(person)), stop - start
        own = start + (rows - start + 1 + (rng.random(len(rows)) * (count - 1)).astype(int)) % count
        return _Gauge(own, rng.permutation(rows), np.flatnonzero(count == 1))

    def __call__(self, column: Floats) -> float:
        own, other = np.abs(column - column.take(self.own)), np.abs(column - column.take(self.other))
        own[self.lone] = np.nan
        own, other = own.compress(~np.isnan(own)), other.compress(~np.isnan(other))
        if min(len(own), len(other)) < MIN_ROWS // 2 or not other.any():
            return 0.0
        floor = 0.02 * other.mean()
        return float(np.log(other + floor).mean() - np.log(own + floor).mean())
