"""Every number of epochs from one run of a neural network."""

from itertools import pairwise

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from harness.sweeps.data import Answers, Grid, Honours, SweepData, refit


@Honours(
    ("sklearn.MLPClassifier", "sklearn.MLPRegressor"),
    swept=("max_iter",),
    free=(
        *("activation", "alpha", "batch_size", "hidden_layer_sizes", "learning_rate_init"),
        *("n_iter_no_change", "random_state", "shuffle", "tol"),
    ),
)
def epochs(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`max_iter`. A plain fit shuffles its rows another way, so it agrees in distribution only."""
    wanted = [setting.get("max_iter", model.max_iter) for setting in grid]
    if wanted != sorted(wanted):
        yield from refit(model, grid, data)
        return
    # From a whole number, every epoch would get the same shuffle.
    model.set_params(random_state=check_random_state(model.random_state))
    classes = {"classes": np.arange(data.classes)} if data.classes else {}
    lowest, stalled = np.inf, 0
    for before, count in pairwise([0, *wanted]):
        for _ in range(before, count):
            if stalled > model.n_iter_no_change:  # where a plain fit stops by itself
                break
            model.partial_fit(data.X, data.y, **classes, **data.fit_options)
            stalled = stalled + 1 if model.loss_ > lowest - model.tol else 0
            lowest = min(lowest, model.loss_)
        yield data.predict(model)
