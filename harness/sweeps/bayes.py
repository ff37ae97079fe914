"""Every amount of smoothing from one pass over the rows."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from harness.sweeps.data import Answers, Grid, Honours, SweepData


@Honours(
    ("sklearn.MultinomialNB", "sklearn.BernoulliNB"),
    ("alpha",),
    ("binarize", "class_prior", "fit_prior"),
)
def smoothing(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`alpha` for multinomial and Bernoulli Naive Bayes, from one set of counts."""
    fitted = data.fit(model)
    counts, sizes = fitted.feature_count_, fitted.class_count_[:, None]
    is_bernoulli = hasattr(fitted, "binarize")
    is_cut = is_bernoulli and fitted.binarize is not None
    scored = [(fitted.binarize < X).astype(float) if is_cut else X for X in data.scored]
    for setting in grid:
        alpha = setting.get("alpha", model.alpha)
        smoothed, bias = counts + alpha, fitted.class_log_prior_
        if is_bernoulli:
            present = smoothed / (sizes + 2 * alpha)
            absent = np.log1p(-present)
            weights, bias = np.log(present) - absent, bias + absent.sum(axis=1)
        else:
            weights = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        yield [softmax(X @ weights.T + bias, axis=1) for X in scored]


@Honours(("sklearn.GaussianNB",), ("var_smoothing",), ("priors",))
def variance_smoothing(model: BaseEstimator, grid: Grid, data: SweepData) -> Answers:
    """`var_smoothing` for Gaussian Naive Bayes, from one set of means and variances."""
    fitted = data.fit(model)
    widest = np.var(np.asarray(data.X), axis=0).max()
    own = np.maximum(fitted.var_ - fitted.epsilon_, 0)
    for setting in grid:
        variances = own + setting.get("var_smoothing", model.var_smoothing) * widest
        bias = np.log(fitted.class_prior_) - np.log(variances).sum(axis=1) / 2
        classes = list(zip(fitted.theta_, 1 / variances, strict=True))
        distances = [
            [(np.asarray(X) - mean) ** 2 @ weight for mean, weight in classes] for X in data.scored
        ]
        yield [softmax(bias - np.transpose(each) / 2, axis=1) for each in distances]
