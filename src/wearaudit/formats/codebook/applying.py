"""Gives tables and devices' columns what a codebook says of them, and checks that it fits the study."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import polars as pl

from wearaudit.data.account import Meaning, Role, SourceColumn
from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.formats import names
from wearaudit.formats.codebook.book import Codebook, numbered, overlay
from wearaudit.formats.identifiers.columns import DROPPED
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals.recordings import load_only

_SHOWN = 20


def state(sheet: Sheet, codebook: Codebook, log: Log) -> Sheet:
    """The sheet with the codebook's word on each column, above what the file itself states."""
    rows = [codebook.find(sheet.source, name) for name in numbered(sheet.header)] if codebook.rows else []
    if not any(rows):
        return sheet
    log.fates.codebook_places.update(row.place for row in rows if row)
    pairs = zip(sheet.stated or [Meaning()] * len(rows), rows, strict=True)
    return replace(sheet, stated=tuple(overlay(below, row.meaning) if row else below for below, row in pairs))


def stated_as(sheet: Sheet, role: Role) -> list[str]:
    return [name for name, meaning in zip(sheet.header, sheet.stated, strict=False) if meaning.role == role]


def person_of(sheet: Sheet, given: str | None) -> str | None:
    """The person's columns as `--person` spells them, which counts for more than a codebook."""
    return given or ",".join(stated_as(sheet, "person")) or None


def state_people(sheet: Sheet, given: str | None) -> Sheet:
    """Mark each of several columns that `--person` names, so that a codebook written from this reading has them."""
    several = {names.fold(name) for name in (given or "").split(",")}
    if len(several) < 2:
        return sheet
    pairs = zip(sheet.header, sheet.stated or [Meaning()] * len(sheet.header), strict=True)
    stated = (
        replace(meaning, role="person") if names.fold(name) in several else meaning for name, meaning in pairs
    )
    return replace(sheet, stated=tuple(stated))


def carry_over(old: Sheet, new: Sheet) -> Sheet:
    """What was stated of the columns that `new`, which was made from `old`, still has."""
    if not old.stated or new.frame is old.frame or (new.stated and new.stated is not old.stated):
        return new
    by_name = dict(zip(old.header, old.stated, strict=True))
    return replace(new, stated=tuple(by_name.get(name, Meaning()) for name in new.header))


def on_devices(study: Study, codebook: Codebook, log: Log) -> tuple[Study, tuple[SourceColumn, ...]]:
    """The channels and attributes that come from no table, and the study without those that are to go."""
    tabled = log.fates.measures()
    traits = [] if study.attributes is None else study.attributes.columns[1:]
    columns, gone = [], set()
    for name in (name for name in (*study.channels, *traits) if names.fold(name) not in tabled):
        row = codebook.find(None, name)
        stated = row.meaning if row else Meaning()
        log.fates.codebook_places.update([row.place] if row else [])
        is_text = (
            name in traits and study.attributes is not None and study.attributes[name].dtype == pl.String
        )
        role: Role = "attribute" if name in traits else "measure"
        column = SourceColumn(name, "audited", role, name, type="text" if is_text else "float", stated=stated)
        if stated.role == "drop":
            column = SourceColumn(name, "excluded", "drop", reason="The codebook drops it.", stated=stated)
            log.add("left out", DROPPED, columns=[name])
        elif stated.role == "identifier":
            column = SourceColumn(name, "identifier", "identifier", stated=stated)
            log.finds.report("subject field", name, pl.Series(study.people))
        columns.append(column)
        gone |= set() if column.name else {name}
    return _without(study, gone) if gone else study, tuple(columns)


def check(study: Study, codebook: Codebook, log: Log) -> None:
    """A row that fits no column may be a misspelt identifier, and an attribute must not change."""
    unused = [row for row in codebook.rows if row.place not in log.fates.codebook_places]
    if codebook.rows and len(unused) == len(codebook.rows):
        raise InputError(
            f"{codebook.path} describes none of the study's columns, such as {', '.join(study.columns[:5])}. "
            "Check its name and file columns."
        )
    if not codebook.complete:
        text = "{n} row(s) of the codebook match no column, and so have no effect: {columns}."
        shown = unused[:_SHOWN]
        log.add(
            "suspect", text, n=len(unused), columns=[r.name for r in shown], where=[r.place for r in shown]
        )
    sources = log.fates.measures()
    for table in study.tables:
        for name in table.measures:
            column = sources.get(names.fold(name), SourceColumn(name))
            if column.stated.role == "attribute" and _changes(table.frame["person"], table.frame[name]):
                raise InputError(
                    f"{codebook.path} calls {column.header!r} an attribute, but it changes from one of a person's "
                    "rows to the next. Give it the role measure."
                )


def _changes(person: pl.Series, values: pl.Series) -> bool:
    pairs = pl.DataFrame({"person": person, "value": values}).drop_nulls()
    return pairs.n_unique() > pairs["person"].n_unique()


def _without(study: Study, gone: Iterable[str]) -> Study:
    unwanted = set(gone)
    recordings = tuple(
        replace(recording, channels=kept, load=partial(load_only, recording.load, kept))
        for recording in study.recordings
        if (kept := tuple(name for name in recording.channels if name not in unwanted))
    )
    if not recordings and not study.tables:
        raise InputError("The codebook drops every channel. Give at least one the role measure.")
    attributes = None if study.attributes is None else study.attributes.drop(unwanted, strict=False)
    if attributes is not None and attributes.width == 1:
        attributes = None
    return replace(study, recordings=recordings, attributes=attributes)
