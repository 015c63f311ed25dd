"""A real scheduler and two worker processes on loopback, each with a cache of its own."""

import os
import socket
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client

import mors_core as mors
from mors_core import MorsError
from mors_tools import cache

pytestmark = [pytest.mark.usefixtures("empty_cache"), pytest.mark.slow]
DASK = [sys.executable, "-m", "dask"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    worker = [*DASK, "worker", address, "--no-nanny", "--nthreads", "1", *local]
    commands = [[*DASK, "scheduler", "--port", str(port), *local], worker, worker]
    processes = [
        subprocess.Popen(
            one,
            env=os.environ | {"MORS_CACHE_DIR": str(tmp_path / f"w{n}")},
            stderr=subprocess.DEVNULL,
        )
        for n, one in enumerate(commands)
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("kill", [False, True])
def test_results_equal_local_ones(small, cluster, tmp_path, kill):
    address, victim = cluster
    mine = mors.own_reranker("mine", lambda candidates, *_: -candidates.scores)
    seeds = range(4 if kill else 2)
    job = {"methods": ["cf-user", "shafiloo", mine], "seeds": seeds, "sweep": {"k": [3, 5]}}
    finished_at_kill = []

    def kill_midway():
        for _ in range(3000):
            if list(tmp_path.glob("w1/*/*.pickle")):
                victim.kill()
                finished_at_kill.append(len(list(cache.folder().glob("*.pickle"))))
                return
            time.sleep(0.02)

    if kill:
        threading.Thread(target=kill_midway, daemon=True).start()
    remote = mors.compare(small, scheduler=address, save=tmp_path / "remote", **job)
    assert all(list(tmp_path.glob(f"{worker}/*/*.pickle")) for worker in ("w1", "w2"))
    assert not kill or finished_at_kill[0] < len(remote)
    mors.clear_cache()
    assert remote.equals(mors.compare(small, save=tmp_path / "local", **job))
    assert len({(tmp_path / side / "lists.csv").read_text() for side in ("remote", "local")}) == 1


def test_unreachable_scheduler(small):
    with pytest.raises(MorsError, match="No Dask scheduler answers"):
        mors.compare(small, "popular", scheduler=f"tcp://127.0.0.1:{free_port()}")
