"""What a protection of daily data costs: how far the analyses that people run on such data move."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Panel
from wearaudit.data.utility import Analysis

MAX_LEVELS = 5  # of a category, each analysed as a 0/1 column
_QUANTILES = np.linspace(0.005, 0.995, 100)


@dataclass(frozen=True)
class _View:
    """A panel as an analyst sees it: numbers in units of the original's standard deviation, around its mean."""

    panel: Panel
    values: Floats
    means: Floats  # by record


class Yardstick:
    """Measures releases against the `original`. A column's weight is 1 unless `weights` says otherwise."""

    def __init__(self, original: Panel, weights: Mapping[str, float] | None = None) -> None:
        self.series: list[tuple[str, float | None]] = []
        for column, own in zip(original.columns, original.values.T, strict=True):
            present = own[~np.isnan(own)]
            if len(present) > 1 and np.ptp(present) > 0:
                levels = np.argsort(-np.bincount(present.astype(int))) if column.levels else np.empty(0)
                self.series += [(column.name, float(level)) for level in levels[:MAX_LEVELS]] or [
                    (column.name, None)
                ]
        self.weights = np.array([(weights or {}).get(name, 1.0) for name, _ in self.series])
        raw = self._raw(original)
        self.centre, self.scale = _mean(raw), np.maximum(np.sqrt(_mean((raw - _mean(raw)) ** 2)), 1e-12)
        self.original = self._view(original)

    def __call__(self, release: Panel) -> tuple[Analysis, ...]:
        before, after = self.original, self._view(release)
        kept = min(len(release.day) / len(before.panel.day), 1.0)
        size = Analysis("sample size", 1 - kept, kept >= 0.8, f"{kept:.0%} as many rows")
        return (*(self._compare(before, after) if self.series else ()), size)

    def _raw(self, panel: Panel) -> Floats:
        raw = np.full((len(panel.day), len(self.series)), np.nan)
        for own, (name, level) in zip(raw.T, self.series, strict=True):
            if name in panel.names:
                values = panel.values[:, panel.names.index(name)]
                own[:] = values if level is None else np.where(np.isnan(values), np.nan, values == level)
        return raw

    def _view(self, panel: Panel) -> _View:
        values = (self._raw(panel) - self.centre) / self.scale
        return _View(panel, values, panel.means(values))

    def _judge(
        self, name: str, losses: Floats, limit: float, detail: str, weights: Floats | None = None
    ) -> Analysis:
        """Sound if nine in ten of the losses, by weight, are within `limit`. What cannot be worked out is lost."""
        weights = self.weights if weights is None else weights
        losses = np.minimum(np.nan_to_num(losses, nan=1.0), 1)
        sound = np.average(losses <= limit, weights=weights) >= 0.9
        return Analysis(name, float(np.average(losses, weights=weights)), bool(sound), detail)

    def _compare(self, before: _View, after: _View) -> Iterator[Analysis]:
        shift = np.abs(_mean(after.values))
        relative = shift * self.scale / np.maximum(np.abs(self.centre), self.scale)
        yield self._judge("cohort means", shift, 0.05, f"means move by up to {_most(relative):.1%}")

        trends = np.mean([_trend_loss(before, after, period) for period in (_week, _weekday)], axis=0)
        yield self._judge(
            "trends", trends, 0.5, f"{np.mean(trends):.0%} of the pattern by week and weekday is lost"
        )

        spread = np.abs(np.sqrt(_mean((after.values - _mean(after.values)) ** 2)) - 1)
        shape = np.fmax(_distance(before.values, after.values), spread / 2)
        yield self._judge(
            "distributions", shape, 0.1, f"standard deviations move by up to {_most(spread):.0%}"
        )

        first, second = np.triu_indices(len(self.series), 1)
        moved = np.abs(_correlations(after.values) - (wanted := _correlations(before.values)))[first, second]
        if (defined := ~np.isnan(wanted[first, second])).any():
            weights = (self.weights[first] * self.weights[second])[defined]
            yield self._judge(
                "correlations", moved[defined], 0.1, f"they move by up to {_most(moved):.2f}", weights
            )

        between = np.maximum(np.sqrt(_mean((before.means - _mean(before.means)) ** 2)), 0.1)
        people = _distance(before.means, after.means) / between
        detail = f"people's means move by {_most(people):.2f} of their spread at most"
        yield self._judge("differences between people", people, 0.3, detail)

        (swing, memory), (new_swing, new_memory) = _dynamics(before), _dynamics(after)
        drift = np.abs(np.nan_to_num(new_memory) - np.nan_to_num(memory))
        dynamics = np.maximum(drift, np.abs(new_swing - swing) / np.maximum(swing, 0.2))
        detail = f"correlation from one day to the next moves by up to {_most(drift):.2f}"
        yield self._judge("day-to-day dynamics", dynamics, 0.15, detail)
        yield from self._groups(before, after)

    def _groups(self, before: _View, after: _View) -> Iterator[Analysis]:
        """Compare the people on either side of each attribute or, without any, of the first column's median."""
        contrasts = list(_contrasts(before, after))
        old, new = (
            np.array([_effect(view.means, pair[n]) for pair in contrasts])
            for n, view in enumerate((before, after))
        )
        if not contrasts or not (defined := ~np.isnan(old[:, 0])).any():
            return
        size, t = old[:, 0][defined], old[:, 1][defined]
        new_size, new_t = new[:, 0][defined], new[:, 1][defined]
        # A result that was near the line may cross it without the conclusion having changed much.
        same = ((np.sign(t) * (np.abs(t) > 2)) == (np.sign(new_t) * (np.abs(new_t) > 2))) | (
            np.abs(t - new_t) < 1
        )
        weights = np.broadcast_to(self.weights, defined.shape)[defined]
        agreeing = np.average(same & ~np.isnan(new_t), weights=weights)
        losses = np.minimum(np.nan_to_num(np.abs(new_size - size) / np.maximum(np.abs(size), 1), nan=1.0), 1)
        detail = f"{agreeing:.0%} of {len(t)} comparisons reach the same conclusion"
        yield Analysis(
            "comparing groups", float(np.average(losses, weights=weights)), bool(agreeing >= 0.9), detail
        )


