"""A random forest for each of many cohorts, grown only where the known days fall.

The trees are scikit-learn's: a bootstrap sample, Gini impurity, the square root of the columns tried at
each split, thresholds midway between values, no limit on depth. A branch that no known day enters cannot
change a prediction, so it is never grown.
"""

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints, compiled


@compiled
def forest_probabilities(
    columns: Floats,
    order: Ints,
    person: Ints,
    known: Floats,
    members: Bools,
    trees: int,
    rng: np.random.Generator,
) -> Floats:
    """Each cohort's forest on the known days: cohorts x known days x people.

    `columns` (columns x days) and `person` are the release, `order` sorts each of its columns, `known` is
    columns x known days, and `members` (cohorts x people) says whose days a forest is trained on.
    """
    cohorts, people = members.shape
    probabilities = np.zeros((cohorts, known.shape[1], people))
    weight = np.empty(len(person), dtype=np.int64)
    rows = np.empty_like(order)
    for cohort in range(cohorts):
        days = np.flatnonzero(members[cohort][person])
        for _ in range(trees):
            weight[:] = 0
            for _ in range(len(days)):
                weight[days[int(rng.random() * len(days))]] += 1
            size = 0
            for j in range(len(columns)):
                size = 0
                for row in order[j]:
                    rows[j, size] = row
                    # A day that was not drawn is overwritten by the next. An `if` would be mispredicted often.
                    size += weight[row] > 0
            _grow(columns, rows, size, person, weight, known, rng, probabilities[cohort])
    return probabilities / trees


@compiled
def _grow(
    columns: Floats,
    rows: Ints,
    size: int,
    person: Ints,
    weight: Ints,
    known: Floats,
    rng: np.random.Generator,
    probabilities: Floats,
) -> None:
    """Add one tree's probabilities. `rows[j, :size]` are its days, sorted by column j."""
    width, people = len(columns), probabilities.shape[1]
    tries = max(1, int(np.sqrt(width)))
    candidates, asked = np.arange(width), np.arange(known.shape[1])
    total, left = np.empty(people, dtype=np.int64), np.empty(people, dtype=np.int64)
    spare = np.empty(max(size, len(asked)), dtype=np.int64)
    # A node is a range of `rows` and a range of `asked`.
    nodes = [(0, size, 0, len(asked))]
    while nodes:
        start, stop, first, last = nodes.pop()
        total[:] = 0
        mass = 0
        for row in rows[0, start:stop]:
            total[person[row]] += weight[row]
            mass += weight[row]
        best, column, threshold = 0.0, -1, 0.0
        if total[person[rows[0, start]]] < mass:
            for k in range(width):
                if k >= tries and column >= 0:
                    break
                pick = k + int(rng.random() * (width - k))
                j = candidates[pick]
                candidates[pick], candidates[k] = candidates[k], j
                purity, cut = _best_cut(columns[j], rows[j, start:stop], person, weight, total, left)
                if purity > best:
                    best, column, threshold = purity, j, cut
        if column < 0:
            for day in asked[first:last]:
                for row in rows[0, start:stop]:
                    probabilities[day, person[row]] += weight[row] / mass
            continue
        middle = start
        for j in range(width):
            middle = start + _partition(rows[j, start:stop], columns[column], threshold, spare)
        between = first + _partition(asked[first:last], known[column], threshold, spare)
        if first < between:
            nodes.append((start, middle, first, between))
        if between < last:
            nodes.append((middle, stop, between, last))


@compiled
def _best_cut(
    column: Floats, rows: Ints, person: Ints, weight: Ints, total: Ints, left: Ints
) -> tuple[float, float]:
    """The highest purity and its threshold, or purity 0 if the column is constant here.

    Purity is each side's sum of squared weights by person, over that side's weight. It is highest where
    Gini impurity is lowest, and moving one day across updates it in constant time.
    """
    left_mass = left_squares = right_mass = right_squares = 0
    for p in range(len(total)):
        left[p] = 0
        right_mass += total[p]
        right_squares += total[p] ** 2
    best, at = 0.0, 0
    for i in range(len(rows) - 1):
        p, w = person[rows[i]], weight[rows[i]]
        left_squares += w * (2 * left[p] + w)
        right_squares -= w * (2 * (total[p] - left[p]) - w)
        left[p] += w
        left_mass += w
        right_mass -= w
        purity = (left_squares * right_mass + right_squares * left_mass) / (left_mass * right_mass)
        if purity > best and column[rows[i]] < column[rows[i + 1]]:
            best, at = purity, i
    below, above = column[rows[at]], column[rows[at + 1]]
    midway = (below + above) / 2
    # Between adjacent floats the midpoint can round up, which would leave one side empty.
    return best, midway if midway < above else below


@compiled
def _partition(rows: Ints, column: Floats, threshold: float, spare: Ints) -> int:
    """Move the rows at or below the threshold to the front, keeping their order, and count them."""
    low = high = 0
    for i in range(len(rows)):
        # Writing to both sides avoids a branch that the processor cannot predict.
        row = rows[i]
        rows[low] = spare[high] = row
        goes_left = column[row] <= threshold
        low += goes_left
        high += not goes_left
    for i in range(high):
        rows[low + i] = spare[i]
    return low
