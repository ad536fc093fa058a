"""Names the occasion of each recording."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wearaudit.formats.persons import layout_words
from wearaudit.formats.persons.ids import loose
from wearaudit.formats.persons.layout_words import names_below
from wearaudit.formats.signals.track import SignalTrack


def with_sessions(tracks: Sequence[SignalTrack], root: Path) -> list[SignalTrack]:
    """Name each session after what its path says beside the person, unless it is named already."""
    pieces, above = [], defaultdict(set)
    for track in tracks:
        path = names_below(track.place, root)
        rest = [layout_words.occasion(name, track.person) for name in path]
        level = next((i for i, name in enumerate(path) if track.person in name and rest[i] != name), 0)
        pieces.append((rest[:level], rest[level:]))
        above[loose(track.person)].add(tuple(rest[:level]))
    # Folders above the person that never share a person are groups of people, not occasions.
    grouped = all(len(folders) == 1 for folders in above.values())
    kept = [[name for name in (below if grouped else upper + below) if name] for upper, below in pieces]
    everywhere = set.intersection(*map(set, kept)) if kept else set()
    return [
        replace(track, session=track.session or "/".join(name for name in some if name not in everywhere))
        for track, some in zip(tracks, kept, strict=True)
    ]
