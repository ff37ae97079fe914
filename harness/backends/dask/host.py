"""The process that holds a local cluster: `python -m harness.backends.dask.host WORKERS`.

WORKERS is 0 for one a core. It prints the scheduler's address, and lives until its standard input
is written to or closes, as happens however the driver ends. It imports the libraries once and forks
the scheduler and the workers, which fork their fitters, so that all start and restart warm. Dask's
nannies would import everything again in each, and a user's script too.
"""

import asyncio
import gc
import math
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from harness.backends.dask.fitter import end_with_parent
from harness.backends.dask.memory import memory_limit, private_bytes

type Server = Callable[[], Coroutine[None, None, None]]

FORKS = sys.platform == "linux"
PROCESSES = multiprocessing.get_context("fork") if FORKS else multiprocessing.get_context("spawn")
LOOPBACK: dict[str, Any] = {
    "host": "127.0.0.1",
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
}
MEMORY_SHARE = 0.85
MEMORY_PER_WORKER = 2**30
WATCH_SECONDS = 0.1
CENSUS_SECONDS = 1  # finding descendants means reading every process on the machine
CONFIG = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A machine that sleeps has not lost its workers.
    "distributed.scheduler.worker-ttl": None,
}


async def run_scheduler(pipe: Connection) -> None:
    from distributed import Scheduler

    try:
        scheduler = await Scheduler(port=0, **LOOPBACK)
    except Exception as error:
        pipe.send(f"{type(error).__name__}: {error}")
    else:
        pipe.send(scheduler.address)
        await scheduler.finished()


async def run_worker(address: str, seat: int) -> None:
    from distributed import Worker

    from harness.backends.dask.worker import crew_of

    worker = Worker(address, nthreads=1, memory_limit=0, **LOOPBACK)
    crew = crew_of(worker)
    crew.seat, crew.may_fork = seat, FORKS
    await worker
    crew.start_one()  # before the data comes, of which a fork would keep a copy
    await worker.finished()


def serve(server: Server, scratch: str) -> None:
    import dask

    threading.Thread(target=end_with_parent, daemon=True).start()
    dask.config.set({**CONFIG, "temporary-directory": scratch})
    try:
        asyncio.run(server())
    finally:
        os._exit(1)  # without waiting for a fit in progress


def start(server: Server, scratch: str) -> BaseProcess:
    process = PROCESSES.Process(target=serve, args=(server, scratch))
    process.start()
    return process


def preload() -> None:
    gc.disable()
    import distributed  # noqa: F401

    import harness.backends.dask.worker
    import harness.evaluate.evaluator  # noqa: F401
    from harness.space.catalog import Catalog

    Catalog.load()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


class Watchdog:
    """Ends the largest fitter when the whole cluster, scheduler included, nears the limit."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.inherited = private_bytes(os.getpid()) if FORKS else 0  # and shared by all
        self.descendants: list[psutil.Process] = []
        self.counted_at = -math.inf

    def look(self, servers: set[int | None]) -> None:
        """`servers` are the scheduler and the workers, which are never ended."""
        if time.monotonic() - self.counted_at > CENSUS_SECONDS:
            self.descendants = psutil.Process().children(recursive=True)
            self.counted_at = time.monotonic()
        used = {process: self._used_by(process) for process in self.descendants}
        fitters = [process for process in used if process.pid not in servers]
        if fitters and self.inherited + sum(used.values()) > self.limit:
            with suppress(psutil.Error):
                largest = max(fitters, key=used.__getitem__)
                largest.kill()
                largest.wait(1)  # or its memory would cost another its life too

    def _used_by(self, process: psutil.Process) -> int:
        try:
            return max(private_bytes(process.pid) - self.inherited, 0)
        except psutil.Error:
            self.counted_at = -math.inf  # it has a successor
            return 0


def supervise(scheduler: BaseProcess, address: str, count: int, scratch: str) -> None:
    """Replace workers that die, and watch the memory."""
    from dask.system import CPU_COUNT

    def start_worker(seat: int) -> BaseProcess:
        return start(partial(run_worker, address, seat), scratch)

    memory = memory_limit()
    count = count or max(1, min(CPU_COUNT, memory // MEMORY_PER_WORKER))
    watchdog = Watchdog(MEMORY_SHARE * memory)
    workers = [start_worker(seat) for seat in range(count)]
    while scheduler.is_alive():
        wait([each.sentinel for each in (scheduler, *workers)], WATCH_SECONDS)
        workers = [w if w.is_alive() else start_worker(seat) for seat, w in enumerate(workers)]
        watchdog.look({each.pid for each in (scheduler, *workers)})


def end(scratch: str) -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # this process, and fitters whose workers were killed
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
        if FORKS:
            preload()
        answers, pipe = PROCESSES.Pipe(duplex=False)
        scheduler = start(partial(run_scheduler, pipe), scratch)
        pipe.close()
        print(address := answers.recv(), file=announce, flush=True)
        supervise(scheduler, address, int(sys.argv[1]), scratch)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=announce, flush=True)
    finally:
        end(scratch)


if __name__ == "__main__":
    main()
