"""CSV and its relatives, plain or gzipped."""

import csv
import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.sheets import cells
from wearaudit.formats.sheets.header import (
    ROWS,
    Header,
    are_timed_records,
    check_headless,
    find_header,
    holds_dates,
    plain_header,
)
from wearaudit.formats.sheets.sheet import USUALLY_MISSING, Sheet, SheetSource
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.text import decode, encoding_of

_HEAD = 2**16  # bytes that are decoded at least, to find the header of a longer file
_LARGE = 2**20  # bytes, above which numbers are parsed at once
_EVEN = 0.9  # of a table's rows are as wide as its header, which leaves room for a footer
_SEPARATORS = ",;\t|"
_FIRST_ROWS = re.compile(f"(?:.*\n){{0,{ROWS - 1}}}.*")
_FIRST_THREE_LINES = re.compile("(.*)\n(.*)\n(.*)")
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")

_TextLayout = tuple[str, Header, list[list[str]]]  # the separator, the header and the first rows


@dataclass(frozen=True)
class _TextTable:
    """What a table's first rows, the `grid`, show. `skip` lines stand above its cells."""

    separator: str
    header: Header
    grid: list[list[str]]
    skip: int

    @property
    def width(self) -> int:
        return len(self.header.cells)

    def sheet(self, path: Path, frame: pl.DataFrame, lines_above: int = 0) -> Sheet:
        source = SheetSource(path, first_line=lines_above + self.skip + 1, line_word="line")
        return Sheet(source, self.header.cells, frame, self.separator, titles=self.header.titles(self.grid))


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    is_long = entry.small_text is None and not _is_packed(entry.path) and entry.size() > _HEAD
    if is_long and (sheet := _read_stream(entry, is_label)):
        return [sheet]
    return read_text(entry.path, text_of(entry), is_label)


def read_text(path: Path, text: str, is_label: Callable[[str], bool], lines_above: int = 0) -> list[Sheet]:
    """Read a table that `path` only names, and whose text begins below some of that file's lines."""
    if "\0" in text:
        # Fixed-width exports pad their cells with NULs. Anything else that holds one is no text.
        if "\ufffd" in text or not text.strip("\0"):
            raise InputError(f"{path} is not a text table. Export it again as CSV.")
        text = text.replace("\0", "")
    layout = _plain_layout(text) or _layout(path, text)
    if layout is None:
        return []
    table = _table(path, text, layout, is_label)
    frame = cells.of_text(path, text, table.separator, table.skip, table.width, lines_above)
    return [table.sheet(path, frame, lines_above)]


def read_small(
    entries: Iterable[FileEntry], is_label: Callable[[str], bool], edit: Callable[[str], str] = str
) -> dict[FileEntry, Sheet]:
    """What `read` gives for the small, regular tables among these files, once their text has passed `edit`.

    Those of one width are parsed together. The others are left to `read`.
    """
    sheets: dict[FileEntry, Sheet] = {}
    waiting: dict[tuple[str, int], list[tuple[FileEntry, _TextTable, str]]] = defaultdict(list)
    size = 0
    for entry in entries:
        text = edit(_small_text(entry))
        layout = _plain_layout(text)
        if layout and len(layout[1].cells) <= limits.COLUMNS:
            table = _table(entry.path, text, layout, is_label)
            waiting[table.separator, table.width].append((entry, table, text.partition("\n")[2]))
            size += len(text)
        if size > cells.BLOCK:
            sheets |= _parse_together(waiting)
            waiting.clear()
            size = 0
    return sheets | _parse_together(waiting)


def _small_text(entry: FileEntry) -> str:
    """The text of a table that takes up little room, and "" for any other file."""
    if entry.small_text is None and not entry.table_opening:
        return ""
    with suppress(InputError):  # Whichever reader takes the file says that it is damaged.
        if entry.small_text is not None or entry.size() <= _HEAD:
            return text_of(entry)
    return ""


def _parse_together(
    tables: dict[tuple[str, int], list[tuple[FileEntry, _TextTable, str]]],
) -> dict[FileEntry, Sheet]:
    sheets = {}
    for (separator, width), alike in tables.items():
        if frames := cells.of_bodies([body for _, _, body in alike], separator, width):
            for (entry, table, _), frame in zip(alike, frames, strict=True):
                sheets[entry] = table.sheet(entry.path, frame)
    return sheets


def text_of(entry: FileEntry) -> str:
    """All of a file's text, unpacked if need be, with every line ended by a line feed."""
    if entry.small_text is not None:
        return _with_line_feeds(entry.small_text)
    if not _is_packed(entry.path):
        return _as_text(entry.read())
    packed = entry.size()
    with entry.open() as stream:
        try:
            data = _unpack(stream, limits.unpacked_bytes(packed))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                f"{entry} is a damaged compressed file ({error}). Copy or export it again."
            ) from error
    limits.check_unpacked(str(entry), packed, len(data))
    return _as_text(data)


