"""Real `dask scheduler` and `dask worker` processes, on loopback and in other folders."""

import socket
import subprocess
import sys
import threading
from pathlib import Path

import dask
import psutil
import pytest
from helpers import assert_same_results, declare_counting_family, noise_table, wait_until

import harness

TABLE = noise_table(80, 3)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


class Remote:
    def __init__(self, folders):
        self.folders, self.processes, self.address = folders, [], free_address()
        self.scheduler = self.start("scheduler", "--port", self.address.rpartition(":")[2])

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self.processes.append(
            subprocess.Popen(command, cwd=self.folders.mktemp("away"), stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]

    def worker(self, *arguments):
        return self.start("worker", self.address, "--no-nanny", *arguments)

    def run(self, **options):
        return harness.run(
            TABLE, target="y", scheduler=self.address, untuned=False, quiet=True, **options
        )


@pytest.fixture
def remote(tmp_path_factory):
    cluster = Remote(tmp_path_factory)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_workers_may_die_and_join_without_changing_the_result(remote, run):
    fits = declare_counting_family(pause=0.02)
    options = {"families": "counted,lightgbm", "trials": 6}
    expected, cold = run(TABLE, target="y", **options), fits()
    first = remote.worker("--nthreads", "1")

    def replace_the_worker():
        wait_until(lambda: fits() > 1.3 * cold)
        first.kill()
        remote.worker("--nthreads", "2")

    threading.Thread(target=replace_the_worker).start()
    assert_same_results(expected, remote.run(**options))
    assert first.poll() is not None


def test_other_library_versions_are_refused(remote):
    remote.worker("--preload", "import sklearn; sklearn.__version__ = '0.1'")
    with pytest.raises(harness.ClusterError, match=r"sklearn 0\.1 instead of 1\."):
        remote.run(families="tree")


def test_no_workers_and_no_scheduler_give_a_message(remote):
    from distributed import Client

    Client(remote.address, set_as_default=False).close()  # it is up
    with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        with pytest.raises(harness.ClusterError, match="no workers"):
            remote.run(families="tree")
        remote.scheduler.kill()
        with pytest.raises(harness.ClusterError, match="Cannot reach a Dask scheduler"):
            remote.run(families="tree")


def test_losing_the_scheduler_gives_a_message(remote):
    fits = declare_counting_family(pause=0.05)
    remote.worker("--nthreads", "1")
    threading.Thread(
        target=lambda: (wait_until(lambda: fits() > 3), remote.scheduler.kill())
    ).start()
    patience = dask.config.set({"distributed.comm.timeouts.connect": "10s"})
    with patience, pytest.raises(harness.ClusterError, match="Lost the Dask"):
        remote.run(families="counted")


def test_a_local_cluster_listens_on_loopback_only(client):
    client.wait_for_workers(2)
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert len(listening) >= 3
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.parametrize("call", ["main()", "asyncio.run(in_a_notebook())"])
def test_a_script_needs_no_main_guard_and_may_have_a_running_loop(call):
    Path("script.py").write_text(
        "import asyncio, harness\n"
        "def main(): print(harness.run('iris', families='tree', trials=1, quiet=True).ranked)\n"
        f"async def in_a_notebook(): main()\n{call}"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['tree']\n", "")


def test_cuda_is_refused_where_there_is_no_gpu(run):
    from harness.backends.dask.admission import why_no_gpu

    if why_no_gpu() is None:
        pytest.skip("this machine has a GPU")
    with pytest.raises(harness.ClusterError, match="no GPU"):
        run(TABLE, target="y", families="xgboost", device="cuda")
