"""With an empty recipe, `protect` is an audit by way of files."""

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.attacks.centroid import centroid
from wearaudit.attacks.registry import ATTACKS, NamedAttack
from wearaudit.formats.writing import write_release
from wearaudit.risk import linking


def attempts(scenarios):
    return {
        (name, a.attack, a.known, a.split, a.resolution, a.column): a.rate
        for name, scenario in scenarios.items()
        for a in scenario.attempts
        if a.attacker is None
    }


def assert_same_attempts(result, audit):
    made, audited = attempts(result.scenarios), attempts(audit.scenarios)
    assert {key: made.get(key) for key in audited} == pytest.approx(audited, abs=0.01)
    assert result.before == audit.scenarios


def test_on_a_daily_table(cohort, protect_with, rng, tmp_path):
    study = cohort(24, 30, columns=("steps", "calories", "hrv")).with_columns(
        mood=pl.Series(rng.choice(["glad", "low", "tense"], 720)),
        sex=pl.Series(np.repeat(["f", "m"] * 12, 30)),
        age=pl.Series(rng.integers(20, 26, 24).repeat(30)),
    )
    study.filter(rng.random(720) < 0.9).write_csv(tmp_path / "study.csv")
    audit = wearaudit.audit(tmp_path / "study.csv")
    assert len(audit.scenarios) == 7
    assert_same_attempts(protect_with(tmp_path / "study.csv"), audit)


def test_on_an_e4_study(protect_with, tmp_path):
    simulated = wearaudit.simulate_signals(6, 4, distinct=0.2)
    write_release(simulated, simulated, tmp_path / "e4")
    audit = wearaudit.audit(tmp_path / "e4")
    assert {a.attack for a in audit.linkage} == {"sensors", "pulse"}
    assert_same_attempts(protect_with(tmp_path / "e4"), audit)


def test_on_real_e4_files_with_beat_intervals(public, protect_with):
    folders = sorted(path.parent for path in (public / "stress-predict").rglob("IBI.csv"))[:5]
    result = protect_with(folders)
    made, audited = attempts(result.scenarios), attempts(result.before)
    assert {key: made.get(key) for key in audited} == pytest.approx(audited, abs=1e-9)


def test_a_newly_registered_default_attack_guards_releases(cohort, protect_with, monkeypatch):
    monkeypatch.setitem(ATTACKS, "new", NamedAttack("new", centroid, "days", default=True))
    assert "new" in {a.attack for a in protect_with(cohort(8, 10)).scenarios["other-days"].attempts}


def test_a_large_release_gets_the_shortlist(cohort, protect_with, monkeypatch):
    monkeypatch.setattr(linking, "FEW_PEOPLE", 10)
    monkeypatch.setattr(linking, "FULL_CELLS", 10)
    monkeypatch.setattr(
        "wearaudit.workflows.protect.run.audit_first",
        lambda *_: wearaudit.scenarios.ledger.Ledger([], None, None),
    )
    shortlisted = []
    rank = linking.rank_shortlisted
    monkeypatch.setattr(linking, "rank_shortlisted", lambda *given: shortlisted.append(1) or rank(*given))
    assert protect_with(cohort(80, 16)).scenarios["other-days"].rate > 0.09
    assert shortlisted
