"""The general formats of tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets import delimited, excel, parquet, statistical
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import TEXT_TABLES, FileEntry


@dataclass(frozen=True)
class GeneralFormat:
    """`read` gives a file's tables, none if it holds none, and raises `InputError` if it is damaged.

    Its second argument tells by name which columns hold ids or times, and so must not become floats.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[FileEntry, Callable[[str], bool]], list[Sheet]]


FORMATS = (
    GeneralFormat("CSV", (*TEXT_TABLES, ".csv.gz", ".tsv.gz", ".txt.gz"), delimited.read),
    GeneralFormat("Excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), excel.read),
    GeneralFormat("Parquet", (".parquet", ".pq"), parquet.read),
    GeneralFormat("SPSS", statistical.SPSS, statistical.read),
    GeneralFormat("Stata", statistical.STATA, statistical.read),
    GeneralFormat("SAS", statistical.SAS, statistical.read),
)


def format_of(path: Path) -> GeneralFormat | None:
    name = path.name.lower()
    return next((known for known in FORMATS if name.endswith(known.suffixes)), None)


def is_workbook(path: Path) -> bool:
    known = format_of(path)
    return known is not None and known.read is excel.read


def read_sheets(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    """The file's tables that have rows."""
    try:
        if entry.small_text is None:
            files.check_file(entry.file)
        known = format_of(entry.path)
        sheets = [sheet for sheet in (known.read(entry, is_label) if known else []) if sheet.frame.height]
    except OSError as error:
        raise files.unreadable(entry.file, error) from error
    # A workbook's only table is known by the file's name.
    if len(sheets) == 1 and sheets[0].source.tab is not None:
        return [replace(sheets[0], source=replace(sheets[0].source, tab=None))]
    return sheets


def read_table(entry: FileEntry) -> Sheet:
    """The one table of a file that a known export writes, with its cells as text."""
    sheets = read_sheets(entry, lambda name: True)
    if not sheets:
        raise InputError(f"{entry} has no rows below a header. Export it again.")
    return sheets[0]


def mentions(entry: FileEntry, *keys: str) -> bool:
    """Whether a text table begins with all these names, in any letter case and however their words are parted."""
    return bool(entry.table_opening) and all(key in entry.letters for key in keys)
