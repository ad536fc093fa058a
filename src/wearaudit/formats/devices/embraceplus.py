"""Empatica EmbracePlus: raw Avro files, biomarkers by the minute, and the metadata that give the zone.

Folders go by date before participant, so the person comes from the files' content.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import clock
from wearaudit.formats.clock import Zone
from wearaudit.formats.devices import decoded, embraceplus_avro
from wearaudit.formats.found import FoundData
from wearaudit.formats.identifiers import fields
from wearaudit.formats.sheets import general
from wearaudit.formats.signals import channels, grid
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import known

Enrolled = tuple[str, ...]
_Part = tuple[SignalTrack, embraceplus_avro.SessionLoader]
_ID = "participantfullid"
_BOOKKEEPING = ("timestampunix", "timestampiso", _ID, "missingvaluereason")
_SETTING = re.compile("version|model|firmware|algo|sensor|mode|^os|^app|platform")
_NAMES = {
    "prvrmssdms": "hrv",
    "respiratoryratebrpm": "breathing_rate",
    "temperaturecelsius": "skin_temperature",
}


@dataclass
class _Participant:
    """Each of `parts` is one session's track, with what loads it."""

    parts: list[_Part] = field(default_factory=list)
    minutes: list[tuple[known.KnownColumns, np.ndarray]] = field(default_factory=list)
    offsets: list[tuple[int, Zone]] = field(default_factory=list)
    zones: list[tuple[int, Zone]] = field(default_factory=list)


def find(entries: Sequence[FileEntry], found: FoundData) -> list[FileEntry]:
    wearers: dict[Enrolled, _Participant] = defaultdict(_Participant)
    rest = []
    for entry in entries:
        if entry.path.suffix.lower() == ".avro":
            read = _read_avro
        elif general.mentions(entry, "timezonelocation", "timeoffset"):
            read = _read_metadata
        elif general.mentions(entry, "timestampunix", _ID):
            read = _read_minutes
        else:
            rest.append(entry)
            continue
        with found.attempt("EmbracePlus", entry):
            read(entry, wearers, found)
    for enrolled, wearer in wearers.items():
        # Each site numbers its own participants.
        shared = sum(other[-1] == enrolled[-1] for other in wearers) > 1
        _add(wearer, "-".join(enrolled) if shared else enrolled[-1], found)
    return rest


def _read_avro(entry: FileEntry, wearers: dict[Enrolled, _Participant], found: FoundData) -> None:
    for number, session in enumerate(embraceplus_avro.read(entry)):
        fields.in_field("deviceSn", session.serial, str(entry), found.log, "device serial")
        fields.in_field("participantID", session.enrolled[-1], str(entry), found.log, "subject field")
        found.log.unread("EmbracePlus", session.unread, str(entry))
        signals = list(session.signals.values())
        beats = ["ibi"] if embraceplus_avro.intervals(session.peaks, signals) else []
        track = SignalTrack(
            place=files.absolute(entry.path).parent,
            files=(entry.path,),
            start=min(signal.start for signal in signals),
            stop=max(signal.start + signal.seconds for signal in signals),
            channels=channels.ordered([*session.signals, *beats]),
            load=dict,
            digest=decoded.digest(session.signals),
            tags=session.tags,
        )
        wearer = wearers[session.enrolled]
        wearer.parts.append((track, embraceplus_avro.loader(entry, number, session)))
        wearer.offsets.append((int(track.start), session.offset))


def _enrolled(full_id: str) -> Enrolled:
    return tuple(full_id.strip().split("-")[-3:])


