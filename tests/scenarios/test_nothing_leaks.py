"""What `protect` writes under its defaults, or with the risk accepted."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit import InputError
from wearaudit.protections.redraw import Redraw
from wearaudit.protections.times import ShiftDates

ACCEPT = {"accept_risk": "a test"}


def shared_text(tmp_path):
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file() and "private" not in path.parts]
    return " ".join(f"{path.relative_to(tmp_path)} {path.read_text()}" for path in files)


def released(tmp_path):
    return wearaudit.read(tmp_path / "out/release").tables[0].frame


def test_text_is_counted_by_people_and_not_by_rows(cohort, protect_with, tmp_path, rng):
    number = pl.col("person").str.slice(-2).cast(pl.Int64)
    often = pl.Series(rng.random(560) < 0.5)
    sport = (
        pl.when(often & (number <= 4))
        .then(pl.lit("fencing"))
        .when(often & (number <= 9))
        .then(pl.lit("rowing"))
    )
    protect_with(cohort(20).with_columns(sport=sport.otherwise(pl.lit("none"))), **ACCEPT)
    assert set(released(tmp_path)["sport"]) == {"none", "rowing", None}
    assert "fencing" not in shared_text(tmp_path)


def test_no_synthetic_number_goes_beyond_the_fifth_most_extreme_person(
    cohort, protect_with, tmp_path, monkeypatch
):
    study = cohort(20)
    monkeypatch.setattr(Redraw, "apply", lambda self, panel, rng: panel)
    protect_with(
        study.with_columns(spo2=pl.when(pl.int_range(560) < 4 * 28).then(90 + pl.int_range(560) % 9)),
        'use = "redraw"',
        **ACCEPT,
    )
    highest = study.group_by("person").agg(pl.col("steps").max())["steps"].sort()
    assert highest[-6] * 0.9 < released(tmp_path)["steps"].max() <= highest[-5]
    assert "spo2" not in released(tmp_path).drop_nulls().columns or not released(tmp_path)["spo2"].count()


def test_an_id_that_a_step_lets_through_stops_the_run(cohort, protect_with, tmp_path, monkeypatch, rng):
    def relabel(self, panel, rng):
        return replace(
            panel, columns=(*panel.columns[:2], replace(panel.columns[2], levels=("as c0x07 said", "low")))
        )

    monkeypatch.setattr(ShiftDates, "apply", relabel)
    study = cohort(12).with_columns(mood=pl.Series(rng.choice(["glad", "low"], 336)))
    with pytest.raises(InputError, match="Nothing was written"):
        protect_with(study, 'use = "shift-dates"', **ACCEPT)
    assert [path.name for path in tmp_path.iterdir()] == ["recipe.toml"]


def test_exact_attributes_beside_blended_series(cohort, protect_with, rng):
    study = cohort(60).with_columns(height=pl.Series((150 + rng.permutation(60) * 0.7).repeat(28)))
    result = protect_with(study, 'use = "microaggregate", k = 30')
    assert (result.scenarios["known-attributes"].rate, result.released) == (1, False)


NOISE = 'use = "private-noise", epsilon = 1.0, days = 2'


def test_rotating_pseudonyms_does_not_stretch_epsilon(cohort, protect_with, tmp_path):
    protect_with(cohort(12), 'use = "rotate-pseudonyms", days = 2', NOISE, **ACCEPT)
    key = pl.read_csv(tmp_path / "out/private/key.csv")
    days = released(tmp_path).join(key, left_on="person", right_on="pseudonym").group_by("person_right").len()
    assert set(days["len"]) == {2}
    assert "epsilon 1" in shared_text(tmp_path)


@pytest.mark.parametrize(
    "steps",
    [
        ('use = "remove-baseline"', NOISE),
        ('use = "microaggregate", k = 3', NOISE),
        ('use = "drop-non-wear"', NOISE),
        (NOISE, 'use = "suppress", share = 0.2'),
    ],
)
def test_a_recipe_that_voids_the_guarantee_claims_no_epsilon(cohort, protect_with, tmp_path, steps):
    assert protect_with(cohort(12), *steps, **ACCEPT).released
    assert "epsilon" not in shared_text(tmp_path).lower()


def test_the_bounds_of_a_flag_are_not_read_off_the_data(cohort, protect_with):
    with pytest.raises(InputError, match=r"needs bounds.*napped"):
        protect_with(cohort(12).with_columns(napped=pl.Series(np.arange(336) % 2)), NOISE)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("rest", True), ("15Jan24", False), ("2024-01-15", False), ("rest with DrQuux", False)],
)
def test_a_sessions_name_is_released_only_if_it_is_plain_and_common(protect_with, tmp_path, name, shown):
    study = wearaudit.simulate_signals(5, 1, sessions=1)
    named = [replace(recording, session=name) for recording in study.recordings]
    rare = replace(wearaudit.simulate_signals(5, 1, seed=1).recordings[1], session="Quuxley")
    protect_with(replace(study, recordings=(named[0], rare, *named[1:])), 'use = "reset-clock"', **ACCEPT)
    assert {r.session for r in wearaudit.read(tmp_path / "out/release").recordings} - {
        "session-1",
        "session-2",
    } == ({name} if shown else set())
    assert "Quux" not in shared_text(tmp_path)
