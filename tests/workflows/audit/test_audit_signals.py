from dataclasses import replace

import numpy as np
import pytest

import wearaudit
from wearaudit import InputError, Study
from wearaudit.attacks.episodes import sensors
from wearaudit.risk.linking import Amount, link
from wearaudit.samples.dividing import divide
from wearaudit.workflows.options import check_options
from wearaudit.workflows.tracks import sample_study


def rates(result, split):
    rows = sorted((row for row in result.linkage if row.split == split), key=lambda row: row.rate)
    return {row.known: row.rate for row in rows}


@pytest.fixture(scope="module")
def study():
    return wearaudit.simulate_signals(10, 3, distinct=1.5)


@pytest.fixture(scope="module")
def result(study):
    return wearaudit.audit(study)


def test_both_risks_are_reported_and_the_sessions_named(result):
    assert rates(result, "halves")["1 episode"] > rates(result, "days")["1 episode"] > 0.15
    assert list(rates(result, "halves")) == ["1 episode", "1 minute", "all"]
    assert (result.sessions.released, result.sessions.known) == ({"visit 1": 10}, {"visit 2": 10})
    assert {(leak.split, leak.columns[0]) for leak in result.leaks} == {
        (split, channel) for split in ("halves", "days") for channel in ("acc", "ppg", "eda", "temp")
    }
    page = result.to_html()
    assert "From another day" in page
    assert "piece of the very recording" in page
    assert "simulated-0" not in page + result.to_json()


def test_jobs_change_nothing(study, result):
    assert wearaudit.audit(study, jobs=1, scenario="other-days").linkage == result.linkage


def test_one_day_each_says_that_other_days_were_not_measured():
    result = wearaudit.audit(wearaudit.simulate_signals(3, 1, sessions=1), scenario="other-days")
    assert {row.split for row in result.linkage} == {"halves"}
    assert "other-day risk was not measured" in repr(result)


def test_identical_people_score_chance():
    result = wearaudit.audit(
        wearaudit.simulate_signals(12, 3, distinct=0), scenario="other-days", split="days"
    )
    assert rates(result, "days")["1 episode"] < 2 / 12


def test_a_missing_channel_and_a_still_arm_are_tolerated(study):
    def still_without_pulse(recording):
        signals = recording.load()
        signals = {
            "acc": replace(signals["acc"], values=0 * signals["acc"].values + 0.58),
            "eda": signals["eda"],
        }
        return replace(recording, channels=tuple(signals), load=signals.copy)

    recordings = tuple(
        still_without_pulse(r) if n in (0, 1, 3) else r for n, r in enumerate(study.recordings[:10])
    )
    result = wearaudit.audit(Study((), recordings=recordings), scenario="other-days")
    assert {row.targets for row in result.linkage} == {5}
    assert not [skipped for skipped in result.skipped if skipped.status == "not measured"]


def test_a_session_named_after_a_person_or_date_is_not_shown(study):
    names = ["simulated-01", "2024-03-05"]
    recordings = tuple(replace(r, session=names[n % 2]) for n, r in enumerate(study.recordings[:6]))
    result = wearaudit.audit(Study((), recordings=recordings), scenario="other-days", attack="linear")
    assert (result.sessions.released, result.sessions.known) == ({"": 3}, {"": 3})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sessions": "visit 1:visit 9"}, "visit 1, visit 2"),
        ({"sessions": "visit 1:Visit 1"}, "both"),
        ({"sessions": "visit 1"}, "pre:post"),
        ({"attack": "knn"}, "sensors"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        wearaudit.audit(wearaudit.simulate_signals(2, 0.5), **options)


def test_tables_and_recordings_are_audited_together():
    both = replace(wearaudit.simulate(5, 16), recordings=wearaudit.simulate_signals(5, 1).recordings)
    result = wearaudit.audit(both)
    assert {row.resolution for row in result.linkage} == {"day", "episode"}
    assert "Which sensors" in result.to_html()


def test_stress_predict_reaches_the_reference_and_chance_when_shuffled(public):
    options = check_options()
    (track,) = sample_study(wearaudit.read(public / "stress-predict"), options, None)[0].tracks
    split, ids = divide(track, "halves", 0)
    one, everything = Amount("", 1), Amount("", 0)
    linked = link(sensors, split, [one, everything], seed=0)
    assert len(ids) == 35
    assert linked.hits(one).mean() > 0.55
    assert linked.hits(everything).sum() >= 33
    shuffled = replace(split.release, values=np.random.default_rng(0).permutation(split.release.values))
    assert link(sensors, replace(split, release=shuffled), [one], seed=0).hits(one).mean() < 0.05


def test_hongn_as_published(public):
    result = wearaudit.audit(public / "hongn", attack="linear", scenario="other-days")
    assert result.data.people == 36
    assert {row.targets for row in result.linkage if row.split == "days"} == {30}
    assert set(result.sessions.known) == {"AEROBIC", "ANAEROBIC", "STRESS"}
    kinds = {note.text.split(":")[0] for note in result.notes}
    assert kinds >= {"Repeated stretch", "Impossible values", "Flat or invalid channel"}
    assert "S02" not in result.to_json()
