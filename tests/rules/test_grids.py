import numpy as np

from wearaudit.rules.grids import grid_step


def test_times_of_day_move_in_minutes():
    hours = np.random.default_rng(0).integers(0, 1_440, 200) / 60
    assert grid_step(hours, 6) == 1 / 60
    assert grid_step(hours + 0.000_37, 6) < 1e-3
