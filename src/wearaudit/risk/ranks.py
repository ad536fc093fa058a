"""Scores to hits: where the owner ranks among the candidates. Ties share credit."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from wearaudit.data.arrays import Floats, Ints, compiled
from wearaudit.data.threads import import_lock

TIE = 1e-6  # scores this close, relative to their size, differ by rounding alone


def rank_runs(scores: Floats, owner: int, length: int, unscored: int = 0) -> Ints:
    """For each run of `length` consecutive rows of `scores` (samples x people), how many rivals the summed
    scores put above the owner, and how many level: runs x 2. A further `unscored` rivals have 0."""
    samples, people = scores.shape
    ranks = np.zeros((max(samples - length + 1, 0), 2), np.int64)
    _rank_runs(scores, owner, length, unscored, np.zeros(people), ranks)
    return ranks


@compiled
def _rank_runs(scores: Floats, owner: int, length: int, unscored: int, total: Floats, ranks: Ints) -> None:
    """Numba compiles far sooner what it need not allocate, so it is given room for each person's `total`."""
    samples, people = scores.shape
    for i in range(samples):
        for p in range(people):
            total[p] += scores[i, p]
        if i >= length - 1:
            margin = TIE * (1 + abs(total[owner]))
            high, low = total[owner] + margin, total[owner] - margin
            above, level = unscored * (high < 0), unscored * (low <= 0)
            for p in range(people):
                above += total[p] > high
                level += total[p] >= low
                total[p] -= scores[i - length + 1, p]
            ranks[i - length + 1, 0], ranks[i - length + 1, 1] = above, level - above - 1


def credit(ranks: Ints) -> Floats:
    """The chance of naming the owner in each trial, picking at random among the top-scored."""
    return np.asarray((ranks[:, 0] == 0) / (ranks[:, 1] + 1))


def mean_by_target(ranks: list[Ints], worth: Callable[[Ints], Floats]) -> Floats:
    """Each target's mean `worth` of their trials; NaN for one who has none."""
    counts = np.array([len(own) for own in ranks])
    sums = np.bincount(np.arange(len(ranks)).repeat(counts), worth(np.concatenate(ranks)), len(ranks))
    return sums / np.where(counts > 0, counts, np.nan)


def among(ranks: list[Ints], people: int, size: int) -> Floats:
    """Each target's hits if the candidates were the owner and `size` - 1 random others.

    From rank r of N the owner wins with chance C(N - r, size - 1) / C(N - 1, size - 1); a tie is a random
    rank among those shared. This holds where a person's score does not depend on the other candidates.
    """
    below = np.arange(people - 1, size - 2, -1)
    logs = gammaln(below + 1) - gammaln(below - size + 2)
    wins = np.zeros(people + 1)
    wins[1 : len(below) + 1] = np.exp(logs - logs[0])
    sums = np.cumsum(wins)
    return mean_by_target(ranks, lambda r: (sums[r.sum(axis=1) + 1] - sums[r[:, 0]]) / (r[:, 1] + 1))


def picks(totals: Any) -> Any:
    """Each target's top-scored people, who share 1, as a sparse array. Sparse `totals` hold merits above 0."""
    merits = sparse.coo_array(
        totals if sparse.issparse(totals) else totals - totals.min(axis=1, keepdims=True) + 1
    )
    top = merits.data >= (merits.max(axis=1).toarray().ravel() * (1 - TIE))[merits.row]
    rows = merits.row[top]
    return sparse.csr_array((1 / np.bincount(rows)[rows], (rows, merits.col[top])), totals.shape)


def _assign_sparse(merits: Any) -> tuple[Ints, Ints]:
    """Each target may also go unmatched, for no merit, so that a full matching always exists."""
    with import_lock():
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    costs = sparse.hstack([merits, 1e-9 * sparse.eye_array(merits.shape[0])], format="csr")
    # Whole numbers, since the solver can cycle for ever on costs that differ only by rounding.
    costs.data = np.round((costs.data.max() - costs.data) * 100) + 1
    targets, people = min_weight_full_bipartite_matching(costs)
    return targets[people < merits.shape[1]], people[people < merits.shape[1]]


def assignments(totals: Any, seed: int) -> Iterator[Ints]:
    """The person given to each target (the rows of `totals`) when no two get the same; -1 if there are too few.

    The solver settles ties by position, which would give the answer away, so it sees several shuffled tables.
    """
    with import_lock():
        from scipy.optimize import linear_sum_assignment

    rng = np.random.default_rng(seed)
    for _ in range(int(np.clip(500_000 // np.prod(totals.shape), 1, 64))):
        rows, columns = rng.permutation(totals.shape[0]), rng.permutation(totals.shape[1])
        shuffled = totals[rows][:, columns]
        targets, people = (
            _assign_sparse(shuffled)
            if sparse.issparse(totals)
            else linear_sum_assignment(shuffled, maximize=True)
        )
        given = np.full(len(rows), -1)
        given[rows[targets]] = columns[people]
        yield given


def match_one_to_one(totals: Any, owners: Ints, seed: int) -> Floats:
    """Each target's hits when all targets are matched at once."""
    return np.mean([given == owners for given in assignments(totals, seed)], axis=0)
