"""Compute in the caller's own thread, where a debugger works: `--workers 0`.

Nothing can stop a fit here, so the timeout does not apply, and a crash ends the process.
"""

import logging
import threading
from typing import Self

from harness.backends.backlog import Backlog
from harness.backends.devices import why_not_on
from harness.backends.workers import Finished
from harness.errors import ClusterError
from harness.evaluate.evaluator import Evaluator
from harness.evaluate.request import Assignment, Context

log = logging.getLogger(__name__)

# A fit sets the whole process's warning filters and thread limits, so runs take turns.
_ONE_FIT_AT_A_TIME = threading.RLock()


class InProcess:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def threads(self) -> int:
        return 1

    def workers(
        self, context: Context, versions: dict[str, str], timeout: float, device: str
    ) -> OwnThread:
        if reason := why_not_on(device, context.catalog):
            raise ClusterError(f"Cannot use --device {device}: {reason} Drop that option.")
        log.info("Fitting in this process, with no timeout")
        return OwnThread(Evaluator(context))


class OwnThread:
    """Computes one assignment a step, so that a time limit is looked at between any two."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.backlog = Backlog()

    def add(self, assignment: Assignment, priority: int) -> None:
        self.backlog.add(assignment, priority)

    def step(self) -> Finished:
        if not self.backlog:
            return []
        assignment = self.backlog.take().assignment
        try:
            with _ONE_FIT_AT_A_TIME:
                return [(assignment, self.evaluator.run(assignment))]
        except OSError as error:  # which callers would take for a full disk, and not show
            raise RuntimeError(f"A bug in harness raised {error!r}.") from error

    def spare_threads(self) -> int:
        return 0

    def close(self) -> None:
        self.backlog = Backlog()
