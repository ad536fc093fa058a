import numpy as np
import pytest

from wearaudit.utility.resampling import Resamples, Sample


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    person = np.sort(rng.integers(0, 12, 300))
    values = rng.normal(size=(300, 3)) + rng.normal(size=(12, 3))[person]
    values[rng.random(values.shape) < 0.2] = np.nan
    return Sample(person, Resamples(12, 4, 0)), values


@pytest.mark.parametrize("draw", range(5))
def test_estimates_equal_those_of_the_resampled_rows(rows, draw):
    sample, values = rows
    repeats = sample.resamples.weights[draw][sample.group].astype(int)
    drawn, cell = values.repeat(repeats, axis=0), np.arange(300) % 3 - 1
    x, y = drawn[~np.isnan(drawn[:, [0, 2]]).any(axis=1)][:, [0, 2]].T
    assert sample.mean(values).values[draw] == pytest.approx(np.nanmean(drawn, axis=0))
    assert sample.spread(values).values[draw] == pytest.approx(np.nanstd(drawn, axis=0))
    assert sample.correlations(values, values, 1).values[draw, 0, 2] == pytest.approx(np.corrcoef(x, y)[0, 1])
    assert sample.slopes(values, values, 1).values[draw, 0, 2] == pytest.approx(np.polyfit(x, y, 1)[0])
    in_cell = np.nanmean(drawn[cell.repeat(repeats) == 1], axis=0)
    assert sample.cell_means(values, cell, 2).values[draw, 1] == pytest.approx(in_cell)


def test_the_error_of_a_mean_counts_people_and_not_rows():
    levels = np.random.default_rng(0).normal(size=1_000)
    sample = Sample(np.arange(1_000).repeat(30), Resamples(1_000, 400, 0))
    found = sample.mean(levels.repeat(30)[:, None])
    assert found.values.std() == pytest.approx(1 / np.sqrt(1_000), rel=0.2)
