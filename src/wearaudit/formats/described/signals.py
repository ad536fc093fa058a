"""A described table of raw signals to tracks, by the rules of all tables of signals."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.formats.described import matching, owners, searching, stamps
from wearaudit.formats.described.columns import Columns
from wearaudit.formats.described.description import Vendor, VendorLayout
from wearaudit.formats.found import FoundData
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, positional, stack_alike
from wearaudit.formats.signals import signal_table
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import dates


def add(vendor: Vendor, layout: VendorLayout, entry: FileEntry, sheet: Sheet, found: FoundData) -> bool:
    """Add the table's tracks, and say whether it has any. One with few or slow rows has none."""
    plain = _plain(vendor, layout, sheet, found.log)
    again = partial(_load, vendor, layout, entry.light(), sheet.source.tab)
    tracks = signal_table.find(plain, again, None, None, None, found.log)
    found.tracks += tracks or []
    return bool(tracks)


def _load(vendor: Vendor, layout: VendorLayout, entry: FileEntry, tab: str | None) -> Sheet:
    sheet = next(sheet for sheet in matching.tables(vendor, entry) if sheet.source.tab == tab)
    return _plain(vendor, layout, sheet, Log())


def _plain(vendor: Vendor, layout: VendorLayout, sheet: Sheet, log: Log) -> Sheet:
    """The table with only a person, a time and channels, under the names that need no description."""
    assert layout.time is not None
    columns = Columns(stack_alike([sheet])[0], log)
    times = stamps.read(columns, layout.time, None)
    if np.isnan(times.local).all():
        named = {"unix_time": pl.Series(times.utc, nan_to_null=True)}
    else:
        instants = pl.Series(np.rint(times.local * dates.SECOND), nan_to_null=True).cast(pl.Int64)
        named = {"time": instants.cast(pl.Datetime("us"))}
    for name, source in layout.channels.items():
        if (channel := columns.measure(name, source)) is not None:
            named[name] = channel
    for person in owners.find(columns, vendor, layout, None).columns:
        named["person"] = person
    searching.search(columns, vendor, layout)
    unread = [columns.stack.header[place] for place in columns.left()]
    text = f"{vendor.name} columns beside a raw signal, which are not read: {{columns}}."
    log.lose(text, n=len(unread), columns=unread, where=[str(sheet.source)])
    return Sheet(replace(sheet.source, tab=None), tuple(named), positional(named.values()))
