"""The column to predict, as every layer sees it."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.base.arrays import Floats, Ints, Matrix, Ys
from harness.config.options import TaskName
from harness.portable.columns import as_numbers
from harness.tasks.truth import effective_size

type Fact = tuple[str, str]


@dataclass(frozen=True)
class Weight:
    column: str
    decimal: str = "."

    def of(self, table: pd.DataFrame) -> Floats:
        return np.asarray(as_numbers(table[[self.column]], self.decimal).iloc[:, 0])


@dataclass(frozen=True)
class Target(ABC):
    column: str
    _: KW_ONLY
    task: TaskName
    weight: Weight | None = None

    # Whether people oversample such a target, so that a table may arrive with made-up rows.
    is_resampled: ClassVar[bool]
    # Whether a mistake has a least size, so that even a flawless score may be one mistake off.
    has_whole_mistakes: ClassVar[bool]
    folds_name: ClassVar[str]  # of those that keep its strata in proportion
    # What rows need for `can_score`, and what they have if they lack it.
    enough: ClassVar[str]
    too_little: ClassVar[str]
    # Of predictions.parquet: the task's own columns, and those that hold its outputs.
    stored_columns: ClassVar[dict[str, pa.DataType]]
    outputs_column: ClassVar[str]

    @property
    def names(self) -> list[str]:
        """Of its classes, if it has any."""
        return []

    @property
    def positive_name(self) -> str | None:
        return None

    def labels(self, table: pd.DataFrame) -> pd.Series:
        """What a pipeline is fitted on, for the rows that have one and a weight above zero."""
        labels = self.read(table[self.column])
        if self.weight is None or self.weight.column not in table:
            return labels
        return labels[pd.Series(self.weight.of(table), table.index)[labels.index] != 0]

    def weights(self, table: pd.DataFrame) -> Floats | None:
        return None if self.weight is None else self.weight.of(table)

    def can_score(self, y: Ys) -> bool:
        """Whether these rows can be learned from and judged on."""
        return bool(y.size and y.min() != y.max())

    def summary(self, y: Ys, weights: Floats | None) -> list[Fact]:
        """What to show of it before a run."""
        if self.weight is None or weights is None:
            return self._facts(y)
        effective = effective_size(weights)
        spread = f"{weights.min():.4g} to {weights.max():.4g}, worth {effective:,.0f} equal rows"
        return [*self._facts(y), ("Weight", f"{self.weight.column}; {spread}")]

    def compact(self, outputs: Floats) -> Floats:
        """In as few bytes as a search needs."""
        return outputs

    def notes_on_folds(self, scored: list[Ys]) -> list[str]:
        """`scored` holds each fold's `y`."""
        return []

    def recipe_columns(self, threshold: float | None) -> dict[str, Any]:
        """What a run stores beside a recipe."""
        return {}

    @abstractmethod
    def _facts(self, y: Ys) -> list[Fact]: ...

    @property
    @abstractmethod
    def width(self) -> int:
        """How many outputs a model gives for a row."""

    @abstractmethod
    def read(self, column: pd.Series) -> pd.Series:
        """The labels of the cells that hold one."""

    @abstractmethod
    def encode(self, labels: pd.Series) -> Ys: ...

    @abstractmethod
    def fingerprint(self, y: Ys) -> list[object]:
        """Its part in the hash of a dataset."""

    @abstractmethod
    def strata(self, y: Ys) -> Ints:
        """Kinds of row, numbered from 0, that folds and samples should keep in proportion."""

    @abstractmethod
    def facts_for_spaces(self, y: Ys) -> dict[str, Any]:
        """Its fields of `Facts`."""

    @abstractmethod
    def strength(self, column: pd.Series, y: Ys) -> float:
        """The share of the baseline's errors that a column removes; infinite for the target."""

    @abstractmethod
    def outputs(self, model: Any, X: Matrix, trained_on: Ys) -> Floats: ...

    @abstractmethod
    def delivered_outputs(self, pipeline: Any, table: pd.DataFrame) -> Floats:
        """The same of a pipeline that was fitted on the labels themselves."""

    @abstractmethod
    def ideal_outputs(self, y: Ys) -> Floats:
        """What a model that is always right and sure would give."""

    @abstractmethod
    def mistaken(self, y: Ys, outputs: Floats, rows: Ints) -> Floats:
        """Outputs for some rows of one stratum that are as wrong as this model's get."""

    @abstractmethod
    def answers(self, outputs: Floats, threshold: float | None) -> pd.DataFrame:
        """Outputs as `predict` gives them."""

    @abstractmethod
    def stored(self, y: Ys, outputs: Floats, threshold: float | None) -> dict[str, pa.Array]:
        """Rows of the `stored_columns`."""

    @abstractmethod
    def stored_y(self, actual: pd.Series) -> Ys: ...

    @abstractmethod
    def gap_to_stored(
        self, stored: pd.DataFrame, y: Ys, outputs: Floats, threshold: float | None
    ) -> float:
        """The largest difference in an output, on a scale of one; infinite if the labels differ."""
