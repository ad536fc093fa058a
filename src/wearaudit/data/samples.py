"""Samples of people, and their split into a release and what the attacker knows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints, ranges
from wearaudit.data.recording import Recording


@dataclass(frozen=True)
class Feature:
    """One column of `Samples.values`, made from the study's `columns`.

    A category is held as codes into its `levels`. A `detail` describes what happens within a sample, such as the
    steps taken at 8 o'clock; the others are the values that a daily table would show. Details of one
    `family` are parts of one pattern, such as the hours of a day. A `context` is a category that gives
    the circumstances, such as the weekday, and says nothing about the person by itself.
    """

    name: str
    columns: tuple[str, ...]
    category: bool = False
    detail: bool = False
    family: str = ""
    context: bool = False
    levels: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Samples:
    """Rows of `values` (samples x features, NaN where missing), sorted by `person` and then `time`.

    `person` counts from 0 to `people` - 1, so no id gets this far. `time` is the sample's start in seconds
    since 1970 on the wearer's clock. Episodes also have the number of their `recording`, and are in its order.
    """

    people: int
    person: Ints
    time: Ints
    values: Floats
    features: tuple[Feature, ...]
    recording: Ints | None = None

    def __len__(self) -> int:
        return len(self.person)

    @cached_property
    def bounds(self) -> Ints:
        """Person p has the rows from `bounds[p]` up to `bounds[p + 1]`."""
        return np.searchsorted(self.person, np.arange(self.people + 1))

    @property
    def counts(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def position(self) -> Ints:
        """Each row's place among its person's rows, from 0."""
        return np.arange(len(self)) - self.bounds[:-1].repeat(self.counts)

    def take(self, rows: Bools | Ints | slice) -> Self:
        """Some rows, in order. People keep their numbers."""
        if not isinstance(rows, slice) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        recording = None if self.recording is None else self.recording[rows]
        return replace(
            self,
            person=self.person[rows],
            time=self.time[rows],
            values=self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0),
            recording=recording,
        )

    def thinned(self, most: int, seed: int) -> Self:
        """About `most` rows, at random, of each person who has more."""
        if self.counts.max(initial=0) <= most:
            return self
        return self.take(np.random.default_rng(seed).random(len(self)) * self.counts[self.person] < most)

    def of_people(self, people: Ints) -> Self:
        """The rows of some people (sorted), numbered again from 0."""
        if len(people) == self.people:
            return self
        counts = self.counts[people]
        rows = ranges(self.bounds[people], counts)
        return replace(self.take(rows), people=len(people), person=np.arange(len(people)).repeat(counts))

    def of_columns(self, columns: Collection[str]) -> Self:
        """The features that are made from these columns alone."""
        kept = [j for j, feature in enumerate(self.features) if set(feature.columns) <= set(columns)]
        return replace(self, values=self.values[:, kept], features=tuple(self.features[j] for j in kept))


# A table's days; the rows of a finer table; pieces of signal as features; pieces of signal as they were sampled.
Kind = Literal["days", "rows", "episodes", "clips"]


@dataclass(frozen=True)
class Track:
    """A study's samples of one kind, each `step` seconds long, and who their people are."""

    kind: Kind
    resolution: str
    step: float
    ids: list[str]
    samples: Samples
    sessions: tuple[str, ...] = ()  # of each recording
    recordings: tuple[Recording, ...] = ()

    @property
    def signals(self) -> bool:
        return self.kind in ("episodes", "clips")

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for feature in self.samples.features for name in feature.columns))


@dataclass(frozen=True)
class Split:
    """A release, and other samples of the same people that the attacker knows. They share no sample."""

    name: str
    release: Samples
    known: Samples

    def of_people(self, people: Ints) -> Self:
        return replace(self, release=self.release.of_people(people), known=self.known.of_people(people))

    def __post_init__(self) -> None:
        released, known = (
            (s.person if s.recording is None else s.recording).astype(np.int64) << 40 | s.time & (1 << 40) - 1
            for s in (self.release, self.known)
        )
        released.sort(kind="stable")  # quick, since it is sorted already but for times before 1970
        if len(released) and np.any(released.take(np.searchsorted(released, known), mode="clip") == known):
            raise ValueError(
                f"The split {self.name!r} puts a sample both in the release and among the known."
            )
