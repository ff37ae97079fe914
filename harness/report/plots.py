"""Every figure of the report, by name."""

from functools import cache
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from harness.report import curves, explain, overview, tuning
from harness.settings import DEFAULT_MARGIN
from harness.show.leaderboard import full_table

if TYPE_CHECKING:
    from harness.results.board import Leaderboard


class Plots:
    """Each method draws the winner, or the family named, and gives None where it does not apply."""

    def __init__(self, board: "Leaderboard") -> None:
        self.board = board
        self._held_out = cache(lambda family: curves.HeldOut.of(board, family))
        self._explanation = cache(lambda family: explain.Explanation(board[family]))

    def _name(self, family: str | None) -> str:
        return (self.board.best if family is None else self.board[family]).family

    def held_out(self, family: str | None = None) -> curves.HeldOut:
        return self._held_out(self._name(family))

    def scores(self) -> Figure:
        return overview.scores(full_table(self.board, DEFAULT_MARGIN), self.board.metric)

    def cost(self) -> Figure:
        return overview.cost(full_table(self.board, DEFAULT_MARGIN), self.board.metric)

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
        trials = {name: self.board[name].trials() for name in self.board.ranked}
        chosen = {n: own[own["chosen"]].iloc[0] for n, own in trials.items() if not own.empty}
        return tuning.parameters(chosen, self.board.metric)

    def history(self, family: str | None = None) -> Figure | None:
        return tuning.history(self.board[self._name(family)].trials(), self.board.metric)

    def parameter_importance(self, family: str | None = None) -> Figure | None:
        trials = self.board.trials
        return tuning.parameter_importance(
            trials[trials["family"] == self._name(family)], self.board.metric
        )

    def tree(self) -> Figure | None:
        drawn = explain.tuned_tree(self.board["tree"]) if "tree" in self.board.ranked else None
        return drawn[1] if drawn else None
