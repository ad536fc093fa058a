import numpy as np
import polars as pl
import pytest

import wearaudit


@pytest.fixture(scope="session")
def cohort():
    """Simulated people as a frame. Each seed gives other people, under other ids."""

    def build(people, days=28, seed=0, columns=("steps", "calories")):
        frame = wearaudit.simulate(people, days, columns=columns, seed=seed).tables[0].frame
        return frame.with_columns(person=f"c{seed}x" + pl.col("person").str.extract(r"(\d+)$"))

    return build


@pytest.fixture
def protect_with(tmp_path, seeded_draws):
    def run(source, *steps, **options):
        recipe = tmp_path / "recipe.toml"
        recipe.write_text(f"step = [{', '.join(f'{{ {step} }}' for step in steps)}]")
        with seeded_draws():
            return wearaudit.protect(source, recipe=recipe, out=tmp_path / "out", jobs=1, **options)

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(0)
