"""A fitter as its worker sees it: start it, talk to it, and tell how it died."""

import itertools
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness.backends.dask import fitter
from harness.backends.dask.messages import Answer, Cause, Load, Order, Reply, Stop

WATCH_SECONDS = 0.1
KILLED = -9

type Watch = Callable[[Fitter], None]


class Fitter:
    """`watch` is called while the fitter is busy, and may kill it."""

    def __init__(self, scratch: str, seat: int | None, may_fork: bool) -> None:
        handle, name = tempfile.mkstemp(prefix="fitter-", dir=scratch)
        os.close(handle)
        self._last_words = Path(name)
        self.runs: set[str] = set()
        self._pipe, theirs = multiprocessing.Pipe()
        arguments = (theirs, self._last_words, seat)
        self.process = (
            multiprocessing.get_context("fork").Process(target=fitter.serve_forked, args=arguments)
            if may_fork
            else multiprocessing.get_context("spawn").Process(target=fitter.serve, args=arguments)
        )
        self.process.daemon = True
        multiprocessing.current_process().daemon = False  # a nanny's worker could have no children
        self.process.start()
        theirs.close()

    def load(self, load: Load, data: bytes, watch: Watch) -> Stop | None:
        self.runs -= load.ended_runs
        try:
            self._pipe.send(load)
            self._pipe.send_bytes(data)
            answer = self._receive(watch)
        except EOFError, OSError:
            return Stop(Cause.LOST, f"its fitter ended at the start, by {self._death().detail}")
        if isinstance(answer, Stop):
            return answer
        self.runs.add(load.run)
        return None

    def compute(self, order: Order, watch: Watch) -> Reply:
        finished: list[Answer] = []
        try:
            self._pipe.send(order)
            while len(finished) < order.count:
                start = time.monotonic()
                answer = self._receive(watch)
                if not isinstance(answer, bytes):
                    return Reply(finished, answer)
                finished.append(Answer(answer, time.monotonic() - start))
        except EOFError, OSError:
            return Reply(finished, self._death())
        return Reply(finished)

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()
        self._last_words.unlink(missing_ok=True)

    def _receive(self, watch: Watch) -> bytes | Stop | None:
        while not self._pipe.poll(WATCH_SECONDS):
            if not self.process.is_alive() and not self._pipe.poll():
                raise EOFError  # a process that it started holds the pipe open
            watch(self)
        answer: bytes | Stop | None = self._pipe.recv()
        return answer

    def _death(self) -> Stop:
        self.process.join(5)
        self.process.kill()
        status, words = self.process.exitcode or 0, self._last_words.read_text(errors="replace")
        how = f"exit status {status}"
        if -status in list(signal.Signals):
            how = signal.Signals(-status).name
        if words.startswith("Timeout"):
            return Stop(Cause.TIMEOUT, how, _stack(words))
        return Stop(Cause.KILLED if status == KILLED else Cause.CRASH, how, _stack(words))


def _stack(dump: str) -> str | None:
    """The fit's own frames in a dump by faulthandler, in a traceback's order."""
    for thread in dump.split("\n\n"):
        frames = [line for line in thread.splitlines() if line.startswith("  File ")]
        if frames and not any(line.endswith(" in end_with_parent") for line in frames):
            own = itertools.takewhile(lambda line: fitter.__file__ not in line, frames)
            return "\n".join(["Traceback (most recent call last):", *reversed(list(own))])
    return None
