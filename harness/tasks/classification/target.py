"""A column of classes, and how rows and models relate to them."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.base.arrays import Floats, Ints, Matrix
from harness.config.options import TaskName
from harness.errors import quoted
from harness.portable.columns import as_labels
from harness.tasks.classification.checks import strength
from harness.tasks.target import Fact, Target

MOST_LISTED = 10


@dataclass(frozen=True)
class Classes(Target):
    """`positive` is a position among the sorted `classes`, and None unless there are two."""

    kind: str
    respell: dict[str, str]
    classes: list[bool | int | str]
    positive: int | None
    _: KW_ONLY
    task: TaskName = "classification"

    is_resampled: ClassVar[bool] = True
    has_whole_mistakes: ClassVar[bool] = True
    folds_name: ClassVar[str] = "stratified folds"
    enough: ClassVar[str] = "two classes"
    too_little: ClassVar[str] = "one class"
    stored_columns: ClassVar[dict[str, pa.DataType]] = {
        "actual": pa.string(),
        "predicted": pa.string(),
        "proba": pa.list_(pa.float64()),
    }
    outputs_column: ClassVar[str] = "proba"

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.classes]

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.names[self.positive]

    @property
    def width(self) -> int:
        return len(self.classes)

    def _facts(self, y: Ints) -> list[Fact]:
        counts = zip(self.names[:MOST_LISTED], np.bincount(y), strict=False)
        sizes = ", ".join(f"{name}: {count:,} ({count / y.size:.1%})" for name, count in counts)
        more = f" and {self.width - MOST_LISTED:,} more" if self.width > MOST_LISTED else ""
        facts = [("Target", f"{self.column}; {sizes}{more}")]
        return facts if self.positive_name is None else [*facts, ("Positive", self.positive_name)]

    def compact(self, proba: Floats) -> Floats:
        return proba.astype(np.float32)

    def notes_on_folds(self, scored: list[Ints]) -> list[str]:
        fewest = np.min([np.bincount(y, minlength=self.width) for y in scored], axis=0)
        absent = [name for name, count in zip(self.names, fewest, strict=True) if count == 0]
        note = (
            f"Some folds have no row of class {quoted(absent, 5)}. Each fold averages over the "
            "classes that it has; a class absent from training gets probability 0."
        )
        return [note] if absent else []

    def read(self, column: pd.Series) -> pd.Series:
        return as_labels(column, self.kind, self.respell)

    def encode(self, labels: pd.Series) -> Ints:
        """`y`: each row's class, as its position among the sorted classes."""
        return np.asarray(pd.Index(self.classes).get_indexer(labels))

    def fingerprint(self, y: Ints) -> list[object]:
        return [self.names, y.astype("<i8").tobytes()]

    def strata(self, y: Ints) -> Ints:
        return y

    def facts_for_spaces(self, y: Ints) -> dict[str, Any]:
        counts = np.unique(y, return_counts=True)[1]
        return {"classes": self.width, "minority_share": float(counts.min() / counts.mean())}

    def strength(self, column: pd.Series, y: Ints) -> float:
        return strength(column, y)

    def outputs(self, model: Any, X: Matrix, trained_on: Ints) -> Floats:
        return self.widened(model.predict_proba(X), trained_on)

    def delivered_outputs(self, pipeline: Any, table: pd.DataFrame) -> Floats:
        return self.outputs(pipeline, table, self.encode(pd.Series(pipeline.classes_)))

    def widened(self, proba: Floats, trained_on: Ints) -> Floats:
        """Probabilities for every class; those absent from the training labels get zero."""
        if proba.shape[1] == self.width:
            return np.asarray(proba, dtype=float)
        full = np.zeros((len(proba), self.width))
        full[:, np.unique(trained_on)] = proba
        return full

    def ideal_outputs(self, y: Ints) -> Floats:
        return np.eye(self.width)[y]

    def mistaken(self, y: Ints, proba: Floats, rows: Ints) -> Floats:
        label = int(y[rows[0]])
        least_like = int(proba[:, label].argmin())
        return np.asarray(proba[least_like])

    def decide(self, proba: Floats, threshold: float | None = None) -> Ints:
        """The most probable class, or the positive one wherever it reaches the threshold."""
        if threshold is None or self.positive is None:
            return np.asarray(proba.argmax(axis=-1))
        return np.where(proba[..., self.positive] >= threshold, self.positive, 1 - self.positive)

    def answers(self, proba: Floats, threshold: float | None) -> pd.DataFrame:
        """`predicted`, then a probability for each class."""
        answers = pd.DataFrame(proba, columns=[f"proba_{name}" for name in self.names])
        answers.insert(0, "predicted", pd.Index(self.classes)[self.decide(proba, threshold)])
        return answers

    def recipe_columns(self, threshold: float | None) -> dict[str, Any]:
        """Between two classes, the most probable one is a threshold of one half."""
        if self.positive is None:
            return {}
        return {"threshold": 0.5 if threshold is None else threshold}

    def stored(self, y: Ints, proba: Floats, threshold: float | None) -> dict[str, pa.Array]:
        names = pa.array(self.names)
        return {
            "actual": names.take(y),
            "predicted": names.take(self.decide(proba, threshold)),
            "proba": pa.ListArray.from_arrays(np.arange(y.size + 1) * self.width, proba.ravel()),
        }

    def stored_y(self, actual: pd.Series) -> Ints:
        return np.asarray(pd.Index(self.names).get_indexer(actual))

    def gap_to_stored(
        self, stored: pd.DataFrame, y: Ints, proba: Floats, threshold: float | None
    ) -> float:
        before = np.stack(stored["proba"].to_list())
        labels = {"actual": y, "predicted": self.decide(before, threshold)}
        if not all(np.array_equal(self.stored_y(stored[name]), labels[name]) for name in labels):
            return np.inf
        return float(np.abs(proba - before).max())
