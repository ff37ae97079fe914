"""Ways to answer many parameter values from one fit.

A sweep is a generator `sweep(model, grid, data)`. `model` is an unfitted estimator, `grid` a list
of parameter settings and `data` a `SweepData`. For each setting in order, it yields a list with the
class probabilities, or a regressor's predictions as one column, of each matrix in `data.scored`.
It may end early, if the remaining settings
are impossible, and may be abandoned at any point. Sweeps only choose: no reported score comes
from one. `Honours` says which settings a sweep gets right, and has the others refitted.
"""

from harness.sweeps.bayes import smoothing, variance_smoothing
from harness.sweeps.boosting import catboost_rounds, lightgbm_rounds, xgboost_rounds
from harness.sweeps.data import Honours, SweepData, refit, warm_path
from harness.sweeps.gaps import fill_where_needed
from harness.sweeps.kernels import one_kernel
from harness.sweeps.knn import neighbors, neighbors_by_products
from harness.sweeps.networks import epochs
from harness.sweeps.ridge import ridge_path
from harness.sweeps.stand_ins import StandIn, boosting_by_lightgbm
from harness.sweeps.text import counts_once
from harness.sweeps.trees import pruning

__all__ = [
    "Honours",
    "StandIn",
    "SweepData",
    "boosting_by_lightgbm",
    "catboost_rounds",
    "counts_once",
    "epochs",
    "fill_where_needed",
    "lightgbm_rounds",
    "neighbors",
    "neighbors_by_products",
    "one_kernel",
    "pruning",
    "refit",
    "ridge_path",
    "smoothing",
    "variance_smoothing",
    "warm_path",
    "xgboost_rounds",
]
