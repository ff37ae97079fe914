"""The critical-difference diagram, in the form that papers print."""

from matplotlib.figure import Figure

from harness.present.report.charts import BLUE, GREY
from harness.present.report.figures import blank, styled
from harness.present.report.several import JOINED, joined_families
from harness.stats.across import Ranking


@styled()
def critical_difference(ranking: Ranking) -> Figure:
    ranks, groups = ranking.mean_ranks, joined_families(ranking)
    count = len(ranks)
    half, top, left, right = (count + 1) // 2, 1 + 0.5 * len(groups), 0.8, count + 0.2
    picture = blank(8, 1.4 + 0.28 * (half + top))
    plot = picture.add_subplot(title=f"Mean rank; a bar joins {JOINED}")
    for position, (name, rank) in enumerate(ranks.items()):
        depth = top + min(position, count - 1 - position)
        edge, side = (left, "right") if position < half else (right, "left")
        plot.plot([rank, rank, edge], [0, depth, depth], color=GREY, lw=1, clip_on=False)
        plot.text(edge, depth, f" {name} ({rank:.2f}) ", ha=side, va="center")
    for level, (first, last) in enumerate(groups):
        joined = ranks.iloc[first : last + 1]
        plot.plot(joined, [0.6 + 0.5 * level] * len(joined), "o-", color=BLUE, lw=2, ms=4)
    plot.set(xlim=(left, right), ylim=(top + half, 0), yticks=[], xticks=range(1, count + 1))
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)
    return picture
