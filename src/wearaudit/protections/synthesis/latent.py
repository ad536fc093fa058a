"""A first draw of the Gaussian variables whose ranks become the release's values. It uses the targets alone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.threads import import_lock
from wearaudit.protections.synthesis.design import PanelDesign, standardised
from wearaudit.protections.synthesis.targets import LONG_LAG, Targets
from wearaudit.protections.synthesis.timeline import ratio, row_squares

# A series is a mixture of a fast autoregression and a slow, smooth drift. Each variable takes the nearest of these.
SLOW_SHARES, FAST_MEMORIES, DRIFTS = (
    grid.ravel()
    for grid in np.meshgrid(1 - np.linspace(0, 1, 21) ** 2, np.sin(np.linspace(-0.5, 1.2, 18)), [0.9, 0.97])
)
RIDGE = 0.3  # for covariates that nearly repeat each other
ROUGH = 1e-3  # a difference from perfect memory that no longer matters
LEAST_EIGENVALUE = 0.02  # so that the draw has some of every direction, for the calibration to work with


@dataclass
class Latent:
    """Each record's `levels`, and each row's `deviations` from them."""

    levels: Floats
    deviations: Floats

    def normalise(self, design: PanelDesign) -> None:
        """Give each variable a variance of 1 where it is present."""
        self.deviations *= design.present
        self.levels -= ratio((self.levels * design.days).sum(axis=1), design.rows)[:, None]
        squares = row_squares(self.deviations) + (np.square(self.levels) * design.days).sum(axis=1)
        scale = np.sqrt(ratio(design.rows, squares, 1))[:, None]
        self.levels *= scale
        self.deviations *= scale


def first_draw(design: PanelDesign, targets: Targets, slopes: Floats, rng: np.random.Generator) -> Latent:
    """`slopes` say how closely each variable follows its Gaussian: less where it is skewed or has few values."""
    series, count = design.series, len(slopes)
    root = correlating(_before_ranking(targets.between.values[:, :count], np.outer(slopes, slopes)))
    levels = standardised(root @ rng.standard_normal((count, series.records), np.float32), design.days > 0)[0]
    levels = _leaning(levels, design.traits, targets.between.values[:, count:] / slopes[:, None])
    if not series.repeated:
        return Latent(levels, np.zeros(design.present.shape, np.float32))
    root = correlating(_before_ranking(targets.within.values[:, :count], np.outer(slopes, slopes)))
    fast, slow = root @ rng.standard_normal((2, count, len(series.record)), np.float32)
    memory = _before_ranking(targets.memory, slopes**2)
    long_memory = _before_ranking(targets.long_memory, slopes**2)
    next_day, next_week = _memories(int(np.average(series.counts, weights=series.counts)))
    for j in range(count):
        misses = np.abs(np.log((1 + ROUGH - next_day) / (1 + ROUGH - np.nan_to_num(memory[j]))))
        misses += 0.05 * SLOW_SHARES if np.isnan(long_memory[j]) else np.abs(next_week - long_memory[j])
        best = np.argmin(misses)
        fast[j] = np.sqrt(1 - SLOW_SHARES[best]) * remembering(fast[j], FAST_MEMORIES[best])
        if SLOW_SHARES[best]:
            drift = DRIFTS[best]
            twice = remembering(remembering(slow[j], drift), drift) * np.sqrt((1 - drift**2) / (1 + drift**2))
            fast[j] += np.sqrt(SLOW_SHARES[best]) * twice
    fast = _leaning(
        design.split(fast * design.present).deviations,
        design.daily,
        targets.within.values[:, 3 * count :] / slopes[:, None],
    )
    deviations = design.split(fast * design.present).deviations
    share = _before_ranking(targets.share_between, slopes**2)[:, None].astype(np.float32)
    return Latent(np.sqrt(share) * levels, np.sqrt(1 - share) * deviations)


def _leaning(noise: Floats, covariates: Floats, correlations: Floats) -> Floats:
    """The noise mixed with the standardised covariates, to about these correlations with them."""
    if not len(covariates):
        return noise
    gram = covariates @ covariates.T / covariates.shape[1] + RIDGE * np.eye(len(covariates), dtype=np.float32)
    explained = np.linalg.solve(gram, np.nan_to_num(correlations).T).T @ covariates
    share = row_squares(explained)[:, None] / explained.shape[1]
    return (explained + np.sqrt(np.maximum(1 - share, 0.1)) * noise).astype(np.float32)


def _before_ranking(correlation: Floats, attenuation: Floats) -> Floats:
    """About what Gaussians need for that correlation afterwards. For two even flags, the sine is exact."""
    size = np.abs(correlation)
    return np.sign(correlation) * np.minimum(size / attenuation, np.sin(np.pi / 2 * size))


def correlating(correlations: Floats) -> Floats:
    """A matrix that gives independent Gaussians nearly these correlations, which need not be consistent."""
    complete = np.nan_to_num(correlations).astype(float)
    np.fill_diagonal(complete, 1)
    sizes, axes = np.linalg.eigh(complete)
    root = axes * np.sqrt(np.maximum(sizes, LEAST_EIGENVALUE))
    return (root / np.linalg.norm(root, axis=1, keepdims=True)).astype(np.float32)


def remembering(shocks: Floats, memory: float) -> Floats:
    """An autoregression of unit variance. It runs on from one record into the next, which does no harm."""
    with import_lock():
        from scipy.signal import lfilter

    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)


@lru_cache(maxsize=64)
def _memories(days: int) -> tuple[Floats, Floats]:
    """Each mixture's correlation with the next day and after `LONG_LAG`, once a series this long is centred."""
    days = min(max(days, 2), 400)
    lags = np.arange(max(days, LONG_LAG + 1))[:, None]
    drift = (1 + lags * (1 - DRIFTS**2) / (1 + DRIFTS**2)) * DRIFTS**lags
    memory = SLOW_SHARES * drift + (1 - SLOW_SHARES) * FAST_MEMORIES**lags
    variance_of_mean = (2 * ((days - lags[:days]) * memory[:days]).sum(axis=0) - days) / days**2
    next_day, next_week = (memory[[1, LONG_LAG]] - variance_of_mean) / (1 - variance_of_mean)
    return next_day, next_week
