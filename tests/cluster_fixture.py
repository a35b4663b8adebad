"""A real Dask scheduler and worker processes on loopback.

Import `dask_cluster` into a test module, or call `running_cluster` for one that a test may damage.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class RunningCluster:
    address: str
    workers: list[subprocess.Popen]  # `.kill()` one: nothing restarts it


@contextmanager
def running_cluster(n_workers=2):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    scheduler_options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs=scheduler_options, **options) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += ["--no-nanny", "--host=127.0.0.1", "--death-timeout=30"]
        command += ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": path}
        workers = [
            subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            for _ in range(n_workers)
        ]
        try:
            if workers:
                with Client(address, set_as_default=False) as client:
                    client.wait_for_workers(n_workers, timeout=60)
            yield RunningCluster(address, workers)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture(scope="module")
def dask_cluster():
    with running_cluster() as cluster:
        yield cluster