def mean_loss(analyses: tuple[Analysis, ...]) -> float:
    return float(np.mean([analysis.loss for analysis in analyses]))


def _mean(values: Floats) -> Floats:
    counts = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan)


def _most(values: Floats) -> float:
    return float(np.nan_to_num(np.fmax.reduce(values), nan=1.0))


def _distance(first: Floats, second: Floats) -> Floats:
    """The earth mover's distance between each pair of columns."""

    def quantiles(values: Floats) -> Floats:
        kept = (own[~np.isnan(own)] for own in values.T)
        return np.array([np.quantile(own, _QUANTILES) if len(own) else _QUANTILES * np.nan for own in kept])

    return np.abs(quantiles(first) - quantiles(second)).mean(axis=1)


def _correlations(values: Floats) -> Floats:
    """Pearson's, each from the rows that have both columns; NaN from under 10 rows, 0 with a constant."""
    present, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    pairs = present.T @ present
    pairs[pairs < 10] = np.nan
    mean = filled.T @ present / pairs
    variance = np.maximum((filled**2).T @ present / pairs - mean**2, 1e-9)
    return (filled.T @ filled / pairs - mean * mean.T) / np.sqrt(variance * variance.T)


def _week(day: Ints) -> Ints:
    return (day + 3) // 7


def _weekday(day: Ints) -> Ints:
    return (day + 3) % 7


def _trend_loss(before: _View, after: _View, period: Callable[[Ints], Ints]) -> Floats:
    """How much of the cohort's movement over the periods the release gets wrong. No dates is no movement."""
    periods, index, rows = np.unique(period(before.panel.day), return_inverse=True, return_counts=True)
    at = np.minimum(np.searchsorted(periods, theirs := period(after.panel.day)), len(periods) - 1)
    inside = (periods[at] == theirs) & (after.panel.dated == before.panel.dated)

    def course(values: Floats, index: Ints) -> Floats:
        sums = np.array(
            [np.bincount(index, np.nan_to_num(own), len(periods)) for own in (values - _mean(values)).T]
        )
        counts = np.array([np.bincount(index, ~np.isnan(own), len(periods)) for own in values.T])
        return sums / np.maximum(counts, 1)

    old, new = course(before.values, index), course(after.values[inside], at[inside])
    error, size = (np.sqrt(x**2 @ rows / rows.sum()) for x in (new - old, old))
    return np.where(np.isnan(_mean(after.values)), 1, np.minimum(error / (size + 0.05), 1))


def _dynamics(view: _View) -> tuple[Floats, Floats]:
    """The spread within people, and the correlation from one day to the next."""
    panel = view.panel
    centred = view.values - view.means[panel.record]
    follows = np.flatnonzero((np.diff(panel.record) == 0) & (np.diff(panel.day) == 1))
    today, tomorrow = centred[follows], centred[follows + 1]
    # Over the paired days alone: in a column with many gaps, they can vary far more than the rest.
    power = _mean((today**2 + tomorrow**2) / 2)
    return np.sqrt(_mean(centred**2)), _mean(today * tomorrow) / np.maximum(power, 1e-9)


def _contrasts(before: _View, after: _View) -> Iterator[tuple[Floats, Floats]]:
    """For each comparison, which side each record is on (0, 1 or NaN), before and after."""
    old, new = before.panel, after.panel
    if not old.attributes:
        yield tuple(_above_median(view.means[:, 0]) for view in (before, after))  # type: ignore[misc]
    names = [column.name for column in new.attributes]
    for column, own in zip(old.attributes, old.traits.T, strict=True):
        released = (
            new.traits[:, names.index(column.name)] if column.name in names else np.full(new.records, np.nan)
        )
        yield _above_median(own), _above_median(released)


def _above_median(values: Floats) -> Floats:
    """The cut between two values that comes nearest to halving the people."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return values * np.nan
    cut = distinct[np.abs(np.cumsum(counts)[:-1] - counts.sum() / 2).argmin()]
    return np.where(np.isnan(values), np.nan, values > cut)


def _effect(means: Floats, side: Floats) -> Floats:
    """Cohen's d and Student's t of each column between the sides: 2 x columns; NaN with under 3 on a side."""
    groups = means[side == 1], means[side == 0]
    sizes = [(~np.isnan(group)).sum(axis=0) for group in groups]
    squares = sum(np.nansum((group - _mean(group)) ** 2, axis=0) for group in groups)
    spread = np.maximum(np.sqrt(squares / np.maximum(sizes[0] + sizes[1] - 2, 1)), 0.02)
    size = np.where(np.minimum(*sizes) >= 3, (_mean(groups[0]) - _mean(groups[1])) / spread, np.nan)
    return np.array([size, size * np.sqrt(sizes[0] * sizes[1] / np.maximum(sizes[0] + sizes[1], 1))])
