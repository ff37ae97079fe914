"""Get tasks through a cluster whose workers may come, go, crash or hang.

Each batch is pinned to one worker. So the data is sent to a worker once, and when one is lost the
pool knows what it was running. That work is redone one task at a time, and only a task that is
alone on its worker is ever blamed.
"""

import asyncio
import heapq
import itertools
import pickle
import queue
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import KilledWorker, fire_and_forget
from distributed.comm.core import CommClosedError

from harness.backends.dask.admission import check_worker, probe
from harness.backends.dask.connect import Cluster
from harness.errors import ClusterError
from harness.evaluate.request import Assignment, Context, Outcome

BATCH_SECONDS = 0.25  # long enough to hide Dask's few milliseconds a task
POLL_SECONDS = 0.25
DEATHS_TO_BLAME = 4  # fewer may be the machine's doing


def _relay() -> Callable[..., Any]:
    """A function that travels by value, so that the scheduler need not import harness."""

    def call(name: str, *arguments: Any) -> Any:
        from harness.backends.dask import worker

        return getattr(worker, name)(*arguments)

    return call


RELAY = _relay()
Finished = list[tuple[Assignment, list[Outcome]]]


@dataclass(order=True)
class _Waiting:
    priority: tuple[int, ...]
    task: Assignment = field(compare=False)
    is_suspect: bool = field(default=False, compare=False)
    deaths: int = field(default=0, compare=False)

    @property
    def kind(self) -> tuple[str, bool]:
        return self.task.fit.recipe.family, self.task.fit.shortcut is None


@dataclass(eq=False)
class _Batch:
    items: list[_Waiting]
    is_solo: bool
    started: float = field(default_factory=time.monotonic)


@dataclass
class _Worker:
    address: str
    threads: int
    is_ready: bool = False
    batches: list[_Batch] = field(default_factory=list)
    calls: dict[str, Any] = field(default_factory=dict)


