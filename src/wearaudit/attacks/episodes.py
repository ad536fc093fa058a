"""The attacks on episodes of raw signals."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from wearaudit.attacks.base import Scorer
from wearaudit.attacks.likelihood.models import Discriminant
from wearaudit.attacks.likelihood.relations import normaliser
from wearaudit.attacks.network import train_network
from wearaudit.attacks.trees import grow_forest
from wearaudit.data.arrays import Floats
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.samples import Samples

MAX_EPISODES = 1_500  # of each person
ANCHORS = 1_500
NEIGHBOURS = 10
QUALITY = "ppg: quality"


def sensors(release: Samples, *, seed: int) -> Scorer:
    """Pool networks, a discriminant and forests over every channel, trusting familiar contexts most."""
    release = release.thinned(MAX_EPISODES, seed)
    normalise = _normaliser(release.values)
    normal = normalise(release.values)
    names, sensor = np.unique(
        [" ".join(feature.columns) for feature in release.features], return_inverse=True
    )
    whole = np.arange(len(sensor))
    forests = [(1.0, _forest(release, whole, 50, seed))]
    networks = [(1.0, whole)]
    # Each sensor also votes alone, so that one which has drifted cannot decide. A level such as the skin's
    # temperature drifts most, and is trusted less than a pattern with many features.
    for own in (np.flatnonzero(sensor == s) for s in range(len(names)) if len(names) > 1):
        forests.append((0.5 if len(own) > 10 else 0.3, _forest(release, own, 25, seed)))
        networks += [(0.6, own)] * (len(own) > 10)
    filled = np.nan_to_num(normal)
    trained = [train_network(filled[:, own], release.bounds, sensor[own], seed) for _, own in networks]
    linear = Discriminant(normal, release.person, release.people)
    familiar = _familiarity(filled, seed)

    def score(values: Floats) -> Floats:
        known = np.nan_to_num(normalise(values))
        total = 0.3 * _log_odds(softmax(linear.everyone(known), axis=1))
        for weight, forest in forests:
            total += weight * forest(values)
        for (weight, own), network in zip(networks, trained, strict=True):
            total += weight * _log_odds(network(known[:, own])) * _has(values, own)
        return total * familiar(known)[:, None]

    return score


def linear(release: Samples, *, seed: int) -> Scorer:
    """The discriminant alone: nearly as strong with many episodes known, and quick enough to refit often."""
    release = release.thinned(MAX_EPISODES, seed)
    normalise = _normaliser(release.values)
    evidence = Discriminant(normalise(release.values), release.person, release.people)
    return lambda values: _log_odds(softmax(0.3 * evidence.everyone(normalise(values)), axis=1))


def pulse(release: Samples, *, seed: int) -> Scorer:
    """The pulse wave alone, where it is clean: what best survives another day and another strap position."""
    names = [feature.name for feature in release.features]
    if QUALITY not in names:
        raise NotApplicableError("there is no pulse wave")
    column = names.index(QUALITY)
    quality = np.nan_to_num(release.values[:, column])
    bars = np.array([min(0.5, np.quantile(own, 0.7)) for own in np.split(quality, release.bounds[1:-1])])
    clean = release.take(quality >= bars[release.person]).thinned(MAX_EPISODES, seed)
    wave = np.flatnonzero([feature.columns == ("ppg",) for feature in release.features])
    forest = _forest(clean, wave, 100, seed)
    return lambda values: forest(values) * (np.nan_to_num(values[:, [column]]) ** 3 + 1e-3)


def _log_odds(probabilities: Floats) -> Floats:
    return np.log(probabilities * probabilities.shape[1] + np.float32(0.1))


def _forest(release: Samples, columns: np.ndarray, trees: int, seed: int) -> Scorer:
    """Log-odds from some columns, and no evidence from an episode that lacks them all."""
    forest = grow_forest(
        release.values[:, columns], release.person, release.people, trees=trees, leaf=2, seed=seed
    )
    return lambda values: _log_odds(forest(values[:, columns])) * _has(values, columns)


def _has(values: Floats, columns: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isnan(values[:, columns]).all(axis=1, keepdims=True))


def _normaliser(values: Floats) -> Callable[[Floats], Floats]:
    scales = [normaliser(column) for column in values.T]
    return lambda known: (
        np.array([scale(column) for scale, column in zip(scales, known.T, strict=True)], np.float32).T
    )


def _familiarity(points: Floats, seed: int) -> Callable[[Floats], Floats]:
    """Weights from 0 to 1 for known episodes, by how near the release has episodes like them.

    A model asked about an activity that it never saw errs in the same way every time, and enough such
    episodes outvote the few in which like is compared with like.
    """
    shuffled = points[np.random.default_rng(seed).permutation(len(points))]
    anchors = shuffled[: max(min(ANCHORS, len(points) // 2), 1)]

    def distance(known: Floats) -> Floats:
        squares = np.sum(known**2, axis=1)[:, None] - 2 * known @ anchors.T + np.sum(anchors**2, axis=1)
        count = min(NEIGHBOURS, len(anchors))
        return np.sqrt(np.maximum(np.partition(squares, count - 1, axis=1)[:, :count], 0)).mean(axis=1)

    usual = max(float(np.median(distance(shuffled[-min(500, len(anchors)) :]))), 1e-3)
    return lambda known: 1 / (1 + np.minimum(distance(known) / usual, 3) ** 7)
