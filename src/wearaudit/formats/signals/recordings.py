"""Tracks to recordings: the channels of one person, session and time belong together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter

from wearaudit.data.recording import Recording, Signal
from wearaudit.formats.notes import Log
from wearaudit.formats.signals import channels
from wearaudit.formats.signals.track import Loader, SignalTrack


def to_recordings(tracks: Sequence[SignalTrack], log: Log) -> tuple[Recording, ...]:
    ordered = sorted(_without_copies(tracks, log), key=attrgetter("person", "start", "session", "files"))
    by_person = groupby(ordered, key=attrgetter("person"))
    return tuple(_recording(group) for _, theirs in by_person for group in _recorded_together(theirs, log))


def _recorded_together(tracks: Iterable[SignalTrack], log: Log) -> list[list[SignalTrack]]:
    """One person's tracks, in order of their starts, to groups that overlap and have different channels."""
    groups: list[list[SignalTrack]] = []
    unfinished: list[list[SignalTrack]] = []
    for track in tracks:
        unfinished = [group for group in unfinished if any(other.stop > track.start for other in group)]
        running = [group for group in unfinished if any(track.overlap(other) > 0 for other in group)]
        fitting = [group for group in running if all(_fit(track, other) for other in group)]
        if fitting:
            fitting[0].append(track)
            continue
        if any(track.clashes(other) for group in running for other in group):
            text = "Recordings that overlap another of the same person and channels are kept too: {n}."
            log.add("chosen", text, where=[str(track.place)])
        groups.append([track])
        unfinished.append(groups[-1])
    return groups


def _without_copies(tracks: Sequence[SignalTrack], log: Log) -> list[SignalTrack]:
    """A zip beside its unpacked folder is one recording. Under two people, only the user knows whose.

    Copies are known by how they begin, so the longest is kept: another may be a download that was cut short.
    """
    alike = defaultdict(list)
    for track in sorted(tracks, key=lambda track: (-track.stop, track.files)):
        alike[track.digest, track.start, track.channels].append(track)
    kept: list[SignalTrack] = []
    for copies in alike.values():
        first = {track.person: track for track in reversed(copies)}
        spare = [str(track.files[0]) for track in copies if first[track.person] is not track]
        log.add("left out", "Second copies of the same signals: {n}.", n=len(spare), where=spare)
        if len(first) > 1:
            text = "The same signals are under several ids, which may be one person, in {n} case(s)."
            log.add("chosen", text, where=[" = ".join(str(track.place) for track in first.values())])
        kept += first.values()
    return kept


def _fit(a: SignalTrack, b: SignalTrack) -> bool:
    return (a.session, a.dated) == (b.session, b.dated) and set(a.channels).isdisjoint(b.channels)


def _recording(tracks: list[SignalTrack]) -> Recording:
    first, paths = tracks[0], sorted({file for track in tracks for file in track.files})
    several = len(paths) > 1 and all(file.parent == paths[0].parent for file in paths)
    return Recording(
        person=first.person,
        session=first.session,
        start=first.start,
        channels=channels.ordered(name for track in tracks for name in track.channels),
        load=first.load if len(tracks) == 1 else partial(_load_all, tuple(track.load for track in tracks)),
        tags=tuple(sorted({tag for track in tracks for tag in track.tags})),
        utc_offset=first.utc_offset,
        source=str(paths[0].parent) if several else ", ".join(map(str, paths)),
    )


def _load_all(loaders: tuple[Loader, ...]) -> dict[str, Signal]:
    signals = {name: signal for load in loaders for name, signal in load().items()}
    return {name: signals[name] for name in channels.ordered(signals)}
