"""A column's distribution, smoothed so that several people stand behind every part of it."""

import numpy as np
from scipy.special import ndtr, ndtri

from wearaudit.data.arrays import Floats, Ints
from wearaudit.protections.synthesis.domains import Releasable
from wearaudit.protections.synthesis.timeline import ratio
from wearaudit.rules.grids import Domain

SPIKE = 0.02  # a shared value with this share of the rows keeps just that share, as zeros do
BIN_EDGES = ndtr(np.linspace(-3, 3, 25))  # narrow in the tails, where the shape changes fastest
FINE = 1_000  # quantiles worked out, at the least


class Marginal:
    """Spikes at common values, and between them a curve through the means of bins of at least `fewest` people."""

    def __init__(self, values: Floats, person: Ints, limits: Releasable, fewest: int) -> None:
        """The values must be present. What capping takes from their mean is made up within the limits."""
        self.domain = domain = limits.domain
        order = np.argsort(values)
        uncapped, person = values[order], person[order]
        values = (
            uncapped.clip(domain.low, domain.high) if domain.allowed is None else domain.nearest(uncapped)
        )
        counts = np.searchsorted(values, limits.shared, "right") - np.searchsorted(values, limits.shared)
        spiked = counts > 0 if domain.allowed is not None else counts >= SPIKE * len(values)
        self.spikes, self.shares = limits.shared[spiked], counts[spiked] / len(values)
        rest = ~np.isin(values, self.spikes)
        self.places: Floats = np.empty(0)
        self.knots: Floats = np.empty(0)
        if rest.any():
            self.places, knots = _curve(values[rest], person[rest], fewest, domain)
            self.knots = _with_mean(self.places, knots, uncapped[rest].mean(), domain)

    def pool(self, count: int, shift: float, rng: np.random.Generator) -> Floats:
        """So many values in order, evenly through the distribution, which is first moved by `shift` normal scores."""
        fine = max(count, FINE)
        repeats = np.diff(np.rint(np.cumsum(self.shares) * fine).astype(int), prepend=0)
        quantiles = np.repeat(self.spikes, repeats)
        if len(self.knots):
            rest = fine - len(quantiles)
            curve = np.interp((np.arange(rest) + rng.random(rest)) / max(rest, 1), self.places, self.knots)
            quantiles = np.sort(np.concatenate([quantiles, curve]))
        return self.domain.nearest(shifted(quantiles, count, shift))


def shifted(quantiles: Floats, count: int, shift: float) -> Floats:
    """So many of the sorted quantiles, evenly spaced but for a shift in normal scores."""
    places = (np.arange(count) + 0.5) / count
    if shift:
        places = ndtr(ndtri(places) + shift)
    return quantiles[np.minimum((places * len(quantiles)).astype(int), len(quantiles) - 1)]


def _curve(values: Floats, person: Ints, fewest: int, domain: Domain) -> tuple[Floats, Floats]:
    """The places and knots of a quantile function for the sorted values."""
    edges = _bins(person, fewest)
    sizes = np.diff(edges)
    knots = np.add.reduceat(values, edges[:-1]) / sizes
    centres = (edges[:-1] + sizes / 2) / len(values)
    if len(knots) == 1:
        reach = min(values.std() * np.sqrt(3), knots[0] - domain.low, domain.high - knots[0])
        return np.array([0.0, 1.0]), knots[0] + np.array([-reach, reach])
    slopes = np.diff(knots) / np.diff(centres)
    first = max(knots[0] - slopes[0] * centres[0], values[0])
    last = min(knots[-1] + slopes[-1] * (1 - centres[-1]), values[-1])
    return np.concatenate([[0], centres, [1]]), np.concatenate([[first], knots, [last]])


def _with_mean(places: Floats, knots: Floats, mean: float, domain: Domain) -> Floats:
    """Stretch the half of the curve that lies toward the missing mean, without piling values up at the limit."""
    lacking = mean - np.trapezoid(knots, places)
    limit = domain.high if lacking > 0 else domain.low
    middle = np.interp(0.5, places, knots)
    along = ratio(np.abs(knots - middle), np.array(abs(limit - middle))) * (
        np.sign(knots - middle) == np.sign(lacking)
    )
    bulge = along * (limit - knots)
    return knots + bulge * min(float(ratio(np.abs(lacking), np.abs(np.trapezoid(bulge, places)))), 1)


def _bins(person: Ints, fewest: int) -> Ints:
    """Edges of bins of rows, each with enough people."""
    proposed = np.unique(np.append(np.rint(BIN_EDGES * len(person)).astype(int), len(person))).tolist()
    edges, people = [0], set[int]()
    start = 0
    for end in proposed:
        # The first rows of a large bin nearly always settle it.
        people.update(person[start : min(end, start + 20 * fewest)].tolist())
        if len(people) < fewest:
            people.update(person[start:end].tolist())
        start = end
        if len(people) >= fewest:
            edges.append(end)
            people = set()
    if len(edges) == 1:
        return np.array([0, len(person)])
    return np.array([*edges[:-1], len(person)])
