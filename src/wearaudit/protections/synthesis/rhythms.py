"""How values run through a day: the cohort's distribution at each hour, and each person's own rhythm about it.

A value's normal score among those of its hour is the sum of its period's level, the weekend's rhythm, the
person's rhythm and noise with a short memory. A rhythm is a few waves, whose sizes alone come from the study.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.protections.synthesis.design import standardised
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.domains import Releasable
from wearaudit.protections.synthesis.latent import correlating, remembering
from wearaudit.protections.synthesis.marginals import FINE, Marginal
from wearaudit.protections.synthesis.slots import HOURS
from wearaudit.protections.synthesis.timeline import ratio

_ANGLES = 2 * np.pi * np.outer(np.arange(1, HOURS // 2), np.arange(HOURS)) / HOURS
# Waves x hours, the slowest first, each with a mean square of 1.
WAVES = np.sqrt(2) * np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).reshape(-1, HOURS)
MOST_MEMORY = 0.995
TRAIT_WAVES = 2  # of the first column: being early or late, which is drawn with a person's other traits


@dataclass(frozen=True)
class FinerTimes:
    """Of each row of a finer table: its `person`, `day`, `hour`, and whether that is at a `weekend`."""

    person: Ints
    day: Ints
    hour: Ints
    weekend: Bools
    people: int

    def rows(self, rows: Bools) -> "FinerTimes":
        return FinerTimes(self.person[rows], self.day[rows], self.hour[rows], self.weekend[rows], self.people)


class DailyRhythm:
    """One column. `period` numbers the day, or the coarser table's row, whose level is given when it is drawn."""

    def __init__(
        self, values: Floats, times: FinerTimes, period: Ints, limits: Releasable, dial: Dial
    ) -> None:
        """The values must be present."""
        self.limits, self.dial = limits, dial
        overall = Marginal(values, times.person, limits, dial.fewest)
        self.marginals = [overall] * HOURS
        for hour in range(HOURS):
            rows = times.hour == hour
            if len(np.unique(times.person[rows])) >= dial.fewest:
                self.marginals[hour] = Marginal(values[rows], times.person[rows], limits, dial.fewest)
        scores = normal_scores(values, times.hour)
        levels = _means(scores, period)[period]
        self.level_spread = levels.std()
        scores -= levels

        weekend = _waves(scores, times, times.weekend) - _waves(scores, times, ~times.weekend)
        has_both = np.isin(
            np.arange(times.people), np.intersect1d(times.person[times.weekend], times.person[~times.weekend])
        )
        self.weekend = np.zeros(HOURS)
        if has_both.sum() >= dial.fewest:
            mean, error = (
                weekend[has_both].mean(axis=0),
                weekend[has_both].std(axis=0) / np.sqrt(has_both.sum() - 1),
            )
            self.weekend = (mean * dial.share_kept(ratio(np.abs(mean), error))) @ WAVES
        scores -= (times.weekend - times.weekend.mean()) * self.weekend[times.hour]

        # What odd and even days have in common is the person's, and the rest is noise.
        odd, even = (_waves(scores, times, times.day % 2 == parity) for parity in (1, 0))
        people_with_both = np.sum(odd.any(axis=1) & even.any(axis=1))
        power = ratio((odd * even).sum(axis=0), np.array(people_with_both, float))
        self.sizes = np.sqrt(power.reshape(-1, 2).mean(axis=1).clip(0)).repeat(2)
        self.personal = np.where(has_both[:, None], (odd + even) / 2, np.nan)
        self.noise = scores - (np.nan_to_num(self.personal) @ WAVES)[times.person, times.hour]
        self.noise_spread = np.sqrt(max(scores.var() - np.square(self.sizes).sum(), 0.01))
        memory = max(float(ratio(self.noise[1:] @ self.noise[:-1], self.noise @ self.noise)), 0)
        # Taking away a short period's mean takes some of the memory with it, and many equal values hide more.
        memory += 2 * (1 - memory**2) * len(np.unique(period)) / len(period)
        tied = overall.shares.max(initial=0)
        self.memory = min(tied * np.sin(np.pi / 2 * min(memory, 1)) + (1 - tied) * memory, MOST_MEMORY)

    def draw(
        self, times: FinerTimes, levels: Floats, waves: Floats, shocks: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Values and their scores, from standard normal `levels` and `shocks` (rows) and `waves` (people x waves)."""
        scores = self.level_spread * levels + self.noise_spread * remembering(shocks, self.memory)
        scores += ((waves * self.sizes) @ WAVES)[times.person, times.hour] + times.weekend * self.weekend[
            times.hour
        ]
        scores -= _means(scores, times.hour)[times.hour]
        scores = ratio(scores, np.sqrt(_means(np.square(scores), times.hour))[times.hour])
        noise = self.dial.noise(HOURS, times.people) * np.sqrt(np.square(self.sizes).sum() / times.people)
        pools = np.array([marginal.pool(FINE, noise * rng.normal(), rng) for marginal in self.marginals])
        return pools[times.hour, (ndtr(scores) * FINE).astype(int).clip(max=FINE - 1)], scores


def mixing(values: Floats) -> Floats:
    """A lower triangle that gives independent Gaussians the correlations of these (variables x rows, with NaN)."""
    present = ~np.isnan(values)
    scores = standardised(np.nan_to_num(values), present)[0]
    root = correlating(ratio(scores @ scores.T, present.astype(np.float32) @ present.T).clip(-1, 1)).astype(
        float
    )
    return np.linalg.cholesky(root @ root.T)


def normal_scores(values: Floats, group: Ints) -> Floats:
    """Of each value among its group's, with a variance of 1 even where many are equal."""
    distinct, code = np.unique(values, return_inverse=True)
    cells, cell, counts = np.unique(group * len(distinct) + code, return_inverse=True, return_counts=True)
    sizes = np.bincount(group)
    below = np.cumsum(counts) - counts / 2 - (np.cumsum(sizes) - sizes)[cells // len(distinct)]
    scores = ndtri(below / sizes[cells // len(distinct)])[cell]
    scores -= _means(scores, group)[group]
    return ratio(scores, np.sqrt(_means(np.square(scores), group)).round(9)[group])


def _means(values: Floats, group: Ints, groups: int = 0) -> Floats:
    return ratio(np.bincount(group, values, groups), np.bincount(group, minlength=groups))


def _waves(scores: Floats, times: FinerTimes, rows: Bools) -> Floats:
    """Each person's mean by hour in these rows, as people x waves."""
    profiles = _means(scores[rows], times.person[rows] * HOURS + times.hour[rows], times.people * HOURS)
    return profiles.reshape(-1, HOURS) @ WAVES.T / HOURS
