import gc
import pickle
import weakref
from unittest import mock

import numpy as np
from helpers import noise_table
from sklearn.preprocessing import SplineTransformer

from harness.backends.dask.fitter import Session
from harness.backends.dask.messages import Load, Terms
from harness.config.studies import requests_for
from harness.evaluate.cache import size_of
from harness.search.execute import prepare


def test_a_fitted_step_is_not_charged_for_the_modules_that_it_refers_to():
    splines = SplineTransformer().fit(np.random.default_rng(0).random((50, 2)))
    held = sum(each.t.nbytes + each.c.nbytes for each in splines.bsplines_)
    assert held <= size_of(splines) < 50_000


def test_a_fitter_frees_an_ended_runs_matrices_at_once():
    noise_table(60, 2).to_csv("table.csv", index=False)
    (request,) = requests_for("table.csv", {"target": "y", "families": "logistic"})
    experiment, pipe = prepare(request), mock.Mock()
    pipe.recv_bytes.return_value = pickle.dumps(Terms({}, "cpu")) + pickle.dumps(experiment.context)
    session = Session(pipe, None, None)
    session.answer(Load("first", set()))
    recipe, rows = experiment.space("logistic", 0).opening.at(0), experiment.plan.outer[0].train
    session.evaluators["first"].preprocessor.features(recipe, rows, [], is_search=True)
    held = weakref.ref(session.evaluators["first"].preprocessor)
    gc.disable()
    try:
        session.answer(Load("second", {"first"}))
        assert held() is None
    finally:
        gc.enable()
