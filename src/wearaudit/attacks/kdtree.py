"""A k-d tree that finds every nearest point, ties included.

SciPy's keeps a copy in double precision, which a biobank's days do not leave room for. This one sorts the points
where they lie, and bounds each node by its own box, which suits columns that move together.
"""

import numpy as np

from wearaudit.attacks.products import tolerance
from wearaudit.data.arrays import Floats, Ints, compiled

LEAF = 64  # points at most
PROBES = 32
_NO_OWNERS = np.empty(0, np.int32)


class KDTree:
    def __init__(self, points: Floats, owners: Ints = _NO_OWNERS) -> None:
        """Index `points` (rows x coordinates). If they lie column by column, they are reordered in place.

        They should be distinct, unless they have `owners` and are searched by `nearest_of_others`.
        """
        self.columns = np.ascontiguousarray(points.T)
        self.rows, self.nodes, self.boxes = _grow(self.columns, LEAF)
        self.rounding = tolerance(points)
        self.owners = owners[self.rows].astype(np.int32, copy=False) if len(owners) else _NO_OWNERS

    def __call__(self, queries: Floats) -> tuple[Ints, Ints]:
        """(query rows, point rows): a pair for each nearest point."""
        asked, found, _ = self._search(queries)
        return asked, self.rows[found]

    def nearest_of_others(self, queries: Floats, owners: Ints) -> tuple[Ints, Floats]:
        """For each query, the row of one nearest point that is not its owner's, or -1, and how far that is."""
        asked, found, _ = self._search(queries, owners=owners.astype(np.int32, copy=False))
        rows, apart = np.full(len(queries), -1, np.int32), np.full(len(queries), np.inf)
        rows[asked] = self.rows[found]
        apart[asked] = np.linalg.norm(self.columns[:, found].T - queries[asked], axis=1)
        return rows, apart

    def effort(self) -> float:
        """How many coordinates a search compares, on average, going by some of the points' nearest others."""
        probes = self.columns.T[:: max(self.columns.shape[1] // PROBES, 1)]
        return self._search(probes, beyond=0.0)[2] * len(self.columns) / len(probes)

    def _search(
        self, queries: Floats, beyond: float = -1.0, owners: Ints = _NO_OWNERS
    ) -> tuple[Ints, Ints, int]:
        columns = np.array(queries.T, self.columns.dtype, order="C")
        # In the order of a tree of their own, the queries find the nodes that they need still in the cache.
        order = _grow(columns, LEAF)[0]
        shunned = owners[order] if len(owners) else owners
        asked, found, compared = _search(
            self.columns,
            self.owners,
            self.nodes,
            self.boxes,
            columns.T.copy(),
            shunned,
            self.rounding,
            beyond,
        )
        return order[asked], found, compared


@compiled
def _grow(columns: Floats, leaf: int) -> tuple[Ints, Ints, Floats]:
    """Reorder the points, and return each one's former row, the nodes and their boxes.

    A node is (first point, end, first of its two children or 0), and is split at the mean of its most varied column.
    """
    width, count = columns.shape
    rows = np.arange(count, dtype=np.int32)
    nodes = np.zeros((8 + 4 * count // leaf, 3), np.int32)
    boxes = np.empty((len(nodes), 2, width), columns.dtype)
    strays = np.empty(count + 1, np.int32)
    nodes[0, 1], used = count, 1
    waiting = [0]
    while count and waiting:
        node = waiting.pop()
        start, stop = nodes[node, 0], nodes[node, 1]
        axis, pivot, widest = 0, 0.0, -1.0
        for j in range(width):
            column = columns[j, start:stop]
            low = high = column[0]
            total = squares = 0.0
            for x in column:
                low, high = min(low, x), max(high, x)
                total += x - column[0]
                squares += (x - column[0]) ** 2
            boxes[node, 0, j], boxes[node, 1, j] = low, high
            if low < high and squares - total**2 / len(column) > widest:
                axis, pivot, widest = j, column[0] + total / len(column), squares - total**2 / len(column)
        column, lower = columns[axis, start:stop], 0
        for x in column:
            lower += x <= pivot
        if len(column) <= leaf or not 0 < lower < len(column):
            continue
        # As many points are on the wrong side of the divide in one direction as in the other, and they swap.
        wrong = 0
        for i in range(len(column)):
            strays[wrong] = start + i
            wrong += (column[i] <= pivot) != (i < lower)
        for j in range(width):
            _swap(columns[j], strays[:wrong])
        _swap(rows, strays[:wrong])
        if used + 2 > len(nodes):
            nodes, boxes = np.concatenate((nodes, np.zeros_like(nodes))), np.concatenate((boxes, boxes))
        nodes[node, 2] = used
        nodes[used, 0], nodes[used, 1] = start, start + lower
        nodes[used + 1, 0], nodes[used + 1, 1] = start + lower, stop
        waiting.append(used + 1)
        waiting.append(used)
        used += 2
    return rows, nodes[:used], boxes[:used]


@compiled
def _swap(values: Floats | Ints, places: Ints) -> None:
    half = len(places) // 2
    for i in range(half):
        values[places[i]], values[places[half + i]] = values[places[half + i]], values[places[i]]


@compiled
def _search(
    columns: Floats,
    owners: Ints,
    nodes: Ints,
    boxes: Floats,
    queries: Floats,
    shunned: Ints,
    rounding: float,
    beyond: float,
) -> tuple[Ints, Ints, int]:
    """Only points whose squared distance is above `beyond` count.

    If each query has a `shunned` owner, that one's points do not count either, and no tie is kept.
    """
    zero = columns.dtype.type(0)
    squares = np.empty(LEAF, columns.dtype)
    waiting, gaps = np.empty(len(nodes) + 1, np.int32), np.empty(len(nodes) + 1, columns.dtype)
    near, apart = np.empty(columns.shape[1], np.int32), np.empty(columns.shape[1], columns.dtype)
    asked, found, compared = [], [], 0
    for q in range(len(queries)):
        query, size = queries[q], 0.0
        for x in query:
            size += x * x
        slack = rounding * (1 + np.sqrt(size))
        least = limit = np.inf  # squared: the nearest so far, and what differs from it by rounding alone
        waiting[0], gaps[0], depth, seen = 0, 0, 1, 0
        while depth:
            depth -= 1
            if gaps[depth] > limit:
                continue
            node = waiting[depth]
            child = nodes[node, 2]
            if child:
                first = second = zero
                for j in range(len(query)):
                    x = query[j]
                    a = max(boxes[child, 0, j] - x, x - boxes[child, 1, j], zero)
                    b = max(boxes[child + 1, 0, j] - x, x - boxes[child + 1, 1, j], zero)
                    first, second = first + a * a, second + b * b
                # The nearer child comes next, and the other waits if it may yet hold a point as near.
                if first < second:
                    waiting[depth], gaps[depth] = child + 1, second
                    depth += 1 if second <= limit else 0
                    waiting[depth], gaps[depth] = child, first
                else:
                    waiting[depth], gaps[depth] = child, first
                    depth += 1 if first <= limit else 0
                    waiting[depth], gaps[depth] = child + 1, second
                depth += 1
                continue
            for start in range(nodes[node, 0], nodes[node, 1], LEAF):
                if gaps[depth] > limit:  # a leaf is longer than `LEAF` only if its points are all the same
                    break
                count = min(nodes[node, 1] - start, LEAF)
                compared += count
                for i in range(count):
                    squares[i] = 0
                for j in range(len(query)):
                    column, x = columns[j, start : start + count], query[j]
                    for i in range(count):
                        squares[i] += (column[i] - x) * (column[i] - x)
                # These two loops are quick, and spare the one below most of its work.
                within = 0
                for i in range(count):
                    within += squares[i] <= limit
                if not within:
                    continue
                if not len(shunned):
                    for i in range(count):
                        least = min(least, squares[i] if squares[i] > beyond else np.inf)
                    limit = (np.sqrt(least) * (1 + rounding) + slack) ** 2
                for i in range(count):
                    if squares[i] > limit or squares[i] <= beyond:
                        continue
                    if len(shunned):
                        if owners[start + i] != shunned[q]:
                            near[0], apart[0], seen = start + i, -np.inf, 1
                            limit = squares[i] * (1 - 2 * rounding) - slack**2
                    else:
                        near[seen], apart[seen] = start + i, squares[i]
                        seen += 1
        for i in range(seen):
            if apart[i] <= limit:
                asked.append(q)
                found.append(near[i])
    return np.array(asked), np.array(found), compared
