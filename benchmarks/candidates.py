"""Score candidate settings of a family on a corpus table, once, for openings.py to choose from."""

import pickle
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from common import ROOT

from harness.base.calls import path_of
from harness.base.digest import digest
from harness.config.studies import requests_for
from harness.evaluate.evaluator import Evaluator
from harness.evaluate.request import Assignment, Fit
from harness.search.execute import prepare
from harness.search.shortcuts import search_form
from harness.sweeps import boosting_by_lightgbm

STUDY = {request.name: request for request in requests_for(ROOT / "benchmarks/corpus.toml", {})}
ROUNDS = [10, 15, 25, 40, 60, 90, 130, 190, 280]
# Half-sized ensembles and samples of the rows make this affordable on two cores.
SMALLER = {
    "lightgbm": {"learning_rate": 0.12, "n_estimators": ROUNDS},
    "xgboost": {"learning_rate": 0.14, "n_estimators": ROUNDS},
    "gradient_boosting": {"learning_rate": 0.15, "n_estimators": ROUNDS, "max_iter": ROUNDS},
    "random_forest": {"n_estimators": 48},
    "extra_trees": {"n_estimators": 48},
    "tree": {},
}
FEWEST_ROWS, MOST_ROWS, MOST_WORK = 600, 4000, 20_000
PATIENCE = 2  # one more than in a search, so that going too far shows


def sample_of(request):
    frame = pd.read_parquet(request.data)
    work = np.sqrt(frame.shape[1]) * (frame["target"].nunique() - 1) ** 0.7
    rows = int(np.clip(MOST_WORK / work, FEWEST_ROWS, MOST_ROWS))
    frame = frame.sample(min(rows, len(frame)), random_state=0).sort_index()
    return frame[frame.groupby("target", observed=True)["target"].transform("size") >= 5]


@lru_cache(1)
def experiment_on(table):
    request = STUDY[table]
    settings = request.settings.model_copy(update={"families": list(SMALLER), "space": SMALLER})
    experiment = prepare(replace(request, data=sample_of(request), settings=settings))
    return experiment, Evaluator(experiment.context)


def measure(table, family, picks):
    """The AUC of each fold (a row) and swept value (a column), and the CPU seconds."""
    experiment, evaluator = experiment_on(table)
    space = experiment.space(family, 0)
    candidate = space.at(space.openings.first | picks)
    form = search_form(candidate, space, None, may_be_rough=False)
    shortcut = form.shortcut
    if "learning_rate" in SMALLER[family]:
        shortcut = replace(shortcut, patience=PATIENCE)
    if family == "gradient_boosting":
        shortcut = replace(shortcut, via=path_of(boosting_by_lightgbm))
    outcomes = [
        evaluator.run(Assignment(Fit(form.recipe, fold.train, "", shortcut), [fold.score]))[0]
        for fold in experiment.plan.outer
    ]
    assert not any(each.error for each in outcomes), outcomes
    curves = np.array([each.evidence for each in outcomes])
    return curves, sum(each.cpu_seconds for each in outcomes)


def remembered(cache, make, *key):
    path = cache / f"{digest(*key)}.pkl"
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def scores(cache, table, family, picks):
    return remembered(cache, lambda: measure(table, family, picks), table, family, picks)


def facts(cache, table):
    return remembered(cache, lambda: experiment_on(table)[0].facts[0], table)
