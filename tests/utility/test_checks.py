from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wearaudit
from wearaudit.data.study import DAY, HOUR, Study, Table
from wearaudit.samples.attributes import separate
from wearaudit.utility import Baseline, frames
from wearaudit.utility.checks.registry import CHECKS

c = pl.col
DAY_IN_STUDY = pl.int_range(pl.len()).over("person")


def level(name):
    return c(name).mean().over("person")


def swing(name):
    return c(name) - level(name)


def shuffled(name, *within):
    """Among each person's days, and with `within` among those that agree in it."""
    return c(name).sample(fraction=1, shuffle=True, seed=1).over("person", *within)


def another_persons(expression):
    return expression.gather((pl.int_range(pl.len()) + 7 * 56) % pl.len())


def unsound(utility):
    return {analysis.name for analysis in utility.analyses if not analysis.sound}


def agreement(utility, subject):
    return next((f.agreement for f in utility.failed_findings if f.subject == subject), "holds")


PLANTED = [
    ("cohort means", "the mean of calories", {"calories": c("calories") + 250}),
    ("cohort means", "the mean of age", {"age": c("age") + 8}),
    ("distributions", "the distribution of light", {"light": (c("light") - 250) * 0.6 + 250}),
    ("zeros and skew", "the zeros of active", {"active": c("active").clip(5)}),
    ("zeros and skew", "the skew of active", {"active": 40 - c("active")}),
    ("categories", "the categories of mood", {"mood": c("mood").replace({"tired": "calm"})}),
    (
        "associations within people",
        "steps with pulse, within people",
        {"pulse": level("pulse") - swing("pulse")},
    ),
    (
        "associations between people",
        "steps with pulse, between people",
        {"pulse": another_persons(level("pulse")) + swing("pulse")},
    ),
    ("associations with the next day", "steps with the next day's pulse", {"pulse": shuffled("pulse")}),
    (
        "differences between people",
        "how people differ in their level of pulse",
        {"pulse": 64 + swing("pulse") * 3},
    ),
    (
        "differences between people",
        "how people differ in their spread of sleep",
        {"sleep": level("sleep") + 42 * swing("sleep") / c("sleep").std().over("person")},
    ),
    ("weekdays", "steps at weekends", {"time": c("time") + pl.duration(days=3)}),
    ("seasons", "daylight by month", {"time": another_persons(c("time"))}),
    ("time in the study", "the trend of diary over the study", {"diary": shuffled("diary")}),
    (
        "comparing groups",
        "calories by gender",
        {"calories": c("calories") - 330 * (c("gender") == "male") + 165},
    ),
    ("phases and arms", "the change in steps with q7, by q1", {"steps": shuffled("steps")}),
    ("phases and arms", "the change in steps over the study, by q1", {"steps": shuffled("steps")}),
    ("phases and arms", "the order of q7", {"q7": shuffled("q7")}),
    ("phases and arms", "the order of q7", {"q7": c("q7").reverse().over("person")}),
    ("who has which columns", "how many people have oxygen", {"oxygen": c("oxygen").shuffle(1)}),
    ("runs of non-wear", "runs of days without sleep", {"sleep": shuffled("sleep")}),
    (
        "dropping out",
        "how many days have app_minutes as the study goes on",
        {"app_minutes": shuffled("app_minutes")},
    ),
    (
        "rules",
        "each day keeps all the rules among columns",
        {"sitting": c("sitting") + 9 * (DAY_IN_STUDY % 20 == 0)},
    ),
    ("rules", "each day keeps all the rules among columns", {"bed": c("bed") - 3}),
    ("rules", "each day keeps all the rules among columns", {"bed": c("bed").fill_null(600)}),
    ("rules", "active keeps to its grid", {"active": c("active") + (c("active") > 0)}),
    ("rules", "steps is a whole number", {"steps": c("steps") + 0.5}),
    ("rules", "active stays within its bounds", {"active": c("active") - 5 * (DAY_IN_STUDY % 9 == 0)}),
    ("rules", "steps has no wild values", {"steps": c("steps") + 3e8 * (pl.int_range(pl.len()) == 9)}),
]


@pytest.mark.parametrize(("analysis", "subject", "change"), PLANTED, ids=[case[1] for case in PLANTED])
def test_a_planted_distortion_is_unsound_and_named(baseline, trial, study_of, analysis, subject, change):
    utility = baseline.compare(study_of(trial.with_columns(**change)), thorough=False)
    assert analysis in unsound(utility)
    assert agreement(utility, subject) != "holds"


