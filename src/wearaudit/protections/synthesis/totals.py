"""Making the values of a day, or of an hour, add up to the total that was drawn for it."""

from typing import Literal

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.protections.synthesis.timeline import ratio
from wearaudit.rules.grids import Domain

Summary = Literal["sum", "mean"]

AGREEING = 0.1  # the typical miss, in standard deviations, up to which a coarser column is a sum or mean
PASSES = 6  # each hands on what the values at their limit could not take


def summarised(values: Floats, period: Ints, periods: int, summary: Summary) -> Floats:
    """NaN for a period with no value."""
    present = ~np.isnan(values)
    counts = np.bincount(period[present], minlength=periods)
    sums = np.bincount(period[present], values[present], periods)
    return ratio(sums, counts if summary == "mean" else np.sign(counts), np.nan)


def find_summary(values: Floats, period: Ints, coarser: Floats) -> Summary | None:
    """How the coarser values come from the finer, if they do."""
    misses: dict[Summary, float] = {}
    for summary in ("sum", "mean"):
        differences = np.abs(summarised(values, period, len(coarser), summary) - coarser)
        if not np.isnan(differences).all():
            misses[summary] = float(np.nanquantile(differences, 0.75))
    best = min(misses, key=misses.__getitem__, default=None)
    return best if best and misses[best] <= AGREEING * np.nanstd(coarser) + 1e-9 else None


def scaled(values: Floats, scores: Floats, period: Ints, totals: Floats, domain: Domain) -> Floats:
    """The values, stretched above their lower limit until each period has its total, as far as the limits allow.

    The periods are sorted. One with nothing to stretch gets its total where the `scores` are highest.
    """
    room = (domain.high - domain.low) / domain.step
    wanted = (totals - domain.low * np.bincount(period, minlength=len(totals))).clip(0) / domain.step
    steps = (values - domain.low) / domain.step + 1e-9 * np.exp(3 * scores.clip(-4, 4))
    for _ in range(PASSES):
        full = steps >= room
        free = np.bincount(period, np.where(full, 0, steps), len(totals))
        left = wanted - room * np.bincount(period, full, len(totals))
        # Values at the limit stay there, unless they alone are too much.
        shrinking = ratio(wanted, np.bincount(period, steps, len(totals)))[period]
        steps = np.where(
            shrinking < 1, steps * shrinking, np.where(full, room, steps * ratio(left, free)[period])
        )
        if not (steps > room + 1e-6).any():
            break
        steps = steps.clip(max=room)
    # Rounding the running total keeps each period's sum, and leaves a zero alone.
    running = np.cumsum(steps)
    first = np.searchsorted(period, period)
    running = np.rint(running - (running - steps)[first])
    steps = np.where(first == np.arange(len(period)), running, np.diff(running, prepend=0))
    return domain.nearest(domain.low + steps * domain.step)
