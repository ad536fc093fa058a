"""A real Dask cluster of separate processes, on loopback."""

import os
import signal
import socket
import threading

import pytest

import wearaudit
from wearaudit.risk import linking
from wearaudit.workflows.audit import other_days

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
        (other_days, "FEW_PEOPLE", 50),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr("wearaudit.workflows.audit.run.FEW_PEOPLE", 50)
    monkeypatch.setattr(linking, "BLOCK_TARGETS", 50)
    study, options = wearaudit.simulate(200, 16), {"scenario": "everyone", "split": "halves"}
    assert wearaudit.audit(study, scheduler=client, **options) == wearaudit.audit(study, **options)


def test_recipes_are_tried_on_the_cluster(client):
    before = tasks_run(client)
    result = wearaudit.protect(wearaudit.simulate(14, 8), dry_run=True, scheduler=client)
    assert tasks_run(client) - before >= len(result.frontier) > 10


def test_a_worker_killed_midway_changes_nothing(client):
    study, killed = wearaudit.simulate(20, 30), threading.Event()
    victim = next(iter(client.run(os.getpid).values()))

    def kill(label, done, total):
        if done == 1 < total and not killed.is_set():
            killed.set()
            os.kill(victim, signal.SIGKILL)

    assert wearaudit.audit(study, scheduler=client, progress=kill) == wearaudit.audit(study)
    assert killed.is_set()


def test_an_address_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("wearaudit.parallel.PATIENCE", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # held, and never listened on
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(wearaudit.InputError, match=address):
            wearaudit.audit(wearaudit.simulate(3, 3), scheduler=address)
