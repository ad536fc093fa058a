"""Replace each person's series by a fresh draw from a model of their group.

Microaggregation hides a person by giving everyone in a group the same series, and so erases the variation that
analysts study. Here the group gives only its means and covariances, and each record is drawn anew from those.
The model is Gaussian in rank space, with a level for each person, the cohort's own effect for each date, and
day-to-day memory. The draws are then given the cohort's distributions, rank for rank.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Column, Panel, tidied
from wearaudit.protections.base import GroupSize, TableStep
from wearaudit.protections.groups import group_similar, standardised

FEWEST = 5  # people behind any date's effect, value or gap that the release shows
ROUNDS = 4


class Redraw(TableStep, frozen=True, tag="redraw"):
    k: GroupSize
    attacker: ClassVar = "skips"
    records: ClassVar = "synthetic"

    def describe(self) -> str:
        return (
            f"Each record is synthetic: its dates, values and attributes are drawn from a model of a group of at least "
            f"{self.k} similar people. Only means, spreads, correlations, trends and day-to-day memory are modelled."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        if panel.records < FEWEST:
            raise InputError(f"redraw needs at least {FEWEST} people.")
        model = _Model(panel, max(self.k, FEWEST))
        record, day = _draw_calendars(panel, FEWEST, rng)
        blank = panel.with_rows(record, day, np.empty((len(day), 0)))
        levels = model.draw_levels(rng)
        present = _draw_presence(panel, blank, rng)
        latent = levels[record, : len(panel.columns)] + model.draw_days(blank, rng)
        # Chance gives the draws a trend of their own, which makes way for the cohort's.
        date = np.unique(day, return_inverse=True)[1]
        latent += model.effect(day) - _date_effects(np.where(present, latent, np.nan), date)[date]
        marginals = [
            _Marginal(own, panel.record, column)
            for own, column in zip(panel.values.T, panel.columns, strict=True)
        ]
        values = _with_correlations(latent, present, marginals, panel.values)
        traits = levels[:, len(panel.columns) :]
        for drawn, own, column in zip(traits.T, panel.traits.T, panel.attributes, strict=True):
            drawn[:] = _Marginal(own, np.arange(panel.records), column)(
                drawn, rng.permutation(~np.isnan(own))
            )
        return replace(blank, values=tidied(values, panel.columns), traits=tidied(traits, panel.attributes))


def _scores(values: Floats) -> Floats:
    """Normal scores by column, NaN where missing."""
    counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return ndtri((rankdata(values, axis=0, nan_policy="omit") - 0.5) / counts) if values.size else values


def _power(covariance: Floats, exponent: float) -> Floats:
    sizes, axes = np.linalg.eigh(covariance)
    return (axes * np.where(sizes > 1e-9, np.maximum(sizes, 1e-9) ** exponent, 0)) @ axes.T


def _covariance(centred: Floats) -> Floats:
    """From the rows that have each pair of columns."""
    present, filled = (~np.isnan(centred)).astype(float), np.nan_to_num(centred)
    return filled.T @ filled / np.maximum(present.T @ present, 1)


def _date_effects(scores: Floats, date: Ints) -> Floats:
    counts = np.array([np.bincount(date, ~np.isnan(own)) for own in scores.T]).T
    sums = np.array([np.bincount(date, np.nan_to_num(own)) for own in scores.T]).T
    return np.where(counts >= FEWEST, sums / (counts + 1), 0)


class _Model:
    def __init__(self, panel: Panel, size: int) -> None:
        scores = _scores(panel.values)
        self.dates, date = np.unique(panel.day, return_inverse=True)
        self.effects = _date_effects(scores, date)
        scores = scores - self.effects[date]
        means = panel.means(scores)
        self.levels = np.nan_to_num(np.column_stack([means, _scores(panel.traits)]))
        self.group = group_similar(standardised(means), size)
        self.residuals, self.row_group = scores - means[panel.record], self.group[panel.record]
        follows = np.flatnonzero((np.diff(panel.record) == 0) & (np.diff(panel.day) == 1))
        pairs = self.residuals[follows] * self.residuals[follows + 1]
        power = np.nansum(np.where(np.isnan(pairs), 0, self.residuals[follows] ** 2), axis=0)
        # Centring each short series biases its memory downward, and the draws are centred in turn.
        memory = np.nansum(pairs, axis=0) / np.maximum(power, 1e-9)
        self.memory = np.clip(memory + (1 + 2 * np.abs(memory)) / max(panel.counts.mean(), 3), -0.9, 0.98)
        spread = np.sqrt(panel.means(self.residuals**2))
        self.unevenness = _scatter(np.log(np.where(spread > 0, spread, np.nan)))

    def effect(self, day: Ints) -> Floats:
        at = np.minimum(np.searchsorted(self.dates, day), len(self.dates) - 1)
        return self.effects[at] * (self.dates[at] == day)[:, None]

    def draw_levels(self, rng: np.random.Generator) -> Floats:
        """A level for each record, such that each group keeps its mean and, as far as its size allows, covariance."""
        drawn = np.empty_like(self.levels)
        for members in (np.flatnonzero(self.group == g) for g in range(self.group.max() + 1)):
            centred = self.levels[members] - self.levels[members].mean(axis=0)
            # A random rotation among the members leaves their mean and covariance, and nothing of any one of them.
            rank = min(centred.shape[1], len(members) - 1)
            basis = np.linalg.qr(
                np.column_stack([np.ones(len(members)), rng.normal(size=(len(members), rank))])
            )[0][:, 1:]
            _, sizes, axes = np.linalg.svd(centred, full_matrices=False)
            turned = (basis * rng.choice([-1, 1], rank) * sizes[:rank]) @ axes[:rank]
            # With more columns than people, that covariance would let some of a person's columns give the others.
            fresh = centred.shape[1] / (centred.shape[1] + 4 * len(members))
            noise = rng.normal(size=centred.shape)
            noise = (noise - noise.mean(axis=0)) * centred.std(axis=0)
            drawn[members] = (
                self.levels[members].mean(axis=0) + np.sqrt(1 - fresh) * turned + np.sqrt(fresh) * noise
            )
        return drawn

    def draw_days(self, blank: Panel, rng: np.random.Generator) -> Floats:
        shocks = rng.normal(size=(len(blank.day), self.residuals.shape[1]))
        for g in range(self.group.max() + 1):
            rows = self.group[blank.record] == g
            shocks[rows] = shocks[rows] @ _power(_covariance(self.residuals[self.row_group == g]), 0.5)
        position = blank.position
        order = np.argsort(position, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(position[order])) + 1)[1:]:
            keep = self.memory ** (blank.day[rows] - blank.day[rows - 1])[:, None]
            shocks[rows] = keep * shocks[rows - 1] + np.sqrt(1 - keep**2) * shocks[rows]
        centred = shocks - blank.means(shocks)[blank.record]
        centred *= np.exp(rng.normal(0, 1, (blank.records, 1)) * self.unevenness)[blank.record]
        wanted, drawn = np.diag(_covariance(self.residuals)), np.diag(_covariance(centred))
        return centred * np.sqrt(wanted / np.maximum(drawn, 1e-12))


def _scatter(values: Floats) -> Floats:
    """A standard deviation for each column that a few odd people do not inflate."""
    quartiles = [
        np.subtract(*np.quantile(kept, [0.75, 0.25])) if len(kept := own[~np.isnan(own)]) else 0
        for own in values.T
    ]
    return np.array(quartiles) / 1.35


def _draw_calendars(panel: Panel, size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows for each record, within the typical span of `size` people. Who gets which span is left to chance."""
    spans = np.column_stack([panel.day[panel.bounds[:-1]], panel.day[panel.bounds[1:] - 1]])
    step = max(int(np.gcd.reduce(panel.day - panel.day.min())), 1)
    group = group_similar(spans * 1.0, size)
    handed = rng.permutation(group)
    records, days = [], []
    for g in range(group.max() + 1):
        first, last = np.sort(spans[group == g], axis=0)[np.sum(group == g) // 2]
        span, own = np.arange(first, last + 1, step), np.flatnonzero(handed == g)
        chosen = rng.random((len(own), len(span))) < panel.counts[group == g].mean() / len(span)
        chosen[:, [0, -1]] = True
        who, when = np.nonzero(chosen)
        records.append(own[who])
        days.append(span[when])
    record, day = np.concatenate(records), np.concatenate(days)
    order = np.lexsort((day, record))
    return record[order], day[order]


def _draw_presence(panel: Panel, blank: Panel, rng: np.random.Generator) -> np.ndarray:
    """Which values each new row has: the pattern of a random row, among the patterns that several people show."""
    patterns, pattern = np.unique(~np.isnan(panel.values), axis=0, return_inverse=True)
    people = np.bincount(np.unique(pattern * panel.records + panel.record) // panel.records)
    drawn = rng.choice(pattern, len(blank.day))
    # A rare pattern is put together from two rows' instead, column by column.
    mixed = np.where(
        rng.random(patterns[drawn].shape) < 0.5, patterns[drawn], patterns[rng.choice(pattern, len(drawn))]
    )
    return np.where((people[drawn] >= FEWEST)[:, None], patterns[drawn], mixed)


class _Marginal:
    """A column's distribution, smoothed so that it holds no value that only a few people have."""

    def __init__(self, values: Floats, person: Ints, column: Column) -> None:
        present = ~np.isnan(values)
        values, person = values[present], person[present]
        self.discrete = column.discrete
        if len(np.unique(person)) < FEWEST:
            values = values[:0]
        elif column.discrete:
            holders = np.bincount(np.unique(np.column_stack([values, person]).astype(int), axis=0)[:, 0])
            values = values[holders[values.astype(int)] >= min(FEWEST, 3)]
        self.ordered = np.sort(values)
        parts = np.array_split(self.ordered, int(np.clip(len(values) // FEWEST, 1, 400)))
        self.knots = np.array([part.mean() for part in parts]) if len(values) else values
        self.places = (np.cumsum([len(part) for part in parts]) - [len(part) / 2 for part in parts]) / max(
            len(values), 1
        )

    def __call__(self, latent: Floats, present: np.ndarray) -> Floats:
        out = np.full(len(latent), np.nan)
        if len(self.ordered) and present.any():
            share = (np.argsort(np.argsort(latent[present])) + 0.5) / present.sum()
            picked = self.ordered[(share * len(self.ordered)).astype(int)]
            out[present] = picked if self.discrete else np.interp(share, self.places, self.knots)
        return out


def _with_correlations(
    latent: Floats, present: np.ndarray, marginals: list[_Marginal], original: Floats
) -> Floats:
    """Values for the ranks of `latent`, whose correlations are nudged until the values' own are the original's."""

    def correlations(values: Floats) -> Floats:
        covariance = _covariance(np.where(np.isnan(values), np.nan, standardised(values)))
        return np.clip(covariance, -1, 1)

    def mapped(latent: Floats) -> Floats:
        return np.column_stack(
            [m(own, kept) for m, own, kept in zip(marginals, latent.T, present.T, strict=True)]
        )

    wanted, latent = correlations(original), standardised(latent)
    best = values = mapped(latent)
    for _ in range(ROUNDS):
        now = correlations(latent)
        latent = latent @ _power(now, -0.5) @ _power(now + 0.8 * (wanted - correlations(values)), 0.5)
        values = mapped(latent)
        best = min(best, values, key=lambda tried: np.abs(correlations(tried) - wanted).sum())
    return best
