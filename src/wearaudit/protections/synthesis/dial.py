"""How much of what a study found is published: the trade between faithful and safe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.release import FEWEST_HOLDERS

# In standard errors. What is dropped at the faithful end is still inside its 95% interval, and a clear finding
# is kept whole. The shrunken end and the noise were set by `membership`, on invented studies of 16 to 100
# people with 30 to 50 columns, which are far easier to trace than any public one.
FAITHFUL_THRESHOLD, SHRUNKEN_THRESHOLD, RAMP = 1.5, 4.0, 1.5
CLEAR = 3.0
TOKEN = 1.8  # all that is left of a clear finding below the threshold: its sign, at a size that tells no more
NOISE = 2.8


@dataclass(frozen=True)
class Dial:
    """`shrink` runs from 0 to 1, and `fewest` people stand behind any value. Pairs in a group of `hold` come first.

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
        clearness = standard_errors * np.sqrt(self.batches)
        threshold = FAITHFUL_THRESHOLD + self.shrink * (SHRUNKEN_THRESHOLD - FAITHFUL_THRESHOLD)
        token = np.clip(clearness - CLEAR + 1, 0, 1) * TOKEN / np.maximum(clearness, CLEAR)
        return np.maximum(np.clip((clearness - threshold) / RAMP, 0, 1), token)

    def noise(self, columns: int, people: int) -> float:
        """The standard errors of noise on means and associations.

        Tracing grows with the root of the numbers published for each person, and so does the noise.
        """
        return float(NOISE * self.shrink * np.sqrt(columns / people))

    def holds(self, first: Sequence[str], second: Sequence[str]) -> Bools:
        """Which pairs of these columns are in one group: first x second."""
        held = np.zeros((len(first), len(second)), bool)
        for group in self.hold:
            held[np.ix_([name in group for name in first], [name in group for name in second])] = True
        return held
