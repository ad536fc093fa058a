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

    The penalty is that with the least leave-one-out error, as in scikit-learn's `RidgeCV`, but all are tried at once.
    """
    centre = points.mean(axis=0, dtype=float)
    standard = points - centre
    scale = np.maximum(np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(points)), 0.25)
    standard /= scale
    marks = np.eye(classes.max() + 2)[classes]
    usual = marks.mean(axis=0)
    marks -= usual
    components, variation = _principal_components(standard)
    shrunk = 1 / (variation + PENALTIES[:, None])  # penalties x components
    slopes = shrunk[:, None] * (marks.T @ components)  # penalties x classes x components
    residuals = marks.T - np.tensordot(slopes, components.T, 1)
    leverage = 1 / len(points) + shrunk @ np.square(components).T
    best = np.sum(np.square(residuals / (1 - leverage[:, None])), axis=(1, 2)).argmin()
    # At the optimum, each column's product with the residuals is the penalty times its slope.
    column_slopes = residuals[best] @ standard / PENALTIES[best]
    return np.argmax(usual + (unseen - centre) / scale @ column_slopes.T, axis=1)


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """Rows x components, and each one's sum of squares: from the products of columns, or of rows if those are fewer."""
    rows, columns = centred.shape
    if columns <= rows:
        variation, directions = np.linalg.eigh(centred.T @ centred)
        return centred @ directions, variation
    variation, directions = np.linalg.eigh(centred @ centred.T)
    return directions * np.sqrt(np.maximum(variation, 0)), variation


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
