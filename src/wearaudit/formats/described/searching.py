"""Searches a described table's other columns for direct identifiers, and sets aside what is no measure."""

import numpy as np
import polars as pl

from wearaudit.data.study import IdentifierKind
from wearaudit.formats import names
from wearaudit.formats.described import loading
from wearaudit.formats.described.columns import Columns
from wearaudit.formats.described.description import Vendor, VendorLayout
from wearaudit.formats.identifiers import columns as identifiers
from wearaudit.formats.identifiers import fields, finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets import delimited
from wearaudit.formats.sheets.sheet import Stack
from wearaudit.formats.storage.entries import FileEntry

# Enough cells to tell whether a column holds lists.
_GLANCE = 20


def spoken_for(columns: Columns, vendor: Vendor, layout: VendorLayout) -> set[int]:
    """The columns that the description calls identifiers or ignores, which cannot be the person's."""
    patterns = (*vendor.identifiers, vendor.ignore, layout.ignore)
    return {place for wanted in patterns for place in columns.fields(wanted)}


def search(columns: Columns, vendor: Vendor, layout: VendorLayout) -> bool:
    """Take the identifiers, bookkeeping and series out of the columns that are left. Were there identifiers?"""
    stack, log = columns.stack, Log()
    fields.in_titles(stack.like.titles, stack.where[0], log)
    for wanted, kind in vendor.identifiers.items():
        for place in columns.take_fields(wanted):
            _report(stack, place, kind, stack.columns[place], log)

    ignored = columns.take_fields(vendor.ignore) + columns.take_fields(layout.ignore)
    if layout.time is None and stack.like.source.tab != loading.HEADER and not layout.traits:
        # A bare name among settings is that of an app or a device.
        ignored += columns.take_fields("name")
    series = columns.take_fields(vendor.sequences)
    series += [place for place in columns.left() if _holds_lists(stack.columns[place])]
    columns.used.update(series)
    for place in ignored + series:
        _search_addresses(stack, place, log)
    if layout.time:
        text = f"{vendor.name} columns with a whole series in each cell, which are not read: {{columns}}."
        log.lose(text, n=len(series), columns=[stack.header[place] for place in series], where=stack.where)

    if stack.like.source.tab == loading.HEADER:
        for place in columns.left():
            for value in stack.columns[place].drop_nulls().unique():
                fields.in_field(stack.header[place], value, stack.where[0], log)
    else:
        columns.used.update(identifiers.take(stack, columns.left(), log, stack.origin.view(np.uint32)))
    columns.log.extend(log)
    return bool(log.finds.fields())


def search_text(entry: FileEntry, log: Log) -> bool:
    """Report the e-mail addresses in a file that is not read as a table. Were there any?"""
    text = delimited.text_of(entry)
    addresses = pl.Series([text]).str.extract_all(rules.EMAIL)[0] if "@" in text else []
    log.finds.add("e-mail address", finds.HEADER + "text", addresses, [str(entry)])
    return len(addresses) > 0


def _report(stack: Stack, place: int, kind: IdentifierKind, cells: pl.Series, log: Log) -> None:
    distinct = cells.drop_nulls().unique()
    if distinct.dtype == pl.Float64 and (distinct == distinct.round()).all():
        distinct = distinct.cast(pl.Int64, strict=False)
    text = distinct.cast(pl.String).str.strip_chars()
    text = text.filter(~text.str.to_lowercase().is_in(["", "0", "na", "nan", "null", "none", "unknown"]))
    field = names.safe(stack.header[place])
    if stack.like.source.tab == loading.HEADER:
        field = finds.HEADER + field
    log.finds.add(kind, field, text, stack.where)


def _holds_lists(column: pl.Series) -> bool:
    return column.dtype == pl.String and column.drop_nulls().head(_GLANCE).str.contains(r"^\[.*\]$").any()


def _search_addresses(stack: Stack, place: int, log: Log) -> None:
    """Record ids and series look like serials and phone numbers by chance, but never like an address."""
    column = stack.columns[place]
    if column.dtype == pl.String:
        addresses = column.filter(column.str.contains("@", literal=True)).str.extract(f"({rules.EMAIL})")
        _report(stack, place, "e-mail address", addresses, log)
