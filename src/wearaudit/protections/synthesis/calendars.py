"""The days on which each synthetic person has a row: a first day, a number of rows, and the gaps between them."""

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.panel import Column
from wearaudit.protections.rare import common_range, holders
from wearaudit.protections.synthesis.domains import releasable
from wearaudit.protections.synthesis.marginals import Marginal
from wearaudit.protections.synthesis.series import Series
from wearaudit.rules.dates import weekday

EPOCH = np.datetime64(0, "D")


def usual_step(record: Ints, day: Ints) -> int:
    """The commonest number of days from one of a record's rows to the next."""
    gaps, counts = np.unique(np.diff(day)[np.diff(record) == 0], return_counts=True)
    return int(gaps[np.argmax(counts)]) if len(gaps) else 1


class Calendars:
    """`traits` (people x 2) are the study's first days and numbers of rows, to be drawn with the other traits."""

    def __init__(self, series: Series, fewest: int, *, dated: bool) -> None:
        self.series, self.fewest, self.dated = series, fewest, dated
        self.starts = series.day[series.starts]
        self.traits = np.column_stack([self.starts, series.counts]).astype(float)
        # Days are counted over the weekdays that the study uses, so that a study of school days has no Sundays.
        used = holders(weekday(series.day).astype(float), series.record, 7) >= fewest
        self.week = np.busdaycalendar(used if dated and used.any() else np.ones(7, bool))

    def draw(self, traits: Floats, rng: np.random.Generator) -> Series:
        # Among very few people no first day or length is safe to draw, and everyone gets the mean.
        starts, counts = np.where(np.isnan(traits), self.traits.mean(axis=0), traits).round().astype(int).T
        record = np.repeat(np.arange(len(counts)), counts)
        bounds = np.cumsum([0, *counts])
        gaps = np.zeros(len(record), int)
        later = np.diff(record, prepend=-1) == 0
        gaps[later] = self._gaps(record[later], rng)
        elapsed = np.cumsum(gaps)
        elapsed -= elapsed[bounds[:-1]][record]
        first, last = self._limits()
        begins = self._numbered(self._on_usual_weekdays(starts, rng))
        begins = np.maximum(np.minimum(begins, last - elapsed[bounds[1:] - 1]), first)
        numbers = begins[record] + elapsed
        kept = ~later | (numbers <= last)
        day = np.busday_offset(EPOCH, numbers[kept], "forward", busdaycal=self.week).astype(int)
        return Series(record[kept], day, self.series.step)

    def _numbered(self, day: Ints) -> Ints:
        return np.busday_count(EPOCH, day.astype("datetime64[D]"), busdaycal=self.week)

    def _limits(self) -> tuple[int, int]:
        """The first and last day that enough people reach, by number. Where none do, those of a typical record."""
        numbers = self._numbered(self.series.day)
        first, last = common_range(numbers.astype(float), self.series.record, self.fewest)
        begins, ends = numbers[self.series.starts], numbers[self.series.starts + self.series.counts - 1]
        return int(first), int(max(last, first + np.mean(ends - begins)))

    def _gaps(self, record: Ints, rng: np.random.Generator) -> Ints:
        """The step to each row but a record's first. Some people leave more gaps than others."""
        later = np.diff(self.series.record) == 0
        gaps = np.maximum(np.diff(self._numbered(self.series.day))[later], 1).astype(float)
        person = self.series.record[1:][later]
        limits = releasable(gaps, person, Column(""), self.fewest, smooth=True)
        if limits is None or not len(record):
            return np.full(len(record), round(gaps.mean()) if len(gaps) else 1)
        # A gap that is too long to release counts as several of the longest, so that as many days are missed.
        pieces = (
            np.rint(gaps / limits.domain.high).clip(1).astype(int)
            if limits.domain.high > 2 * np.median(gaps)
            else 1
        )
        capped = gaps.clip(limits.domain.low, limits.domain.high)
        marginal = Marginal(np.repeat(capped, pieces), np.repeat(person, pieces), limits, self.fewest)
        sizes = np.log(capped) - np.log(capped).mean()
        alike = (sizes[1:] * sizes[:-1])[np.diff(person) == 0].sum() / max(np.square(sizes).sum(), 1e-9)
        share = np.clip(alike, 0, 0.95)
        latent = np.sqrt(share) * rng.normal(size=record[-1] + 1)[record] + np.sqrt(1 - share) * rng.normal(
            size=len(record)
        )
        drawn = np.empty(len(record), int)
        drawn[np.argsort(latent)] = marginal.pool(len(record), 0, rng)
        return drawn

    def _on_usual_weekdays(self, starts: Ints, rng: np.random.Generator) -> Ints:
        """Move first days by up to three days, since in a short study they decide how much weekend it has."""
        days, counts = np.unique(self.starts, return_counts=True)
        shared = days[counts >= self.fewest]
        weekdays = weekday(self.starts[~np.isin(self.starts, shared)])
        weekdays = np.sort(weekdays[np.bincount(weekdays, minlength=7)[weekdays] >= self.fewest])
        moved = rng.permutation(np.flatnonzero(~np.isin(starts, shared)))
        if not self.dated or 2 * len(weekdays) <= len(moved):
            return starts
        starts = starts.copy()
        wanted = weekdays[np.linspace(0, len(weekdays) - 1, len(moved)).astype(int)]
        starts[moved] += (wanted - weekday(starts[moved]) + 3) % 7 - 3
        return starts
