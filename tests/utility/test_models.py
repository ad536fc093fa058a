import warnings
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wearaudit
from wearaudit import InputError
from wearaudit.data.study import Table
from wearaudit.samples.attributes import separate
from wearaudit.utility import Baseline, formula_columns

c = pl.col
COLUMNS = ("person", "time", "steps", "pulse", "calories", "mood", "q7", "q1", "gender", "age")


@pytest.fixture(scope="module")
def frame(trial):
    return trial.select(COLUMNS)


@pytest.fixture(scope="module")
def fit(frame, study_of):
    def fit(formula, release=frame, original=frame):
        utility = Baseline(study_of(original), formulas=[formula]).compare(study_of(release))
        return utility.analyses[0], {(k.term, k.part.split()[0]): k for k in utility.models[0].coefficients}

    return fit


def test_coefficients_are_those_of_a_mixed_model(fit, frame):
    import statsmodels.formula.api as smf

    uneven = frame.filter(pl.int_range(pl.len()).over("person") < 4 + c("person").str.slice(1).cast(int) // 2)
    analysis, found = fit("pulse ~ steps + gender", uneven, uneven)
    data = uneven.with_columns(level=c("steps").mean().over("person") / 1_000).to_pandas()
    data["swing"] = data.steps / 1_000 - data.level
    with warnings.catch_warnings(action="ignore"):
        mixed = smf.mixedlm("pulse ~ swing + level + gender", data, groups="person").fit()
    for key, name, unit in (
        (("steps", "within"), "swing", 1_000),
        (("steps", "between"), "level", 1_000),
        (("gender", "between"), "gender[T.male]", 1),
        (("intercept", "between"), "Intercept", 1),
    ):
        ours = found[key].original
        assert unit * ours.value == pytest.approx(mixed.params[name], abs=0.03 * mixed.bse[name] + 1e-3)
        assert unit * (ours.high - ours.value) == pytest.approx(1.96 * mixed.bse[name], rel=0.3)
    assert found["gender", "between"].level == "male against female"
    assert analysis.sound
    assert analysis.requested


def test_a_trials_effect_is_found_and_its_loss_is_flagged(fit, frame):
    release = frame.with_columns(c("steps").shuffle(0).over("person"))
    analysis, found = fit("steps ~ q1 * q7 + (1 | id)", release)
    assert set(found) == {("intercept", "between"), ("q1", "between"), ("q7", "within"), ("q1:q7", "within")}
    effect = found["q1:q7", "within"]
    assert effect.original.low < 2_500 < effect.original.high
    assert effect.agreement in ("lost", "reversed")
    assert not analysis.sound


def test_a_reversal_within_people_leaves_the_effect_between_them(fit, frame):
    release = frame.with_columns(pulse=2 * c("pulse").mean().over("person") - c("pulse"))
    found = fit("pulse ~ I(steps / 1000) + lag(steps)", release)[1]
    assert (
        found["I(steps / 1000)", "within"].agreement == found["lag(steps)", "within"].agreement == "reversed"
    )
    assert found["I(steps / 1000)", "between"].agreement == "holds"


def test_functions_dates_and_outcomes_of_other_kinds(fit):
    assert fit("log(calories) ~ gender")[1]["gender", "between"].original.value == pytest.approx(
        np.log(1.3), abs=0.04
    )
    assert fit("steps ~ weekend")[1]["weekend", "within"].original.value == pytest.approx(-1_200, abs=120)
    assert set(fit("age ~ steps")[1]) == {("intercept", "between"), ("steps", "between")}
    assert fit("gender ~ calories")[1]["calories", "between"].original.low > 0
    assert fit("STEPS ~ C(weekday) + scale(Q('age')) + study_day - 1")[0].checked == 9


@pytest.mark.parametrize("change", [{"gender": pl.lit("male")}, {"steps": pl.lit(None, pl.Float64)}])
def test_what_the_release_cannot_fit_is_missing(fit, frame, change):
    analysis, found = fit("pulse ~ steps + gender", frame.with_columns(**change))
    assert found["gender", "between"].agreement == "missing"
    assert found["gender", "between"].release is None
    assert not analysis.sound


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("pulse ~ stepz", "names 'stepz', which is not among the columns: steps"),
        ("pulse", "needs one outcome"),
        ("pulse + age ~ steps", "needs one outcome"),
        ("pulse ~ pulse", "needs one outcome"),
        ("pulse ~", "from 1 to 60 terms"),
        ("pulse ~ 1", "from 1 to 60 terms"),
        ("pulse ~ steps +", "an operator too many"),
        ("pulse ~ steps age", "too few"),
        ("pulse ~ (steps + age", "brackets"),
        ("pulse ~ .", "cannot be read"),
        ("pulse ~ log(mood)", "mood is text"),
        ("mood ~ steps", "must be a number or have two values"),
        ("pulse ~ I(steps / 0)", "has a 0"),
        ("pulse ~ steps * age * mood * q1 * q7 * gender * calories", "at most 5 products"),
        pytest.param("pulse ~ " + "(" * 5_000, "at most 1,000 characters", id="long"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(frame, study_of, formula, message):
    with pytest.raises(InputError, match=message):
        Baseline(study_of(frame), formulas=[formula])


@pytest.mark.parametrize(
    "template",
    ["{code}", "{{{code}}}", "I({code})", "log({code})", "`{code}`", "Q('a') + {code}", "(1 | {code})"],
)
def test_a_formula_is_never_run(frame, study_of, tmp_path, template):
    code = f'open("{tmp_path / "ran"}", "w")'
    with pytest.raises(InputError):
        Baseline(study_of(frame), formulas=[f"pulse ~ steps + {template.format(code=code)}"])
    assert not (tmp_path / "ran").exists()


def test_a_column_named_like_code_is_only_a_column(fit, frame):
    odd = frame.rename({"steps": "exit() {x}", "q7": "{0} phase"})
    assert ("exit() {x}", "within") in fit("pulse ~ `exit() {x}`", odd, odd)[1]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"ab+-*:()01|~` ", "log(a)", "(1|id)", "I(b^2)"]), max_size=9))
