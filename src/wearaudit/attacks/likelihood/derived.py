"""The table that the models read: columns worked out from the samples' values, and from each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from wearaudit.data.arrays import Floats, slices

CACHED_CELLS = 1 << 15  # numbers whose workings stay in the processor's cache
KEPT_ROWS = (
    50_000  # up to which columns are kept for the next model that reads them, and not worked out again
)


@dataclass(frozen=True)
class Derivation:
    """A `formula` of some earlier columns of the table, or without such `inputs`, of the samples' values."""

    formula: Callable[..., Floats]
    inputs: tuple[int, ...] = ()


class DerivedTable:
    """The columns of some samples, each worked out when it is first asked for."""

    def __init__(self, derivations: Sequence[Derivation], values: Floats) -> None:
        self.derivations, self.values = derivations, values
        self.kept: dict[int, Floats] = {}

    def column(self, number: int) -> Floats:
        if number not in self.kept:
            derivation = self.derivations[number]
            inputs = [self.column(earlier) for earlier in derivation.inputs] or [self.values]
            self.kept[number] = derivation.formula(*inputs)
        return self.kept[number]

    def part(self, rows: slice) -> "DerivedTable":
        """The table of some of the samples; if they are all, this one, with what it has kept."""
        values = self.values[rows]
        return self if len(values) == len(self.values) else DerivedTable(self.derivations, values)

    def view(self, numbers: Sequence[int], dtype: DTypeLike | None = None) -> Floats:
        """Samples x some columns, by default in the precision of the values."""
        view = np.empty((len(self.values), len(numbers)), dtype or self.values.dtype, order="F")
        for rows in slices(len(view), KEPT_ROWS):
            part = self.part(rows)
            for place, number in enumerate(numbers):
                view[rows, place] = part.column(number)
        return view


def by_columns(values: Floats) -> Floats:
    """The same table with each column's values together in memory, where formulas read them far sooner."""
    if values.flags.f_contiguous:
        return values
    table = np.empty(values.shape, values.dtype, order="F")
    for rows in slices(len(values), max(CACHED_CELLS // values.shape[1], 1)):
        table[rows] = values[rows]
    return table
