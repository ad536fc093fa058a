"""A stack once its people, times and measures are known."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.formats.sheets.sheet import Ints, Source


@dataclass(frozen=True)
class Part:
    """For each row: its place in `sources`, its place in `ids`, its time in microseconds and its measures.

    `ids` is empty until the paths have said whose the rows are. `step` is set if the export states it.
    """

    sources: tuple[Source, ...]
    origin: NDArray[np.int32]
    ids: tuple[str, ...]
    person: NDArray[np.uint32]
    time: Ints
    values: pl.DataFrame
    step: int | None
    person_name: str = ""  # of the column that the ids came from, if any

    def spans(self) -> list[tuple[int, slice]]:
        """Each source that has rows, and which they are."""
        edges = np.searchsorted(self.origin, np.arange(len(self.sources) + 1, dtype=np.int32)).tolist()
        return [
            (i, slice(edges[i], edges[i + 1])) for i in range(len(self.sources)) if edges[i] < edges[i + 1]
        ]
