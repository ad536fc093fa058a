import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.recording import Signal
from wearaudit.formats.signals import grid


@given(st.floats(1, 200), st.floats(0, 0.3), st.integers(0, 99))
def test_jitter_and_a_gap_change_neither_rate_nor_shape(rate, jitter, seed):
    steps = np.delete(np.arange(2_000), np.s_[700:750])
    time = (steps + np.random.default_rng(seed).uniform(-jitter, jitter, len(steps))) / rate
    signal = grid.resample(time, np.sin(time * rate / 20)[:, None], "")
    assert signal.rate == pytest.approx(rate, rel=2e-3)
    truth = np.sin((signal.start + np.arange(len(signal.values)) / signal.rate) * rate / 20)
    missing = np.isnan(signal.values)
    assert 48 <= missing.sum() <= 52
    np.testing.assert_allclose(signal.values[~missing], truth[~missing], atol=0.03)


def test_samples_that_arrive_in_packets():
    time = np.repeat(np.arange(100) / 4, 8) + np.tile(np.arange(8) * 1e-4, 100)
    signal = grid.resample(time, np.arange(800.0)[:, None], "")
    assert signal.rate == pytest.approx(32, rel=0.02)
    assert not np.isnan(signal.values).any()


def test_whole_seconds_are_shared_out_with_partial_ends():
    true = np.arange(5, 45) / 8
    np.testing.assert_allclose(grid.spread(np.floor(true)), true)


def test_a_drifting_clock_with_a_gap_and_a_damaged_stamp():
    time = np.delete(1e9 + np.arange(1_000) / 98.5, np.s_[400:600])
    values = np.delete(np.arange(1_000.0), np.s_[400:600])
    time[-1] = 4e9
    signal = grid.follow(time, values, "g")
    assert (signal.rate, signal.start) == (98.5, 1e9)
    np.testing.assert_array_equal(signal.values, np.r_[0:400, [np.nan] * 200, 600:999])


def test_pieces_with_their_own_rates_join_without_a_seam():
    pieces = [
        Signal(np.arange(640.0) + 640 * i, rate, 10.0 * i, "g") for i, rate in enumerate((64.002, 63.999))
    ]
    np.testing.assert_array_equal(grid.join(pieces).values, np.arange(1_280))


@pytest.mark.parametrize("drift", [0, 5])
def test_channels_that_share_their_times_each_take_the_nearest_sample(drift):
    numbers = np.delete(np.arange(3 * grid.CHUNK), np.s_[grid.CHUNK : grid.CHUNK + 500])
    time = (numbers + drift * np.sin(2 * np.pi * numbers / numbers[-1])) / 50
    one, three = grid.follow_together(time, [(time, "s"), (np.column_stack([time] * 3), "s")])
    ticks = np.arange(len(one.values)) / one.rate
    assert np.isnan(one.values).sum() == pytest.approx(500, abs=2)
    assert np.nanmax(np.abs(one.values - ticks)) < 1.1 / 50
    np.testing.assert_array_equal(three.values, np.column_stack([one.values] * 3))


def test_a_long_uneven_signal_is_interpolated_across_the_ends_of_chunks():
    rng = np.random.default_rng(0)
    steps = np.delete(np.arange(3 * grid.CHUNK), np.s_[grid.CHUNK - 20 : grid.CHUNK + 20])
    time, values = (steps + rng.uniform(-0.2, 0.2, len(steps))) / 50, rng.normal(size=len(steps))
    signal = grid.resample(time, values[:, None], "")
    truth = np.interp(signal.start + np.arange(len(signal.values)) / signal.rate, time, values)
    missing = np.isnan(signal.values)
    assert np.flatnonzero(missing)[[0, -1]] - grid.CHUNK == pytest.approx([-20, 19], abs=2)
    np.testing.assert_allclose(signal.values[~missing], truth[~missing], atol=1e-5)
