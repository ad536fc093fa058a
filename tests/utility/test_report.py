import re

import msgspec
import polars as pl
import pytest

import wearaudit
from wearaudit.data.utility import Analysis, FailedFinding, Interval, Utility
from wearaudit.report.html import _release_environment
from wearaudit.report.utility_words import figures, for_recipient, named
from wearaudit.utility import Baseline

c = pl.col
MARKUP = "<b>$light$</b>"


@pytest.fixture(scope="module")
def original(trial):
    """One person is far heavier in calories than the rest, and two have a mood and a column of their own."""
    return trial.select(
        "person", "time", "steps", "pulse", "calories", "mood", "gender", c("light").alias(MARKUP)
    ).with_columns(
        calories=pl.when(c("person") == "p01").then(4_321).otherwise("calories"),
        mood=pl.when(c("person") < "p02").then(pl.lit("manic")).otherwise("mood"),
        insulin=pl.when(c("person") < "p02").then(7_777 + c("pulse") / 1_000),
    )


@pytest.fixture(scope="module")
def utility(original, study_of):
    release = original.drop("insulin").with_columns(
        c("pulse").shuffle(0).over("person"),
        c(MARKUP) + 40,
        c("calories") - 330 * (c("gender") == "male"),
        c("mood").replace({"tired": "calm"}),
    )
    baseline = Baseline(study_of(original), formulas=["pulse ~ steps + gender"])
    return baseline.compare(study_of(release))


def test_the_recipient_is_told_what_fails_and_no_figure_or_category(utility):
    notes = for_recipient(utility)
    assert "comparing groups, in part: see the findings listed below" in notes.fails
    assert "calories by gender" in notes.findings
    assert "steps with pulse, within people" in notes.absent
    assert "in pulse ~ steps + gender: steps, within people" in notes.fails
    assert notes.lost == ("Withheld: insulin.",)
    assert "seasons" in notes.holds
    assert not re.search(
        r"\d|male|tired|revers", " ".join([*notes.holds, *notes.fails, *notes.findings, *notes.absent])
    )


def test_findings_that_share_their_words_share_a_line():
    findings = [
        FailedFinding("a", f"x with {name}, within people", ("x", name), "lost", "correlation")
        for name in "cab"
    ]
    assert named(findings) == ["x with a, b and c, within people"]


def test_results_hold_nothing_of_under_five_people(utility):
    stored = msgspec.json.encode(utility)
    assert msgspec.json.decode(stored, type=Utility) == utility
    assert not re.search(rb"(?<![\d.])(4321|777[78])|manic|p01", stored)
    calories = next(profile for profile in utility.plots.distributions if profile.column == "calories")
    assert max(calories.at) < 4_000
    assert "insulin" in utility.unchecked[0]


def test_plots_show_the_cohorts_shares_and_means(utility, original):
    steps = utility.plots.weeks[utility.plots.weeks[0].column != "steps"]
    saturdays = original.group_by("person").agg(c("steps").gather(5).first())
    assert steps.original[5] == pytest.approx(saturdays["steps"].mean(), rel=1e-3)
    shares = next(profile for profile in utility.plots.distributions if profile.column == "steps")
    half = (shares.at[1] - shares.at[0]) / 2
    in_bin = original["steps"].is_between(shares.at[4] - half, shares.at[4] + half, "left").mean()
    assert shares.original[4] == pytest.approx(in_bin, rel=1e-3)


def render(utility):
    page = '{% from "utility.html" import summary, details %}{{ summary(u) }}{{ details(u) }}'
    return _release_environment().from_string(page).render(u=utility)


def test_the_report_has_the_figures_and_keeps_names_as_text(utility):
    page = render(utility)
    assert "Not for publication" in page
    assert "Shrunk to zero" in page
    assert "gender (male against female)" in page
    assert page.count("<img") == 9
    assert MARKUP not in page
    assert "&lt;b&gt;$light$" in page


def test_the_analyses_of_an_earlier_version_are_shown():
    assert "Not sound" in render(Utility((Analysis("trends", 0.6, False, "60% of the pattern is lost"),)))


def test_the_recipient_reads_the_names_that_the_files_have(trial, tmp_path):
    frame = trial.select("person", "time", TotalSteps="steps", resting_hr="pulse")
    frame.write_csv(tmp_path / "original.csv")
    frame.with_columns(c("resting_hr").shuffle(0).over("person")).write_csv(tmp_path / "release.csv")
    original, release = (wearaudit.read(tmp_path / f"{name}.csv") for name in ("original", "release"))
    notes = for_recipient(Baseline(original, formulas=["resting_hr ~ TotalSteps"]).compare(release))
    assert "TotalSteps with resting_hr, within people" in notes.absent
    assert "in resting_hr ~ TotalSteps: TotalSteps, within people" in notes.fails


@pytest.mark.parametrize(
    ("interval", "measure", "shown"),
    [
        (Interval(3.899e-5, 5.34e-6, 7.264e-5), None, ["0.000039", "0.000005", "0.000073"]),
        (Interval(1876.2, 1743.1, 2008.9), "mean", ["1,876", "1,743", "2,009"]),
        (Interval(1.0, 0.9804, 1.02), "share", ["100.0%", "98.0%", "100.0%"]),
        (Interval(-0.001, -0.21, 0.2), "correlation", ["0.00", "\u22120.21", "0.20"]),
    ],
)
def test_figures_are_as_precise_as_their_interval(interval, measure, shown):
    assert figures(interval, measure) == shown


def test_a_column_in_which_four_people_differ_gives_no_figure(trial, study_of):
    original = trial.select("person", "time", "steps", doses=(c("active") * (c("person") < "p04")))
    utility = Baseline(study_of(original)).compare(study_of(original.with_columns(doses=0.0)))
    assert not utility.failed_findings
    assert "doses" in utility.unchecked[0]
    assert for_recipient(utility).lost == ("Came out with one value only: doses.",)
