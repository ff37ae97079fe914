"""How long assignments take, and so how many to send at once."""

from harness.backends.backlog import Backlog, Ticket
from harness.evaluate.request import Assignment

BATCH_SECONDS = 0.25  # long enough to hide Dask's few milliseconds a task


class Pace:
    """A running mean for each family, with its quick search fits apart from its ordinary ones."""

    def __init__(self) -> None:
        self._seconds: dict[tuple[str, bool], float] = {}

    def expected(self, assignment: Assignment) -> float:
        return self._seconds.get(_kind(assignment), BATCH_SECONDS)

    def record(self, assignment: Assignment, seconds: float) -> None:
        kind = _kind(assignment)
        self._seconds[kind] = (self._seconds.get(kind, seconds) + seconds) / 2

    def take_batch(self, backlog: Backlog, workers: int) -> list[Ticket]:
        """A moment's work from the front, leaving a fair share for the other workers."""
        most = 1 + len(backlog) // (2 * workers)
        tickets: list[Ticket] = []
        seconds = 0.0
        while backlog and len(tickets) < most and seconds < BATCH_SECONDS:
            ticket = backlog.take()
            if not ticket.is_done:
                tickets.append(ticket)
                seconds += self.expected(ticket.assignment)
        return tickets


def _kind(assignment: Assignment) -> tuple[str, bool]:
    return assignment.fit.recipe.family, assignment.fit.shortcut is None
