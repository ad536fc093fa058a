import numpy as np
import pytest

from wearaudit.data.recording import Signal
from wearaudit.formats.signals.grid import hold_intervals
from wearaudit.signals.summaries import summarise


@pytest.fixture(scope="module")
def beats():
    """Five minutes of intervals in 64ths of a second, as an E4 gives them, so that neighbours are often equal."""
    intervals = np.round(np.random.default_rng(0).normal(0.85, 0.03, 355) * 64) / 64
    return np.cumsum(intervals), intervals


def rmssd_by_minute(ends, intervals):
    minute = ends[1:] // 60
    return [1_000 * np.sqrt(np.mean(np.diff(intervals)[minute == m] ** 2)) for m in range(5)]


def test_variability_from_held_intervals_is_the_rmssd(beats):
    found = summarise({"ibi": hold_intervals(*beats, [])}, 60)
    assert found["hrv"].values == pytest.approx(rmssd_by_minute(*beats), rel=0.06)


def test_variability_from_a_pulse_wave_is_the_rmssd(beats):
    time = np.arange(301 * 64) / 64
    wave = np.exp(-(((time[:, None] - beats[0]) / 0.09) ** 2)).sum(axis=1)
    found = summarise({"ppg": Signal(wave, 64, 0, "")}, 60)
    assert found["hrv"].values == pytest.approx(rmssd_by_minute(*beats), rel=0.12)
    assert found["hr"].values == pytest.approx(60 / 0.85, rel=0.02)


def test_a_jump_across_missed_beats_is_no_variability():
    intervals = np.r_[np.full(30, 0.6), np.full(30, 1.0)]
    ends = np.cumsum(intervals) + np.r_[np.zeros(30), np.full(30, 12)]
    assert summarise({"ibi": hold_intervals(ends, intervals, [])}, 60)["hrv"].values.tolist() == [0]


@pytest.mark.parametrize("rounding", [-0.4, 0, 0.4])
def test_summaries_keep_their_minutes_when_their_start_is_rounded(rounding):
    minutes = Signal(np.arange(5.0), 1 / 60, 1_000 + rounding, "")
    assert summarise({"hr": minutes}, 60, (1_000, 1_300))["hr"].values.tolist() == [0, 1, 2, 3, 4]
