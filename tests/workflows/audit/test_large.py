"""What an audit tells the user while a large study is attacked, and about its shortcuts afterwards."""

import subprocess
import sys

import pytest

import wearaudit
from wearaudit.report.audit_words import caveats
from wearaudit.risk import linking
from wearaudit.scenarios import linkage


@pytest.fixture
def study():
    return wearaudit.simulate(60, 20)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(linkage, "FEW_PEOPLE", 1)
    for name, value in {"FEW_PEOPLE": 1, "FULL_CELLS": 1, "MAX_EFFORT": 1, "FEWEST_TARGETS": 25}.items():
        monkeypatch.setattr(linking, name, value)


def test_fewer_targets_are_named_beside_the_verdict(study, large):
    result = wearaudit.audit(study, scenario="other-days", split="halves")
    (line,) = [line for line in caveats(result) if "To save time" in line]
    assert "knn attack" in line
    assert "as few as 25" in line
    assert line in result.to_html()


def test_nothing_is_said_when_everyone_was_a_target(study):
    assert not [line for line in caveats(wearaudit.audit(study)) if "To save time" in line]


def test_every_step_reports_its_progress(study, large, tmp_path):
    calls = []
    result = wearaudit.audit(study, out=tmp_path / "report", progress=lambda *call: calls.append(call))
    finished = {label: total for label, done, total in calls if done == total}
    assert set(finished) == {label for label, done, _ in calls if not done}
    assert {f"Trying {name}" for name in result.scenarios} < set(finished)
    assert (calls[0][0], calls[-1][0]) == ("Reading", "Writing the report")
    assert finished["Scoring the knn attack on halves"] > 1
    assert finished["Trying known-days, exact"] > 1


def test_a_table_is_audited_without_the_slowest_imports():
    script = (
        "import sys, wearaudit; wearaudit.audit(wearaudit.simulate(12, 20));"
        "print({'sklearn', 'pandas', 'scipy.signal', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
