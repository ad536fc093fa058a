"""Files to a `Study`."""

from wearaudit.formats.codebook.writing import check_codebook_target, write_codebook
from wearaudit.formats.identifiers.leaks import find_leaks
from wearaudit.formats.identifiers.masking import shown_ids
from wearaudit.formats.outside import Format
from wearaudit.formats.reading import check_format, read, read_frame
from wearaudit.formats.selection import resolve_columns, select_columns
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.tables.timestamps import on_same_clocks

__all__ = [
    "FileEntry",
    "Format",
    "check_codebook_target",
    "check_format",
    "find_leaks",
    "on_same_clocks",
    "read",
    "read_frame",
    "resolve_columns",
    "select_columns",
    "shown_ids",
    "write_codebook",
]
