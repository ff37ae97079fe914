"""Get back from a stored run to its data and its declarations."""

import warnings
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from harness.base.arrays import Ints
from harness.config.options import ReadOptions, Settings
from harness.config.paths import NAMED_SOURCES
from harness.data.conform import conform
from harness.data.dataset import Dataset, level_codes, tidied
from harness.data.read import Source, read_table
from harness.data.schema import Schema
from harness.data.splits.rows import Rows, Split
from harness.errors import DataError, HarnessError, RunError
from harness.portable.columns import named
from harness.portable.readers import without_filler
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.script import render_script
from harness.space.catalog import Catalog, own_declarations
from harness.store import runs, trust
from harness.tasks.classification.objective import Objective

# These say how one file happened to be saved, so another file is looked at afresh.
PER_FILE = ("skip_rows", "delimiter", "encoding", "sheet", "decimal")


class Origin:
    def __init__(
        self, folder: Path, metadata: dict[str, Any], data: Any, search_spaces: Path | None
    ) -> None:
        self.folder, self.metadata = folder, metadata
        self._data, self._search_spaces = data, search_spaces
        self.schema = Schema.from_json(metadata["schema"])
        self.settings = Settings.parse(metadata["settings"])
        self.objective = Objective.of(self.settings, self.schema.target)

    @cached_property
    def catalog(self) -> Catalog:
        """Installed declarations, with those that this user has run or now gives."""
        given = own_declarations(self._search_spaces) if self._search_spaces else []
        return Catalog.load([*trust.recall(self.metadata["declarations"]), *given])

    def pipeline(self, recipe: Recipe) -> Any:
        return self.catalog.registry.build(pipeline_call(recipe, self.schema))

    def fit(self, recipe: Recipe, rows: Ints | slice = slice(None)) -> Any:
        """The pipeline, fitted as the search fitted it, on all labelled rows or on some."""
        pipeline, dataset = self.pipeline(recipe), self.dataset
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            return pipeline.fit(dataset.table.iloc[rows], dataset.labels.iloc[rows])

    def script(self, recipe: Recipe, description: str) -> str:
        return render_script(
            recipe,
            self.catalog.registry,
            self.schema,
            self.source,
            self.settings.missing,
            self.metadata["versions"],
            description,
        )

    @property
    def source(self) -> Source:
        """How to read the training data."""
        if self._data is not None and not isinstance(self._data, pd.DataFrame):
            return self._read(self._data, {})[1]
        if stored := self.metadata["source"]:
            return Source(**stored)
        return Source("parquet", str(self.folder / runs.FRAME_FILE))

    def _read(self, data: Any, given: dict[str, Any]) -> tuple[pd.DataFrame, Source]:
        verbatim = [self.schema.target.column, *self.schema.names("categorical", "ordinal")]
        verbatim += self.schema.names("text", "identifier", "date")
        stored = {name: getattr(self.settings, name) for name in ReadOptions.model_fields}
        afresh = stored | dict.fromkeys(PER_FILE)
        if stored == afresh:
            return read_table(data, ReadOptions.parse(stored | given), verbatim)
        try:  # a file saved like the training file needs what that needed
            table, source = read_table(data, ReadOptions.parse(stored | given), verbatim)
            if set(self.schema.inputs) <= set(table):
                return table, source
        except DataError:
            pass
        return read_table(data, ReadOptions.parse(afresh | given), verbatim)

    def new_table(self, data: Any, options: dict[str, Any]) -> pd.DataFrame:
        """Other data, read by the same rules, with its columns typed as in training."""
        given = ReadOptions.parse(options)
        table, mark = (
            (named(data), None) if isinstance(data, pd.DataFrame) else self._opened(data, options)
        )
        if missing := [*self.settings.missing, *given.missing]:
            table = table.replace(missing, None)
        order = given.date_order or self.settings.date_order
        return conform(table, self.schema, given.decimal or mark, order, self.settings.numeric)

    def _opened(self, data: Any, options: dict[str, Any]) -> tuple[pd.DataFrame, str | None]:
        table, source = self._read(data, options)
        return table.reset_index(drop=True), source.options.get("decimal")

    @cached_property
    def dataset(self) -> Dataset:
        """The training data, checked to be what it was."""
        try:
            table = self._training_table()
            dataset = Dataset(table.loc[self.schema.target.labels(table).index], self.schema)
            is_same = dataset.hash == self.metadata["data_hash"]
        except RunError:
            raise
        except (HarnessError, KeyError, ValueError) as error:
            raise RunError(f"The data has changed since this run: {error}") from error
        if not is_same:
            raise RunError(
                f"The data has changed since this run: its {dataset.y.size:,} labelled rows are "
                f"not the {self.metadata['rows']:,} that were studied. Give the original with "
                "--data, or run the study again."
            )
        group = self.settings.group
        return replace(dataset, groups=level_codes(dataset.table, group)[0]) if group else dataset

    def _training_table(self) -> pd.DataFrame:
        if self._data is not None:
            table = self.new_table(self._data, {}).reset_index(drop=True)
            return table if isinstance(self._data, pd.DataFrame) else without_filler(table)
        source = self.source
        if source.format not in NAMED_SOURCES and not Path(source.location).exists():
            raise RunError(
                f"The training data is no longer at {source.location}. Say where it is with --data."
            )
        if not self.metadata["source"]:
            return source.read()
        return tidied(source.read(), source, self.settings)

    @cached_property
    def _plan(self) -> pd.DataFrame:
        return runs.read_table(self.folder, "plan")

    @property
    def outer_splits(self) -> dict[tuple[int, int], Split]:
        """By repeat and fold."""
        outer = self._plan[self._plan["inner"].isna()].itertuples()
        return {(r.repeat, r.fold): Split(Rows(r.train), Rows(r.score)) for r in outer}

    @property
    def final_splits(self) -> list[Split]:
        """The inner folds of the study that chose the final recipe."""
        inner = self._plan[self._plan["inner"].notna()].itertuples()
        return [Split(Rows(row.train), Rows(row.score)) for row in inner]
