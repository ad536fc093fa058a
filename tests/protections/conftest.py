import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.samples.attributes import separate
from wearaudit.samples.panels import study_panel


@pytest.fixture(scope="session")
def panel_of():
    def build(frame):
        study = separate(wearaudit.read(frame))
        return study_panel(study)

    return build


@pytest.fixture(scope="session")
def panel(panel_of):
    """Thirty people with numbers, gaps, a category, a 0/1 column and two attributes."""
    frame = wearaudit.simulate(30, 28, columns=["steps", "calories", "hrv"]).tables[0].frame
    rng = np.random.default_rng(0)
    return panel_of(
        frame.with_columns(
            mood=pl.Series(rng.choice(["glad", "low", "tense"], 840)),
            napped=pl.Series(rng.integers(0, 2, 840)),
            sex=pl.Series(rng.choice(["f", "m"], 30).repeat(28)),
            age=pl.Series(rng.integers(20, 70, 30).repeat(28)),
        )
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)