def _read_minutes(entry: FileEntry, wearers: dict[Enrolled, _Participant], found: FoundData) -> None:
    sheet = general.read_table(entry)
    # A spreadsheet rounds the Unix time, but leaves the other one whole.
    whole = known.KnownColumns(sheet, found.log).text("timestampunix").str.contains(r"^\d{13}$").any()
    time = "timestampunix" if whole or not general.mentions(entry, "timestampiso") else "timestampiso"
    cells = known.KnownColumns(sheet, found.log, time, found.hints.order)
    ids = cells.text(_ID).forward_fill().backward_fill()
    if ids.null_count():
        raise InputError(f"{entry} has no participant_full_id. Download it again.")
    for full_id in ids.unique().sort():
        fields.in_field("participant_full_id", full_id, str(entry), found.log, "subject field")
        wearers[_enrolled(full_id)].minutes.append((cells, (ids == full_id).to_numpy()))


def _read_metadata(entry: FileEntry, wearers: dict[Enrolled, _Participant], found: FoundData) -> None:
    sheet = general.read_table(entry)
    cells = known.KnownColumns(sheet, found.log)
    time = next((key for key in ("timestampunix", "timestampiso") if key in cells), None)
    since = np.nan_to_num(cells.times(time)) if time else np.zeros(sheet.frame.height)
    id_in_name = files.stem(entry.path.name).removesuffix("_metadata")
    ids = cells.text(_ID).fill_null(id_in_name) if _ID in cells else [id_in_name] * len(since)
    settings = [key for key in cells.places if _SETTING.search(key)]
    cells.leave_others("EmbracePlus", [*_BOOKKEEPING, "timezonelocation", "timeoffset"], settings)
    for full_id, instant, zone in zip(ids, since, cells.text("timezonelocation").fill_null(""), strict=True):
        wearers[_enrolled(full_id)].zones.append((int(instant), zone))


def _add(wearer: _Participant, person: str, found: FoundData) -> None:
    if not wearer.parts and not wearer.minutes:
        return
    # An offset of 0 throughout may mean that none was set.
    offsets = wearer.offsets if any(offset for _, offset in wearer.offsets) else []
    in_files = clock.stated(wearer.zones) or clock.stated(offsets)
    local = clock.choose(in_files, found.hints.zone, "EmbracePlus", person, found.log)
    for cells, rows in wearer.minutes:
        with found.attempt("EmbracePlus"):
            named = {_NAMES.get(k, cells.name(k)): cells.measure(k) for k in cells.others(_BOOKKEEPING)}
            # A minute without a value keeps its row, which says no more than its absence does.
            rows = rows & np.any(
                [np.zeros(len(rows), bool), *(c.is_not_null().to_numpy() for c in named.values())], axis=0
            )
            source = cells.stack.sources[0]
            if rows.any():
                time = known.as_time(local.local(cells.seconds[rows].astype(np.int64)))
                columns = {"time": time, **{name: column.filter(rows) for name, column in named.items()}}
                source = replace(source, place=source.path, person=person)
                found.sheets.append(known.to_sheet(source, columns, MINUTE))
            else:
                found.log.harmless("{n} EmbracePlus file(s) of a day without wear.", Path(str(source)))
    for run in _runs(wearer.parts, local):
        tracks = [track for track, _ in run]
        found.tracks.append(
            replace(
                tracks[0],
                files=tuple(dict.fromkeys(track.files[0] for track in tracks)),
                stop=max(track.stop for track in tracks),
                channels=channels.ordered({name for track in tracks for name in track.channels}),
                load=partial(embraceplus_avro.load, tuple(load for _, load in run)),
                tags=tuple(sorted({tag for track in tracks for tag in track.tags})),
                utc_offset=local.offset(tracks[0].start),
                person=person,
            )
        )


def _runs(parts: list[_Part], local: clock.Clock) -> list[list[_Part]]:
    """Files that follow on from one another within a day, so that a recording fits in memory."""
    runs: list[list[_Part]] = []
    day, stop = None, -np.inf
    for part in sorted(parts, key=lambda part: (part[0].start, part[0].files)):
        track, before = part[0], day
        day = (track.start + local.offset(track.start)) // DAY
        if day != before or not -MINUTE <= track.start - stop <= grid.LONG_GAP:
            runs.append([])
        runs[-1].append(part)
        stop = track.stop
    return runs
