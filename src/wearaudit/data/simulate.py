"""Simulated studies, with a dial from identical people to distinct ones.

The numbers in the formulas are the simulation's definition. They are meant to look like a public Fitbit study,
and are no estimates to be quoted.
"""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, HOUR, SIMULATED, Study, Table

MEASURES = (
    "steps",
    "calories",
    "distance",
    "active_minutes",
    "floors",
    "resting_heart_rate",
    "hrv",
    "sleep_minutes",
)
FIRST_MONDAY = datetime(2024, 1, 1)
MOST_DISTINCT = 3
_DRIFT_KEPT = 0.97  # from one day to the next, so that a drift is forgotten in about a month
_START_SPREAD = 10  # days
# The hour, width in hours and height of the morning's, the day's and the evening's steps.
_PEAKS = ((8, 1.0, 1.0), (13, 3.5, 0.6), (18, 1.3, 1.0))


def simulate(
    people: int = 40,
    days: int = 60,
    *,
    distinct: float = 1.0,
    columns: Sequence[str] = ("steps", "calories"),
    hourly: bool = False,
    seed: int = 0,
) -> Study:
    """Simulate a study of daily tracker data.

    Args:
        people: How many take part.
        days: How many each of them records.
        distinct: From 0 to 3. It scales all that differs between people: their bodies, habits, slow drifts and
            start dates. At 0 every day is an independent draw from one distribution, so no attack on other days
            can beat chance. At 1 people differ about as they do in public Fitbit studies.
        columns: Any of steps, calories, distance, active_minutes, floors, resting_heart_rate, hrv and
            sleep_minutes.
        hourly: Add a table of the steps in each hour.
        seed: The same arguments and seed give the same study.

    Returns:
        A study in which every id begins with "simulated-", which labels every report on it.

    Examples:
        >>> simulate(12, 30)
        <simulated study of 12 people: steps, calories>
    """
    if people < 1 or days < 1 or not 0 <= distinct <= MOST_DISTINCT:
        raise InputError("A simulation needs at least 1 person and 1 day, and `distinct` from 0 to 3.")
    if not columns or set(columns) - set(MEASURES):
        raise InputError(f"Simulated columns must be among {', '.join(MEASURES)}; got {list(columns)}.")
    draw = _Variation(people, days, distinct, np.random.default_rng(seed))
    first_day = np.round(np.abs(draw.trait(_START_SPREAD))).astype(int)
    day = first_day + np.arange(days)
    measures = _daily_measures(draw, day, set(columns))

    ids = pl.Series(simulated_ids(people))
    start = np.datetime64(FIRST_MONDAY, "us") + day.astype("timedelta64[D]")

    def table(time: NDArray[np.datetime64], values: dict[str, Floats], step: int) -> Table:
        keys = {"person": ids.gather(np.arange(people).repeat(time.size // people)), "time": time.ravel()}
        frame = pl.DataFrame(
            keys | {name: column.ravel() for name, column in values.items()}, nan_to_null=True
        )
        return Table(frame, step)

    tables = [table(start, {name: measures[name] for name in columns}, DAY)]
    if hourly:
        hours = start[..., None] + np.arange(24).astype("timedelta64[h]")
        tables.append(table(hours, {"steps": _hourly_steps(draw, measures["steps"])}, HOUR))
    return Study(tuple(tables))


def simulated_ids(people: int) -> list[str]:
    """Numbered from 1, with leading zeros so that they sort."""
    digits = len(str(people))
    return [f"{SIMULATED}{number:0{digits}}" for number in range(1, people + 1)]


class _Variation:
    """The sources of variation, as arrays that broadcast to people x days."""

    def __init__(self, people: int, days: int, distinct: float, rng: np.random.Generator) -> None:
        self.shape = (people, days)
        self.distinct = distinct
        self.rng = rng

    def trait(self, spread: float) -> Floats:
        """One value for each person."""
        return self.rng.normal(0, spread * self.distinct, (self.shape[0], 1))

    def noise(self, spread: float) -> Floats:
        """A new value for each day."""
        return self.rng.normal(0, spread, self.shape)

    def drift(self, spread: float) -> Floats:
        """A slow wander within each person."""
        wander = self.noise(spread * self.distinct)
        for day in range(1, self.shape[1]):
            wander[:, day] = _DRIFT_KEPT * wander[:, day - 1] + np.sqrt(1 - _DRIFT_KEPT**2) * wander[:, day]
        return wander

    def chance(self, probability: Floats | float) -> Bools:
        return self.rng.random(self.shape) < probability


def _daily_measures(draw: _Variation, day: Ints, wanted: set[str]) -> dict[str, Floats]:
    weekend = day % 7 >= 5
    worn = ~draw.chance(0.04 * np.exp(draw.trait(0.8)))

    def if_worn(values: Floats) -> Floats:
        return np.where(worn, values, 0)

    # Steps are the square of a normal number, which skews them as real counts are skewed.
    habit = draw.trait(0.17) + draw.drift(0.09)
    weekend_change = np.where(weekend, draw.trait(0.1) - 0.04, 0)
    usual_root = 88 * np.exp(habit + weekend_change)
    root = usual_root + draw.noise(19) * np.exp(draw.trait(0.2))
    steps = if_worn(np.maximum(root, 8) ** 2)

    size = draw.trait(0.15)
    works_out = worn & draw.chance(0.15 * np.exp(draw.trait(0.6)))
    workout = np.where(works_out, draw.rng.gamma(3, 12, draw.shape), 0)  # minutes
    walking = 5.2e-5 * np.exp(draw.trait(0.13) + draw.drift(0.06) + draw.noise(0.17)) * steps
    other_activity = if_worn(0.07 + draw.noise(0.035))
    # As on real trackers, a day without wear shows no steps and exactly the resting burn.
    resting_burn = 1650 * np.exp(size)
    calories = resting_burn * (1 + walking + 0.004 * workout + other_activity)
    measures = {"steps": np.round(steps), "calories": np.round(calories)}
    if wanted <= set(measures):
        return measures

    def at_night(values: Floats) -> Floats:
        return np.where(worn & slept_with, values, np.nan)

    slept_with = ~draw.chance(0.12 * np.exp(draw.trait(0.8)))
    strain = draw.trait(1) + draw.drift(0.3) + draw.noise(0.25)
    stride = 0.72 * np.exp(0.25 * size + draw.trait(0.04) + draw.noise(0.012) + 0.001 * workout)
    active_minutes = steps / 38 * np.exp(draw.trait(0.15) + draw.noise(0.18)) + workout
    floors = steps / 900 * np.exp(draw.trait(0.5) + draw.noise(0.6))
    resting_heart_rate = np.maximum(64 + 7 * strain, 35)
    hrv = 40 * np.exp(draw.trait(0.3) - 0.2 * strain + draw.noise(0.18))
    sleep_minutes = np.abs(410 + draw.trait(35) + np.where(weekend, 30, 0) + draw.noise(65))
    return measures | {
        "distance": np.round(steps * stride / 1000, 2),
        "active_minutes": np.round(active_minutes),
        "floors": np.round(floors),
        "resting_heart_rate": at_night(np.round(resting_heart_rate)),
        "hrv": at_night(np.round(hrv, 1)),
        "sleep_minutes": at_night(np.round(sleep_minutes)),
    }


def _hourly_steps(draw: _Variation, steps: Floats) -> Floats:
    """Share each day's steps among its hours, with a peak each morning and evening."""
    hour = np.arange(24)
    shares = np.zeros((*draw.shape, 24))
    for centre, width, height in _PEAKS:
        peak = centre + draw.trait(1.2) + draw.noise(0.7)
        widths_from_peak = (hour - peak[..., None]) / width
        shares += height * np.exp(draw.trait(0.4)[..., None] - widths_from_peak**2 / 2)
    shares *= draw.rng.gamma(2, 1, shares.shape)
    shares /= shares.sum(axis=2, keepdims=True)
    return draw.rng.multinomial(steps.astype(int), shares).astype(float)
