"""The attacks of Marchioro, Kazlouski and Markatos (2021), with their hyperparameters.

The attacker trains a classifier on the released days, lets each known day vote for one person, and names
the person with most votes. A sample's scores are its vote: they sum to 1, and people who tie share it.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wearaudit.attacks.base import Scorer
from wearaudit.attacks.neighbours import blocks, distinct, nearest
from wearaudit.attacks.standardise import standardiser
from wearaudit.data.arrays import Floats
from wearaudit.data.samples import Samples
from wearaudit.data.threads import import_lock

TREES = 10
SVM_C, SVM_GAMMA = 1000.0, 0.5
BANDWIDTH = 0.5

# Scores closer than this differ only by the order in which they were added up.
TIE = 1e-9


class NearestDay:
    """Votes for the owner of the nearest released day. Days that are equally near share the vote."""

    def __init__(self, release: Samples) -> None:
        self.encode = standardiser(release, release.values.dtype)
        # Rounded data and days without wear repeat a few points very often, which would flood the search.
        points, rows, starts = distinct(self.encode(release.values))
        self.days = np.diff(starts)
        owners = np.ones(len(rows), np.float32), release.person[rows].astype(np.int32), starts
        self.owners = csr_array(owners, shape=(len(points), release.people))
        self.owners.sum_duplicates()
        self.search, self.effort = nearest(points)

    def votes(self, values: Floats) -> Any:
        known, found = self.search(self.encode(values))
        share = 1 / np.bincount(known, self.days[found])[known]
        shares = csr_array((share, (known, np.arange(len(found)))), (len(values), len(found)))
        return shares @ self.owners[found]

    def __call__(self, values: Floats) -> Floats:
        return self.votes(values).toarray()


def knn(release: Samples, /, *, seed: int = 0) -> Scorer:
    return NearestDay(release)


def forest(release: Samples, /, *, seed: int = 0) -> Scorer:
    """Vote for the person whom a random forest finds most probable."""
    with import_lock():
        from sklearn.ensemble import RandomForestClassifier

    encode = standardiser(release)
    model = RandomForestClassifier(TREES, random_state=seed % 2**32)
    _fit(model, encode(release.values), release)
    return _voter(lambda values: model.predict_proba(encode(values)), release.people, release.people)


def svm(release: Samples, /, *, seed: int = 0) -> Scorer:
    """Vote for the person who wins most duels, with an RBF support vector machine for each pair."""
    duels = svm_duels(release)
    return _voter(lambda values: duels(values).sum(axis=2), release.people, release.people**2)


def kde(release: Samples, /, *, seed: int = 0) -> Scorer:
    """Vote for the person under whose Gaussian kernel density the day is most likely."""
    return _voter(log_densities(release), release.people, len(release))


def vote(merit: Floats) -> Floats:
    """One vote for the highest merit along the last axis, shared among ties."""
    best = merit >= merit.max(axis=-1, keepdims=True) - TIE
    votes: Floats = best / best.sum(axis=-1, keepdims=True)
    return votes


def svm_duels(release: Samples) -> Callable[[Floats], Floats]:
    """Fit, and return a function from values to wins: samples x people x rivals, 0.5 for a draw."""
    with import_lock():
        from sklearn.svm import SVC

    encode = standardiser(release)
    model = SVC(C=SVM_C, gamma=SVM_GAMMA, decision_function_shape="ovo")
    first, second = np.triu_indices(release.people, 1)
    if release.people > 1:
        _fit(model, encode(release.values), release)

    def duels(values: Floats) -> Floats:
        wins = np.zeros((len(values), release.people, release.people))
        if release.people > 1:
            margin = model.decision_function(encode(values))
            if release.people == 2:  # scikit-learn turns the sign round for two classes
                margin = -margin[:, None]
            wins[:, first, second] = np.where(np.abs(margin) <= TIE, 0.5, margin > 0)
            wins[:, second, first] = 1 - wins[:, first, second]
        return wins

    return duels


def log_densities(release: Samples) -> Callable[[Floats], Floats]:
    """Fit, and return a function from values to log densities, less a constant: samples x people."""
    with import_lock():
        from scipy.spatial.distance import cdist

    encode = standardiser(release)
    points, starts = encode(release.values), release.bounds[:-1]

    def densities(values: Floats) -> Floats:
        exponent = cdist(encode(values), points, "sqeuclidean") / (-2 * BANDWIDTH**2)
        # Far from everyone, every kernel would underflow to the same 0.
        peak = np.maximum.reduceat(exponent, starts, axis=1)
        total = np.add.reduceat(np.exp(exponent - peak[:, release.person]), starts, axis=1)
        logs: Floats = peak + np.log(total / release.counts)
        return logs

    return densities


def _fit(model: Any, points: Floats, release: Samples) -> None:
    with warnings.catch_warnings():
        # With few days a person, scikit-learn suspects that the labels are a regression target.
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(points, release.person)


def _voter(merit: Callable[[Floats], Floats], people: int, width: int) -> Scorer:
    """Turn merits (samples x people) into votes, in blocks: `merit` needs `width` cells for a sample."""

    def score(values: Floats) -> Floats:
        votes = np.empty((len(values), people))
        for block in blocks(len(values), width):
            votes[block] = vote(merit(values[block]))
        return votes

    return score
