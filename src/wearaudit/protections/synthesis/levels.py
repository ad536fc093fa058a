"""Moving people's levels until their correlations are the targets, or as near as so few people allow."""

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.protections.synthesis.correlations import centred_moments
from wearaudit.protections.synthesis.design import PanelDesign
from wearaudit.protections.synthesis.targets import Targets

STEPS = 8
CLOSE = 0.1  # standard errors
LEAST_ERROR = 0.05  # so that a correlation near 1, whose error is tiny, does not outweigh all the others
# The weights of pairs that the user named, of a column with an attribute, and with one of the model's own terms.
HELD, ATTRIBUTE, UNLABELLED = 10.0, 4.0, 0.15


class LevelFit:
    """With nearly as many columns as people, not all targets can be met, so they are weighed against each other."""

    def __init__(self, design: PanelDesign, targets: Targets) -> None:
        self.design, self.wanted = design, targets.between.values
        errors = np.maximum(targets.between.errors, LEAST_ERROR)
        partners = targets.between.partners
        priority = np.array([1.0 if term.label else UNLABELLED for term in partners])
        priority[[k for k in range(len(targets.terms), len(partners)) if partners[k].column]] = ATTRIBUTE
        self.weights = np.nan_to_num(np.where(targets.between.held, HELD, priority) / errors**2).astype(
            np.float32
        )

    def improved(self, levels: Floats) -> tuple[Floats, float]:
        """Better levels, by gradient steps of Barzilai and Borwein's length; and the mean squared miss before."""
        first, gradient = self._loss(levels)
        best, least = levels, first
        length = first / max(float(np.square(gradient).sum()), 1e-12)
        for _ in range(STEPS):
            if least < CLOSE**2 * self.wanted.size / 4:
                break
            step = -length * gradient
            levels = levels + np.clip(step, -1, 1)
            loss, new_gradient = self._loss(levels)
            change = new_gradient - gradient
            length = abs(float((step * change).sum())) / max(float(np.square(change).sum()), 1e-12)
            gradient = new_gradient
            if loss < least:
                best, least = levels, loss
        return best, first / self.wanted.size

    def _loss(self, levels: Floats) -> tuple[float, Floats]:
        """The weighted sum of squared misses, and its gradient."""
        partners = self.design.level_partners(levels)
        moments = self.design.between.moments(levels, partners)
        _, _, variance, partner_variance, covariance = centred_moments(moments)
        scale = np.sqrt(variance * partner_variance)
        miss = covariance / scale - self.wanted
        pull = 2 * self.weights * miss / (np.maximum(moments[0], 1) * scale)
        pull[:, : len(levels)] *= 2  # such a pair is in the sum twice
        gradient = self.design.between.ascent(pull, moments, levels, partners)
        return float(np.nansum(self.weights * miss**2)), gradient * self.design.has_level
