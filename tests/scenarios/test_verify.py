import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError
from wearaudit.cli import app

RENAMED = pl.col("person").str.replace("c0x", "R")


def key_of(original):
    return original.select(pseudonym=RENAMED, person="person").unique()


def copied(result):
    return round(result.scenarios["copies"].rate * result.data.people)


def test_a_verbatim_copy_is_caught_with_no_key(cohort):
    result = wearaudit.verify(cohort(16).with_columns(RENAMED), original=cohort(16))
    assert (result.verdict.outcome, copied(result)) == ("exceeds", 16)


def test_a_disguised_copy_is_caught_with_no_key(cohort, rng):
    release = cohort(30).with_columns(
        RENAMED,
        pl.col("time") + pl.duration(days=pl.Series(rng.integers(-99, 99, 30).repeat(28))),
        *(pl.col(name) * pl.Series(rng.normal(1, 0.02, 840)) for name in ("steps", "calories")),
    )
    result = wearaudit.verify(release, original=cohort(30))
    assert (result.verdict.outcome, copied(result) > 24) == ("exceeds", True)


@pytest.mark.parametrize("people", [16, 200])
@pytest.mark.parametrize(
    ("days", "columns"),
    [(28, ["steps", "calories"]), (28, ["steps"]), (7, ["steps", "calories"]), (7, ["steps"])],
)
def test_part_of_a_single_person_is_caught_with_no_key(cohort, people, days, columns):
    original, release = cohort(people), cohort(people, seed=1).to_pandas()
    first = 28 - days
    release.loc[5 * 28 : 5 * 28 + days - 1, columns] = (
        original[2 * 28 + first : 3 * 28].select(columns).to_numpy()
    )
    result = wearaudit.verify(release, original=original)
    assert (result.verdict.outcome, copied(result)) == ("exceeds", 1)


@pytest.mark.parametrize("given_as", ["frame", "file", "folder"])
def test_a_release_whose_ids_and_dates_repeat_is_judged(cohort, tmp_path, given_as):
    shuffled = pl.col("person").shuffle(0), pl.col("time").shuffle(1).dt.date()
    release = cohort(8, 10, seed=1).with_columns(shuffled)
    assert release.select("person", "time").is_duplicated().any()
    release.write_csv(tmp_path / "days.csv")
    source = {"frame": release, "file": tmp_path / "days.csv", "folder": tmp_path}[given_as]
    result = wearaudit.verify(source, original=cohort(8, 10))
    assert (result.records > 8, copied(result)) == (True, 0)


def test_without_outsiders_it_never_says_below(cohort):
    result = wearaudit.verify(cohort(300, 10, seed=1), original=cohort(300, 10))
    assert (result.verdict.outcome, result.scenarios.keys()) == ("inconclusive", {"copies"})
    assert "--outsiders" in repr(result)
    assert "--key" in result.to_html()


def test_with_outsiders_an_unrelated_release_is_below(cohort):
    release, outsiders = cohort(400, 10, seed=1), cohort(400, 10, seed=2)
    result = wearaudit.verify(release, original=cohort(400, 10), outsiders=outsiders)
    assert (result.verdict.outcome, result.outsiders) == ("below", 400)
    with_more = wearaudit.verify(
        release.with_columns(pin=pl.int_range(4000) % 97), original=cohort(400, 10), outsiders=outsiders
    )
    assert with_more.verdict.outcome == "inconclusive"


def test_a_key_gives_the_figures_of_an_audit(cohort):
    original = cohort(20)
    result = wearaudit.verify(original.with_columns(RENAMED), original=original, key=key_of(original))
    for name, scenario in result.before.items():
        assert result.scenarios[name].rate >= scenario.rate - 1e-9
    assert result.scenarios["membership"].outcome == "exceeds"


def test_a_wrong_key_hides_no_copy(cohort):
    original = cohort(20)
    key = key_of(original).sort("person").with_columns(pl.col("person").reverse())
    assert (
        wearaudit.verify(original.with_columns(RENAMED), original=original, key=key)
        .scenarios["known-days"]
        .rate
        == 1
    )


def test_banded_attributes_are_still_known(cohort, rng):
    original = cohort(20).with_columns(age=pl.Series(np.arange(20, 80, 3).repeat(28)))
    release = cohort(20, seed=1).with_columns(
        original.select(RENAMED).to_series(), age="decade " + (original["age"] // 10).cast(pl.String)
    )
    attempts = (
        wearaudit.verify(release, original=original, key=key_of(original))
        .scenarios["known-attributes"]
        .attempts
    )
    assert attempts[0].rate == pytest.approx(6 / 20)


def test_rare_values_are_named(cohort):
    original = cohort(20).with_columns(mood=pl.Series(["odd"] + ["low", "glad"] * 279 + ["low"]))
    release = cohort(20, seed=1).with_columns(original["mood"], steps=pl.col("steps") * 3)
    found = {(rare.column, rare.kind) for rare in wearaudit.verify(release, original=original).rare_values}
    assert {("mood", "category"), ("steps", "extreme")} <= found


def test_a_participant_among_the_outsiders_is_left_out(cohort):
    outsiders = pl.concat([cohort(12)[:28], cohort(12, seed=2)])
    assert wearaudit.verify(cohort(12, seed=1), original=cohort(12), outsiders=outsiders).outsiders == 12


def test_what_would_lower_the_figure_is_refused(cohort):
    original, release = cohort(12), cohort(12, seed=1)
    for given, cause in (
        ({"outsiders": original[: 4 * 28]}, "also in the original"),
        ({"key": key_of(original)}, "No pseudonym"),
        ({"key": pl.DataFrame({"pseudonym": ["c1x01"], "person": ["nobody"]})}, "not in the original"),
    ):
        with pytest.raises(InputError, match=cause):
            wearaudit.verify(release, original=original, **given)
    with pytest.raises(InputError, match="no column in common"):
        wearaudit.verify(release.rename({"steps": "left", "calories": "right"}), original=original)


@pytest.mark.parametrize(
    ("seed", "limit", "status"), [(0, [], 0), (0, ["--max-risk", "0.09"], 1), (1, ["--max-risk", "0.09"], 3)]
)
def test_the_command(cohort, tmp_path, seed, limit, status):
    cohort(12).write_csv(tmp_path / "original.csv")
    cohort(12, seed=seed).write_csv(tmp_path / "release.csv")
    paths = [str(tmp_path / name) for name in ("release.csv", "original.csv", "out")]
    ran = CliRunner().invoke(
        app, ["verify", paths[0], "--original", paths[1], "--out", paths[2], "--json", *limit]
    )
    assert ran.exit_code == status
    stored = wearaudit.load(tmp_path / "out/results.json")
    assert json.loads(ran.stdout)["verdict"]["outcome"] == stored.verdict.outcome
    assert isinstance(stored, wearaudit.Verification)
