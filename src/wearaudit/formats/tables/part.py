"""A stack once its people, times and measures are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.formats import names
from wearaudit.formats.sheets.sheet import Ints, SheetSource


@dataclass(frozen=True)
class Part:
    """For each row: its place in `sources`, its place in `ids`, its time in microseconds and its measures.

    `ids` is empty until the paths have said whose the rows are. `step` is set if the export states it.
    """

    sources: tuple[SheetSource, ...]
    origin: NDArray[np.int32]
    ids: tuple[str, ...]
    person: NDArray[np.uint32]
    time: Ints
    values: pl.DataFrame
    step: int | None
    person_name: str = ""  # of the column that the ids came from, if any

    def measure(self, folded: str) -> pl.Series | None:
        """The values of a measure, by its folded name."""
        name = next((name for name in self.values.columns if names.fold(name) == folded), None)
        return None if name is None else self.values[name]

    def changed(self, folded: str, change: Callable[[pl.Series], pl.Series]) -> "Part":
        values = self.measure(folded)
        return self if values is None else replace(self, values=self.values.with_columns(change(values)))

    def spans(self) -> list[tuple[int, slice]]:
        """Each source that has rows, and which they are."""
        edges = np.searchsorted(self.origin, np.arange(len(self.sources) + 1, dtype=np.int32)).tolist()
        return [
            (i, slice(edges[i], edges[i + 1])) for i in range(len(self.sources)) if edges[i] < edges[i + 1]
        ]


def distinct_codes(codes: NDArray[np.uint32]) -> list[int]:
    """In order. Equal codes, such as a person's, mostly lie together, so only the first of each run is sorted."""
    changes = codes[1:][codes[1:] != codes[:-1]]
    if not len(changes):
        return codes[:1].tolist()
    return np.unique(np.append(changes, codes[0])).tolist()
