from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit import InputError
from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.data.study import Identifier, Note
from wearaudit.samples.attributes import classes
from wearaudit.scenarios.disclosures import among_top


def study_frame(people=80, days=20, **options):
    return wearaudit.simulate(people, days, **options).tables[0].frame


NUMBER = pl.col("person").rank("dense")


def guesses(result):
    rows = sorted(result.scenarios["attributes"].attempts, key=lambda row: row.rate)
    return {row.column: (row.rate, row.chance) for row in rows}


def test_attributes_stay_out_of_the_wearable_figure_and_are_counted():
    frame = study_frame(20)
    sex, age = (
        pl.when(NUMBER % 2 == 0).then(pl.lit("f")).otherwise(pl.lit("m")),
        pl.min_horizontal(NUMBER, 4) + 20,
    )
    result = wearaudit.audit(frame.with_columns(sex=sex, age=age))
    assert result.linkage == wearaudit.audit(frame, scenario="other-days").linkage
    assert (result.attributes.unique, result.attributes.in_small_groups) == (3, 3)
    rates = {
        (row.attack, row.split, row.known): row.rate for row in result.scenarios["known-attributes"].attempts
    }
    assert rates["attributes", None, "attributes"] == pytest.approx(5 / 20)
    gains = [rates[row.attack, row.split, f"attributes and {row.known}"] - row.rate for row in result.linkage]
    assert min(gains) >= 0
    assert np.mean(gains) > 0.1


def test_attributes_that_single_people_out_decide_the_verdict():
    frame = study_frame(60, 4, distinct=0).with_columns(steps=1.0, calories=2.0)
    assert wearaudit.audit(frame, max_risk=0.2).verdict.outcome == "below"
    assert wearaudit.audit(frame.with_columns(height=150 + NUMBER), max_risk=0.2).verdict.outcome == "exceeds"


def test_an_unrelated_attribute_scores_its_baseline_and_a_planted_one_is_found():
    excess = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        frame = study_frame(seed=seed).with_columns(
            coin=pl.Series(rng.choice(["a", "b"], 80, p=[0.65, 0.35]).repeat(20)),
            weight=pl.col("calories").median().over("person") / 30
            + pl.Series(rng.normal(0, 3, 80).repeat(20)),
        )
        found = guesses(wearaudit.audit(frame, scenario="attributes"))
        assert found["weight_kg" if "weight_kg" in found else "weight"][0] > 0.8
        excess.append(found["coin"][0] - found["coin"][1])
    assert abs(np.mean(excess)) < 0.03


def test_a_sensitive_column_is_guessed_and_disclosed_but_never_known():
    frame = study_frame(30)
    mood = pl.when(pl.col("steps") > pl.col("steps").median()).then(pl.lit("glad")).otherwise(pl.lit("low"))
    result = wearaudit.audit(frame.with_columns(mood=mood), sensitive="Mood")
    assert result.linkage == wearaudit.audit(frame, scenario="other-days").linkage
    assert guesses(result)["mood"][0] > 0.9
    rows = {row.scenario: row for row in result.disclosures}
    assert rows["known-days"].rate == 1
    assert (
        rows["took-part"].rate - rows["took-part"].by_look_alikes <= result.scenarios["took-part"].rate + 1e-9
    )
    assert rows["took-part"].by_look_alikes > 0


def test_a_wrong_match_discloses_a_shared_value():
    facts = np.array([[0], [0], [0], [1], [1]])
    alike = LookAlikes(facts, facts, np.arange(5))
    right, learnt = alike.hits(), alike.sharing(np.array([1, 1, 0, 0, -1]))
    np.testing.assert_allclose(right, [1 / 3, 1 / 3, 1 / 3, 0.5, 0.5])
    np.testing.assert_allclose(learnt, [2 / 3, 2 / 3, 1 / 3, 0.5, np.nan])
    right, learnt = among_top(np.array([[0.0, 5, 0], [1, 1, 1]]), np.array([0, 2]), np.array([7, 7, 8]))
    np.testing.assert_allclose([right, learnt], [[0, 1 / 3], [1, 1 / 3]])


def test_numbers_fall_into_equal_parts():
    assert classes(np.array([5.0, 1, 9, 2, 7, 3]), False, 3).tolist() == [1, 0, 2, 0, 2, 1]
    assert classes(np.array([0.0] * 9 + [1]), False, 2).tolist() == [0] * 9 + [1]


@pytest.mark.parametrize(("names", "cause"), [("mood", "mood"), ("steps,calories", "every column")])
def test_sensitive_columns_must_exist_and_leave_something(names, cause):
    with pytest.raises(InputError, match=cause):
        wearaudit.audit(study_frame(3, 3), sensitive=names)


@pytest.mark.parametrize(
    "change",
    [{"identifiers": (Identifier("name", "who", 9),)}, {"notes": (Note("left out", "A file.", lost=True),)}],
)
def test_identifiers_and_unread_files_rule_out_below(change):
    study = wearaudit.simulate(60, 2, distinct=0)
    assert wearaudit.audit(study, scenario="took-part", max_risk=0.2).verdict.outcome == "below"
    assert (
        wearaudit.audit(replace(study, **change), scenario="took-part", max_risk=0.2).verdict.outcome
        == "inconclusive"
    )


def test_lifesnaps_with_every_column(public):
    result = wearaudit.audit(
        public / "lifesnaps", sensitive="SAD", scenario="known-attributes,attributes", attack="knn"
    )
    assert set(result.attributes.columns) == {"age", "gender", "bmi"}
    assert result.identifiers == ()
    rate, baseline = guesses(result)["gender"]
    assert rate > baseline + 0.15
