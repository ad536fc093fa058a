"""Finding the columns that others determine by a linear equation, up to a few exceptions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.rules.base import FEWEST_ROWS, alike

MOST_ROWS = 800  # an exact equation shows in any sample
UNEXPLAINED = 0.06  # of a column's variance: more than the allowed exceptions leave
TRIMMED = 0.03  # the share of the worst rows that a second fit leaves out
NEARLY_ALWAYS = 0.9  # how often a column must be there with another to be tried as its term
NEGLIGIBLE = 0.01  # a term's effect, in standard deviations of the result


@dataclass(frozen=True)
class Equation:
    """`result` is about the sum of the `terms`, each times its weight, and a constant."""

    result: int
    terms: list[int]
    weights: Floats


def propose_equations(values: Floats, candidates: list[int], solved: set[int]) -> Iterator[Equation]:
    """Equations worth testing. The caller adds to `solved` the result of each that passes.

    A column is only explained by those that vary less, so a total is the result of its parts.
    """
    present = ~np.isnan(values[:, candidates])
    best_tried: dict[int, float] = {}
    for leader in sorted(alike(present)[0], key=lambda j: -present[:, j].sum()):
        rows = np.flatnonzero(present[:, leader])
        if len(rows) < FEWEST_ROWS:
            continue
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        together = np.array(candidates)[present[rows].mean(axis=0) >= NEARLY_ALWAYS]
        sample = values[np.ix_(rows, together)]
        sample = sample[~np.isnan(sample).any(axis=1)]
        if len(sample) < max(FEWEST_ROWS, len(together) + 10):
            continue
        spread = sample.std(axis=0)
        order = [j for j in np.argsort(spread, kind="stable") if spread[j] > 0]
        scores = (sample[:, order] - sample[:, order].mean(axis=0)) / spread[order]
        together, spread = together[order], spread[order]
        left = scores.T @ scores / len(scores)
        free: list[int] = []
        for j, column in enumerate(together.tolist()):
            unexplained = left[j, j]
            if column not in solved and unexplained < best_tried.get(column, 2 * UNEXPLAINED) / 2:
                best_tried[column] = unexplained
                terms, weights = _sparse_fit(scores, free, j)
                if terms:
                    yield Equation(column, together[terms].tolist(), weights * spread[j] / spread[terms])
            if column not in solved and unexplained > 1e-9:
                free.append(j)
                left = left - np.outer(left[j], left[j]) / unexplained


def _sparse_fit(scores: Floats, terms: list[int], result: int) -> tuple[list[int], Floats]:
    """Least squares without the worst rows, and then without the terms that do nothing."""
    kept = np.ones(len(scores), bool)
    weights = np.empty(0)
    for prune in (False, True, True, False):
        design = np.column_stack([scores[:, terms], np.ones(len(scores))])
        gram = design[kept].T @ design[kept] + 1e-9 * np.eye(len(terms) + 1)
        fitted = np.linalg.solve(gram, design[kept].T @ scores[kept, result])
        misses = np.abs(scores[:, result] - design @ fitted)
        last = int((1 - TRIMMED) * (len(misses) - 1))
        kept = misses <= max(np.partition(misses, last)[last], 1e-6)
        weights = fitted[:-1]
        if prune:
            terms = [term for term, weight in zip(terms, weights, strict=True) if abs(weight) > NEGLIGIBLE]
    return terms, weights
