"""A fitted model as a scorer."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wearaudit.attacks.deep.layout import ClipLayout
from wearaudit.data.arrays import Floats, slices

BATCH = 128  # clips: bounds memory
FLOOR = 0.1  # of the odds against chance, so that one confident mistake cannot outvote many clips


class ClipClassifier(Protocol):
    def __call__(self, values: Floats, /) -> tuple[Floats, Floats]:
        """For some clips, their embeddings of length 1, and each person's probability."""


@dataclass(frozen=True)
class ClipScorer:
    """Called on clips, it gives the logarithm of each person's probability over chance: clips x people."""

    identify: ClipClassifier
    layout: ClipLayout
    people: int

    def __call__(self, values: Floats, /) -> Floats:
        return self.describe(values)[1] if len(values) else np.empty((0, self.people), np.float32)

    def describe(self, values: Floats) -> tuple[Floats, Floats]:
        """Embeddings and scores. A clip without any of the model's signals scores 0 for everyone."""
        parts = [self.identify(values[rows]) for rows in slices(len(values), BATCH)]
        embeddings, probabilities = (np.concatenate(part) for part in zip(*parts, strict=True))
        odds = np.log(probabilities * self.people * (1 - FLOOR) + FLOOR).astype(np.float32)
        return embeddings, np.where(self.layout.present(values)[:, None], odds, 0)
