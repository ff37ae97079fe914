"""The back end that the options ask for."""

from typing import TYPE_CHECKING

from harness.backends.dask.connect import Cluster
from harness.backends.workers import Backend

if TYPE_CHECKING:
    from distributed import Client


def start_backend(workers: int | None, scheduler: "str | Client | None") -> Backend:
    return Cluster(workers, scheduler)
