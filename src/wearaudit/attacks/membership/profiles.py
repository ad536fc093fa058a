"""What the membership attacks see of the release, of the targets and of other people from the same population."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from wearaudit.data.arrays import Floats, Ints, spreads
from wearaudit.data.samples import Samples

T = TypeVar("T")

MAX_LEVELS = 8  # of a category: its commonest ones get a coordinate each
MAX_COORDINATES = 160  # the statistics grow with its square; daily columns come before the details of a day
LEAST_SPREAD = 0.05  # so that the last digit of a nearly constant series is not magnified
FARTHEST = 8.0  # standard deviations, so that one wild value does not decide a score


@dataclass(frozen=True)
class Profiles:
    """Some people's samples, and their `attributes` (people x columns) in units in which 1 is far apart.

    `points` are the samples in standard deviations, NaN where missing. `tick` is each one's time in steps.
    """

    samples: Samples
    points: Floats
    tick: Ints
    attributes: Floats
    _derived: dict[Any, Any] = field(default_factory=dict, repr=False, compare=False)

    @staticmethod
    def of(
        samples: Samples, step: float, encode: Callable[[Floats], Floats], attributes: Floats
    ) -> "Profiles":
        return Profiles(samples, encode(samples.values), (samples.time // step).astype(np.int64), attributes)

    @property
    def people(self) -> int:
        return self.samples.people

    def derived(self, work: Callable[["Profiles"], T]) -> T:
        """What `work` makes of these profiles, worked out once, since the same targets meet many releases."""
        if work not in self._derived:
            self._derived[work] = work(self)
        return self._derived[work]

    def sums(self, values: np.ndarray) -> Floats:
        """Each person's sum of each column, passing over NaN."""
        return np.add.reduceat(np.where(np.isnan(values), 0, values), self.samples.bounds[:-1], dtype=float)

    @cached_property
    def elapsed(self) -> Ints:
        """Each sample's steps since its person's first."""
        return self.tick - self.tick[self.samples.bounds[self.samples.person]]

    @cached_property
    def counts(self) -> Floats:
        return self.sums(~np.isnan(self.points))

    @cached_property
    def means(self) -> Floats:
        return self.sums(self.points) / np.where(self.counts > 0, self.counts, np.nan)

    @cached_property
    def swings(self) -> Floats:
        """Each sample less its person's mean."""
        return self.points - self.means[self.samples.person].astype(np.float32)

    @cached_property
    def spreads(self) -> Floats:
        return np.sqrt(self.sums(self.swings**2) / np.maximum(self.counts, 1))

    @cached_property
    def steady(self) -> Floats:
        """The swings in their person's own standard deviations; 0 where missing."""
        spread = (self.spreads + LEAST_SPREAD).astype(np.float32)
        return np.nan_to_num(self.swings / spread[self.samples.person])

    @cached_property
    def summary(self) -> Floats:
        """Each person's means, spreads and shares of values that are present."""
        present = self.counts / self.samples.counts[:, None]
        return np.hstack([np.nan_to_num(self.means), self.spreads, present])


@dataclass(frozen=True)
class Inquiry:
    """One release, and the `targets` who are to be scored against it.

    The attacker compares with the `outsiders`, who are some people of the `population`. Target t is compared
    with all of them but `outsiders[unseen[t]]`: for an outsider that is themselves, and for a participant
    one at random, so that nothing but the release tells the two apart.
    """

    release: Profiles
    targets: Profiles
    population: Profiles
    outsiders: Ints
    unseen: Ints

    def sum_of_others(self, values: Floats) -> Floats:
        """From a row for each person of the population, a row for each outsider: the sum of the other outsiders'."""
        theirs = values[self.outsiders]
        return theirs.sum(axis=0) - theirs

    def best_of_others(self, likeness: Floats) -> Floats:
        """From targets x outsiders, each target's highest among those whom the attacker has."""
        likeness = likeness.copy()
        likeness[np.arange(len(likeness)), self.unseen] = likeness.min()
        return likeness.max(axis=1)


def squared_distances(points: Floats, others: Floats) -> Floats:
    products = points @ others.T
    return np.maximum(np.sum(points**2, axis=1)[:, None] - 2 * products + np.sum(others**2, axis=1), 0)


def point_encoder(population: Samples) -> Callable[[Floats], Floats]:
    """A function from values to points: numbers standardised, and categories as standardised marks."""
    some = population.values[:: len(population) // 50_000 + 1]
    sources: list[int] = []
    marked: list[float] = []  # the level that a coordinate marks; NaN for a number
    for j, feature in enumerate(population.features):
        present = some[~np.isnan(some[:, j]), j]
        if feature.context or not len(present) or present.min() == present.max():
            continue
        levels = [np.nan]
        if feature.category:
            counts = np.bincount(present.astype(int))
            levels = list(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts) - 1, MAX_LEVELS)])
        sources += [j] * len(levels)
        marked += levels
    source, level = np.array(sources[:MAX_COORDINATES], int), np.array(marked[:MAX_COORDINATES])

    if not sources:  # a coordinate that is always 0 spares every attack a special case
        return lambda values: np.zeros((len(values), 1), np.float32)

    def unscaled(values: Floats) -> Floats:
        chosen = values.take(source, axis=1)  # in rows, as the attacks read them
        return np.where(np.isnan(level) | np.isnan(chosen), chosen, chosen == level)

    centre, spread = np.nanmean(unscaled(some), axis=0), spreads(unscaled(some))
    return lambda values: np.clip((unscaled(values) - centre) / spread, -FARTHEST, FARTHEST).astype(
        np.float32
    )
