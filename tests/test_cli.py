import json
import stat
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wearaudit.simulate(12, 16).tables[0].frame.write_csv("study.csv")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_demo_is_labelled_simulated(run, tmp_path):
    assert "SIMULATED" in run("demo --people 8 --days 14").stdout
    assert "Simulated data" in (tmp_path / "wearaudit-demo/report.html").read_text()


def test_json_stands_alone_on_standard_output(run, tmp_path):
    result = run("audit study.csv --json --out here")
    printed = json.loads(result.stdout)
    assert result.exit_code == 0
    assert printed == json.loads((tmp_path / "here/results.json").read_text())
    assert (printed["schema"], printed["verdict"]["max_risk"]) == (1, 0.09)
    assert printed["data"].items() >= {"people": 12, "samples": 192, "columns": ["steps", "calories"]}.items()
    assert printed["linkage"][0].keys() >= {
        "attack",
        "split",
        "known",
        "people",
        "chance",
        "rate",
        "low",
        "high",
    }
    assert "person is taken from" in result.stderr


@pytest.mark.parametrize(("limit", "status"), [(0.01, 1), (0.5, 3), (0.999, 0)])
def test_an_explicit_limit_makes_a_gate(run, limit, status):
    pl.read_csv("study.csv").group_by("person").head(3).with_columns(
        time=pl.date(2024, 1, 1 + pl.int_range(3).over("person") + 3 * (pl.col("person").rank("dense") % 6))
    ).write_csv("pairs.csv")
    assert run(f"audit pairs.csv --scenario took-part --max-risk {limit}").exit_code == status


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("audit absent.csv", "absent.csv"),
        ("audit study.csv --attack magic", "likelihood, knn"),
        ("audit study.csv --max-risk 9", "between 0 and 1"),
        ("audit study.csv --columns mood", "mood"),
        ("audit study.csv --min-days 99", "--min-days"),
        ("audit study.csv --out study.csv", "not a folder"),
        ("audit study.csv --per-person study.csv", "exists"),
        ("reproduce fitness absent", "absent"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(run, tmp_path, line, cause):
    result = run(line)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["study.csv"]


def test_only_an_earlier_audit_is_replaced(run, tmp_path):
    assert [run("audit study.csv --out here").exit_code for _ in range(2)] == [0, 0]
    (tmp_path / "results.json").write_text("{}")
    assert run("audit study.csv --out .").exit_code == 2
    assert (tmp_path / "results.json").read_text() == "{}"


def test_users_text_stays_text(run, tmp_path):
    frame = pl.read_csv("study.csv").with_columns(person="=" + pl.col("person"))
    frame.rename({"calories": "[/bold]\x1b[2J"}).with_columns(empty=None).write_csv("odd.csv")
    assert (
        "\x1b"
        not in run("audit odd.csv --columns x").output + run("audit odd.csv --per-person risks.csv").output
    )
    assert pl.read_csv("risks.csv")["person"][0] == "'=simulated-01"
    assert stat.S_IMODE((tmp_path / "risks.csv").stat().st_mode) == 0o600


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "wearaudit", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "audit" in finished.stdout
    assert not [name for name in ("numpy", "polars", "scipy", "numba") if name in finished.stderr]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("command", ["audit", "protect"])
def test_ctrl_c_ends_cleanly(tmp_path, command):
    wearaudit.simulate(14, 8).tables[0].frame.write_csv(tmp_path / "study.csv")
    # The interrupt is sent from within, once tasks are running.
    script = (
        "import os, signal, time; from wearaudit.cli import app; from wearaudit import parallel as tasks\n"
        "tasks._attempt = lambda *_: (os.kill(os.getpid(), signal.SIGINT), time.sleep(600))\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler); app()"
    )
    line = [sys.executable, "-c", script, command, "study.csv", "--out", "out", "--jobs", "2"]
    finished = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (finished.returncode, finished.stderr) == (130, "Interrupted.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["study.csv"]


def test_options_are_checked_before_the_study_is_read(run):
    assert "--attack" in run("audit no-such-folder --attack nothing").stderr


def test_reproduce_fitness_takes_the_options_that_its_messages_name(run):
    pl.read_csv("study.csv").with_columns(subject=pl.int_range(pl.len()) % 5).write_csv("two.csv")
    assert "--person" in run("reproduce fitness two.csv --trials 2").stderr
    assert run("reproduce fitness two.csv --trials 2 --person person").exit_code == 0
