"""Small transformers for what scikit-learn leaves out."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import KBinsDiscretizer


class TargetScale(TransformerMixin, BaseEstimator):
    """Standardises a target, or its logarithm, in double precision whatever the model's own.

    One odd row can send a linear model's logarithm far out, so that is kept to twice the largest.
    """

    def __init__(self, log: bool = False) -> None:
        self.log = log

    def fit(self, y: ArrayLike, _: object = None) -> Self:
        values = np.asarray(y, dtype=float)
        if self.log:
            lowest = values.min()
            step = np.min(values[values > lowest] - lowest, initial=np.ptp(values) or 1)
            self.shift_ = 0.0 if lowest > 0 else step - lowest
            self.floor_ = min(lowest, 0)
            values = np.log(values + self.shift_)
        self.mean_, self.scale_, self.top_ = values.mean(), values.std() or 1.0, values.max()
        return self

    def transform(self, y: ArrayLike) -> Any:
        values = np.asarray(y, dtype=float)
        return ((np.log(values + self.shift_) if self.log else values) - self.mean_) / self.scale_

    def inverse_transform(self, scaled: ArrayLike) -> Any:
        values = np.asarray(scaled, dtype=float) * self.scale_ + self.mean_
        if not self.log:
            return values
        return (np.exp(values.clip(max=self.top_ + np.log(2))) - self.shift_).clip(self.floor_)


class SVDIfWider(TruncatedSVD):
    """Leaves a matrix as it is if it has no more columns than `n_components`."""

    def fit_transform(self, X: Any, y: object = None) -> Any:
        self.is_narrow_ = X.shape[1] <= self.n_components
        return self.transform(X) if self.is_narrow_ else super().fit_transform(X)

    def transform(self, X: Any) -> Any:
        if self.is_narrow_:
            return X.toarray() if hasattr(X, "toarray") else X
        return super().transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        if self.is_narrow_ and input_features is not None:
            return np.asarray(input_features, dtype=object)
        return super().get_feature_names_out(input_features)


class UnitSpread(TransformerMixin, BaseEstimator):
    """Divides all features by one number, so that their variances sum to 1.

    A kernel's width then means the same on any table.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.spread_ = np.sqrt(np.var(np.asarray(X, dtype=float), axis=0).sum()) or 1.0
        return self

    def transform(self, X: ArrayLike) -> Any:
        return np.asarray(X, dtype=float) / self.spread_

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.asarray(input_features, dtype=object)


class OneHotBins(TransformerMixin, BaseEstimator):
    """A column for each bin of equal width, as from KBinsDiscretizer, which is slow on many."""

    def __init__(self, n_bins: int = 8, random_state: int | None = None) -> None:
        self.n_bins, self.random_state = n_bins, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.bins_ = KBinsDiscretizer(encode="ordinal", strategy="uniform", **self.get_params())
        self.bins_.fit(X)
        return self

    def transform(self, X: ArrayLike) -> Any:
        codes, counts = np.asarray(self.bins_.transform(X), dtype=int), self.bins_.n_bins_
        marks = np.zeros((len(codes), counts.sum()))
        np.put_along_axis(marks, codes + counts.cumsum() - counts, 1, axis=1)
        return marks

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        columns = zip(
            self.bins_.get_feature_names_out(input_features), self.bins_.n_bins_, strict=True
        )
        return np.array([f"{name}_{n}.0" for name, count in columns for n in range(count)], object)
