"""Decide whether an assignment that was cut short has failed, or gets another try."""

from collections import Counter

from harness.backends.backlog import Ticket
from harness.backends.dask.messages import Cause, Stop
from harness.errors import ClusterError
from harness.evaluate.request import Outcome

# One crash may come of what an earlier fit did to the process, and a few kills of the machine.
TRIES = {Cause.TIMEOUT: 1, Cause.CRASH: 2, Cause.KILLED: 5, Cause.LOST: 10}


class Blame:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.counts: Counter[tuple[int, Cause]] = Counter()

    def failure(self, ticket: Ticket, stop: Stop, address: str) -> Outcome | None:
        """The assignment's outcome, or None to try again. What is not its doing ends the run."""
        if stop.cause is Cause.REFUSED:
            raise ClusterError(f"Worker {address} {stop.detail}")
        if stop.cause is Cause.BUG:
            raise RuntimeError(f"A bug in harness, on worker {address}:\n\n{stop.traceback}")
        self.counts[ticket.number, stop.cause] += 1
        if self.counts[ticket.number, stop.cause] < TRIES[stop.cause]:
            return None
        if stop.cause is Cause.LOST:
            raise ClusterError(
                f"Lost {TRIES[Cause.LOST]} workers that held one fit of "
                f"{ticket.assignment.fit.recipe.family} (the last, {address}: {stop.detail}). See "
                "their logs and memory. Finished work is kept: run the same command to go on."
            )
        if stop.cause is Cause.TIMEOUT:
            reason = f"a fit timed out after {self.timeout:g} s"
            return Outcome(error=reason, traceback=stop.traceback, is_timeout=True)
        reason = f"a fit crashed its process or ran out of memory ({stop.detail})"
        return Outcome(error=reason, traceback=stop.traceback, is_fatal=True)
