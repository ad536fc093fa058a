"""What an analyst finds in a release is what they would find in the study."""

import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import wearaudit
from wearaudit.parallel import connected
from wearaudit.protections.synthesis import Dial, cohort
from wearaudit.samples.panels import study_panel


def within(frame, name):
    return frame[name] - frame.groupby("person")[name].transform("mean")


def means(frame, name):
    return frame.groupby("person")[name].mean()


def weekend(frame):
    return (frame["day"] + 3) % 7 >= 5


def by_person(frame, values):
    return np.asarray(values)[frame["person"]]


@pytest.fixture(scope="module")
def study(kit):
    """Steps and pulse go together within people, and against each other between them."""
    rng = np.random.default_rng(1)
    frame = kit.days(60, 42)
    count = len(frame)
    fitness, male = rng.normal(size=60), np.arange(60) % 2
    effort = rng.normal(size=count)
    spread = by_person(frame, np.exp(rng.normal(0, 0.4, 60)))
    elapsed = frame["day"] - frame["day"].min()
    frame["steps"] = np.exp(
        8.8 + 0.3 * by_person(frame, fitness) + 0.3 * effort - 0.25 * weekend(frame)
    ).round()
    frame["pulse"] = (
        65 - by_person(frame, 4 * fitness + rng.normal(0, 2, 60)) + effort + rng.normal(0, 1.5, count)
    ).round(3)
    frame["sleep"] = (420 + spread * (15 * np.roll(effort, 1) + rng.normal(0, 30, count)) - elapsed).round()
    frame["calories"] = (
        2000 + by_person(frame, 500 * male + rng.normal(0, 150, 60)) + rng.normal(0, 200, count)
    ).round()
    frame["weight"] = (
        by_person(frame, rng.normal(75, 3, 60)) + lfilter([0.4], [1, -0.95], rng.normal(size=count))
    ).round(3)
    frame["exercise"] = np.where(
        effort + rng.normal(size=count) > 0.7, rng.gamma(2, 20, count).round() + 1, 0
    )
    frame["mood"] = np.array(["glad", "low", "tense"])[
        np.argmax(rng.normal(size=(count, 3)) + np.outer(effort, [0, 0, 1]), axis=1)
    ]
    frame["sex"] = by_person(frame, np.array(["f", "m"])[male])
    frame["age"] = by_person(frame, (45 - 8 * fitness + rng.normal(0, 6, 60)).round())
    return frame


@pytest.fixture(scope="module")
def release(kit, study):
    return kit.redraw(study, ["sex", "age"])[0]


