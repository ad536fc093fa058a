"""Sorts a study's files into tables, signals and the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names, registry
from wearaudit.formats.fates import Original
from wearaudit.formats.found import Found, Hints
from wearaudit.formats.identifiers import fields, finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.person_column import join_columns
from wearaudit.formats.sheets import general
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals import signal_table
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import Entry
from wearaudit.formats.tables import measures

_TABLES = ", ".join(known.name for known in general.FORMATS)
_OTHERS = ", ".join(known.name for known in registry.READERS)


def gather(entries: Sequence[Entry], given: Sequence[Path], found: Found) -> None:
    rest, log, named = list(entries), found.log, set(given)
    for reader in registry.READERS:
        rest = reader.find(rest, found)
    unread = []
    for entry in sorted(rest, key=lambda entry: entry.path):
        if general.format_of(entry.path):
            if not _read_tables(entry, found):
                unread.append((entry, "{n} file(s) with no table or no rows."))
        elif entry.path in named:
            cause = "is in no format that is read" if entry.size() else "is empty"
            raise InputError(f"{entry} {cause}. Give a table as one of: {_TABLES}; or files from: {_OTHERS}.")
        elif entry.path.is_file() and not entry.size():
            unread.append((entry, "{n} empty file(s)."))
        else:
            unread.append((entry, "{n} file(s) in a format that is not read."))
    for entry, text in unread:
        if not files.is_paperwork(entry.path.name):
            log.lose(text, where=[str(entry)])
        elif found.tracks:
            log.fates.file(entry.path, "harmless", "It is paperwork.")
        else:
            log.harmless("{n} read-me, licence, codebook or program file(s).", entry.path)
    if not found.sheets and not found.tracks:
        left = sorted((n for n in log.notes() if n.kind == "left out" and n.where), key=lambda n: not n.lost)
        causes = "".join(f" Left out: {note.text} ({note.where[0]})" for note in left[:3])
        raise InputError(
            f"{', '.join(map(str, given[:5]))}: found no table with data rows and no signals.{causes} Give a "
            f"table with a header row, as one of: {_TABLES}; or files from: {_OTHERS}."
        )


def adapt(sheet: Sheet, log: Log) -> list[Sheet]:
    """A general table as the sheets that it stands for."""
    where = str(sheet.source)
    fields.in_titles(sheet.titles, where, log)
    for kind, value in rules.in_text(sheet.source.tab or ""):
        log.finds.add(kind, finds.PATH, [value], [where])
    sheets = [sheet]
    for adapter in registry.ADAPTERS:
        sheets = [new for old in sheets for new in adapter(old, log)]
    reshaped = len(sheets) != 1 or sheets[0].frame is not sheet.frame
    log.fates.originals[sheet.source.path, sheet.source.tab] = Original(sheet.header, reshaped)
    return [
        measures.name_value_column(replace(one, header=fields.without_identifiers(one.header, where, log)))
        for one in sheets
    ]


def _read_tables(entry: Entry, found: Found) -> bool:
    """Add the file's tables to `found`, and say whether it has any."""
    if files.is_paperwork(entry.path.name) and found.tracks:
        return False
    hints, log = found.hints, found.log
    sheets = _sheets(entry, hints, log)
    for number, sheet in enumerate(sheets):
        reader = partial(_sheet, entry.light(), hints, number)
        tracks = signal_table.find(sheet, reader, hints.person, hints.time, hints.order, log)
        if tracks is None:
            found.sheets.append(sheet)
        else:
            found.tracks += tracks
            found.signal_columns.update(map(names.fold, sheet.header))
    return bool(sheets)


def _sheets(entry: Entry, hints: Hints, log: Log) -> list[Sheet]:
    sheets = [join_columns(sheet, hints.person) for sheet in general.read_sheets(entry, hints.is_label)]
    return [new for sheet in sheets for new in adapt(sheet, log)]


def _sheet(entry: Entry, hints: Hints, number: int) -> Sheet:
    return _sheets(entry, hints, Log())[number]
