"""Every row of a release keeps the rules that the study keeps."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def pair(kit):
    rng = np.random.default_rng(0)
    frame = kit.days(40, 28)
    count = len(frame)

    def drawn(mean, between, within):
        return (rng.normal(mean, between, 40)[frame["person"]] + rng.normal(0, within, count)).round()

    worn = rng.random(count) > 0.15
    frame["steps"] = np.where(worn, drawn(8000, 1500, 2000).clip(300), 0)
    frame["km"] = (frame["steps"] * rng.normal(0.0007, 0.00003, count)).round(3)
    frame["pulse"] = pd.Series(drawn(70, 5, 3)).where(worn)
    frame["active"], frame["light"] = drawn(150, 25, 30), drawn(220, 30, 40)
    frame["sitting"] = 1440 - frame["active"] - frame["light"]
    frame["in_bed"] = drawn(450, 30, 50)
    frame["asleep"] = frame["in_bed"] - rng.gamma(2, 20, count).round()
    frame["efficiency"] = (100 * frame["asleep"] / frame["in_bed"]).round()
    frame["goal"] = rng.choice([6000, 8000, 9000], 40)[frame["person"]]
    frame["over_10k"] = (frame["steps"] >= 10_000).astype(int)
    frame["goal_met"] = (frame["steps"] >= frame["goal"]).astype(int)
    frame["workout"] = rng.choice(["rest", "run", "swim"], count)
    frame["workout_minutes"] = pd.Series(5 * rng.integers(2, 60, count)).where(frame["workout"] != "rest")
    place = rng.choice(3, count, p=[0.6, 0.3, 0.1])
    frame[["home", "work", "away"]] = np.eye(3, dtype=int)[place]
    frame["day"] += rng.integers(0, 40, 40)[frame["person"]]
    frame["weekday"] = pd.to_datetime(frame["day"], unit="D").dt.day_name()
    frame["week"] = np.tile(np.arange(28) // 7 + 1, 40)
    return frame, *kit.redraw(frame)


RULES = {
    "a fixed total": lambda f: f["active"] + f["light"] + f["sitting"] == 1440,
    "an order": lambda f: f["asleep"] <= f["in_bed"],
    "a ratio": lambda f: (100 * f["asleep"] / f["in_bed"] - f["efficiency"]).abs() <= 0.75,
    "a threshold": lambda f: f["over_10k"] == (f["steps"] >= 10_000),
    "a comparison": lambda f: f["goal_met"] == (f["steps"] >= f["goal"]),
    "shared zeros": lambda f: (f["steps"] == 0) == (f["km"] == 0),
    "a zero and a gap": lambda f: (f["steps"] == 0) == f["pulse"].isna(),
    "a category and a gap": lambda f: (f["workout"] == "rest") == f["workout_minutes"].isna(),
    "a grid": lambda f: f["workout_minutes"].fillna(0) % 5 == 0,
    "one of several": lambda f: f["home"] + f["work"] + f["away"] == 1,
    "the weekday": lambda f: f["weekday"] == pd.to_datetime(f["day"], unit="D").dt.day_name(),
    "the week of the study": lambda f: (
        f["week"] == (f["day"] - f.groupby("person")["day"].transform("min")) // 7 + 1
    ),
    "a constant": lambda f: f.groupby("person")["goal"].transform("nunique") == 1,
}


@pytest.mark.parametrize("name", RULES)
def test_every_row_keeps(pair, name):
    study, release, _ = pair
    assert RULES[name](study).all()
    assert RULES[name](release).all()


def test_repairs_leave_the_means_alone(pair):
    study, release = (frame.drop(columns=["person", "day"]).select_dtypes("number") for frame in pair[:2])
    assert ((release.mean() - study.mean()).abs() / study.std()).max() < 0.1


def test_the_rules_are_told_without_values(pair):
    told = "\n".join(pair[2].rules)
    assert "add up to a fixed total" in told
    assert "asleep is never above in_bed" in told
    assert "workout_minutes keeps its steps" in told
    assert not any(value in told for value in ("1440", "10000", "rest", "Monday"))


def test_zeros_that_stand_for_a_missing_column_do_not_spread_to_worn_days(kit, rng):
    frame = kit.days(40, 40)
    worn, synced = rng.random((2, len(frame))) > [[0.35], [0.1]]
    moved = worn & (rng.random(len(frame)) > 0.03)
    frame["steps"] = pd.Series(rng.integers(1000, 9000, len(frame))).where(worn & synced)
    for name in ("light", "hard"):
        frame[name] = pd.Series(moved * rng.integers(10, 200, len(frame))).where(synced)
    shares = [(rows["light"][rows["steps"].notna()] == 0).mean() for rows in (frame, kit.redraw(frame)[0])]
    assert shares[1] == pytest.approx(shares[0], abs=0.015)
