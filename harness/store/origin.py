"""Get back from a stored run to its data and its declarations."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from harness.base.arrays import Ints
from harness.base.calls import given_in, path_of, paths_in
from harness.base.imports import is_own, is_versioned
from harness.base.parcel import loose_objects
from harness.base.versions import FOUNDATIONS, differences, versions
from harness.config.brought import Brought
from harness.config.options import Settings
from harness.config.paths import NAMED_SOURCES, refuse_remote
from harness.data.dataset import Dataset, level_codes
from harness.data.doubts import Letters
from harness.data.labelled import labelled_table, other_dataset
from harness.data.new import Data, NewData
from harness.data.read import Source, reading
from harness.data.schema import Schema
from harness.data.splits.rows import Rows, Split
from harness.data.tables import tidied
from harness.errors import HarnessError, RunError
from harness.portable.readers import refuse_overwriting, without_filler
from harness.recipe.plain import is_plain
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.script import Training, render_script
from harness.space.catalog import Catalog
from harness.space.files import own_declarations
from harness.space.instances import Inline
from harness.space.metrics import NamedScorer
from harness.space.nodes import Step, branches
from harness.store import runs, trust
from harness.tasks.objective import Objective


class Origin:
    def __init__(
        self,
        folder: Path,
        metadata: dict[str, Any],
        objective: Objective,
        data: Data | None,
        search_spaces: Path | None,
        brought: Brought,
    ) -> None:
        self.folder, self.metadata = folder, metadata
        self._data, self._search_spaces = data, search_spaces
        self.settings = Settings.parse(metadata["settings"])
        self._is_format_1 = metadata["format_version"] == 1
        self._stored_source = Source(**metadata["source"]) if metadata["source"] else None
        self.schema = self._schema()
        self.objective, self._brought = objective, brought
        self._new = NewData(self.schema, self.settings, self._stored_source)

    def _schema(self) -> Schema:
        schema, settings = Schema.from_json(self.metadata["schema"]), self.settings
        roles = [replace(role, is_lenient=role.name in settings.numeric) for role in schema.roles]
        missing = settings.missing
        if self._is_format_1 and not self._is_sheet:  # there, "-999" did not stand for the number
            missing = [each for each in missing if pd.isna(pd.to_numeric(each, errors="coerce"))]
        return replace(schema, roles=roles, missing=missing)

    @property
    def _is_sheet(self) -> bool:
        return bool(self._stored_source and self._stored_source.is_sheet)

    @property
    def holds_out(self) -> bool:
        """Whether delivered models leave out the test rows. In format 1 they never did."""
        return bool(self.settings.split_column) and not self._is_format_1

    def delivered_rows(self, refit: bool = False) -> Ints | slice:
        if refit or not self.holds_out:
            return slice(None)
        (split,) = self.outer_splits.values()
        return np.asarray(split.train.index)

    @cached_property
    def catalog(self) -> Catalog:
        """Installed declarations, with those that this user has run or now gives."""
        given = own_declarations(self._search_spaces) if self._search_spaces else []
        inline = [Inline.of(name, each) for name, each in self._brought.families.items()]
        keys = self.metadata["declarations"]
        catalog = Catalog.load([*trust.recall(keys), *given, *inline])
        catalog.remembered = trust.recall_paths(keys)
        return catalog

    def own_metric(self) -> Any:
        """The scorer or `Metric` that the run was made with."""
        name, code = self.metadata["metric"]["name"], self.metadata["metric"]["code"]
        if self._brought.metric is not None:
            return self._brought.metric
        if code == name:
            return NamedScorer(name).load()
        if declared := self.catalog.declarations.get(("metrics", name)):
            return declared.load()
        raise RunError(
            f"This needs the metric {name!r}, and a run stores no code. Give it again: "
            "harness.load(run, metric=...) for one from Python, or --search-spaces for a file."
        )

    def edited_modules(self, recipe: Recipe) -> list[str]:
        """The user's modules and objects behind a recipe that are not what they were in the run."""
        packages = sorted(self.catalog.packages_for(recipe))
        own = [name for name in packages if is_versioned(name) and is_own(name)]
        then, now = self.metadata["versions"], versions(own)
        edited = [name for name in own if name in then and then[name] != now[name]]
        held = self.metadata.get("objects", {})
        named = (self.catalog.registry[path] for path in paths_in(recipe.to_json()) if path in held)
        changed = [path for path, key in loose_objects(named).items() if key != held[path]]
        edited += sorted({path.partition(".")[0] for path in changed}.difference(edited))
        families = {part.family for part in recipe.parts} if given_in(recipe.to_json()) else ()
        given = [self.catalog.declarations.get(("models", name)) for name in families]
        return edited + [d.name for d in given if d and d.key not in self.metadata["declarations"]]

    def changed_libraries(self, recipe: Recipe) -> list[str]:
        """How the libraries that fit a recipe differ from those of the run."""
        packages = self.catalog.packages_for(recipe)
        now = versions(name for name in packages if not is_own(name))
        fitting = now.keys() - FOUNDATIONS
        return differences(
            {k: v for k, v in self.metadata["versions"].items() if k in fitting}, now
        )

    def pipeline(self, recipe: Recipe) -> BaseEstimator:
        return self.catalog.registry.build(pipeline_call(recipe, self.schema))

    def fit(self, recipe: Recipe, rows: Ints | slice | None = None) -> BaseEstimator:
        """The pipeline, fitted as the search fitted it, on these rows or the delivered ones."""
        self._require_device(recipe)
        pipeline, dataset = self.pipeline(recipe), self.dataset
        rows = self.delivered_rows() if rows is None else rows
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            table = dataset.table.iloc[rows].drop(columns=self.schema.target.column)
            # With the unused columns too, so that it knows an array's by their places.
            names = dict.fromkeys([*(role.name for role in self.schema.roles), *table])
            table = table.reindex(columns=list(names))
            return pipeline.fit(table, dataset.labels.iloc[rows])

    def _require_device(self, recipe: Recipe) -> None:
        """A library that lacks its device falls back to the CPU, and fits another model there."""
        device, named = self.settings.device, set(paths_in(recipe.to_json()))
        if device == "cpu":
            return
        for family in self.catalog.families.values():
            steps = [node for _, node in branches(family.model, "") if isinstance(node, Step)]
            is_used = any(path_of(step.constructor) in named for step in steps)
            if is_used and family.why_not_on and (reason := family.why_not_on(device)):
                raise RunError(
                    f"This recipe was scored with --device {device}, but {reason} Fit it on a "
                    "machine like that run's, or run again without --device."
                )

    def script(
        self, recipe: Recipe, description: str, is_shared: bool = False, refit: bool = False
    ) -> str:
        """A script that `is_shared` names its data by the file's name alone."""
        source = self.source
        if is_shared and source.format not in NAMED_SOURCES:
            source = replace(source, location=PureWindowsPath(source.location).name)
        split_column = self.settings.split_column if self.holds_out and not refit else None
        training = Training(self.schema, source, split_column, self._is_plain)
        libraries = self.metadata["versions"]
        return render_script(recipe, self.catalog.registry, training, libraries, description)

    @cached_property
    def _is_plain(self) -> bool:
        try:
            return is_plain(self.dataset, self.source)
        except HarnessError:  # without the data, a script gets the readers that suit any
            return False

    @property
    def source(self) -> Source:
        """How to read the training data."""
        if isinstance(self._data, str | Path):
            return self._new.read(self._data, {})[1]
        return self._stored_source or Source("parquet", str(self.folder / runs.FRAME_FILE))

    def refuse_overwriting(self, output: str | Path, *inputs: str) -> None:
        try:
            refuse_overwriting([output], [self.source.location, *self.folder.iterdir(), *inputs])
        except ValueError as error:
            raise RunError(str(error)) from error

    def new_table(
        self, data: Data, options: Mapping[str, object], letters: Callable[[], Letters] = dict
    ) -> pd.DataFrame:
        """Other data, read by the same rules, with its columns typed as in training."""
        if isinstance(data, str | Path):
            refuse_remote(str(data))
        return replace(self._new, letters=letters).table(data, options)

    def new_dataset(
        self, data: object, options: Mapping[str, object], letters: Callable[[], Letters]
    ) -> Dataset:
        """The same, with its labels."""
        new = replace(self._new, letters=letters)
        return other_dataset(new, labelled_table(data, self.schema.target), options)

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
                f"--data, or run the study again.{self._pandas_advice}"
            )
        group = self.settings.group
        return replace(dataset, groups=level_codes(dataset.table, group)[0]) if group else dataset

    @property
    def _pandas_advice(self) -> str:
        then = self.metadata["versions"].get("pandas", "")
        if self._is_format_1 and then.startswith("3.0.") and then != pd.__version__:
            return f" If it is the original, install pandas {then}, which rounded it differently."
        return ""

    def _training_table(self) -> pd.DataFrame:
        if self._data is not None:
            table = self.new_table(self._data, {}).reset_index(drop=True)
            return table if isinstance(self._data, pd.DataFrame) else without_filler(table)
        source = self.source
        if source.format not in NAMED_SOURCES and not Path(source.location).exists():
            raise RunError(
                f"The training data is no longer at {source.location}. Say where it is with --data."
            )
        if self._is_format_1 and source.format == "csv" and pd.__version__.startswith("3.0."):
            source = replace(source, options=source.options | {"float_precision": "high"})
        with reading(Path(source.location)):
            table, settings = source.read(), self.settings
        if not self._stored_source:
            return table
        if self._is_format_1 and not self._is_sheet:
            table = table.replace(settings.missing, None) if settings.missing else table
            settings = settings.model_copy(update={"missing": []})
        return tidied(table, source, settings)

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
        """The inner folds of the search that chose the final recipe."""
        inner = self._plan[self._plan["inner"].notna()].itertuples()
        return [Split(Rows(row.train), Rows(row.score)) for row in inner]
