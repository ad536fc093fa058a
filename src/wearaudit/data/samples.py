"""Samples of people, and their split into a release and what the attacker knows."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, Ints, ranges
from wearaudit.data.recording import Recording

_TIME_BITS = 40  # of a time in seconds: they repeat only after 34,000 years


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

    def column(self, feature: Feature) -> Floats:
        return self.values[:, self.features.index(feature)]

    def shuffled_position(self, rng: np.random.Generator) -> Ints:
        """Each row's place in a random order of its person's rows, from 0."""
        return self.position[np.lexsort((rng.random(len(self)), self.person))]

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
        draws = np.random.default_rng(seed).random(len(self))
        return self.take(draws * self.counts[self.person] < most)

    def of_people(self, people: Ints) -> Self:
        """The rows of some people (sorted), numbered again from 0."""
        if len(people) == self.people:
            return self
        return self.repeated(people)

    def repeated(self, people: Ints) -> Self:
        """New person n has the rows of `people[n]`, who may come in any order and again; none for -1."""
        if np.array_equal(people, np.arange(self.people)):
            return self
        counts = np.where(people >= 0, self.counts[people], 0)
        rows = ranges(self.bounds[people], counts)
        return replace(self.take(rows), people=len(people), person=np.arange(len(people)).repeat(counts))

    def followed_by(self, others: "Samples") -> Self:
        """With other people after these."""
        recording = None
        if self.recording is not None and others.recording is not None:
            recording = np.append(self.recording, others.recording + self.recording.max() + 1)
        return replace(
            self,
            people=self.people + others.people,
            person=np.append(self.person, others.person + self.people),
            time=np.append(self.time, others.time),
            values=np.vstack([self.values, others.with_features(self.features).values]),
            recording=recording,
        )

    def of_columns(self, columns: Collection[str]) -> Self:
        """The features that are made from these columns alone."""
        kept = [j for j, feature in enumerate(self.features) if set(feature.columns) <= set(columns)]
        return replace(self, values=self.values[:, kept], features=tuple(self.features[j] for j in kept))

    def with_features(self, features: tuple[Feature, ...]) -> Self:
        """The same rows with the `features` of other samples, and their codes. What these lack is missing."""
        if [(f, f.levels) for f in features] == [(f, f.levels) for f in self.features]:
            return self
        place = {feature: j for j, feature in enumerate(self.features)}
        values = np.full((len(self), len(features)), np.nan, self.values.dtype)
        for j, feature in enumerate(features):
            if feature in place:
                values[:, j] = self.values[:, place[feature]]
                if feature.levels:
                    levels = self.features[place[feature]].levels
                    values[:, j] = _recoded(values[:, j], levels, feature.levels)
        return replace(self, values=values, features=features)


def group_starts(person: Ints, key: Ints) -> Bools:
    """Which rows begin a new person, or a new `key` within a person. Both are sorted."""
    return (np.diff(person, prepend=-1) != 0) | (np.diff(key, prepend=0) != 0)


def _recoded(codes: Floats, levels: tuple[str, ...], wanted: tuple[str, ...]) -> Floats:
    """Codes into `levels` as codes into `wanted`. Levels that it lacks are numbered last."""
    number = {level: code for code, level in enumerate(dict.fromkeys(wanted + levels))}
    new_code = np.array([*(number[level] for level in levels), np.nan])
    return new_code[np.nan_to_num(codes, nan=-1).astype(int)]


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
    spans: tuple[tuple[float, float], ...] = ()  # when each recording starts and stops, before any screening

    @property
    def signals(self) -> bool:
        return self.kind in ("episodes", "clips")

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for feature in self.samples.features for name in feature.columns))

    def of_people(self, people: Ints) -> Self:
        return replace(self, ids=[self.ids[p] for p in people], samples=self.samples.of_people(people))

    def of_ids(self, ids: Collection[str]) -> Self:
        wanted = set(ids)
        return self.of_people(np.flatnonzero([person in wanted for person in self.ids]))


@dataclass(frozen=True)
class Sampled:
    """A study or a release as the attacks take it. Each id in `twins` is counted as the one that it maps to."""

    tracks: list[Track]
    attributes: pl.DataFrame | None
    twins: dict[str, str] = field(default_factory=dict)

    @cached_property
    def ids(self) -> list[str]:
        return sorted({person for track in self.tracks for person in track.ids})


@dataclass(frozen=True)
class Split:
    """A release, and other samples of the same people that the attacker knows. They share no sample.

    That is checked unless the sides were `remade` after a split that was checked, and may have other times.
    """

    name: str
    release: Samples
    known: Samples
    remade: bool = False

    def of_people(self, people: Ints) -> Self:
        return replace(self, release=self.release.of_people(people), known=self.known.of_people(people))

    def __post_init__(self) -> None:
        if self.remade:
            return
        released, known = _sample_keys(self.release), _sample_keys(self.known)
        released.sort(kind="stable")  # quick, since it is sorted already but for times before 1970
        if not len(released):
            return
        nearest = released.take(np.searchsorted(released, known), mode="clip")
        if np.any(nearest == known):
            raise ValueError(
                f"The split {self.name!r} puts a sample both in the release and among the known."
            )


def _sample_keys(samples: Samples) -> Ints:
    """One number for each sample: its recording, or else its person, and then its time."""
    source = samples.person if samples.recording is None else samples.recording
    time = samples.time & ((1 << _TIME_BITS) - 1)
    return (source.astype(np.int64) << _TIME_BITS) | time