def test_any_text_gives_columns_or_a_refusal(pieces):
    try:
        columns = formula_columns("y ~ " + " ".join(pieces))
    except InputError:
        return
    assert columns[0] == "y"


def test_the_source_files_names_work(frame, tmp_path):
    frame.rename({"steps": "TotalSteps", "pulse": "resting_hr"}).write_csv(tmp_path / "in.csv")
    study = separate(wearaudit.read(tmp_path / "in.csv"))
    formula = "resting_hr ~ TotalSteps + weekend"
    assert formula_columns(formula, study) == ["resting_heart_rate", "steps"]
    assert Baseline(study, formulas=[formula]).compare(study).analyses[0].sound


class TestLabel:
    @pytest.fixture(scope="class")
    @classmethod
    def predicted(cls, frame, study_of):
        baselines = {label: Baseline(study_of(frame), label=label) for label in ("gender", "mood")}
        return lambda label, release: baselines[label].compare(study_of(release)).analyses[0]

    def test_a_copy_predicts_as_well(self, predicted, frame):
        assert predicted("gender", frame).sound

    def test_a_lost_relation_is_unsound(self, predicted, frame):
        assert not predicted("gender", frame.with_columns(c("calories").shuffle(0))).sound
        assert not predicted("gender", frame.drop("gender")).sound

    def test_a_relation_that_holds_only_inside_the_release_is_unsound(self, predicted, frame):
        assert not predicted("gender", frame.with_columns(calories=4_600 - c("calories"))).sound
        invented = frame.with_columns(c("pulse") + 30 * (c("mood") == "tense"))
        assert not predicted("mood", invented).sound

    def test_an_unknown_label_is_refused(self, frame, study_of):
        with pytest.raises(InputError, match="--label must be one of steps"):
            Baseline(study_of(frame), label="session")


def test_a_weak_effect_of_a_real_study_is_flagged_when_it_is_lost_or_reversed(public):
    """A mixed model finds it at p = .03, though an interval that resamples people takes in zero."""
    study = separate(wearaudit.read(public / "lifesnaps"))
    (table,) = study.tables
    frame = table.frame.select("person", "time", "steps", "resting_heart_rate").drop_nulls()
    study = replace(study, tables=(Table(frame, table.step),))
    baseline = Baseline(study, formulas=["resting_hr ~ I(steps / 1000)"])
    swing = (c("steps") - c("steps").mean().over("person")) / 1_000
    for slope, agreement in (0.02, None), (0.0, "lost"), (-0.025, "reversed"):
        changed = frame.with_columns(c("resting_heart_rate") + (slope - 0.02) * swing)
        utility = baseline.compare(replace(study, tables=(Table(changed, table.step),)))
        within = utility.models[0].coefficients[1]
        assert within.original.value == pytest.approx(0.020, abs=0.0005)
        assert within.agreement == (agreement or "holds")
        named = {finding.subject: finding.agreement for finding in utility.failed_findings}
        assert named.get("steps with resting_heart_rate, within people") == agreement
