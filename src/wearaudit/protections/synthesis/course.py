"""How the share of rows with a mark runs over the study, as when people stop wearing the device."""

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.timeline import Timeline, ratio

KNOTS = (0, 0.1, 0.3, 0.5, 0.65, 0.8, 0.93)  # as quantiles of the rows' time in the study
KNOT_DAYS = 5  # the least time between two, so that no one day has a share of its own
GAIN = 2.0  # normal scores for a whole share: a little under the reciprocal of the normal density's peak
LARGEST_OFFSET = 2.0


class Course:
    """Straight lines between a few knots. Each `compare` bends the release's further toward the study's."""

    def __init__(self, marks: Bools, study: Timeline, release: Timeline, dial: Dial) -> None:
        knots = np.unique(np.quantile(study.elapsed, KNOTS) // KNOT_DAYS) * KNOT_DAYS
        weights, self.weights = (
            np.array([np.interp(series.elapsed, knots, unit) for unit in np.eye(len(knots))], np.float32)
            for series in (study, release)
        )
        leans = _leans(marks, weights)
        by_person = np.stack(
            [
                study.sums((marks - marks.mean(axis=1, keepdims=True) - leans[:, [k]]) * near)
                for k, near in enumerate(weights)
            ],
            axis=1,
        )
        errors = ratio(np.sqrt(np.square(by_person).sum(axis=2)), weights.sum(axis=1))
        # The course is published whole or not at all, since its parts must average to nothing.
        clearest = ratio(np.abs(leans), errors).max(axis=1, keepdims=True)
        self.wanted = leans * dial.share_kept(clearest - 1)
        self.heights = np.zeros(leans.shape, np.float32)

    def offsets(self) -> Floats:
        """To add to the Gaussians: marks x rows."""
        return self.heights @ self.weights

    def compare(self, marks: Bools) -> None:
        misses = self.wanted - _leans(marks, self.weights)
        self.heights = np.clip(self.heights + GAIN * misses, -LARGEST_OFFSET, LARGEST_OFFSET).astype(
            np.float32
        )


def _leans(marks: Bools, weights: Floats) -> Floats:
    """How far each mark's share near each knot is from its share overall."""
    return ratio((marks - marks.mean(axis=1, keepdims=True)) @ weights.T, weights.sum(axis=1))
