"""Every nearest point by matrix products, for points with too many coordinates for a k-d tree.

Along the few directions in which the points vary most, two points are no farther apart than they are in all. One
product in single precision therefore rules out nearly every pair, and only the rest are measured in full.
"""

import numpy as np

from wearaudit.data.arrays import Floats, Ints, compiled, slices

QUERY_BLOCK, POINT_BLOCK = 512, 256  # their products stay in the processor's cache
SAMPLE, PROBES = 16_384, 32  # points on which the directions are found, and their number is tried
# Timed on one processor, in units of one more direction: any pair, and one that is measured in full.
PAIR_COST, MEASURING_COST = 10, 4_000
DIRECTIONS = (6, 10, 14, 22, 30, 46, 62, 94, 126, 190)


def tolerance(points: Floats) -> float:
    """Distances that differ by this share of the points' size may differ by rounding alone."""
    return max(4 * float(np.finfo(points.dtype).eps), 1e-11)


class Directions:
    """The principal directions of some points, and how many of them make the quickest search.

    `cost` is that of each pair, in the units of `PAIR_COST`.
    """

    def __init__(self, points: Floats) -> None:
        rows, width = points.shape
        self.centre, self.rotation, self.cost = np.zeros(width), np.eye(width), float(width + PAIR_COST)
        if rows <= SAMPLE:
            return
        sample = points[np.random.default_rng(0).choice(rows, SAMPLE, replace=False)].astype(float)
        self.centre = sample.mean(axis=0)
        sample -= self.centre
        rotation = np.linalg.eigh(sample.T @ sample)[1][:, ::-1]
        # The nearest of all the points is nearer than that of a sample, so more pairs are ruled out.
        probes = points[:: rows // PROBES][:PROBES].astype(float) - self.centre
        least = np.full(len(probes), np.inf)
        for some in slices(rows):
            squares = _squares(probes, points[some] - self.centre)
            least = np.minimum(least, squares.min(axis=1, where=squares > 1e-9, initial=np.inf))
        for count in (count for count in DIRECTIONS if count < width):
            kept = rotation[:, :count]
            left = np.mean(_squares(_sketch(probes, kept), _sketch(sample, kept)) <= least[:, None])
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
        # In no order, a near point turns up early, and rules out most of those after it.
        order = np.random.default_rng(0).permutation(len(points))
        self.points, self.names, self.directions = (
            np.ascontiguousarray(points).take(order, axis=0),
            names[order],
            directions,
        )
        # |q - p|² is |q|² + (q, 1) . (-2p, |p|²). The squares are made too small by more than rounding can add.
        width = directions.rotation.shape[1] + 2
        self.shrink = 1 - 4 * width * float(np.finfo(np.float32).eps)
        self.factors = np.empty((len(points), width), np.float32)
        for some in slices(len(points)):
            sketch = directions.sketch(self.points[some])
            self.factors[some, :-1] = -2 * sketch
            self.factors[some, -1] = self.shrink * np.square(sketch).sum(axis=1)

    def __call__(self, queries: Floats) -> tuple[Ints, Ints]:
        """(query rows, point names): a pair for each nearest point."""
        queries = np.ascontiguousarray(queries, self.points.dtype)
        found = [np.empty((0, 2), int)]
        for some in slices(len(queries), QUERY_BLOCK):
            found.append(self._search(queries[some]) + np.array([some.start, 0]))
        asked, near = np.concatenate(found).T
        return asked, self.names[near]

    def _search(self, queries: Floats) -> Ints:
        sketch = self.directions.sketch(queries)
        sizes = self.shrink * np.square(sketch).sum(axis=1)
        sketch = np.column_stack([sketch, np.ones(len(sketch))]).astype(np.float32)
        rounding = tolerance(self.points)
        slack = rounding * (1 + np.linalg.norm(queries.astype(float), axis=1))
        limits, met = np.full(len(queries), np.inf), []
        products, room = (
            np.empty(len(queries) * POINT_BLOCK, np.float32),
            np.empty((len(queries) * POINT_BLOCK, 3)),
        )
        marks = np.zeros(8 * (POINT_BLOCK // 8 + 1), np.uint8)
        for some in slices(len(self.points), POINT_BLOCK):
            factors = self.factors[some]
            block = products[: len(queries) * len(factors)].reshape(len(queries), -1)
            np.matmul(sketch, factors.T, out=block)
            if count := _sift(
                block, sizes, queries, self.points, some.start, rounding, slack, limits, room, marks
            ):
                met.append(room[:count].copy())
        pairs = np.concatenate(met)
        return pairs[pairs[:, 2] <= limits[pairs[:, 0].astype(int)], :2].astype(int)


@compiled
def _sift(
    products: Floats,
    sizes: Floats,
    queries: Floats,
    points: Floats,
    first: int,
    rounding: float,
    slack: Floats,
    limits: Floats,
    met: Floats,
    marks: Ints,
) -> int:
    """Measure the pairs that the `products` (queries x the points from `first` on) do not rule out.

    `limits` are squared: the nearest so far, and what differs from it by rounding alone. Pairs within them are
    written to `met` as (query, point, squared distance), and counted.
    """
    count, words = 0, marks.view(np.uint64)  # eight marks are looked over at once
    for q in range(len(products)):
        bar, left = np.float32(limits[q] - sizes[q]), np.uint8(0)
        for i in range(products.shape[1]):
            marks[i] = products[q, i] <= bar
            left |= marks[i]
        for word in range((products.shape[1] + 7) // 8 if left else 0):
            if not words[word]:
                continue
            for i in range(8 * word, min(8 * word + 8, products.shape[1])):
                if not marks[i]:
                    continue
                query, point, square = queries[q], points[first + i], points.dtype.type(0)
                for j in range(len(point)):
                    square += (query[j] - point[j]) * (query[j] - point[j])
                if square <= limits[q]:
                    met[count, 0], met[count, 1], met[count, 2] = q, first + i, square
                    count += 1
                    reach = np.sqrt(square) * (1 + rounding) + slack[q]
                    limits[q] = min(limits[q], reach * reach)
    return count
