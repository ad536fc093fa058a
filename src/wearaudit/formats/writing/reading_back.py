"""A release's files to a `Study`, by the ordinary reader."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import Study
from wearaudit.formats.reading import read
from wearaudit.formats.sheets import general
from wearaudit.formats.signals import channels
from wearaudit.formats.storage import files
from wearaudit.formats.writing import summaries

_PART = re.compile(r"part-\d+")


def read_recordings(folder: Path, paths: Sequence[Path]) -> tuple[tuple[Recording, ...], list[Path]]:
    """The recordings among a release's files, and the files that hold none."""
    raw = [path for path in paths if _in_a_part(path, folder)]
    recordings = _raw_recordings(folder, raw) if raw else []
    rest = []
    # Events come last, since they belong to recordings.
    for path in sorted(set(paths) - set(raw), key=lambda path: (path.stem == summaries.EVENTS, path)):
        if path.parent != folder or general.format_of(path) is None:
            rest.append(path)
        elif (summarised := summaries.read_summaries(path)) is not None:
            recordings += summarised
        elif recordings and (tagged := summaries.with_events(recordings, path)) is not None:
            recordings = tagged
        else:
            rest.append(path)
    return tuple(sorted(recordings, key=lambda recording: (recording.person, recording.start))), rest


def read_release(path: Path, **reading: Any) -> Study:
    """Read a release with the options of `read`. Tables of summaries and events become recordings again."""
    if not path.is_dir():
        return read([path], **reading)
    found = files.find_files([path])
    if not any(file.stem.startswith(summaries.SUMMARIES) and file.parent == path for file in found):
        return read([path], **reading)
    recordings, rest = read_recordings(path, found)
    tables = [file for file in rest if general.format_of(file) and not files.is_paperwork(file.name)]
    study = read(tables, **reading) if tables else Study(())
    return replace(study, recordings=(*study.recordings, *recordings))


@contextmanager
def manifest_of(owners: Mapping[Path, tuple[str, str]]) -> Iterator[Path]:
    """A manifest that gives each of these paths its person and session."""
    rows = [(str(path.absolute()), person, session) for path, (person, session) in owners.items()]
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "manifest.csv")
        pl.DataFrame(rows, ["path", "person", "session"], orient="row").write_csv(manifest)
        yield manifest


def _in_a_part(path: Path, folder: Path) -> bool:
    """Whether a file lies in person/part-1 or person/session/part-1."""
    return len(path.relative_to(folder).parts) in (3, 4) and _PART.fullmatch(path.parent.name) is not None


def _raw_recordings(folder: Path, paths: Sequence[Path]) -> list[Recording]:
    # Each folder is given a session of its own, so that the reader neither joins two nor has to guess.
    homes = {f"r{number}": home for number, home in enumerate(sorted({path.parent for path in paths}))}
    owners = {home: (home.relative_to(folder).parts[0], label) for label, home in homes.items()}
    with manifest_of(owners) as manifest:
        study = read(paths, manifest=manifest)
    pieces = defaultdict(list)
    for recording in study.recordings:
        pieces[recording.session].append(recording)
    return [
        _joined(found, "".join(homes[label].relative_to(folder).parts[1:-1]))
        for label, found in pieces.items()
    ]


def _joined(pieces: list[Recording], session: str) -> Recording:
    """One folder's channels as one recording, even where they do not overlap in time."""
    return replace(
        pieces[0],
        session=session,
        channels=channels.ordered({name for piece in pieces for name in piece.channels}),
        load=partial(_load, tuple(pieces)),
        tags=tuple(sorted(tag for piece in pieces for tag in piece.tags)),
    )


def _load(pieces: tuple[Recording, ...]) -> dict[str, Signal]:
    signals = {name: signal for piece in pieces for name, signal in piece.load().items()}
    return {name: signals[name] for name in channels.ordered(signals)}