def _unpack(stream: IO[bytes], most: int) -> bytes:
    """Up to a little over `most` bytes. Asked for all at once, gzip would set that much aside for any file."""
    unpacked, pieces = gzip.GzipFile(fileobj=stream), list[bytes]()
    while len(pieces) * _HEAD <= most and (piece := unpacked.read(_HEAD)):
        pieces.append(piece)
    return b"".join(pieces)


def _as_text(data: bytes) -> str:
    return _with_line_feeds(decode(data))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read_stream(entry: FileEntry, is_label: Callable[[str], bool]) -> Sheet | None:
    """The table of a long file, without holding its text. None unless it is regular and in UTF-8."""
    is_large = entry.size() > _LARGE
    text = _with_line_feeds(entry.opening)
    layout = None if is_large else _plain_layout(text)
    if layout is None:
        text = _head(entry)
        layout = _layout(entry.path, text)
    if layout is None:
        return None
    table = _table(entry.path, text, layout, is_label)
    choices: list[tuple[cells.ColumnTypes, str]] = [([pl.String] * table.width, "")]
    if is_large:
        types, marker = _types(table.header.cells, table.grid[table.header.body :], is_label)
        # A column that begins with plain numbers may yet hold text further down.
        choices = [(types, marker), *choices] if pl.Float64 in types else choices
    for kinds, marker in choices:
        with entry.open() as stream:
            frame = cells.of_stream(stream, table.separator, table.skip, kinds, marker)
        if frame is not None:
            return replace(table.sheet(entry.path, frame), missing_marker=marker)
    return None


def _head(entry: FileEntry) -> str:
    """Enough of a long file to find its header in, or "" unless it is in UTF-8."""
    with entry.open() as stream:
        head = stream.read(_HEAD)
        if head.count(b"\n") < ROWS:
            head += stream.read(_LARGE)
    encoding = encoding_of(head)
    if b"\0" in head or encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
        return ""
    return _with_line_feeds(head.decode(encoding, errors="replace"))


def _table(path: Path, text: str, layout: _TextLayout, is_label: Callable[[str], bool]) -> _TextTable:
    separator, header, grid = layout
    if not any(map(is_label, header.cells)) and not holds_dates(grid):
        # A list of settings, unlike a table of records, may have rows of any length.
        longest = max(map(len, grid[header.row :]))
        header = replace(header, cells=header.cells + ("",) * (longest - len(header.cells)))
    elif _has_row_names(header, grid):
        header = replace(header, cells=("", *header.cells))
    limits.check_shape(str(path), 1, len(header.cells))
    return _TextTable(separator, header, grid, _lines_above(text, separator, header.body))


def _lines_above(text: str, separator: str, rows: int) -> int:
    """How many lines the first rows take up. A quoted cell may span several."""
    if text.find('"', 0, _LARGE) < 0:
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
    beginning = _FIRST_ROWS.match(text)
    assert beginning is not None
    return [f"{line}\n" for line in beginning[0].split("\n")]


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _plain_layout(text: str) -> _TextLayout | None:
    """What `_layout` gives for the usual table, a header and then dated rows, from its first three lines alone."""
    found = _FIRST_THREE_LINES.match(text)
    if found is None:
        return None
    lines = found.groups()
    beginning = "".join(lines)
    separators = [separator for separator in _SEPARATORS if separator in beginning]
    if len(separators) != 1 or "\0" in beginning or len(beginning) > csv.field_size_limit():
        return None
    grid = list(csv.reader(lines, delimiter=separators[0], skipinitialspace=True))
    if len(grid) < len(lines):
        return None  # A quoted cell spans lines.
    header = plain_header(tuple(grid[0]))
    if header is None or len(grid[1]) != len(grid[0]) or not are_timed_records(header, grid[1], grid[2]):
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
) -> tuple[cells.ColumnTypes, str]:
    """Float64 for columns that begin with plain numbers, which spares holding a large file as text.

    With it comes what those columns write for a missing number, if they all write the same.
    """
    columns = islice(zip_longest(header, *filter(None, rows), fillvalue=""), len(header))
    samples = {
        place: sample
        for place, (name, *sample) in enumerate(columns)
        if name
        and not is_label(name)
        and "id" not in names.words(name)
        and _are_plain([cell for cell in sample if cell not in USUALLY_MISSING])
    }
    markers = {cell for sample in samples.values() for cell in sample if cell in USUALLY_MISSING}
    marker = markers.pop() if len(markers) == 1 else ""
    typed = [place for place, sample in samples.items() if set(sample) & set(USUALLY_MISSING) <= {marker}]
    return [pl.Float64 if place in typed else pl.String for place in range(len(header))], marker


def _are_plain(sample: list[str]) -> bool:
    pointed = [cell for cell in sample if "." in cell]
    doubtful = bool(pointed) and all(map(_MAYBE_THOUSANDS.fullmatch, pointed))
    return bool(sample) and not doubtful and all(map(_PLAIN_NUMBER.fullmatch, sample))
