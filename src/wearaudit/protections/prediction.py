"""Whether a model trained on a release still predicts a label in the clean data of other people."""

from collections.abc import Iterable

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.threads import import_lock
from wearaudit.data.utility import Analysis

MAX_ROWS = 4_000

Examples = tuple[Floats, Ints]  # features, and each row's class


def accuracy(folds: Iterable[tuple[Examples, Examples]]) -> tuple[float, float]:
    """The mean accuracy of a forest over (training, test) folds, and of always guessing the commonest class."""
    with import_lock():
        from sklearn.ensemble import ExtraTreesClassifier

    scores = []
    for (points, classes), (unseen, truth) in folds:
        if len(truth):
            constant, step = np.bincount(truth).max() / len(truth), max(1, len(classes) // MAX_ROWS)
            right = 0.0
            if len(classes) and points.shape[1]:
                forest = ExtraTreesClassifier(40, min_samples_leaf=5, random_state=0)
                right = forest.fit(points[::step], classes[::step]).score(unseen, truth)
            scores.append((right, constant))
    right, constant = np.mean(scores, axis=0) if scores else (0, 0)
    return float(right), float(constant)


def prediction_analysis(label: str, clean: tuple[float, float], released: tuple[float, float]) -> Analysis:
    """The loss is the share of the clean model's lead over a constant guess that is gone."""
    (before, constant), (after, _) = clean, released
    loss = float(np.clip((before - after) / max(before - constant, 0.05), 0, 1))
    detail = (
        f"accuracy {after:.0%}, against {before:.0%} from clean data and {constant:.0%} for a constant guess"
    )
    return Analysis(f"predicting {label}", loss, after >= before - 0.05, detail)
