"""Takeout has a CSV file for each day of a series. Those that follow one another are read as one table."""

from dataclasses import dataclass, field

from wearaudit.data.errors import InputError
from wearaudit.formats.exports.fitbit import csv_files
from wearaudit.formats.exports.fitbit.readings import Readings
from wearaudit.formats.found import FoundData
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, stack_alike
from wearaudit.formats.storage.entries import FileEntry

_ROWS = 2**18  # so many that the fixed cost of a table vanishes


@dataclass
class SeriesBatch:
    """The `files` that wait to be read: all of one `kind`, and alike in their `columns`."""

    kind: str = ""
    columns: object = None
    files: list[tuple[FileEntry, Sheet]] = field(default_factory=list)
    rows: int = 0

    def add(self, kind: str, entry: FileEntry, sheet: Sheet, found: FoundData) -> list[Readings]:
        """Put a file in the batch. If that takes a new batch, the readings of the last one are returned."""
        filled = [column.count() > 0 for column in sheet.frame.get_columns()]
        columns = (sheet.header, sheet.titles and sheet.source, sheet.separator, filled)
        is_new = (kind, columns) != (self.kind, self.columns) or self.rows > _ROWS
        earlier = self.finish(found) if is_new else []
        self.kind, self.columns = kind, columns
        self.files.append((entry, sheet))
        self.rows += sheet.frame.height
        return earlier

    def finish(self, found: FoundData) -> list[Readings]:
        files, self.files, self.rows = self.files, [], 0
        return _read(self.kind, files, found) if files else []


def _read(kind: str, files: list[tuple[FileEntry, Sheet]], found: FoundData) -> list[Readings]:
    """If the files cannot be read as one they are halved, until only the damaged one is lost."""
    (stack,) = stack_alike(sheet for _, sheet in files)
    if len(files) == 1:
        with found.attempt("Fitbit", files[0][0]):
            return csv_files.series(kind, stack, found.hints.order, found.log)
        return []
    pending = Log()
    try:
        readings = csv_files.series(kind, stack, found.hints.order, pending)
    except InputError:
        half = len(files) // 2
        return _read(kind, files[:half], found) + _read(kind, files[half:], found)
    found.log.extend(pending)
    return readings
