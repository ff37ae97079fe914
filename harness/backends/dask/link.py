"""One run's traffic with a Dask scheduler."""

import asyncio
import concurrent.futures
import io
import itertools
import logging
import math
import pickle
import queue
import traceback
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import dask
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker

from harness.backends.dask.connect import Cluster
from harness.backends.dask.messages import Cause, Order, Reply, Stop, Terms
from harness.errors import ClusterError
from harness.evaluate.request import Assignment, Context

if TYPE_CHECKING:
    from tornado.platform.asyncio import BaseAsyncIOLoop

log = logging.getLogger(__name__)

MOST_PLACEHOLDERS = 2000
LOSSES = (KilledWorker, concurrent.futures.CancelledError, asyncio.CancelledError, OSError)


def _relay() -> Callable[[bytes, bytes], bytes | str]:
    """A function that travels by value: one from a module that a worker lacks would end it."""

    def relay(order: bytes, data: bytes) -> bytes | str:
        try:
            from harness.backends.dask.worker import compute_batch
        except ImportError as error:
            return f"lacks this release of harness ({error}). Install it on every worker."
        return compute_batch(order, data)

    return relay


RELAY = _relay()


class DaskLink:
    """The pool's `Link` to a real cluster. It connects when first used."""

    def __init__(self, cluster: Cluster, context: Context, terms: Terms, timeout: float) -> None:
        self._cluster, self._context, self._terms, self._timeout = cluster, context, terms, timeout
        self._name = uuid.uuid4().hex
        self._numbers = itertools.count()
        self._data: Future[bytes] | None = None
        self._calls: dict[int, tuple[Future[bytes | str], concurrent.futures.Future[None]]] = {}
        self._replies: queue.SimpleQueue[tuple[int, Reply]] = queue.SimpleQueue()
        self._placeholders: list[Future[int]] = []

    @property
    def _client(self) -> Client:
        return self._cluster.client

    @property
    def patience(self) -> float:
        """A queue may take hours to start a worker, but this machine should not."""
        if self._cluster.is_local:
            return _seconds("distributed.comm.timeouts.connect")
        return math.inf

    def running(self) -> dict[str, int]:
        return self._ask_scheduler("ncores_running")

    def present(self) -> set[str]:
        return set(self._ask_scheduler("ncores"))

    def _ask_scheduler(self, question: str) -> dict[str, int]:
        client = self._client
        try:
            return dict(client.sync(getattr(client.scheduler, question)))
        except (OSError, RuntimeError, AttributeError) as error:  # a closed client has no scheduler
            raise _scheduler_lost() from error

    def send(self, address: str, assignments: list[Assignment]) -> int:
        call = next(self._numbers)
        try:
            future = self._submit(call, address, assignments)
        except (OSError, KeyError) as error:  # the worker left as the data was on its way
            self._replies.put((call, Reply([], Stop(Cause.LOST, repr(error)))))
        except Exception as error:  # a closed client raises nothing more particular
            if self._client.status == "running":
                raise
            raise _scheduler_lost() from error
        else:
            loop = cast("BaseAsyncIOLoop", self._client.loop).asyncio_loop
            waiting = asyncio.run_coroutine_threadsafe(self._await_reply(call, future), loop)
            self._calls[call] = future, waiting
        return call

    def _submit(self, call: int, address: str, batch: list[Assignment]) -> Future[bytes | str]:
        data = self._scattered(address)
        order = Order(str(data.key), pickle.dumps(batch), len(batch), self._timeout)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            future: Future[bytes | str] = self._client.submit(
                RELAY,
                pickle.dumps(order),
                data,
                key=f"harness-{self._name}-{call}",
                workers=[address],
                priority=-call,
            )
        return future

    def _scattered(self, address: str) -> Future[bytes]:
        """The data goes to one worker, and the rest fetch it from their peers.

        It is sent again only if every worker that held it has died.
        """
        if self._data is None or self._data.status != "finished":
            with io.BytesIO() as buffer:
                pickle.dump(self._terms, buffer)
                pickle.dump(self._context, buffer, pickle.HIGHEST_PROTOCOL)
                data = buffer.getvalue()
            log.info("Sending %.1f MB of data to %s", len(data) / 1e6, address)
            key = f"harness-data-{uuid.uuid4().hex}"
            self._data = self._client.scatter({key: data}, workers=[address], timeout=1)[key]
        return self._data

    async def _await_reply(self, call: int, future: Future[bytes | str]) -> None:
        """Runs in the client's own thread, so that a silent worker never blocks the driver."""
        try:
            result = await future
            if isinstance(result, str):
                reply = Reply([], Stop(Cause.REFUSED, result))
            else:
                reply = pickle.loads(result)
        except LOSSES as error:
            reply = Reply([], Stop(Cause.LOST, repr(error)))
        except Exception as error:
            reply = Reply([], Stop(Cause.BUG, repr(error), traceback.format_exc()))
        self._replies.put((call, reply))

    def replies(self, wait: float) -> list[tuple[int, Reply]]:
        found = []
        with suppress(queue.Empty):
            found.append(self._replies.get(timeout=wait))
            while True:
                found.append(self._replies.get_nowait())
        return found

    def forget(self, call: int) -> None:
        if call in self._calls:
            future, waiting = self._calls.pop(call)
            with suppress(RuntimeError):  # the client's loop has closed
                waiting.cancel()
                future.release()

    def show_demand(self, seconds: Iterable[float]) -> None:
        """Let an adaptive cluster see the work that the pool holds back.

        It scales by the tasks on its scheduler, so as much work is put there in tasks that can
        never run. No assignment asks for more than one thread.
        """
        if self._cluster.is_local:
            return
        most = _seconds("distributed.adaptive.target-duration")
        unit = _seconds("distributed.scheduler.unknown-task-duration")
        wanted = min(math.ceil(sum(min(each, most) for each in seconds) / unit), MOST_PLACEHOLDERS)
        del self._placeholders[wanted:]
        if missing := [next(self._numbers) for _ in range(wanted - len(self._placeholders))]:
            keys = [f"harness-waiting-{self._name}-{number}" for number in missing]
            self._placeholders += self._client.map(
                int, missing, key=keys, resources={"harness-placeholder": 1}
            )

    def close(self) -> None:
        for call in list(self._calls):
            self.forget(call)
        for placeholder in self._placeholders:
            placeholder.release()
        if self._data is not None:
            self._data.release()


def _seconds(setting: str) -> float:
    return float(parse_timedelta(dask.config.get(setting)))


def _scheduler_lost() -> ClusterError:
    return ClusterError(
        "Lost the Dask scheduler. Finished work is kept: run the same command to go on."
    )
