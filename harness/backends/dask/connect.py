"""Start a local cluster, or reach someone else's."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self
from weakref import WeakSet

from harness.backends.devices import ONE_THREAD
from harness.errors import ClusterError

if TYPE_CHECKING:
    from distributed import Client

    from harness.backends.dask.pool import Pool
    from harness.backends.workers import Workers
    from harness.evaluate.request import Context

_local_clients: "WeakSet[Client]" = WeakSet()


class Cluster:
    """Local workers begin to start at once, but nothing waits for them until there is work."""

    def __init__(self, workers: int | None = None, scheduler: "str | Client | None" = None) -> None:
        self._address = scheduler if isinstance(scheduler, str) else None
        self._client: Client | None = None if isinstance(scheduler, str) else scheduler
        if self._client is not None:
            _require_processes(self._client)
        self._pools: list[Pool] = []
        self._owns_client = self._client is None
        self._host = _start_host(workers or 0) if scheduler is None else None

    @property
    def client(self) -> "Client":
        if self._client is None:
            self._client = self._connect(self._address or self._local_address())
            if self._host:
                _local_clients.add(self._client)
        return self._client

    @property
    def is_local(self) -> bool:
        """Whether harness started the workers, for this run or with `local_cluster`."""
        return self.client in _local_clients

    def threads(self) -> int:
        client = self.client
        with suppress(OSError, RuntimeError, AttributeError):  # a search will say that it is lost
            return sum(client.nthreads().values())
        return 0

    def workers(
        self, context: "Context", versions: dict[str, str], timeout: float, device: str
    ) -> "Workers":
        from harness.backends.dask.link import DaskLink
        from harness.backends.dask.messages import Terms
        from harness.backends.dask.pool import Pool

        link = DaskLink(self, context, Terms(versions, device), timeout)
        return Pool(link, timeout, fellows=self._pools)

    def _local_address(self) -> str:
        assert self._host and self._host.stdout
        answer = self._host.stdout.readline().strip()
        if not answer.startswith(("tcp://", "tls://")):
            raise ClusterError(f"The local Dask cluster did not start. {answer}".strip())
        return answer

    @staticmethod
    def _connect(address: str) -> "Client":
        import warnings

        from distributed import Client

        try:
            with warnings.catch_warnings(action="ignore"):  # fitters check versions themselves
                return Client(address, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ClusterError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, that "
                "`dask scheduler` is running, and Dask's TLS settings."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._client is not None and self._owns_client:
                self._client.close(timeout=2)
        except OSError, TimeoutError:
            pass  # the scheduler is gone, which is the aim
        finally:
            if self._host:
                self._host.communicate("end")


def _require_processes(client: "Client") -> None:
    if client.scheduler and str(client.scheduler.address).startswith("inproc://"):
        raise ClusterError(
            "The workers are threads of this process, and could start no fits without running its "
            "script again. Start the cluster with processes=True, or use workers=0."
        )


def _start_host(workers: int) -> "subprocess.Popen[str]":
    environment = os.environ | ONE_THREAD
    search_path = [
        *(entry or str(Path.cwd()) for entry in sys.path),
        str(Path(__file__).parents[3]),
    ]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "harness.backends.dask.host", str(workers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=environment | {"PYTHONPATH": os.pathsep.join(search_path)},
        start_new_session=True,  # Ctrl-C is for the driver, which then ends the cluster
    )


@contextmanager
def local_cluster(workers: int | None = None) -> Iterator["Client"]:
    """Workers on this machine, to share between runs: `harness.run(..., scheduler=client)`."""
    with Cluster(workers) as cluster:
        yield cluster.client
