import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest


def _until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@pytest.fixture(scope="session")
def until():
    """Wait until a function returns something true."""
    return _until


@dataclass
class Cluster:
    """A real scheduler and worker processes, started as the docs say, on 127.0.0.1 alone."""

    folder: Path
    processes: list = field(default_factory=list)

    def __post_init__(self):
        from distributed import Client

        found = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", found)
        _until(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        self.client = Client(scheduler_file=str(found), set_as_default=False)
        self.address = self.client.scheduler.address

    def _dask(self, *arguments, **environment):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, arguments), *local],
            cwd=self.folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    @property
    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def add_worker(self, **environment):
        threads = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
        return self._dask(
            "worker", self.address, "--nthreads", "1", "--no-nanny", **threads, **environment
        )

    def await_workers(self):
        _until(lambda: len(self.client.nthreads()) == len(self.workers))

    def kill(self, process):
        process.kill()
        process.wait()

    def close(self):
        self.client.close()
        for process in self.processes:
            self.kill(process)


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(shared_cluster):
    """Two workers, whatever the last test killed."""
    while len(shared_cluster.workers) < 2:
        shared_cluster.add_worker()
    shared_cluster.await_workers()
    return shared_cluster


@pytest.fixture
def empty_cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()
