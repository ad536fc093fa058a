"""Every nearest point by matrix products, for points with too many coordinates for a k-d tree.

Along the few directions in which the points vary most, two points are no farther apart than they are in all. Those
directions rule out whole cells of points, one product in single precision rules out nearly every pair that is left,
and only the rest are measured in full.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wearaudit.attacks.cells import Cells
from wearaudit.data.arrays import Floats, Ints, compiled, slices

QUERY_BLOCK, POINT_BLOCK = 512, 256  # their products stay in the processor's cache
SKETCHED = 2_048  # points at once, for the same reason
QUERIES = 8_192  # searched together, so that each cell has many to multiply
SAMPLE, PROBES = 16_384, 32  # points on which the directions are found, and their number is tried
# Timed on one processor, in units of one more direction: any pair, and one that is measured in full.
PAIR_COST, MEASURING_COST = 10, 4_000
DIRECTIONS = (6, 10, 14, 22, 30, 46, 62, 94, 126, 190)
CELL_DIRECTIONS = 8  # a cell is split along few directions, and its box spans nearly all of any other
# Cells are searched in rounds: a query's own, those within this share of its limit, and the others within it.
NEAR_CELLS = 0.25
CELL_COST = (
    2  # times that of its pairs, where most cells are passed over and few queries share each of the others
)


def tolerance(points: Floats) -> float:
    """Distances that differ by this share of the points' size may differ by rounding alone."""
    return max(4 * float(np.finfo(points.dtype).eps), 1e-11)


