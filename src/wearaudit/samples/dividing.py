"""A track to its splits, by name, and to the parts that a release is rehearsed on."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.data.errors import NotApplicableError
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.samples import Samples, Split, Track
from wearaudit.data.study import MINUTE
from wearaudit.samples import splits
from wearaudit.samples.sessions import named_sessions

MAX_KNOWN_ROWS = 200_000  # of a table finer than a day; past it, every day is thinned alike
LEAST_KNOWN_ROWS = 500  # for each person, however many there are: fewer would weaken the attacks


def divide(
    track: Track, split: str, seed: int, *, sessions: tuple[tuple[str, ...], ...] = (), last: int = 0
) -> tuple[Split, list[str]]:
    """The track's `split`, and the ids of the people in its release.

    `holdout` keeps the `last` days back. `sessions` are those released and those known, for `days`.
    """
    samples = track.samples
    if track.kind == "days":
        divided = _divide_days(samples, split, last, seed)
    elif track.kind == "rows":
        divided = splits.by_day(samples, partial(_divide_days, split=split, last=last, seed=seed))
        most = max(MAX_KNOWN_ROWS // max(samples.people, 1), LEAST_KNOWN_ROWS)
        divided = replace(divided, known=divided.known.thinned(most, seed))
    elif split == "halves":
        divided = splits.recording_halves(samples, gap=math.ceil(MINUTE / track.step))
    elif split == "random":
        divided = splits.random(samples, seed)
    elif sessions:
        divided = splits.sessions(samples, *named_sessions(track.sessions, sessions))
    else:
        divided = splits.recording_days(samples)
    members = np.flatnonzero(divided.release.counts)
    if len(members) < samples.people:
        divided = divided.of_people(members)
    if len(members) < 2:
        raise NotApplicableError(f"fewer than two people have data by {track.resolution}")
    if not len(divided.known):
        if track.signals and split == "days":
            raise NotApplicableError(
                "nobody has recordings on several days, so the other-day risk was not measured"
            )
        raise NotApplicableError("nobody has enough data to be split in two")
    return divided, [track.ids[p] for p in members]


def part_of(track: Track, samples: Samples, ids: list[str]) -> Track:
    """The track with only these `samples` of the people `ids`. Its recordings are cut to fit."""
    present = np.flatnonzero(samples.counts)
    part = replace(track, ids=[ids[p] for p in present], samples=samples.of_people(present))
    if samples.recording is None or not track.recordings:
        return part
    assert track.samples.recording is not None
    whole = np.bincount(track.samples.recording)
    recordings = list(track.recordings)
    numbers, firsts, counts = np.unique(samples.recording, return_index=True, return_counts=True)
    for number, first, count in zip(numbers, firsts, counts, strict=True):
        if count < whole[number]:
            start, last = samples.time[[first, first + count - 1]] - recordings[number].utc_offset
            recordings[number] = cut_recording(recordings[number], start, last + track.step)
    return replace(part, recordings=tuple(recordings))


def cut_recording(recording: Recording, start: float, stop: float) -> Recording:
    return replace(
        recording,
        start=max(start, recording.start),
        load=partial(_load_between, recording, start, stop),
        tags=tuple(tag for tag in recording.tags if start <= tag <= stop),
        source=f"{recording.source} from {start:.0f} to {stop:.0f}",
    )


def _load_between(recording: Recording, start: float, stop: float) -> dict[str, Signal]:
    parts = {name: signal.between(start, stop) for name, signal in recording.load().items()}
    return {name: signal for name, signal in parts.items() if len(signal.values)}


def _divide_days(days: Samples, split: str, last: int, seed: int) -> Split:
    if split == "holdout":
        return splits.holdout(days, last)
    if split == "random":
        return splits.random(days, seed)
    return replace(splits.halves(days), name=split)
