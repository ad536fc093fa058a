import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError
from wearaudit.cli import app
from wearaudit.data.protection import Trial
from wearaudit.data.study import DAY
from wearaudit.data.utility import Analysis
from wearaudit.workflows.context import read_context
from wearaudit.workflows.protect.offers import offers
from wearaudit.workflows.protect.plan import Plan
from wearaudit.workflows.protect.search import safest_sound

CONTEXT = """
access = "controlled"
recipient = "the Sleep Lab"
title = "Steps in winter"
licence = "Agreement 12/3"
citation = "The Winter Study (2024)"
"""
PEOPLE = 12


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    path = tmp_path_factory.mktemp("context") / "context.toml"
    path.write_text(CONTEXT)
    return path


@pytest.fixture(scope="module")
def days():
    frame = wearaudit.simulate(PEOPLE, 14, columns=["steps", "calories", "sleep_minutes"]).tables[0].frame
    number = pl.col("person").str.slice(-2)
    return frame.select(
        Id="zq" + number,
        Date=pl.col("time").dt.date(),
        Steps=pl.col("steps").cast(pl.Int64),
        kcal=pl.col("calories") / 3,
        Sleep="sleep_minutes",
        Arm=pl.when(number == "01")
        .then(pl.lit("pilot"))
        .when(number < "07")
        .then(pl.lit("A"))
        .otherwise(pl.lit("B")),
        Age=20 + 3 * number.cast(pl.Int64),
    )


def protect(source, out, context, **options):
    return wearaudit.protect(source, out=out, records="real", context=context, jobs=1, **options)


def restored(frame, out, person="Id", time="Date"):
    """A released table with its ids and dates put back."""
    key = pl.read_csv(out / "private/key.csv", schema_overrides={"person": pl.String})
    key = key.select("pseudonym", "days_moved", true_id="person").unique()
    frame = frame.join(key, left_on=person, right_on="pseudonym").with_columns(
        pl.col("true_id").alias(person)
    )
    if time:
        frame = frame.with_columns(pl.col(time) - pl.duration(days="days_moved"))
    return frame.drop("true_id", "days_moved").sort(person, *filter(None, [time]))


