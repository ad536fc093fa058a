from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wearaudit
from wearaudit.attacks.registry import ATTACKS, NamedAttack
from wearaudit.data.errors import NotMeasuredError
from wearaudit.risk import linking


def frame_of(people):
    rows = [
        (f"p{p}", date(2024, 1, 1) + timedelta(n), *day)
        for p, days in enumerate(people)
        for n, day in enumerate(days)
    ]
    return pl.DataFrame(rows, ["person", "date", "steps", "calories"], orient="row")


def rates(result, split="halves"):
    return {(row.attack, row.known): row.rate for row in result.linkage if row.split == split}


def test_an_exact_copy_gives_the_top_risk():
    days = np.random.default_rng(0).normal(5_000, 900, (30, 10, 2))
    result = wearaudit.audit(frame_of(np.tile(days, (1, 2, 1)).tolist()))
    for name in ("other-days", "everyone", "known-days"):
        assert (result.scenarios[name].rate, result.scenarios[name].high) == (1, 1)
    assert rates(result)["knn", "1 day"] == 1


def test_people_who_cannot_be_told_apart_score_chance():
    result = wearaudit.audit(frame_of([[(100 * n, 2_000 + n) for n in range(16)]] * 100))
    assert result.verdict.outcome == "below"
    for name in ("other-days", "known-days", "took-part"):
        assert [attempt.rate for attempt in result.scenarios[name].attempts] == pytest.approx(
            [0.01] * len(result.scenarios[name].attempts)
        )
    assert result.scenarios["everyone"].rate == pytest.approx(0.01, abs=0.005)
    assert result.scenarios["maybe-absent"].rate == 0.5


def test_the_audit_ignores_row_order_jobs_and_block_size(monkeypatch):
    frame = wearaudit.simulate(15, 20, columns=["steps", "calories", "hrv"]).tables[0].frame
    first = wearaudit.audit(frame, jobs=1)
    assert (
        wearaudit.audit(frame.sample(fraction=1, shuffle=True, seed=1), jobs=3).to_json() == first.to_json()
    )
    monkeypatch.setattr(linking, "BLOCK_CELLS", 400)
    assert wearaudit.audit(frame).linkage == first.linkage


def test_a_pandas_frame_gives_the_same():
    frame = wearaudit.simulate(6, 10).tables[0].frame
    assert wearaudit.audit(frame.to_pandas()).scenarios == wearaudit.audit(frame).scenarios


def test_people_with_one_day_stay_as_candidates():
    rng = np.random.default_rng(0)
    result = wearaudit.audit(frame_of([rng.normal(5_000, 900, (n, 2)).tolist() for n in (20, 20, 6, 1)]))
    targets = {(row.split, row.known): (row.targets, row.people) for row in result.linkage}
    assert (targets["halves", "all"], targets["halves", "7 days"]) == ((3, 4), (2, 4))
    assert result.scenarios["known-days"].targets == 4


def test_one_day_each_still_has_a_verdict():
    result = wearaudit.audit(frame_of([[(p * 10, 2_000 + p)] for p in range(40)]))
    assert list(result.scenarios) == ["known-days", "took-part"]
    assert {(s.scenario, s.status) for s in result.skipped} == {
        (name, "not applicable") for name in ("other-days", "everyone", "maybe-absent")
    }
    assert result.verdict.outcome == "exceeds"


def test_a_failed_attack_is_not_measured_and_rules_out_below(monkeypatch):
    def broken(release, *, seed):
        raise NotMeasuredError("it needs more memory")

    study = wearaudit.simulate(150, 16, distinct=0)
    assert wearaudit.audit(study, scenario="other-days").verdict.outcome == "below"
    monkeypatch.setitem(ATTACKS, "knn", NamedAttack("knn", broken, "days", default=True))
    result = wearaudit.audit(study, scenario="other-days")
    assert result.verdict.outcome == result.scenarios["other-days"].outcome == "inconclusive"
    assert "Not measured: the knn attack on halves" in result.to_html()


