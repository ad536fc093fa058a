"""What a format hands over: a table with its cells as they were found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.account import Meaning
from wearaudit.formats import names

Ints = NDArray[np.int64]
_SHORT = 5_000  # rows: to copy such tables into one piece costs less than to work on each piece
_UNSTATED = Meaning()
USUALLY_MISSING = ("", "NA", "N/A", "NULL", "null", "\\N")  # as R, SQL and the like write a missing number


@dataclass(frozen=True)
class SheetSource:
    """Where a table came from. `person` is set once its path is known to say whose it is.

    `place` is set for a part of one person's export: the path whose names say whose the export is.
    An `optional` table is one of the many beside an export's own, and is left out if it cannot be read.
    """

    path: Path | None
    tab: str | None = None
    first_line: int = 1
    line_word: str = "row"
    person: str | None = None
    place: Path | None = None
    optional: bool = False

    def __str__(self) -> str:
        name = "the data frame" if self.path is None else str(self.path)
        return name if self.tab is None else f"{name}, sheet {self.tab!r}"


@dataclass(frozen=True)
class Sheet:
    """One table. Its columns go by position, since a file's own names may repeat or mean a regex to polars.

    `separator` hints at the decimal mark. `step` and `divisors` hold what a known export says of its rows.
    `titles` are the rows above the header. `rows` are the rows' places in the file, if some were taken out.
    `stated` is what the file or a codebook says of each column, if either says anything.
    `comments` are those on a workbook's records. `remarks` are the lines of its other comments, and of its sheets
    that hold no table. `missing_marker` stood in the empty cells of columns that were parsed as numbers.
    """

    source: SheetSource
    header: tuple[str, ...]
    frame: pl.DataFrame
    separator: str | None = None
    step: int | None = None
    divisors: tuple[tuple[str, float], ...] = ()
    titles: tuple[tuple[str, ...], ...] = ()
    rows: NDArray[np.intp] | None = None
    stated: tuple[Meaning, ...] = ()
    remarks: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    missing_marker: str = ""


@dataclass(frozen=True)
class Stack:
    """Sheets with one header, end to end, so that thousands of small files cost no more than a large one.

    `like` is the first of them. `origin` gives each row's place in `sources`, and `row` its place
    there, once rows have been dropped.
    """

    like: Sheet
    sources: tuple[SheetSource, ...]
    columns: tuple[pl.Series, ...]
    origin: NDArray[np.int32]
    row: NDArray[np.intp] | None

    @property
    def header(self) -> tuple[str, ...]:
        return self.like.header

    @property
    def where(self) -> list[str]:
        return [str(source) for source in self.sources]

    def meaning(self, place: int) -> Meaning:
        return self.like.stated[place] if self.like.stated else _UNSTATED

    def place(self, index: int) -> str:
        """The file and line of a row, for messages."""
        source = self.sources[self.origin[index]]
        return f"{source}, {source.line_word} {source.first_line + self._rows[index]}"

    @cached_property
    def _rows(self) -> NDArray[np.intp]:
        if self.row is not None:
            return self.row
        starts = np.searchsorted(self.origin, np.arange(len(self.sources), dtype=np.int32))
        return np.arange(len(self.origin)) - starts[self.origin]

    def keep(self, rows: NDArray[np.bool_]) -> "Stack":
        mask = pl.Series(rows)
        columns = tuple(column.filter(mask) for column in self.columns)
        return replace(self, columns=columns, origin=self.origin[rows], row=self._rows[rows])


def positional(columns: Iterable[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])


def stack_alike(sheets: Iterable[Sheet]) -> list[Stack]:
    groups: dict[object, list[Sheet]] = {}
    for sheet in sheets:
        layout = (tuple(map(names.fold, sheet.header)), tuple(sheet.frame.dtypes), sheet.separator)
        known = (
            sheet.step,
            sheet.divisors,
            sheet.missing_marker,
            sheet.stated,
            sheet.source.person is None,
            sheet.source.place is None,
            sheet.source.optional,
        )
        groups.setdefault((layout, known), []).append(sheet)
    return [_stack(group) for group in groups.values()]


def _stack(sheets: list[Sheet]) -> Stack:
    heights = [sheet.frame.height for sheet in sheets]
    are_short = len(sheets) > 1 and sum(heights) < _SHORT * len(sheets)
    frame = pl.concat([sheet.frame for sheet in sheets], rechunk=are_short)
    return Stack(
        like=replace(sheets[0], frame=frame.clear()),
        sources=tuple(sheet.source for sheet in sheets),
        columns=tuple(frame.get_columns()),
        origin=np.repeat(np.arange(len(sheets), dtype=np.int32), heights)
        if len(sheets) > 1
        else np.broadcast_to(np.int32(0), heights),
        row=_rows_in_files(sheets),
    )


def _rows_in_files(sheets: list[Sheet]) -> NDArray[np.intp] | None:
    if len(sheets) == 1 or all(sheet.rows is None for sheet in sheets):
        return sheets[0].rows
    return np.concatenate([np.arange(s.frame.height) if s.rows is None else s.rows for s in sheets])


def factorize(column: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """A column's distinct values as sorted text, with "" for missing, and each row's place among them."""
    head = column.head(1_000)
    if len(column) > 1_000 and 10 * (head[1:] != head[:-1]).sum() < len(head):
        # Ids come in long runs, and one value of each run is far less to hash.
        runs = column.rle().struct.unnest()
        values, codes = _factorize(runs["value"])
        return values, np.repeat(codes, runs["len"].to_numpy())
    return _factorize(column)


def _factorize(column: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    text = column.cast(pl.String)
    text = text.fill_null("") if text.has_nulls() else text
    values = text.unique().sort()
    return values, text.cast(pl.Enum(values)).to_physical().cast(pl.UInt32).to_numpy()
