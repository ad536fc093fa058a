"""The Python interface beside the command line: signatures, errors and frames."""

import inspect
import pickle
import re
from pathlib import Path
from typing import get_type_hints

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError
from wearaudit.cli import app
from wearaudit.data.frames import frame_of
from wearaudit.data.keywords import with_keywords
from wearaudit.data.reading_options import READING_HELP, ReadingOptions
from wearaudit.data.utility import FailedFinding, Interval
from wearaudit.formats.writing import FORMATS

COMMANDS = ["inspect", "audit", "verify", "protect"]


def options_of(command):
    return {option.name: option for option in typer.main.get_command(app).commands[command].params}


@pytest.mark.parametrize("name", ["read", "load", *COMMANDS])
def test_every_keyword_is_visible_typed_and_documented(name):
    function = getattr(wearaudit, name)
    parameters = inspect.signature(function).parameters
    assert all(one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL) for one in parameters.values())
    assert set(get_type_hints(function)) == {*parameters, "return"}
    assert "Any" not in str(get_type_hints(function))
    described = inspect.getdoc(function).split("Args:")[1].split("Returns:")[0]
    assert re.findall(r"^    (\w+):", described, re.M) == list(parameters)


@pytest.mark.parametrize("name", ["read", *COMMANDS])
def test_the_reading_options_are_as_declared(name):
    assert get_type_hints(ReadingOptions).items() <= get_type_hints(getattr(wearaudit, name)).items()
    for option, declared in READING_HELP.items():
        if name == "read":
            assert f"{option}: {declared.text}" in wearaudit.read.__doc__
        else:
            assert options_of(name)[option].help == declared.text


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_a_keyword(command):
    keywords = inspect.signature(getattr(wearaudit, command)).parameters
    assert set(options_of(command)) - set(keywords) <= {"paths", "json", "verbose"}


def test_the_help_lists_every_format():
    assert all(name in options_of("protect")["format"].help for name in FORMATS)


def test_an_error_names_the_keyword_or_the_flag(tmp_path):
    (path := tmp_path / "my --time file.csv").write_text("id,date,steps\na,01/02/2024,1\n")
    with pytest.raises(InputError) as caught:
        wearaudit.inspect(path)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert "Give `date_order='dmy'` or `date_order='mdy'`." in str(error)
        assert "my --time file.csv" in str(error)
        assert "Give --date-order dmy" in error.with_flags
    assert "Give --date-order dmy" in CliRunner().invoke(app, ["inspect", str(path)]).output
    assert "'when'" in CliRunner().invoke(app, ["inspect", str(path), "--time", "when"]).output


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("--key is the study's; give --key.", "`key` is the study's; give `key`."),
        ("Give --key 'a --key' (--key)", "Give `key='a --key'` (`key`)"),
        ("a--key /--key --key.csv --key/x --keys --key-2 '--key' --other", None),
        ("Run: wearaudit verify --key.", None),
    ],
)
def test_only_our_flags_are_reworded(message, reworded):
    assert with_keywords(message, {"--key": "key"}) == (reworded or message)


def test_accepting_the_risk_needs_a_reason():
    run = CliRunner().invoke(app, ["protect", "days.csv", "--accept-risk", "--out", "release"])
    assert run.exit_code == 2
    assert "--accept-risk needs a reason" in run.output


def test_stored_results_give_their_tables_as_frames():
    stored = [wearaudit.load(path) for path in (Path(__file__).parents[1] / "stored").glob("*.json")]
    assert stored
    for result in stored:
        frames = result.frames
        rates = [(name, scenario.rate) for name, scenario in result.scenarios.items()]
        assert frames["scenarios"].select("scenario", "rate").rows() == rates
        assert frames["attempts"].height == sum(len(one.attempts) for one in result.scenarios.values())


def test_an_inspection_gives_frames():
    frames = wearaudit.inspect(wearaudit.simulate(3, 10)).frames
    assert frames["coverage"].select("people", "days_each").rows() == [(3, [10, 10, 10])]
    assert frames["columns"]["name"].to_list() == ["steps", "calories"]


def test_a_frame_spreads_inner_records_and_keeps_its_columns_when_empty():
    finding = FailedFinding("means", "steps", ("steps",), "lost", "mean", original=Interval(2, 1, 3))
    frame = frame_of(FailedFinding, [finding])
    assert frame.select("columns", "original_low", "release_low").rows() == [(["steps"], 1, None)]
    assert frame.schema["release_low"] == pl.Float64
    assert frame_of(FailedFinding, []).schema == frame.schema
