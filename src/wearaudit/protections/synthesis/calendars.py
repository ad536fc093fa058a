"""The days on which each synthetic person has a row: a first day, a number of rows, and the gaps between them."""

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.protections.rare import common_range, holders
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.gaps import Gaps
from wearaudit.protections.synthesis.timeline import Timeline
from wearaudit.rules.dates import weekday

EPOCH = np.datetime64(0, "D")


def usual_step(record: Ints, day: Ints) -> int:
    """The commonest number of days from one of a record's rows to the next."""
    gaps, counts = np.unique(np.diff(day)[np.diff(record) == 0], return_counts=True)
    return int(gaps[np.argmax(counts)]) if len(gaps) else 1


class Calendars:
    """`traits` (people x 2) are the study's first days and numbers of rows, to be drawn with the other traits."""

    def __init__(self, series: Timeline, dial: Dial, *, dated: bool) -> None:
        self.series, self.fewest, self.dated = series, dial.fewest, dated
        self.starts = series.day[series.starts]
        self.traits = np.column_stack([self.starts, series.counts]).astype(float)
        # Days are counted over the weekdays that the study uses, so that a study of school days has no Sundays.
        used = holders(weekday(series.day).astype(float), series.record, 7) >= dial.fewest
        self.week = np.busdaycalendar(used.tolist() if dated and used.any() else [True] * 7)
        later = np.diff(series.record) == 0
        self.gaps = Gaps(
            np.maximum(np.diff(self._numbered(series.day))[later], 1), series.record[1:][later], dial
        )

    def draw(self, traits: Floats, rng: np.random.Generator) -> Timeline:
        # Among very few people no first day or length is safe to draw, and everyone gets the mean.
        starts, counts = np.where(np.isnan(traits), self.traits.mean(axis=0), traits).round().astype(int).T
        record = np.repeat(np.arange(len(counts)), counts)
        bounds = np.cumsum([0, *counts])
        gaps = np.zeros(len(record), int)
        later = np.diff(record, prepend=-1) == 0
        gaps[later] = self.gaps.draw(record[later], rng)
        elapsed = np.cumsum(gaps)
        elapsed -= elapsed[bounds[:-1]][record]
        first, last = self._limits()
        begins = self._numbered(self._on_usual_weekdays(starts, rng))
        begins = np.maximum(np.minimum(begins, last - elapsed[bounds[1:] - 1]), first)
        numbers = begins[record] + elapsed
        kept = ~later | (numbers <= last)
        day = np.busday_offset(EPOCH, numbers[kept], "forward", busdaycal=self.week).astype(int)
        return Timeline(record[kept], day, self.series.step)

    def _numbered(self, day: Ints) -> Ints:
        return np.busday_count(EPOCH, day.astype("datetime64[D]"), busdaycal=self.week)

    def _limits(self) -> tuple[int, int]:
        """The first and last day that enough people reach, by number. Where none do, those of a typical record."""
        numbers = self._numbered(self.series.day)
        first, last = common_range(numbers.astype(float), self.series.record, self.fewest)
        begins, ends = numbers[self.series.starts], numbers[self.series.starts + self.series.counts - 1]
        return int(first), int(max(last, first + np.mean(ends - begins)))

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
