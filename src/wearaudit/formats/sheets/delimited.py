"""CSV and its relatives, plain or gzipped."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.sheets.header import (
    ROWS,
    Header,
    are_dated_records,
    check_headless,
    find_header,
    holds_dates,
    plain_header,
)
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.text import decode, encoding_of

_HEAD = 2**20
# Below this many characters, starting the fast parser takes longer than splitting the text does.
_SMALL = 2**15
_EVEN = 0.9  # of a table's rows are as wide as its header, which leaves room for a footer
_SEPARATORS = ",;\t|"
_PADDED_QUOTE = {separator: re.compile(f'" +(?=[{separator}\n])') for separator in _SEPARATORS}
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")

_TextLayout = tuple[str, Header, list[list[str]]]  # the separator, the header and the first rows


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    if entry.small_text is not None or entry.members or _is_packed(entry.path) or entry.size() <= _HEAD:
        return read_text(entry.path, text_of(entry), is_label)
    with entry.open() as stream:
        head = stream.read(_HEAD)
    # The fast parser reads a large file from disk, but only in UTF-8.
    if encoding_of(head).lower() not in ("ascii", "utf-8", "utf-8-sig"):
        return read_text(entry.path, text_of(entry), is_label)
    return _sheets(entry.path, _as_text(head), is_label, whole=False)


def read_text(path: Path, text: str, is_label: Callable[[str], bool]) -> list[Sheet]:
    """Read a table that `path` only names."""
    return _sheets(path, text, is_label, whole=True)


def text_of(entry: FileEntry) -> str:
    """All of a file's text, unpacked if need be, with every line ended by a line feed."""
    if entry.small_text is not None:
        return _with_line_feeds(entry.small_text)
    if not _is_packed(entry.path):
        return _as_text(entry.read())
    with entry.open() as stream:
        try:
            data = gzip.GzipFile(fileobj=stream).read(limits.unpacked_bytes(entry.size()) + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                f"{entry} is a damaged compressed file ({error}). Copy or export it again."
            ) from error
    limits.check_unpacked(str(entry), entry.size(), len(data))
    return _as_text(data)


def _as_text(data: bytes) -> str:
    return _with_line_feeds(decode(data))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _sheets(path: Path, text: str, is_label: Callable[[str], bool], *, whole: bool) -> list[Sheet]:
    if "\0" in text:
        # Fixed-width exports pad their cells with NULs. Anything else that holds one is no text.
        if "\ufffd" in text or not text.strip("\0"):
            raise InputError(f"{path} is not a text table. Export it again as CSV.")
        return read_text(path, (text if whole else text_of(FileEntry(path))).replace("\0", ""), is_label)
    layout = (_plain_layout(text) if whole else None) or _layout(path, text)
    if layout is None:
        return []
    separator, header, grid = layout
    if not any(map(is_label, header.cells)) and not holds_dates(grid):
        # A list of settings, unlike a table of records, may have rows of any length.
        longest = max(map(len, grid[header.row :]))
        header = replace(header, cells=header.cells + ("",) * (longest - len(header.cells)))
    elif _has_row_names(header, grid):
        header = replace(header, cells=("", *header.cells))
    width = len(header.cells)
    limits.check_shape(str(path), 1, width)
    skip = _lines_above(text, separator, header.body)

    frame = None
    if not whole:
        if f'{separator} "' not in text:
            frame = _parse(path, separator, skip, _types(header.cells, grid[header.body :], is_label))
        if frame is None:
            text = text_of(FileEntry(path))
    if frame is None and len(text) > _SMALL and f'{separator} "' not in text:
        frame = _parse(text.encode(), separator, skip, [pl.String] * width)
    if frame is None and len(text) <= _SMALL:
        frame = _split(text, separator, skip, width)
    if frame is None:
        frame = _parse_loosely(path, text, separator, skip, width)
    source = SheetSource(path, first_line=skip + 1, line_word="line")
    return [Sheet(source, header.cells, frame, separator, titles=header.titles(grid))]


def _lines_above(text: str, separator: str, rows: int) -> int:
    """How many lines the first rows take up. A quoted cell may span several."""
    if '"' not in text:
        return rows
    reader = csv.reader(_first_lines(text), delimiter=separator, skipinitialspace=True)
    return max(reader.line_num for _ in islice(reader, rows))


def _has_row_names(header: Header, grid: list[list[str]]) -> bool:
    """R's write.table numbers the rows in a column that the header leaves out."""
    if all(len(row) == len(header.cells) for row in grid[header.body : header.body + 1]):
        return False
    rows = [row for row in grid[header.body :] if row][:-1]  # the last may be cut short
    return bool(rows) and all(
        len(r) == len(header.cells) + 1 and r[0] == str(n) and r[-1] for n, r in enumerate(rows, 1)
    )


