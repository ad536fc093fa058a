"""The ways in which time may move a column: weekday, phase, time in the study and season. None is for one date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.design import Conditions, Covariates, Term
from wearaudit.protections.synthesis.timeline import Timeline, ratio, row_squares
from wearaudit.rules.dates import weekday

YEAR = 365.25
SEASON_DAYS = 120  # a shorter study cannot tell a season from a trend
MOST_MODIFIERS = 12  # attributes whose groups may respond differently to a phase or to time
NEW = 0.02  # the share of a covariate's variance that the earlier ones must leave
ONE_OF_MANY = 1.0  # standard errors more, for terms that are tried in numbers and seldom matter


@dataclass(frozen=True)
class Period:
    """A settled daily column: flags for its phases (flags x rows), or else its own values."""

    name: str
    values: Floats
    phased: bool


class Timing:
    """Builds the same covariates for the study, which is the first, and for its release."""

    def __init__(self, study: Timeline, *, dated: bool) -> None:
        self.dated = dated
        self.seasonal = dated and np.ptp(study.day) >= SEASON_DAYS
        self.useful: Bools | None = None

    def context(
        self, series: Timeline, personal: Covariates, periods: Sequence[Period], facts: Bools
    ) -> Conditions:
        terms, raw = zip(*self._terms(series, personal, periods), strict=True)
        values, left = _orthogonal(series.centred(np.array(raw, np.float32)), self.useful)
        if self.useful is None:
            self.useful = left
        daily = Covariates(
            values[self.useful], tuple(term for term, used in zip(terms, self.useful, strict=True) if used)
        )
        if self.seasonal:
            seasons = series.sums(_seasons(series)) / series.counts
            personal += Covariates(seasons, (Term("the season"),) * 2)
        flags = [period.values > 0 for period in periods if period.phased]
        if self.dated:
            flags += [weekday(series.day) == np.arange(7)[:, None], weekday(series.day)[None] >= 5]
        return Conditions(series, daily, personal, np.vstack([facts, *flags]))

    def _terms(
        self, series: Timeline, personal: Covariates, periods: Sequence[Period]
    ) -> Iterator[tuple[Term, Floats]]:
        """Each keeps only what the earlier ones leave, so those that analysts ask about come first."""
        named = [j for j, term in enumerate(personal.terms) if term.column][:MOST_MODIFIERS]
        traits = series.spread_out(np.nan_to_num(personal.values[named]))
        modifiers = [(personal.terms[j].column, trait) for j, trait in zip(named, traits, strict=True)]
        day_of_week = weekday(series.day)
        if self.dated:
            yield Term("the weekend"), (day_of_week >= 5).astype(float)
        for period in periods:
            yield from ((Term(period.name, period.name), values) for values in period.values)
        for period in (period for period in periods if period.phased):
            for name, trait in modifiers:
                yield from ((Term(f"{period.name} by {name}", name), flag * trait) for flag in period.values)
        elapsed = series.elapsed.astype(float)
        yield Term("time in the study"), elapsed
        for name, trait in modifiers:
            yield Term(f"time in the study by {name}", name, ONE_OF_MANY / 2), elapsed * trait
        if self.seasonal:
            yield from ((Term("the season"), wave) for wave in _seasons(series))
        length = series.spread_out(elapsed[series.starts + series.counts - 1])
        for shape in (np.log1p(elapsed), ratio(elapsed, length), ratio(elapsed, length) ** 4):
            yield Term("time in the study"), shape
        for end in (0, length):
            yield Term(doubt=ONE_OF_MANY), (elapsed == end).astype(float)
        if self.dated:
            yield from (
                (Term("the weekday", doubt=ONE_OF_MANY / 2), (day_of_week == n).astype(float))
                for n in (6, 4, 0, 1, 2)
            )
            for name, trait in modifiers:
                yield Term(f"the weekend by {name}", name, ONE_OF_MANY), (day_of_week >= 5) * trait


def _seasons(series: Timeline) -> Floats:
    angle = 2 * np.pi * series.day / YEAR
    return np.array([np.cos(angle), np.sin(angle)])


def _orthogonal(values: Floats, useful: Bools | None) -> tuple[Floats, Bools]:
    """Each variable less its regression on the earlier useful ones, and which of them had anything left."""
    values = ratio(values, np.sqrt(row_squares(values))[:, None])
    gram = (values @ values.T).astype(float)
    weights = np.eye(len(values))
    left = np.zeros(len(values), bool)
    for j in range(len(values)):
        left[j] = gram[j, j] > NEW if useful is None else useful[j] and gram[j, j] > NEW / 10
        if left[j]:
            slopes = gram[j + 1 :, j] / gram[j, j]
            weights[j + 1 :] -= np.outer(slopes, weights[j])
            gram[j + 1 :] -= np.outer(slopes, gram[j])
        else:
            weights[j] = 0
    return weights.astype(np.float32) @ values, left
