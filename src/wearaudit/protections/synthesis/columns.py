"""One column's model: how it is told to the calibration as variables, and how ranks become its values."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.domains import Releasable
from wearaudit.protections.synthesis.marginals import Marginal, shifted
from wearaudit.protections.synthesis.strata import Stratifier, strata_of

STICKY = (
    0.3  # the chance of repeating the last value, beyond luck, from which a column is taken to be carried on
)
COMMON = 0.05  # where two rows agree more often than this, as zeros do, the Gaussians' memory repeats them


class Encoding:
    """A column as standardised variables: a number as itself, a category as flags for all but its commonest level.

    Beyond `most_flags`, the rarest levels share one.
    """

    def __init__(self, values: Floats, column: Column, most_flags: int) -> None:
        known = values[~np.isnan(values)]
        self.groups: list[Floats] = []
        if column.levels:
            codes, counts = np.unique(known, return_counts=True)
            others = codes[np.argsort(-counts, kind="stable")][1:]
            self.groups = (
                np.split(others, range(1, min(len(others), most_flags)))[::-1] if len(others) else []
            )
        raw = self._raw(known) if len(known) else np.zeros((1, 1))
        self.mean, self.spread = raw.mean(axis=1, keepdims=True), raw.std(axis=1, keepdims=True)
        self.count = len(raw) if len(known) and np.ptp(known) > 0 and most_flags else 0

    def variables(self, values: Floats) -> Floats:
        """Variables x rows, NaN where the value is missing."""
        if not self.count:
            return np.empty((0, len(values)))
        scores = (self._raw(values) - self.mean) / self.spread
        return np.where(np.isnan(values), np.nan, scores) if self.groups else scores

    def _raw(self, values: Floats) -> Floats:
        if self.groups:
            return np.array(
                [values == group[0] if len(group) == 1 else np.isin(values, group) for group in self.groups],
                float,
            )
        return values[None]


@dataclass(frozen=True)
class Stratum:
    """Some `rows` of the release and the sorted `pool` of their values. Row i repeats row `carried[i]` of them."""

    rows: Ints
    pool: Floats
    carried: Ints | None


class ColumnModel:
    """The distribution of a column in each of its strata."""

    def __init__(
        self, values: Floats, encoding: Encoding, limits: Releasable, stratifier: Stratifier
    ) -> None:
        """The values are those of the stratifier's rows."""
        self.encoding, self.limits = encoding, limits
        views = encoding.variables(values)
        if not encoding.groups and 0 in limits.shared and limits.domain.allowed is None:
            views = np.vstack([views, values == 0])
        self.splits = stratifier.splits(views) if len(views) else []
        stratum = strata_of(self.splits, stratifier.facts)
        self.marginals, self.repeating = [], []
        for number in range(len(self.splits) + 1):
            part, person = values[stratum == number], stratifier.person[stratum == number]
            self.marginals.append(Marginal(part, person, limits, stratifier.fewest))
            self.repeating.append(_repeating(part, person) if limits.domain.allowed is None else 0.0)

    def strata(
        self, present: Bools, facts: Bools, record: Ints, shift: float, rng: np.random.Generator
    ) -> list[Stratum]:
        """The release's rows of each stratum, with the values that they will share out."""
        stratum = strata_of(self.splits, facts)
        strata = []
        for number, (marginal, repeating) in enumerate(zip(self.marginals, self.repeating, strict=True)):
            rows = np.flatnonzero(present & (stratum == number))
            if not len(rows):
                continue
            carried = None
            if repeating >= STICKY:
                fresh = (rng.random(len(rows)) >= repeating) | (np.diff(record[rows], prepend=-1) != 0)
                carried = np.maximum.accumulate(np.where(fresh, np.arange(len(rows)), 0))
            pool = marginal.pool(len(rows), shift, rng)
            strata.append(Stratum(rows, pool if self.encoding.count else rng.permutation(pool), carried))
        return strata

    def fill(self, values: Floats, latent: Floats, strata: list[Stratum], shift: float) -> None:
        """Write the column's `values`, given the Gaussians of its variables. A number is moved by `shift`."""
        for stratum in strata:
            rows = stratum.rows
            if not self.encoding.count:
                values[rows] = stratum.pool
            elif self.encoding.groups:
                self._fill_levels(values, latent, stratum)
            else:
                pool = shifted(stratum.pool, len(rows), shift) if shift else stratum.pool
                sources = rows if stratum.carried is None else rows[stratum.carried]
                values[rows[np.argsort(latent[0, sources])]] = pool
                if stratum.carried is not None:
                    values[rows] = values[sources]

    def slopes(self, strata: list[Stratum]) -> Floats:
        """How far each variable moves, on average, when its Gaussian moves by 1."""
        total = np.zeros(self.encoding.count)
        for stratum in strata:
            scores = ndtri((np.arange(len(stratum.pool)) + 0.5) / len(stratum.pool))
            total += np.sort(self.encoding.variables(stratum.pool), axis=1) @ scores
        return total / max(sum(len(stratum.pool) for stratum in strata), 1)

    def totals(self, strata: list[Stratum]) -> Floats:
        """The sum of each variable over the release, before any repair."""
        return sum(
            (self.encoding.variables(stratum.pool).sum(axis=1) for stratum in strata),
            np.zeros(self.encoding.count),
        )

    def _fill_levels(self, values: Floats, latent: Floats, stratum: Stratum) -> None:
        """From the rarest flag on, each takes the rows that are left with its highest Gaussians."""
        rows, pool = stratum.rows, stratum.pool
        for group, scores in zip(self.encoding.groups, latent, strict=True):
            member = np.isin(pool, group)
            order = rows[np.argsort(-scores[rows])]
            values[order[: member.sum()]] = pool[member]
            rows, pool = order[member.sum() :], pool[~member]
        values[rows] = pool


def _repeating(values: Floats, person: Ints) -> float:
    """The chance that a value is the person's last one again, beyond luck."""
    same_person = np.diff(person) == 0
    luck = float(np.square(np.unique(values, return_counts=True)[1] / len(values)).sum())
    if luck > COMMON or not same_person.any():
        return 0.0
    return (float((np.diff(values)[same_person] == 0).mean()) - luck) / (1 - luck)
