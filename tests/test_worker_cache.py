import numpy as np
from sklearn.preprocessing import SplineTransformer

from harness.evaluate.cache import size_of


def test_a_fitted_step_is_not_charged_for_the_modules_that_it_refers_to():
    splines = SplineTransformer().fit(np.random.default_rng(0).random((50, 2)))
    held = sum(each.t.nbytes + each.c.nbytes for each in splines.bsplines_)
    assert held <= size_of(splines) < 50_000
