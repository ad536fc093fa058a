"""What every attack of the `other-days` scenario looks like."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples


class Scorer(Protocol):
    def __call__(self, values: Floats, /) -> Floats:
        """Score known samples (samples x features) against the release: samples x people, all finite.

        Higher means more alike, and the scores of several samples add up. A scorer is given values alone,
        so it sees no label, file name or date, and a row's score never depends on the other rows.
        """


class Attack(Protocol):
    def __call__(self, release: Samples, /, *, seed: int) -> Scorer:
        """Fit on a release, in which every person has at least one sample."""


class Pairs(NamedTuple):
    """Which known rows to score against whom: person p against `rows[bounds[p]:bounds[p + 1]]`."""

    rows: Ints
    bounds: Ints

    @staticmethod
    def grid(rows: int, people: int) -> "Pairs":
        every = np.empty((people, rows), np.int32)
        every[:] = np.arange(rows, dtype=np.int32)
        return Pairs(every.ravel(), np.arange(people + 1) * rows)


@runtime_checkable
class Shortlister(Protocol):
    """A scorer that can spare a large cohort most of its comparisons."""

    @property
    def sketches(self) -> Floats:
        """People x coordinates. A person is likelier the nearer they lie to the mean `sketch` of some samples."""

    def sketch(self, values: Floats, /) -> Floats: ...

    def pairs(self, values: Floats, pairs: Pairs, /) -> Floats:
        """The scores of these pairs alone, in their order."""


@runtime_checkable
class Refitter(Protocol):
    """A scorer that spends most of its fit on choosing what to look at."""

    def refit(self, part: Samples, /) -> Scorer:
        """Fit on part of the same release, with the same choices."""


@runtime_checkable
class Voter(Protocol):
    """A scorer whose scores are nearly all 0, and none less."""

    def votes(self, values: Floats, /) -> Any:
        """The scores as a sparse array."""

    @property
    def effort(self) -> float:
        """How many numbers are compared for each sample's votes, on average."""
