from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit import InputError
from wearaudit.protections.correlated_noise import CorrelatedNoise
from wearaudit.protections.groups import group_similar
from wearaudit.protections.people import Microaggregate, Suppress, SwapDays
from wearaudit.protections.times import CoarsenTime, RotatePseudonyms, ShiftDates, TrimLengths
from wearaudit.protections.values import PrivateNoise, RemoveBaseline, Round


@pytest.fixture
def steps_of(panel_of):
    def build(*people):
        rows = [
            (f"p{p}", date(2024, 1, 1) + timedelta(n), x)
            for p, own in enumerate(people)
            for n, x in enumerate(own)
        ]
        return panel_of(pl.DataFrame(rows, ["person", "date", "steps"], orient="row"))

    return build


def test_each_piece_of_a_split_person_is_still_theirs(steps_of, rng):
    rotated = RotatePseudonyms(1).apply(steps_of([1, 2], [3, 4]), rng)
    assert rotated.owner.tolist() == [0, 0, 1, 1]


@given(st.integers(1, 60), st.integers(2, 12), st.integers(0, 99))
def test_groups_have_from_k_to_under_2k_members(count, k, seed):
    sizes = np.bincount(group_similar(np.random.default_rng(seed).normal(size=(count, 3)).round(), k))
    assert min(count, k) <= sizes.min() <= sizes.max() < 2 * k


def test_microaggregation_gives_neighbours_their_mean(steps_of, rng):
    after = Microaggregate(2).apply(steps_of([10, 20], [900, 800], [30, 40], [700, 600]), rng)
    assert after.values.ravel().tolist() == [20, 30, 800, 700, 20, 30, 800, 700]


def test_swapping_keeps_each_dates_values(panel, rng):
    after = SwapDays(10).apply(panel, rng)
    rows = [sorted(zip(p.day, p.values[:, 1], strict=True)) for p in (panel, after)]
    assert rows[0] == rows[1]
    assert np.mean(after.values[:, 1] == panel.values[:, 1]) < 0.5


def test_weeks_run_from_monday(steps_of, rng):
    after = CoarsenTime(7).apply(steps_of(range(1, 10), [5]), rng)
    assert (after.values.ravel().tolist(), ((after.day + 3) % 7).tolist()) == ([4, 8, 5], [0, 0, 0])


def test_baselines_shifts_lengths_and_suppression(steps_of, rng):
    panel = steps_of([10, 30], [100, 100, 100], [60] * 4, [40, 40, 40, 40, 60])
    assert RemoveBaseline().apply(panel, rng).means() == pytest.approx(panel.values.mean(), abs=0.5)
    assert TrimLengths(2).apply(panel, rng).counts.tolist() == [2, 2, 4, 4]
    shifted = ShiftDates(9).apply(panel, rng)
    assert (shifted.day - shifted.shift[shifted.record] == panel.day).all()
    assert shifted.shift.any()
    assert not (shifted.shift % 7).any()
    assert Suppress(0.25).apply(replace(panel, exposure=np.array([0, 1, 0.5, 0])), rng).owner.tolist() == [
        0,
        2,
        3,
    ]


def test_private_noise_has_the_scale_that_epsilon_demands(steps_of, rng):
    panel = steps_of(*[[20_000] * 12] * 400)
    after = PrivateNoise(epsilon=200, days=10).apply(panel, rng)
    assert after.counts.max() == 10
    assert np.abs(after.values - 20_000).mean() == pytest.approx(40_000 * 10 / 200, rel=0.1)


def test_private_noise_takes_no_bounds_from_the_data(panel, rng):
    with pytest.raises(InputError, match="hrv, mood"):
        PrivateNoise(epsilon=1, days=7).apply(panel, rng)


def test_a_step_is_named_in_brief():
    step = Round({"steps": 1000.0, "calories": 100.0, "distance": 0.5, "hrv": 5.0})
    assert step.brief() == "round (to = [steps 1000, calories 100, distance 0.5 and 1 more])"


def test_correlated_noise_keeps_each_persons_means_and_covariance(panel, rng):
    before = panel.without(["hrv", "mood", "napped"])
    before = before.with_rows(before.record, before.day, np.nan_to_num(before.values) + 50_000)
    after = CorrelatedNoise(0.75).apply(before, rng)
    for record in range(before.records):
        old, new = (one.values[one.record == record] for one in (before, after))
        np.testing.assert_allclose(new.mean(axis=0), old.mean(axis=0), atol=0.5)
        np.testing.assert_allclose(np.cov(new.T), np.cov(old.T), rtol=0.02, atol=300)
        assert np.corrcoef(old[:, 0], new[:, 0])[0, 1] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("days", [1, 2, 3, 7])
def test_correlated_noise_copes_with_few_days_and_keeps_gaps(panel, rng, days):
    before = panel.rows(panel.position < days)
    after = CorrelatedNoise(0.5).apply(before, rng)
    assert (np.isnan(after.values) == np.isnan(before.values)).all()