def _first_lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n", ROWS)[:ROWS]]


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _plain_layout(text: str) -> _TextLayout | None:
    """What `_layout` gives for the usual table, a header and then dated rows, from its first three lines alone."""
    lines = text.split("\n", 3)[:3]
    beginning = "".join(lines)
    separators = [separator for separator in _SEPARATORS if separator in beginning]
    if len(lines) < 3 or len(separators) != 1 or '"' in beginning:
        return None
    grid = [line.split(separators[0]) for line in lines]
    header = plain_header(tuple(grid[0]))
    if header is None or len(grid[1]) != len(grid[0]) or not are_dated_records(grid[1], grid[2]):
        return None
    return separators[0], header, grid


def _layout(path: Path, text: str) -> _TextLayout | None:
    """The separator under which the first rows look most like a table, its header, and those rows."""
    lines = _first_lines(text)
    grids = {}
    beginning = "".join(lines)
    for separator in _SEPARATORS:
        if separator in beginning:
            try:
                grids[separator] = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"{path} is not a table ({error}). Export it again as CSV.") from error
    found = [(s, header, grid) for s, grid in grids.items() if (header := find_header(grid))]
    if path.suffix.lower() == ".txt":
        # Prose has commas too; a table's rows are of one width.
        found = [layout for layout in found if layout[1].known or _evenness(*layout[1:]) > _EVEN]
    if len(found) == 1 and found[0][1].known:
        return found[0]
    # Under another separator than their own, rows with decimal commas look like a table without a header.
    headed = any(header.known or _heads_every_row(header, grid) for _, header, grid in found)
    if not headed and path.suffix.lower() != ".txt":
        for separator in grids.keys() - {layout[0] for layout in found}:
            check_headless(str(path), grids[separator])
    return max(found, key=lambda f: (f[1].known, _evenness(f[1], f[2]), len(f[1].cells)), default=None)


def _heads_every_row(header: Header, grid: list[list[str]]) -> bool:
    rows = [row for row in grid[header.body :] if row]
    return header.row == 0 and bool(rows) and all(len(row) >= len(header.cells) for row in rows)


def _evenness(header: Header, grid: list[list[str]]) -> float:
    widths = [len(row) for row in grid[header.body :] if row]
    return widths.count(len(header.cells)) / max(len(widths), 1)


def _types(
    header: tuple[str, ...], rows: list[list[str]], is_label: Callable[[str], bool]
) -> list[type[pl.DataType]]:
    """Float64 for columns that begin with plain numbers, which spares holding a large file as text."""
    samples = [[cell for cell in column if cell] for column in zip_longest(header, *rows, fillvalue="")]
    return [
        pl.Float64
        if name and not is_label(name) and "id" not in names.words(name) and _are_plain(sample[1:])
        else pl.String
        for name, sample in zip(header, samples, strict=False)
    ]


def _are_plain(cells: list[str]) -> bool:
    pointed = [cell for cell in cells if "." in cell]
    doubtful = bool(pointed) and all(map(_MAYBE_THOUSANDS.fullmatch, pointed))
    return bool(cells) and not doubtful and all(map(_PLAIN_NUMBER.fullmatch, cells))


def _parse(
    data: Path | bytes, separator: str, skip: int, types: list[type[pl.DataType]]
) -> pl.DataFrame | None:
    """The rows, or None if they are not as regular as the fast parser needs."""
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema={str(place): kind for place, kind in enumerate(types)},
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    return frame if frame.height else None


def _split(text: str, separator: str, skip: int, width: int) -> pl.DataFrame | None:
    """The rows of a small table, or None unless each has all its cells, without quotes or padding."""
    *above, body = text.split("\n", skip)
    if (
        len(above) < skip
        or not body
        or '"' in body
        or body[0] == " "
        or f"{separator} " in body
        or "\n " in body
    ):
        return None
    body = body.removesuffix("\n") + "\n"
    rows = body.count("\n")
    # Each line feed becomes a cell, so that a row of another length shows.
    cells = body.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
    if len(cells) != rows * (width + 1) or cells[width :: width + 1].count("\n") != rows:
        return None
    columns = [cells[place :: width + 1] for place in range(width)]
    return _to_frame(columns)


def _to_frame(columns: Iterable[Sequence[str]]) -> pl.DataFrame:
    """Columns of text by their places, with null for each empty cell."""
    filled = ([cell or None for cell in column] if "" in column else column for column in columns)
    return pl.DataFrame(
        [pl.Series(str(place), column, dtype=pl.String) for place, column in enumerate(filled)]
    )


def _parse_loosely(path: Path, text: str, separator: str, skip: int, width: int) -> pl.DataFrame:
    """Copes with ragged rows and loose quotes, and can say on which line a file is damaged."""
    lines = islice(io.StringIO(_PADDED_QUOTE[separator].sub('"', text) if '" ' in text else text), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    done = 0
    try:
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {skip + done + 1} has {len(row)} cells, but the header names {width}. "
                    f"Put quotes around values that hold {separator!r}, or name every column."
                )
            rows.append(row)
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {skip + done + 1} is damaged ({error}). Check its quotes.") from error
    # A first row of the full width gives every column, however short the others are.
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    return _to_frame(column[1:] for column in columns)
