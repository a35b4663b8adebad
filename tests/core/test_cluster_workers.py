import os
import socket
import sys
import time

import pytest
from cluster_fixture import dask_cluster, running_cluster  # noqa: F401
from distributed import Client

from wadai import WadaiError
from wadai.core import cluster
from wadai.core.cluster import Cluster


@pytest.fixture
def address(dask_cluster):  # noqa: F811
    return dask_cluster.address


def test_answers_come_in_order_from_both_workers(address):
    def work(number):
        time.sleep(0.02 * (number % 3))
        return number, os.getpid()

    with Cluster(address) as workers:
        numbers, processes = zip(*workers.map_processes(work, range(20)), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(processes) - {os.getpid()}) == 2


def test_tasks_are_taken_lazily_and_arrive_untouched(address):
    tasks = iter([(len, [number]) for number in range(100)])
    with Cluster(address) as workers:
        assert next(workers.map(lambda task: task, tasks)) == (len, [0])
    assert len(list(tasks)) > 90


def test_run_stays_local(address):
    seen = []
    with Cluster(address) as workers:
        workers.run(seen.append, range(5))
    assert sorted(seen) == list(range(5))


@pytest.mark.parametrize("kind", [WadaiError, TimeoutError])
def test_a_task_error_arrives_as_itself(address, kind):
    def fail(task):
        raise kind("No such file; check its name.")

    with Cluster(address) as workers, pytest.raises(kind, match="No such file"):
        list(workers.map(fail, range(3)))


def test_a_borrowed_client_stays_open(address):
    with Client(address, set_as_default=False) as client:
        with Cluster(client) as workers:
            assert list(workers.map(abs, [-1, -2])) == [1, 2]
        assert client.submit(abs, -3).result() == 3
    with pytest.raises(WadaiError, match="is gone"):
        Cluster(client)


def test_a_job_outlives_one_worker_but_not_all(monkeypatch):
    def work(number):
        time.sleep(0.02)
        return number

    monkeypatch.setattr(cluster, "REPLACEMENT_SECONDS", 0.1)
    with running_cluster() as running, Cluster(running.address) as workers:
        answers = workers.map(work, range(60))
        first = [next(answers) for _ in range(5)]
        running.workers[0].kill()
        assert first + [next(answers) for _ in range(25)] == list(range(30))
        running.workers[1].kill()
        with pytest.raises(WadaiError, match="no workers"):
            list(answers)


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with running_cluster(0) as running, pytest.raises(WadaiError, match="dask worker"):
        Cluster(running.address)


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:  # ours, and never listening
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(WadaiError, match="Cannot reach"):
            Cluster(f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(WadaiError, match=r'pip install "\.\[dask\]"'):
        Cluster("unused")
