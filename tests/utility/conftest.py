from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from wearaudit.data.study import DAY, Study, Table
from wearaudit.samples.attributes import separate
from wearaudit.utility import Baseline

PEOPLE, DAYS = 80, 56


def _trial(seed):
    """A two-arm trial with one known effect of each kind that the checks are for."""
    rng = np.random.default_rng(seed)

    def trait(spread):
        return rng.normal(0, spread, (PEOPLE, 1))

    def noise(spread):
        return rng.normal(0, spread, (PEOPLE, DAYS))

    person, day = np.indices((PEOPLE, DAYS))
    date = day + 7 * rng.integers(0, 20, (PEOPLE, 1))
    treated, male, later = person % 2, person // 2 % 2, day >= DAYS // 2
    fitness, swing = trait(1), noise(1)
    steps = 9_000 + 1_200 * fitness + 1_500 * swing - 1_200 * (date % 7 >= 5) + 2_500 * treated * later
    pulse = 64 - 4 * fitness + trait(2) + 0.6 * swing + 0.8 * np.roll(swing, 1, axis=1) + noise(1)
    sleep = np.round(420 + trait(20) + noise(30) * np.exp(trait(0.6)))
    active = np.where(rng.random((PEOPLE, DAYS)) < 0.4, 0, 5 * np.ceil(rng.exponential(6, (PEOPLE, DAYS))))
    light = np.round(250 + trait(30) + noise(40))
    gap = rng.integers(5, 20, (PEOPLE, 1))
    worn_at_night = (day < gap) | (day >= gap + 9)
    columns = {
        "steps": np.round(steps),
        "pulse": pulse.round(1),
        "calories": np.round(2_000 + 600 * male + trait(150) + noise(150)),
        "sleep": np.where(worn_at_night, sleep, np.nan),
        "bed": np.where(worn_at_night, sleep + rng.integers(0, 40, (PEOPLE, DAYS)), np.nan),
        "active": active,
        "light": light,
        "sitting": 1_440 - active - light,
        "daylight": (30 + 0.3 * date + noise(8)).round(1),
        "diary": (50 - 0.2 * day + trait(5) + noise(5)).round(1),
        "unrelated": noise(1).round(3),
        "oxygen": np.where(person % 5 < 2, 96 + noise(1).round(1), np.nan),
        "app_minutes": np.where(rng.random((PEOPLE, DAYS)) < 0.9 - day / 80, 20 + noise(3).round(1), np.nan),
        "mood": rng.choice(["calm", "tense", "tired"], (PEOPLE, DAYS), p=[0.6, 0.3, 0.1]),
        "q7": np.where(later, "during", "run-in"),
        "q1": np.where(treated, "coached", "usual"),
        "gender": np.where(male, "male", "female"),
        "age": np.broadcast_to(np.round(45 + trait(10)), (PEOPLE, DAYS)),
    }
    frame = pl.DataFrame({name: values.ravel() for name, values in columns.items()}, nan_to_null=True)
    return frame.select(
        pl.Series("person", [f"p{number:02}" for number in person.ravel()]),
        pl.Series("time", [datetime(2024, 1, 1) + timedelta(int(days)) for days in date.ravel()]),
        pl.all(),
    )


@pytest.fixture(scope="session")
def study_of():
    return lambda frame: separate(Study((Table(frame.sort("person", "time"), DAY),)))


@pytest.fixture(scope="session")
def trial():
    return _trial(0)


@pytest.fixture(scope="session")
def baseline(trial, study_of):
    return Baseline(study_of(trial))


@pytest.fixture(scope="session")
def resampled():
    """A frame's people drawn with replacement, under new ids."""

    def resample(frame, seed, times=1):
        ids = frame["person"].unique().sort()
        drawn = np.random.default_rng(seed).choice(ids, len(ids) * times)
        names = pl.DataFrame({"person": drawn, "new": [f"r{number:04}" for number in range(len(drawn))]})
        return frame.join(names, on="person").with_columns(person="new").drop("new").sort("person", "time")

    return resample
