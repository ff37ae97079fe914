"""The engine and the sampler by themselves, on workers that fit nothing."""

import time

import numpy as np
import pytest
from helpers import declare, noise_table

from harness.config.studies import requests_for
from harness.data.splits.rows import Rows
from harness.evaluate.request import Evaluation, Fit, Outcome
from harness.recipe.recipe import Recipe
from harness.search import engine as engine_module
from harness.search.engine import Engine, together
from harness.search.execute import prepare
from harness.search.sampler import Sampler
from harness.store.evaluations import EvaluationStore

A, B, C = (Rows.of(np.arange(3) == n) for n in range(3))
FIT, OTHER = Fit(Recipe("one"), C), Fit(Recipe("other"), C)


class FakeWorkers:
    """Answers with the scored row's number, and fails a whole assignment that has a bad part."""

    def __init__(self, bad=None, threads=0):
        self.bad, self.threads, self.queue, self.done = bad, threads, [], []

    def add(self, assignment, priority):
        self.queue.append((priority, assignment))

    def spare_threads(self):
        return max(self.threads - len(self.queue), 0)

    def step(self):
        self.queue.sort(key=lambda item: item[0])
        _, assignment = self.queue.pop(0)
        self.done.append(assignment)
        if self.bad in assignment.parts:
            return [(assignment, [Outcome(error="bad")] * len(assignment.parts))]
        cost = {"token": f"fit {len(self.done)}", "cpu_seconds": 1.0}
        outcomes = [
            Outcome(rows.index, np.array([rows.index, rows.index + 10.0]), **cost)
            for rows in assignment.parts
        ]
        return [(assignment, outcomes)]


def asking(*turns):
    answers = []
    for turn in turns:
        answers += yield turn
    return answers


@pytest.fixture
def engine_on(tmp_path):
    return lambda workers: Engine(workers, EvaluationStore(tmp_path / "cache"))


def products(states):
    return {key: state.product for key, state in states.items()}


def test_twins_share_one_fit_and_each_sees_only_its_own_part(engine_on):
    workers = FakeWorkers()
    jobs = {"a": asking([Evaluation(FIT, A, twin=B)]), "b": asking([Evaluation(FIT, B, twin=A)])}
    states = engine_on(workers).run(jobs)
    assert [each.parts for each in workers.done] == [[A, B]]
    assert [state.product[0].evidence.tolist() for state in states.values()] == [[0], [1]]
    assert [state.costs for state in states.values()] == [{"fit 1": 1.0}] * 2


def test_outputs_are_given_only_when_kept_and_need_no_second_fit(engine_on):
    workers = FakeWorkers()
    job = asking([Evaluation(FIT, B)] * 2, [Evaluation(FIT, B, keep=1)])
    first, _, kept = engine_on(workers).run({0: job})[0].product
    assert (first.outputs.size, kept.outputs.tolist(), len(workers.done)) == (0, [11], 1)


def test_jobs_together_ask_at_once_and_each_get_their_own_answers(engine_on):
    def both():
        longer = asking([Evaluation(FIT, A), Evaluation(FIT, B)], [Evaluation(FIT, C)])
        return together(longer, asking(), asking([Evaluation(OTHER, B)]))

    assert len(next(both())) == 3
    found = engine_on(FakeWorkers()).run({0: both()})[0].product
    assert [[each.evidence[0] for each in own] for own in found] == [[0, 1, 2], [], [1]]


def test_a_shared_failure_is_retried_part_by_part(engine_on):
    workers = FakeWorkers(bad=B)
    jobs = {"a": asking([Evaluation(FIT, A, twin=B)]), "b": asking([Evaluation(FIT, B, twin=A)])}
    found = products(engine_on(workers).run(jobs))
    assert (found["a"][0].error, found["b"][0].error) == (None, "bad")
    assert [each.is_alone for each in workers.done] == [False, True, True]


def test_a_twin_that_nobody_wants_is_not_retried(engine_on):
    workers = FakeWorkers(bad=B)
    engine_on(workers).run({0: asking([Evaluation(FIT, A, twin=B)])})
    assert [each.parts for each in workers.done] == [[A, B], [A]]


def test_successes_outlive_a_run_and_failures_only_a_pass(engine_on):
    def jobs():
        return {0: asking([Evaluation(FIT, A), Evaluation(OTHER, B)])}

    first, second = FakeWorkers(bad=B), FakeWorkers()
    engine = engine_on(first)
    engine.run(jobs())
    assert engine.run(jobs())[0].product[1].error == "bad"
    assert len(first.done) == 2
    engine.store.close()
    assert not engine_on(second).run(jobs())[0].product[1].error
    assert [each.fit for each in second.done] == [OTHER]


def test_earlier_jobs_go_first(engine_on):
    workers = FakeWorkers()
    late = asking([Evaluation(OTHER, A)])
    engine_on(workers).run({0: asking([Evaluation(FIT, A)], [Evaluation(FIT, B)]), 1: late})
    assert [each.fit for each in workers.done] == [FIT, FIT, OTHER]


