"""Paths or a data frame to a `Study`, step by step."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError, check_choice
from wearaudit.data.study import Study, Table
from wearaudit.formats import accounting, aside, clock, contents, names, outside
from wearaudit.formats.codebook import applying
from wearaudit.formats.codebook.book import Codebook
from wearaudit.formats.codebook.reading import read_codebook
from wearaudit.formats.found import FoundData, Hints
from wearaudit.formats.identifiers import fields, masking, personal, prose
from wearaudit.formats.notes import Log
from wearaudit.formats.outside import Format
from wearaudit.formats.persons import owners, person_pattern
from wearaudit.formats.persons.manifest import Manifest, read_manifest
from wearaudit.formats.selection import select_columns
from wearaudit.formats.sheets import frames
from wearaudit.formats.sheets.sheet import Sheet, Stack, stack_alike
from wearaudit.formats.signals.recordings import to_recordings
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry, kept_open, list_entries
from wearaudit.formats.tables import attributes, building, path_groups
from wearaudit.formats.tables.attributes import Traits
from wearaudit.formats.tables.dates import ORDERS


def read(
    paths: Sequence[Path],
    *,
    person: str | None = None,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    date_order: str | None = None,
    manifest: Path | str | None = None,
    timezone: str | None = None,
    codebook: Path | str | None = None,
    formats: Sequence[Format] = (),
    made_up: bool = False,
) -> Study:
    """Read the tables and signals in these files, folders and zips as one study.

    `person` names a column or gives a path pattern such as `{person}/daily.csv`; `time` names a column;
    `columns` keeps only some measures or channels; `date_order` is `dmy`, `mdy` or `ymd`; `manifest` is a
    table of `path`, `person` and perhaps `session`. Each is needed only where an `InputError` asks for it.
    `timezone` is the wearers' zone, such as `Europe/Oslo`, for exports and recordings in UTC that state none.
    `codebook` is a table that says what each column is, or a REDCap data dictionary.
    `formats` are your own kinds of file, which are tried before wearaudit's.
    If the ids are `made_up`, daily rows that repeat an id and a date are further records, and are not merged.
    The study's notes say what was chosen, repaired and left out. Signals stay on disk until they are loaded.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not given:
        raise InputError("No file or folder was given. Name at least one.")
    order = date_order and check_choice("--date-order", date_order, ORDERS)
    pattern = person if person and "{" in person else None
    if pattern and manifest:
        raise InputError("--manifest and a --person pattern both say who is who. Give one of them.")
    if pattern:
        person_pattern.compile_pattern(pattern)
    log, root = Log(), files.common_folder(given)
    hints = Hints(
        person=None if pattern else person,
        time=time,
        order=order,
        zone=clock.check_zone(timezone),
        codebook=_codebook(codebook),
        formats=outside.checked(formats),
        made_up=made_up,
    )
    found = FoundData(root, hints, log)
    entries = _data_files(given, Path(manifest) if manifest else None, found)
    hints = found.hints = replace(hints, codebook=hints.codebook.for_files([entry.path for entry in entries]))
    listed = read_manifest(Path(manifest), root, [entry.path for entry in entries]) if manifest else None
    with kept_open():
        contents.gather(entries, given, found)
    _check_named(found.sheets, found.signal_columns, hints, str(given[0]))
    tracks = owners.name_owners(found.tracks, given, pattern, listed, log) if found.tracks else []
    found.sheets = _with_people(found, pattern, listed, root)
    headers = _header_attributes(found, tracks)
    stacks = _accounted_stacks(found.sheets, hints, log)
    for file in (file for track in tracks for file in track.files):
        log.fates.file(file, "audited")
    others = found.aside
    del found, entries  # The stacks hold the cells now, and give them up as the tables are built.
    searched_root = None if pattern or listed else root
    tables, undated = _build_tables(stacks, tracks, searched_root, hints, log)
    if tracks:
        tracks = _on_the_clock(owners.as_in_tables(tracks, Study(tables).people), hints.zone, log)
    study = Study(tables, recordings=to_recordings(tracks, log))
    study = _with_attributes(
        study, undated, [*headers, *path_groups.groups_of_people(log.fates, root)], hints, log
    )
    with kept_open():
        prose.search(others, study.people, log, quiet=bool(tracks))
    return _finish(study, columns, list(map(str, given)), root, hints, log)


