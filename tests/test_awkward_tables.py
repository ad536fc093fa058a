"""Tables with empty, constant and exclusive columns, few people and ragged series, through `audit` and `protect`."""

import json
import os
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wearaudit

EXAMPLES = int(os.environ.get("WEARAUDIT_EXAMPLES", "8"))  # raise it to search further
KINDS = {
    "steps": lambda rows: rows["level"].round(),
    "calories": lambda rows: 1_500 + rows["level"] / 20,
    "empty": lambda rows: rows["level"].clear(rows.height),
    "constant": lambda rows: rows["level"] * 0 + 7,
    "zero": lambda rows: rows["level"] * 0,
    "run": lambda rows: rows["level"].set(rows["turn"], 0),
    "bike": lambda rows: rows["level"].set(~rows["turn"], 0),
    "odd days": lambda rows: rows["level"].set(rows["turn"], None),
    "even days": lambda rows: rows["level"].set(~rows["turn"], None),
    "once": lambda rows: rows["level"].head(1).extend_constant(None, rows.height - 1),
    "one person's": lambda rows: rows["level"].set(rows["number"] > 0, None),
    "late": lambda rows: rows["level"].set(rows["day"] < 4, None),
    "negative": lambda rows: -rows["level"],
    "huge": lambda rows: rows["level"] * 1e30,
    "tiny": lambda rows: rows["level"] * 1e-30,
    "flag": lambda rows: rows["turn"],
    "mood": lambda rows: rows["turn"].replace_strict({True: "good", False: "bad"}),
    "one label": lambda rows: rows["turn"].replace_strict({True: "worn", False: None}),
    "trait": lambda rows: rows["number"] % 2,
    "bedtime": lambda rows: rows["time"] + (rows["level"] * 3e6).cast(pl.Duration("us")),
}


def table(kinds, days, hours, seed):
    """`days` holds each person's number of days."""
    rng = np.random.default_rng(seed)
    keys = [(n, day, hour) for n, count in enumerate(days) for day in range(count) for hour in range(hours)]
    rows = pl.DataFrame(keys, ["number", "day", "hour"], orient="row").with_columns(
        time=pl.Series([datetime(2024, 1, 15) + timedelta(day, hours=hour) for _, day, hour in keys]),
        level=rng.gamma(6, 1_000, len(keys)),
        turn=rng.random(len(keys)) < 0.5,
    )
    columns = {kind: KINDS[kind](rows) for kind in kinds}
    return pl.DataFrame({"id": "p" + rows["number"].cast(pl.String), "date": rows["time"], **columns})


tables = st.builds(
    table,
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5, unique=True),
    st.lists(st.sampled_from([1, 2, 3, 9, 16]), min_size=2, max_size=14),
    st.sampled_from([1, 1, 1, 3]),
    st.integers(0, 99),
)


def too_little(frame):
    """Whether a refusal is right: under two people have a value."""
    valued = frame.filter(pl.any_horizontal(pl.exclude("id", "date").is_not_null()))
    return valued["id"].n_unique() < 2


def check(results):
    json.loads(results.to_json(), parse_constant=pytest.fail)
    for scenario in results.scenarios.values():
        for figure in (scenario, *scenario.attempts):
            assert -1e-9 <= figure.low <= figure.rate + 1e-9 <= figure.high + 2e-9 <= 1 + 3e-9


@settings(max_examples=EXAMPLES)
@example(table(["steps", "run", "bike", "odd days", "even days"], [16] * 6, 1, 0))
@example(table(["empty", "constant", "once"], [1, 9, 9], 3, 0))
@given(tables)
def test_audit(frame):
    try:
        results = wearaudit.audit(frame, jobs=1)
    except wearaudit.InputError:
        assert too_little(frame)
        return
    check(results)
    assert "<html" in results.to_html()


@pytest.mark.parametrize("steps", ["", '[[step]]\nuse = "redraw"\n'], ids=["real", "synthetic"])
@settings(max_examples=EXAMPLES // 2)
@example(table(["steps", "run", "bike", "odd days", "even days"], [9] * 12, 1, 0))
@given(tables)
def test_protect(tmp_path_factory, steps, frame):
    folder = tmp_path_factory.mktemp("protect")
    (folder / "recipe.toml").write_text(steps)
    try:
        results = wearaudit.protect(
            frame, out=folder / "out", recipe=folder / "recipe.toml", accept_risk="test", jobs=1
        )
    except wearaudit.InputError:
        # Only too few people, or columns that too few of them have, leave nothing to release.
        assert "steps" not in frame.columns or frame["id"].n_unique() < 10
        return
    check(results)
    assert results.released
    assert not set(wearaudit.read(folder / "out/release").people) & set(frame["id"])
