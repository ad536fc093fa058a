"""Moving each day's values, by a regression on that day and its neighbours, toward the targets within people."""

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.protections.synthesis.design import Design, Split
from wearaudit.protections.synthesis.series import ratio
from wearaudit.protections.synthesis.targets import Targets

RIDGE = 0.05  # keeps a step small where partners are nearly the same
GRAM_ROWS = 1_500  # are enough for the direction of a step, which later steps correct
LEAST_ERROR = 0.01


class DeviationFit:
    """Newton's method: adding b'Z to a variable changes its covariances with the partners Z by ZZ'b."""

    def __init__(self, design: Design, targets: Targets) -> None:
        self.design, self.targets = design, targets
        count = len(targets.terms)
        self.reach = ratio(design.within.counts, design.rows[:, None]).astype(np.float32)
        self.reach[:, : 3 * count] /= 2  # the partner moves too
        self.inverses: list[Floats] = []

    def step(self, split: Split) -> tuple[Floats, Floats, float]:
        """The change in the standardised deviations, the misses that it answers, and their mean square."""
        pairs = self.design.within
        partners = self.design.day_partners(split)
        if not self.inverses:
            self.inverses = [_inverse_gram(partners, np.flatnonzero(rows)) for rows in pairs.patterns]
        misses = np.nan_to_num(self.targets.within.values - pairs.correlations(split.deviations, partners))
        wanted = misses * self.reach
        weights = np.empty_like(wanted)
        for pattern, inverse in enumerate(self.inverses):
            weights[pairs.pattern == pattern] = wanted[pairs.pattern == pattern] @ inverse
        loss = np.mean(np.square(misses / np.fmax(self.targets.within.errors, LEAST_ERROR)))
        return weights @ partners, wanted, float(loss)


def _inverse_gram(partners: Floats, rows: np.ndarray) -> Floats:
    gram = np.zeros((len(partners), len(partners)), np.float32)
    if len(rows):
        sample = partners[:, rows[:: len(rows) // GRAM_ROWS + 1]]
        gram = sample @ sample.T / sample.shape[1]
        # A sample may miss a rare event, and the step toward it would then be far too long.
        everywhere = np.einsum("ij,ij->i", partners, partners) / partners.shape[1]
        gram[np.diag_indices_from(gram)] = np.maximum(np.diag(gram), everywhere / 2)
    gram[np.diag_indices_from(gram)] += RIDGE * np.diag(gram) + RIDGE / 5
    return np.linalg.inv(gram)