def test_a_bug_in_an_attack_is_raised(monkeypatch):
    monkeypatch.setitem(ATTACKS, "knn", NamedAttack("knn", lambda release, seed: 1 / 0, "days", default=True))
    with pytest.raises(ZeroDivisionError):
        wearaudit.audit(wearaudit.simulate(6, 8))


def test_hours_are_attacked_although_daily_totals_are_equal():
    hours = [datetime(2024, 1, 1) + timedelta(hours=n) for n in range(24 * 8)]
    rows = [(f"p{p}", time, 900.0 * (time.hour == p)) for p in range(20) for time in hours]
    found = rates(wearaudit.audit(pl.DataFrame(rows, ["person", "time", "steps"], orient="row")))
    assert found["knn", "all"] == pytest.approx(0.05)
    assert found["likelihood", "1 day"] == 1
    assert found["intraday", "1 day"] > 0.5


def test_the_telling_column_is_named():
    rng = np.random.default_rng(0)
    days = np.stack(
        [rng.normal(8_000, 2_000, (20, 20)), rng.normal(np.arange(20)[:, None] * 90, 9, (20, 20))], axis=2
    )
    columns = [leak for leak in wearaudit.audit(frame_of(days.tolist())).leaks if leak.kind == "column"]
    assert [(leak.name, leak.rate > 0.9) for leak in columns] == [("calories", True), ("steps", False)]


def test_per_person_risk_averages_to_the_rate(simulated_audit):
    risks = simulated_audit.per_person
    assert risks["person"][0] == "simulated-01"
    assert risks["took-part"].mean() == pytest.approx(simulated_audit.scenarios["took-part"].rate)


DAYS = st.lists(
    st.tuples(*[st.sampled_from([0.0, 1.0, 250.0, -4.0, 1e15, None])] * 2), min_size=1, max_size=18
)


@settings(max_examples=25)
@given(st.lists(DAYS, min_size=2, max_size=7))
def test_any_small_study_is_measured_in_full(people):
    result = wearaudit.audit(frame_of([[(1.0, 1.0), *days] for days in people]))
    assert not [skipped for skipped in result.skipped if skipped.status == "not measured"]
    for scenario in result.scenarios.values():
        assert all(0 <= row.low <= row.rate <= row.high <= 1 for row in (scenario, *scenario.attempts))
    assert result.verdict.outcome != "below"
    assert "Verdict" in result.to_html()


@pytest.mark.parametrize(
    ("name", "people", "knn", "floors"),
    [
        ("furberg/*/dailyActivity_merged.csv", 33, (0.64, 0.51, 0.35), (0.94, 0.76, 0.44)),
        ("pmdata/daily", 16, (0.78, 0.46, 0.32), (0.78, 0.59, 0.38)),
        ("lifesnaps", 64, (0.24, 0.18, 0.12), (0.52, 0.35, 0.16)),
    ],
)
def test_public_data_reach_the_reference_rates(public, name, people, knn, floors):
    options = {"columns": "steps,calories", "drop_zeros": True, "min_days": 20, "scenario": "other-days"}
    result = wearaudit.audit(list(public.glob(name)), **options)
    found, amounts = rates(result), ("all", "7 days", "1 day")
    assert result.data.people == people
    assert [found["knn", known] for known in amounts] == pytest.approx(knn, abs=0.02)
    for known, floor in zip(amounts, floors, strict=True):
        assert max(found["knn", known], found["likelihood", known]) >= floor - 0.02


def test_furberg_as_published(public, tmp_path):
    result = wearaudit.audit(public / "furberg", out=tmp_path)
    assert (result.data.people, result.data.resolutions) == (35, ("day", "hour", "minute"))
    assert (len(result.scenarios), result.skipped, result.verdict.outcome) == (5, (), "exceeds")
    written = "".join(path.read_text() for path in tmp_path.iterdir())
    assert not [
        text for text in (*result.per_person["person"], "Fitabase Data", "_merged") if text in written
    ]
