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

SECONDS = 10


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
    return *screen(loaded), tuple(name for name in recording.channels if name not in loaded)


def cut(recording: Recording, seconds: int = SECONDS) -> Cut:
    loaded = recording.load()
    signals, findings = screen(loaded)
    unreadable = tuple(name for name in recording.channels if name not in loaded)
    return replace(
        cut_signals(signals, seconds), findings=findings, unreadable=unreadable, span=time_span(loaded)
    )


def cut_signals(signals: dict[str, Signal], seconds: int) -> Cut:
    signals = {name: signal for name, signal in signals.items() if len(signal.values)}
    # Each channel's own span, so that one with a wrong clock does not stretch the grid over years.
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
        key = recording.person, len(kept) if copies else hashlib.sha256(episodes.values.tobytes()).digest()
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

    ids = sorted({person for person, _ in kept})
    number = {person: n for n, person in enumerate(ids)}
    column = {
        f: j
        for j, f in enumerate(dict.fromkeys(f for _, episodes in kept.values() for f in episodes.features))
    }
    counts = [len(episodes.starts) for _, episodes in kept.values()]
    values = np.full((sum(counts), len(column)), np.nan, np.float32)
    for rows, (_, episodes) in zip(np.split(values, np.cumsum(counts)[:-1]), kept.values(), strict=True):
        rows[:, [column[feature] for feature in episodes.features]] = episodes.values
    samples = Samples(
        people=len(ids),
        person=np.repeat([number[person] for person, _ in kept], counts),
        time=np.concatenate([e.starts + r.utc_offset for r, e in kept.values()]).round().astype(np.int64),
        values=values,
        features=tuple(column),
        recording=np.repeat(np.arange(len(kept)), counts),
    )
    return Track(
        "episodes",
        "episode",
        seconds,
        ids,
        samples,
        tuple(r.session for r, _ in kept.values()),
        tuple(r for r, _ in kept.values()),
        tuple(episodes.span for _, episodes in kept.values()),
    ), notes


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
        channels = ", ".join(
            sorted({finding.channel for findings in by_source.values() for finding in findings})
        )
        text = (
            f"{kind.capitalize()}: {length} in {len(by_source):,} of {len(cuts):,} recordings ({channels})."
        )
        notes.append(Note("left out", text, tuple(by_source)))
    if unreadable:
        names, sources = zip(*unreadable, strict=True)
        text = f"Channels that could not be read: {len(names):,} ({', '.join(sorted(set(names)))})."
        notes.append(Note("left out", text, sources, lost=True))
    return notes
