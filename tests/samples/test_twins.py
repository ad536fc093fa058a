from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import wearaudit
from wearaudit.formats import read, read_frame
from wearaudit.samples.episodes import cut, episode_track
from wearaudit.samples.twins import find_twins, join_twins


def test_twins_become_one_person_with_all_their_days_and_the_study_keeps_both():
    frame = wearaudit.simulate(6, 20).tables[0].frame
    first = frame.filter(person="simulated-1")
    parts = [first.head(14), first.tail(14).with_columns(person=pl.lit("twin")), frame.slice(20)]
    study = read_frame(pl.concat(parts))
    assert find_twins(study) == {"twin": "simulated-1"}
    assert join_twins(study).tables[0].frame.equals(frame)
    assert "twin" in study.people


def test_three_copies_of_finer_rows_with_moved_dates_are_one_person():
    frame = wearaudit.simulate(5, 8, hourly=True).tables[-1].frame
    first = frame.filter(person="simulated-1")
    copies = [
        first.with_columns(person=pl.lit(f"z{n}"), time=pl.col("time") + timedelta(n)) for n in (30, 90)
    ]
    assert find_twins(read_frame(pl.concat([frame, *copies]))) == {"z30": "simulated-1", "z90": "simulated-1"}


@given(st.integers(0, 999))
def test_people_whose_coarse_values_agree_by_chance_stay_apart(seed):
    rates = np.random.default_rng(seed).integers(55, 75, 40)
    frame = pl.DataFrame({"id": np.repeat(list("abcd"), 10), "day": np.tile(np.arange(10), 4), "rhr": rates})
    assert not find_twins(read_frame(frame))


def test_a_recording_under_two_ids_makes_one_person():
    study = wearaudit.simulate_signals(2, 2)
    study = replace(study, recordings=(*study.recordings, replace(study.recordings[0], person="twin")))
    episodes, _ = episode_track(study.recordings, [cut(recording) for recording in study.recordings])
    assert join_twins(study, find_twins(study, episodes)).people == study.people[:2]


def test_lifesnaps_has_two_pairs_and_the_other_public_tables_none(public):
    assert [len(find_twins(read([public / name]))) for name in ("lifesnaps", "melidos", "pmdata/daily")] == [
        2,
        0,
        0,
    ]


def test_calories_alone_prove_a_copy_and_the_weather_does_not():
    frame = wearaudit.simulate(3, 20).tables[0].frame
    copy = frame.head(20).with_columns(person=pl.lit("twin"), steps=pl.col("steps") + 1)
    assert find_twins(read_frame(pl.concat([frame, copy]))) == {"twin": "simulated-1"}
    day = pl.col("time").dt.day()
    neighbours = frame.select("person", "time", air=day * 1.1, dusk=day + 0.5, light=pl.col("steps"))
    assert not find_twins(read_frame(neighbours))
