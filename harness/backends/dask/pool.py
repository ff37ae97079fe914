"""Get assignments through a cluster whose workers may come, go or pause.

The pool holds the work back and gives each worker a batch or two at a time, so that later requests
can join or overtake earlier ones, and so that it knows what to redo when a worker goes.
"""

import logging
import math
import pickle
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from harness.backends.backlog import Backlog, Ticket
from harness.backends.dask.blame import Blame
from harness.backends.dask.messages import Cause, Reply, Stop
from harness.backends.dask.pace import Pace
from harness.backends.workers import Finished
from harness.errors import ClusterError
from harness.evaluate.request import Assignment, Outcome

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
EAGER_POLL_SECONDS = 0.02  # while the first worker is expected at any moment
QUIET_SECONDS = 10  # without a worker, before the user is told
RESERVED_THREADS = 4  # are never spare, so that a trial's next inner folds can start at once


class Link(Protocol):
    """What the pool needs of a cluster."""

    @property
    def patience(self) -> float:
        """How many seconds to wait while there is no worker."""

    def running(self) -> dict[str, int]:
        """The threads of each worker that takes work, by address."""

    def present(self) -> set[str]:
        """Those workers, and any that are paused or retiring."""

    def send(self, address: str, assignments: list[Assignment]) -> int:
        """Start a batch on a worker, and return the number of the call."""

    def replies(self, wait: float) -> list[tuple[int, Reply]]:
        """What has come back, by call, after waiting up to `wait` seconds for the first."""

    def forget(self, call: int) -> None:
        """Free a call, stopping it if it still runs."""

    def show_demand(self, seconds: Iterable[float]) -> None:
        """Say how long each assignment that is held back should take."""

    def close(self) -> None: ...


@dataclass
class _Batch:
    address: str
    tickets: list[Ticket]
    is_copied: bool = False  # its tickets are back in the backlog, and the first answer counts


