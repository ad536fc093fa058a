"""Group episodes into contexts by clustering, for the many studies that have no labelled gestures."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock, one_blas_thread

MOST_EPISODES = 20_000  # a dozen centres gain nothing from more
REACH = 3.0  # standard deviations: unclipped, a few violent episodes would each take a context
BATCH = 16_384


@dataclass(frozen=True)
class Contexts:
    """Call it on features (episodes, columns) for each episode's context, from 0 to `count - 1`.

    Missing columns are left out of the comparison, and an episode with no features at all gets -1.
    """

    mean: Floats
    scale: Floats
    centres: Floats

    @property
    def count(self) -> int:
        return len(self.centres)

    def __call__(self, features: Floats) -> Ints:
        if features.ndim != 2 or features.shape[1] != len(self.mean):
            raise InputError(
                f"features must have the {len(self.mean)} columns that the contexts were fitted on; "
                f"got the shape {features.shape}."
            )
        contexts = np.empty(len(features), np.int64)
        for i in range(0, len(features), BATCH):
            batch = features[i : i + BATCH]
            present = np.isfinite(batch)
            points = _standardise(batch, self.mean, self.scale)
            distances = present @ (self.centres**2).T - 2 * points @ self.centres.T
            contexts[i : i + BATCH] = np.where(present.any(axis=1), distances.argmin(axis=1), -1)
        return contexts


def fit_contexts(features: Floats, *, seed: int = 0, count: int = 12) -> Contexts:
    """Find `count` contexts by k-means on `gesture_features`, or fewer if fewer episodes are distinct.

    Fit on the release alone, and apply the result to known episodes. The order of the rows does not matter.
    """
    with import_lock():
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

    if count < 1:
        raise InputError(f"count must be at least 1; got {count}.")
    if features.ndim != 2:
        raise InputError(f"features must have the shape (episodes, columns); got {features.shape}.")
    usable = np.flatnonzero(np.isfinite(features).any(axis=1))
    if not len(usable):
        zeros = np.zeros(features.shape[1])
        return Contexts(zeros, zeros + 1, zeros[None])
    usable = usable[np.lexsort(features[usable].T)]
    if len(usable) > MOST_EPISODES:
        usable = np.random.default_rng(seed).choice(usable, MOST_EPISODES, replace=False)
    sample = np.ma.masked_invalid(features[usable].astype(float))
    mean, scale = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
    scale[scale <= 1e-6 * (1 + np.abs(mean))] = np.inf
    # Rounded, since k-means cannot part points that differ only in their last digits.
    points = _standardise(sample.data, mean, scale).round(3)
    centres, weights = np.unique(points, axis=0, return_counts=True)
    if len(centres) > count:
        with one_blas_thread(), threadpool_limits(1, "openmp"):  # threads would add up in varying order
            kmeans = KMeans(count, n_init=3, random_state=seed % 2**32).fit(centres, sample_weight=weights)
        centres = kmeans.cluster_centers_
    return Contexts(mean, scale, centres)


def _standardise(features: Floats, mean: Floats, scale: Floats) -> Floats:
    return ((np.where(np.isfinite(features), features, mean) - mean) / scale).clip(-REACH, REACH)
