"""Excel workbooks: every sheet that holds a table."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets import comments, first_rows
from wearaudit.formats.sheets.header import ROWS, Header, check_headless, find_header
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, positional
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import HEAD, FileEntry

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
# In .xlsb, the record BrtWsDim and its length. The first and last row and column follow.
_BINARY_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    """The workbook's tables. The first of them carries its comments and the text of its other sheets."""
    tables, remarks = [], []
    with _opened(entry) as (book, commented):
        beginning = _book(first_rows.of_workbook(entry.read()))
        for tab in book.sheet_names:
            sheet = _sheet(entry.path, book, beginning, tab, is_label)
            if sheet is not None and sheet.frame.height:
                tables.append(sheet)
            else:
                remarks += ["\t".join(row) for row in _grid(_text(entry.path, book, tab))]
    if not tables:
        return []
    first_record = min(table.source.first_line for table in tables)
    on_records = []
    for comment in commented:
        if comment.row is None or comment.row >= first_record:
            on_records.append(comment.text)
        else:
            remarks += comment.text.splitlines()
    return [replace(tables[0], remarks=tuple(remarks), comments=tuple(on_records)), *tables[1:]]


def grids(entry: FileEntry) -> list[tuple[str, list[list[str]]]]:
    """Each sheet's name and all its cells as text, for a workbook that holds no records."""
    with _opened(entry) as (book, _):
        return [(tab, _grid(_text(entry.path, book, tab))) for tab in book.sheet_names]


def lines(entry: FileEntry) -> list[str]:
    """All of a workbook's text, with its comments, to be searched."""
    with _opened(entry) as (book, commented):
        rows = [row for tab in book.sheet_names for row in _grid(_text(entry.path, book, tab))]
    return [*map("\t".join, rows), *(line for comment in commented for line in comment.text.splitlines())]


@contextmanager
def _opened(entry: FileEntry) -> Iterator[tuple["ExcelReader", list[comments.Comment]]]:
    import fastexcel

    path, data = entry.path, entry.read()
    try:
        _check_size(path, data)
        yield _book(data), comments.find(data)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path} is damaged, locked with a password or not an Excel workbook. Save it again as .xlsx."
        ) from error


def _book(data: bytes) -> "ExcelReader":
    import fastexcel

    return fastexcel.read_excel(data)


def _check_size(path: Path, data: bytes) -> None:
    """The parser holds a sheet's whole rectangle in memory, however few of its cells are filled."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        limits.check_unpacked(str(path), len(data), sum(member.file_size for member in members))
        for member in members:
            if not member.filename.startswith("xl/worksheets/") or comments.is_locked(member):
                continue
            with archive.open(member) as stream:
                rows, columns, last_cell = _extent(stream.read(HEAD))
            if rows * columns > limits.SHEET_CELLS:
                raise InputError(
                    f"{path} has a sheet that reaches {last_cell}. "
                    "Delete the rows and columns beyond the table, or save it as CSV."
                )


def _extent(head: bytes) -> tuple[int, int, str]:
    """The rows and columns that a sheet says it has, and how to name its last cell."""
    if cell := _LAST_CELL.search(head):
        letters, rows = cell[1].decode(), int(cell[2])
        columns = sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))
        return rows, columns, f"cell {letters}{rows}"
    if record := _BINARY_EXTENT.search(head):
        _, last_row, _, last_column = struct.unpack("<4I", record[1])
        return last_row + 1, last_column + 1, f"row {last_row + 1} and column {last_column + 1}"
    return 0, 0, ""


def _text(path: Path, book: "ExcelReader", tab: str, rows: int | None = None) -> pl.DataFrame:
    text = book.load_sheet(tab, header_row=None, skip_rows=0, n_rows=rows, dtypes="string").to_polars()
    limits.check_shape(str(SheetSource(path, tab)), *text.shape)
    return text


def _grid(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.rows()]


def _sheet(
    path: Path, book: "ExcelReader", beginning: "ExcelReader", tab: str, is_label: Callable[[str], bool]
) -> Sheet | None:
    """`beginning` is the same workbook, perhaps without its later rows."""
    first = _text(path, beginning, tab, ROWS)
    grid = _grid(first)
    header = find_header(grid)
    if header is None:
        check_headless(str(SheetSource(path, tab)), grid)
        return None
    # As text, numbers lose digits and 1.234 could be taken for thousands. The first rows mostly show which do.
    measures = [
        column for column, name in zip(first.columns, header.cells, strict=True) if not is_label(name)
    ]
    texts = set(first.columns) - _with_fractions(first.slice(header.body), measures)
    body = _body(path, book, tab, header, texts)
    if body.width > first.width:
        # A later row reaches beyond the first ones, perhaps to their left.
        return _sheet(path, book, book, tab, is_label)
    if later := _with_fractions(body, texts.intersection(measures)):
        texts -= later
        body = _body(path, book, tab, header, texts)
    if mixed := {column.name for column in body if column.dtype not in (pl.Float64, pl.String)}:
        body = _body(path, book, tab, header, texts | mixed)
    source = SheetSource(path, tab, first_line=header.body + 1)
    return Sheet(source, header.cells, positional(body), titles=header.titles(grid))


def _with_fractions(text: pl.DataFrame, columns: Iterable[str]) -> set[str]:
    return {column for column in columns if text[column].str.contains(r"^-?\d*\.\d+$").any()}


def _body(path: Path, book: "ExcelReader", tab: str, header: Header, texts: set[str]) -> pl.DataFrame:
    """The cells below the header. Those of the columns `texts` are text, whatever they hold."""
    body = book.load_sheet(
        tab,
        header_row=None,
        skip_rows=header.body,
        schema_sample_rows=None,
        dtypes=dict.fromkeys(texts, "string"),
    ).to_polars()
    limits.check_shape(str(SheetSource(path, tab)), *body.shape)
    return body
