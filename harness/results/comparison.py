"""Several runs compared, as users hold it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harness.present.across import rank_runs
from harness.results.board import Leaderboard
from harness.stats.across import Ranking

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(Ranking):
    """The families' ranks across datasets."""

    def diagram(self) -> "Figure":
        """The critical-difference diagram: a bar joins families not shown to differ."""
        from harness.present.report.overview import critical_difference

        return critical_difference(self)


def compared(boards: Sequence[Leaderboard]) -> Comparison:
    ranking = rank_runs([board.run for board in boards])
    return Comparison(ranking.metric, ranking.scores, ranking.left_out)
