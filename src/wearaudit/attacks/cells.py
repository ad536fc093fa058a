"""Points divided into cells of near neighbours, so that a search can pass over the cells that lie too far away."""

from itertools import pairwise

import numpy as np

from wearaudit.data.arrays import Floats, Ints

CELL_POINTS = 1_024  # at most, since smaller cells cost more in calls than they spare in arithmetic
MOST_CELLS = 2_048  # past which the cells grow instead
SAMPLE = 256  # points of a cell, on which its most varied coordinate is found


class Cells:
    """Cell c holds the points `order[bounds[c]:bounds[c + 1]]`."""

    def __init__(self, columns: Floats, margin: float) -> None:
        """`columns` is coordinates x points. Each cell's box is widened by the `margin`, for their rounding."""
        count = columns.shape[1]
        self.order: Ints = np.arange(count, dtype=np.int32)
        self.bounds = np.array([0, count])
        while np.diff(self.bounds).max() > CELL_POINTS and len(self.bounds) <= MOST_CELLS:
            for start, stop in pairwise(self.bounds):
                _halve(columns, self.order[start:stop])
            self.bounds = np.union1d(self.bounds, (self.bounds[:-1] + self.bounds[1:]) // 2)
        starts = self.bounds[:-1]
        self.low = np.array([np.minimum.reduceat(x[self.order], starts) - margin for x in columns])
        self.high = np.array([np.maximum.reduceat(x[self.order], starts) + margin for x in columns])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def squares(self, columns: Floats) -> Floats:
        """The squared distance from each cell's box to each of some other points: cells x points."""
        squares = np.empty((len(self), columns.shape[1]), columns.dtype)
        for cell in range(len(self)):
            gaps = np.maximum(columns, self.low[:, cell, None])
            np.minimum(gaps, self.high[:, cell, None], out=gaps)
            gaps -= columns
            np.einsum("ij,ij->j", gaps, gaps, out=squares[cell])
        return squares


def _halve(columns: Floats, points: Ints) -> None:
    """Reorder `points`, so that the first half lie below the others along their most varied coordinate."""
    sample = columns[:, points[:: max(len(points) // SAMPLE, 1)]]
    values = columns[sample.var(axis=1).argmax()].take(points)
    points[:] = points[np.argpartition(values, len(points) // 2)]
