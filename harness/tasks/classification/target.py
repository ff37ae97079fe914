"""A column of classes, and how rows and models relate to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Matrix
from harness.portable.columns import as_labels


class Predictor(Protocol):
    classes_: Sequence[object]

    def predict_proba(self, X: Matrix) -> Floats: ...


@dataclass(frozen=True)
class Target:
    """The column to predict, and how its cells become classes.

    `positive` is a position among the sorted `classes`, and None unless there are two.
    """

    column: str
    kind: str
    respell: dict[str, str]
    classes: list[bool | int | str]
    positive: int | None

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.classes]

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.names[self.positive]

    @property
    def width(self) -> int:
        """How many outputs a model gives for a row."""
        return len(self.classes)

    def labels(self, table: pd.DataFrame) -> pd.Series:
        return as_labels(table[self.column], self.kind, self.respell)

    def encode(self, labels: pd.Series) -> Ints:
        """`y`: each row's class, as its position among the sorted classes."""
        return np.asarray(pd.Index(self.classes).get_indexer(labels))

    def encode_names(self, names: pd.Series) -> Ints:
        """The same, from labels as a run stores them."""
        return np.asarray(pd.Index(self.names).get_indexer(names))

    def strata(self, y: Ints) -> Ints:
        """Kinds of row, numbered from 0, that folds and samples should keep in proportion."""
        return y

    def can_score(self, y: Ints) -> bool:
        """Whether these rows can be learned from and judged on."""
        return bool(y.size and y.min() != y.max())

    def outputs(self, model: Predictor, X: Matrix, trained_on: Ints) -> Floats:
        return self.widened(model.predict_proba(X), trained_on)

    def delivered_outputs(self, pipeline: Predictor, table: pd.DataFrame) -> Floats:
        """The same of a pipeline that was fitted on the labels themselves."""
        return self.outputs(pipeline, table, self.encode(pd.Series(pipeline.classes_)))

    def widened(self, proba: Floats, trained_on: Ints) -> Floats:
        """Probabilities for every class; those absent from the training labels get zero."""
        if proba.shape[1] == self.width:
            return np.asarray(proba, dtype=float)
        full = np.zeros((len(proba), self.width))
        full[:, np.unique(trained_on)] = proba
        return full

    def ideal_outputs(self, y: Ints) -> Floats:
        """What a model that is always right and sure would give."""
        return np.eye(self.width)[y]

    def decide(self, proba: Floats, threshold: float | None = None) -> Ints:
        """The most probable class, or the positive one wherever it reaches the threshold."""
        if threshold is None or self.positive is None:
            return np.asarray(proba.argmax(axis=-1))
        return np.where(proba[..., self.positive] >= threshold, self.positive, 1 - self.positive)

    def answers(self, proba: Floats, threshold: float | None) -> pd.DataFrame:
        """Outputs as `predict` gives them: `predicted`, then a probability for each class."""
        answers = pd.DataFrame(proba, columns=[f"proba_{name}" for name in self.names])
        answers.insert(0, "predicted", pd.Index(self.classes)[self.decide(proba, threshold)])
        return answers
