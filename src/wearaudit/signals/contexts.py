"""Group episodes into contexts by clustering, for the many studies that have no labelled gestures."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats, Ints, slices
from wearaudit.data.errors import InputError
from wearaudit.data.threads import import_lock, one_blas_thread

MOST_EPISODES = 20_000  # a dozen centres gain nothing from more
REACH = 3.0  # standard deviations: unclipped, a few violent episodes would each take a context
BATCH = 16_384  # episodes: bounds memory
RESTARTS = 3  # of k-means: more guard against a poor start, and cost as much each


@dataclass(frozen=True)
class Contexts:
    """Groups of like episodes. `fit_contexts` makes it, and calling it gives each episode's group.

    Attributes:
        mean: Of each feature.
        scale: Each feature's standard deviation; infinite for a constant one, which then counts for nothing.
        centres: (contexts, features), in standard scores.

    Examples:
        >>> fit_contexts(np.array([[0.0], [0.0], [5.0]])).count
        2
    """

    mean: Floats
    scale: Floats
    centres: Floats

    @property
    def count(self) -> int:
        return len(self.centres)

    def __call__(self, features: Floats) -> Ints:
        """The context of each row of `features` (episodes, columns), from 0 to `count - 1`.

        Missing columns are left out of the comparison, and an episode with no features at all gets -1.
        """
        if features.ndim != 2 or features.shape[1] != len(self.mean):
            raise InputError(
                f"features must have the {len(self.mean)} columns that the contexts were fitted on; "
                f"got the shape {features.shape}."
            )
        contexts = np.empty(len(features), np.int64)
        for rows in slices(len(features), BATCH):
            present = np.isfinite(features[rows])
            points = _standardise(features[rows], self.mean, self.scale)
            # Squared distances over the columns that are present, less a term that all centres share.
            distances = present @ (self.centres**2).T - 2 * points @ self.centres.T
            contexts[rows] = np.where(present.any(axis=1), distances.argmin(axis=1), -1)
        return contexts


def fit_contexts(features: Floats, *, seed: int = 0, count: int = 12) -> Contexts:
    """Group episodes by k-means. Fit on the release alone, and apply the result to known episodes.

    Args:
        features: (episodes, columns), from `gesture_features`. The order of the rows does not matter.
        seed: For the starting centres, and for the sample of a large set.
        count: How many contexts to find. There are fewer if fewer episodes are distinct.

    Returns:
        A callable from features to contexts.

    Examples:
        >>> contexts = fit_contexts(np.array([[0.0], [0.0], [5.0]]))
        >>> contexts(np.array([[0.2], [4.0], [np.nan]])).tolist()
        [0, 1, -1]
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
            kmeans = KMeans(count, n_init=RESTARTS, random_state=seed % 2**32)
            kmeans.fit(centres, sample_weight=weights)
        centres = kmeans.cluster_centers_
    return Contexts(mean, scale, centres)


def _standardise(features: Floats, mean: Floats, scale: Floats) -> Floats:
    filled = np.where(np.isfinite(features), features, mean)
    return ((filled - mean) / scale).clip(-REACH, REACH)
