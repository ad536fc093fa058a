"""A column's distribution, smoothed so that several people stand behind every part of it."""

import numpy as np
from scipy.special import ndtr, ndtri

from wearaudit.data.arrays import Floats, Ints
from wearaudit.protections.synthesis.domains import Releasable

SPIKE = 0.02  # a shared value with this share of the rows keeps just that share, as zeros do
BIN_EDGES = ndtr(np.linspace(-3, 3, 25))  # narrow in the tails, where the shape changes fastest
FINE = 1_000  # quantiles worked out, at the least


class Marginal:
    """Spikes at common values, and between them a curve through the means of bins of at least `fewest` people."""

    def __init__(self, values: Floats, person: Ints, limits: Releasable, fewest: int) -> None:
        """The values must be present, and within the column's limits."""
        self.domain = domain = limits.domain
        if domain.allowed is not None:
            values = domain.nearest(values)
        order = np.argsort(values)
        values, person = values[order], person[order]
        counts = np.searchsorted(values, limits.shared, "right") - np.searchsorted(values, limits.shared)
        spiked = counts > 0 if domain.allowed is not None else counts >= SPIKE * len(values)
        self.spikes, self.shares = limits.shared[spiked], counts[spiked] / len(values)
        rest = ~np.isin(values, self.spikes)
        self.places, self.knots = _curve(values[rest], person[rest], fewest, domain.low, domain.high)
        if len(self.spikes) and not len(self.knots):
            self.shares = self.shares / self.shares.sum()

    def pool(self, count: int, shift: float, rng: np.random.Generator) -> Floats:
        """So many values in order, evenly through the distribution, which is first moved by `shift` normal scores."""
        fine = max(count, FINE)
        repeats = np.diff(np.rint(np.cumsum(self.shares) * fine).astype(int), prepend=0)
        quantiles = np.repeat(self.spikes, repeats)
        if len(self.knots):
            rest = fine - len(quantiles)
            curve = np.interp((np.arange(rest) + rng.random(rest)) / max(rest, 1), self.places, self.knots)
            quantiles = np.sort(np.concatenate([quantiles, curve]))
        places = (np.arange(count) + 0.5) / count
        if shift:
            places = ndtr(ndtri(places) + shift)
        return self.domain.nearest(quantiles[np.minimum((places * fine).astype(int), fine - 1)])


def _curve(values: Floats, person: Ints, fewest: int, low: float, high: float) -> tuple[Floats, Floats]:
    """The places and knots of a quantile function with the sorted values' mean."""
    if not len(values):
        return np.empty(0), np.empty(0)
    edges = _bins(person, fewest)
    sizes = np.diff(edges)
    knots = np.add.reduceat(values, edges[:-1]) / sizes
    centres = (edges[:-1] + sizes / 2) / len(values)
    if len(knots) == 1:
        reach = min(values.std() * np.sqrt(3), knots[0] - low, high - knots[0])
        return np.array([0.0, 1.0]), knots[0] + np.array([-reach, reach])
    slopes = np.diff(knots) / np.diff(centres)
    first = max(knots[0] - slopes[0] * centres[0], values[0])
    last = min(knots[-1] + slopes[-1] * (1 - centres[-1]), values[-1])
    places, knots = np.concatenate([[0], centres, [1]]), np.concatenate([[first], knots, [last]])
    # Straight lines between the knots shift the mean of a skewed column a little.
    above_first = np.trapezoid(knots, places) - first
    if above_first > 0:
        knots = first + (knots - first) * (values.mean() - first) / above_first
    return places, np.clip(knots, low, high)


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