class Pool:
    def __init__(
        self,
        link: Link,
        timeout: float,
        clock: Callable[[], float] = time.monotonic,
        fellows: list[Pool] | None = None,
    ) -> None:
        """`fellows` are the open pools on the same cluster, which this one joins."""
        self.link, self.clock = link, clock
        self.backlog, self.pace, self.blame = Backlog(), Pace(), Blame(timeout)
        self.threads: dict[str, int] = {}  # of each running worker
        self.batches: dict[int, _Batch] = {}  # by call
        self.finished: Finished = []
        self.polled_at = -math.inf
        self.empty_since: float | None = None
        self.has_warned = False
        self.fellows = [] if fellows is None else fellows
        self.fellows.append(self)

    def add(self, assignment: Assignment, priority: int) -> None:
        self.backlog.add(assignment, priority)

    def step(self) -> Finished:
        if not self.threads or self.clock() - self.polled_at >= POLL_SECONDS:
            self._poll()
        self._feed()
        is_starting = not self.threads and not self.has_warned
        for call, reply in self.link.replies(EAGER_POLL_SECONDS if is_starting else POLL_SECONDS):
            if call in self.batches:
                self._receive(call, reply)
        finished, self.finished = self.finished, []
        return finished

    def spare_threads(self) -> int:
        return max(sum(self.threads.values()) - self._outstanding() - RESERVED_THREADS, 0)

    def close(self) -> None:
        self.fellows.remove(self)
        self.link.close()

    def _outstanding(self) -> int:
        """The batches under way and the assignments held back, of every dataset."""
        return sum(len(pool.batches) + len(pool.backlog) for pool in list(self.fellows))

    def _poll(self) -> None:
        before, self.threads = self.threads, self.link.running()
        self.polled_at = self.clock()
        for address in self.threads.keys() - before.keys():
            log.info("Worker %s joined, with %d thread(s)", address, self.threads[address])
        for address in before.keys() - self.threads.keys():
            log.info("Worker %s was lost, or has paused", address)
        self._rescue_stranded()
        self._mind_emptiness()
        self.link.show_demand(self.pace.expected(each.assignment) for each in self.backlog)

    def _rescue_stranded(self) -> None:
        """Offer others the batches of workers that have stopped running."""
        for call, batch in list(self.batches.items()):
            if all(ticket.is_done for ticket in batch.tickets):
                self._drop(call)
        stranded = [call for call, b in self.batches.items() if b.address not in self.threads]
        present = self.link.present() if stranded else set()
        for call in stranded:
            batch = self.batches[call]
            if batch.address not in present:
                self._receive(call, Reply([], Stop(Cause.LOST, "it left the cluster")))
            elif not batch.is_copied:  # not cancelled: a paused worker ends what it has begun
                batch.is_copied = True
                self._put_back(batch.tickets)

    def _mind_emptiness(self) -> None:
        if self.threads:
            self.empty_since, self.has_warned = None, False
            return
        if self.empty_since is None:
            self.empty_since = self.clock()
        waited = self.clock() - self.empty_since
        if waited > self.link.patience:
            raise ClusterError(
                f"No local worker has started in {waited:.0f} s. Try --workers 0, which needs none."
            )
        if waited > QUIET_SECONDS and not self.has_warned:
            self.has_warned = True
            log.warning(
                "Waiting for a worker: the Dask cluster has none, or all are paused. If none is "
                "on its way, start one with `dask worker ADDRESS`."
            )

    def _feed(self) -> None:
        """Give every thread a batch, and then every worker one in reserve, the least busy first."""
        if not self.backlog:
            return
        held = Counter(batch.address for batch in self.batches.values())
        # Copied to lists, since other threads change them.
        load = Counter(
            b.address for pool in list(self.fellows) for b in list(pool.batches.values())
        )
        workers = sorted(self.threads.items(), key=lambda pair: load[pair[0]] / pair[1])
        for address, threads in workers:
            while self.backlog and held[address] < threads:
                self._send(address)
                held[address] += 1
        for address, threads in workers:
            # The last few wait for whichever worker is free first.
            if held[address] == threads and len(self.backlog) >= len(self.threads):
                self._send(address)

    def _send(self, address: str) -> None:
        if tickets := self.pace.take_batch(self.backlog, len(self.threads), self._outstanding()):
            call = self.link.send(address, [ticket.assignment for ticket in tickets])
            self.batches[call] = _Batch(address, tickets)

    def _receive(self, call: int, reply: Reply) -> None:
        batch = self._drop(call)
        for ticket, answer in zip(batch.tickets, reply.finished, strict=False):
            self.pace.record(ticket.assignment, answer.seconds)
            self._finish(ticket, pickle.loads(answer.outcomes))
        if reply.stop and not batch.is_copied:
            stopped, *unstarted = batch.tickets[len(reply.finished) :]
            self._settle(stopped, reply.stop, batch.address)
            self._put_back(unstarted)

    def _settle(self, ticket: Ticket, stop: Stop, address: str) -> None:
        family, cause = ticket.assignment.fit.recipe.family, stop.cause.name.lower()
        log.info("A fit of %s on %s was cut short: %s (%s)", family, address, cause, stop.detail)
        if failure := self.blame.failure(ticket, stop, address):
            self._finish(ticket, [failure] * len(ticket.assignment.parts))
        else:
            self._put_back([ticket])
        if stop.cause is Cause.LOST:
            self.polled_at = -math.inf  # learn who is left before sending more

    def _finish(self, ticket: Ticket, outcomes: list[Outcome]) -> None:
        if not ticket.is_done:
            ticket.is_done = True
            self.finished.append((ticket.assignment, outcomes))

    def _put_back(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            self.backlog.put_back(ticket)

    def _drop(self, call: int) -> _Batch:
        self.link.forget(call)
        return self.batches.pop(call)
