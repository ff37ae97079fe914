"""The inside of a fitter: a child process in which a Dask worker has its fits made.

A crash or a timeout so ends this process alone, at a known assignment, and the worker goes on with
whatever it is doing for others.
"""

import faulthandler
import gc
import io
import multiprocessing
import os
import pickle
import signal
import stat
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, TYPE_CHECKING

from harness.backends.dask.messages import Cause, Load, Order, Stop, Terms
from harness.backends.devices import ONE_THREAD, take_one_gpu, why_not_on
from harness.base.versions import differences, versions

if TYPE_CHECKING:
    from harness.evaluate.evaluator import Evaluator

LONGEST_TIMER = 4e6  # seconds; more overflows on some platforms


class Refusal(Exception):
    """Ends the sentence "Worker X ..."."""


class Session:
    """Answers a worker: None to a Load, bytes to each assignment, or a Stop to either."""

    def __init__(self, pipe: Connection, last_words: IO[str], seat: int | None) -> None:
        self.pipe, self.last_words, self.seat = pipe, last_words, seat
        self.evaluators: dict[str, Evaluator] = {}
        self.timeout = LONGEST_TIMER

    def answer(self, message: Load | Order) -> None:
        try:
            if isinstance(message, Load):
                self._load(message, io.BytesIO(self.pipe.recv_bytes()))
            else:
                self._compute(message)
        except Refusal as refusal:
            self.pipe.send(Stop(Cause.REFUSED, str(refusal)))
        except BaseException as error:
            self.pipe.send(Stop(Cause.BUG, repr(error), traceback.format_exc()))

    def _load(self, load: Load, data: IO[bytes]) -> None:
        for run in load.ended_runs:
            del self.evaluators[run]
        if load.ended_runs:
            gc.collect()  # a cache and its steps refer to each other, and collections are rare here
        terms: Terms = pickle.load(data)
        if terms.device == "cuda" and self.seat is not None:
            take_one_gpu(self.seat)
        if different := differences(terms.versions, versions(terms.versions)):
            raise Refusal(
                f"has {'; '.join(different)}. Scores would depend on which worker ran them: "
                "install the same versions everywhere."
            )
        self.evaluators[load.run] = _evaluator(data, terms.device, self._restart_timer)
        self.pipe.send(None)

    def _compute(self, order: Order) -> None:
        evaluator, self.timeout = self.evaluators[order.run], min(order.timeout, LONGEST_TIMER)
        for assignment in pickle.loads(order.assignments):
            self._restart_timer()
            try:
                outcomes = evaluator.run(assignment)
            finally:
                faulthandler.cancel_dump_traceback_later()
            self.pipe.send(pickle.dumps(outcomes))

    def _restart_timer(self) -> None:
        # Nothing less than an exit stops a native call, and this timer needs no GIL.
        faulthandler.dump_traceback_later(self.timeout, exit=True, file=self.last_words)


def _evaluator(data: IO[bytes], device: str, before_fit: Callable[[], None]) -> Evaluator:
    try:
        from harness.evaluate.evaluator import Evaluator

        context = pickle.load(data)
    except ImportError as error:
        raise Refusal(f"lacks a library ({error}). Install it on every worker.") from error
    if reason := why_not_on(device, context.catalog):
        raise Refusal(f"cannot use --device {device}: {reason} Drop that option.")
    return Evaluator(context, before_fit)


def serve(pipe: Connection, last_words: Path, seat: int | None) -> None:
    """`last_words` gets the stack at a crash or a timeout. Only local workers have a `seat`."""
    os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver
    multiprocessing.current_process().daemon = False  # a family may start processes
    gc.set_threshold(50_000)  # importing the libraries makes many objects and no garbage
    with suppress(OSError):  # Linux, out of memory, should end this rather than the worker
        Path("/proc/self/oom_score_adj").write_text("500")
    threading.Thread(target=end_with_parent, daemon=True).start()
    with last_words.open("w") as file, suppress(EOFError, OSError):
        faulthandler.enable(file)
        session = Session(pipe, file, seat)
        while True:
            session.answer(pipe.recv())


def serve_forked(pipe: Connection, last_words: Path, seat: int | None) -> None:
    """First drop the worker's sockets, or the scheduler would not notice the worker's death."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in {int(each.name) for each in Path("/proc/self/fd").iterdir()} - {pipe.fileno()}:
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(number).st_mode):
                os.dup2(nothing, number)  # not closed: the worker's objects still hold the number
    serve(pipe, last_words, seat)


def end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