@pytest.fixture(scope="module")
def first_wave(days, context, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wave")
    days.filter(pl.col("Id") != "zq12").write_csv(folder / "winter.csv")
    arguments = [folder / "winter.csv", "--out", folder / "out", "--records", "real", "--context", context]
    run = CliRunner().invoke(
        app, ["protect", *map(str, arguments), "--analysis", "kcal ~ Steps + Arm", "--jobs", "1"]
    )
    assert run.exit_code == 0, run.output
    return wearaudit.load(folder / "out/results.json"), folder / "out", " ".join(run.output.split())


def test_what_the_analysis_names_stays_exact_even_where_it_is_rare(first_wave, days):
    _, out, _ = first_wave
    released = pl.read_csv(out / "release/winter.csv", try_parse_dates=True)
    named = ["Id", "Date", "Steps", "kcal", "Arm"]
    wanted = days.filter(pl.col("Id") != "zq12").select(named)
    assert_frame_equal(restored(released, out).select(named), wanted, check_exact=True)
    assert released["Id"].is_sorted()
    assert (pl.read_csv(out / "private/key.csv")["days_moved"] != 0).all()


def test_the_verdict_stays_true_and_everything_says_whose_data_these_are(first_wave):
    result, out, terminal = first_wave
    assert (result.released, result.within_limit, result.verdict.outcome) == (True, False, "exceeds")
    for text in terminal, (out / "report.html").read_text(), (out / "release/README.md").read_text():
        assert "personal data, for the Sleep Lab alone" in text
    package = json.loads((out / "release/datapackage.json").read_bytes())
    assert (package["title"], package["licenses"][0]["title"]) == ("Steps in winter", "Agreement 12/3")
    assert "Cite as: The Winter Study (2024)" in (out / "release/README.md").read_text()


def test_a_second_wave_joins_the_first_and_leaves_out_who_withdrew(first_wave, days, context, tmp_path):
    _, first, _ = first_wave
    later = days.filter(pl.col("Id") != "zq03").with_columns(pl.col("Date") + pl.duration(days=14))
    second = protect(later, tmp_path / "out", context, key=first / "private/key.csv", exclude="ZQ02", pick=1)
    old, new = (pl.read_csv(out / "private/key.csv") for out in (first, tmp_path / "out"))
    assert new.filter(pl.col("person") != "zq12").equals(old.filter(pl.col("person") != "zq02"))
    table = second.tables["daily"]
    ends = (
        pl.read_csv(first / "release/winter.csv", try_parse_dates=True).group_by("Id").agg(end=pl.max("Date"))
    )
    joined = table.group_by("Id").agg(pl.min("Date")).join(ends, on="Id")
    assert (joined["Date"] - joined["end"]).dt.total_days().to_list() == [1] * (PEOPLE - 3)
    assert table["Id"].n_unique() == PEOPLE - 2
    for out in first, tmp_path / "out":
        assert not any(b"zq0" in path.read_bytes() for path in (out / "release").iterdir())
    # Nothing was asked for, so the rules for rare values and bands hold.
    assert table["Age"].value_counts()["count"].to_list() == [5 * 14] * 2
    assert "pilot" not in table.write_csv()


def test_the_key_of_the_first_version_is_reused(context, tmp_path):
    stored = Path(__file__).parents[1] / "stored/key-1.csv"
    protect(wearaudit.simulate(6, 6), tmp_path / "out", context, key=stored)
    assert pl.read_csv(tmp_path / "out/private/key.csv").equals(pl.read_csv(stored).drop("own_share"))


def test_without_an_agreement_real_records_are_not_written(days, tmp_path):
    result = wearaudit.protect(days.drop("Age", "Arm"), out=tmp_path / "out", records="real", jobs=1)
    assert (result.released, result.tables, (tmp_path / "out/release").exists()) == (False, {}, False)
    assert 'access = "controlled"' in repr(result)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Days, hours and a survey, with a gap in a day's total and two ids that have the same records."""
    folder = tmp_path_factory.mktemp("study")
    for name, table in zip(("daily", "hourly"), wearaudit.simulate(6, 7, hourly=True).tables, strict=True):
        frame = table.frame.with_columns(person="zq" + pl.col("person").str.slice(-1))
        frame = pl.concat([frame, frame.filter(person="zq1").with_columns(person=pl.lit("zq7"))])
        if name == "daily":
            frame = frame.with_columns(steps=frame["steps"].scatter(9, None))
        frame.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    visits = [(f"zq{n}", visit, len(visit) % 2) for n in range(1, 8) for visit in ("pre", "post")]
    pl.DataFrame(visits, ["person", "visit", "score"], orient="row").write_csv(folder / "visits.csv")
    return folder


def test_every_table_goes_along_as_it_was(folder, context, tmp_path):
    result = protect(folder, tmp_path / "out", context, pick=1)
    assert result.before == wearaudit.audit(folder, jobs=1).scenarios
    for name in "daily", "hourly":
        source = pl.read_csv(folder / f"{name}.csv", try_parse_dates=True)
        assert_frame_equal(restored(result.tables[name], tmp_path / "out", "person", "time"), source)
    visits = restored(result.tables["visits"], tmp_path / "out", "person", None)
    assert_frame_equal(visits, pl.read_csv(folder / "visits.csv"), check_row_order=False)


def test_a_resolution_asks_for_less(folder, context, tmp_path):
    result = protect(folder / "hourly.csv", tmp_path / "out", context, resolution="day", recipe={"step": []})
    hours = pl.read_csv(folder / "hourly.csv", try_parse_dates=True)
    totals = (
        hours.group_by("person", pl.col("time").dt.truncate("1d")).agg(pl.sum("steps")).sort("person", "time")
    )
    (released,) = result.tables.values()
    assert (
        restored(released, tmp_path / "out", "person", "time")["steps"].to_list() == totals["steps"].to_list()
    )
    assert ("steps", "coarser") in {(lost.column, lost.how) for lost in result.utility.lost_columns}


def test_files_that_undo_a_shift_are_judged_at_the_true_dates(days, context, tmp_path):
    # Everyone has 7 days, from a Monday, and only the true dates tell them apart.
    week = pl.duration(weeks=pl.col("Id").str.slice(-2).cast(pl.Int64))
    frame = days.select("Id", pl.col("Date") + week, "Steps").with_row_index()
    for name in "one", "split":
        (tmp_path / name).mkdir()
    frame.drop("index").write_csv(tmp_path / "one/all.csv")
    for name, rows in ("early", pl.col("index") % 14 < 7), ("late", pl.col("index") % 14 >= 7):
        frame.filter(rows).drop("index").write_csv(tmp_path / f"split/{name}.csv")
    one, split = (protect(tmp_path / name, tmp_path / f"{name}-out", context) for name in ("one", "split"))
    assert one.scenarios["took-part"].rate < 0.3
    assert split.scenarios["took-part"].rate == split.before["took-part"].rate > 0.9


def test_tables_and_recordings_go_out_under_one_key(context, tmp_path):
    recorded = wearaudit.simulate_signals(3, 1)
    tabled = wearaudit.simulate(2, 6)
    attributes = pl.DataFrame({"person": recorded.people, "age": [31.0, 45.0, 52.0]})
    study = replace(tabled, recordings=recorded.recordings, attributes=attributes)
    result = protect(study, tmp_path / "out", context, keep="age")
    key = pl.read_csv(tmp_path / "out/private/key.csv")
    moved = {
        person: (name, days) for name, person, days in key.select("pseudonym", "person", "days_moved").rows()
    }
    assert key.select("pseudonym", "person", "days_moved").n_unique() == 3
    again = wearaudit.read(tmp_path / "out/release")
    for source in study.recordings:
        name, days = moved[source.person]
        (found,) = [
            one for one in again.recordings if (one.person, one.start) == (name, source.start + days * DAY)
        ]
        for channel, signal in source.load().items():
            np.testing.assert_array_equal(found.load()[channel].values, signal.values)
    assert restored(result.tables["people"], tmp_path / "out", "person", None)["age"].to_list() == [
        31,
        45,
        52,
    ]
    daily = restored(result.tables["daily"], tmp_path / "out", "person", "date")
    assert daily["date"].to_list() == tabled.tables[0].frame["time"].dt.date().to_list()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"records": "reel"}, "synthetic, real"),
        ({"exclude": "zq01,zq99"}, "names zq99"),
        ({"pick": 99, "records": "real"}, "row from 1 to"),
        ({"pick": 1, "recipe": {}}, "Give one of them"),
        ({"records": "real", "recipe": {"step": [{"use": "redraw"}]}}, "makes synthetic records"),
        ({"recipe": {"step": [{"use": "noise"}]}}, "scale"),
        ({"key": Path(__file__).parents[1] / "stored/key-1.csv"}, "needs `records='real'`"),
        (
            {"key": Path(__file__).parents[1] / "stored/key-1.csv", "records": "real"},
            "none of the study's ids",
        ),
        ({"resolution": "week"}, "day, hour, minute"),
    ],
)
def test_a_wrong_option_is_explained(days, options, cause):
    with pytest.raises(InputError, match=cause):
        wearaudit.protect(days.head(28), dry_run=True, jobs=1, **options)


