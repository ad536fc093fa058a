"""How much of what a study found is published: the trade between faithful and safe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.release import FEWEST_HOLDERS

# In standard errors. What is dropped at the faithful end is still inside its 95% interval, and a finding of 3
# standard errors is kept whole. The shrunken end was set by `membership`, on studies of 16 to 150 people.
FAITHFUL_THRESHOLD = 1.5
SHRUNKEN_THRESHOLD = 4.0
RAMP = 1.5
NOISE = 1.0


@dataclass(frozen=True)
class Dial:
    """`shrink` runs from 0 to 1. `fewest` people stand behind any value. Pairs within a group of `hold` come first.

    A study that is drawn in `batches` has smaller standard errors than any one of them.
    """

    shrink: float = 0.0
    fewest: int = FEWEST_HOLDERS
    hold: tuple[tuple[str, ...], ...] = ()
    batches: int = 1

    def share_kept(self, standard_errors: Floats) -> Floats:
        """How much is published of an association that lies this many standard errors from zero.

        It rises smoothly, so that columns which are nearly the same never get very different associations.
        """
        threshold = FAITHFUL_THRESHOLD + self.shrink * (SHRUNKEN_THRESHOLD - FAITHFUL_THRESHOLD)
        return np.clip((standard_errors * np.sqrt(self.batches) - threshold) / RAMP, 0, 1)

    def noise(self, columns: int, people: int) -> float:
        """The standard errors of noise on all that is published.

        Tracing grows with the root of the numbers published for each person, and so does the noise.
        """
        return float(NOISE * self.shrink * np.sqrt(8 * columns / people))

    def holds(self, first: Sequence[str], second: Sequence[str]) -> Bools:
        """Which pairs of these columns are in one group: first x second."""
        held = np.zeros((len(first), len(second)), bool)
        for group in self.hold:
            held |= np.outer([name in group for name in first], [name in group for name in second]).astype(
                bool
            )
        return held
