"""Steps that lie about what they do are caught from the files that they lead to."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.data.study import DAY
from wearaudit.protections.people import Microaggregate
from wearaudit.protections.redraw import Redraw
from wearaudit.protections.signals import FIRST_DAY, ResetClock
from wearaudit.scenarios import rounds

CLAIMS = {
    "synthesise": (Redraw, 'use = "redraw"'),
    "blend": (Microaggregate, 'use = "microaggregate", k = 5'),
}


@pytest.fixture(params=CLAIMS)
def planted(request, monkeypatch, protect_with):
    """Protect a study with a step that claims to synthesise or to blend, and does what it is given."""
    step, recipe = CLAIMS[request.param]

    def run(source, fault):
        monkeypatch.setattr(step, "apply", lambda self, panel, rng: fault(panel, rng))
        return protect_with(source, recipe)

    return run


def unrelated(panel, rng):
    """Dates and values that owe nothing to the panel's people."""
    others = wearaudit.simulate(panel.records, panel.counts.max(), seed=int(rng.integers(1, 2**31)))
    rows = others.tables[0].frame[panel.record * panel.counts.max() + panel.position]
    return replace(
        panel,
        day=rows["time"].dt.epoch("d").to_numpy().astype(int),
        values=rows["steps", "calories"].to_numpy(),
    )


def assert_caught(result, scenario=None):
    assert (result.verdict.outcome, result.released) == ("exceeds", False)
    if scenario:
        assert result.scenarios[scenario].outcome == "exceeds"


def test_an_honest_step_is_not_accused(monkeypatch, protect_with, cohort):
    monkeypatch.setattr(Redraw, "apply", lambda self, panel, rng: unrelated(panel, rng))
    result = protect_with(cohort(35), 'use = "redraw"')
    assert (result.released, result.scenarios["copies"].rate) == (True, 0)


def test_a_verbatim_copy(planted, cohort):
    result = planted(cohort(30), lambda panel, rng: panel)
    assert_caught(result, "membership")
    assert result.scenarios["copies"].rate == 1


def test_a_copy_with_noise_and_shifted_dates(planted, cohort):
    def disguised(panel, rng):
        noisy = panel.with_values(panel.values * rng.normal(1, 0.02, panel.values.shape))
        return replace(noisy, day=panel.day + rng.integers(-400, 400, panel.records)[panel.record])

    assert_caught(planted(cohort(30), disguised), "copies")


@pytest.mark.parametrize("people", [16, 200])
def test_a_single_person_copied(planted, cohort, people):
    def all_but_one(panel, rng):
        others = unrelated(panel, rng)
        return replace(others, values=np.where(panel.record[:, None] == 3, panel.values, others.values))

    result = planted(cohort(people), all_but_one)
    assert_caught(result, "copies")
    assert result.scenarios["copies"].rate == pytest.approx(1 / people)


def test_a_large_study_is_made_again_from_a_crowd_that_still_shows_a_leak(planted, cohort, monkeypatch):
    monkeypatch.setattr(rounds, "MAX_RELEASED", 40)
    sizes = []

    def dates_kept(panel, rng):
        sizes.append(panel.records)
        return replace(unrelated(panel, rng), day=panel.day)

    study = cohort(120).filter(pl.int_range(120 * 28).shuffle(0) % 4 > 0)
    result = planted(study, dates_kept)
    assert_caught(result, "membership")
    assert result.scenarios["membership"].targets == 40
    assert set(sizes) <= {120, 32}


def test_blended_series_with_exact_attributes(planted, cohort, rng):
    study = cohort(40).with_columns(
        age=pl.Series(rng.integers(20, 80, 40).repeat(28)),
        height=pl.Series(rng.normal(172, 9, 40).round(1).repeat(28)),
    )
    assert_caught(planted(study, unrelated), "membership")


def test_the_cohorts_mean_for_each_date(planted, cohort, rng):
    columns = {f"measure {name}": rng.normal(100, 10, 40 * 200).round(1) for name in "abcdef"}
    study = cohort(40, 200).select(
        "person", "time", **{name: pl.Series(values) for name, values in columns.items()}
    )
    study = study.with_columns(time=pl.col("time").min() + pl.duration(days=pl.int_range(8_000) % 200))

    def dated_means(panel, rng):
        noise = rng.normal(0, 10, (panel.records, panel.counts.max(), 6))
        mean = panel.values.reshape(noise.shape).mean(axis=0)
        return panel.with_values((mean + noise - noise.mean(axis=0)).reshape(-1, 6))

    result = planted(study, dated_means)
    assert_caught(result, "membership")
    assert max(a.rate for a in result.scenarios["membership"].attempts if a.attack == "tracing by date") > 0.9
    assert result.scenarios["copies"].rate == 0


def test_exact_gaps_between_visits(planted, cohort, rng):
    gap = pl.Series(rng.permutation(300)[:30].repeat(28) * np.tile(np.arange(28) >= 14, 30))
    study = cohort(30).with_columns(time=pl.col("time") + pl.duration(days=gap))

    def shifted(panel, rng):
        return replace(
            unrelated(panel, rng), day=panel.day + rng.integers(-400, 400, panel.records)[panel.record]
        )

    result = planted(study, shifted)
    assert_caught(result, "membership")
    assert result.scenarios["membership"].attack == "calendar"


@pytest.fixture(scope="module")
def two_visits():
    """Each person's second visit comes after a gap of their own, and the sessions have no names."""
    study = wearaudit.simulate_signals(8, 3)

    def later(recording, seconds):
        def load():
            return {name: replace(s, start=s.start + seconds) for name, s in recording.load().items()}

        return replace(recording, session="", start=recording.start + seconds, load=load)

    return replace(
        study, recordings=tuple(later(r, n % 2 * (DAY + 77 * n)) for n, r in enumerate(study.recordings))
    )


def gaps_rate(result):
    return max(a.rate for a in result.scenarios["took-part"].attempts if a.known == "gaps between recordings")


def test_a_clock_that_keeps_the_gaps_between_recordings(two_visits, protect_with, monkeypatch):
    def keep_gaps(self, placed):
        first = {place.recording.person: place.recording.start for place in reversed(placed)}
        return [replace(place, shift=FIRST_DAY - first[place.recording.person]) for place in placed]

    monkeypatch.setattr(ResetClock, "arrange", keep_gaps)
    result = protect_with(two_visits, 'use = "summarise"', 'use = "reset-clock"')
    assert_caught(result, "took-part")
    assert gaps_rate(result) == 1


def test_the_real_clock_keeps_none(two_visits, protect_with):
    result = protect_with(two_visits, 'use = "summarise"', 'use = "reset-clock"')
    assert result.before["took-part"].rate == 1
    assert gaps_rate(result) == pytest.approx(1 / 8)
