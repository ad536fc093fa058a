"""Whose the rows of a described table are, where the table says so itself."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import polars as pl

from wearaudit.formats import names
from wearaudit.formats.described import searching
from wearaudit.formats.described.columns import Columns, places_of
from wearaudit.formats.described.description import Vendor, VendorLayout
from wearaudit.formats.devices import decoded
from wearaudit.formats.identifiers import finds, rules
from wearaudit.formats.storage.entries import FileEntry

# The rows of an export are the person's, or else the recording's wearer's, or else its owner's.
PERSON, RECORDING = " person", " recording"
# Between the parts of an id that is given in several columns.
JOINER = "\x1f"
_SUFFIXES = r"(?i)(?:\.(?:agd|gt3x|cwa|bin|wav|csv|gz|awd|rdata))+$"
_NO_ID = ["", "na", "n/a", "nan", "not extracted", "unknown"]


@dataclass(frozen=True)
class RowOwners:
    """`PERSON` and `RECORDING`, as far as the table has them, and the header of the person's columns."""

    columns: list[pl.Series]
    header: tuple[str, ...]


def find(columns: Columns, vendor: Vendor, layout: VendorLayout, given: str | None) -> RowOwners:
    """`given` is the user's `--person`. A researcher may have added such a column to stack several exports."""
    header = columns.stack.header
    places = _person_places(columns, vendor, layout, given)
    columns.used.update(places)
    parts = [columns.stack.columns[place].cast(pl.String).str.strip_chars() for place in places]
    person = pl.select(pl.concat_str(parts, separator=JOINER)).to_series().alias(PERSON) if parts else None
    recording = _recordings(columns, vendor)
    named = tuple(header[place] for place in places)
    if recording is None:
        return RowOwners([] if person is None else [person], named)
    if person is None:
        return RowOwners([recording], named)
    person = _without_stand_ins(person, recording, columns.text(layout.time.column) if layout.time else None)
    return RowOwners([person, recording.set(person.is_not_null(), None)], named)


def _person_places(columns: Columns, vendor: Vendor, layout: VendorLayout, given: str | None) -> list[int]:
    header = columns.stack.header
    described = places_of(header, vendor.person)
    spoken_for = searching.spoken_for(columns, vendor, layout) - {*described, *_recurring_ids(columns)}
    free = [place for place in range(len(header)) if place not in spoken_for]
    for wanted in ([given], given.split(",")) if given else ():
        places = [place for name in wanted for place in free if names.fold(header[place]) == names.fold(name)]
        if len(places) == len(wanted):
            return places
    if described or layout.time is None or columns.stack.like.separator is None:
        return list(described[:1])
    added = [p for p in free if names.is_person(header[p]) and rules.by_name(header[p]) is None]
    return [place for place in added if place in columns.left()][:1]


def _recurring_ids(columns: Columns) -> list[int]:
    """A vendor's `id` numbers its records. One that recurs with different rows is a researcher's, for people."""
    cells = columns.stack.columns
    ids = places_of(columns.stack.header, "id")
    return [place for place in ids if 2 * cells[place].n_unique() <= pl.DataFrame(cells).n_unique()]


def _recordings(columns: Columns, vendor: Vendor) -> pl.Series | None:
    """The names of the recordings, without their folders and what the devices' software adds."""
    text = columns.text(vendor.recording)
    if text is None:
        return None
    written = text.drop_nulls().unique()
    stems = [PureWindowsPath(name).name for name in written.str.replace(_SUFFIXES, "")]
    for stem in stems:
        columns.log.finds.search(stem, finds.HEADER + "recording's name", columns.stack.where)
    plain = [decoded.place_of(FileEntry(Path(f"{stem}.x")), "").name for stem in stems]
    return text.replace(written, plain).alias(RECORDING)


def _without_stand_ins(person: pl.Series, recording: pl.Series, day: pl.Series | None) -> pl.Series:
    """The ids, without what software writes when it was given none.

    That is a word such as NA, the file's name, or one id for recordings that were made on the same days.
    """
    stand_in = person.str.to_lowercase().is_in(_NO_ID) | person.str.contains(_SUFFIXES)
    if day is not None:
        rows = pl.DataFrame([person, recording, day.alias("day")])
        shared = pl.col(RECORDING).n_unique().over(PERSON, "day") > 1
        stand_in |= rows.with_columns(shared=shared).select(pl.col("shared").mean().over(PERSON) > 0.5)[
            "shared"
        ]
    return person.set(stand_in.fill_null(True), None)
