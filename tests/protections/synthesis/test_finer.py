from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wearaudit.data.panel import Column, FinerTable
from wearaudit.protections.redraw import Redraw
from wearaudit.protections.synthesis.totals import scaled
from wearaudit.rules.grids import Domain


def hours(panel):
    table = panel.finer[0]
    frame = pd.DataFrame(table.values, columns=[column.name for column in table.columns])
    return frame.assign(row=table.row, hour=table.second // 3600, person=panel.record[table.row])


@pytest.fixture(scope="module")
def pair(kit):
    """Forty people, of whom the older are active earlier in the day; and their release."""
    rng = np.random.default_rng(0)
    days = kit.days(40, 14)
    age = rng.integers(20, 70, 40)
    peak = (14 - (age - 45) / 10 + rng.normal(0, 0.7, 40))[days["person"], None]
    awake = np.exp(-(((np.arange(24) - peak) / 4.5) ** 2))
    steps = np.where(rng.random(awake.shape) < 1.5 * awake, rng.gamma(2, 400 * awake), 0).round()
    pulse = (rng.normal(62, 4, 40)[days["person"], None] + steps / 80 + rng.normal(0, 3, steps.shape)).round()
    days = days.assign(steps=steps.sum(axis=1), pulse=pulse.mean(axis=1), age=age[days["person"]])
    row, hour = np.indices(steps.shape).reshape(2, -1)
    table = FinerTable(
        3600,
        row,
        hour * 3600,
        np.column_stack([steps.ravel(), pulse.ravel()]),
        (Column("steps"), Column("pulse")),
    )
    panel = kit.panel(days, ["age"], finer=(table,))
    return panel, Redraw().apply(replace(panel), rng)


def test_daily_values_are_the_sums_and_means_of_the_hours(pair):
    release = pair[1]
    by_day = hours(release).groupby("row")
    assert (by_day["steps"].sum() == release.values[:, 0]).all()
    assert by_day["pulse"].mean().to_numpy() == pytest.approx(release.values[:, 1], abs=1 / 24)


def test_the_cohort_and_each_person_keep_a_rhythm(pair):
    def rhythm(panel):
        frame = hours(panel)
        middle = (frame["steps"] * frame["hour"]).groupby(frame["person"]).sum() / frame.groupby("person")[
            "steps"
        ].sum()
        figures = (
            middle.std(),
            np.corrcoef(middle, panel.traits[:, 0])[0, 1],
            frame["steps"].corr(frame["pulse"]),
        )
        return frame.groupby("hour")["steps"].mean().to_numpy(), figures

    (old_profile, old), (new_profile, new) = map(rhythm, pair)
    assert new_profile == pytest.approx(old_profile, abs=0.15 * old_profile.max())
    assert new == pytest.approx(old, rel=0.3)


def test_what_one_hour_cannot_hold_goes_to_the_others():
    period = np.repeat([0, 1], 3)
    values = scaled(
        np.array([90.0, 5, 0, 0, 0, 0]), np.zeros(6), period, np.array([150, 30.0]), Domain(0, 100, 5)
    )
    assert values.tolist() == [100, 50, 0, 10, 10, 10]
