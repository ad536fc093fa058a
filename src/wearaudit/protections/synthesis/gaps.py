"""The days from each of a record's rows to the next."""

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.domains import releasable
from wearaudit.protections.synthesis.marginals import Marginal
from wearaudit.protections.synthesis.timeline import ratio

MOST_ALIKE = 0.95
TAIL_SCORE = 2.5  # about the normal score from which a gap is long, by which a lean is scaled to move those


class Gaps:
    """Some people leave more gaps than others, and the long ones may come early or late in a record."""

    def __init__(self, gaps: Ints, person: Ints, dial: Dial) -> None:
        self.usual = round(float(gaps.mean())) if len(gaps) else 1
        limits = releasable(gaps.astype(float), person, Column(""), dial.fewest, smooth=True)
        self.marginal = None
        if limits is None:
            return
        self.longest = limits.domain.high
        capped = gaps.clip(limits.domain.low, self.longest)
        self.marginal = Marginal(capped, person, limits, dial.fewest)
        # The longest gaps are known only by their number and mean, and only if several people leave some.
        self.tail_share = float(np.mean(gaps >= self.longest)) if self.longest > 2 * np.median(gaps) else 0.0
        self.tail_excess = float(np.mean(gaps[gaps >= self.longest]) - self.longest)
        sizes = np.log(capped) - np.log(capped).mean()
        alike = ratio((sizes[1:] * sizes[:-1])[np.diff(person) == 0].sum(), sizes @ sizes)
        self.alike = float(np.clip(alike, 0, MOST_ALIKE))
        excess = (capped - np.median(gaps)).clip(0)
        by_person = np.bincount(person, excess * _lateness(person))
        clearness = ratio(np.abs(by_person.sum()), np.sqrt(by_person @ by_person))
        self.lean = float(ratio(by_person.sum(), excess.sum()) * dial.share_kept(clearness)) / TAIL_SCORE

    def draw(self, record: Ints, rng: np.random.Generator) -> Ints:
        """A gap for each entry of the sorted `record`."""
        if self.marginal is None or not len(record):
            return np.full(len(record), self.usual)
        pool = self.marginal.pool(len(record), 0, rng)
        if tail := round(self.tail_share * len(record)):
            pool[-tail:] = self.longest + 2 * self.tail_excess * (np.arange(tail) + rng.random(tail)) / tail
        latent = np.sqrt(self.alike) * rng.normal(size=record[-1] + 1)[record]
        latent += np.sqrt(1 - self.alike) * rng.normal(size=len(record)) + self.lean * _lateness(record)
        drawn = np.empty(len(record), int)
        drawn[np.argsort(latent)] = pool.round()
        return drawn


def _lateness(record: Ints) -> Floats:
    """How far through its record each entry is, standardised."""
    first, stop = np.searchsorted(record, record), np.searchsorted(record, record, "right")
    return np.sqrt(12) * ((np.arange(len(record)) - first + 0.5) / (stop - first) - 0.5)
