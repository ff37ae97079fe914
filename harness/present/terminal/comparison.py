"""A comparison across datasets, for the screen or a paper."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rich.cells import cell_len
from rich.console import Group
from rich.text import Text

from harness.present.terminal.console import WIDTH, as_text, plain, titled_table
from harness.present.terminal.documents import Document, as_data
from harness.present.terminal.formats import DATA_STYLES, require_style
from harness.stats.across import Ranking

WIDEST_NAMES = 30


def formatted(ranking: Ranking, style: str) -> str:
    require_style(style)
    if style == "table":
        return as_text(renderable(ranking))
    if style in DATA_STYLES:
        rows = ranking.scores.loc[ranking.mean_ranks.index].T.rename_axis("dataset").reset_index()
        rows.insert(1, "metric", ranking.metric.name, allow_duplicates=True)
        return as_data(rows, style)
    notes = [ranking.verdict, ranking.methods_sentence]
    if style != "html":
        notes.append("The best of each row is in bold.")
    bold = [(int(row), int(column) + 1) for row, column in np.argwhere(_is_best(ranking))]
    return Document(_title(ranking), ranking.readable(), "Dataset", notes, bold).styled(style)


def _title(ranking: Ranking) -> str:
    title = f"{ranking.metric.name} on {ranking.scores.shape[1]} datasets"
    return f"{title}, lower is better" if ranking.metric.is_lower_better else title


def _is_best(ranking: Ranking) -> pd.DataFrame:
    """For each cell of the table of scores and mean ranks."""
    order = ranking.mean_ranks.index
    ranks = ranking.ranks.loc[order].mask(ranking.scores.loc[order].isna())
    ranks = pd.concat([ranks, ranking.mean_ranks], axis=1).T
    return ranks.eq(ranks.min(axis=1), axis=0)


def renderable(ranking: Ranking) -> Group:
    ranks = titled_table(
        "Ranks",
        ["Family", ">Mean rank", ">Wins", ">Ties", ">Losses", ">Failed", ">p (vs first)"],
        (
            (r.family, f"{r.mean_rank:.2f}", r.wins, r.ties, r.losses, r.failed, r.p_value)
            for r in ranking.table.itertuples()
        ),
    )
    return Group(
        Text(plain(_title(ranking)), style="bold"),
        *_score_tables(ranking.readable()),
        ranks,
        Text(),
        *(Text(plain(note), style="dim") for note in ranking.notes),
        Text(f"\n{plain(ranking.verdict)}", style="bold"),
    )


def _score_tables(cells: pd.DataFrame) -> Iterator[Group]:
    """As many families side by side as fit the screen."""
    widths = {name: max(map(cell_len, [name, *cells[name]])) + 2 for name in cells}
    room = WIDTH + 2 - min(widths.pop("Dataset"), WIDEST_NAMES)
    pages: list[list[str]] = [[]]
    for family, width in widths.items():
        if pages[-1] and sum(widths[name] for name in pages[-1]) + width > room:
            pages.append([])
        pages[-1].append(family)
    for page in pages:
        headers = ["Dataset", *(f">{family}" for family in page)]
        yield Group(Text(), titled_table("", headers, cells[["Dataset", *page]].to_numpy()))
