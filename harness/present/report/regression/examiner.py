"""Everything that the page and `board.plots` show of a run's regressors."""

import json

import numpy as np

from harness.base.arrays import Floats, Mask, Ys
from harness.data.dataset import Dataset
from harness.present.report.blocks import Charts, Section
from harness.present.report.charts import BLUE
from harness.present.report.examiner import Examiner
from harness.present.report.regression.residuals import Residuals
from harness.present.report.reliance import Reliance
from harness.present.report.rows import quantiles
from harness.present.report.tree import NodeSummary, Outcomes
from harness.present.report.wording import counted, listed, quote
from harness.stats.digits import Digits


class QuantityReliance(Reliance):
    word_effect = "rise in the absolute error"
    word_arrow = "The arrow says which way the word moves the prediction."

    def _row_losses(self, y: Ys, outputs: Floats) -> Floats:
        return np.asarray(np.abs(outputs[:, 0] - y))

    def _favoured(self, shift: Floats) -> str:
        return "higher" if shift[0] > 0 else "lower"


class Means(Outcomes):
    meaning = "their mean"

    def of(self, reached: Mask) -> NodeSummary:
        y, own = self.dataset.y, self.dataset.truth()[reached]
        mean = float(own.mean(own.y))
        written = Digits.of([float(y.std())]).fixed(mean)
        return NodeSummary(f"mean {written}", BLUE, float((y < mean).mean()))


class QuantityExaminer(Examiner):
    reliance_type, outcomes_type = QuantityReliance, Means

    def residuals(self, family: str) -> Residuals:
        rows = np.concatenate([fold.rows for fold in self.folds])
        predicted = np.concatenate([fold.outputs[family][:, 0] for fold in self.folds])
        return Residuals(self.run.target.column, rows, self.truth, predicted)

    def question(self) -> str:
        words = f"the value of {quote(self.run.target.column)}"
        if not self.has_scored_every_row:
            return words
        y, weights = np.asarray(self.truth.y, dtype=float), self.truth.weights
        median = np.median(y) if weights is None else quantiles(y, 0.5, weights)
        low, middle, high = map(_plainly, [y.min(), float(median), y.max()])
        return f"{words} ({low} to {high}, {'' if weights is None else 'weighted '}median {middle})"

    def predicted(self) -> str:
        return f"the quantity {quote(self.run.target.column)}"

    def finishing(self) -> list[str]:
        folds = self.run.folds[self.run.folds["family"].isin(self.run.ranked)]
        logged = folds["family"][folds["recipe"].map(_fits_logarithm)]
        if logged.empty:
            return []
        return [
            f"In {len(logged):,} of {counted(len(folds), 'scored pipeline')} (of "
            f"{listed(logged.unique())}), the model was fitted to a logarithm of the target. "
            "All predictions were scored in the target's own units."
        ]

    def warning(self, family: str) -> str:
        found = self.residuals(family).concentration()
        return f"{family}: {found}" if found else ""

    def from_predictions(self, family: str, dataset: Dataset | None) -> list[Section]:
        own = self.residuals(family)
        charts = Charts([own.against_actual(), own.by_prediction(), own.histogram()])
        title = "The worst errors" + (", by size times weight" if self.run.target.weight else "")
        return [self._errors(own.summary(self._scored_rows), charts, title, own.worst(dataset))]


def _plainly(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.5g}"


def _fits_logarithm(recipe: str) -> bool:
    return bool(json.loads(recipe).get("rescale", {}).get("params", {}).get("log"))