class Pool:
    def __init__(
        self,
        cluster: Cluster,
        context: Context,
        versions: dict[str, str],
        timeout: float,
        device: str,
    ) -> None:
        self.cluster, self.context, self.versions = cluster, context, versions
        self.timeout, self.device = timeout, device
        self.name = uuid.uuid4().hex
        self.waiting: list[_Waiting] = []
        self.unsent: dict[str, Assignment] = {}
        self.workers: dict[str, _Worker] = {}
        self.replies: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.finished: Finished = []
        self.seconds: dict[tuple[str, bool], float] = {}
        self.numbers = itertools.count()
        self.polled_at = -POLL_SECONDS
        self.empty_since: float | None = None

    @cached_property
    def payload(self) -> bytes:
        return pickle.dumps(self.context)

    def add(self, assignment: Assignment, priority: int) -> None:
        """Queue a task, or widen one for the same fit that has not left yet."""
        if (
            assignment.is_alone
            or (queued := self.unsent.setdefault(assignment.fit.key, assignment)) is assignment
        ):
            heapq.heappush(self.waiting, _Waiting((priority, next(self.numbers)), assignment))
        else:
            queued.parts += assignment.parts

    def step(self) -> Finished:
        """Keep the workers busy for a moment, and return what they finished."""
        self._poll_workers()
        for worker in self.workers.values():
            self._feed(worker)
        with suppress(queue.Empty):
            self.replies.get(timeout=POLL_SECONDS if self.workers else 0.02)()
            while True:
                self.replies.get_nowait()()
        finished, self.finished = self.finished, []
        return finished

    def close(self) -> None:
        for worker in self.workers.values():
            with suppress(Exception):  # the cluster may be gone, and the data with it
                self._cancel(worker)
                fire_and_forget(self._submit(worker, RELAY, "release", self.name))

    def _poll_workers(self) -> None:
        now = time.monotonic()
        if self.workers and now - self.polled_at < POLL_SECONDS:
            return
        self.polled_at = now
        present = self._present_workers()
        for address in self.workers.keys() - present.keys():
            self._lose(self.workers[address])
        for address in present.keys() - self.workers.keys():
            self._admit(_Worker(address, present[address]))
        self.empty_since = None if present else self.empty_since or now
        patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        if self.empty_since and now - self.empty_since > patience:
            raise ClusterError(
                f"The Dask cluster has had no workers for {patience:g} s. Start some with "
                "`dask worker ADDRESS`, then run the same command to go on."
            )

    def _present_workers(self) -> dict[str, int]:
        client = self.cluster.client
        try:
            return dict(client.sync(client.scheduler.ncores))
        except (OSError, RuntimeError, AttributeError) as error:  # a closed client has no scheduler
            raise ClusterError(
                "Lost the Dask scheduler. Finished work is kept: run the same command to go on."
            ) from error

    def _admit(self, worker: _Worker) -> None:
        def send_data(found: dict[str, Any]) -> None:
            check_worker(worker.address, found, self.versions)
            self._call(worker, mark_ready, RELAY, "install", self.name, self.payload)

        def mark_ready(_: None) -> None:
            worker.is_ready = True

        self.workers[worker.address] = worker
        self._call(worker, send_data, probe(), list(self.versions), self.device)

    def _submit(self, worker: _Worker, function: Any, *arguments: Any) -> Any:
        number = next(self.numbers)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return self.cluster.client.submit(
                function,
                *arguments,
                key=f"harness-{self.name}-{number}",
                workers=[worker.address],
                priority=-number,
            )

    def _call(self, worker: _Worker, then: Any, function: Any, *arguments: Any) -> None:
        """Run a function on a worker, and later pass its result to `then` in this thread."""
        client, future = self.cluster.client, self._submit(worker, function, *arguments)

        async def fetch() -> Any:  # not in this thread, which a hung worker would block
            return await client.gather(future, asynchronous=True)

        def on_done(_: Any) -> None:
            if future.status in ("finished", "error"):
                fetching = asyncio.run_coroutine_threadsafe(fetch(), client.loop.asyncio_loop)
                fetching.add_done_callback(lambda done: self.replies.put(lambda: deliver(done)))
            else:
                self.replies.put(lambda: deliver(None))

        def deliver(fetching: Any) -> None:
            if self.workers.get(worker.address) is not worker:
                return
            if fetching is None or fetching.cancelled() or _is_loss(fetching.exception()):
                self._lose(worker)
            elif error := fetching.exception():
                raise ClusterError(f"Worker {worker.address} cannot run this study: {error}")
            else:
                worker.calls.pop(future.key).release()
                then(fetching.result())

        worker.calls[future.key] = future
        future.add_done_callback(on_done)

    def _feed(self, worker: _Worker) -> None:
        while self.waiting and worker.is_ready and len(worker.batches) <= worker.threads:
            is_solo = self.waiting[0].is_suspect
            if worker.batches and (is_solo or worker.batches[0].is_solo):
                return
            if len(worker.batches) == worker.threads and len(self.waiting) < len(self.workers):
                return  # leave the last tasks to whichever worker is free first
            batch = _Batch([self._take()] if is_solo else self._take_batch(), is_solo)
            worker.batches.append(batch)
            tasks = pickle.dumps([item.task for item in batch.items])

            def then(reply: bytes | None, batch: _Batch = batch) -> None:
                self._receive(worker, batch, reply)

            self._call(worker, then, RELAY, "run_batch", self.name, tasks, self.timeout)

    def _take(self) -> _Waiting:
        item = heapq.heappop(self.waiting)
        if self.unsent.get(item.task.fit.key) is item.task:
            del self.unsent[item.task.fit.key]
        return item

    def _take_batch(self) -> list[_Waiting]:
        most = 1 + len(self.waiting) // (2 * len(self.workers))
        items: list[_Waiting] = []
        seconds = 0.0
        while self.waiting and len(items) < most and seconds < BATCH_SECONDS:
            if self.waiting[0].is_suspect:
                break
            items.append(self._take())
            seconds += self.seconds.get(items[-1].kind, BATCH_SECONDS)
        return items

    def _receive(self, worker: _Worker, batch: _Batch, reply: bytes | None) -> None:
        if reply is None:  # a new process at the same address
            self._lose(worker)
            return
        worker.batches.remove(batch)
        for item, outcomes in zip(batch.items, pickle.loads(reply), strict=True):
            took = outcomes[0].cpu_seconds
            self.seconds[item.kind] = (self.seconds.get(item.kind, took) + took) / 2
            self.finished.append((item.task, outcomes))

    def _cancel(self, worker: _Worker) -> None:
        for future in worker.calls.values():
            future.release()

    def _lose(self, worker: _Worker) -> None:
        del self.workers[worker.address]
        self._cancel(worker)
        for batch in worker.batches:
            for item in batch.items:
                item.is_suspect = True
                item.deaths += batch.is_solo
                if reason := self._blame(item, batch):
                    failure = Outcome(error=reason, is_fatal=True)
                    self.finished.append((item.task, [failure] * len(item.task.parts)))
                else:
                    heapq.heappush(self.waiting, item)

    def _blame(self, item: _Waiting, batch: _Batch) -> str | None:
        if batch.is_solo and time.monotonic() - batch.started >= self.timeout:
            return f"a fit timed out after {self.timeout:g} s"
        if item.deaths >= DEATHS_TO_BLAME:
            return "a fit crashed its worker or ran out of memory"
        return None


def _is_loss(error: BaseException | None) -> bool:
    return isinstance(error, KilledWorker | CancelledError | CommClosedError)