def test_a_rule_among_attributes_is_checked(trial, study_of):
    original = trial.select("person", "time", "steps", "age", senior=(c("age") >= 50).cast(pl.Float64))
    baseline = Baseline(study_of(original))
    utility = baseline.compare(study_of(original.with_columns(senior=another_persons(c("senior")))))
    assert any("senior" in rule for rule in utility.rules)
    assert "rules" in unsound(utility)
    assert agreement(utility, "each person keeps all the rules among columns") == "differs"


def test_every_check_has_a_planted_distortion():
    assert {case[0] for case in PLANTED} | {"daily rhythm"} == set(CHECKS)


def test_a_copy_under_other_ids_and_letter_case_loses_nothing(baseline, trial, study_of):
    copy = trial.with_columns(c("person").str.reverse(), c("mood", "gender").str.to_uppercase())
    utility = baseline.compare(study_of(copy.rename({"steps": "Steps", "app_minutes": "APP MINUTES"})))
    assert utility.loss == pytest.approx(0, abs=1e-9)
    assert utility.findings_kept == 1
    assert not unsound(utility)
    assert utility.failed_findings == utility.failed_columns == utility.lost_columns == ()


def test_resamples_of_the_people_are_sound(baseline, trial, study_of, resampled):
    for seed in range(15):
        utility = baseline.compare(study_of(resampled(trial, seed)), thorough=False)
        assert not unsound(utility)
        assert utility.findings_kept > 0.8


def test_the_verdict_says_how_a_finding_fails(baseline, trial, study_of):
    def judged(subject, **change):
        return agreement(baseline.compare(study_of(trial.with_columns(**change))), subject)

    subject = "steps with pulse, within people"
    assert judged(subject, pulse=level("pulse") - swing("pulse")) == "reversed"
    assert judged(subject, pulse=level("pulse") + swing("unrelated")) == "lost"
    assert judged(subject, pulse=c("pulse") + swing("steps") / 500) == "differs"
    false = "light with unrelated, within people"
    assert judged(false, unrelated=c("unrelated") + swing("light") / 300) == "false"


def test_an_invented_sample_size_is_unsound_and_makes_false_findings(baseline, trial, study_of, resampled):
    utility = baseline.compare(study_of(resampled(trial, 0, times=12)), thorough=False)
    assert "sample size" in unsound(utility)
    assert sum(finding.agreement == "false" for finding in utility.failed_findings) > 20


def test_figures_are_in_the_columns_own_units(baseline, trial, study_of):
    release = trial.with_columns(c("calories") - 330 * (c("gender") == "male"))
    finding = next(
        f for f in baseline.compare(study_of(release)).failed_findings if f.subject == "calories by gender"
    )
    people = trial.group_by("person", "gender").agg(c("calories").mean())
    men, women = (people.filter(gender=gender)["calories"].to_numpy() for gender in ("male", "female"))
    error = np.sqrt(men.var(ddof=1) / len(men) + women.var(ddof=1) / len(women))
    assert finding.original.value == pytest.approx(men.mean() - women.mean(), rel=1e-3)
    assert finding.original.high - finding.original.value == pytest.approx(1.96 * error, rel=0.15)
    assert finding.release.value == pytest.approx(finding.original.value - 330, abs=0.2)


def test_a_wild_value_in_the_original_neither_condemns_nor_excuses(trial, study_of):
    wild = trial.with_columns(c("steps") + 1.5e9 * (pl.int_range(pl.len()) == 9))
    baseline = Baseline(study_of(wild))
    assert not unsound(baseline.compare(study_of(trial), thorough=False))
    shifted = study_of(wild.with_columns(c("steps") + 1_500))
    assert "steps" in baseline.compare(shifted, thorough=False).failed_columns


