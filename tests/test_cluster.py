"""Real `dask scheduler` and `dask worker` processes, on loopback and in other folders."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cloudpickle
import dask
import psutil
import pytest
from distributed import Client, LocalCluster
from helpers import assert_same_results, declare_family, noise_table, wait_until

import harness
from harness.backends.dask import blame, pool
from harness.backends.dask.link import DaskLink
from harness.backends.dask.messages import Cause
from harness.space.catalog import Catalog

TABLE = noise_table(80, 3)
OPTIONS = {"target": "y", "trials": 2, "folds": 4, "untuned": False, "quiet": True}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE = 120


class Remote:
    """A scheduler and its workers. `config` is Dask's, for them and for our clients."""

    def __init__(self, folder, protocol="tcp", config=None):
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = str(server.getsockname()[1])
        self.folder, self.config, self.processes = folder, config or {}, []
        self.address = f"{protocol}://127.0.0.1:{port}"
        self.scheduler = self.start("scheduler", "--port", port, "--protocol", protocol)
        with dask.config.set(self.config):
            self.client = Client(self.address, set_as_default=False, timeout=PATIENCE)

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        config = {"DASK_" + k.upper().replace(".", "__"): str(v) for k, v in self.config.items()}
        self.processes.append(
            psutil.Popen(
                command, cwd=self.folder, env=os.environ | config, stderr=subprocess.DEVNULL
            )
        )
        return self.processes[-1]

    @contextmanager
    def visitor(self):
        """One more worker for a while, with no nanny and little memory."""
        limits = ["--nthreads=1", "--memory-limit=600MB", "--no-nanny", "--name=visitor"]
        process = self.start("worker", self.address, *limits)
        try:
            yield process
        finally:
            end(process)
            wait_until(lambda: "visitor" not in self.workers())

    def workers(self):
        found = self.client.sync(self.client.scheduler.identity)["workers"]
        return {each["name"]: each | {"address": at} for at, each in found.items()}

    def run(self, table=TABLE, **options):
        with dask.config.set(self.config):
            return harness.run(table, scheduler=self.address, **OPTIONS | options)

    def close(self):
        self.client.close()
        for process in self.processes:
            end(process)


