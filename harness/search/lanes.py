"""Search a study's datasets in turn, or several at once where one would leave workers idle."""

import math
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent import futures
from functools import partial
from pathlib import Path

from harness.backends.workers import Backend
from harness.config.studies import Request
from harness.search.budget import Progress
from harness.search.execute import execute, prepare
from harness.search.experiment import Experiment

THREADS_A_DATASET = 4  # its searches wait on their own last fits, and the driver on its turn
MOST_AT_ONCE = 16
MOST_CELLS = 1_000_000  # workers keep matrices for each dataset, so a large one runs alone
POLL_SECONDS = 0.2

# A dataset, and the function that sees its search through and gives the run's folder.
type Turn = tuple[Request, Experiment, Callable[[Progress], Path]]


class _Abandoned(Exception):
    """Ends a lane's search at its next step."""


class _Lane:
    """One dataset's search, in a thread of its own."""

    def __init__(self, request: Request, backend: Backend) -> None:
        self.request, self.experiment, self.backend = request, prepare(request), backend
        self.is_large = self.experiment.dataset.table.size > MOST_CELLS
        self.share, self.is_abandoned = 0.0, False
        self.folder: futures.Future[Path] = futures.Future()
        self.thread = threading.Thread(target=self._run, daemon=True)

    def _run(self) -> None:
        try:
            name, experiment = self.request.name, self.experiment
            self.folder.set_result(execute(name, experiment, self.backend, math.inf, self._note))
        except BaseException as error:  # for the main thread to raise
            self.folder.set_exception(error)

    def _note(self, share: float) -> None:
        if self.is_abandoned:
            raise _Abandoned
        self.share = share


class _Lanes:
    def __init__(self, requests: Iterable[Request], backend: Backend) -> None:
        self.backend = backend
        self.waiting = (_Lane(request, backend) for request in requests)
        self.upcoming = next(self.waiting, None)
        self.started: deque[_Lane] = deque()

    @property
    def running(self) -> list[_Lane]:
        return [lane for lane in self.started if not lane.folder.done()]

    def fill(self) -> None:
        while self.upcoming and self._has_room_for(self.upcoming):
            self.started.append(self.upcoming)
            self.upcoming.thread.start()
            self.upcoming = next(self.waiting, None)

    def _has_room_for(self, lane: _Lane) -> bool:
        room, running = min(self.backend.threads() // THREADS_A_DATASET, MOST_AT_ONCE), self.running
        if any(each.folder.done() and each.folder.exception() for each in self.started):
            return False
        are_small = not any(each.is_large for each in (lane, *running))
        return not running or (are_small and len(running) < room)

    def see_through(self, lane: _Lane, progress: Progress) -> Path:
        while not lane.folder.done():
            progress(lane.share)
            running = [each.folder for each in self.running]
            futures.wait(running, POLL_SECONDS, futures.FIRST_COMPLETED)
            self.fill()
        return lane.folder.result()


def one_by_one(requests: Iterable[Request], backend: Backend, start: float) -> Generator[Turn]:
    """Each has its own time limit, of which the first counts from `start`."""
    for request in requests:
        experiment, deadline = prepare(request), start + (request.settings.time_limit or math.inf)
        yield request, experiment, partial(execute, request.name, experiment, backend, deadline)
        start = time.monotonic()


def side_by_side(requests: Iterable[Request], backend: Backend) -> Generator[Turn]:
    """In the order given. While one is seen through, later ones go on too."""
    lanes = _Lanes(requests, backend)
    try:
        with warnings.catch_warnings():  # threads can restore each other's filters out of turn
            lanes.fill()
            while lanes.started:
                lane = lanes.started[0]
                yield lane.request, lane.experiment, partial(lanes.see_through, lane)
                lanes.started.popleft()
                lanes.fill()
    finally:
        for lane in lanes.started:
            lane.is_abandoned = True
        futures.wait([lane.folder for lane in lanes.started], timeout=5 * POLL_SECONDS)
