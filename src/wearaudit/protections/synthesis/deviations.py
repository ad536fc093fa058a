"""Moving each day's values, by a regression on that day and its neighbours, toward the targets within people."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.protections.synthesis.correlations import centred_moments, correlation
from wearaudit.protections.synthesis.design import Decomposition, PanelDesign
from wearaudit.protections.synthesis.targets import Targets
from wearaudit.protections.synthesis.timeline import ratio

RIDGE = 1.0  # keeps a step short where partners are nearly the same; at 0.3 and under, wide tables diverged
GRAM_ROWS = 2_500  # are enough for the direction of a step, which later steps correct
LEAST_ERROR, FARTHEST = 0.01, 3  # so that no one pair decides which round was the best


@dataclass(frozen=True)
class DeviationStep:
    """A `move` of the standardised deviations, and the `misses` that it answers, with their mean square as `loss`.

    `memory` is each variable's correlation with itself on the next day, before the move.
    """

    move: Floats
    misses: Floats
    memory: Floats
    loss: float


class DeviationFit:
    """Nearly Newton's method: adding b'Z to a variable changes its covariances with the partners Z by ZZ'b."""

    def __init__(self, design: PanelDesign, targets: Targets) -> None:
        self.design, self.targets = design, targets
        # Both of a pair move, the rougher the more, since a smooth series that follows a rough one turns rough.
        roughness = 1.01 - np.nan_to_num(targets.memory)
        self.shares = np.ones_like(targets.within.values)
        self.shares[:, : 3 * len(roughness)] = np.tile(
            roughness[:, None] / (roughness[:, None] + roughness), 3
        )

    def step(self, split: Decomposition) -> DeviationStep:
        pairs = self.design.within
        partners = self.design.day_partners(split)
        moments = pairs.moments(split.deviations, partners)
        found = correlation(moments)
        misses = np.nan_to_num(self.targets.within.values - found)
        squares = np.minimum(np.abs(misses / np.fmax(self.targets.within.errors, LEAST_ERROR)), FARTHEST) ** 2
        # Each variable's own memory is one pair among hundreds, and matters far more.
        loss = squares.mean() + np.diagonal(squares, 2 * len(squares)).mean() / 4
        misses = misses * self.shares
        variance, partner_variance = centred_moments(moments)[2:4]
        weights = (misses @ _inverse_gram(partners)) * np.sqrt(variance / partner_variance)
        weights[np.isnan(self.targets.within.values)] = 0
        move = pairs.ascent(weights, moments, split.deviations, partners)
        return DeviationStep(move, misses, np.diagonal(found, 2 * len(found)), float(loss))


def _inverse_gram(partners: Floats) -> Floats:
    sample = partners[:, :: partners.shape[1] // GRAM_ROWS + 1]
    gram = sample @ sample.T
    scale = np.sqrt(np.diag(gram))
    return np.linalg.inv(ratio(gram, np.outer(scale, scale)) + RIDGE * np.eye(len(gram), dtype=np.float32))
