"""One recipe of a stored run, and all that can be done with it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from harness.errors import RunError
from harness.recipe.recipe import Recipe
from harness.results.reproduce import Reproduction, reproduce
from harness.store import models
from harness.store.stored import StoredRun


@dataclass(frozen=True, repr=False)
class Model:
    """A family's final recipe; `trial` and `fold` lead to its others."""

    run: StoredRun
    family: str
    recipe_json: str
    trial_number: int | None = None
    outer_fold: tuple[int, int] | None = None

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.loads(self.recipe_json)

    @property
    def params(self) -> dict[str, Any]:
        return self.recipe.params

    @property
    def score(self) -> float:
        """The family's nested score."""
        return float(self.run.row(self.family)["score"])

    def trials(self, fold: int | None = None, repeat: int = 0) -> pd.DataFrame:
        """The trials of the study that chose the final recipe, or of one outer fold's."""
        return self.run.trials_of(self.family, fold, repeat)

    def trial(self, number: int) -> "Model":
        trials = self.trials().set_index("number")
        if number not in trials.index:
            has = f"trials 0 to {len(trials) - 1}" if len(trials) else "no trials of its own"
            raise RunError(f"{self.family} has {has}, so there is no trial {number}.")
        if trials.loc[number, "state"] == "failed":
            raise RunError(
                f"Trial {number} of {self.family} failed: {trials.loc[number, 'reason']}"
            )
        return Model(self.run, self.family, trials.loc[number, "recipe"], trial_number=number)

    def fold(self, fold: int, repeat: int = 0) -> "Model":
        """The recipe that was chosen inside one outer fold and scored on it."""
        recipe = self.run.fold_recipe(self.family, fold, repeat)
        return Model(self.run, self.family, recipe, outer_fold=(repeat, fold))

    def pipeline(self) -> Any:
        """An unfitted scikit-learn estimator, which takes the table as it was given."""
        return self.run.origin.pipeline(self.recipe)

    def fit(self, rows: Any = slice(None)) -> Any:
        """The pipeline, fitted as the study fitted it, on all labelled rows or on some."""
        return self.run.origin.fit(self.recipe, rows)

    @cached_property
    def fitted(self) -> Any:
        """The pipeline fitted on all rows, once: it is kept in the run's folder."""
        run = self.run
        self.pipeline()  # refuses a recipe that names what no declaration uses
        path = models.model_path(run.folder, self.recipe)
        return models.kept_or_fitted(path, run.origin.catalog.registry, self.fit)

    def predict(self, data: Any, **read_options: Any) -> pd.DataFrame:
        """One row for each of a file's or frame's: identifiers, `predicted` and probabilities."""
        origin = self.run.origin
        table, target = origin.new_table(data, read_options), origin.schema.target
        if table.empty:
            raise RunError("The data to predict has no rows.")
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            proba = self.fitted.predict_proba(table).astype(float)
        answers = target.answers(proba, self.recipe.threshold).set_axis(table.index)
        carried = [name for name in origin.schema.names("identifier") if name in table]
        return pd.concat([table[carried], answers], axis=1)

    def script(self) -> str:
        """Plain scikit-learn code that trains this recipe."""
        return self.run.origin.script(self.recipe, self._description())

    def export(self, path: str | Path) -> Path:
        Path(path).write_text(self.script(), "utf-8")
        return Path(path)

    def reproduce(self) -> Reproduction:
        """Refit from the stored recipes, and compare with the stored results."""
        return reproduce(self.run, self.family, self.recipe_json, self.trial_number)

    def _description(self) -> str:
        run = self.run
        if self.trial_number is not None:
            return f"Trial {self.trial_number} of {self.family} on {run.name}."
        if self.outer_fold is not None:
            repeat, fold = self.outer_fold
            return f"{self.family} on {run.name}, as chosen in fold {fold} of repeat {repeat}."
        return run.description(self.family)

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value}" for name, value in self.params.items())
        return f"<Model {self.family}: {params}>"
