"""Data sets to pools of people, and a pool to cohorts of a given size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from wearaudit.data.arrays import Ints
from wearaudit.data.errors import InputError
from wearaudit.data.samples import Samples, Split, Track
from wearaudit.formats import read
from wearaudit.papers.arguments import labels
from wearaudit.parallel import Progress
from wearaudit.samples.dividing import divide
from wearaudit.samples.splits import recording_days
from wearaudit.workflows.tracks import study_clips


@dataclass(frozen=True)
class Pool:
    """The people of one or more data sets. `source` holds each person's place in `names`."""

    track: Track
    names: tuple[str, ...]
    source: Ints
    raw: bool

    @cached_property
    def returning(self) -> list[bool]:
        """Which data sets have someone on several days."""
        samples = self.track.samples
        without_values = replace(samples, values=samples.values[:, :0], features=())
        targets = self.source[recording_days(without_values).known.counts > 0]
        return [n in targets for n in range(len(self.names))]

    def members(self, size: int, split: str, seed: int) -> Ints:
        """A seeded choice that uses up each data set before the next, since people from different studies are
        easier to tell apart. For `days`, the data sets with several days come first."""
        taken_last = ~np.array(self.returning)[self.source] & (split == "days")
        shuffled = np.random.default_rng(seed).random(len(self.source))
        return np.sort(np.lexsort((shuffled, self.source, taken_last))[:size])

    def sources(self, size: int, split: str) -> dict[str, int]:
        return dict(Counter(self.names[n] for n in self.source[self.members(size, split, 0)]))

    def split(self, size: int, split: str, seed: int) -> Split:
        cohort = self.track.of_people(self.members(size, split, seed))
        return divide(cohort, split, seed)[0]


def read_pools(paths: Sequence[Path], jobs: int, progress: Progress | None) -> tuple[list[Pool], bool]:
    """One pool of all raw signals and one for each per-minute table, and whether any of it is simulated."""
    # Everything is opened first, so that a mistake in the last path does not wait for the signals.
    studies = [read([path]) for path in paths]
    raw, pools = {}, []
    for path, label, study in zip(paths, labels(paths), studies, strict=True):
        track = study_clips(study, f"Reading {label}", jobs, progress)
        if track is None:
            raise InputError(
                f"{path} has neither raw signals nor a table of heart rate or activity by the minute. "
                "Give wrist recordings, such as an Empatica E4's."
            )
        if study.recordings:
            raw[label] = track
        else:
            pools.append(Pool(track, (label,), np.zeros(len(track.ids), int), raw=False))
    if raw:
        pools.insert(0, join(raw))
    return pools, any(study.simulated for study in studies)


def join(tracks: dict[str, Track]) -> Pool:
    """Pool tracks of clips. An id that two data sets share stands for two people."""
    parts = [track.samples for track in tracks.values()]
    features = {feature.name: feature for part in parts for feature in part.features}
    column = {name: j for j, name in enumerate(features)}
    values = np.full((sum(map(len, parts)), len(column)), np.nan, np.float32)
    person, recording = np.empty((2, len(values)), int)
    row = people = recordings = 0
    for part in parts:
        assert part.recording is not None
        rows = slice(row, row + len(part))
        values[rows, [column[feature.name] for feature in part.features]] = part.values
        person[rows] = part.person + people
        recording[rows] = part.recording + recordings
        row = rows.stop
        people += part.people
        recordings = recording[rows].max() + 1
    time = np.concatenate([part.time for part in parts])
    samples = Samples(people, person, time, values, tuple(features.values()), recording)
    ids = [f"{name}/{person_id}" for name, track in tracks.items() for person_id in track.ids]
    first = next(iter(tracks.values()))
    source = np.repeat(np.arange(len(parts)), [part.people for part in parts])
    track = Track(first.kind, first.resolution, first.step, ids, samples)
    return Pool(track, tuple(tracks), source, raw=True)
