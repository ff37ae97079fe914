"""The critical-difference diagram, in the form that papers print."""

from matplotlib.figure import Figure

from harness.present.report.style import BLUE, GREY, axes, styled
from harness.stats.across import Ranking


@styled
def critical_difference(comparison: Ranking) -> Figure:
    ranks = comparison.table.set_index("family")["mean_rank"]
    names, pairs = list(ranks.index), comparison.pairs
    different = {(row.family, row.rival) for row in pairs[pairs["differ"]].itertuples()}
    runs: list[tuple[int, int]] = []
    for first in range(len(names)):
        last = first
        while last + 1 < len(names) and not any(
            (n, names[last + 1]) in different for n in names[first : last + 1]
        ):
            last += 1
        runs += [(first, last)] if last > max(first, runs[-1][1] if runs else 0) else []
    half, top = (len(names) + 1) // 2, 1 + 0.5 * len(runs)
    figure, plot = axes(
        "Mean rank; a bar joins families not shown to differ", size=(8, 1.4 + 0.28 * (half + top))
    )
    for position, (name, rank) in enumerate(ranks.items()):
        is_left = position < half
        depth, edge = (
            top + min(position, len(names) - 1 - position),
            0.8 if is_left else len(names) + 0.2,
        )
        plot.plot([rank, rank, edge], [0, depth, depth], color=GREY, lw=1, clip_on=False)
        plot.text(
            edge, depth, f" {name} ({rank:.2f}) ", ha="right" if is_left else "left", va="center"
        )
    for level, (first, last) in enumerate(runs):
        plot.plot(
            ranks.iloc[[first, last]] + [-0.04, 0.04], [0.6 + 0.5 * level] * 2, color=BLUE, lw=4
        )
    plot.set(
        xlim=(0.8, len(names) + 0.2),
        ylim=(top + half, 0),
        yticks=[],
        xticks=range(1, len(names) + 1),
    )
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)
    return figure
