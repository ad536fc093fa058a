"""Gives tables and devices' columns what a codebook says of them, and checks that it fits the study."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from wearaudit.data.account import Meaning, Role, SourceColumn
from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.formats import names
from wearaudit.formats.codebook.book import Codebook, numbered, overlay
from wearaudit.formats.identifiers.columns import DROPPED
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.study_columns import attribute_names, with_channels

_SHOWN = 20  # rows of the codebook that one note names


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
    from_tables = log.fates.measures()
    from_devices = [
        name for name in (*study.channels, *attribute_names(study)) if names.fold(name) not in from_tables
    ]
    columns = tuple(_device_column(study, name, codebook, log) for name in from_devices)
    if gone := {column.header for column in columns if column.name is None}:
        study = _without(study, gone)
    return study, columns


def _device_column(study: Study, name: str, codebook: Codebook, log: Log) -> SourceColumn:
    stated = Meaning()
    if row := codebook.find(None, name):
        stated = row.meaning
        log.fates.codebook_places.add(row.place)
    if stated.role == "drop":
        log.add("left out", DROPPED, columns=[name])
        return SourceColumn(name, "excluded", "drop", reason="The codebook drops it.", stated=stated)
    if stated.role == "identifier":
        log.finds.report("subject field", name, pl.Series(study.people))
        return SourceColumn(name, "identifier", "identifier", stated=stated)
    if study.attributes is None or name not in attribute_names(study):
        return SourceColumn(name, "audited", "measure", name, type="float", stated=stated)
    is_text = study.attributes[name].dtype == pl.String
    return SourceColumn(
        name, "audited", "attribute", name, type="text" if is_text else "float", stated=stated
    )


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
    recordings = with_channels(study, lambda name: name not in unwanted)
    if not recordings and not study.tables:
        raise InputError("The codebook drops every channel. Give at least one the role measure.")
    attributes = None if study.attributes is None else study.attributes.drop(unwanted, strict=False)
    if attributes is not None and attributes.width == 1:
        attributes = None
    return replace(study, recordings=recordings, attributes=attributes)