def test_work_left_at_a_deadline_serves_the_next_pass(engine_on, monkeypatch):
    def jobs():
        return {0: asking([Evaluation(FIT, A)]), 1: asking([Evaluation(OTHER, A)])}

    workers = FakeWorkers()
    engine = engine_on(workers)
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: len(workers.done))
        assert products(engine.run(jobs(), deadline=1))[1] is None
    assert all(products(engine.run(jobs())).values())
    assert len(workers.done) == 2


@pytest.mark.parametrize(
    "threads, slow_seconds, fits", [(9, 0, 3), (2, 0, 2), (1, 0, 1), (9, 1000, 1)]
)
def test_guesses_take_spare_threads_of_slow_jobs_and_cost_them_nothing(
    engine_on, monkeypatch, threads, slow_seconds, fits
):
    monkeypatch.setattr(engine_module, "SLOW_SECONDS", slow_seconds)
    workers, guesses = FakeWorkers(threads=threads), [Evaluation(OTHER, A), Evaluation(OTHER, B)]
    jobs = {0: asking([Evaluation(FIT, A)])}
    states = engine_on(workers).run(jobs, guessers={0: lambda: iter(guesses)})
    assert len(workers.done + workers.queue) == fits
    assert states[0].costs == {"fit 1": 1.0}


def test_a_guess_is_fitted_once_whether_it_is_right_or_fails(engine_on, monkeypatch):
    monkeypatch.setattr(engine_module, "SLOW_SECONDS", 0)
    workers, right = FakeWorkers(bad=C, threads=9), Evaluation(OTHER, A, keep=1)
    failing = Evaluation(Fit(Recipe("third"), A), B, twin=C)
    jobs = {0: asking([Evaluation(FIT, A)], [Evaluation(FIT, B)], [right], [Evaluation(FIT, C)])}
    states = engine_on(workers).run(jobs, guessers={0: lambda: iter([right, failing])})
    assert states[0].product[2].outputs.tolist() == [10]
    fitted = [each.fit.recipe.family for each in workers.done]
    assert (fitted, workers.queue) == (["one", "other", "third", "one", "one"], [])


def proposals(params, count, seed=0, value=lambda picks: 0.0, more="", **options):
    declare(
        "own",
        f"""
        from sklearn.linear_model import LogisticRegression
        from harness import Choice, Family, Float, Int
        family = Family(LogisticRegression, {params}, stages=[], {more})
        """,
    )
    request = requests_for(noise_table(40, 1), {"target": "y", "families": "own"} | options)
    sampler, found, best = Sampler(prepare(*request).space("own", 0), seed), [], None
    while len(found) < count and (proposal := sampler.ask(best)):
        sampler.tell(proposal, value(proposal.candidate.picks))
        found.append(proposal)
        best = max((each.candidate for each in found), key=lambda each: value(each.picks))
    return [(each.source, each.candidate.picks) for each in found]


def test_openings_change_the_best_so_far_and_then_take_turns_with_tpe():
    first = [{"C": 1}, {"C": 2}, {"tol": 0.2}, {"C": 4}, {"C": 5}, {"C": 6}]
    params = '{"C": Float(1, 9), "tol": Float(0.1, 0.9)}'
    found = proposals(params, 10, value=lambda picks: -abs(picks["C"] - 2), more=f"first={first}")
    assert [source[0] for source, _ in found] == list("oooototott")
    assert found[2][1] == {"C": 2, "tol": 0.2}


@pytest.mark.parametrize("seed", range(4))
def test_where_tpe_repeats_itself_the_next_opening_comes_before_the_rest_of_the_grid(seed):
    first = [{"C": each} for each in (9, 8, 7, 6, 5, 4)]
    found = proposals('{"C": Choice(*range(1, 10))}', 9, seed=seed, more=f"first={first}")
    walked = [picks["C"] for source, picks in found if source != "tpe"]
    assert [each for each in walked if each > 3] == walked[: sum(each > 3 for each in walked)]
    assert all(picks["C"] < 4 for source, picks in found if source == "grid")


def test_a_larger_budget_begins_with_the_same_trials_and_a_seed_changes_them():
    params = '{"C": Float(1, 9)}'
    assert proposals(params, 8)[:5] == proposals(params, 5) != proposals(params, 5, seed=1)


@pytest.mark.parametrize("exhaustive", [False, True])
def test_a_small_space_is_walked_to_its_end_without_repeats(exhaustive):
    found = proposals('{"C": Choice(1, 2), "max_iter": Int(1, 5)}', 99, exhaustive=exhaustive)
    tried = sorted((picks["C"], picks["max_iter"]) for _, picks in found)
    assert tried == [(C, steps) for C in (1, 2) for steps in range(1, 6)]
