"""Every figure of the report, by name."""

from dataclasses import replace

from matplotlib.figure import Figure

from harness.errors import RunError
from harness.present import standings
from harness.present.report import figures, overview, tree, tuning
from harness.present.report.charts import Chart
from harness.present.report.choose import examiner_for
from harness.present.report.classification import curves, maps, mistakes
from harness.present.report.classification.examiner import ClassExaminer
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.examiner import Examiner
from harness.present.report.regression.examiner import QuantityExaminer
from harness.present.report.regression.residuals import Residuals
from harness.present.report.reliance import Reliance
from harness.store.stored import StoredRun

INSTEAD = {
    "classification": "confusion, roc or calibration",
    "regression": "predicted_against_actual, residuals or residual_histogram",
}


def _if_any(chart: Chart | None) -> Figure | None:
    return None if chart is None else figures.drawn(chart)


class Plots:
    """Each method draws the winner, or the family named, and gives None where it does not apply."""

    def __init__(self, run: StoredRun) -> None:
        self.run, self._examiner = run, examiner_for(run)

    def _name(self, family: str | None) -> str:
        return str(self.run.row(family)["family"])

    def _only_for[OfTask: Examiner](self, kind: type[OfTask]) -> OfTask:
        if isinstance(self._examiner, kind):
            return self._examiner
        task = self.run.target.task
        (other,) = INSTEAD.keys() - {task}
        raise RunError(
            f"That figure is for {other}, but {self.run.name} is a run of {task}. "
            f"Try {INSTEAD[task]}."
        )

    def _held_out(self, family: str | None) -> HeldOut:
        return self._only_for(ClassExaminer).held_out(self._name(family))

    def _residuals(self, family: str | None) -> Residuals:
        return self._only_for(QuantityExaminer).residuals(self._name(family))

    def _reliance(self, family: str | None) -> Reliance:
        return self._examiner.reliance(self._name(family))

    def scores(self) -> Figure:
        self.run.row()  # says so if no family has a score
        return figures.drawn(overview.scores(self.run, standings.full_table(self.run)))

    def cost(self) -> Figure:
        self.run.row()
        return figures.drawn(overview.cost(self.run, standings.full_table(self.run)))

    def roc(self, family: str | None = None) -> Figure:
        return figures.drawn(curves.Curves(self._held_out(family)).roc())

    def precision_recall(self, family: str | None = None) -> Figure:
        return figures.drawn(curves.Curves(self._held_out(family)).precision_recall())

    def thresholds(self, family: str | None = None) -> Figure | None:
        dial = self._only_for(ClassExaminer).dial(self._name(family))
        return _if_any(dial.charts[0] if dial else None)

    def calibration(self, family: str | None = None) -> Figure:
        return figures.drawn(curves.calibration(self._held_out(family)))

    def lift(self, family: str | None = None) -> Figure:
        return figures.drawn(curves.Curves(self._held_out(family)).lift())

    def confusion(self, family: str | None = None) -> Figure:
        return figures.drawn(mistakes.confusion(self._held_out(family)))

    def error_map(self, family: str | None = None) -> Figure | None:
        held = self._held_out(family)
        return _if_any(maps.error_map(self.run.origin.dataset, held))

    def boundary(self, family: str | None = None) -> Figure | None:
        return _if_any(maps.boundary(self._only_for(ClassExaminer).reliance(self._name(family))))

    def predicted_against_actual(self, family: str | None = None) -> Figure:
        return figures.drawn(self._residuals(family).against_actual())

    def residuals(self, family: str | None = None) -> Figure:
        return figures.drawn(self._residuals(family).by_prediction())

    def residual_histogram(self, family: str | None = None) -> Figure:
        return figures.drawn(self._residuals(family).histogram())

    def importance(self, family: str | None = None) -> Figure | None:
        return _if_any(self._reliance(family).columns())

    def words(self, family: str | None = None) -> Figure | None:
        return _if_any(self._reliance(family).words())

    def parameters(self) -> Figure | None:
        """Each family's score by its first swept parameter."""
        charts = [
            replace(chart, title=family)
            for family in self.run.ranked
            for chart in tuning.sweeps(self.run, family)[:1]
        ]
        return figures.side_by_side(charts) if charts else None

    def history(self, family: str | None = None) -> Figure | None:
        return _if_any(tuning.history(self.run, self._name(family)))

    def parameter_importance(self, family: str | None = None) -> Figure | None:
        return _if_any(tuning.parameter_importance(self.run, self._name(family)))

    def tree(self) -> Figure | None:
        found = self._examiner.tree
        return figures.drawn_tree(tree.TITLE, tree.top_of(found[1])) if found else None
