"""A real Dask cluster of separate processes, on loopback."""

import os
import signal
import socket

import polars as pl
import pytest

import wearaudit
from wearaudit.risk import linking
from wearaudit.scenarios import linkage

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_tables_and_signals_give_the_local_results(client):
    for study in wearaudit.simulate(12, 20), wearaudit.simulate_signals(3, 1):
        before = tasks_run(client)
        assert wearaudit.audit(study, scheduler=client.scheduler.address) == wearaudit.audit(study)
        assert tasks_run(client) > before + 10


def test_blocks_of_targets_give_the_local_results(client, monkeypatch):
    for module, name, value in (
        (linking, "FULL_CELLS", 0),
        (linking, "FEW_PEOPLE", 50),
        (linkage, "FEW_PEOPLE", 50),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(linking, "BLOCK_TARGETS", 50)
    study, options = wearaudit.simulate(200, 16), {"scenario": "everyone", "split": "halves"}
    assert wearaudit.audit(study, scheduler=client, **options) == wearaudit.audit(study, **options)


def killing(client, at):
    """A `progress` that kills a worker once, midway through the step of this name."""
    client.wait_for_workers(2)
    victim = next(iter(client.run(os.getpid).values()))

    def progress(label, done, total):
        if label == at and done == 1 < total and not progress.killed:
            progress.killed = True
            os.kill(victim, signal.SIGKILL)

    progress.killed = False
    return progress


def test_protect_outlives_a_worker_and_sends_no_pseudonym(client, tmp_path, monkeypatch):
    import cloudpickle

    sent, dumps = [], cloudpickle.dumps
    monkeypatch.setattr(
        cloudpickle, "dumps", lambda *given, **more: sent.append(dumps(*given, **more)) or sent[-1]
    )
    progress, study = killing(client, "Trying recipes"), wearaudit.simulate(14, 8)
    result = wearaudit.protect(study, dry_run=True, scheduler=client, progress=progress)
    assert (progress.killed, len(result.shortlist)) == (True, 3)

    (recipe := tmp_path / "recipe.toml").write_text('step = [{ use = "shift-dates" }]')
    wearaudit.protect(study, recipe=recipe, out=tmp_path / "out", accept_risk="a test", scheduler=client)
    pseudonyms = wearaudit.read(tmp_path / "out/release").people
    assert any(study.people[0].encode() in task for task in sent)
    assert not any(name.encode() in task for name in pseudonyms for task in sent)


def test_verify_outlives_a_worker(client):
    study = wearaudit.simulate(14, 10)
    given = {"original": study, "key": pl.DataFrame({"pseudonym": study.people, "person": study.people})}
    progress = killing(client, "Trying membership")
    result = wearaudit.verify(study, scheduler=client, progress=progress, **given)
    assert progress.killed
    assert result == wearaudit.verify(study, **given)


def test_a_worker_killed_midway_changes_nothing(client):
    study, progress = wearaudit.simulate(20, 30), killing(client, "Linking other days")
    assert wearaudit.audit(study, scheduler=client, progress=progress) == wearaudit.audit(study)
    assert progress.killed


def test_an_address_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("wearaudit.parallel.PATIENCE", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # held, and never listened on
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(wearaudit.InputError, match=address):
            wearaudit.audit(wearaudit.simulate(3, 3), scheduler=address)