def test_lost_columns_are_listed_and_count_as_loss(baseline, trial, study_of):
    bands = pl.format("{}-{}", (decade := (c("age") // 10 * 10).cast(int)), decade + 9)
    release = trial.drop("pulse").with_columns(diary=pl.lit(None, pl.Float64), mood=pl.lit("calm"), age=bands)
    utility = baseline.compare(study_of(release))
    assert {(one.column, one.how) for one in utility.lost_columns} == {
        ("pulse", "withheld"),
        ("diary", "empty"),
        ("age", "banded"),
        ("mood", "constant"),
    }
    assert "the full set of columns" in unsound(utility)
    assert not {"cohort means", "comparing groups"} & unsound(
        baseline.compare(study_of(trial.drop("pulse")), thorough=False)
    )
    assert utility.loss > 0.1
    assert utility.findings_kept < 0.9


def test_a_column_to_keep_counts_ten_times(trial, study_of):
    frame = trial.select("person", "time", "steps", "pulse", "light")
    baseline = Baseline(study_of(frame), keep=["Steps"])
    losses = {}
    for name in "steps", "light":
        analyses = baseline.compare(study_of(frame.drop(name)), thorough=False).analyses
        losses[name] = next(analysis.loss for analysis in analyses if analysis.name == "cohort means")
        assert [analysis.sound for analysis in analyses if analysis.requested] == [name == "light"]
    assert losses == pytest.approx({"steps": 10 / 12, "light": 1 / 12})


def test_a_release_without_dates_loses_only_the_calendar(baseline, trial, study_of):
    undated = trial.with_columns(time=((DAY_IN_STUDY + 1) * DAY * 10**6).cast(pl.Datetime("us")))
    assert unsound(baseline.compare(study_of(undated))) == {"weekdays", "seasons"}


def test_people_who_leave_early_are_noticed(baseline, trial, study_of):
    early = trial.filter((DAY_IN_STUDY < 30) | (c("person") < "p40"))
    utility = baseline.compare(study_of(early), thorough=False)
    assert {"dropping out", "sample size"} <= unsound(utility)
    assert agreement(utility, "how long people stay in the study") == "differs"


def test_a_large_study_is_sampled_and_still_judged_rightly(monkeypatch):
    monkeypatch.setattr(frames, "MOST_VALUES", 1_000)
    study = wearaudit.simulate(2_000, 10)
    frame = study.tables[0].frame.with_columns(c("person").str.reverse()).sort("person", "time")
    baseline = Baseline(study)
    faithful = baseline.compare(Study((Table(frame, DAY),)), thorough=False)
    assert not unsound(faithful)
    assert "random sample" in faithful.unchecked[0]
    shifted = Study((Table(frame.with_columns(c("steps") + 2_000), DAY),))
    assert "cohort means" in unsound(baseline.compare(shifted, thorough=False))


class TestHours:
    study = wearaudit.simulate(50, 21, hourly=True)
    days, hours = study.tables

    @pytest.fixture(scope="class")
    @classmethod
    def baseline(cls):
        return Baseline(cls.study)

    def with_hours(self, **change):
        return replace(self.study, tables=(self.days, Table(self.hours.frame.with_columns(**change), HOUR)))

    def test_a_copy_is_sound(self, baseline):
        assert not unsound(baseline.compare(self.study))

    def test_days_alone_lose_the_resolution(self, baseline):
        utility = baseline.compare(Study((self.days,)))
        assert unsound(utility) == {"daily rhythm", "resolution"}
        assert [(one.column, one.how) for one in utility.lost_columns] == [("steps", "coarser")]

    @pytest.mark.parametrize(
        ("subject", "steps"),
        [
            ("the daily rhythm of steps", shuffled("steps", c("time").dt.date())),
            (
                "how people differ in their daily rhythm of steps",
                c("steps").shuffle(1).over(c("time").dt.hour()),
            ),
            ("each day's steps is the sum of its hours", c("steps") * 1.05),
        ],
    )
    def test_a_planted_distortion_is_unsound(self, baseline, subject, steps):
        utility = baseline.compare(self.with_hours(steps=steps), thorough=False)
        assert "daily rhythm" in unsound(utility)
        assert agreement(utility, subject) == "differs"

    def test_a_study_of_hours_alone_has_daily_totals(self):
        baseline = Baseline(Study((self.hours,)))
        utility = baseline.compare(Study((Table(self.days.frame.drop("calories"), DAY),)))
        assert unsound(utility) == {"daily rhythm", "resolution"}


@settings(max_examples=25)
@given(st.data())
def test_any_part_of_a_study_can_be_judged_against_any_other(trial, study_of, data):
    def part():
        columns = data.draw(st.lists(st.sampled_from(trial.columns[2:]), min_size=1, max_size=4, unique=True))
        people, days = data.draw(st.sampled_from([1, 4, 6, 15])), data.draw(st.sampled_from([1, 2, 9, 40]))
        return study_of(
            trial.filter(c("person") < f"p{people:02}", days > DAY_IN_STUDY).select(
                "person", "time", *columns
            )
        )

    original = part()
    baseline = Baseline(original)
    assert 0 <= baseline.compare(part()).loss <= 1
    assert not unsound(baseline.compare(original))
    assert baseline.compare(Study(())).loss > 0


def test_resamples_of_real_studies_are_sound(public, study_of, resampled):
    for name in "lifesnaps", "melidos":
        study = wearaudit.read(public / name)
        baseline = Baseline(separate(study))
        for seed in range(3):
            utility = baseline.compare(study_of(resampled(study.tables[0].frame, seed)), thorough=False)
            assert not unsound(utility)
