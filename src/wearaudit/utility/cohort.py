"""The original or a release, as the checks take it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.utility.frames import Frames
from wearaudit.utility.resampling import Resamples, Sample
from wearaudit.utility.series import Series, series_of

MOST_PAIRED = 80  # series: the work on pairs grows with the square of this
PAIRED_LEVELS = 3  # the commonest of a category
MOST_PERIODS = 8
TYPICAL_LEVEL_DAYS = 5  # a person's mean of fewer days says more about the days than the person


@dataclass(frozen=True)
class Block(Sample):
    """One of a cohort's frames, with its `values` as rows x `series`."""

    frame: pl.DataFrame
    series: tuple[Series, ...]
    values: Floats

    @cached_property
    def time(self) -> Ints:
        return self.frame["time"].to_numpy()

    @cached_property
    def numbers(self) -> Ints:
        """The places of the series that are no category."""
        return np.flatnonzero([series.level is None for series in self.series])

    @cached_property
    def present(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def counts(self) -> Floats:
        """How many values each person has: people x series."""
        return self.person_sums(self.present)

    @cached_property
    def means(self) -> Floats:
        return self.person_means(self.values)

    @cached_property
    def centred(self) -> Floats:
        """Each value less its person's mean."""
        return self.values - self.means[self.person]

    @cached_property
    def followed(self) -> Ints:
        """The rows whose next row is the same person's next period."""
        return np.flatnonzero((np.diff(self.person) == 0) & (np.diff(self.time) == 1))

    def some(self, places: Ints) -> list[Series]:
        return [self.series[place] for place in places]


@dataclass(frozen=True)
class ColumnPlan:
    """What is estimated, which the original settles for both sides.

    `paired` are the places of the daily series whose associations and effects are estimated. A person needs
    `fewest_days` to have a level. The `periods` of the study begin so many days after each person's first, and the
    last number ends them.
    """

    daily: tuple[Series, ...]
    hourly: tuple[Series, ...]
    attributes: tuple[Series, ...]
    paired: Ints
    fewest_days: int
    periods: Ints


class Cohort:
    """`days`, `hours` and `people` (a row for each, with their attributes), with `draws` resamples of the people."""

    def __init__(self, frames: Frames, plan: ColumnPlan, draws: int, seed: int) -> None:
        self.frames, self.plan = frames, plan
        resamples = Resamples(len(frames.ids), draws, seed)

        def block(frame: pl.DataFrame, series: tuple[Series, ...]) -> Block:
            values = np.empty((frame.height, len(series)))
            for place, one in enumerate(series):
                values[:, place] = one.values(frame)
            return Block(frame["person"].to_numpy(), resamples, frame, series, values)

        self.days = block(frames.days, plan.daily)
        self.hours = block(frames.hours, plan.hourly)
        self.people = block(frames.attributes, plan.attributes)
        self.paired = self.days.some(plan.paired)

    @cached_property
    def within(self) -> Floats:
        """The paired series, each less its person's mean."""
        return self.days.centred[:, self.plan.paired]

    @cached_property
    def levels(self) -> Floats:
        """Each person's mean of each daily series, where they have enough days: people x series."""
        return np.where(self.days.counts >= self.plan.fewest_days, self.days.means, np.nan)

    @cached_property
    def study_day(self) -> Ints:
        """For each row of `days`, the days since the person's first."""
        return self.days.time - self.days.time[np.searchsorted(self.days.person, self.days.person)]

    @cached_property
    def spans(self) -> Ints:
        """The days from each person's first to their last, both included."""
        spans = np.zeros(len(self.frames.ids), int)
        np.maximum.at(spans, self.days.person, self.study_day + 1)
        return spans

    @cached_property
    def period(self) -> Ints:
        """For each row of `days`, its period of the study, or -1 after the last."""
        period = np.searchsorted(self.plan.periods, self.study_day, side="right") - 1
        return np.where(period < len(self.plan.periods) - 1, period, -1)

    @property
    def period_names(self) -> list[str]:
        starts, stops = self.plan.periods[:-1] + 1, self.plan.periods[1:]
        return [f"day {a}" if a == b else f"days {a} to {b}" for a, b in zip(starts, stops, strict=True)]


def plan_for(frames: Frames, first: Collection[str]) -> ColumnPlan:
    """If there are too many series to pair, those of the columns in `first` go first, and then the best filled."""
    daily = series_of(frames.days)
    varied = [
        place
        for place, series in enumerate(daily)
        if series.high > series.low and series.rank < PAIRED_LEVELS and not series.redundant
    ]
    varied.sort(
        key=lambda place: (daily[place].column not in first, -frames.days[daily[place].column].count())
    )
    time = pl.col("time")
    people = frames.days.group_by("person").agg(rows=pl.len(), span=time.max() - time.min() + 1)
    typical_rows = int(people["rows"].quantile(0.5) or 1)
    return ColumnPlan(
        daily=daily,
        hourly=series_of(frames.hours),
        attributes=series_of(frames.attributes),
        paired=np.array(sorted(varied[:MOST_PAIRED]), int),
        fewest_days=int(np.clip(typical_rows // 2, 1, TYPICAL_LEVEL_DAYS)),
        periods=_periods(int(people["span"].quantile(0.9) or 1)),
    )


def _periods(span: int) -> Ints:
    """In whole weeks where there are at least two, so that weekdays do not pass for a trend."""
    unit = 7 if span >= 14 else 1
    length = unit * int(np.ceil(span / MOST_PERIODS / unit))
    return np.arange(0, span + 1, length)
