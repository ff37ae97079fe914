"""A stored run."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from harness.errors import RunError, unknown
from harness.rank import ties
from harness.settings import DEFAULT_MARGIN
from harness.store import runs

if TYPE_CHECKING:
    import optuna

    from harness.report.plots import Plots
    from harness.results.model import Model
    from harness.results.origin import Origin


class Leaderboard:
    """The results of one dataset's study. Index it by family for that family's model."""

    def __init__(
        self, folder: Path, data: Any = None, search_spaces: str | Path | None = None
    ) -> None:
        self.folder = folder.resolve()
        self.metadata = runs.read_metadata(self.folder)
        self.name: str = self.metadata["dataset"]
        self.metric: str = self.metadata["settings"]["metric"]
        self._given = data, None if search_spaces is None else Path(search_spaces)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a family, best first, then the reference rows."""
        return runs.read_table(self.folder, "leaderboard")

    @cached_property
    def folds(self) -> pd.DataFrame:
        return runs.read_table(self.folder, "folds")

    @cached_property
    def trials(self) -> pd.DataFrame:
        return runs.read_table(self.folder, "trials")

    @cached_property
    def splits(self) -> pd.DataFrame:
        return runs.read_table(self.folder, "splits")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return runs.read_table(self.folder, "predictions")

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.metadata["schema"]["target"]["classes"]]

    @property
    def positive(self) -> str | None:
        position = self.metadata["schema"]["target"]["positive"]
        return None if position is None else self.classes[position]

    @property
    def ranked(self) -> list[str]:
        return list(self.table["family"][self.table["rank"].notna()])

    def comparisons(self, margin: float = DEFAULT_MARGIN) -> pd.DataFrame:
        """Intervals, and each row against the leader; gaps within `margin` count as equivalent."""
        if not (self.table["status"] == "ok").any():
            return pd.DataFrame({"family": pd.Series(dtype="str")}).reindex(columns=ties.COLUMNS)
        return ties.against_leader(self.table, self.folds, self.metadata["test_share"], margin)

    @property
    def verdict(self) -> str:
        return ties.verdict(self.table, self.comparisons())

    @property
    def best(self) -> "Model":
        """The first-ranked family's final recipe."""
        if not self.ranked:
            raise RunError(f"No family of {self.name} has a score. `harness show` says why.")
        return self[self.ranked[0]]

    def __getitem__(self, family: str) -> "Model":
        from harness.results.model import Model

        rows = self.table.set_index("family")
        if family not in rows.index:
            raise RunError(unknown("family in this run", family, rows.index))
        if rows.loc[family, "status"] != "ok":
            raise RunError(f"{family} has no result: {rows.loc[family, 'reason']}")
        return Model(self, family, rows.loc[family, "recipe"])

    def __iter__(self) -> Iterator[str]:
        yield from self.table["family"]

    @cached_property
    def origin(self) -> "Origin":
        """The data and declarations behind the run."""
        from harness.results.origin import Origin

        return Origin(self.folder, self.metadata, *self._given)

    def study(self, family: str, fold: int | None = None, repeat: int = 0) -> "optuna.Study":
        """A family's final study, or that of an outer fold, for Optuna's own tools."""
        from harness.search.journal import rebuild_study

        return rebuild_study(self.name, self.metric, self[family].trials(fold, repeat))

    def write_journal(self, path: str | Path) -> Path:
        """Write every study to a new journal file, which optuna-dashboard opens."""
        from harness.search.journal import write_journal

        return write_journal(Path(path), self.name, self.metric, self.trials)

    @cached_property
    def plots(self) -> "Plots":
        """Each of the report's plots, as a Matplotlib figure."""
        from harness.report.plots import Plots

        return Plots(self)

    def format(self, style: str = "table", margin: float = DEFAULT_MARGIN) -> str:
        """The leaderboard as `table`, `csv`, `json`, `markdown` or `latex` text."""
        from harness.show.formats import formatted

        return formatted(self, style, margin)

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return self.format("html")
