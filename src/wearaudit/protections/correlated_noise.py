"""Noise that leaves each person's means, spreads and correlations as they were."""

from itertools import pairwise
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.panel import Panel
from wearaudit.protections.base import TableStep


class CorrelatedNoise(TableStep, frozen=True, tag="correlated-noise"):
    """`share` of the variance of each person's numbers from day to day is replaced by noise of the same covariance."""

    share: Annotated[float, msgspec.Meta(gt=0, le=1)]
    attacker: ClassVar = "imitates"

    def describe(self) -> str:
        return (
            f"{self.share:.0%} of each person's variation from day to day is replaced by noise that keeps their means, "
            "spreads and correlations. No single day's numbers are true, and there is no formal guarantee."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        numeric = [j for j, column in enumerate(panel.columns) if not column.discrete]
        values = panel.values.astype(float)
        means = panel.means()[:, numeric]
        for record, (first, end) in enumerate(pairwise(panel.bounds if numeric else ())):
            deviations = values[first:end, numeric] - means[record]
            noise = _noise_like(np.nan_to_num(deviations), rng)
            kept = np.sqrt(1 - self.share) * deviations
            values[first:end, numeric] = means[record] + kept + np.sqrt(self.share) * noise
        return panel.with_values(values)


def _noise_like(deviations: Floats, rng: np.random.Generator) -> Floats:
    """Days x columns with the same cross products. They sum to 0 and, given enough days, are unrelated to these."""
    days = len(deviations)
    directions, sizes, mixing = np.linalg.svd(deviations, full_matrices=False)
    rank = len(sizes)
    avoided = np.ones((days, 1))
    if days > 2 * rank:
        avoided = np.hstack([avoided, directions])
    elif days <= rank:
        rank = days - 1  # deviations from a mean have no more
    basis, _ = np.linalg.qr(np.hstack([avoided, rng.normal(size=(days, rank))]))
    drawn = basis[:, avoided.shape[1] :] * rng.choice([-1, 1], rank)
    return drawn * sizes[:rank] @ mixing[:rank]
