"""The functions that run as Dask tasks."""

import faulthandler
import os
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

from threadpoolctl import threadpool_limits

from harness.evaluate.evaluator import Evaluator

# A driver that is killed cannot release its data, so a shared worker keeps only the latest few.
DATASETS_KEPT = 4

_evaluators: dict[str, Evaluator] = {}
_deadlines: dict[int, float] = {}
_lock = threading.Lock()


def install(name: str, context: bytes) -> None:
    _evaluators[name] = Evaluator(pickle.loads(context))
    threadpool_limits(1)  # for good, or one thread's fit would lift the limit during another's
    for stale in list(_evaluators)[:-DATASETS_KEPT]:
        release(stale)


def release(name: str) -> None:
    _evaluators.pop(name, None)


def run_batch(name: str, tasks: bytes, timeout: float) -> bytes | None:
    """The outcomes of each task, or None if this process does not have the data."""
    if (evaluator := _evaluators.get(name)) is None:
        return None
    outcomes = []
    for task in pickle.loads(tasks):
        with _exit_after(timeout):
            outcomes.append(evaluator.run(task))
    return pickle.dumps(outcomes)


@contextmanager
def _exit_after(seconds: float) -> Iterator[None]:
    """End the process if the body overruns: nothing less stops a native call."""
    _set_deadline(time.monotonic() + seconds)
    try:
        yield
    finally:
        _set_deadline(None)


@cache
def _nowhere() -> IO[str]:
    return open(os.devnull, "w")  # noqa: PTH123


def _set_deadline(deadline: float | None) -> None:
    with _lock:  # the process has one timer, and its threads a deadline each
        _deadlines.pop(threading.get_ident(), None)
        if deadline is not None:
            _deadlines[threading.get_ident()] = deadline
        faulthandler.cancel_dump_traceback_later()
        if _deadlines:
            wait = max(min(_deadlines.values()) - time.monotonic(), 1e-3)
            faulthandler.dump_traceback_later(wait, exit=True, file=_nowhere())
