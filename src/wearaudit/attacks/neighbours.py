"""Exact nearest neighbours, with every tie kept."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from wearaudit.attacks.kdtree import KDTree
from wearaudit.attacks.products import DIRECTIONS, PAIR_COST, Directions, Products
from wearaudit.data.arrays import Floats, Ints, slices

Search = Callable[[Floats], tuple[Ints, Ints]]

# With many coordinates and few rows for each, a k-d tree visits most of its leaves, and matrix products win.
TREE_DIMENSIONS, TREE_ROWS = 10, 500
# In the time that a tree compares one number, a product takes in so many: from the cache, and from memory, where
# the leaves of a large, wide table lie. Timed on one processor.
TREE_COST, WIDE_TREE_COST = 6, 30
# A wide table's tree is first tried on every so many points. Where it compares over this share of them, that of all
# the points could not fall to the few percent at which it beats products.
TRIAL_STEP, HOPELESS_SHARE = 16, 0.25
_BLOCK_CELLS = 1 << 21


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of `rows` that keep a rows x `width` array small."""
    return slices(rows, max(1, _BLOCK_CELLS // max(1, width)))


def tie_limit(least: Floats, queries: Floats) -> Floats:
    """For each query, the largest squared distance that differs from the `least` by rounding alone."""
    limit: Floats = least + 1e-13 * (1 + least + np.square(queries).sum(axis=1))
    return limit


def distinct(points: Floats) -> tuple[Floats, Ints, Ints]:
    """The points without repeats, written over `points`; their former rows; and where each one's rows start."""
    # Sorting one projection brings equal rows together, several times faster than sorting whole rows.
    key = np.zeros(len(points))
    for j, weight in enumerate(np.random.default_rng(0).random(size=(points.shape[1],))):
        key += weight * points[:, j]
    order = np.argsort(key).astype(np.int32)
    del key
    first = np.zeros(len(points) + 1, bool)
    first[[0, -1]] = True
    for column in points.T:
        column[:] = column[order]
        first[1:-1] |= column[1:] != column[:-1]
    count, cells = int(first.sum()) - 1, points.ravel("F")
    for j, column in enumerate(points.T):
        cells[j * count : (j + 1) * count] = column[first[:-1]]
    starts = np.flatnonzero(first).astype(np.int32)
    return cells[: count * points.shape[1]].reshape((count, -1), order="F"), order, starts


def nearest(points: Floats) -> tuple[Search, float]:
    """Index distinct `points`, which it may reorder, and say how much effort a query takes.

    The search returns (query rows, point rows): a pair for each nearest. Effort is in numbers that a k-d tree
    would compare in the same time.
    """
    rows, width = points.shape
    names: Ints = np.arange(rows, dtype=np.int32)
    tree, effort = None, math.inf
    if width <= TREE_DIMENSIONS or (rows > TREE_ROWS * width and _tree_may_pay(points)):
        tree = KDTree(points)
        effort, points, names = tree.effort(), tree.columns.T, tree.rows
    # No search by products takes less than this.
    least = rows * (PAIR_COST + DIRECTIONS[0])
    if tree and (width <= TREE_DIMENSIONS or effort * WIDE_TREE_COST <= least):
        return tree, effort
    directions = Directions(points)
    if tree and effort * WIDE_TREE_COST <= rows * directions.cost:
        return tree, effort
    search = Products(points, directions, names)
    return search, min(effort, rows * search.cost() / TREE_COST)


def _tree_may_pay(points: Floats) -> bool:
    some = points[::TRIAL_STEP].copy(order="F")
    return KDTree(some).effort() <= HOPELESS_SHARE * some.size
