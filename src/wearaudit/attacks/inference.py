"""The attacker learns from other people's labelled data what the wearable data say about an attribute."""

from collections.abc import Callable

import numpy as np

from wearaudit.attacks.likelihood.relations import normaliser
from wearaudit.attacks.trees import grow_forest
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples

FOLDS = 5
MAX_LEVELS = 6
PENALTIES = np.geomspace(0.1, 1e5, 13)

Guesser = Callable[[Floats, Ints, Floats, int], Ints]  # training points, their classes, points to guess, seed


def encode_samples(samples: Samples) -> Floats:
    """Numbers as normal scores, and categories as marks for their commonest levels; NaN where missing."""
    columns = []
    for feature, values in zip(samples.features, samples.values.T, strict=True):
        present = ~np.isnan(values)
        if feature.context or not present.any():
            continue
        if feature.category:
            commonest = np.argsort(-np.bincount(values[present].astype(int)), kind="stable")[:MAX_LEVELS]
            columns += [np.where(present, values == level, np.nan) for level in commonest]
        else:
            columns.append(normaliser(values)(values))
    return np.array(columns, np.float32).reshape(len(columns), len(samples)).T


def summarise_people(encoded: Floats, bounds: Ints) -> Floats:
    """Each person's mean, spread and share present of each column: people x 3 columns."""
    starts, filled = bounds[:-1], np.nan_to_num(encoded)
    counts = np.add.reduceat(~np.isnan(encoded), starts, dtype=float)
    mean, square = (np.add.reduceat(x, starts) / np.maximum(counts, 1) for x in (filled, filled**2))
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0)), counts / np.diff(bounds)[:, None]])


def ridge(points: Floats, classes: Ints, unseen: Floats, seed: int) -> Ints:
    """Linear, and shrunk as far as to the commonest class where the data say nothing.

    The penalty is that with the least leave-one-out error, as in scikit-learn's `RidgeCV`, which takes longer to
    import than a small study's attributes take to guess.
    """
    centre, scale = points.mean(axis=0, dtype=float), np.maximum(points.std(axis=0), 0.25)
    marks = np.eye(classes.max() + 2)[classes]
    usual = marks.mean(axis=0)
    left, singular, right = np.linalg.svd((points - centre) / scale, full_matrices=False)
    along, squares = left.T @ (marks - usual), left**2

    def error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        residuals = marks - usual - left @ (kept[:, None] * along)
        return float(np.sum((residuals / (1 - 1 / len(points) - squares @ kept)[:, None]) ** 2))

    slopes = right.T @ ((singular / (singular**2 + min(PENALTIES, key=error)))[:, None] * along)
    return np.argmax(usual + (unseen - centre) / scale @ slopes, axis=1)


def trees(points: Floats, classes: Ints, unseen: Floats, seed: int) -> Ints:
    order, counts = np.argsort(classes, kind="stable"), np.bincount(classes)
    leaf = int(np.clip(len(points) // 100, 2, 30))
    forest = grow_forest(points[order], classes[order], len(counts), trees=80, leaf=leaf, seed=seed)
    return (forest(unseen) * counts).argmax(axis=1)  # the forest weighs classes alike, and a guess should not


GUESSERS: dict[str, Guesser] = {"ridge": ridge, "trees": trees}


def held_out_accuracy(guess: Guesser, points: Floats, classes: Ints, person: Ints, seed: int) -> Floats:
    """Each person's share of right guesses, by a model that saw none of their rows."""
    rows = np.bincount(person)
    # Dealt out in order of their usual class, so that each fold has the cohort's mix.
    order = np.lexsort((np.random.default_rng(seed).random(len(rows)), np.bincount(person, classes) / rows))
    fold = (np.argsort(order) % FOLDS)[person]
    right = np.zeros(len(classes))
    for held in (fold == n for n in range(FOLDS)):
        right[held] = guess(points[~held], classes[~held], points[held], seed) == classes[held]
    return np.bincount(person, right) / rows


def best_constant(classes: Ints, person: Ints) -> float:
    """The accuracy of always guessing the same class, with people counting alike."""
    weights = 1 / np.bincount(person)[person]
    return float(np.bincount(classes, weights).max() / weights.sum())
