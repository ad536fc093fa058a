import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats.writing import checksums, drafting, scratch

WAITS_IN_A_DRAFT = """
import sys
import time
from pathlib import Path
from wearaudit.formats.writing.publishing import drafting
with drafting(Path(sys.argv[1]), []) as draft:
    (draft / "key.csv").write_text("secret")
    print(flush=True)
    for _ in range(300):
        time.sleep(0.05)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def waiting_run(out):
    def with_default_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    pipe = subprocess.PIPE
    command = [sys.executable, "-c", WAITS_IN_A_DRAFT, out]
    run = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, preexec_fn=with_default_signals)
    assert run.stdout.readline() == b"\n"
    return run


def test_a_draft_becomes_the_folder_and_handlers_are_put_back(tmp_path):
    before = [signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)]
    with drafting(tmp_path / "out", []) as draft:
        (draft / "a.txt").write_text("a")
        assert not (tmp_path / "out").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert checksums(tmp_path / "out") == {"a.txt": hashlib.sha256(b"a").hexdigest()}
    assert [signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)] == before


def test_an_error_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), drafting(tmp_path / "out", []) as draft:
        (draft / "a.txt").write_text(str(1 / 0))
    assert not list(tmp_path.iterdir())


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_run_that_is_ended_leaves_no_draft(tmp_path, name):
    with waiting_run(tmp_path / "out") as run:
        assert list(tmp_path.rglob("key.csv"))
        run.send_signal(getattr(signal, name))
        assert run.wait() == -getattr(signal, name)
    assert not list(tmp_path.iterdir())


@posix
def test_a_draft_is_cleared_once_its_run_is_dead_and_not_before(tmp_path):
    with waiting_run(tmp_path / "out") as run:
        with scratch(tmp_path):
            assert list(tmp_path.rglob("key.csv"))
        run.kill()
    assert list(tmp_path.rglob("key.csv"))
    with drafting(tmp_path / "other", []):
        assert not list(tmp_path.rglob("key.csv"))


def test_only_the_report_of_a_refusal_is_replaced(tmp_path):
    (tmp_path / "report.html").write_text("old")
    for results in ('{"released": true}', '{"schema": 1}', "no JSON"):
        (tmp_path / "results.json").write_text(results)
        with pytest.raises(InputError, match="not empty"), drafting(tmp_path, []):
            pass
    (tmp_path / "results.json").write_text('{"released": false}')
    with drafting(tmp_path, []) as draft:
        (draft / "report.html").write_text("new")
    assert (tmp_path / "report.html").read_text() == "new"


def test_a_folder_within_the_input_is_refused(tmp_path):
    with pytest.raises(InputError, match="within the input"), drafting(tmp_path / "out", [tmp_path]):
        pass


def test_ctrl_c_between_two_moves_still_publishes_the_whole(tmp_path, monkeypatch):
    move = Path.replace

    def interrupted(part, target):
        move(part, target)
        monkeypatch.undo()
        raise KeyboardInterrupt

    def publish():
        with drafting(tmp_path, []) as draft:
            for name in "private", "release":
                (draft / name).mkdir()
            monkeypatch.setattr(Path, "replace", interrupted)

    with pytest.raises(KeyboardInterrupt):
        publish()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "release"]