FINDINGS = {
    "mean": (lambda f: f["steps"].mean(), 60),
    "skew": (lambda f: f["steps"].mean() / f["steps"].median(), 0.03),
    "zeros": (lambda f: (f["exercise"] == 0).mean(), 0.01),
    "within people": (lambda f: within(f, "steps").corr(within(f, "pulse")), 0.02),
    "between people": (lambda f: means(f, "steps").corr(means(f, "pulse")), 0.04),
    "next day": (lambda f: within(f, "steps").corr(within(f, "sleep").groupby(f["person"]).shift(-1)), 0.02),
    "memory": (lambda f: within(f, "weight").corr(within(f, "weight").groupby(f["person"]).shift()), 0.03),
    "share between people": (lambda f: 1 - within(f, "calories").var() / f["calories"].var(), 0.03),
    "differences in spread": (lambda f: np.log(f.groupby("person")["sleep"].std()).std(), 0.07),
    "weekend": (lambda f: f["steps"][weekend(f)].mean() - f["steps"][~weekend(f)].mean(), 120),
    "time in the study": (lambda f: np.polyfit(f["day"], within(f, "sleep"), 1)[0], 0.1),
    "a category": (lambda f: within(f, "steps")[f["mood"] == "tense"].mean(), 120),
    "a group": (lambda f: f.groupby("sex")["calories"].mean().diff().iloc[-1], 40),
    "an attribute": (lambda f: means(f, "age").corr(means(f, "steps")), 0.06),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_a_clear_finding_is_kept(study, release, name):
    estimate, tolerance = FINDINGS[name]
    assert abs(estimate(study)) > 3 * tolerance
    assert estimate(release) == pytest.approx(estimate(study), abs=tolerance)


def test_what_is_not_established_is_zero_and_named_unless_it_is_held(kit):
    rng = np.random.default_rng(3)
    frame = kit.days(40, 20)
    a, b = rng.normal(size=(2, 40, 20))
    a, b = (values - values.mean(axis=1, keepdims=True) for values in (a, b))
    b += (0.045 - (a * b).sum() / (a * a).sum()) * a
    frame = frame.assign(a=a.ravel(), b=b.ravel())
    shrunk, panel = kit.redraw(frame)
    assert abs(shrunk["a"].corr(shrunk["b"])) < 0.015
    assert any(line.startswith("a within people with b") for line in panel.shrunk)
    assert not any(character.isdigit() for line in panel.shrunk for character in line)
    held, panel = kit.redraw(frame, hold=(("a", "b"),))
    assert held["a"].corr(held["b"]) == pytest.approx(frame["a"].corr(frame["b"]), abs=0.015)
    assert not any(line.startswith("a within people with b") for line in panel.shrunk)


def test_a_release_adds_no_false_findings(kit):
    """A plain draw from a fitted model doubles an estimate's variance, and finds an effect in about 17%."""
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        frame = kit.days(30, 14)
        for name in "ab":
            frame[name] = by_person(frame, rng.normal(size=30)) + rng.normal(size=len(frame))
        release = kit.redraw(frame, seed=seed)[0]
        pairs = (within(release, "a"), within(release, "b")), (means(release, "a"), means(release, "b"))
        found.append([stats.pearsonr(*pair).pvalue < 0.05 for pair in pairs])
    assert (np.mean(found, axis=0) <= 0.07).all()


@pytest.mark.parametrize("timing", ["fixed", "varied"])
def test_a_trial_keeps_its_phases_in_order_and_its_effect(kit, rng, timing):
    frame = kit.days(80, 30)
    elapsed = frame["day"] - frame["day"].min()
    onset = by_person(frame, np.full(80, 7) if timing == "fixed" else rng.integers(5, 12, 80))
    frame["stage"] = np.select([elapsed < onset, elapsed < onset + 12], ["run-in", "dosing"], "after")
    frame["group"] = np.where(frame["person"] % 2, "x", "y")
    treated = (frame["group"] == "x") & (frame["stage"] == "dosing")
    frame["steps"] = (
        by_person(frame, rng.normal(8000, 2000, 80)) + rng.normal(0, 1500, len(frame)) + 2500 * treated
    ).round()
    frame["day"] += by_person(frame, rng.integers(0, 60, 80))
    frame = frame[elapsed < by_person(frame, rng.choice([15, 30, 30, 30], 80))]
    release = kit.redraw(frame, ["group"])[0]
    place = release["stage"].map({"run-in": 0, "dosing": 1, "after": 2})
    assert place.groupby(release["person"]).diff().dropna().isin([0, 1]).all()

    def effect(rows):
        cells = rows.groupby(["group", "person", "stage"])["steps"].mean().unstack()
        change = (cells["dosing"] - cells["run-in"]).groupby("group").mean()
        return change["x"] - change["y"]

    assert effect(release) == pytest.approx(effect(frame), abs=300)


def test_a_crossover_keeps_both_orders(kit, rng):
    frame = kit.days(40, 20)
    second = frame["day"] - frame["day"].min() >= 10
    frame["order"] = np.where(frame["person"] % 2, "ab", "ba")
    frame["drug"] = np.where(second == (frame["order"] == "ab"), "b", "a")
    frame["sleep"] = (rng.normal(400, 30, len(frame)) + 25 * (frame["drug"] == "b")).round()
    release = kit.redraw(frame, ["order"])[0]
    taken = release.groupby("person").agg(
        order=("order", "first"), drugs=("drug", lambda d: "".join(d[d != d.shift()]))
    )
    assert (taken["order"] == taken["drugs"]).all()
    assert release.groupby("drug")["sleep"].mean().diff()["b"] == pytest.approx(25, abs=5)


def test_a_passing_event_is_no_phase(kit, rng):
    frame = kit.days(60, 30).assign(fall=lambda f: (rng.random(len(f)) < 0.012).astype(int))
    assert not any("phases" in rule for rule in kit.redraw(frame)[1].rules)


def test_who_has_which_columns_runs_of_non_wear_and_dropping_out(kit, rng):
    frame = kit.days(70, 60)
    elapsed = frame["day"] - frame["day"].min()
    worn = lfilter([0.4], [1, -0.9], rng.normal(size=len(frame))) > -1
    worn &= elapsed < by_person(frame, rng.integers(15, 90, 70))
    frame["steps"] = pd.Series(rng.normal(8000, 2000, len(frame)).round()).where(worn)
    frame["oxygen"] = pd.Series(rng.normal(96, 1, len(frame)).round()).where(worn & (frame["person"] < 28))
    release = kit.redraw(frame)[0]

    def pattern(rows):
        has, week = rows["steps"].notna(), (rows["day"] - rows["day"].min()) // 7
        return [
            has.mean(),
            has[week == 0].mean(),
            has[week == 7].mean(),
            has.corr(has.groupby(rows["person"]).shift()),
        ]

    assert pattern(release) == pytest.approx(pattern(frame), abs=0.07)
    assert release.dropna()["person"].nunique() == pytest.approx(28, abs=2)
    assert not (release["oxygen"].notna() & release["steps"].isna()).any()


def test_a_season_is_kept_and_a_single_date_is_not(kit, rng):
    frame = kit.days(30, 300)
    holiday = frame["day"] == frame["day"].min() + 100
    season = np.cos(2 * np.pi * frame["day"] / 365.25)
    frame["steps"] = (8000 - 1000 * season + 4000 * holiday + rng.normal(0, 1500, len(frame))).round()
    release = kit.redraw(frame)[0]
    assert np.polyfit(np.cos(2 * np.pi * release["day"] / 365.25), release["steps"], 1)[0] == pytest.approx(
        -1000, abs=100
    )
    assert release["steps"][release["day"] == frame["day"][holiday].iloc[0]].mean() < 10_000


def test_batches_are_drawn_on_the_threads_that_were_given_with_the_same_result(monkeypatch):
    monkeypatch.setattr(cohort, "BATCH_PEOPLE", 100)
    monkeypatch.setattr(cohort, "BATCH_ROWS", 1)
    threads, shown, batch = set(), [], cohort._batch
    monkeypatch.setattr(cohort, "_batch", lambda *given: threads.add(threading.get_ident()) or batch(*given))
    panel, drawn = study_panel(wearaudit.simulate(300, 8)), {}
    for jobs in 1, 2:
        with connected(None, jobs, lambda *call: shown.append(call)):
            drawn[jobs] = cohort.synthesise(panel, Dial(0, 5, ()), np.random.default_rng(0)).values
        assert (len(threads) > 1) == (jobs > 1)
    np.testing.assert_array_equal(drawn[1], drawn[2])
    assert shown == [("Drawing synthetic people", done, 3) for done in range(4)] * 2


def test_batches_together_keep_what_only_the_whole_study_establishes(kit, rng, monkeypatch):
    monkeypatch.setattr(cohort, "BATCH_PEOPLE", 100)
    monkeypatch.setattr(cohort, "BATCH_ROWS", 1)
    frame = kit.days(1000, 8).assign(a=rng.normal(size=8000))
    frame["b"] = 0.05 * frame["a"] + rng.normal(size=8000)
    release = kit.redraw(frame)[0]
    assert release["person"].nunique() == 1000
    assert release["a"].corr(release["b"]) == pytest.approx(frame["a"].corr(frame["b"]), abs=0.012)
