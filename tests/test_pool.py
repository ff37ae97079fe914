"""The pool's decisions, on a cluster and a clock that the test plays."""

import itertools
import math
import pickle
from types import SimpleNamespace

import pytest

from harness.backends.dask.messages import Answer, Cause, Reply, Stop
from harness.backends.dask.pool import Pool
from harness.errors import ClusterError
from harness.evaluate.request import Assignment, Outcome


class FakeCluster:
    patience = math.inf
    seconds_a_fit = 0.02

    def __init__(self, **threads):
        self.threads, self.paused, self.now = threads, set(), 0.0
        self.calls, self.answered, self.demand = {}, [], []
        self.numbers = itertools.count()
        self.pool = Pool(self, timeout=7, clock=lambda: self.now)

    def running(self):
        return {name: n for name, n in self.threads.items() if name not in self.paused}

    def present(self):
        return set(self.threads)

    def send(self, address, assignments):
        self.calls[call := next(self.numbers)] = address, assignments
        return call

    def replies(self, wait):
        answered, self.answered = self.answered, []
        return answered

    def forget(self, call):
        del self.calls[call]

    def show_demand(self, seconds):
        self.demand = list(seconds)

    def add(self, *fits, priority=0, part="rows", is_alone=False):
        for key in fits:
            fit = SimpleNamespace(key=key, recipe=SimpleNamespace(family="knn"), shortcut=None)
            self.pool.add(Assignment(fit, [part], is_alone), priority)

    def step(self, seconds=1):
        self.now += seconds
        return [(each.fit.key, outcomes) for each, outcomes in self.pool.step()]

    def held(self, address):
        """The fits of each batch that a worker has, as a word."""
        batches = [batch for at, batch in self.calls.values() if at == address]
        return ["".join(each.fit.key for each in batch) for batch in batches]

    def answer(self, address, stops=None):
        """The worker's oldest batch comes back, cut short at a fit that `stops` names."""
        call = min(call for call, (at, _) in self.calls.items() if at == address)
        finished, stop = [], None
        for each in self.calls[call][1]:
            if stop := (stops or {}).get(each.fit.key):
                break
            outcomes = pickle.dumps([Outcome(cpu_seconds=0.001)] * len(each.parts))
            finished.append(Answer(outcomes, self.seconds_a_fit))
        self.answered.append((call, Reply(finished, stop)))
        return self.step()

    def drain(self, address, stops=None):
        finished = []
        while True:
            finished += self.step()
            if not self.held(address):
                return finished
            finished += self.answer(address, stops)


def test_work_goes_by_priority_and_every_worker_gets_some_before_any_has_a_reserve():
    cluster = FakeCluster(one=1, two=2)
    cluster.add(*"efghij", priority=1)
    cluster.add(*"abcd", priority=0)
    cluster.step()
    assert (cluster.held("one"), cluster.held("two")) == (["a", "d"], ["b", "c", "e"])


def test_a_second_dataset_goes_to_the_workers_that_the_first_leaves_idle():
    cluster = FakeCluster(one=1, two=1)
    cluster.add("a")
    cluster.step()
    cluster.pool = Pool(cluster, timeout=7, fellows=cluster.pool.fellows)
    cluster.add("b")
    cluster.step()
    assert (cluster.held("one"), cluster.held("two")) == (["a"], ["b"])


def test_threads_are_spare_beyond_a_reserve_and_the_work_of_every_dataset():
    cluster = FakeCluster(one=4, two=6)
    cluster.add(*"ab")
    cluster.step()
    first = cluster.pool
    assert first.spare_threads() == 4
    cluster.pool = Pool(cluster, timeout=7, fellows=first.fellows)
    cluster.add(*"cde")
    assert first.spare_threads() == 1
    cluster.add(*"fg")
    assert first.spare_threads() == 0


def test_the_last_assignment_waits_for_whichever_worker_is_free():
    cluster = FakeCluster(one=1, two=1)
    cluster.add(*"abc")
    cluster.step()
    cluster.answer("two")
    cluster.step()
    assert (cluster.held("one"), cluster.held("two")) == (["a"], ["c"])


