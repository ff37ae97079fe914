"""What runs in a Dask worker: it hands each batch to a fitter, one for each busy thread."""

import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import psutil
from distributed import Worker, get_worker

from harness.backends.dask.child import Fitter
from harness.backends.dask.memory import private_bytes
from harness.backends.dask.messages import Load, Order, Reply

IDLE_SECONDS = 30


class Crew:
    """A worker's fitters. They stay warm between batches, and for a while between runs."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        # Set by the local host. Others' workers may hold locks or a GPU, and so are never forked.
        self.seat: int | None = None
        self.may_fork = False
        self._idle_since: dict[Fitter, float] = {}
        self._busy: set[Fitter] = set()
        self._lock = threading.Lock()
        threading.Thread(target=self._dismiss_idle, daemon=True).start()

    def start_one(self) -> None:
        with self._borrowed():
            pass

    def compute(self, order: Order, data: bytes) -> Reply:
        task = self.worker.state.tasks[self.worker.get_current_task()]

        def watch(fitter: Fitter) -> None:
            if task.state == "cancelled" or self._is_over_memory(fitter):
                fitter.process.kill()

        with self._borrowed() as fitter:
            if order.run not in fitter.runs:
                load = Load(order.run, self._ended_runs(fitter))
                if stop := fitter.load(load, data, watch):
                    return Reply([], stop)
            return fitter.compute(order, watch)

    @contextmanager
    def _borrowed(self) -> Iterator[Fitter]:
        with self._lock:
            fitter = self._living_idle() or self._started()
            self._busy.add(fitter)
        try:
            yield fitter
        except BaseException:
            fitter.close()  # its next answer might be to this batch
            raise
        finally:
            with self._lock:
                self._busy.remove(fitter)
                self._idle_since[fitter] = time.monotonic()

    def _started(self) -> Fitter:
        return Fitter(self.worker.local_directory, self.seat, self.may_fork)

    def _living_idle(self) -> Fitter | None:
        while self._idle_since:
            fitter, _ = self._idle_since.popitem()
            if fitter.process.is_alive():
                return fitter
            fitter.close()
        return None

    def _ended_runs(self, fitter: Fitter) -> set[str]:
        """A run is named by its data's key, which Dask frees however the driver ends."""
        return {run for run in fitter.runs if run not in self.worker.data}

    def _is_over_memory(self, fitter: Fitter) -> bool:
        """A nanny does not count its worker's children, so hold them to the limit here."""
        if limit := self.worker.memory_manager.memory_limit:
            with self._lock, suppress(psutil.Error):
                used = {each: private_bytes(each.process.pid) for each in self._busy}
                return sum(used.values()) > limit and used[fitter] == max(used.values())
        return False

    def _dismiss_idle(self) -> None:
        while True:
            time.sleep(IDLE_SECONDS)
            with self._lock:
                for fitter, since in list(self._idle_since.items()):
                    is_stale = time.monotonic() - since > IDLE_SECONDS
                    if is_stale and self._ended_runs(fitter) == fitter.runs:
                        del self._idle_since[fitter]
                        fitter.close()


_one_crew = threading.Lock()


@cache
def crew_of(worker: Worker) -> Crew:
    return Crew(worker)


def compute_batch(order: bytes, data: bytes) -> bytes:
    """The one Dask task: a pickled Order and its run's data in, a pickled Reply out."""
    with _one_crew:
        crew = crew_of(get_worker())
    return pickle.dumps(crew.compute(pickle.loads(order), data))