def read_frame(
    frame: object,
    *,
    person: str | None = None,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    codebook: Path | str | None = None,
    made_up: bool = False,
) -> Study:
    """Read a polars or pandas data frame by the rules of `read`. A pandas index counts as columns.

    >>> import polars as pl
    >>> read_frame(pl.DataFrame({"id": ["a", "b"], "date": ["2024-01-31"] * 2, "TotalSteps": [10, 20]}))
    <study of 2 people: steps>
    """
    order = date_order and check_choice("--date-order", date_order, ORDERS)
    sheet = frames.to_sheet(frame)
    if sheet.frame.is_empty():
        raise InputError("The data frame has no rows. Give one with a row for each person and time.")
    hints, log = (
        Hints(person, time, order, clock.check_zone(timezone), _codebook(codebook), made_up=made_up),
        Log(),
    )
    _check_named([sheet], set(), hints, "")
    sheets, tracks = [], []
    for part in contents.adapt(sheet, hints, log):
        found = contents.find_signals(part, partial(replace, part), hints, log)
        tracks += [replace(track, person=track.person or "1") for track in found or ()]
        if not found:
            sheets.append(part)
    undated: list[Stack] = []
    tables = (
        building.to_tables(_accounted_stacks(sheets, hints, log), None, hints, log, undated) if sheets else ()
    )
    recordings = to_recordings(_on_the_clock(tracks, hints.zone, log), log)
    study = _with_attributes(Study(tables, recordings=recordings), undated, [], hints, log)
    return _finish(study, columns, [str(sheet.source)], Path(), hints, log)


def check_format(file_format: Format, sample: Path | str) -> Study:
    """Check your format on a sample file, and return the study that it gives.

    An `InputError` says if the format does not recognise the file, if a part of what it returns is not audited,
    or if its signals cannot be loaded again.
    """
    (file_format,) = outside.checked([file_format])
    if not file_format.recognises(FileEntry(Path(sample))):
        raise InputError(f"The format {file_format.name!r} does not recognise {sample}.")
    study = read([Path(sample)], formats=[file_format])
    if unseen := [note.text for note in study.notes if note.lost]:
        raise InputError(f"Part of {sample} is not audited: {' '.join(unseen)}")
    if any(set(recording.load()) != set(recording.channels) for recording in study.recordings):
        raise InputError(f"The format {file_format.name!r} gives other signals when {sample} is read again.")
    return study


def _header_attributes(found: FoundData, tracks: list[SignalTrack]) -> list[tuple[str, Traits]]:
    """What the headers of files say of their wearers, by person."""
    person_of = {sheet.source.path: sheet.source.person for sheet in found.sheets}
    person_of |= {file: track.person for track in tracks for file in track.files}
    return [(person, traits) for path, traits in found.profiles if (person := person_of.get(path))]


def _build_tables(
    stacks: list[Stack], tracks: list[SignalTrack], root: Path | None, hints: Hints, log: Log
) -> tuple[tuple[Table, ...], list[Stack]]:
    """The dated tables, and the stacks that have no time. A study of signals can do without tables."""
    undated: list[Stack] = []
    if not stacks:
        return (), undated
    try:
        return building.to_tables(
            stacks, root, hints, log, undated, {track.person for track in tracks}
        ), undated
    except building.NoTableError:
        if not tracks:
            raise
        return (), undated


def _codebook(path: Path | str | None) -> Codebook:
    return Codebook() if path is None else read_codebook(Path(path).expanduser())


