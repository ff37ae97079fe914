"""Everything that the page and `board.plots` show of a run's classifiers."""

from functools import cache, cached_property

import numpy as np

from harness.base.arrays import Floats, Mask, Ys
from harness.data.dataset import Dataset
from harness.present.report.blocks import Block, Charts, Dial, Section
from harness.present.report.classification import maps, mistakes, sentences, threshold
from harness.present.report.classification.curves import Curves, calibration
from harness.present.report.classification.held_out import HeldOut, objective_of
from harness.present.report.examiner import Drawing, Examiner, left_out
from harness.present.report.reliance import Reliance
from harness.present.report.tree import NodeSummary, Outcomes
from harness.present.report.wording import percent, quote, short
from harness.store.stored import StoredRun
from harness.tasks.classification.measures import Decisions


class ClassReliance(Reliance):
    word_effect = "fall in the true class's probability"
    word_arrow = "The arrow points to the class that it favours."

    def _row_losses(self, y: Ys, outputs: Floats) -> Floats:
        return -outputs[np.arange(y.size), y]

    def _favoured(self, shift: Floats) -> str:
        return short(self.schema.target.names[shift.argmax()], 18)


class CommonestClasses(Outcomes):
    meaning = "their most common class"

    @cached_property
    def _colors(self) -> list[str]:
        return maps.class_colors(self.dataset)

    def of(self, reached: Mask) -> NodeSummary:
        own = self.dataset.truth()[reached]
        totals = np.bincount(own.y, own.weights)
        label, share = int(totals.argmax()), float(totals.max() / totals.sum())
        name = quote(short(self.dataset.schema.target.names[label], 20))
        return NodeSummary(f"{percent(share)} {name}", self._colors[label], share)


class ClassExaminer(Examiner):
    reliance_type, outcomes_type = ClassReliance, CommonestClasses

    def __init__(self, run: StoredRun) -> None:
        super().__init__(run)
        self.target, self._own_metric = objective_of(run).target, threshold.OwnMetricCurves(run)
        self.held_out = cache(lambda family: HeldOut.of(self.target, self.folds, family))

    def question(self) -> str:
        return sentences.question(self.target, self.truth if self.has_scored_every_row else None)

    def predicted(self) -> str:
        return sentences.predicted(self.target)

    def finishing(self) -> list[str]:
        return sentences.decisions(self.run)

    def metric_name(self) -> str:
        is_averaged = self.run.metric.is_macro and self.target.positive is None
        return super().metric_name() + (", averaged over the classes" if is_averaged else "")

    def on_metric(self) -> list[str]:
        name, floor = self.target.positive_name, self.run.settings.min_recall
        is_own = self.run.metric.needs is Decisions  # and so may count either class as positive
        role = "Thresholds are for the class" if is_own else "The positive class is"
        return [
            "" if name is None else f"{role} {quote(name)}.",
            f"Thresholds were tuned for a recall of at least {floor:g}." if floor else "",
        ]

    def warning(self, family: str) -> str:
        return sentences.never_predicted(family, self.held_out(family))

    def dial(self, family: str) -> Dial | None:
        return threshold.dial(self.run, family, self.held_out(family), self._own_metric)

    def from_predictions(self, family: str, dataset: Dataset | None) -> list[Section]:
        return [self._mistakes(family, dataset), self._probabilities(family)]

    def _mistakes(self, family: str, dataset: Dataset | None) -> Section:
        held = self.held_out(family)
        is_wrong = held.y != held.predicted
        share = percent(float(held.truth.mean(is_wrong)))
        summary = (
            f"It labels {is_wrong.sum():,} of {self._scored_rows} wrongly "
            f"({share}{' of their weight' if held.is_weighted else ''})."
        )
        tallies = Charts([mistakes.confusion(held)], mistakes.by_class(held))
        worst = mistakes.most_confident(held, dataset)
        return self._errors(summary, tallies, "The most confident mistakes", worst)

    def _probabilities(self, family: str) -> Section:
        held, dial = self.held_out(family), self.dial(family)
        curves = Curves(held)
        blocks: list[Block] = [dial] if dial else []
        blocks += left_out("The run's metric at each threshold is", self._own_metric.errors)
        charts = [curves.roc(), curves.precision_recall(), calibration(held), curves.lift()]
        return Section("How good its probabilities are", [*blocks, Charts(charts)])

    def _maps(self, family: str) -> list[Drawing]:
        dataset = self.run.origin.dataset
        return [
            lambda: maps.if_spread(maps.boundary(self.reliance(family))),
            lambda: maps.if_spread(maps.error_map(dataset, self.held_out(family))),
        ]
