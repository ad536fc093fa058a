"""What stays fixed while variables are drawn, and how their findings are measured: alike in study and release."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.correlations import Pairwise
from wearaudit.protections.synthesis.timeline import Timeline, ratio, row_squares

LEVEL_DAYS = 5  # a person's mean counts between people from this many days, where most people have as many


@dataclass(frozen=True)
class Term:
    """What a variable stands for: a `label` for the user (none for the model's own), and the `column` behind it.

    A term that is one of many tried needs `doubt` more standard errors before its associations are published.
    """

    label: str = ""
    column: str = ""
    doubt: float = 0.0


@dataclass(frozen=True)
class Covariates:
    """Variables that are already settled: terms x rows or terms x records, NaN where missing."""

    values: Floats
    terms: tuple[Term, ...]

    def __add__(self, other: "Covariates") -> "Covariates":
        return Covariates(np.vstack([self.values, other.values]), self.terms + other.terms)

    @classmethod
    def none(cls, length: int) -> "Covariates":
        return cls(np.empty((0, length), np.float32), ())


@dataclass(frozen=True)
class Conditions:
    """The rows of a table, with what is settled of each day, of each person, and as `facts` (facts x rows)."""

    series: Timeline
    daily: Covariates
    personal: Covariates
    facts: Bools

    def knowing(self, facts: Bools) -> "Conditions":
        """With more facts, which are covariates too."""
        terms = (Term(doubt=0.5),) * len(facts)
        values = facts.astype(np.float32)
        daily = self.daily + Covariates(self.series.centred(values), terms)
        personal = self.personal + Covariates(self.series.sums(values) / self.series.counts, terms)
        return Conditions(self.series, daily, personal, np.vstack([self.facts, facts]))


@dataclass(frozen=True)
class Decomposition:
    """Variables as people's `levels` and the `deviations` of their days, each standardised, with their scales.

    `means` are the levels before that, and `spreads` each person's standard deviation over `within`.
    """

    means: Floats
    levels: Floats
    between: Floats
    deviations: Floats
    within: Floats
    spreads: Floats
    share_between: Floats


class PanelDesign:
    """Variables that are `present` in some rows of a context. A level takes `fewest_days` of each."""

    def __init__(self, context: Conditions, present: Bools, fewest_days: Floats | None = None) -> None:
        self.context, self.series, self.present = context, context.series, present
        self.days = self.series.sums(present)
        self.rows = self.days.sum(axis=1)
        if fewest_days is None:
            typical = [np.median(days[days > 0]) if days.any() else 1 for days in self.days]
            fewest_days = np.minimum(np.floor(typical), LEVEL_DAYS)
        self.fewest_days = fewest_days
        self.has_level = self.days >= fewest_days[:, None]
        has_trait = ~np.isnan(context.personal.values)
        self.traits = standardised(np.nan_to_num(context.personal.values), has_trait)[0]
        self.between = Pairwise(self.has_level, np.vstack([self.has_level, has_trait]))
        always = np.ones(context.daily.values.shape, bool)
        self.daily = standardised(context.daily.values, always)[0]
        self.within = Pairwise(present, self.series.with_neighbours(present, always))

    def split(self, values: Floats) -> Decomposition:
        means = ratio(self.series.sums(values), self.days)
        deviations = values - self.series.spread_out(means)
        deviations *= self.present
        variances = ratio(self.series.sums(np.square(deviations)), self.days)
        within_variance = ratio((variances * self.days).sum(axis=1), self.rows)
        overall = ratio((means * self.days).sum(axis=1), self.rows)
        between_variance = ratio((np.square(means - overall[:, None]) * self.days).sum(axis=1), self.rows)
        within = np.where(within_variance > 1e-8, np.sqrt(within_variance), 0)
        scale = ratio(np.ones_like(within), within)[:, None]
        deviations *= scale
        levels, between = standardised(means, self.has_level)
        share_between = ratio(between_variance, between_variance + within_variance)
        return Decomposition(
            means, levels, between, deviations, within, np.sqrt(variances) * scale, share_between
        )

    def day_partners(self, split: Decomposition) -> Floats:
        return self.series.with_neighbours(split.deviations, self.daily)

    def level_partners(self, levels: Floats) -> Floats:
        return np.vstack([levels, self.traits])

    def unevenness(self, split: Decomposition) -> Floats:
        """How much people differ in their day-to-day spread: its coefficient of variation."""
        weights = np.maximum(self.days - 1, 0)
        mean = ratio((split.spreads * weights).sum(axis=1), weights.sum(axis=1))
        variance = ratio(
            (np.square(split.spreads - mean[:, None]) * weights).sum(axis=1), weights.sum(axis=1)
        )
        return ratio(np.sqrt(variance), mean)


def standardised(values: Floats, present: Bools) -> tuple[Floats, Floats]:
    """Each variable with mean 0 and variance 1 where it is present, and its standard deviation before."""
    counts = present.sum(axis=1)
    mean = ratio(np.where(present, values, 0).sum(axis=1), counts)
    centred = np.where(present, values - mean[:, None], 0)
    spread = np.sqrt(ratio(row_squares(centred), counts))
    spread = np.where(spread > 1e-6, spread, 0)
    return ratio(centred, spread[:, None]).astype(np.float32), spread.astype(np.float32)
