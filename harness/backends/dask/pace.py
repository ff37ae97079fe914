"""How long assignments take, and so how many to send at once."""

from collections.abc import Hashable

from harness.backends.backlog import Backlog, Ticket
from harness.evaluate.request import Assignment

BATCH_SECONDS = 0.25  # long enough to hide Dask's few milliseconds a task
DRIVER_SECONDS = 0.004  # to send one batch and take in its reply


class Pace:
    """A running mean for each family, with its kinds of search fit apart from its ordinary ones."""

    def __init__(self) -> None:
        self._seconds: dict[Hashable, float] = {}

    def expected(self, assignment: Assignment) -> float:
        return self._seconds.get(_kind(assignment), BATCH_SECONDS)

    def record(self, assignment: Assignment, seconds: float) -> None:
        kind = _kind(assignment)
        self._seconds[kind] = (self._seconds.get(kind, seconds) + seconds) / 2

    def take_batch(self, backlog: Backlog, workers: int, outstanding: int) -> list[Ticket]:
        """A moment's work from the front, leaving a fair share for the other workers.

        It takes more than its share of fits that end before the driver has been round all that is
        `outstanding`: sent one by one, they would wait longer for the driver than they run.
        """
        share = 1 + len(backlog) // (2 * workers)
        driver_round = min(outstanding * DRIVER_SECONDS, BATCH_SECONDS)
        tickets: list[Ticket] = []
        seconds = 0.0
        while backlog and seconds < BATCH_SECONDS:
            expected = self.expected(backlog.front.assignment)
            if len(tickets) >= share and seconds + expected > driver_round:
                break
            if not (ticket := backlog.take()).is_done:
                tickets.append(ticket)
                seconds += expected
        return tickets


def _kind(assignment: Assignment) -> Hashable:
    shortcut = assignment.fit.shortcut
    return assignment.fit.recipe.family, shortcut and (shortcut.sample, len(shortcut.grid))
