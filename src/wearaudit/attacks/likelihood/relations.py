"""Numbers worked out from the columns that tell people apart better than the columns do.

A stride is distance over steps; a resting burn is what is left of calories once activity is allowed for.
Neither is named here: both are found from how the columns move together within people.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from wearaudit.data.arrays import Floats, Ints, compiled, median

MIN_ROWS = 20
MAX_PARTNERS = 4
MAX_RATIOS = 12
MAX_TRENDS = 12
MAX_EXPLAINED = 20

Formula = Callable[[Floats], Floats]  # samples x columns to one number for each sample, NaN where undefined


def standardiser(column: Floats) -> Formula:
    """Centre and scale like `column`, holding wild values where single precision can square them."""
    present = column[~np.isnan(column)]
    if not len(present):
        return _undefined
    centre = median(present)
    spread = np.mean(np.abs(present - centre)) or 1.0
    return lambda values: np.clip(values - centre, -1e4 * spread, 1e4 * spread) / spread


def normaliser(column: Floats) -> Formula:
    """Map values to normal scores by their rank in `column`, which removes any skew."""
    ordered = np.sort(column[~np.isnan(column)])
    if not len(ordered):
        return _undefined
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, 65).astype(int)])
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    scores = ndtri(ranks / (2 * len(ordered)))
    knots = knots.astype(float)
    return lambda values: _interpolate(np.array(values, float), knots, scores)


def _undefined(values: Floats) -> Floats:
    """The scale of a column that has no value: nothing can be placed on it."""
    return np.full(len(values), np.nan)


@compiled
def _interpolate(values: Floats, knots: Floats, scores: Floats) -> Floats:
    """As `np.interp` but in place, and several times faster on values in no order, since it never branches."""
    inner, span = knots[1:-1], min(len(knots) - 1, 1)
    for i in range(len(values)):
        value, low = values[i], 0
        for k in range(len(inner)):
            low += inner[k] <= value
        share = min(max((value - knots[low]) / (knots[low + span] - knots[low]), 0), 1) if span else 0
        values[i] = value if np.isnan(value) else scores[low] + share * (scores[low + span] - scores[low])
    return values


def within(values: Floats, person: Ints) -> Floats:
    """Subtract each person's mean from `values` (samples x columns, sorted by person); NaN becomes 0."""
    present = ~np.isnan(values)
    filled = np.where(present, values, 0.0)
    starts, index = _by_person(person)
    totals = np.maximum(np.add.reduceat(present, starts, dtype=float), 1e-12)
    return np.where(present, filled - (np.add.reduceat(filled, starts) / totals)[index], 0.0)


def _by_person(person: Ints) -> tuple[Ints, Ints]:
    """Where each person's rows start, and each row's person, counting only those who have rows."""
    first = np.append(True, person[1:] != person[:-1])
    return np.flatnonzero(first), np.cumsum(first) - 1


def logarithm(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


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
        for partner, scale, knots in zip(self.partners, self.scales, self.knots, strict=True):
            yield (x := scale(values[:, partner]))
            yield from (np.maximum(x - knot, 0) for knot in knots)

    def target(self, values: Floats) -> Floats:
        return logarithm(values[:, self.column]) if self.logged else values[:, self.column]

    def expected(self, values: Floats) -> Floats:
        return sum(
            (slope * term for slope, term in zip(self.slopes, self.terms(values), strict=True)),
            np.zeros(len(values)),
        )

    def residual(self, values: Floats) -> Floats:
        return self.target(values) - self.expected(values)


def find_relations(
    values: Floats, columns: list[int], normal: Floats, person: Ints
) -> tuple[list[Ratio], list[Trend]]:
    """The ratios and trends that gain most over their columns alone. `normal` holds the `columns`' scores."""
    gauge = _Gauge.of(person)
    alone = {j: gauge(values[:, j]) for j in columns}
    centred = within(normal, person)
    present = (~np.isnan(normal)).astype(float)
    shared = present.T @ present
    power = (centred**2).T @ present
    correlation = np.abs(centred.T @ centred) / np.sqrt(np.maximum(power * power.T, 1e-12))
    correlation[shared < MIN_ROWS] = 0
    np.fill_diagonal(correlation, 0)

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
            if ratio not in ratios and not np.isnan(logs := ratio(values)).all():
                ratios[ratio] = gauge(logs) - max(alone[j], alone[k])
        common = [columns[n] for n in nearest if overlap[n] >= 0.8 * overlap[nearest[0]]]
        for chosen in dict.fromkeys(
            [tuple(partners[:1]), tuple(common)] if partners and j in promising else []
        ):
            if trend := _fit_trend(values, person, j, chosen):
                trends.append((gauge(trend.residual(values)) - max(alone[k] for k in (j, *chosen)), trend))
    best_ratios = sorted(ratios, key=lambda ratio: -ratios[ratio])[:MAX_RATIOS]
    best_trends = sorted(trends, key=lambda found: -found[0])[:MAX_TRENDS]
    return [ratio for ratio in best_ratios if ratios[ratio] > 0], [
        trend for gain, trend in best_trends if gain > 0
    ]


def _fit_trend(values: Floats, person: Ints, column: int, partners: tuple[int, ...]) -> Trend | None:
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
    table = np.array([*unfitted.terms(values), unfitted.target(values)], float).compress(rows, axis=1)
    weights, (starts, index) = np.ones(len(person)), _by_person(person)
    for _ in range(3):  # reweighted least squares, so that days of odd wear do not bend the line
        means = np.add.reduceat(table * weights, starts, axis=1) / np.add.reduceat(weights, starts)
        centred = table - means.take(index, axis=1)
        products = (centred * weights) @ centred.T
        slopes = np.linalg.solve(products[:-1, :-1] + 1e-2 * np.eye(len(products) - 1), products[:-1, -1])
        errors = np.abs(centred[-1] - slopes @ centred[:-1])
        weights = 1 / (1 + (errors / (3 * max(median(errors), 0.1 * errors.mean()) or 1.0)) ** 2)
    return Trend(column, partners, bool(logged), scales, knots, slopes)


@dataclass(frozen=True)
class _Gauge:
    """How much closer a number lies to the same person's other samples than to other people's, in nats."""

    own: Ints
    other: Ints

    @staticmethod
    def of(person: Ints) -> "_Gauge":
        rng = np.random.default_rng(0)
        start, stop = np.searchsorted(person, person, "left"), np.searchsorted(person, person, "right")
        rows, count = np.arange(len(person)), stop - start
        own = start + (rows - start + 1 + (rng.random(len(rows)) * (count - 1)).astype(int)) % count
        return _Gauge(np.where(count > 1, own, -1), rng.permutation(rows))

    def __call__(self, column: Floats) -> float:
        own = np.abs(column - column[self.own])[self.own >= 0]
        other = np.abs(column - column[self.other])
        own, other = own[~np.isnan(own)], other[~np.isnan(other)]
        if min(len(own), len(other)) < MIN_ROWS // 2 or not other.any():
            return 0.0
        floor = 0.02 * other.mean()
        return float(np.log(other + floor).mean() - np.log(own + floor).mean())
