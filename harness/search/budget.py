"""Spend the trials, or the time, on a tuning for every family and fold."""

import itertools
import logging
import math
import time
from collections.abc import Callable, Sequence
from functools import partial

from threadpoolctl import threadpool_limits

from harness.config.options import BASELINE
from harness.search import references
from harness.search.engine import Engine, Job, JobState
from harness.search.experiment import Experiment
from harness.search.foresight import foresee
from harness.search.products import Failure, FinishedSearch, Tuned
from harness.search.tuning import Tuning

log = logging.getLogger(__name__)

type Progress = Callable[[float], None]
type Place = tuple[str, int]  # a family, and a position among the plan's folds
type Pass = dict[Place, JobState[Tuned]]

SEARCHING_SHARE = 0.7  # of a tuning's work; the rest settles and scores its winner
GROWTH = 4  # of the trials from one pass to the next, at most
SAFETY = 0.8
OUT_OF_TIME = Failure("the time limit came before one trial", status="skipped")


def search(
    experiment: Experiment, engine: Engine, deadline: float, progress: Progress
) -> FinishedSearch:
    if deadline == math.inf:
        names, trials = [BASELINE, *experiment.catalog.families], experiment.budget
        done = _one_pass(experiment, engine, names, trials, deadline, progress)
    else:
        done, trials = _passes_until(experiment, engine, deadline, progress)
    return _gathered(experiment, done, trials)


def _passes_until(
    experiment: Experiment, engine: Engine, deadline: float, progress: Progress
) -> tuple[Pass, int]:
    """Whole passes with ever more trials; the last to finish stands."""
    start = time.monotonic()

    def run(names: Sequence[str], trials: int) -> Pass:
        def by_clock(_: float) -> None:
            progress((time.monotonic() - start) / (deadline - start))

        return _one_pass(experiment, engine, names, trials, deadline, by_clock)

    tiers = _quickest_first(experiment)
    done: Pass = {}
    for names in tiers:  # so that a short limit leaves some families complete
        done |= run(names, 1)
    reached, seconds_a_trial = 1, time.monotonic() - start
    while _is_complete(done) and reached < experiment.budget:
        began = time.monotonic()
        affordable = max(1, int(SAFETY * (deadline - began) / seconds_a_trial))
        trials = min(experiment.budget, GROWTH * reached, reached + affordable)
        latest = run([name for names in tiers for name in names], trials)
        if not _is_complete(latest):
            break
        seconds_a_trial = (time.monotonic() - began) / (trials - reached)
        done, reached = latest, trials
        if all(state.product and len(state.product.trials) < trials for state in done.values()):
            return done, experiment.budget  # every space is used up, so more would change nothing
    return done, reached


def _quickest_first(experiment: Experiment) -> list[list[str]]:
    families = experiment.catalog.families.items()
    quick, slow, unknown = (
        [name for name, family in families if family.pace == pace]
        for pace in ("quick", "slow", None)
    )
    return [[BASELINE, *quick], slow, unknown]


def _is_complete(done: Pass) -> bool:
    return all(state.product for state in done.values())


def _one_pass(
    experiment: Experiment,
    engine: Engine,
    names: Sequence[str],
    trials: int,
    deadline: float,
    progress: Progress,
) -> Pass:
    log.info("Searching %s with %d trials a fold", ", ".join(names), trials)
    places: list[Place] = list(itertools.product(names, range(len(experiment.plan.folds))))
    if trials > 1:  # fold by fold, which makes progress even and preprocessing shared
        places.sort(key=lambda place: place[1])
    shares = dict.fromkeys(places, 0.0)
    tunings = {place: Tuning(experiment, *place) for place in places if place[0] != BASELINE}

    def job(place: Place) -> Job[Tuned]:
        def on_trial() -> None:
            shares[place] += SEARCHING_SHARE / trials

        name, number = place
        if name == BASELINE:
            tuned = yield from references.baseline(experiment, experiment.plan.folds[number])
        else:
            tuned = yield from tunings[place].run(trials, on_trial)
        shares[place] = 1.0
        return tuned

    jobs = {place: job(place) for place in places}
    guesses = {place: partial(foresee, tuning, trials) for place, tuning in tunings.items()}
    return engine.run(jobs, deadline, lambda: progress(sum(shares.values()) / len(shares)), guesses)


def _gathered(experiment: Experiment, done: Pass, trials: int) -> FinishedSearch:
    folds, catalog = range(len(experiment.plan.folds)), experiment.catalog
    by_row = {name: [Tuned(Failure(why)) for _ in folds] for name, why in catalog.broken.items()}
    for name, why in catalog.unsuited.items():
        by_row[name] = [Tuned(Failure(why, status="skipped")) for _ in folds]
    cpu_seconds = {}
    for name in (*catalog.families, BASELINE):
        states = [done[name, number] for number in folds]
        products = [state.product for state in states if state.product]
        is_whole = len(products) == len(states)
        by_row[name] = products if is_whole else [Tuned(OUT_OF_TIME) for _ in folds]
        costs = {token: cost for state in states for token, cost in state.costs.items()}
        cpu_seconds[name] = sum(costs.values())
    families = {name: by_row[name] for name in catalog.families}
    with threadpool_limits(1):  # more threads only wait for each other on a busy machine
        by_row |= references.combinations(experiment, families)
    return FinishedSearch(by_row, cpu_seconds, trials)
