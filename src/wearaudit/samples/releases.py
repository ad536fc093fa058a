"""A release, or what an attacker holds, sampled so that it can be set beside the original."""

import hashlib
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.release import Release
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Study, Table
from wearaudit.parallel import Workers, local_threads, run_all
from wearaudit.samples.days import table_tracks
from wearaudit.samples.episodes import SECONDS, Cut, cut_signals, episode_track
from wearaudit.signals.screening import screen
from wearaudit.signals.summaries import summarise, time_span

SUMMARIES_IN_A_ROW = 5  # several show how a person varies, which one alone does not


class Summaries:
    """Recordings summarised, each once, since that is slow and many recipes and attackers begin with it."""

    def __init__(self) -> None:
        self._done: dict[tuple[Recording, int], dict[str, Signal]] = {}

    def of(self, recording: Recording, seconds: int) -> dict[str, Signal]:
        """From the sound parts of the recording's `channels`."""
        key = replace(recording, session=""), seconds
        if key not in self._done:
            sound = screen(recording.load())[0]
            self._done[key] = summarise(
                {name: sound[name] for name in recording.channels if name in sound}, seconds
            )
        return self._done[key]

    def study(self, part: Track, seconds: int) -> Study:
        assert part.samples.recording is not None
        recordings = (part.recordings[number] for number in np.unique(part.samples.recording))
        return Study((), recordings=tuple(replace(r, load=partial(self.of, r, seconds)) for r in recordings))


def with_attributes(study: Study, names: list[str]) -> Study:
    """The study with these columns among its attributes, as the original has them, wherever its files put them."""
    tables, attributes = [], study.attributes
    for table in study.tables:
        moving = [name for name in table.measures if name in names]
        if len(moving) < len(table.measures):
            tables.append(Table(table.frame.drop(moving), table.step))
        if attributes is not None:
            moving = [name for name in moving if name not in attributes.columns]
        if moving:
            moved = table.frame.group_by("person").agg(pl.col(moving).drop_nulls().first())
            if attributes is not None:
                moved = attributes.join(moved, on="person", how="full", coalesce=True)
            attributes = moved.sort("person")
    return replace(study, tables=tuple(tables), attributes=attributes)


def in_owners_order(release: Release) -> tuple[Study, dict[str, str]]:
    """The records renamed to stand in the order of their owners, and each one's owner.

    The attacks' random choices follow that order, so the same data give the same figures under any pseudonyms.
    The new names hold no pseudonym, so no task that goes to a cluster carries the key.
    """
    study = release.study
    if release.key is None:
        return study, {}
    owner = dict(release.key.select("pseudonym", "person").drop_nulls().iter_rows())
    name = {record: f"{owner.get(record, '~')}\t{n}" for n, record in enumerate(study.people)}
    renamed = pl.col("person").replace(name)
    tables = tuple(
        Table(table.frame.with_columns(renamed).sort("person", maintain_order=True), table.step)
        for table in study.tables
    )
    recordings = sorted(
        (replace(recording, person=name[recording.person]) for recording in study.recordings),
        key=lambda recording: (recording.person, recording.start),
    )
    attributes = study.attributes
    if attributes is not None:
        attributes = attributes.filter(pl.col("person").is_in(study.people)).with_columns(renamed)
    owners = {name[record]: owner[record] for record in name if record in owner}
    return replace(study, tables=tables, recordings=tuple(recordings), attributes=attributes), owners


def episode_lengths(release: Study, original: Track) -> tuple[int, ...]:
    """The seconds in an episode of this release: as in the original, unless it holds only summaries of it."""
    released, was = (
        sample_seconds(recordings[0]) for recordings in (release.recordings, original.recordings)
    )
    if released <= max(was, SECONDS):
        return (SECONDS,)
    return released, SUMMARIES_IN_A_ROW * released


def sample_seconds(recording: Recording) -> int:
    """The whole seconds between the samples of its fastest channel."""
    return round(1 / max((signal.rate for signal in recording.load().values()), default=1))


def sample_beside(study: Study, source: Track | None, lengths: tuple[int, ...], jobs: Workers) -> Sampled:
    """The tracks of a `study` that was made from the recordings of `source`, if it has any.

    Its signals are not screened, since screening could hide from the attacks what a protection has left.
    A recording that is the same as one of the source's, sample for sample, has that one's episodes.
    """
    tracks = table_tracks(study)[0] if study.tables else []
    if not study.recordings:
        return Sampled(tracks, study.attributes)
    threads = local_threads(jobs)  # a release's files are not a cluster's to open
    unchanged: dict[bytes, Cut] = {}
    if source and lengths == (SECONDS,):
        assert source.samples.recording is not None
        numbers = np.unique(source.samples.recording)
        unchanged = dict(run_all("", [partial(_known_episodes, source, n) for n in numbers], threads, None))
    tasks = [partial(_episodes, recording, lengths, unchanged) for recording in study.recordings]
    for seconds, cuts in zip(lengths, zip(*run_all("", tasks, threads, None), strict=True), strict=True):
        if track := episode_track(study.recordings, cuts, seconds, copies=True)[0]:
            tracks.append(replace(track, recordings=()))
    return Sampled(tracks, study.attributes)


def _known_episodes(source: Track, number: int) -> tuple[bytes, Cut]:
    """One recording's fingerprint, and its episodes with times counted from its start."""
    recording, samples = source.recordings[number], source.samples
    signals = recording.load()
    rows = samples.recording == number
    starts = samples.time[rows] - recording.utc_offset - time_span(signals)[0]
    return _fingerprint(signals), Cut(starts, samples.values[rows], samples.features, [], ())


def _episodes(recording: Recording, lengths: tuple[int, ...], unchanged: dict[bytes, Cut]) -> list[Cut]:
    signals = recording.load()
    if unchanged and signals and (known := unchanged.get(_fingerprint(signals))):
        span = time_span(signals)
        return [replace(known, starts=known.starts + span[0], span=span)]
    return [cut_signals(signals, seconds) for seconds in lengths]


def _fingerprint(signals: dict[str, Signal]) -> bytes:
    digest = hashlib.sha256()
    for name, signal in sorted(signals.items()):
        values = signal.values[~np.isnan(signal.values)].astype(np.float32)
        if len(values):
            digest.update(f"{name} {signal.rate:g}".encode())
        # Files hold whole beats, so intervals that were cut in the middle of one do not come back the same.
        if name != "ibi" or "ppg" not in signals:
            digest.update((values + 0).tobytes())  # adding turns -0.0 into 0.0
    return digest.digest()
