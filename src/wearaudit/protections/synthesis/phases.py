"""A column that goes through a few phases in order, such as baseline, treatment and follow-up."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.timeline import Timeline

MOST_PHASES = 12
MOVING = 0.25  # the share of people who must reach a second phase: one arm of several may be the only one
ON_A_PATH = 0.8  # the share of those who must follow a path that several do, or the start of one
FEWEST_DAYS = 3  # rows in a typical later phase, if a value comes round again: a passing event is no phase

Path = tuple[float, ...]


@dataclass(frozen=True)
class PhaseModel:
    """The `paths` through the phases that several people take.

    `traits` has a row for each person of the study: their path's number, and how many days in each later phase
    began. Someone who dropped out is taken to have kept to the usual timing, as far as their data allow.
    """

    paths: list[Path]
    traits: Floats

    @property
    def columns(self) -> tuple[Column, ...]:
        path = Column("", tuple(map(str, range(len(self.paths)))))
        return (path, *[Column("")] * (self.traits.shape[1] - 1))

    def values(self, traits: Floats, series: Timeline) -> Floats:
        """The column for people with these traits."""
        traits = np.where(np.isnan(traits), [0, *self.traits[:, 1:].mean(axis=0).round()], traits)
        onsets = np.sort(traits[:, 1:], axis=1)
        # No phase is skipped.
        steps = series.step * np.arange(onsets.shape[1])
        onsets = np.maximum.accumulate(onsets - steps, axis=1) + steps
        phase = (series.elapsed[:, None] >= onsets[series.record]).sum(axis=1)
        padded = np.array([path + path[-1:] * (traits.shape[1] - len(path)) for path in self.paths])
        return padded[traits[series.record, 0].astype(int), phase]


def find_phases(values: Floats, series: Timeline, fewest: int) -> PhaseModel | None:
    present = ~np.isnan(values)
    record, elapsed, values = series.record[present], series.elapsed[present], values[present]
    begins = np.flatnonzero((np.diff(record, prepend=-1) != 0) | (np.diff(values, prepend=np.nan) != 0))
    if len(begins) > MOST_PHASES * series.records or not len(begins):
        return None
    runs = np.split(begins, np.flatnonzero(np.diff(record[begins])) + 1)
    taken = [tuple(values[run].tolist()) for run in runs]
    paths = [
        path for path, people in Counter(taken).most_common() if people >= fewest and len(path) <= MOST_PHASES
    ]
    # A path that is only the start of another is that of people who dropped out, or never moved on.
    paths = [
        path for path in paths if not any(other != path and other[: len(path)] == path for other in paths)
    ]
    numbers = [
        next((n for n, path in enumerate(paths) if path[: len(start)] == start), -1) for start in taken
    ]
    longest = max(map(len, paths), default=0)
    on_path = [number >= 0 for number, path in zip(numbers, taken, strict=True) if len(path) > 1]
    if longest < 2 or len(on_path) < MOVING * len(taken) or np.mean(on_path) < ON_A_PATH:
        return None
    lengths = np.diff(begins, append=len(values))[
        np.searchsorted(begins, [run[1] for run in runs if len(run) > 1])
    ]
    if any(len(set(path)) < len(path) for path in paths) and np.median(lengths) < FEWEST_DAYS:
        return None
    traits = np.full((series.records, longest), np.nan)
    for run, number in zip(runs, numbers, strict=True):
        if number >= 0:
            traits[record[run[0]], : len(run)] = [number, *elapsed[run[1:]]]
    usual = np.nanmedian(traits[:, 1:], axis=0).round()
    ends = series.elapsed[series.starts + series.counts - 1][:, None]
    known = ~np.isnan(traits[:, :1])
    # Those who stayed past the usual onset without moving on never do, so theirs lies beyond the study's end.
    never = np.where(ends >= usual, ends.max() + 1, usual)
    traits[:, 1:] = np.where(np.isnan(traits[:, 1:]), np.where(known, never, usual), traits[:, 1:])
    traits[:, 0] = np.nan_to_num(traits[:, 0])
    return PhaseModel(paths, traits)
