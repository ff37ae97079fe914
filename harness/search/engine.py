"""Run many studies side by side, answering their requests from the store or the cluster."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from cachetools import LRUCache

from harness.backends.workers import Workers
from harness.base.digest import digest
from harness.evaluate.request import Assignment, Evaluation, Outcome
from harness.store.evaluations import EvaluationStore

T = TypeVar("T")
Job = Generator[list[Evaluation], list[Outcome], T]
JobId = tuple[str, int]  # a family and the number of one of its studies

RECENT_BYTES = 200 * 2**20


class FamilyFailed(Exception):
    """A study cannot give a result, so its family has no score."""

    def __init__(self, reason: str, status: str = "failed") -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Harvest:
    """The studies that finished, the families that could not, and each family's cost."""

    results: dict[JobId, Any] = field(default_factory=dict)
    failures: dict[str, FamilyFailed] = field(default_factory=dict)
    costs: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    is_complete: bool = False


@dataclass(eq=False)
class _Running:
    id: JobId
    job: Job[Any]
    priority: int
    asked: list[Evaluation] = field(default_factory=list)
    answers: dict[str, Outcome] = field(default_factory=dict)


class Engine:
    """What a study is told depends only on what it asked, never on timing or on other studies."""

    def __init__(self, workers: Workers, store: EvaluationStore, share_fits: bool = True) -> None:
        self.workers, self.store, self.share_fits = workers, store, share_fits
        # Every candidate's probabilities, of which a study later keeps its winner's.
        self.recent: LRUCache[str, Outcome] = LRUCache(RECENT_BYTES, lambda o: o.outputs.nbytes)
        self.waiting: dict[str, list[tuple[_Running, Evaluation]]] = {}
        self.harvest = Harvest()

    def run(
        self,
        jobs: Mapping[JobId, Job[Any]],
        deadline: float = float("inf"),
        tick: Callable[[], None] = lambda: None,
    ) -> Harvest:
        """Earlier jobs get the workers first. At the deadline, unfinished ones are abandoned."""
        self.harvest = harvest = Harvest()
        ready = [_Running(id, job, n) for n, (id, job) in enumerate(jobs.items())][::-1]
        while any(id not in harvest.results and id[0] not in harvest.failures for id in jobs):
            while ready and time.monotonic() < deadline:
                self._advance(ready.pop(), ready)
            if time.monotonic() >= deadline:
                return harvest
            if self._is_awaited():
                for task, outcomes in self.workers.step():
                    ready += self._record(task, outcomes)
            tick()
        harvest.is_complete = True
        return harvest

    def _is_awaited(self) -> bool:
        failed = self.harvest.failures
        return any(r.id[0] not in failed for each in self.waiting.values() for r, _ in each)

    def _advance(self, running: _Running, ready: list[_Running]) -> None:
        family = running.id[0]
        if family in self.harvest.failures:
            return
        answers = [running.answers[each.key] for each in running.asked]
        self.harvest.costs[family].update({each.token: each.cpu_seconds for each in answers})
        try:
            running.asked = running.job.send(answers) if running.asked else next(running.job)
        except StopIteration as stop:
            self.harvest.results[running.id] = stop.value
        except FamilyFailed as failure:
            self.harvest.failures[family] = failure
        else:
            running.answers = {}
            for evaluation in running.asked:
                self._request(running, evaluation)
            if _is_answered(running):
                ready.append(running)

    def _failure_key(self, whole: Evaluation) -> str:
        """A failure is replayed, but another timeout gives the fit another chance."""
        return digest(whole.key, self.workers.timeout)  # type: ignore[attr-defined]

    def _known(self, evaluation: Evaluation) -> Outcome | None:
        if stored := self.store.get(evaluation.key):
            return stored
        whole = Evaluation(evaluation.fit, evaluation.rows)
        if whole.key in self.recent:
            return self._answer(evaluation, self.recent[whole.key])
        return self.store.get(self._failure_key(whole))

    def _request(self, running: _Running, evaluation: Evaluation) -> None:
        if known := self._known(evaluation):
            running.answers[evaluation.key] = known
            return
        whole = Evaluation(evaluation.fit, evaluation.rows)
        wanted = [] if whole.key in self.waiting else [whole]
        if wanted and evaluation.twin and self.share_fits:
            twin = Evaluation(evaluation.fit, evaluation.twin)
            wanted += [] if twin.key in self.waiting or twin.key in self.store else [twin]
        for each in wanted:
            self.waiting[each.key] = []
        self.waiting[whole.key].append((running, evaluation))
        if wanted:
            self.workers.add(
                Assignment(evaluation.fit, [each.rows for each in wanted]), running.priority
            )

    def _answer(self, evaluation: Evaluation, outcome: Outcome) -> Outcome:
        if outcome.error:
            return outcome
        if evaluation.keep is None:
            return outcome.without_outputs()
        kept = replace(outcome, outputs=outcome.outputs[evaluation.keep].copy())
        self.store.put(evaluation.key, kept)
        return kept

    def _record(self, task: Assignment, outcomes: list[Outcome]) -> list[_Running]:
        woken = []
        for rows, outcome in zip(task.parts, outcomes, strict=True):
            whole = Evaluation(task.fit, rows)
            for running, evaluation in self.waiting.pop(whole.key, []):
                was_answered = _is_answered(running)
                running.answers[evaluation.key] = self._answer(evaluation, outcome)
                woken += [running] if _is_answered(running) and not was_answered else []
            if outcome.error:
                self.store.put(self._failure_key(whole), outcome)
                continue
            self.store.put(whole.key, outcome.without_outputs())
            if outcome.outputs.nbytes <= RECENT_BYTES:
                self.recent[whole.key] = outcome
        return woken


def _is_answered(running: _Running) -> bool:
    return all(each.key in running.answers for each in running.asked)
