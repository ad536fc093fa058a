"""A failure is never taken for a verdict, and nothing is dropped in silence."""

import os
import subprocess
import sys

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app
from wearaudit.cli.session import Command
from wearaudit.formats import read
from wearaudit.samples.episodes import cut, episode_track


@pytest.mark.parametrize("bug", [TypeError, MemoryError, pl.exceptions.PanicException])
def test_a_bug_has_a_status_of_its_own_and_a_traceback_on_request(monkeypatch, bug):
    def broken(*arguments, **options):
        raise bug("a participant's value")

    monkeypatch.setattr(wearaudit, "audit", broken, raising=False)
    quiet, verbose = (CliRunner().invoke(app, ["audit", "x.csv", *more]) for more in ([], ["--verbose"]))
    assert (quiet.exit_code, verbose.exit_code) == (70, 70)
    assert "--verbose" in quiet.output
    assert "participant's value" not in quiet.output
    assert "in broken" in verbose.output


def test_every_command_is_guarded():
    def leaves(command):
        below = getattr(command, "commands", {}).values()
        return [leaf for other in below for leaf in leaves(other)] or [command]

    assert {type(command) for command in leaves(typer.main.get_command(app))} == {Command}


def test_a_closed_pipe_is_no_verdict(tmp_path):
    (tmp_path / "study.csv").write_text("id,date,steps\na,2024-01-31,5\nb,2024-01-31,6\n")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "wearaudit", "inspect", tmp_path], stdout=writing)
    os.close(writing)
    assert done.returncode == 141


def test_loops_are_compiled_where_no_cache_can_be_written(monkeypatch):
    from numba.core import caching

    from wearaudit.data.arrays import compiled

    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert compiled(lambda x: x + 1)(1) == 2


def test_a_channel_that_fails_to_load_counts_as_lost(tmp_path):
    (tmp_path / "ACC.csv").write_text("1700000000, 1700000000, 1700000000\n32, 32, 32\n" + "0,1,64\n" * 999)
    (tmp_path / "EDA.csv").write_text("1700000000\n4\n" + "0.5\n" * 60 + "damaged\n" * 60)
    recordings = read([tmp_path]).recordings
    _, notes = episode_track(recordings, [cut(recording) for recording in recordings])
    assert [note.text for note in notes if note.lost] == ["Channels that could not be read: 1 (eda)."]
