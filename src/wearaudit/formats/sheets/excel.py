"""Excel workbooks: every sheet that holds a table."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets.header import ROWS, check_headless, find_header
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, positional
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    with _opened(entry) as book:
        sheets = [_sheet(entry.path, book, tab, is_label) for tab in book.sheet_names]
        others = [
            tab
            for tab, sheet in zip(book.sheet_names, sheets, strict=True)
            if sheet is None or not sheet.frame.height
        ]
        remarks = tuple("\t".join(row) for tab in others for row in _grid(_text(entry.path, book, tab)))
    tables = [sheet for sheet in sheets if sheet is not None and sheet.frame.height]
    return [replace(tables[0], remarks=remarks), *tables[1:]] if tables else []


def grids(entry: FileEntry) -> list[tuple[str, list[list[str]]]]:
    """Each sheet's name and all its cells as text, for a workbook that holds no records."""
    with _opened(entry) as book:
        return [(tab, _grid(_text(entry.path, book, tab))) for tab in book.sheet_names]


@contextmanager
def _opened(entry: FileEntry) -> Iterator["ExcelReader"]:
    import fastexcel

    path, data = entry.path, entry.read()
    try:
        _check_size(path, data)
        yield fastexcel.read_excel(data)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path} is damaged, locked with a password or not an Excel workbook. Save it again as .xlsx."
        ) from error


def _check_size(path: Path, data: bytes) -> None:
    """The parser holds a sheet's whole rectangle in memory, however few of its cells are filled."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        limits.check_unpacked(str(path), len(data), sum(member.file_size for member in members))
        for member in members:
            if member.filename.startswith("xl/worksheets/") and not member.flag_bits & 1:
                with archive.open(member) as stream:
                    last = _LAST_CELL.search(stream.read(4096))
                if last:
                    width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last[1])))
                    if width * int(last[2]) > limits.CELLS // 10:
                        raise InputError(
                            f"{path} has a sheet that reaches cell {last[1].decode()}{int(last[2])}. "
                            "Delete the rows and columns beyond the table, or save it as CSV."
                        )


def _text(path: Path, book: "ExcelReader", tab: str) -> pl.DataFrame:
    text = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes="string").to_polars()
    limits.check_shape(str(SheetSource(path, tab)), *text.shape)
    return text


def _grid(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.rows()]


def _sheet(path: Path, book: "ExcelReader", tab: str, is_label: Callable[[str], bool]) -> Sheet | None:
    text = _text(path, book, tab)
    grid = _grid(text.head(ROWS))
    header = find_header(grid)
    if header is None:
        check_headless(str(SheetSource(path, tab)), grid)
        return None
    columns = text.slice(header.body).get_columns()
    # As text, numbers lose digits and 1.234 could be taken for thousands.
    maybe = [
        place
        for place, column in enumerate(columns)
        if not is_label(header.cells[place]) and column.str.contains(r"^-?\d*\.\d+$").any()
    ]
    if maybe:
        loaded = book.load_sheet(
            tab,
            header_row=None,
            skip_rows=header.body,
            schema_sample_rows=None,
            dtypes={place: "string" for place in range(len(columns)) if place not in maybe},
        ).to_polars()
        for place in maybe:
            if loaded.dtypes[place] == pl.Float64:
                columns[place] = loaded.to_series(place)
    source = SheetSource(path, tab, first_line=header.body + 1)
    return Sheet(source, header.cells, positional(columns), titles=header.titles(grid))
