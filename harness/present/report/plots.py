"""Every figure of the report, by name."""

from functools import cache

from matplotlib.figure import Figure

from harness.config.options import DEFAULT_MARGIN
from harness.present.report import curves, explain, overview, tuning
from harness.present.terminal.leaderboard import full_table
from harness.store.stored import StoredRun


class Plots:
    """Each method draws the winner, or the family named, and gives None where it does not apply."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self._held_out = cache(lambda family: curves.HeldOut.of(run, family))
        self._explanation = cache(lambda family: explain.Explanation(run, family))

    def _name(self, family: str | None) -> str:
        return str(self.run.row(family)["family"])

    def held_out(self, family: str | None = None) -> curves.HeldOut:
        return self._held_out(self._name(family))

    def scores(self) -> Figure:
        return overview.scores(full_table(self.run, DEFAULT_MARGIN), self.run.metric.name)

    def cost(self) -> Figure:
        return overview.cost(full_table(self.run, DEFAULT_MARGIN), self.run.metric.name)

    def roc(self, family: str | None = None) -> Figure:
        return curves.roc(self.held_out(family))

    def precision_recall(self, family: str | None = None) -> Figure:
        return curves.precision_recall(self.held_out(family))

    def thresholds(self, family: str | None = None) -> Figure | None:
        return curves.thresholds(self.held_out(family))

    def calibration(self, family: str | None = None) -> Figure:
        return curves.calibration(self.held_out(family))

    def lift(self, family: str | None = None) -> Figure:
        return curves.lift(self.held_out(family))

    def confusion(self, family: str | None = None) -> Figure:
        return curves.confusion(self.held_out(family))

    def error_map(self, family: str | None = None) -> Figure | None:
        return self._explanation(self._name(family)).error_map(self.held_out(family))

    def boundary(self, family: str | None = None) -> Figure | None:
        return self._explanation(self._name(family)).boundary()

    def importance(self, family: str | None = None) -> Figure | None:
        return self._explanation(self._name(family)).importance()

    def words(self, family: str | None = None) -> Figure | None:
        return self._explanation(self._name(family)).words()

    def parameters(self) -> Figure | None:
        trials = {name: self.run.trials_of(name) for name in self.run.ranked}
        chosen = {n: own[own["chosen"]].iloc[0] for n, own in trials.items() if not own.empty}
        return tuning.parameters(chosen, self.run.metric)

    def history(self, family: str | None = None) -> Figure | None:
        return tuning.history(self.run.trials_of(self._name(family)), self.run.metric)

    def parameter_importance(self, family: str | None = None) -> Figure | None:
        trials = self.run.trials
        return tuning.parameter_importance(
            trials[trials["family"] == self._name(family)], self.run.metric
        )

    def tree(self) -> Figure | None:
        drawn = explain.tuned_tree(self.run)
        return drawn[1] if drawn else None
