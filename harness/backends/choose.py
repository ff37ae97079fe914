"""The back end that the options ask for."""

from typing import TYPE_CHECKING

from harness.backends.workers import Backend

if TYPE_CHECKING:
    from distributed import Client


def start_backend(workers: int | None, scheduler: str | Client | None) -> Backend:
    """`workers=0` wins over a scheduler, so that it alone brings any study to a debugger."""
    if workers == 0:
        from harness.backends.inprocess import InProcess

        return InProcess()
    from harness.backends.dask.connect import Cluster

    return Cluster(workers, scheduler)
