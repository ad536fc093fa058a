"""Scores of participants and of outsiders to the rate of `membership`, and its interval.

Someone is accused when their score is strictly above a threshold that accuses 1% of outsiders. The rate is the
share of participants accused less the share of outsiders. A person may be scored against many releases, as
either, so the interval resamples people and sets the threshold again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.risk.estimates import TAIL, lower_limit, upper_limit

FALSE_ACCUSATIONS = 0.01
RESAMPLES = 200


@dataclass(frozen=True)
class Advantage:
    """How often something befalls `participants` and `outsiders`, and the standard error of the difference.

    It was measured on `targets` participants and on `trials` scores of outsiders.
    """

    participants: float
    outsiders: float
    error: float
    targets: int
    trials: int

    @property
    def rate(self) -> float:
        return max(self.participants - self.outsiders, 0.0)

    def low(self, tail: float = TAIL) -> float:
        """Resampling cannot show outsiders who outscore all that were seen, so their share has a limit of its own."""
        resampled = self.rate + float(ndtri(tail)) * self.error
        outsiders_at_most = 1 - lower_limit(1 - self.outsiders, self.trials, tail)
        participants_at_least = lower_limit(self.participants, self.targets)
        return max(min(resampled, participants_at_least - outsiders_at_most), 0.0)

    def high(self) -> float:
        """Nor can it show participants unlike those seen, so this is at least Clopper and Pearson's limit."""
        resampled = self.rate - float(ndtri(TAIL)) * self.error
        return min(max(resampled, upper_limit(self.rate, self.targets)), 1.0)


def accusations(
    person: Ints, inside: Bools, score: Floats, seed: int, resamples: int = RESAMPLES
) -> Advantage:
    """From the scores of each `person`, who was `inside` the release that they were scored against or not."""
    weights = _weights(person, seed, resamples)

    def by_falling_score(side: Bools) -> tuple[Floats, Floats]:
        """The negated scores in order, and each resample's share of those before each."""
        order = np.flatnonzero(side)[np.argsort(-score[side], kind="stable")]
        totals = np.cumsum(weights[:, order], axis=1)
        return -score[order], np.pad(totals / totals[:, -1:], ((0, 0), (1, 0)))

    outside_scores, outside_shares = by_falling_score(~inside)
    allowed = np.sum(outside_shares[:, 1:] <= FALSE_ACCUSATIONS + 1e-9, axis=1)
    threshold = outside_scores[allowed]
    inside_scores, inside_shares = by_falling_score(inside)
    resample = np.arange(len(weights))
    participants = inside_shares[resample, np.searchsorted(inside_scores, threshold)]
    outsiders = outside_shares[resample, np.searchsorted(outside_scores, threshold)]
    return _advantage(participants, outsiders, person, inside)


def right_guesses(person: Ints, inside: Bools, right: Floats, seed: int) -> Advantage:
    """How much more often a guess about a participant is `right` than one about an outsider."""
    weights = _weights(person, seed, RESAMPLES)
    participants, outsiders = (
        np.clip(weights[:, side] @ right[side] / weights[:, side].sum(axis=1), 0, 1)
        for side in (inside, ~inside)
    )
    return _advantage(participants, outsiders, person, inside)


def _weights(person: Ints, seed: int, resamples: int) -> Floats:
    """Each score's weight: 1 in the first row, and then its person's in each Bayesian resample."""
    weights = np.random.default_rng(seed).exponential(size=(resamples + 1, person.max() + 1))
    weights[0] = 1
    return weights[:, person]


def _advantage(participants: Floats, outsiders: Floats, person: Ints, inside: Bools) -> Advantage:
    error = float(np.std((participants - outsiders)[1:]))
    targets = len(np.unique(person[inside]))
    return Advantage(float(participants[0]), float(outsiders[0]), error, targets, int(np.sum(~inside)))
