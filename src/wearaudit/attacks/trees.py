"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) that name the person.

A leaf lists only the people in it, so memory follows the samples alone, however many people there are.
Missing values go to a side chosen at random for each split.
"""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats, Ints, compiled

FEATURE, LEFT, START, STOP, GAP_LEFT = range(5)  # a node's fields; its right child follows its left
ABREAST = 16  # rows that go down a tree together, so that the processor need not wait for each step of one


Tree = tuple[Ints, Floats, Ints, Floats]  # nodes, their thresholds; the leaves' people, their shares


@dataclass(frozen=True)
class Forest:
    trees: list[Tree]
    people: int

    def __call__(self, values: Floats) -> Floats:
        """Samples x people; each row sums to 1."""
        points = np.ascontiguousarray(values, np.float32)
        out = np.zeros((len(points), self.people), np.float32)
        for tree in self.trees:
            _predict(points, *tree, np.empty(ABREAST, np.uint32), out)
        return out / np.float32(len(self.trees))


def grow_forest(values: Floats, person: Ints, people: int, *, trees: int, leaf: int, seed: int) -> Forest:
    """Nodes are split until they hold one person, or fewer than 2 x `leaf` samples."""
    columns = np.ascontiguousarray(values.T, np.float32)
    weights = 1 / np.maximum(np.bincount(person, minlength=people), 1)  # people count alike
    tries = max(2, round(len(columns) ** 0.5))
    rng = np.random.default_rng(seed)
    count = len(person)
    # Numba compiles far sooner what it need not allocate, so the room to work in is made here.
    nodes, thresholds = np.empty((2 * count, 5), np.int32), np.empty(2 * count, np.float32)
    room = np.empty((4, count + 1), np.uint32), np.empty((2, count), np.float32), np.empty(people + 1)

    def grow() -> Tree:
        rows, owners = np.arange(count, dtype=np.uint32), person.astype(np.uint32)
        order = np.arange(len(columns))
        used = _grow(columns, rows, owners, weights, order, tries, leaf, rng, nodes, thresholds, *room)
        members, shares = np.empty(count, np.int32), np.zeros(count, np.float32)
        listed = _list_leaves(nodes[:used], owners, weights, members, shares)
        return nodes[:used].copy(), thresholds[:used].copy(), members[:listed].copy(), shares[:listed].copy()

    return Forest([grow() for _ in range(trees)], people)


@compiled
def _goes_left(value: np.float32, threshold: np.float32, gap_left: bool | np.bool_) -> int:
    return int((value <= threshold) | (gap_left & (value != value)))


@compiled
def _grow(
    columns: Floats,
    all_rows: Ints,
    all_owners: Ints,
    weights: Floats,
    features: Ints,
    tries: int,
    leaf: int,
    rng: np.random.Generator,
    nodes: Ints,
    thresholds: Floats,
    whole_room: Ints,
    value_room: Floats,
    run_weights: Floats,
) -> int:
    """Fill in the `nodes` and `thresholds`, and return their number. Each node's rows and owners end up together.

    The loops over rows add up the outcomes of their tests, since a processor cannot foresee such branches.
    """
    ends, sent_before, spare_rows, spare_owners = whole_room[0], whole_room[1], whole_room[2], whole_room[3]
    values, best_values = value_room[0], value_room[1]
    nodes[0, START], nodes[0, STOP], ends[0], sent_before[0] = 0, len(all_rows), 0, 0
    node, count = -1, 1
    while node + 1 < count:
        node += 1
        nodes[node, FEATURE], nodes[node, LEFT], nodes[node, GAP_LEFT], thresholds[node] = 0, -1, 0, 0
        start, stop = nodes[node, START], nodes[node, STOP]
        n = stop - start
        if n < 2 * leaf or all_owners[start] == all_owners[stop - 1]:
            continue
        rows, owners = all_rows[start:stop], all_owners[start:stop]
        # Rows stay sorted by person, so each person is one run and needs no counter of their own.
        last = np.uint64(1)
        for i in range(n - 1):
            ends[last] = i + 1
            last += np.uint64(owners[i] != owners[i + 1])
        ends[last], runs = n, int(np.int64(last))
        for run in range(runs):
            run_weights[run] = weights[owners[ends[run]]]
        best, tried = -1.0, 0
        for k in range(len(features)):
            pick = k + int(rng.random() * (len(features) - k))
            features[k], features[pick] = features[pick], features[k]
            feature, low, high, gaps = features[k], np.float32(np.inf), np.float32(-np.inf), 0
            column = columns[feature]
            for i in range(n):
                value = values[i] = column[rows[i]]
                low = value if value < low else low
                high = value if value > high else high
                gaps += value != value
            if not (low < high or 0 < gaps < n):
                continue
            # Between two of the node's own values, so that an outlier does not attract every cut.
            a, b = values[int(rng.random() * n)], values[int(rng.random() * n)]
            if not (a < b or b < a):
                a, b = low, high
            threshold = np.float32(a + rng.random() * (b - a))
            gap_left = gaps > 0 and low < high and rng.random() < 0.5
            sent = 0
            for i in range(n):
                sent += _goes_left(values[i], threshold, gap_left)
                sent_before[i + 1] = sent
            purity = _purity(ends, sent_before, run_weights, runs) if leaf <= sent <= n - leaf else -1.0
            if purity > best:
                best, thresholds[node] = purity, threshold
                nodes[node, FEATURE], nodes[node, GAP_LEFT] = feature, gap_left
                values, best_values = best_values, values
            tried += 1
            if tried >= tries and best >= 0:
                break
        if best < 0:
            continue
        threshold, gap_left = thresholds[node], nodes[node, GAP_LEFT] == 1
        lefts = rights = np.uint64(0)
        for i in range(n):
            rows[lefts] = spare_rows[rights] = rows[i]
            owners[lefts] = spare_owners[rights] = owners[i]
            left = np.uint64(_goes_left(best_values[i], threshold, gap_left))
            lefts, rights = lefts + left, rights + np.uint64(1) - left
        for j in range(rights):
            rows[lefts + j], owners[lefts + j] = spare_rows[j], spare_owners[j]
        nodes[node, LEFT], middle = count, start + np.int64(lefts)
        nodes[count, START], nodes[count, STOP] = start, middle
        nodes[count + 1, START], nodes[count + 1, STOP] = middle, stop
        count += 2
    return count


@compiled
def _purity(ends: Ints, sent_before: Ints, weights: Floats, runs: int) -> float:
    """Gini's, of a split that sends `sent_before[i]` of the first i rows left. Person n's run starts at `ends[n]`."""
    left = right = left_squares = right_squares = 0.0
    for run in range(runs):
        sent = np.int64(sent_before[ends[run + 1]]) - np.int64(sent_before[ends[run]])
        under, over = (
            weights[run] * sent,
            weights[run] * (np.int64(ends[run + 1]) - np.int64(ends[run]) - sent),
        )
        left, left_squares = left + under, left_squares + under * under
        right, right_squares = right + over, right_squares + over * over
    return left_squares / left + right_squares / right


@compiled
def _list_leaves(nodes: Ints, owners: Ints, weights: Floats, members: Ints, shares: Floats) -> int:
    """Turn each leaf's range of rows into a range of `members` and their `shares`, and count those."""
    listed = 0
    for node in range(len(nodes)):
        if nodes[node, LEFT] < 0:
            first, total = listed, 0.0
            for p in owners[nodes[node, START] : nodes[node, STOP]]:
                if listed == first or members[listed - 1] != p:
                    members[listed] = p
                    listed += 1
                shares[listed - 1] += weights[p]
                total += weights[p]
            for k in range(first, listed):
                shares[k] /= total
            nodes[node, START], nodes[node, STOP] = first, listed
    return listed


@compiled
def _predict(
    points: Floats, nodes: Ints, thresholds: Floats, members: Ints, shares: Floats, at: Ints, out: Floats
) -> None:
    """`at` is room for the node that each of a few rows has reached."""
    for first in range(0, len(points), len(at)):
        some, moving = points[first : first + len(at)], True
        for i in range(len(some)):
            at[i] = 0
        while moving:
            moving = False
            for i in range(len(some)):
                node = at[i]
                value, child = some[i, np.uint32(nodes[node, FEATURE])], nodes[node, LEFT]
                left = _goes_left(value, thresholds[node], nodes[node, GAP_LEFT] == 1)
                at[i] = max(child + 1 - left, np.int64(node))  # at a leaf, whose child is -1, it stays
                moving |= child >= 0
        for i in range(len(some)):
            for k in range(np.uint32(nodes[at[i], START]), np.uint32(nodes[at[i], STOP])):
                out[first + i, np.uint32(members[k])] += shares[k]
