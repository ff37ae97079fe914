"""A pipeline's first step, which takes a table as the user has it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from harness.portable.columns import Conversion, prepare
from harness.portable.inputs import require_width, to_frame


class Entry(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Learns only names: an array's columns are taken for those of the training table."""

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(X.columns, dtype=object)
        made = self.transform(X)
        self.names_ = np.array(getattr(made, "columns", []), dtype=object)
        return made

    def transform(self, X: Any) -> Any:
        names = getattr(self, "feature_names_in_", [])
        if isinstance(X, np.ndarray) and X.shape[1:] == (len(names),):
            X = pd.DataFrame(X, columns=names).infer_objects()
        table = to_frame(X)
        require_width(table.columns, names)
        return self.convert(table)

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return self.names_

    def set_output(self, transform: str | None = None) -> Self:
        return self


class Prepare(Entry):
    """Picks columns by name and gives each the type that it had in training."""

    def __init__(self, conversions: Sequence[Conversion], missing: Sequence[str] = ()) -> None:
        self.conversions, self.missing = conversions, missing

    def convert(self, X: Any) -> pd.DataFrame:
        return prepare(X, self.conversions, self.missing)