def trial(number, mean_risk, *, asked=None, other=True, kept=1.0):
    analyses = [Analysis("other", 0, other, "")]
    if asked is not None:
        analyses.append(Analysis("asked", 0, asked, "", requested=True))
    return Trial("a family", "", (), mean_risk, 0.1, tuple(analyses), kept, number, mean_risk)


def test_the_search_takes_the_safest_recipe_that_is_sound():
    asked = [trial(1, 0.8, asked=True), trial(2, 0.5, asked=True, other=False), trial(3, 0.1, asked=False)]
    assert safest_sound(asked).number == 2
    assert safest_sound([trial(1, 0.8), trial(2, 0.5, other=False)]).number == 1
    assert safest_sound([trial(1, 0.8), trial(2, 0.79)]).number == 1
    one_fails = (Analysis("asked", 0, True, "", failed=1, requested=True),)
    assert safest_sound([asked[0], replace(asked[1], analyses=one_fails)]).number == 1


def test_a_useless_release_over_the_limit_comes_with_the_useful_one(context):

    lists = {name: [] for name in ("keep", "drop", "analyses", "sensitive")}
    plan = Plan(
        **lists,
        label=None,
        context=read_context(context),
        recipe=None,
        accept_risk="a test",
        file_format="csv",
        drop_zeros=False,
        min_days=1,
    )
    tried = [trial(1, 0.9), trial(2, 0.6), trial(3, 0.2, kept=0.1)]
    useful, route = offers(plan, tried[2], tried, over_limit=True)
    assert "--pick 2" in useful
    assert "--records real" in route
    assert offers(replace(plan, context=None), tried[1], tried, over_limit=True) == ()


def test_pick_takes_the_row_that_a_dry_run_lists(days, context, tmp_path):
    days.head(42).drop("Age", "Arm").write_csv(tmp_path / "in.csv")
    arguments = [
        tmp_path / "in.csv",
        "--records",
        "real",
        "--context",
        context,
        "--keep",
        "Steps",
        "--jobs",
        "1",
    ]
    listed = CliRunner().invoke(app, ["protect", *map(str, arguments), "--dry-run"]).output
    assert re.search(r"^2( \*)? +drop-columns", listed, re.MULTILINE), listed
    result = protect(tmp_path / "in.csv", tmp_path / "out", context, keep="Steps", pick=2)
    assert (result.chosen.number, result.tables["in"].columns) == (2, ["Id", "Date", "Steps"])
