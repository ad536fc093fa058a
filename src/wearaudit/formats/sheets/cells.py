"""The lines below a text table's header to columns of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets.sheet import positional

ColumnTypes = Sequence[type[pl.DataType]]

# Below this many characters, starting the fast parser takes longer than splitting the text does.
_SMALL = 2**15
BLOCK = 2**22  # bytes that are parsed at once, so that a large file is never held beside its cells


class _Chunks(list[pl.Series]):
    """A column that grows block by block."""

    def whole(self) -> pl.Series:
        return pl.concat(self) if len(self) > 1 else self[0]


class _Numbers:
    """A column of floats that grows in NumPy's memory, which comes in large pages and goes back once it is freed.

    polars keeps what it frees for a second or two, and so would hold a table twice while it is sorted.
    """

    def __init__(self) -> None:
        self.values, self.count, self.has_nulls = np.empty(0), 0, False

    def append(self, cells: pl.Series) -> None:
        stop = self.count + len(cells)
        if stop > len(self.values):
            roomier = np.empty(2 * stop)  # What is never written to takes no memory.
            roomier[: self.count] = self.values[: self.count]
            self.values = roomier
        self.values[self.count : stop] = cells.to_numpy()
        self.count = stop
        self.has_nulls |= cells.has_nulls()

    def whole(self) -> pl.Series:
        self.values.resize(self.count, refcheck=False)  # No view of it is left.
        return pl.Series(self.values, nan_to_null=self.has_nulls)


def of_text(path: Path, text: str, separator: str, skip: int, width: int, lines_above: int) -> pl.DataFrame:
    """The cells as text, from `skip` lines down. The file has `lines_above` before `text`."""
    if len(text) <= _SMALL:
        frame = _split(text, separator, skip, width)
    else:
        frame = of_stream(io.BytesIO(text.encode()), separator, skip, [pl.String] * width)
    return _parse_loosely(path, text, separator, skip, width, lines_above) if frame is None else frame


def of_stream(
    stream: IO[bytes], separator: str, skip: int, types: ColumnTypes, marker: str = ""
) -> pl.DataFrame | None:
    """The cells, or None unless the lines are in UTF-8 and as regular as the fast parser needs.

    Among numbers, `marker` stands for an empty cell.
    """
    for _ in range(skip):
        if b"\r" in stream.readline().removesuffix(b"\r\n"):
            return None
    columns: list[_Numbers | _Chunks] = [_Numbers() if kind == pl.Float64 else _Chunks() for kind in types]
    rows = 0
    for block in blocks(stream):
        frame = _parse(block, separator, types, marker)
        if frame is None:
            return None
        rows += frame.height
        for column, cells in zip(columns, frame.get_columns(), strict=True):
            column.append(cells)
    return positional(column.whole() for column in columns) if rows else None


def of_bodies(bodies: Sequence[str], separator: str, width: int) -> list[pl.DataFrame] | None:
    """The cells of many small tables, parsed as one. None unless all are regular, with a row on each line."""
    ended = [body if body.endswith("\n") else f"{body}\n" for body in bodies]
    encoded = [body.encode() for body in ended]
    heights = [_count(body, "\n") for body in encoded]
    block = b"".join(encoded)
    frame = None if _padded_cells(block, separator).size else _parse(block, separator, [pl.String] * width)
    if frame is None or frame.height != sum(heights):
        return None
    if b'"' in block:
        frame = frame.select(pl.all().replace("", None))
    frames, first = [], 0
    for height in heights:
        frames.append(frame.slice(first, height))
        first += height
    return frames


def blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole rows. A block that would end within a quoted cell takes in all the rest."""
    while block := stream.read(BLOCK) + stream.readline():
        if b'"' in block and _count(block, '"') % 2:
            block += stream.read()
        yield block


def _parse(block: bytes, separator: str, types: ColumnTypes, marker: str = "") -> pl.DataFrame | None:
    if b"\0" in block or (b'"' in block and _has_padded_quote(block, separator)):
        return None
    schema = {str(place): kind for place, kind in enumerate(types)}
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=separator,
            schema=schema,
            null_values={name: marker for name in schema if schema[name] == pl.Float64} if marker else None,
            missing_columns="insert",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        return None
    return frame if frame.height else None


def _count(block: bytes, character: str) -> int:
    """NumPy counts four times as fast as `bytes` does."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def _padded_cells(block: bytes, separator: str) -> NDArray[np.intp]:
    """The places of the spaces with which a cell begins."""
    codes = np.frombuffer(block, np.uint8)
    spaces = np.flatnonzero(codes == ord(" ")) if b" " in block else np.empty(0, np.intp)
    before = codes[spaces - 1]
    return spaces[(before == ord(separator)) | (before == ord("\n")) | (spaces == 0)]


def _has_padded_quote(block: bytes, separator: str) -> bool:
    following = np.frombuffer(block, np.uint8).take(_padded_cells(block, separator) + 1, mode="clip")
    return bool(np.any(following == ord('"')))


def _split(text: str, separator: str, skip: int, width: int) -> pl.DataFrame | None:
    """The rows of a small table, or None unless each has all its cells, without quotes or padding."""
    *above, body = text.split("\n", skip)
    if len(above) < skip or not body or '"' in body or _padded_cells(body.encode(), separator).size:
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


def _parse_loosely(
    path: Path, text: str, separator: str, skip: int, width: int, lines_above: int
) -> pl.DataFrame:
    """Copes with ragged rows and loose quotes, and can say on which line a file is damaged."""
    if '" ' in text:
        text = re.sub(f'" +(?=[{separator}\n])', '"', text)
    lines = islice(io.StringIO(text), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    first = line = lines_above + skip + 1
    try:
        for row in reader:
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {line} has {len(row)} cells, but the header names {width}. "
                    f"Put quotes around values that hold {separator!r}, or name every column."
                )
            rows.append(row)
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line} is damaged ({error}). Check its quotes.") from error
    # A first row of the full width gives every column, however short the others are.
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    return _to_frame(column[1:] for column in columns)
