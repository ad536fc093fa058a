"""Gives every track and export its person: by a manifest, a pattern, the file's content or the layout."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats.notes import Log
from wearaudit.formats.persons import layout, layout_words, person_pattern
from wearaudit.formats.persons.ids import links, loose, one_spelling
from wearaudit.formats.persons.layout_words import Names, names_below
from wearaudit.formats.persons.manifest import Manifest
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals.sessions import with_sessions
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files

_PARTS = "Names that add a letter or part number to an id are read as parts of that person's data: {n}."

_LAST_PART = re.compile(r"/part-\d+$")  # a session that was recorded in parts is still one session


def name_owners(
    tracks: Sequence[SignalTrack],
    given: Sequence[Path],
    pattern: str | None,
    manifest: Manifest | None,
    log: Log,
) -> list[SignalTrack]:
    root = files.common_folder(given)
    if manifest:
        return with_sessions([_listed(track, manifest, log) for track in tracks], root)
    # As in tables, a column that tells several people apart counts for more than a pattern.
    ids = defaultdict(set)
    for track in tracks:
        ids[track.files].add(track.person)
    stated = {paths for paths, found in ids.items() if any(found) and (not pattern or len(found) > 1)}
    named = with_sessions([track for track in tracks if track.files in stated], root)
    if rest := [track for track in tracks if track.files not in stated]:
        named += _by_pattern(rest, pattern, root, log) if pattern else _by_layout(rest, root, log)
    named = _one_spelling([replace(t, session=_LAST_PART.sub("", t.session)) for t in named], log)
    devices = {track.person for track in named if layout_words.DEVICE.search(track.person)}
    text = "Ids that look like a device's are taken as people, which is wrong if devices were shared: {n}."
    log.add("chosen", text, n=len(devices), where=devices)
    _note_shared(named, given, log)
    return named


def as_in_tables(tracks: Sequence[SignalTrack], known: Collection[str]) -> list[SignalTrack]:
    """The tracks with their people spelled as the study's tables spell them."""
    link = links({track.person for track in tracks}, set(known))
    return [replace(track, person=link.get(track.person, track.person)) for track in tracks]


def _people_at(places: Sequence[layout.DataPath], root: Path) -> dict[Names, str]:
    """The person of every path. Where no name below the root tells people apart, it may be one person's folder."""
    paths = sorted({place.path for place in places})
    chosen = layout.find_people(places, root) if len(paths) > 1 else {}
    if len(chosen) == len(paths):
        return {path: word.text for path, word in chosen.items()}
    above = layout_words.words(tuple(map(files.without_zip, root.parts[-2:])))
    numbered = [w.text for w in above if w.is_whole_id and (w.level or w.rank >= layout_words.CODE)]
    if chosen or (len(paths) > 1 and not numbered):
        example = max((path for path in paths if path not in chosen), key=len)
        raise InputError(
            f"{root.joinpath(*example)}: no folder or file name says whose it is, and a device id does not, "
            "since devices are passed on. Put each person's files in a folder of their own, give a "
            "--manifest table with the columns path and person, or a pattern such as --person '{person}' "
            "(each name is a person) or '*_{person}' (each device is)."
        )
    below = [word.text for word in sorted(layout_words.words(paths[0]), key=lambda word: -word.rank)]
    likeliest, *_ = *below, *reversed(numbered), files.without_zip(root.name) or "1"
    return dict.fromkeys(paths, likeliest)


def name_exports(sheets: list[Sheet], root: Path) -> list[Sheet]:
    """The sheets, with the person that their place names if they are part of an export."""
    unnamed = [sheet.source for sheet in sheets if not sheet.source.person]
    paths = {source: names_below(source.place, root) for source in unnamed if source.place}
    people = (
        _people_at([layout.DataPath(path) for path in sorted(set(paths.values()))], root) if paths else {}
    )
    named = {source: replace(source, person=people[path]) for source, path in paths.items()}
    return [replace(sheet, source=named.get(sheet.source, sheet.source)) for sheet in sheets]


