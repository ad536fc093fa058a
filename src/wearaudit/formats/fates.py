"""Where readers declare what became of each file, column and row. What nobody declares stays unseen."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wearaudit.data.account import PartFate, Role, SourceColumn, Timing, Visits
from wearaudit.formats import names
from wearaudit.formats.sheets.sheet import Ints, Sheet, SheetSource, Stack

Sources = tuple[SheetSource, ...]
EMPTY = "It is empty."


@dataclass(frozen=True)
class Span:
    """A source's rows as they went into the study: their step, whose they are, and their first and last time."""

    step: int | None
    people: tuple[str, ...]
    first: int | None = None
    last: int | None = None


@dataclass
class StackFates:
    """What is known so far of one stack. `heights` and each array of `rows` count rows for each source."""

    like: Sheet
    sources: Sources
    heights: Ints
    columns: list[SourceColumn]
    signals: bool
    rows: dict[PartFate, Ints] = field(default_factory=dict)
    spans: dict[int, Span] = field(default_factory=dict)
    timing: Timing = "undated"
    visits: Visits | None = None


@dataclass(frozen=True)
class OriginalTable:
    """A general table's own header, and whether an adapter gave its rows another shape."""

    header: tuple[str, ...]
    reshaped: bool


class Fates:
    """Declarations about files and stacks.

    A stack is known by its `sources` tuple, which its parts and its subsets of rows share. Declarations about
    one that was never opened, such as a file that an export's reader takes apart itself, are ignored.
    """

    def __init__(self) -> None:
        self.files: dict[Path, tuple[PartFate, str]] = {}
        self.originals: dict[tuple[Path | None, str | None], OriginalTable] = {}
        self.stacks: dict[int, StackFates] = {}
        self.codebook_places: set[str] = set()  # of the rows that have matched a column
        # By a measure's folded name, since these are settled over all tables.
        self.missing_codes: dict[str, tuple[float, ...]] = {}
        self.earliest_hours: dict[str, float] = {}

    def list_files(self, paths: Iterable[Path]) -> None:
        self.files |= dict.fromkeys(paths, ("unseen", ""))

    def file(self, path: Path, fate: PartFate, reason: str = "") -> None:
        self.files[path] = (fate, reason)

    def is_declared(self, path: Path) -> bool:
        return self.files.get(path, ("unseen", "")) != ("unseen", "")

    def open(self, stack: Stack, *, signals: bool = False) -> None:
        """Begin a stack's account, with all that it holds unseen."""
        columns = []
        for place, (header, cells) in enumerate(zip(stack.header, stack.columns, strict=True)):
            column = SourceColumn(header, stated=stack.meaning(place))
            columns.append(column if cells.count() else replace(column, fate="harmless", reason=EMPTY))
        heights = _count_rows(stack.origin, stack.sources)
        self.stacks[id(stack.sources)] = StackFates(stack.like, stack.sources, heights, columns, signals)

    def of(self, sources: Sources) -> StackFates | None:
        return self.stacks.get(id(sources))

    def is_empty(self, stack: Stack, place: int) -> bool:
        """Whether the column is empty in all the rows that the stack had at first."""
        opened = self.of(stack.sources)
        return opened is None or opened.columns[place].reason == EMPTY

    def measures(self) -> dict[str, SourceColumn]:
        """The first source of each measure or attribute so far, by its folded name."""
        columns = [column for stack in self.stacks.values() for column in stack.columns]
        return {names.fold(name): column for column in reversed(columns) for name in column.names}

    def holding(self, name: str) -> list[str]:
        """The files that gave the study a measure or an attribute."""
        stacks = (
            s
            for s in self.stacks.values()
            if any(names.fold(name) == names.fold(c.name or "") for c in s.columns)
        )
        return [str(source) for stack in stacks for source in stack.sources]

    def column(
        self, stack: Stack, place: int, fate: PartFate, role: Role | None = None, *, reason: str = ""
    ) -> None:
        """Declare a column that gives the study nothing."""
        self.declare(stack, place, SourceColumn("", fate, role, reason=reason))

    def declare(self, stack: Stack, place: int, column: SourceColumn) -> None:
        """Declare all that is known of a column. One that some of its rows have made audited stays so."""
        if opened := self.of(stack.sources):
            before = opened.columns[place]
            if before.fate != "audited":
                opened.columns[place] = replace(column, header=before.header, stated=before.stated)

    def rename_attribute(self, old: str, new: str) -> None:
        if old != new:
            for opened in self.stacks.values():
                for i, column in enumerate(opened.columns):
                    if column.role == "attribute" and names.fold(column.name or "") == names.fold(old):
                        opened.columns[i] = replace(column, name=new)

    def rows(self, sources: Sources, origin: NDArray[np.int32], fate: PartFate) -> None:
        """Declare some rows, given as their places in `sources`."""
        if opened := self.of(sources):
            opened.rows[fate] = opened.rows.get(fate, 0) + _count_rows(origin, sources)

    def span(self, sources: Sources, source: int, span: Span) -> None:
        if opened := self.of(sources):
            opened.spans.setdefault(source, span)

    def timing(self, stack: Stack, timing: Timing, visits: Visits | None = None) -> None:
        if opened := self.of(stack.sources):
            opened.timing, opened.visits = timing, visits

    def extend(self, other: "Fates") -> None:
        self.files |= other.files
        self.originals |= other.originals
        self.stacks |= other.stacks


def _count_rows(origin: NDArray[np.int32], sources: Sources) -> Ints:
    if len(sources) == 1:
        return np.array([len(origin)])
    return np.diff(np.searchsorted(origin, np.arange(len(sources) + 1, dtype=np.int32)))
