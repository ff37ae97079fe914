"""A stored run, as users hold it."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from harness.config.options import DEFAULT_MARGIN
from harness.present import standings
from harness.store.stored import StoredRun

if TYPE_CHECKING:
    import optuna

    from harness.present.report.plots import Plots
    from harness.results.model import Model


class Leaderboard:
    """The results of one dataset's study. Index it by family for that family's model."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.folder, self.metadata = run.folder, run.metadata
        self.name, self.metric = run.name, run.metric.name
        self.task = run.target.task
        self.classes, self.positive = run.target.names, run.target.positive_name

    # The tables are copies, so that editing one changes nothing that is shown or computed.
    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a family, best first, then the reference rows."""
        return self.run.table.copy()

    @cached_property
    def folds(self) -> pd.DataFrame:
        """One row for each family and outer fold, with every metric."""
        return self.run.folds.copy()

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row for each trial of every search."""
        return self.run.trials.copy()

    @cached_property
    def splits(self) -> pd.DataFrame:
        """The outer `fold` of each `row`, which is a position in the table."""
        return self.run.splits.copy()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every family's out-of-fold prediction for each scored row and repeat."""
        return self.run.predictions()

    @property
    def ranked(self) -> list[str]:
        """The families that have a score, best first."""
        return self.run.ranked

    def comparisons(self, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
        """Intervals, and each row against the leader; `tied` marks those that may be the best.

        Gaps within `margin` count as equivalent.
        """
        return standings.comparisons(self.run, margin)

    def by(self, column: str, family: str | None = None) -> pd.DataFrame:
        """Every family's score, or one's, in each subgroup of a column of the data."""
        from harness.present.subgroups import by_subgroup

        return by_subgroup(self.run, column, family)

    @property
    def verdict(self) -> str:
        """Which model to use, and which others may be as good."""
        return standings.verdict(self.run)

    @property
    def best(self) -> "Model":
        """The first-ranked family's final recipe."""
        return self[self.run.row()["family"]]

    def __getitem__(self, family: str) -> "Model":
        from harness.results.model import Model

        return Model(self.run, family, self.run.row(family)["recipe"])

    def __iter__(self) -> Iterator[str]:
        yield from self.run.table["family"]

    def study(self, family: str, fold: int | None = None, repeat: int = 0) -> "optuna.Study":
        """A family's final search, or that of an outer fold, for Optuna's own tools."""
        from harness.search.journal import rebuild_study

        return rebuild_study(self.name, self.run.metric, self[family].trials(fold, repeat))

    def write_journal(self, path: str | Path) -> Path:
        """Write every search to a new journal file, which optuna-dashboard opens."""
        from harness.search.journal import write_journal

        return write_journal(Path(path), self.name, self.run.metric, self.run.trials)

    @cached_property
    def plots(self) -> "Plots":
        """Each of the report's plots, as a Matplotlib figure."""
        from harness.present.report.plots import Plots

        return Plots(self.run)

    def format(self, style: str = "table", margin: float = DEFAULT_MARGIN) -> str:
        """The leaderboard as `table`, `csv`, `json`, `markdown` or `latex` text."""
        from harness.present.terminal.formats import formatted

        return formatted(self.run, style, margin)

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return self.format("html")
