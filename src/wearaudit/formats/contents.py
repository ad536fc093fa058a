"""Sorts a study's files into tables, signals and the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names, registry, unread_formats
from wearaudit.formats.codebook import applying
from wearaudit.formats.fates import OriginalTable
from wearaudit.formats.found import FoundData, Hints
from wearaudit.formats.identifiers import fields, finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.person_column import join_columns
from wearaudit.formats.sheets import general
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals import signal_table
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import measures

_TABLES = ", ".join(known.name for known in general.FORMATS)
_OTHERS = ", ".join(sorted(known.name for known in registry.READERS))


def gather(entries: Sequence[FileEntry], given: Sequence[Path], found: FoundData) -> None:
    rest, log, named = list(entries), found.log, set(given)
    for reader in registry.READERS:
        rest = reader.find(rest, found)
    rest = unread_formats.find(rest, found)
    for entry in sorted(rest, key=lambda entry: entry.path):
        if entry.path not in named and _is_paperwork(entry):
            found.aside.paperwork.append(entry)
        elif general.format_of(entry.path):
            if _read_tables(entry, found):
                continue
            if files.is_paperwork(entry.path.name):
                found.aside.paperwork.append(entry)
            else:
                log.lose("{n} file(s) with no table or no rows.", where=[str(entry)])
        elif entry.path in named:
            cause = "is in no format that is read" if entry.size() else "is empty"
            raise InputError(f"{entry} {cause}. Give a table as one of: {_TABLES}; or files from: {_OTHERS}.")
        elif entry.path.is_file() and not entry.size():
            log.lose("{n} empty file(s).", where=[str(entry)])
        else:
            log.lose("{n} file(s) in a format that is not read.", where=[str(entry)])
    if not found.sheets and not found.tracks:
        left = sorted((n for n in log.notes() if n.kind == "left out" and n.where), key=lambda n: not n.lost)
        causes = "".join(f" Left out: {note.text} ({note.where[0]})" for note in left[:3])
        raise InputError(
            f"{', '.join(map(str, given[:5]))}: found no table with data rows and no signals.{causes} Give a "
            f"table with a header row, as one of: {_TABLES}; or files from: {_OTHERS}."
        )


def adapt(sheet: Sheet, hints: Hints, log: Log) -> list[Sheet]:
    """A general table as the sheets that it stands for."""
    where = str(sheet.source)
    fields.in_titles(sheet.titles, where, log)
    for kind, value in rules.in_text(sheet.source.tab or ""):
        log.finds.add(kind, finds.PATH, [value], [where])
    sheet = applying.state(sheet, hints.codebook, log)
    sheet = join_columns(applying.state_people(sheet, hints.person), applying.person_of(sheet, hints.person))
    sheets = [sheet]
    for adapter in registry.ADAPTERS:
        sheets = [applying.carry_over(old, new) for old in sheets for new in adapter(old, log)]
    reshaped = len(sheets) != 1 or sheets[0].frame is not sheet.frame
    log.fates.originals[sheet.source.path, sheet.source.tab] = OriginalTable(sheet.header, reshaped)
    return [
        measures.name_value_column(replace(one, header=fields.without_identifiers(one.header, where, log)))
        for one in sheets
    ]


def find_signals(
    sheet: Sheet, again: Callable[[], Sheet], hints: Hints, log: Log
) -> list[SignalTrack] | None:
    time = hints.time or next(iter(applying.stated_as(sheet, "time")), None)
    return signal_table.find(sheet, again, applying.person_of(sheet, hints.person), time, hints.order, log)


def _is_paperwork(entry: FileEntry) -> bool:
    """By its name, unless it is a table of people or times; or by the header that codebooks have."""
    header = [cell.strip('" ') for cell in re.split(r"[,;\t|]", general.opening(entry).partition("\n")[0])]
    keys = list(map(names.key, header))
    if keys[:3] == ["file", "name", "role"] or keys[:2] in (
        ["variablefieldname", "formname"],
        ["fieldname", "formname"],
    ):
        return True
    labels = [key for key in keys if key != "name" and (names.is_person(key) or names.is_time(key))]
    return files.is_paperwork(entry.path.name) and not (labels and len(keys) > 1)


def _read_tables(entry: FileEntry, found: FoundData) -> bool:
    """Add the file's tables to `found`, and say whether it has any."""
    hints, log = found.hints, found.log
    sheets = _sheets(entry, hints, log)
    for number, sheet in enumerate(sheets):
        if sheet.remarks:
            found.aside.remarks[entry] = list(sheet.remarks)
        tracks = find_signals(sheet, partial(_sheet, entry.light(), hints, number), hints, log)
        if tracks is None:
            found.sheets.append(sheet)
        else:
            found.tracks += tracks
            found.signal_columns.update(map(names.fold, sheet.header))
    return bool(sheets)


def _sheets(entry: FileEntry, hints: Hints, log: Log) -> list[Sheet]:
    return [new for sheet in general.read_sheets(entry, hints.is_label) for new in adapt(sheet, hints, log)]


def _sheet(entry: FileEntry, hints: Hints, number: int) -> Sheet:
    return _sheets(entry, hints, Log())[number]
