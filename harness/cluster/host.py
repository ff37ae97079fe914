"""The process that holds a local cluster: `python -m harness.cluster.host WORKERS`.

It prints the scheduler's address, and lives until its standard input closes, as happens however
the driver ends. Workers start from here, so a user's script is never imported again.
"""

import asyncio
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from typing import TextIO

import psutil

START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
CONFIG = {
    "distributed.worker.multiprocessing-method": START_METHOD,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A long native call may silence a worker; the trial timeout is what ends it.
    "distributed.scheduler.worker-ttl": None,
    # A worker holds no results to spill. Past its share of memory it is restarted.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
}


async def serve(workers: int, scratch: str, announce: TextIO) -> None:
    import dask
    from distributed import Nanny, Scheduler
    from distributed.system import MEMORY_LIMIT

    dask.config.set({**CONFIG, "temporary-directory": scratch})
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = await Scheduler(port=0, **loopback)  # type: ignore[arg-type]
    print(scheduler.address, file=announce, flush=True)
    share = MEMORY_LIMIT // workers
    nannies = [
        Nanny(scheduler.address, nthreads=1, memory_limit=share, **loopback)  # type: ignore[arg-type]
        for _ in range(workers)
    ]
    await asyncio.gather(*(nanny.start() for nanny in nannies), return_exceptions=True)
    while True:  # a nanny gives up if its worker is killed while it starts
        await asyncio.sleep(1)
        for position, nanny in enumerate(nannies):
            if nanny.status.name in ("closed", "failed"):
                nannies[position] = Nanny(
                    scheduler.address,
                    nthreads=1,
                    memory_limit=share,
                    **loopback,  # type: ignore[arg-type]
                )
                await asyncio.gather(nannies[position].start(), return_exceptions=True)


def end(scratch: str) -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def end_with_driver(scratch: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    end(scratch)


def main() -> None:
    announce = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    scratch = tempfile.tempdir = tempfile.mkdtemp(prefix="harness-")
    threading.Thread(target=end_with_driver, args=[scratch], daemon=True).start()
    if START_METHOD == "forkserver":
        from multiprocessing import forkserver

        multiprocessing.set_forkserver_preload(["harness.cluster.preload"])
        forkserver.ensure_running()
    try:
        asyncio.run(serve(int(sys.argv[1]), scratch, announce))
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=announce, flush=True)
    finally:
        end(scratch)


if __name__ == "__main__":
    main()
