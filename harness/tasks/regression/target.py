"""A column of quantities, and how rows and models relate to it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.base.arrays import Floats, Ints, Matrix, Ys
from harness.config.options import ColumnOptions, TaskName
from harness.errors import DataError, quoted
from harness.portable.cells import fits_number, present
from harness.portable.targets import as_amounts
from harness.tasks.column import TargetColumn
from harness.tasks.regression.checks import strength
from harness.tasks.target import Fact, Target

MOST_BANDS = 6
ROWS_A_BAND = 20
SKEWED = 0.75


@dataclass(frozen=True)
class Quantity(Target):
    decimal: str = "."
    _: KW_ONLY
    task: TaskName = "regression"

    is_resampled: ClassVar[bool] = False
    has_whole_mistakes: ClassVar[bool] = False
    folds_name: ClassVar[str] = "folds balanced on the target"
    enough: ClassVar[str] = "two values of the target"
    too_little: ClassVar[str] = "one value of the target"
    stored_columns: ClassVar[dict[str, pa.DataType]] = {
        "actual": pa.float64(),
        "predicted": pa.float64(),
    }
    outputs_column: ClassVar[str] = "predicted"

    @property
    def width(self) -> int:
        return 1

    def _facts(self, y: Ys) -> list[Fact]:
        digits = int(np.clip(5 + np.log10(np.abs(y).max() / y.std()), 6, 15))
        values = *np.quantile(y, [0, 0.5, 1]), y.std()
        low, middle, high, spread = (f"{float(f'{each:.{digits}g}'):,.15g}" for each in values)
        return [
            (
                "Target",
                f"{self.column}; a quantity from {low} to {high}, median {middle}, "
                f"standard deviation {spread}",
            )
        ]

    def read(self, column: pd.Series) -> pd.Series:
        return as_amounts(column, self.decimal)

    def encode(self, labels: pd.Series) -> Ys:
        return np.asarray(labels, dtype=float)

    def fingerprint(self, y: Ys) -> list[object]:
        return [(y + 0.0).astype("<f8").tobytes()]

    def strata(self, y: Ys) -> Ints:
        """Bands of about as many rows. Equal values share one, by their middle rank."""
        ordered, bands = np.sort(y), np.clip(y.size // ROWS_A_BAND, 2, MOST_BANDS)
        doubled_ranks = ordered.searchsorted(y, "left") + ordered.searchsorted(y, "right")
        found = doubled_ranks * bands // (2 * y.size)
        return np.asarray((np.cumsum(np.bincount(found) > 0) - 1)[found])

    def facts_for_spaces(self, y: Ys) -> dict[str, Any]:
        skew = pd.Series((y - y.mean()) / y.std()).skew()
        return {"is_target_skewed": bool(y.min() >= 0 and skew > SKEWED)}

    def strength(self, column: pd.Series, y: Ys) -> float:
        return strength(column, y)

    def outputs(self, model: Any, X: Matrix, trained_on: Ys) -> Floats:
        return self.delivered_outputs(model, X)

    def delivered_outputs(self, pipeline: Any, table: pd.DataFrame) -> Floats:
        predicted = np.asarray(pipeline.predict(table), dtype=float)
        return predicted.reshape(len(predicted), -1)

    def ideal_outputs(self, y: Ys) -> Floats:
        return y[:, None]

    def mistaken(self, y: Ys, outputs: Floats, rows: Ints) -> Floats:
        errors = outputs[:, 0] - y
        return np.asarray(y[rows, None] + errors[np.abs(errors).argmax()])

    def answers(self, outputs: Floats, threshold: float | None) -> pd.DataFrame:
        return pd.DataFrame({"predicted": outputs[:, 0]})

    def stored(self, y: Ys, outputs: Floats, threshold: float | None) -> dict[str, pa.Array]:
        return {"actual": pa.array(y), "predicted": pa.array(outputs[:, 0])}

    def stored_y(self, actual: pd.Series) -> Ys:
        return self.encode(actual)

    def gap_to_stored(
        self, stored: pd.DataFrame, y: Ys, outputs: Floats, threshold: float | None
    ) -> float:
        if not np.array_equal(stored["actual"], y):
            return np.inf
        return float(np.abs(outputs[:, 0] - stored["predicted"]).max() / y.std())


def settle_quantity(column: TargetColumn, options: ColumnOptions, notes: list[str]) -> Quantity:
    if column.cells.dtype.kind in "mM":
        raise DataError(
            f"The target {column.name!r} holds times, which have no one unit to predict in. Make "
            "it a number, such as seconds (.dt.total_seconds()) or days since a date."
        )
    if (mark := column.decimal_mark(column.cells)) is None:
        texts = present(column.counts.index.to_series())
        usual = max(".,", key=lambda each: fits_number(texts, each).sum())
        raise DataError(
            f"The target {column.name!r} needs numbers for regression, but has "
            f"{quoted(texts[~fits_number(texts, usual)], 3)}. Write them without units, name "
            "a spelling of 'missing' with --missing, or give --task classification."
        )
    target = Quantity(column.name, mark)
    if target.read(column.cells).nunique() < 2:
        raise DataError(f"The target {column.name!r} has fewer than two different values.")
    return target
