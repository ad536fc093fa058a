"""The values that a column can take: its range, and the steps in which it moves."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats

ON_GRID = 0.99  # the share of values that must fit a step, so that one typing slip does not hide it
COMMONEST = 20  # values that propose a step
SLACK = 1e-6  # of a step: what the arithmetic of floats may be off by
MINUTE_IN_HOURS = 1 / 60  # the step of a time of day, which no decimal can hold


@dataclass(frozen=True)
class Domain:
    """From `low` to `high` in steps of `step`; or just the `allowed` values. A `fixed` column is never repaired."""

    low: float
    high: float
    step: float = 1.0
    allowed: Floats | None = None
    fixed: bool = False

    def nearest(self, values: Floats) -> Floats:
        if self.allowed is not None:
            return self.allowed[np.searchsorted((self.allowed[1:] + self.allowed[:-1]) / 2, values)]
        return self._after(np.rint((values - self.low) / self.step))

    def at_most(self, values: Floats) -> Floats:
        """The largest value that is not above each; the lowest where there is none."""
        if self.allowed is not None:
            return self.allowed[np.maximum(np.searchsorted(self.allowed, values, "right") - 1, 0)]
        return self._after(np.floor((values - self.low) / self.step + SLACK))

    def at_least(self, values: Floats) -> Floats:
        """The smallest value that is not below each; the highest where there is none."""
        if self.allowed is not None:
            return self.allowed[np.minimum(np.searchsorted(self.allowed, values), len(self.allowed) - 1)]
        return self._after(np.ceil((values - self.low) / self.step - SLACK))

    def _after(self, steps: Floats) -> Floats:
        decimals = max(-int(np.floor(np.log10(self.step))), 0) + 3
        return np.clip((self.low + steps * self.step).round(decimals), self.low, self.high)


def grid_step(values: Floats, decimals: int) -> float:
    """The largest step that nearly all of the values are multiples of. They must not be missing."""
    unit = 10.0**-decimals
    if not len(values) or np.abs(values).max() / unit > 2**53:
        return unit
    units, counts = np.unique(np.rint(values / unit).astype(np.int64), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:COMMONEST]
    repeated = commonest[counts[commonest] > 1]
    for proposed in (np.gcd.reduce(units[repeated]), np.gcd.reduce(units)):
        if proposed and counts[units % proposed == 0].sum() >= ON_GRID * len(values):
            if proposed == 1 and unit < MINUTE_IN_HOURS / 1_000 and _are_minutes(values):
                return MINUTE_IN_HOURS
            return round(float(proposed) * unit, decimals)
    return unit


def _are_minutes(hours: Floats) -> bool:
    minutes = hours / MINUTE_IN_HOURS
    return bool(np.mean(np.abs(minutes - minutes.round()) < SLACK) >= ON_GRID)
