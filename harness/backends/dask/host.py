"""The process that holds a local cluster: `python -m harness.backends.dask.host WORKERS`.

WORKERS is 0 for one a core. It prints the scheduler's address, and lives until its standard input
is written to or closes, as happens however the driver ends. It imports the libraries once and forks
the scheduler and the workers, which so start and restart warm; Dask's nannies would import
everything again in each, and a user's script too.
"""

import asyncio
import gc
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import psutil

PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
LOOPBACK: dict[str, Any] = {
    "host": "127.0.0.1",
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
}
MEMORY_SHARE = 0.85
MEMORY_PER_WORKER = 2**30
WATCH_SECONDS = 0.1
CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A long native call may silence a worker; the trial timeout is what ends it.
    "distributed.scheduler.worker-ttl": None,
}


async def run_scheduler(pipe: Any) -> None:
    from distributed import Scheduler

    try:
        scheduler = await Scheduler(port=0, **LOOPBACK)
    except Exception as error:
        pipe.send(f"{type(error).__name__}: {error}")
    else:
        pipe.send(scheduler.address)
        await scheduler.finished()


async def run_worker(address: str) -> None:
    from distributed import Worker

    worker = await Worker(address, nthreads=1, memory_limit=0, **LOOPBACK)
    await worker.finished()


def serve(server: Callable[[Any], Any], argument: Any, scratch: str) -> None:
    import dask

    def end_with_host() -> None:
        if host := multiprocessing.parent_process():
            host.join()
        os._exit(1)

    threading.Thread(target=end_with_host, daemon=True).start()
    dask.config.set({**CONFIG, "temporary-directory": scratch})
    try:
        asyncio.run(server(argument))
    finally:
        os._exit(1)  # without waiting for a fit in progress


def start(server: Callable[[Any], Any], argument: Any, scratch: str) -> Any:
    process = PROCESSES.Process(target=serve, args=(server, argument, scratch))
    process.start()
    return process


def preload() -> None:
    gc.disable()
    import distributed  # noqa: F401

    import harness.backends.dask.worker  # noqa: F401
    from harness.space.catalog import Catalog

    Catalog.load()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def supervise(scheduler: Any, address: str, count: int, scratch: str) -> None:
    """Replace workers that die. When memory runs out, end the one that has the most."""
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    count = count or max(1, min(CPU_COUNT, MEMORY_LIMIT // MEMORY_PER_WORKER))
    shared = psutil.Process().memory_info().rss  # by every forked worker
    workers = [start(run_worker, address, scratch) for _ in range(count)]
    while scheduler.is_alive():
        wait([each.sentinel for each in (scheduler, *workers)], WATCH_SECONDS)
        workers = [w if w.is_alive() else start(run_worker, address, scratch) for w in workers]
        with suppress(psutil.Error):
            used = {
                worker: psutil.Process(worker.pid).memory_info().rss - shared for worker in workers
            }
            if sum(used.values()) > MEMORY_SHARE * MEMORY_LIMIT:
                max(used, key=used.__getitem__).kill()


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
    scratch = tempfile.mkdtemp(prefix="harness-")
    threading.Thread(target=end_with_driver, args=[scratch], daemon=True).start()
    try:
        if PROCESSES.get_start_method() == "fork":
            preload()
        answers, pipe = PROCESSES.Pipe(duplex=False)
        scheduler = start(run_scheduler, pipe, scratch)
        pipe.close()
        print(address := answers.recv(), file=announce, flush=True)
        supervise(scheduler, address, int(sys.argv[1]), scratch)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=announce, flush=True)
    finally:
        end(scratch)


if __name__ == "__main__":
    main()
