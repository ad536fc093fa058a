"""Sorts a study's files into tables, signals and the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names, outside, registry, unread_formats
from wearaudit.formats.codebook import applying
from wearaudit.formats.fates import OriginalTable
from wearaudit.formats.found import FoundData, Hints
from wearaudit.formats.identifiers import fields, finds
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.person_column import join_columns
from wearaudit.formats.sheets import delimited, general
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals import signal_table
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables import measures

_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pptx")
# How our codebook begins, and REDCap's dictionary with labels and without.
_CODEBOOK_HEADERS = (("file", "name", "role"), ("variablefieldname", "formname"), ("fieldname", "formname"))
_NO_ROWS = "{n} file(s) with no table or no rows."
_TABLES = ", ".join(known.name for known in general.FORMATS)
_OTHERS = ", ".join(sorted(known.name for known in registry.READERS))


def gather(entries: Sequence[FileEntry], given: Sequence[Path], found: FoundData) -> None:
    """Offer each file to the user's formats, then to the readers, and last try it as a general table."""
    rest = []
    for entry in entries:
        if not outside.format_of(entry, found.hints.formats):
            rest.append(entry)
        elif not _read_tables(entry, None, found):
            found.log.lose(_NO_ROWS, where=[str(entry)])
    for reader in registry.READERS:
        rest = reader.find(rest, found)
    rest = unread_formats.find(rest, found)
    named = set(given)
    rest.sort(key=lambda entry: entry.path.parts)
    small = delimited.read_small(rest, found.hints.is_label)
    for entry in rest:
        _sort_file(entry, small.pop(entry, None), found, is_named=entry.path in named)
    if not found.sheets and not found.tracks:
        raise _nothing_found(given, found.log)


def _sort_file(entry: FileEntry, parsed: Sheet | None, found: FoundData, *, is_named: bool) -> None:
    """Read a file that no reader took, or else set it aside. `is_named`: the user gave its very path."""
    if not is_named and _is_paperwork(entry):
        found.aside.paperwork.append(entry)
    elif general.format_of(entry.path):
        if _read_tables(entry, parsed, found):
            return
        if files.is_paperwork(entry.path.name):
            found.aside.paperwork.append(entry)
        else:
            found.log.lose(_NO_ROWS, where=[str(entry)])
    elif is_named:
        cause = "is in no format that is read" if entry.size() else "is empty"
        raise InputError(f"{entry} {cause}. Give a table as one of: {_TABLES}; or files from: {_OTHERS}.")
    elif entry.lower_path.endswith(_DOCUMENTS):
        text = "{n} document(s) that cannot be searched. Check them yourself, and name only the data."
        found.log.lose(text, where=[str(entry)])
    elif entry.path.is_file() and not entry.size():
        found.log.lose("{n} empty file(s).", where=[str(entry)])
    else:
        found.log.lose("{n} file(s) in a format that is not read.", where=[str(entry)])


def _nothing_found(given: Sequence[Path], log: Log) -> InputError:
    left_out = [note for note in log.notes() if note.kind == "left out" and note.where]
    left_out.sort(key=lambda note: not note.lost)
    causes = "".join(f" Left out: {note.text} ({note.where[0]})" for note in left_out[:3])
    return InputError(
        f"{', '.join(map(str, given[:5]))}: found no table with data rows and no signals.{causes} Give a "
        f"table with a header row, as one of: {_TABLES}; or files from: {_OTHERS}."
    )


def adapt(sheet: Sheet, hints: Hints, log: Log) -> list[Sheet]:
    """A general table as the sheets that it stands for."""
    where = str(sheet.source)
    log.lose("{n} comment(s) on a workbook's records.", n=len(sheet.comments), where=[where])
    log.finds.search("\n".join(sheet.comments), finds.TEXT + "comment", [where])
    fields.in_titles(sheet.titles, where, log)
    log.finds.search(sheet.source.tab or "", finds.PATH, [where])
    sheet = applying.state(sheet, hints.codebook, log)
    person = applying.person_of(sheet, hints.person)
    sheet = join_columns(applying.state_people(sheet, hints.person), person)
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
    """By the header that codebooks have; or by its name, unless it is a table of people or times."""
    first_line = entry.table_opening.partition("\n")[0]
    keys = tuple(names.key(cell) for cell in re.split(r"[,;\t|]", first_line))
    if any(keys[: len(start)] == start for start in _CODEBOOK_HEADERS):
        return True
    if not files.is_paperwork(entry.path.name):
        return False
    has_records = len(keys) > 1 and any(
        names.is_person(key) or names.is_time(key) for key in keys if key != "name"
    )
    return not has_records


def _read_tables(entry: FileEntry, parsed: Sheet | None, found: FoundData) -> bool:
    """Add the file's tables to `found`, and say whether it has any. A small one may be `parsed` already."""
    hints, log = found.hints, found.log
    sheets = adapt(parsed, hints, log) if parsed else _sheets(entry, hints, log)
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
    if users_format := outside.format_of(entry, hints.formats):
        written = outside.read_sheets(users_format, entry)
    else:
        written = general.read_sheets(entry, hints.is_label)
    return [adapted for sheet in written for adapted in adapt(sheet, hints, log)]


def _sheet(entry: FileEntry, hints: Hints, number: int) -> Sheet:
    return _sheets(entry, hints, Log())[number]
