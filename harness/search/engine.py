"""Run many jobs side by side, answering their evaluations from the store or the workers."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from types import MappingProxyType
from typing import Any

from cachetools import LRUCache

from harness.backends.workers import Workers
from harness.data.splits.rows import Rows
from harness.evaluate.request import Assignment, Evaluation, Fit, Outcome
from harness.store.evaluations import EvaluationStore

log = logging.getLogger(__name__)

# Yields the evaluations that it needs, is sent their outcomes, and in the end returns its product.
type Job[T] = Generator[list[Evaluation], list[Outcome], T]
# Gives what a waiting job may ask for later, the likeliest first.
type Guesser = Callable[[], Iterator[Evaluation]]

RECENT_BYTES = 200 * 2**20
SLOW_SECONDS = 0.25  # over shorter waits, guessing costs the driver more than it saves


@dataclass(eq=False)
class JobState[T]:
    """`costs` has the CPU seconds of each physical fit that has answered it."""

    job: Job[T]
    priority: int
    guesser: Guesser | None = None
    guesses: Iterator[Evaluation] | None = None  # what is left of those for its present wait
    asked_at: float = math.inf
    longest_wait: float = 0.0
    asked: list[Evaluation] = field(default_factory=list)
    answers: dict[str, Outcome] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    product: T | None = None

    @property
    def is_answered(self) -> bool:
        return all(each.key in self.answers for each in self.asked)


class Engine:
    """What a job is told depends only on what it asked, never on timing or on other jobs."""

    def __init__(self, workers: Workers, store: EvaluationStore) -> None:
        self.workers, self.store = workers, store
        # Every candidate's outputs, of which a job later keeps its winner's.
        self._recent: LRUCache[str, Outcome] = LRUCache(RECENT_BYTES, lambda o: o.outputs.nbytes)
        # A failure may be bad luck, so it is remembered for this run only.
        self._failures: dict[str, Outcome] = {}
        self._sent: set[str] = set()
        self._guessed: set[str] = set()
        self._waiting: dict[str, list[tuple[JobState[Any], Evaluation]]] = defaultdict(list)
        self._ready: list[JobState[Any]] = []

    def run[K: Hashable, T](
        self,
        jobs: Mapping[K, Job[T]],
        deadline: float = float("inf"),
        tick: Callable[[], None] = lambda: None,
        guessers: Mapping[K, Guesser] = MappingProxyType({}),
    ) -> dict[K, JobState[T]]:
        """Earlier jobs get the workers first. One unfinished at the deadline has no product."""
        states = {key: JobState(jobs[key], n, guessers.get(key)) for n, key in enumerate(jobs)}
        self._waiting.clear()
        self._ready = list(states.values())[::-1]
        while (self._ready or self._waiting) and time.monotonic() < deadline:
            if self._ready:
                self._advance(self._ready.pop())
                continue
            self._work_ahead(states.values())
            for assignment, outcomes in self.workers.step():
                self._receive(assignment, outcomes)
            tick()
        return states

    def _advance[T](self, state: JobState[T]) -> None:
        answers = [state.answers[each.key] for each in state.asked]
        state.costs.update({each.token: each.cpu_seconds for each in answers})
        state.guesses = None
        try:
            state.asked = state.job.send(answers) if state.asked else next(state.job)
        except StopIteration as stop:
            state.product = stop.value
            return
        state.answers = {}
        for evaluation in state.asked:
            if known := self._known(evaluation):
                state.answers[evaluation.key] = known
            else:
                self._waiting[_part_key(evaluation.fit, evaluation.rows)].append(
                    (state, evaluation)
                )
                self._send(evaluation, state.priority)
        if state.is_answered:
            self._ready.append(state)
        elif state.guesser:
            state.guesses, state.asked_at = state.guesser(), time.monotonic()

    def _work_ahead(self, states: Iterable[JobState[Any]]) -> None:
        """Give spare threads the guesses of the slowest jobs, on which the run's end will wait."""
        if (spare := self.workers.spare_threads()) <= 0:
            return
        now, waiting = time.monotonic(), [state for state in states if state.guesses]
        for state in waiting:
            state.longest_wait = max(state.longest_wait, now - state.asked_at)
        for state in sorted(waiting, key=lambda state: -state.longest_wait):
            if spare <= 0 or state.longest_wait < SLOW_SECONDS:
                return
            for guess in islice(filter(self._claim_guess, state.guesses or ()), spare):
                log.debug("Making a fit of %s ahead, on an idle worker", guess.fit.recipe.family)
                self._send(guess, state.priority)
                spare -= 1

    def _claim_guess(self, guess: Evaluation) -> bool:
        """Each is made once at most, since a shared fit that fails leaves no other trace."""
        key = _part_key(guess.fit, guess.rows)
        is_new = key not in self._guessed and self._is_new(key)
        self._guessed.add(key)
        return is_new

    def _known(self, evaluation: Evaluation) -> Outcome | None:
        if stored := self.store.get(evaluation.key):
            return stored
        key = _part_key(evaluation.fit, evaluation.rows)
        whole = self._recent.get(key) or self._failures.get(key)
        return self._answer(evaluation, whole) if whole else None

    def _send(self, evaluation: Evaluation, priority: int) -> None:
        """Have a fit made, unless it is under way, and scored for its twin too if that is new."""
        fit, twin = evaluation.fit, evaluation.twin
        if _part_key(fit, evaluation.rows) in self._sent:
            return
        parts = [evaluation.rows]
        if twin and self._is_new(_part_key(fit, twin)):
            parts.append(twin)
        self._sent.update(_part_key(fit, rows) for rows in parts)
        self.workers.add(Assignment(fit, parts), priority)

    def _is_new(self, key: str) -> bool:
        return not (key in self._sent or key in self._failures or key in self.store)

    def _receive(self, assignment: Assignment, outcomes: list[Outcome]) -> None:
        for rows, outcome in zip(assignment.parts, outcomes, strict=True):
            if outcome.error and len(assignment.parts) > 1:
                self._retry_alone(assignment.fit, rows)
            else:
                self._record(_part_key(assignment.fit, rows), outcome)

    def _retry_alone(self, fit: Fit, rows: Rows) -> None:
        """The fault may lie in another part, which can be the outer fold of whoever asked."""
        key = _part_key(fit, rows)
        if key not in self._waiting:
            self._sent.discard(key)
            return
        priority = min(state.priority for state, _ in self._waiting[key])
        self.workers.add(Assignment(fit, [rows], is_alone=True), priority)

    def _record(self, key: str, outcome: Outcome) -> None:
        self._sent.discard(key)
        for state, evaluation in self._waiting.pop(key, []):
            was_answered = state.is_answered  # it may have asked for the same thing twice
            state.answers[evaluation.key] = self._answer(evaluation, outcome)
            if state.is_answered and not was_answered:
                self._ready.append(state)
        if outcome.error:
            self._failures[key] = outcome
            return
        self.store.put(key, outcome.without_outputs())
        if outcome.outputs.nbytes <= RECENT_BYTES:
            self._recent[key] = outcome

    def _answer(self, evaluation: Evaluation, whole: Outcome) -> Outcome:
        """Of every candidate's outputs, those that were asked for."""
        if whole.error or evaluation.keep is None:
            return whole.without_outputs()
        kept = replace(whole, outputs=whole.outputs[evaluation.keep].copy())
        self.store.put(evaluation.key, kept)
        return kept


def together[T](*jobs: Job[T]) -> Job[list[T]]:
    """Jobs that do not need each other's products, as one that asks for all of them at once."""
    products: dict[int, T] = {}
    answers: dict[int, list[Outcome] | None] = dict.fromkeys(range(len(jobs)))
    while True:
        asked = {}
        for number, own in answers.items():
            try:
                asked[number] = next(jobs[number]) if own is None else jobs[number].send(own)
            except StopIteration as stop:
                products[number] = stop.value
        if not asked:
            return [products[number] for number in range(len(jobs))]
        outcomes = iter((yield list(chain(*asked.values()))))
        answers = {number: list(islice(outcomes, len(own))) for number, own in asked.items()}


def _part_key(fit: Fit, rows: Rows) -> str:
    """Names a fit scored on some rows, whichever candidate's outputs are wanted."""
    return Evaluation(fit, rows).key
