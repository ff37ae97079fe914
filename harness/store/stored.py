"""A run on disk, opened for reading."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from harness.config.brought import Brought
from harness.config.options import BASELINE, Settings
from harness.errors import RunError, unknown
from harness.store import runs
from harness.tasks.choose import objective_for, stored_target
from harness.tasks.metric import AnyMetric
from harness.tasks.metrics import reported

if TYPE_CHECKING:
    from harness.store.origin import Origin


class StoredRun:
    """Opening one reads its metadata alone, and nothing here changes a stored result.

    `data` says where the training data is now, and `search_spaces` gives someone's declarations.
    `brought` has the models and the metric that were given in Python.
    """

    def __init__(
        self,
        folder: Path,
        data: str | Path | pd.DataFrame | None = None,
        search_spaces: str | Path | None = None,
        brought: Brought | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.metadata = runs.read_metadata(self.folder)
        self.name: str = self.metadata["dataset"]
        self.settings = Settings.parse(self.metadata["settings"])
        self.target = stored_target(self.metadata["schema"]["target"])
        self.brought = brought or Brought()
        self.objective = objective_for(self.settings, self.target, self._own_metric())
        self.metric = self.objective.metric
        self._data = data
        self._search_spaces = None if search_spaces is None else Path(search_spaces)

    def _own_metric(self) -> AnyMetric | None:
        if not (stored := self.metadata.get("metric")):
            return None
        from harness.tasks.adopting import Adopted

        return Adopted(**stored).metric(_MetricSource(self))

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
    def splitting(self) -> str:
        """How the rows were split, with the size of a hold-out."""
        words: str = self.metadata["splitting"]
        if not (self.settings.split_column and self.ranked):
            return words
        return f"{words} ({len(self.predictions(self.ranked[0])):,} rows scored)"

    @property
    def is_in_stretches(self) -> bool:
        return bool(self.metadata.get("in_stretches"))

    def predictions(self, family: str | None = None) -> pd.DataFrame:
        return runs.read_table(self.folder, "predictions", family)

    @cached_property
    def origin(self) -> Origin:
        """The data and declarations behind the run. This imports the libraries that fit."""
        from harness.store.origin import Origin

        return Origin(
            self.folder,
            self.metadata,
            self.objective,
            self._data,
            self._search_spaces,
            self.brought,
        )

    @property
    def reported(self) -> list[str]:
        """The metrics that it stores beside its own."""
        return [name for name in reported(self.target.task) if name in self.table]

    @property
    def ranked(self) -> list[str]:
        return list(self.table["family"][self.table["rank"].notna()])

    def row(self, family: str | None = None) -> pd.Series:
        """The leaderboard's row of a family that has a result; by default, the first-ranked."""
        if family is None and not self.ranked:
            raise RunError(f"No family of {self.name} has a score. `harness show` says why.")
        name = self.ranked[0] if family is None else family
        rows = self.table.set_index("family", drop=False)
        if name not in rows.index:
            raise RunError(unknown("family in this run", name, rows.index))
        if rows.loc[name, "status"] != "ok":
            raise RunError(f"{name} has no result: {rows.loc[name, 'reason']}")
        return rows.loc[name]

    def fold_recipe(self, family: str, fold: int, repeat: int = 0) -> str:
        """The JSON of the recipe that was chosen inside one outer fold and scored on it."""
        recipes = self.folds.set_index(["family", "repeat", "fold"])["recipe"]
        if (family, repeat, fold) not in recipes.index:
            raise RunError(f"This run has no fold {fold} in repeat {repeat}. They count from 0.")
        return str(recipes.loc[family, repeat, fold])

    def trials_of(self, family: str, fold: int | None = None, repeat: int = 0) -> pd.DataFrame:
        """The trials that chose a family's final recipe, or its recipe for one outer fold."""
        own = self.trials[self.trials["family"] == family]
        if fold is not None:
            own = own[(own["fold"] == fold) & (own["repeat"] == repeat)]
        elif own["fold"].hasnans:  # a hold-out run has no final search
            own = own[own["fold"].isna()]
        return own.reset_index(drop=True)

    def description(self, family: str) -> str:
        """A final recipe in words, to head its script."""
        digits = ".5g" if self.metric.has_units else ".4f"
        score = f"{self.metric.name} {self.row(family)['score']:{digits}}"
        if family == BASELINE:
            return f"{family} on {self.name}.\nIt ignores the features, and scored {score}."
        return (
            f"{family} on {self.name}.\n"
            f"Tuned this way, it scored {score} on rows that its tuning never saw."
        )


@dataclass(frozen=True)
class _MetricSource:
    """Showing a run needs none of its metric's code, which is looked for only if it is called."""

    run: StoredRun

    def load(self) -> Any:
        return self.run.origin.own_metric()
