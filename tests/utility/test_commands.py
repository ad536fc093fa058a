"""`--analysis`, from the command line and from Python to the report and the recipient's note."""

import polars as pl
import pytest
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app

FORMULA = "resting_hr ~ TotalSteps + gender"


@pytest.fixture(scope="module")
def source(trial, tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "daily.csv"
    few = trial.filter(pl.col("person") < "p16", pl.int_range(pl.len()).over("person") < 14)
    few.select(
        "person", pl.col("time").dt.date(), "gender", TotalSteps="steps", resting_hr="pulse"
    ).write_csv(path)
    return path


def test_protect_and_verify_fit_the_formula_alike(source, tmp_path):
    (recipe := tmp_path / "recipe.toml").write_text('[[step]]\nuse = "noise"\nscale = 20\n')
    out = tmp_path / "out"
    options = ["--analysis", FORMULA, "--recipe", str(recipe), "--accept-risk", "a test", "--out", str(out)]
    CliRunner().invoke(app, ["protect", str(source), *options], catch_exceptions=False)
    (model,) = wearaudit.load(out / "results.json").utility.models
    assert FORMULA in (out / "report.html").read_text(encoding="utf-8")
    note = (out / "release" / "README.md").read_text(encoding="utf-8").replace("\\", "")
    assert FORMULA in note.partition("that do not hold")[2].partition("##")[0]

    verified = wearaudit.verify(out / "release", original=source, analysis=FORMULA)
    assert verified.utility.models == (model,)


@pytest.mark.parametrize("command", [["protect", "--dry-run"], ["verify", "--original"]])
def test_a_bad_formula_is_a_plain_error(source, command):
    arguments = [*command, str(source), *([str(source)] if command[0] == "verify" else [])]
    result = CliRunner().invoke(app, [*arguments, "--analysis", "resting_hr ~ stepz"])
    assert result.exit_code == 2
    assert "stepz" in result.output
