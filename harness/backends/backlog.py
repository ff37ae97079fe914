"""The assignments that wait their turn."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.evaluate.request import Assignment


@dataclass(order=True)
class Ticket:
    """An assignment with its place in the queue, which it keeps if it has to come back."""

    priority: int
    number: int
    assignment: Assignment = field(compare=False)
    is_done: bool = field(default=False, compare=False)


class Backlog:
    """Lowest priority first, then first come."""

    def __init__(self) -> None:
        self._heap: list[Ticket] = []
        self._joinable: dict[str, Ticket] = {}
        self._numbers = itertools.count()

    def __len__(self) -> int:
        return len(self._heap)

    def __iter__(self) -> Iterator[Ticket]:
        """In no particular order."""
        return iter(self._heap)

    def add(self, assignment: Assignment, priority: int) -> None:
        """Queue an assignment, or add its parts to one of the same fit that has not left yet."""
        key = assignment.fit.key
        if not assignment.is_alone and key in self._joinable:
            queued = self._joinable[key].assignment
            queued.parts = queued.parts + assignment.parts
            return
        ticket = Ticket(priority, next(self._numbers), assignment)
        heapq.heappush(self._heap, ticket)
        if not assignment.is_alone:
            self._joinable[key] = ticket

    @property
    def front(self) -> Ticket:
        return self._heap[0]

    def take(self) -> Ticket:
        ticket = heapq.heappop(self._heap)
        key = ticket.assignment.fit.key
        if self._joinable.get(key) is ticket:
            del self._joinable[key]
        return ticket

    def put_back(self, ticket: Ticket) -> None:
        """Nothing joins it any more, since it may be about to fail."""
        heapq.heappush(self._heap, ticket)