def end(process):
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def tls_config(folder):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    key, certificate = str(folder / "key.pem"), str(folder / "certificate.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=harness-test"
    command = [*request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    config = {"require-encryption": True, "tls.ca-file": certificate}
    for role in ("scheduler", "worker", "client"):
        config |= {f"tls.{role}.key": key, f"tls.{role}.cert": certificate}
    return {f"distributed.comm.{name}": value for name, value in config.items()}


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """It has a worker of two threads under a nanny.

    It speaks plain TCP. In Python's `ssl`, a write to a dead peer also fails the next read from a
    living one, so under TLS each worker that a test kills could cut any other connection.
    """
    cluster = Remote(tmp_path_factory.mktemp("away"))
    cluster.start("worker", cluster.address, "--nthreads=2", "--name=steady")
    yield cluster
    cluster.close()


class Gate:
    """The family `gated`, whose fits say which worker they are on and then wait to be let go."""

    def __init__(self, then="pass"):
        self.log, self.opened = Path("gated.log").resolve(), Path("gated.open").resolve()
        self.log.touch()
        declare_family(
            "gated",
            f"open({str(self.log)!r}, 'a').write(f'{{os.getppid()}} '); "
            f"is_open = lambda: os.path.exists({str(self.opened)!r}); "
            f"[time.sleep(0.01) for _ in iter(is_open, True)]; {then}",
        )

    def workers(self):
        return set(map(int, self.log.read_text().split()))

    def open(self):
        self.opened.touch()


def in_background(function, *arguments, **options):
    future = Future()

    def call():
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


def in_process(table=TABLE, **options):
    return harness.run(table, workers=0, out="in_process", **OPTIONS | options)


def pause(remote, _):
    address = remote.workers()["visitor"]["address"]
    remote.client.run(
        lambda dask_worker: setattr(dask_worker, "ballast", b"x" * 480_000_000), workers=[address]
    )
    wait_until(lambda: remote.workers()["visitor"]["status"] == "paused")


def kill(_, visitor):
    visitor.kill()


def traffic_of(remote):
    """How often data has been scattered, and the bytes of the tasks now on the scheduler."""

    def count(dask_scheduler):
        actions = [event.get("action") for _, event in dask_scheduler.get_events("all")]
        tasks = [task.run_spec for task in dask_scheduler.tasks.values()]
        return actions.count("scatter"), len(cloudpickle.dumps(tasks))

    return remote.client.run_on_scheduler(count)


@pytest.mark.parametrize("mishap", [pause, kill])
def test_a_worker_may_join_and_then_pause_or_die_and_the_table_is_sent_once(remote, mishap):
    gate, table = Gate(), noise_table(1500, 40)
    scattered, _ = traffic_of(remote)
    running = in_background(remote.run, table, families="gated")
    wait_until(gate.workers, PATIENCE)
    with remote.visitor() as visitor:
        wait_until(lambda: visitor.pid in gate.workers(), PATIENCE)
        assert traffic_of(remote)[1] < table.memory_usage().sum() / 2
        mishap(remote, visitor)
        gate.open()
        assert_same_results(running.result(PATIENCE), in_process(table, families="gated"))
    assert traffic_of(remote)[0] == scattered + 1


def test_the_table_is_sent_again_if_its_only_holder_dies_and_a_fit_is_held_to_the_limit(
    tmp_path, monkeypatch
):
    monkeypatch.setitem(blame.TRIES, Cause.KILLED, 1)
    hog = "os.mkdir('once'), np.ones(80_000_000), time.sleep(600)"
    gate = Gate(then=f"self.C == 2 and not os.path.exists('once') and ({hog})")
    table = TABLE.assign(part=["train"] * 60 + ["test"] * 20)
    with closing(Remote(tmp_path)) as remote:
        running = in_background(
            remote.run, table, families="gated", split_column="part", inner_folds=2
        )
        with remote.visitor():
            wait_until(gate.workers, PATIENCE)
        gate.open()
        with remote.visitor() as second:
            trials = running.result(PATIENCE).trials
            assert second.poll() is None
        assert traffic_of(remote)[0] == 2
    assert list(trials["state"]) == ["complete", "failed"]
    assert "ran out of memory" in trials["reason"].iloc[1]


def test_another_runs_crashes_cost_this_run_nothing(client):
    client.wait_for_workers(2)
    workers, expected = client.nthreads(), in_process(families="knn")
    gate = Gate(then="ctypes.string_at(0)")
    options = OPTIONS | {"scheduler": client}
    crashing = in_background(harness.run, TABLE, families="gated", **options | {"trials": 9})
    wait_until(gate.workers, PATIENCE)
    innocent = in_background(harness.run, TABLE, families="knn", **options)
    wait_until(lambda: len({key.split("-")[1] for key in processing(client)}) == 2, PATIENCE)
    gate.open()
    assert_same_results(expected, innocent.result(PATIENCE))
    assert "SIGSEGV" in crashing.result(PATIENCE).format()
    assert client.nthreads() == workers


def processing(client):
    return [key for keys in client.processing().values() for key in keys]


def test_a_run_that_ends_leaves_nothing_running_or_held(remote, monkeypatch):
    gate, step = Gate(), pool.Pool.step

    def step_until_a_fit_hangs(self):
        if gate.workers():
            raise KeyboardInterrupt
        return step(self)

    monkeypatch.setattr(pool.Pool, "step", step_until_a_fit_hangs)
    with pytest.raises(KeyboardInterrupt) as _kept_alive:
        harness.run(TABLE, scheduler=remote.client, families="gated", **OPTIONS)
    wait_until(
        lambda: not remote.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
    wait_until(
        lambda: (
            not any(remote.client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())
        )
    )


def test_an_adaptive_cluster_grows_from_nothing_and_shrinks_back():
    gate = Gate()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        mock.patch.dict(os.environ),  # a nanny's settings leak into it
        LocalCluster(n_workers=0, threads_per_worker=1, processes=True, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.adapt(minimum=0, maximum=2, interval="100ms", target_duration="1s")
        running = in_background(harness.run, TABLE, scheduler=client, families="gated", **OPTIONS)
        wait_until(lambda: len(gate.workers()) >= 2, PATIENCE)
        gate.open()
        assert_same_results(running.result(PATIENCE), in_process(families="gated"))
        wait_until(lambda: not client.nthreads(), PATIENCE)


def test_a_slow_queue_is_waited_for_but_a_missing_scheduler_is_not(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(pool, "QUIET_SECONDS", 1.5)
    with closing(Remote(tmp_path)) as remote:
        client = remote.client
        running = in_background(harness.run, TABLE, scheduler=client, families="tree", **OPTIONS)
        client._timeout = client.rpc.timeout = 1  # for reconnecting
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
            wait_until(lambda: "Waiting for a worker" in caplog.text or running.done())
            end(remote.scheduler)
            with pytest.raises(harness.ClusterError, match="Lost the Dask scheduler"):
                running.result(PATIENCE)
            with pytest.raises(harness.ClusterError, match="Cannot reach a Dask scheduler"):
                remote.run(families="tree")


def test_tls_works_with_a_certificate_and_gives_a_message_without(tmp_path):
    with closing(Remote(tmp_path, "tls", tls_config(tmp_path))) as remote:
        remote.start("worker", remote.address, "--nthreads=1", "--no-nanny")
        found = in_background(remote.run, families="tree").result(PATIENCE)
        assert_same_results(found, in_process(families="tree"))
        with pytest.raises(harness.ClusterError, match="TLS settings"):
            harness.run(TABLE, scheduler=remote.address, families="knn", **OPTIONS)


def test_a_run_survives_a_cut_connection_to_the_scheduler(remote):
    def cut_all_but(ours, dask_scheduler):
        others = [each for name, each in dask_scheduler.client_comms.items() if name != ours]
        return len([each.comm.abort() for each in others])

    gate = Gate()
    running = in_background(remote.run, families="gated")
    wait_until(gate.workers, PATIENCE)
    assert remote.client.run_on_scheduler(cut_all_but, remote.client.id) == 1
    gate.open()
    assert_same_results(running.result(PATIENCE), in_process(families="gated"))


def test_other_library_versions_are_refused(run, monkeypatch):
    monkeypatch.setattr("sklearn.__version__", "0.1")
    with pytest.raises(harness.ClusterError, match=r"sklearn 1\.\S+ instead of 0\.1"):
        run(TABLE, target="y", families="tree", on_dask=True)


def test_a_bug_in_harness_ends_the_run_with_the_workers_traceback(client, monkeypatch):
    send = DaskLink.send

    def send_nonsense(self, address, assignments):
        return send(self, address, [replace(each, parts=None) for each in assignments])

    monkeypatch.setattr(DaskLink, "send", send_nonsense)
    with pytest.raises(RuntimeError, match=r'(?s)evaluator\.py", line \d+, in run.*TypeError'):
        harness.run(TABLE, scheduler=client, families="tree", **OPTIONS)


def test_a_local_cluster_listens_on_loopback_only(client):
    client.wait_for_workers(2)
    listening = []
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            listening += [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert len(listening) >= 3
    assert set(listening) == {"127.0.0.1"}


def test_a_script_needs_no_main_guard_and_may_have_a_running_loop():
    Path("script.py").write_text(
        "import asyncio, harness\n"
        "async def in_a_notebook():\n"
        "    print(harness.run('iris', families='tree', trials=1, quiet=True).ranked)\n"
        "asyncio.run(in_a_notebook())"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("['tree']\n", "")


def test_cuda_is_refused_where_there_is_no_gpu(client):
    if Catalog.load(families=["xgboost"]).families["xgboost"].why_not_on("cuda") is None:
        pytest.skip("this machine has a GPU")
    with pytest.raises(harness.ClusterError, match="no GPU"):
        harness.run(TABLE, scheduler=client, families="xgboost", device="cuda", **OPTIONS)
