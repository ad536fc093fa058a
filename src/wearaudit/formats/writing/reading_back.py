"""A release's files to a `Study`, by the ordinary reader."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.data.recording import Recording, Signal
from wearaudit.data.spreadsheets import safe_headers, unescape
from wearaudit.data.study import Study, Table
from wearaudit.formats.codebook.cells import spell_limits
from wearaudit.formats.descriptor import origin_of
from wearaudit.formats.reading import read
from wearaudit.formats.sheets import general
from wearaudit.formats.signals import channels
from wearaudit.formats.storage import files
from wearaudit.formats.tables.dates import ORDERS
from wearaudit.formats.writing import summaries
from wearaudit.formats.writing.files import File

_ROLL = "has_a_recording"
_PART = re.compile(r"part-\d+")


def read_recordings(folder: Path, paths: Sequence[Path]) -> tuple[Study, list[Path]]:
    """The recordings among a release's files, and the files that hold none."""
    raw = [path for path in paths if _in_a_part(path, folder)]
    study = _raw_recordings(folder, raw) if raw else Study(())
    recordings = list(study.recordings)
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
    recordings.sort(key=lambda recording: (recording.person, recording.start))
    return replace(study, recordings=tuple(recordings)), rest


def read_release(path: Path, **reading: Any) -> Study:
    """Read a release with the options of `read`. Tables of summaries and events become recordings again."""
    found = files.find_files([path]) if path.is_dir() else []
    is_summarised = any(file.stem.startswith(summaries.SUMMARIES) and file.parent == path for file in found)
    if not is_summarised and origin_of(path) is None:
        return read([path], **reading)
    signals, rest = read_recordings(path, found)
    if not signals.recordings:
        return _unescaped(read([path], **reading))
    unread = [file for file in rest if not files.is_paperwork(file.name)]
    return with_recordings(_unescaped(_read_beside(rest if unread else [], signals.people, reading)), signals)


def with_recordings(tables: Study, signals: Study) -> Study:
    """One study of the two, in which nothing that either reading found or lost is forgotten."""
    return replace(
        tables,
        recordings=(*tables.recordings, *signals.recordings),
        notes=(*tables.notes, *(note for note in signals.notes if note.lost)),
        identifiers=(*tables.identifiers, *signals.identifiers),
    )


def _unescaped(study: Study) -> Study:
    """Without the apostrophes that keep a spreadsheet from running text."""

    def restored(frame: pl.DataFrame) -> pl.DataFrame:
        headers = pl.select(unescape(pl.lit(pl.Series(frame.columns)))).to_series()
        frame = frame.with_columns(unescape(pl.col(pl.String).exclude("person")))
        return (
            frame.rename(dict(zip(frame.columns, headers, strict=True)))
            if headers.is_unique().all()
            else frame
        )

    return _with_frames(study, restored)


