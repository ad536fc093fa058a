"""A study's recordings to episodes: stretches of a few seconds, one after another, described by features."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.samples import Feature, Samples, Track
from wearaudit.data.study import Note
from wearaudit.samples.episode_features import describe
from wearaudit.signals.screening import Finding, screen
from wearaudit.signals.summaries import time_span

SECONDS = 10  # several beats of any pulse. Longer episodes have steadier features, and there are fewer to learn from.


@dataclass(frozen=True)
class Cut:
    """One recording's episodes, which are all that is kept of it."""

    starts: Floats
    values: Floats  # episodes x features
    features: tuple[Feature, ...]
    findings: list[Finding]
    unreadable: tuple[str, ...]
    span: tuple[float, float] = (0.0, 0.0)  # when the signals start and stop


def screened(recording: Recording) -> tuple[dict[str, Signal], list[Finding], tuple[str, ...]]:
    """A recording's sound signals, what was blanked in them, and the channels that could not be read."""
    loaded = recording.load()
    return *screen(loaded), _unreadable(recording, loaded)


def _unreadable(recording: Recording, loaded: dict[str, Signal]) -> tuple[str, ...]:
    return tuple(name for name in recording.channels if name not in loaded)


def cut(recording: Recording, seconds: int = SECONDS) -> Cut:
    """Load a recording, screen it, and describe its episodes."""
    loaded = recording.load()
    signals, findings = screen(loaded)
    unreadable = _unreadable(recording, loaded)
    return replace(
        cut_signals(signals, seconds), findings=findings, unreadable=unreadable, span=time_span(loaded)
    )


def cut_signals(signals: dict[str, Signal], seconds: int) -> Cut:
    signals = {name: signal for name, signal in signals.items() if len(signal.values)}
    # Each channel's span apart, so that one with a wrong clock does not stretch the grid over years.
    origin = min((signal.start for signal in signals.values()), default=0.0)
    spans = [(signal.start - origin, signal.start - origin + signal.seconds) for signal in signals.values()]
    slots = [np.arange(first // seconds, (stop + 0.5) // seconds) for first, stop in spans]
    starts = origin + seconds * np.unique(np.concatenate([np.empty(0), *slots]))
    columns = {
        Feature(f"{channel}: {name}", (channel,)): values
        for channel, signal in sorted(signals.items())
        for name, values in describe(channel, signal, starts, seconds).items()
    }
    values = np.array(list(columns.values()), np.float32).reshape(len(columns), len(starts)).T
    kept = ~np.isnan(values).all(axis=1)
    return Cut(starts[kept], values[kept], tuple(columns), [], (), time_span(signals))


def episode_track(
    recordings: Sequence[Recording], cuts: Sequence[Cut], seconds: int = SECONDS, *, copies: bool = False
) -> tuple[Track | None, list[Note]]:
    """Join the recordings' episodes, and list what screening left out. None if no episode is left.

    A recording that repeats another of the same person is left out too, unless `copies` are wanted.
    """
    notes = _screening_notes(recordings, cuts)
    kept: dict[tuple[str, bytes | int], tuple[Recording, Cut]] = {}
    empty, repeated = [], []
    for recording, episodes in zip(recordings, cuts, strict=True):
        content = len(kept) if copies else hashlib.sha256(episodes.values.tobytes()).digest()
        key = recording.person, content
        if not len(episodes.starts):
            empty.append(recording.source)
        elif key in kept:
            repeated.append(recording.source)
        else:
            kept[key] = recording, episodes
    for sources, reason in (
        (empty, f"with no usable {seconds} seconds"),
        (repeated, "that repeat another exactly"),
    ):
        if sources:
            notes.append(Note("left out", f"Recordings {reason}: {len(sources):,}.", tuple(sources)))
    if not kept:
        return None, notes

    return _joined(list(kept.values()), seconds), notes


def _joined(parts: list[tuple[Recording, Cut]], seconds: int) -> Track:
    recordings = tuple(recording for recording, _ in parts)
    cuts = [episodes for _, episodes in parts]
    ids = sorted({recording.person for recording in recordings})
    number = {person: n for n, person in enumerate(ids)}
    counts = [len(episodes.starts) for episodes in cuts]
    features, values = _stacked([(episodes.features, episodes.values) for episodes in cuts])
    time = np.concatenate([episodes.starts + recording.utc_offset for recording, episodes in parts])
    samples = Samples(
        people=len(ids),
        person=np.repeat([number[recording.person] for recording in recordings], counts),
        time=time.round().astype(np.int64),
        values=values,
        features=features,
        recording=np.repeat(np.arange(len(parts)), counts),
    )
    return Track(
        kind="episodes",
        resolution="episode",
        step=seconds,
        ids=ids,
        samples=samples,
        sessions=tuple(recording.session for recording in recordings),
        recordings=recordings,
        spans=tuple(episodes.span for episodes in cuts),
    )


def _stacked(parts: list[tuple[tuple[Feature, ...], Floats]]) -> tuple[tuple[Feature, ...], Floats]:
    """All the features, and each part's rows of values in turn, with NaN for the features that it lacks."""
    features = tuple(dict.fromkeys(feature for part_features, _ in parts for feature in part_features))
    column = {feature: j for j, feature in enumerate(features)}
    values = np.full((sum(len(rows) for _, rows in parts), len(features)), np.nan, np.float32)
    first = 0
    for part_features, rows in parts:
        values[first : first + len(rows), [column[feature] for feature in part_features]] = rows
        first += len(rows)
    return features, values


def _screening_notes(recordings: Sequence[Recording], cuts: Sequence[Cut]) -> list[Note]:
    found: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    unreadable = []
    for recording, episodes in zip(recordings, cuts, strict=True):
        unreadable += [(name, recording.source) for name in episodes.unreadable]
        for finding in episodes.findings:
            found[finding.kind][recording.source].append(finding)
    notes = []
    for kind, by_source in sorted(found.items()):
        seconds = sum(max(finding.seconds for finding in findings) for findings in by_source.values())
        length = f"{seconds / 60:,.0f} minutes" if seconds >= 120 else f"{max(seconds, 1):.0f} s"
        channels = {finding.channel for findings in by_source.values() for finding in findings}
        extent = f"{length} in {len(by_source):,} of {len(cuts):,} recordings"
        text = f"{kind.capitalize()}: {extent} ({', '.join(sorted(channels))})."
        notes.append(Note("left out", text, tuple(by_source)))
    if unreadable:
        names, sources = zip(*unreadable, strict=True)
        text = f"Channels that could not be read: {len(names):,} ({', '.join(sorted(set(names)))})."
        notes.append(Note("left out", text, sources, lost=True))
    return notes