def _by_layout(tracks: list[SignalTrack], root: Path, log: Log) -> list[SignalTrack]:
    originals = {(track.digest, track.start): track for track in tracks}
    places = []
    for track in tracks:
        # Neither a copy nor a track with no date shows that two things were recorded at once.
        holds = track.channels if track.dated and originals[track.digest, track.start] is track else ()
        places.append(
            layout.DataPath(names_below(track.place, root), frozenset(holds), track.start, track.stop)
        )
    people = _people_at(places, root)
    count = len(set(map(loose, people.values())))
    text = f"The person of signals is taken from the folder or file name: {count:,} in all."
    log.add("chosen", text, where=[f"{root.joinpath(*path)}: {person}" for path, person in people.items()])
    parts = {
        f"{name}: {person}"
        for path, person in people.items()
        for name in path
        if (part := layout_words.PART.fullmatch(name)) and part["whole"].endswith(person)
    }
    log.add("chosen", _PARTS, n=len(parts), where=parts)
    named = [replace(track, person=people[place.path]) for track, place in zip(tracks, places, strict=True)]
    return with_sessions(named, root)


def _listed(track: SignalTrack, manifest: Manifest, log: Log) -> SignalTrack:
    rows = {row for file in track.files if (row := manifest.find(file))}
    if not rows and track.person:
        return track
    if len(rows) != 1:
        cause = "lists its files under several people or sessions" if rows else "has no row for it"
        raise InputError(
            f"{track.files[0]}: {manifest.path} {cause}. Give it one row, with a path that leads from the "
            "study's folder to the recording or to a folder that holds it."
        )
    person, session = rows.pop()
    log.add("chosen", "The person of signals is taken from the manifest.", where=[f"{track.place}: {person}"])
    return replace(track, person=person, session=session or track.session)


def _by_pattern(tracks: list[SignalTrack], pattern: str, root: Path, log: Log) -> list[SignalTrack]:
    regex, sessions = (person_pattern.compile_pattern(pattern, field) for field in ("person", "session"))
    named = []
    for track in tracks:
        for path in (track.place, track.files[0]):
            if person := person_pattern.match_pattern(regex, path, root, whole=path == track.place):
                break
        else:
            raise InputError(
                f"--person {pattern!r} does not match {track.files[0]}. Give a pattern that fits every "
                "recording, or a --manifest table with the columns path and person."
            )
        session = person_pattern.match_pattern(sessions, path, root, whole=path == track.place)
        named.append(replace(track, person=person, session=session or track.session))
    named = _join_parts(named, log)
    text = f"The person of signals is taken from the pattern: {len({t.person for t in named}):,} in all."
    log.add("chosen", text, where=[f"{track.place}: {track.person}" for track in named])
    return with_sessions(named, root)


def _join_parts(tracks: list[SignalTrack], log: Log) -> list[SignalTrack]:
    """`{person}` cannot help matching "S11_a" whole. Parts that were recorded together are two people."""
    wholes = defaultdict(list)
    for track in tracks:
        part = layout_words.PART.fullmatch(track.person)
        wholes[part["whole"] if part else track.person].append(track)
    joined = []
    for whole, of_whole in wholes.items():
        parts = {track.person for track in of_whole}
        if len(parts) > 1 and not any(
            a.person != b.person and a.clashes(b) for a, b in combinations(of_whole, 2)
        ):
            joins = [f"{part}: {whole}" for part in parts - {whole}]
            log.add("chosen", _PARTS, n=len(joins), where=joins)
            of_whole = [replace(track, person=whole) for track in of_whole]
        joined += of_whole
    return joined


def _one_spelling(tracks: list[SignalTrack], log: Log) -> list[SignalTrack]:
    """Ids that are `loose`ly alike are one, unless both are in one session."""
    sessions = defaultdict(set)
    for track in tracks:
        sessions[track.person].add(track.session)
    spelling = one_spelling(sessions, lambda a, b: not sessions[a].isdisjoint(sessions[b]), log)
    return [replace(track, person=spelling.get(track.person, track.person)) for track in tracks]


def _note_shared(tracks: list[SignalTrack], given: Sequence[Path], log: Log) -> None:
    folders = {files.absolute(path) for path in given if path.is_dir() or files.is_zip(path.name)}
    sources: dict[str, set[Path]] = defaultdict(set)
    for track in tracks:
        sources[track.person] |= folders.intersection(files.absolute(track.files[0]).parents)
    shared = [person for person, found in sources.items() if len(found) > 1]
    text = (
        "Ids that occur under several of the given paths are taken as the same people: {n}. "
        "If these are separate studies, audit them separately."
    )
    log.add("chosen", text, n=len(shared), where=shared)