def _with_frames(study: Study, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Study:
    return replace(
        study,
        tables=tuple(Table(change(table.frame), table.step) for table in study.tables),
        attributes=None if study.attributes is None else change(study.attributes),
    )


def read_tables(folder: Path, tables: Sequence[File], others: Collection[str]) -> Study:
    """These files of a release, under the names that their fields give. `others` are the people of its recordings."""
    owners = {folder / file.path: (file.person, "") for file in tables if file.person}
    with tempfile.TemporaryDirectory() as aids:
        options = {
            "manifest": _manifest(owners, Path(aids)),
            "codebook": _codebook(tables, Path(aids)),
            "date_order": _date_order(tables),
        }
        described = others if any(file.kind == "people" for file in tables) else ()
        study = _read_beside([folder / file.path for file in tables], described, options)
    fields = {
        field.header: field for file in tables for field in (*file.fields, *file.variables) if field.name
    }
    fields |= dict(zip(safe_headers(list(fields)), fields.values(), strict=True))
    found = [(column, fields[column.header]) for column in study.account.columns() if column.header in fields]
    labels = {name for column, field in found if field.type == "string" for name in column.names}

    def as_released(frame: pl.DataFrame) -> pl.DataFrame:
        # Once its rare labels are withheld, a column may hold only those that look like numbers.
        numbers = [column for column in frame if column.name in labels and column.dtype != pl.String]
        frame = frame.with_columns(column.cast(pl.String).str.strip_suffix(".0") for column in numbers)
        renamed = {c.name: field.name for c, field in found if c.name in frame.columns and c.name != "time"}
        wanted = [renamed.get(name, name) for name in frame.columns]
        return frame.rename(renamed) if len(set(wanted)) == len(wanted) else frame

    return _unescaped(_with_frames(study, as_released))


def _date_order(tables: Sequence[File]) -> str | None:
    """The order of day, month and year, if all the dates that could be misread have the same."""
    patterns = {field.pattern for file in tables for field in file.fields if field.role == "time"}
    doubtful = [pattern.lower() for pattern in patterns if not pattern.startswith("%Y")]
    orders = {"".join(re.findall("%-?([dmy])", pattern))[:3] for pattern in doubtful}.intersection(ORDERS)
    return orders.pop() if len(orders) == 1 else None


def _codebook(tables: Sequence[File], folder: Path) -> Path | None:
    """What the reader had to be told of the source: the person, the time, and what the user called a quantity."""
    rows = []
    for file in {file.pattern: file for file in tables}.values():
        times = [field for field in file.fields if field.role == "time"]
        roles = {field.header: "person" for field in file.fields if field.role == "person"}
        if len(times) == 1 and file.kind == "table":
            roles[times[0].header] = "time"
        if file.kind == "people" and not times:
            roles = {field.header: "attribute" if field.name else "drop" for field in file.fields} | roles
        rows += [(file.pattern, header, role, "") for header, role in roles.items() if header]
        written = {field.header for field in (*file.fields, *file.variables) if field.name}
        for column in file.source.columns if file.source else ():
            if column.header in written - set(roles) and (column.stated.role or column.stated.limits):
                rows.append(
                    (file.pattern, column.header, column.role or "", spell_limits(column.stated.limits))
                )
    return _aid(rows, ["file", "name", "role", "range"], folder / "codebook.csv")


def _manifest(owners: Mapping[Path, tuple[str, str]], folder: Path) -> Path | None:
    rows = [(str(path.absolute()), person, session) for path, (person, session) in owners.items()]
    return _aid(rows, ["path", "person", "session"], folder / "manifest.csv")


def _aid(rows: Sequence[Sequence[str]], header: list[str], path: Path) -> Path | None:
    """A table that one of the reader's options takes, unless it would be empty."""
    if not rows:
        return None
    pl.DataFrame(rows, header, orient="row").write_csv(path)
    return path


def _read_beside(tables: Sequence[Path], others: Collection[str], options: Mapping[str, Any]) -> Study:
    """Read tables that stand beside the recordings of `others`, whose attributes they may hold."""
    if not tables:
        return Study(())
    if not others:
        return read(tables, **options)
    # The reader keeps the attributes of people with measurements, so it is shown one for each of these.
    roll = pl.DataFrame({"person": sorted(others), "date": "2000-01-01", _ROLL: 1})
    with tempfile.TemporaryDirectory() as folder:
        roll.write_csv(Path(folder, "roll.csv"))
        study = read([*tables, Path(folder, "roll.csv")], **options)
    kept = [_without_roll(table) for table in study.tables]
    return replace(study, tables=tuple(table for table in kept if table.measures))


def _without_roll(table: Table) -> Table:
    if _ROLL not in table.measures:
        return table
    frame = table.frame.drop(_ROLL)
    measured = pl.any_horizontal(
        table.frame[_ROLL].is_null(), *(column.is_not_null() for column in frame[:, 2:])
    )
    return Table(frame.filter(measured), table.step)


def _in_a_part(path: Path, folder: Path) -> bool:
    """Whether a file lies in person/part-1 or person/session/part-1."""
    return len(path.relative_to(folder).parts) in (3, 4) and _PART.fullmatch(path.parent.name) is not None


def _raw_recordings(folder: Path, paths: Sequence[Path]) -> Study:
    # Each folder is given a session of its own, so that the reader neither joins two nor has to guess.
    homes = {f"r{number}": home for number, home in enumerate(sorted({path.parent for path in paths}))}
    owners = {home: (home.relative_to(folder).parts[0], label) for label, home in homes.items()}
    with tempfile.TemporaryDirectory() as aids:
        study = read(paths, manifest=_manifest(owners, Path(aids)))
    pieces = defaultdict(list)
    for recording in study.recordings:
        pieces[recording.session].append(recording)
    sessions = {label: "".join(home.relative_to(folder).parts[1:-1]) for label, home in homes.items()}
    return replace(
        study, recordings=tuple(_joined(found, sessions[label]) for label, found in pieces.items())
    )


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
