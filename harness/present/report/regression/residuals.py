"""How far a family's predictions are from the actual values."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from harness.base.arrays import Floats, Ints
from harness.data.dataset import Dataset
from harness.present.report import rows
from harness.present.report.blocks import Table
from harness.present.report.charts import BLUE, GREY, ORANGE, Axis, Chart, Series
from harness.present.report.refit import some
from harness.present.report.wording import counted, percent, sentences, short
from harness.stats.digits import Digits
from harness.tasks.truth import Truth

MOST_DOTS = 600
DOT_SIZES = (1.7, 2.5, 3.8)  # for the lightest third of the rows, the next and the heaviest
BARS = 30
TAIL = 0.005  # of the rows at each end, which would squash the other bars
FEW_ROWS = 0.01


@dataclass(frozen=True)
class Residuals:
    """Held-out predictions of the target `column`, for the `rows` at these places in the table."""

    column: str
    rows: Ints
    truth: Truth
    predicted: Floats

    @cached_property
    def values(self) -> Floats:
        return np.asarray(self.truth.y - self.predicted)

    @cached_property
    def _weights(self) -> Floats:
        return np.ones(self.rows.size) if self.truth.weights is None else self.truth.weights

    @cached_property
    def _digits(self) -> Digits:
        return Digits.of([float(self.truth.mean(np.abs(self.values)))])

    @cached_property
    def _worst(self) -> Ints:
        return np.argsort(-self._weights * np.abs(self.values), kind="stable")[: rows.MOST_ROWS]

    @cached_property
    def _shown(self) -> Ints:
        sample = some(np.arange(self.rows.size), np.zeros(self.rows.size, dtype=int), MOST_DOTS)
        return np.union1d(sample, self._worst)

    def summary(self, scored_rows: str) -> str:
        sizes = rows.quantiles(np.abs(self.values), [0.5, 0.9], self.truth.weights)
        half, most = map(self._digits.score, sizes)
        by_weight = "" if self.truth.weights is None else ", by weight,"
        bias = float(self.truth.mean(self.values))
        size, side = self._digits.score(abs(bias)), "low" if bias > 0 else "high"
        return sentences(
            f"On average it predicts {size} too {side}." if size != self._digits.score(0) else "",
            f"Of {scored_rows}, half{by_weight} are missed by {half} or less, and nine in ten by "
            f"{most} or less.",
        )

    def concentration(self) -> str:
        """Whether a few rows decide a score that squares the errors."""
        squares = np.sort(self._weights * self.values**2)[::-1]
        few = max(int(FEW_ROWS * squares.size), 1)
        if squares[:few].sum() <= squares.sum() / 2:
            return ""
        share = float(squares[:few].sum() / squares.sum())
        return (
            f"{percent(share)} of its squared error comes from "
            f"{few:,} of the {counted(squares.size, 'scored row')}."
        )

    def _dots(self, x: Floats, y: Floats) -> list[Series]:
        shown = self._shown
        if self.truth.weights is None:
            return [Series("dots", x[shown], y[shown], BLUE, "a row", size=DOT_SIZES[1])]
        thirds = np.quantile(self._weights, [1 / 3, 2 / 3]).searchsorted(self._weights[shown])
        return [
            Series("dots", x[own], y[own], BLUE, "" if third else "a row", size=size)
            for third, size in enumerate(DOT_SIZES)
            if (own := shown[thirds == third]).size
        ]

    def _on_dots(self) -> str:
        sampled = f"The dots are a sample of {MOST_DOTS} rows and the worst errors."
        return sentences(
            sampled if self._shown.size < self.rows.size else "",
            "" if self.truth.weights is None else "Larger dots weigh more.",
        )

    def against_actual(self) -> Chart:
        actual, name = np.asarray(self.truth.y, dtype=float), short(self.column, 24)
        both = np.append(actual[self._shown], self.predicted[self._shown])
        ends = [both.min(), both.max()]
        series = [*self._dots(actual, self.predicted), Series("guide", ends, ends, GREY, "perfect")]
        note = sentences("A row above the diagonal was predicted too high.", self._on_dots())
        axes = Axis(f"actual {name}"), Axis(f"predicted {name}")
        return Chart("Predicted against actual", *axes, series, note)

    def by_prediction(self) -> Chart:
        across, means = rows.binned_means(self.predicted, self.values, self.truth.weights)
        drawn = self.predicted[self._shown]
        series = [
            *self._dots(self.predicted, self.values),
            Series("guide", [drawn.min(), drawn.max()], [0, 0], GREY),
            Series("line", across, means, ORANGE, "mean of similar predictions"),
        ]
        note = sentences(
            "A mean away from zero is a bias; a funnel, errors that grow with the prediction.",
            self._on_dots(),
        )
        axes = Axis(f"predicted {short(self.column, 24)}"), Axis("actual less predicted")
        return Chart("Residuals", *axes, series, note)

    def histogram(self) -> Chart:
        low, high = rows.quantiles(self.values, [TAIL, 1 - TAIL], self.truth.weights)
        bars = min(BARS, int(self.rows.size**0.5) + 1)
        if high - low <= 1e-9 * abs(high):  # every row has the same
            low, high = np.add(high, np.array([-1, 1]) * (abs(high) or 1))
        totals, edges = np.histogram(self.values, bars, (low, high), weights=self._weights)
        shares, written = totals / self._weights.sum(), self._digits.score
        tips = [
            f"{written(start)} to {written(stop)}: {percent(share)}"
            for (start, stop), share in zip(pairwise(edges.tolist()), shares.tolist(), strict=True)
        ]
        middles, width = (edges[1:] + edges[:-1]) / 2, 0.9 * (edges[1] - edges[0])
        series = Series("boxes", middles, shares / 2, width=width, height=shares, tips=tips)
        beyond = int(((self.values < low) | (self.values > high)).sum())
        note = sentences(
            "Right of zero, the prediction was too low.",
            f"Beyond the ends: {counted(beyond, 'row')}." if beyond else "",
        )
        whole = "rows" if self.truth.weights is None else "weight"
        down = Axis(f"share of the {whole}", (0, 1.05 * float(shares.max())))
        return Chart("Spread of the residuals", Axis("actual less predicted"), down, [series], note)

    def worst(self, dataset: Dataset | None) -> Table | None:
        """By the size of the error times the row's weight."""
        at = self._worst[self.values[self._worst] != 0]
        if not at.size:
            return None
        facts = {
            "Actual": self.truth.y[at],
            "Predicted": self.predicted[at],
            "Residual": self.values[at],
        }
        written = {name: list(map(self._digits.fixed, own)) for name, own in facts.items()}
        return rows.quoted_rows(self.rows[at], written, self.truth[at].weights, dataset)
