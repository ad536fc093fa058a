import numpy as np
import pytest

import wearaudit
from wearaudit.attacks import copies, leads
from wearaudit.parallel import connected
from wearaudit.samples.days import day_samples


@pytest.mark.parametrize(("at_once", "jobs"), [(1 << 20, 1), (70, 1), (25, 3)])
def test_the_same_copies_are_found_in_blocks_of_any_size(monkeypatch, at_once, jobs):
    monkeypatch.setattr(leads, "ROWS_AT_ONCE", at_once)
    monkeypatch.setattr(leads, "FEWEST_SHARED", at_once)
    monkeypatch.setattr(copies, "LEADS_AT_ONCE", at_once)
    real, release = (day_samples(wearaudit.simulate(30, 40, seed=seed)) for seed in (1, 2))
    released, genuine = (side.values.reshape(30, 40, -1) for side in (release, real))
    released[0] = genuine[29]
    released[12, 30:37] = genuine[5, 3:10]
    released[29, :, 0] = genuine[0, :, 0] * np.random.default_rng(0).normal(1, 0.01, 40)
    with connected(None, jobs):
        found = copies.find_copies(release, real, real.features)
    assert {record: found[record] for record in np.flatnonzero(found >= 0)} == {0: 29, 12: 5, 29: 0}


@pytest.mark.parametrize("stride", [1, 3])
def test_runs_close_gaps_and_stay_within_a_person(monkeypatch, stride):
    monkeypatch.setattr(leads, "ROWS_AT_ONCE", 16)
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 20, 25)
    person, bounds = np.arange(25).repeat(counts), np.cumsum([0, *counts])
    place = rng.choice(np.float32([0.1, 0.2, 0.3, np.nan]), (len(person), 1))
    expected = {}
    for one in range(25):
        rows = [row for row in range(bounds[one], bounds[one + 1]) if not np.isnan(place[row, 0])]
        for start in range(0, max(len(rows) - 5, 0) + 1, stride) if rows else ():
            run = [place[rows[min(start + k, len(rows) - 1)], 0] for k in range(5)]
            if np.count_nonzero(np.diff(run)) >= 2:
                expected[rows[start]] = run
    runs, rows = leads._runs(leads.Series(place[:, 0], np.asarray, person, bounds), stride)
    assert dict(zip(rows, runs.T.tolist(), strict=True)) == expected


def test_a_column_that_never_changes_shows_no_copy():
    real = day_samples(wearaudit.simulate(6, 10))
    real.values[:] = 1
    assert (copies.find_copies(real, real, real.features) == -1).all()


def test_a_record_that_rests_where_a_person_keeps_returning_is_no_copy(samples_of):
    rng = np.random.default_rng(0)
    real, release = rng.normal(2_400, 500, (2, 40, 300)).round()
    # Resting calories on days without wear, between the person's very active days.
    real[0] = np.where(np.arange(300) % 2, 1_500, rng.normal(4_000, 200, 300).round())
    release[0] = np.where(np.arange(300) % 50, 1_500, 4_000)
    release[0, 100:105] = real[0, 100:105]  # which makes the pair a lead
    real, release = samples_of(real), samples_of(release)
    assert (copies.find_copies(release, real, real.features) == -1).all()


def test_the_margins_grow_only_beyond_the_sizes_that_they_were_set_on():
    np.testing.assert_allclose(copies._margins(2, 40), [14, 14, 21])
    np.testing.assert_allclose(copies._margins(2, 50_000), [27.82, 27.82, 48.63], atol=0.02)
