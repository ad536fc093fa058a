from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import Study
from wearaudit.signals.screening import screen
from wearaudit.signals.summaries import summarise
from wearaudit.utility import Baseline

CHANNELS = {
    "hr": "heart rate",
    "hrv": "heart-rate variability",
    "activity": "activity level",
    "responses": "skin responses",
    "eda": "skin conductance level",
    "temp": "temperature",
}


def unsound(utility):
    return {analysis.name for analysis in utility.analyses if not analysis.sound}


def released(study, change=lambda signals: signals):
    """Under pseudonyms, with a shift of its own for each recording, and the key."""
    recordings, rows = [], []
    for number, recording in enumerate(study.recordings):
        name, shift = recording.person[::-1] + "x", -7e8 + 5_000_003 * number
        signals = {n: replace(s, start=s.start + shift) for n, s in change(recording.load()).items()}
        recordings.append(
            Recording(name, recording.session, recording.start + shift, tuple(signals), signals.copy)
        )
        rows.append((name, recording.person, f"part-{number}", shift))
    key = pl.DataFrame(rows, ["pseudonym", "person", "recording", "seconds_moved"], orient="row")
    return Study((), recordings=tuple(recordings)), key


def changed(name, change):
    return lambda signals: signals | {name: replace(signals[name], values=change(signals[name].values))}


@pytest.fixture(scope="module")
def summaries():
    """Thirty people by the minute, whose heart rate is higher under stress."""
    rng, recordings = np.random.default_rng(0), []
    for person in range(30):
        levels = rng.normal(0, 2, len(CHANNELS))
        for visit, session in enumerate(("rest", "stress")):
            start = 1.7e9 + visit * 86_400
            values = 20 + levels[:, None] + rng.normal(0, 1, (len(CHANNELS), 40))
            values[0] += 6 * visit
            signals = {
                name: Signal(row, 1 / 60, start, "") for name, row in zip(CHANNELS, values, strict=True)
            }
            recordings.append(Recording(f"p{person:02}", session, start, tuple(signals), signals.copy))
    return Study((), recordings=tuple(recordings))


@pytest.fixture(scope="module")
def baseline(summaries):
    return Baseline(summaries)


@pytest.mark.parametrize("keyed", [True, False])
def test_a_copy_loses_nothing(baseline, summaries, keyed):
    release, key = released(summaries)
    utility = baseline.compare(release, key if keyed else None)
    assert utility.loss == pytest.approx(0, abs=1e-9)
    assert not unsound(utility)
    assert bool(utility.unchecked) != keyed


@pytest.mark.parametrize("keyed", [True, False])
@pytest.mark.parametrize("name", CHANNELS)
def test_each_summary_is_checked(baseline, summaries, name, keyed):
    release, key = released(summaries, changed(name, lambda values: values - values.mean() + 20))
    utility = baseline.compare(release, key if keyed else None, thorough=False)
    assert unsound(utility) & set(CHANNELS.values()) == {CHANNELS[name]}
    assert utility.failed_columns == (name,)


def test_with_a_key_minutes_must_be_in_their_place(baseline, summaries):
    release, key = released(summaries, changed("temp", lambda values: values[::-1]))
    assert "temperature" in unsound(baseline.compare(release, key))


def test_the_session_is_predicted_from_the_release(summaries):
    baseline = Baseline(summaries, label="Session")
    assert baseline.compare(*released(summaries)).analyses[0].sound
    normalised = released(summaries, changed("hr", lambda values: values - values.mean() + 20))
    assert "predicting session" in unsound(baseline.compare(*normalised))


def test_raw_signals_and_their_summaries():
    study = wearaudit.simulate_signals(5, 4, sessions=1)
    baseline = Baseline(study, keep=["eda"])
    assert baseline.compare(*released(study)).loss == pytest.approx(0, abs=1e-3)

    utility = baseline.compare(*released(study, lambda signals: summarise(screen(signals)[0], 60)))
    assert unsound(utility) == {"raw signals"}
    lost = {one.column: one.how for one in utility.lost_columns}
    assert lost == {"acc": "withheld", "ppg": "withheld", "eda": "coarser", "temp": "coarser"}

    def without(name):
        return baseline.compare(
            *released(study, lambda signals: {n: s for n, s in signals.items() if n != name})
        )

    no_pulse, no_skin = without("ppg"), without("eda")
    assert {"heart rate", "heart-rate variability"} <= unsound(no_pulse)
    assert {a.name for a in no_skin.analyses if a.requested and not a.sound} == {
        "skin responses",
        CHANNELS["eda"],
    }
    assert no_skin.loss > 3 * no_pulse.loss > 0


def test_an_empty_release_and_a_study_of_two_are_judged(summaries):
    two = Study((), recordings=summaries.recordings[:4])
    baseline = Baseline(two)
    assert baseline.compare(Study(())).loss == 1
    utility = baseline.compare(*released(two, changed("hr", lambda values: values + 5)))
    assert unsound(utility) == {"heart rate"}
    assert "%" not in utility.analyses[0].detail