@pytest.mark.parametrize(
    ("seconds_a_fit", "fits", "batches"),
    [(0.02, 64, range(6, 20)), (0.02, 4, [4]), (0.2, 64, [64])],
    ids=["many short", "few short", "many that are long by the clock alone"],
)
def test_a_large_cluster_gets_fits_together_only_where_the_driver_would_be_slower(
    seconds_a_fit, fits, batches
):
    cluster = FakeCluster(**{f"worker{n}": 1 for n in range(64)})
    cluster.seconds_a_fit = seconds_a_fit
    cluster.add("first")
    cluster.drain("worker0")
    cluster.add(*map(str, range(fits)))
    cluster.step()
    sizes = [len(batch) for _, batch in cluster.calls.values()]
    assert sum(sizes) == fits
    assert len(sizes) in batches


def test_assignments_of_one_fit_are_joined_unless_alone_or_gone():
    cluster = FakeCluster(one=9)
    cluster.add("a", part=1)
    cluster.add("a", part=2, is_alone=True)
    cluster.add("a", part=3)
    cluster.step()
    cluster.add("a", part=4)
    cluster.step()
    assert [batch[0].parts for _, batch in cluster.calls.values()] == [[1, 3], [2], [4]]


def quick_work():
    cluster = FakeCluster(one=1)
    cluster.add("z")
    cluster.drain("one")
    cluster.add(*"abcdefgh")
    cluster.step()
    assert cluster.held("one") == ["abcde", "fg"]
    return cluster


@pytest.mark.parametrize(
    "cause, tries, is_timeout",
    [(Cause.TIMEOUT, 1, True), (Cause.CRASH, 2, False), (Cause.KILLED, 5, False)],
)
def test_only_the_assignment_that_stopped_a_batch_fails(cause, tries, is_timeout):
    class Stops(dict):
        met = 0

        def get(self, key):
            self.met += key in self
            return super().get(key)

    stops = Stops(c=Stop(cause, "how", "where"))
    finished = quick_work().drain("one", stops)
    assert sorted(key for key, _ in finished) == list("abcdefgh")
    ((key, (failure,)),) = [pair for pair in finished if pair[1][0].error]
    assert (key, stops.met, failure.traceback) == ("c", tries, "where")
    assert (failure.is_timeout, failure.is_fatal) == (is_timeout, not is_timeout)


def test_a_lost_workers_batches_are_redone_and_a_late_reply_is_ignored():
    cluster = quick_work()
    late = min(cluster.calls), Reply([], Stop(Cause.TIMEOUT))
    cluster.threads = {"two": 1}
    cluster.answered.append(late)
    finished = cluster.drain("two")
    assert sorted(key for key, outcomes in finished if not outcomes[0].error) == list("abcdefgh")
    assert not cluster.calls


def test_losing_workers_without_end_stops_the_run_and_fails_no_trial():
    cluster = FakeCluster()
    cluster.add("a")
    with pytest.raises(ClusterError, match="Lost 10 workers"):
        for number in range(11):
            cluster.threads = {f"worker {number}": 1}
            assert cluster.step() == []


def test_a_paused_workers_batches_go_to_others_and_each_finishes_once():
    cluster = quick_work()
    cluster.threads["two"], cluster.paused = 1, {"one"}
    cluster.step()
    assert cluster.held("two") == ["abcde", "fg"]
    finished = cluster.answer("one") + cluster.drain("two")
    assert sorted(key for key, _ in finished) == list("abcdefgh")
    assert not cluster.calls


def test_pausing_never_undoes_a_fit_that_has_begun():
    cluster = FakeCluster(one=1)
    cluster.add("a")
    for _ in range(30):
        cluster.step()
        cluster.paused ^= {"one"}
    assert min(cluster.calls) == 0
    assert [key for key, _ in cluster.drain("one")] == ["a"]


def test_a_queue_is_waited_for_and_sees_the_work_but_a_local_cluster_must_start(caplog):
    cluster = FakeCluster()
    cluster.add(*"abc")
    for _ in range(5):
        cluster.step(seconds=3600)
    assert len(cluster.demand) == 3
    assert caplog.text.count("Waiting for a worker") == 1
    cluster.patience = 30
    with pytest.raises(ClusterError, match="No local worker"):
        cluster.step()


@pytest.mark.parametrize(
    "stop, raised, message",
    [
        (Stop(Cause.REFUSED, "has no tea."), ClusterError, "Worker one has no tea."),
        (Stop(Cause.BUG, "KeyError()", "line 3"), RuntimeError, "line 3"),
    ],
)
def test_what_is_no_fault_of_a_family_ends_the_run(stop, raised, message):
    with pytest.raises(raised, match=message):
        quick_work().answer("one", {"b": stop})