class Directions:
    """The principal directions of some points, and how many of them make the quickest search.

    `cost` is that of each pair, in the units of `PAIR_COST`. It is judged on a few of the points, the `probes`, whose
    squared distances to their nearest others are `least`. Few points need no directions, and have no probes.
    """

    def __init__(self, points: Floats) -> None:
        rows, width = points.shape
        self.centre, self.rotation, self.cost = np.zeros(width), np.eye(width), float(width + PAIR_COST)
        self.probes, self.least = points[:0], np.empty(0)
        if rows <= SAMPLE:
            return
        sample = points[np.sort(np.random.default_rng(0).choice(rows, SAMPLE, replace=False))].astype(float)
        self.centre = sample.mean(axis=0)
        sample -= self.centre
        rotation = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
        # The nearest of all the points is nearer than that of a sample, so more pairs are ruled out.
        self.probes = points[:: rows // PROBES][:PROBES].astype(float)
        probes, self.least = self.probes - self.centre, np.full(PROBES, np.inf)
        for some in slices(rows, SKETCHED):
            squares = _squares(probes, points[some] - self.centre)
            self.least = np.minimum(self.least, squares.min(axis=1, where=squares > 1e-9, initial=np.inf))
        for count in (count for count in DIRECTIONS if count < width):
            kept = rotation[:, :count]
            left = np.mean(_squares(_sketch(probes, kept), _sketch(sample, kept)) <= self.least[:, None])
            cost = count + PAIR_COST + MEASURING_COST * float(left)
            if cost < self.cost:
                self.rotation, self.cost = kept.copy(), cost

    def sketch(self, points: Floats) -> Floats:
        return _sketch(points - self.centre, self.rotation)


def _sketch(centred: Floats, rotation: Floats) -> Floats:
    """The coordinates along some directions, and the length of what they leave out."""
    along = centred @ rotation
    rest = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", along, along)
    return np.column_stack([along, np.sqrt(np.maximum(rest, 0))])


def _squares(first: Floats, second: Floats) -> Floats:
    squares: Floats = -2 * first @ second.T
    squares += np.einsum("ij,ij->i", second, second)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    return squares


class Products:
    def __init__(self, points: Floats, directions: Directions, names: Ints) -> None:
        """Index distinct `points` (rows x coordinates), which the search calls by their `names`."""
        self.directions = directions
        # |q - p|² is |q|² + (q, 1) . (-2p, |p|²). The squares are made too small by more than rounding can add.
        width = directions.rotation.shape[1] + 2
        self.shrink = 1 - 4 * width * float(np.finfo(np.float32).eps)
        self.points = np.empty(points.shape, points.dtype)
        factors = np.empty((len(points), width), np.float32)
        leading = np.empty((min(CELL_DIRECTIONS, width - 1), len(points)), np.float32)
        for some in slices(len(points), SKETCHED):
            self.points[some] = points[some]
            sketch = directions.sketch(self.points[some])
            factors[some, :-1] = -2 * sketch
            factors[some, -1] = self.shrink * np.einsum("ij,ij->i", sketch, sketch)
            leading[:, some] = sketch[:, : len(leading)].T
        self.cells = Cells(leading, margin=(1 - self.shrink) * float(factors[:, -1].max()) ** 0.5)
        self.factors, self.names = factors.take(self.cells.order, axis=0), names

    def __call__(self, queries: Floats) -> tuple[Ints, Ints]:
        """(query rows, point names): a pair for each nearest point."""
        queries = np.ascontiguousarray(queries, self.points.dtype)
        found = [np.empty((0, 2), int)]
        for some in slices(len(queries), QUERIES):
            found.append(self._search(queries[some]) + np.array([some.start, 0]))
        asked, near = np.concatenate(found).T
        return asked, self.names[near]

    def cost(self) -> float:
        """Of each pair, in the units of `PAIR_COST`, given how many cells the probes have to search."""
        directions = self.directions
        if not len(directions.probes):
            return directions.cost
        searched = np.mean(self._gaps(directions.sketch(directions.probes)) <= directions.least)
        return min(CELL_COST * float(searched), 1.0) * directions.cost

    def _gaps(self, sketch: Floats) -> Floats:
        """No more than the squared distance to any point of a cell: cells x queries."""
        gaps = self.cells.squares(np.array(sketch[:, :CELL_DIRECTIONS].T, np.float32, order="C"))
        gaps *= self.shrink
        return gaps

    def _search(self, queries: Floats) -> Ints:
        sketch = self.directions.sketch(queries)
        sizes = self.shrink * np.square(sketch).sum(axis=1)
        factors = np.column_stack([sketch, np.ones(len(sketch))]).astype(np.float32)
        rounding = tolerance(self.points)
        slack = rounding * (1 + np.linalg.norm(queries.astype(float), axis=1))
        limits, met = np.full(len(queries), np.inf), []
        products, room = (
            np.empty(QUERY_BLOCK * POINT_BLOCK, np.float32),
            np.empty((QUERY_BLOCK * POINT_BLOCK, 3)),
        )
        words = np.zeros(POINT_BLOCK // 8 + 1, np.uint64)
        marks = words.view(np.uint8)
        for asking, some in self._blocks(self._gaps(sketch), limits):
            rows = self.cells.order[some]
            block = products[: len(asking) * len(rows)].reshape(len(asking), len(rows))
            np.matmul(factors.take(asking, axis=0), self.factors[some].T, out=block)
            count = _sift(
                block, asking, rows, queries, self.points, sizes, rounding, slack, limits, room, marks, words
            )
            met.append(room[:count].copy())
        pairs = np.concatenate(met)
        return pairs[pairs[:, 2] <= limits[pairs[:, 0].astype(int)], :2].astype(int)

    def _blocks(self, gaps: Floats, limits: Floats) -> Iterator[tuple[Ints, slice]]:
        """Queries, and points that may be within their `limits`, which fall as the search goes on.

        The nearest cells come first, since a near point rules out most of those after it.
        """
        own = gaps.argmin(axis=0)
        for reach in 0, NEAR_CELLS, 1:
            for cell, (start, stop) in enumerate(pairwise(self.cells.bounds.tolist())):
                asking = np.flatnonzero(gaps[cell] <= reach * limits if reach else own == cell)
                gaps[cell, asking] = np.nan  # so that no later round takes them again
                for first in range(start, stop, POINT_BLOCK):
                    for some in slices(len(asking), QUERY_BLOCK):
                        yield asking[some], slice(first, min(first + POINT_BLOCK, stop))


@compiled
def _sift(
    products: Floats,
    asking: Ints,
    rows: Ints,
    queries: Floats,
    points: Floats,
    sizes: Floats,
    rounding: float,
    slack: Floats,
    limits: Floats,
    met: Floats,
    marks: Ints,
    words: Ints,
) -> int:
    """Measure the pairs that the `products` (the queries `asking` x the points in `rows`) do not rule out.

    `limits` are squared: the nearest so far, and what differs from it by rounding alone. Pairs within them are
    written to `met` as (query, point, squared distance), and counted. `marks` is room for a byte on each point, and
    `words` is the same room, in which eight are looked over at once.
    """
    count = 0
    for n in range(len(asking)):
        q = asking[n]
        bar, left = np.float32(limits[q] - sizes[q]), np.uint8(0)
        for i in range(len(rows)):
            marks[i] = products[n, i] <= bar
            left |= marks[i]
        for word in range((len(rows) + 7) // 8 if left else 0):
            if not words[word]:
                continue
            for i in range(8 * word, min(8 * word + 8, len(rows))):
                if products[n, i] > bar:
                    continue
                row, square = rows[i], points.dtype.type(0)
                for j in range(points.shape[1]):
                    gap = queries[q, j] - points[row, j]
                    square += gap * gap
                if square <= limits[q]:
                    met[count, 0], met[count, 1], met[count, 2] = q, row, square
                    count += 1
                    reach = np.sqrt(square) * (1 + rounding) + slack[q]
                    limits[q] = min(limits[q], reach * reach)
                    bar = np.float32(limits[q] - sizes[q])
    return count