def _data_files(given: list[Path], manifest: Path | None, found: FoundData) -> list[FileEntry]:
    """List every file in the account, and return those that may be data."""
    entries, log = list(list_entries(files.find_files(given))), found.log
    log.fates.list_files(entry.path for entry in entries)
    fields.in_paths((entry.path for entry in entries), found.root, log)
    for option in filter(None, (manifest, found.hints.codebook.path)):
        for entry in [
            e for e in entries if e.path.name == option.name and e.path.resolve() == option.resolve()
        ]:
            entries.remove(entry)
            if option is manifest:
                aside.note_manifest(entry, log)
            else:
                found.aside.paperwork.append(entry)
    return aside.set_aside(entries, given, found.aside, log)


def _accounted_stacks(sheets: list[Sheet], hints: Hints, log: Log) -> list[Stack]:
    # Exports and reshaped tables have columns that the codebook has not met yet.
    stacks = stack_alike(applying.state(sheet, hints.codebook, log) for sheet in sheets)
    for stack in stacks:
        log.fates.open(stack)
    return stacks


def _with_attributes(
    study: Study, undated: list[Stack], headers: list[tuple[str, Traits]], hints: Hints, log: Log
) -> Study:
    if not undated and not headers:
        return study
    taken = study.columns + study.channels
    traits = attributes.to_attributes(undated, headers, set(study.people), hints.person, taken, log)
    return replace(study, attributes=traits)


def _on_the_clock(tracks: list[SignalTrack], zone: str | None, log: Log) -> list[SignalTrack]:
    """The tracks, with the offset of `zone` for those in UTC."""
    if not (places := [str(track.place) for track in tracks if track.utc]):
        return tracks
    wearer = clock.choose(None, zone, "Recording", places[0], log)
    return [replace(track, utc_offset=wearer.offset(track.start)) if track.utc else track for track in tracks]


def _finish(
    study: Study, columns: Sequence[str] | None, where: list[str], root: Path, hints: Hints, log: Log
) -> Study:
    fields.in_ids(study.people, where, log)
    study = personal.take_out(study, log)
    study, device_columns = applying.on_devices(study, hints.codebook, log)
    applying.check(study, hints.codebook, log)
    study, renamed = masking.mask_names(study, log)
    account = accounting.close(study, log, root, renamed, device_columns)
    study = replace(study, notes=log.notes(), identifiers=log.finds.identifiers(), account=account)
    return study if columns is None else select_columns(study, columns)


def _with_people(found: FoundData, pattern: str | None, manifest: Manifest | None, root: Path) -> list[Sheet]:
    """The tables, with the person that a manifest, a pattern or an export's place gives them."""
    paths = [sheet.source.path or root for sheet in found.sheets]
    if manifest:
        people: list[str | None] = [row[0] if (row := manifest.find(path)) else None for path in paths]
        if not any(people) and not found.tracks:
            raise InputError(f"{manifest.path} lists no table's path, such as {paths[0]}. Add a row for it.")
    elif pattern:
        regex = person_pattern.compile_pattern(pattern)
        people = [person_pattern.match_pattern(regex, path, root) for path in paths]
        if not any(people) and not found.tracks:
            raise InputError(
                f"--person {pattern!r} matches no table's path, such as {found.sheets[0].source}."
            )
    else:
        return owners.name_exports(found.sheets, root)
    return [
        replace(sheet, source=replace(sheet.source, person=person)) if person else sheet
        for sheet, person in zip(found.sheets, people, strict=True)
    ]


def _check_named(sheets: list[Sheet], others: set[str], hints: Hints, given: str) -> None:
    """Refuse a column name that neither the tables nor the `others` have."""
    present = others.union(*(map(names.fold, sheet.header) for sheet in sheets))
    person = [hints.person]
    if hints.person and "," in hints.person and names.fold(hints.person) not in present:
        person = [
            name.strip() for name in hints.person.split(",") if names.fold(name) not in ("file", "folder")
        ]
    for option, name in (*(("--person", name) for name in person), ("--time", hints.time)):
        if name and names.fold(name) not in present:
            header = ", ".join(filter(None, sheets[0].header if sheets else sorted(others)))
            remedy = f"It has: {header}." if header else "Leave it out, or give --person a path pattern."
            first = sheets[0].source if sheets else given
            raise InputError(f"{option} names {name!r}, but {first} has no such column. {remedy}")
