"""One recipe of a stored run, and all that can be done with it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from harness.base.arrays import Floats, Ints
from harness.base.calls import Node
from harness.data.doubts import Letters, doubts
from harness.errors import DataError, RunError, quoted
from harness.recipe.pickling import portable_pickle
from harness.recipe.recipe import Recipe
from harness.results.held_out import Scored, out_of_fold
from harness.results.reproduce import Reproduction, reproduce
from harness.store import models
from harness.store.stored import StoredRun

PICKLES = (".pkl", ".pickle", ".joblib")


@dataclass(frozen=True, repr=False)
class Model:
    """A family's final recipe; `trial` and `fold` lead to its others."""

    run: StoredRun
    family: str
    recipe_json: str
    trial_number: int | None = None
    outer_fold: tuple[int, int] | None = None
    is_refit: bool = False

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.loads(self.recipe_json)

    @property
    def params(self) -> dict[str, Node]:
        """What the search chose: the model's parameters, and each stage's option."""
        return self.recipe.params

    @property
    def score(self) -> Score:
        """The family's nested score. Call it, as `score(data)` or `score(X, y)`, for other rows."""
        return Score(self)

    def scores(self, data: Any, y: Any = None, **read_options: object) -> pd.Series:
        """Every metric on a labelled file or table, the run's own first."""
        scored = self.scored_on(data if y is None else (data, y), read_options)
        for note in scored.notes:
            warnings.warn(note, stacklevel=2)
        return scored.scores

    def scored_on(self, data: Any, read_options: Mapping[str, object]) -> Scored:
        dataset = self.run.origin.new_dataset(data, read_options, self._letters)
        return Scored(self.run, dataset, self._outputs(dataset.table), self.recipe.threshold)

    @property
    def oof(self) -> pd.DataFrame:
        """Out-of-fold predictions of the first repeat, as `predict` gives them, on your index."""
        return out_of_fold(self.run, self.family)

    def trials(self, fold: int | None = None, repeat: int = 0) -> pd.DataFrame:
        """The trials of the search that chose the final recipe, or of one outer fold's."""
        return self.run.trials_of(self.family, fold, repeat)

    def trial(self, number: int) -> Model:
        """Another trial of the final search."""
        trials = self.trials().set_index("number")
        if number not in trials.index:
            has = f"trials 0 to {len(trials) - 1}" if len(trials) else "no trials of its own"
            raise RunError(f"{self.family} has {has}, so there is no trial {number}.")
        if trials.loc[number, "state"] == "failed":
            raise RunError(
                f"Trial {number} of {self.family} failed: {trials.loc[number, 'reason']}"
            )
        return Model(
            self.run, self.family, trials.loc[number, "recipe"], number, None, self.is_refit
        )

    def fold(self, fold: int, repeat: int = 0) -> Model:
        """The recipe that was chosen inside one outer fold and scored on it."""
        recipe = self.run.fold_recipe(self.family, fold, repeat)
        return Model(self.run, self.family, recipe, None, (repeat, fold), self.is_refit)

    def refit(self) -> Model:
        """The same recipe, trained on the test rows of a hold-out split too."""
        return replace(self, is_refit=True)

    def pipeline(self) -> BaseEstimator:
        """An unfitted scikit-learn estimator, which takes the table as it was given."""
        self._require_scored_code()
        return self.run.origin.pipeline(self.recipe)

    def fit(self, rows: Ints | slice | None = None) -> BaseEstimator:
        """The pipeline, fitted as the run fitted it, on these rows or on those of `fitted`."""
        self._require_scored_code()
        origin = self.run.origin
        rows = origin.delivered_rows(self.is_refit) if rows is None else rows
        return origin.fit(self.recipe, rows)

    @cached_property
    def fitted(self) -> BaseEstimator:
        """The pipeline fitted on all but a hold-out split's test rows, once: the run keeps it."""
        origin = self.run.origin
        self.pipeline()  # refuses a recipe that names what no declaration uses
        model = models.kept_or_fitted(origin, self.recipe, self.is_refit, self.fit)
        models.kept_levels(origin, self.is_refit)  # while the data is there
        self._letters()
        self._mention_changed_libraries()
        return model

    def predict(self, data: Any, **read_options: object) -> pd.DataFrame:
        """One row for each of a file's or frame's: identifiers, `predicted` and probabilities."""
        origin = self.run.origin
        table, target = origin.new_table(data, read_options, self._letters), origin.schema.target
        if table.empty:
            raise RunError("The data to predict has no rows.")
        answers = target.answers(self._outputs(table), self.recipe.threshold).set_axis(table.index)
        carried = [name for name in origin.schema.names("identifier") if name in table]
        return pd.concat([table[carried], answers], axis=1)

    def _letters(self) -> Letters:
        return models.kept_letters(self.run.origin, self.is_refit)

    def _outputs(self, table: pd.DataFrame) -> Floats:
        origin, fitted = self.run.origin, self.fitted
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            try:
                outputs = origin.schema.target.delivered_outputs(fitted, table)
            except ValueError as error:
                raise DataError(f"{self.family} cannot predict these rows: {error}") from error
        for doubt in doubts(table, origin.schema, models.kept_levels(origin, self.is_refit)):
            warnings.warn(doubt, stacklevel=3)
        return outputs

    @property
    def estimator(self) -> BaseEstimator:
        """The library's own model inside `fitted`, as SHAP's explainers want it."""
        if self.recipe.members:
            raise RunError("A blend has several. Use a member's, such as board[family].estimator.")
        return _unwrapped(
            self.fitted[-1], self.run.origin.catalog.registry.build(self.recipe.model)
        )

    def features(self, data: Any, **read_options: object) -> pd.DataFrame:
        """A file's or table's rows as `estimator` gets them, under their names."""
        table = self.run.origin.new_table(data, read_options, self._letters)
        before = self.fitted[:-1]
        if self.recipe.members or self.recipe.entry:
            raise RunError(f"{self.family} does its own preprocessing, inside `fitted[-1]`.")
        made, names = before.transform(table), before.get_feature_names_out()
        if hasattr(made, "tocsc"):
            return pd.DataFrame.sparse.from_spmatrix(made, table.index, names).fillna(0)
        return pd.DataFrame(made).set_axis(names, axis=1).set_axis(table.index)

    def save(self, path: str | Path) -> Path:
        """Write `fitted` as a pickle that loads where harness is not installed."""
        self.run.origin.refuse_overwriting(path)
        Path(path).write_bytes(portable_pickle(self.fitted))
        return Path(path)

    def script(self) -> str:
        """Plain scikit-learn code that trains this recipe."""
        self._require_scored_code()
        self._mention_changed_libraries()
        return self.run.origin.script(self.recipe, self._description(), refit=self.is_refit)

    def export(self, path: str | Path) -> Path:
        """Write the script or, to a name that ends in .pkl, what `save` writes."""
        if Path(path).suffix.lower() in PICKLES:
            return self.save(path)
        self.run.origin.refuse_overwriting(path)
        Path(path).write_text(self.script(), "utf-8")
        return Path(path)

    def reproduce(self) -> Reproduction:
        """Refit from the stored recipes, and compare with the stored results."""
        return reproduce(self.run, self.family, self.recipe_json, self.trial_number)

    def _mention_changed_libraries(self) -> None:
        """Not refused, or no stored run would outlive an upgrade."""
        if changed := self.run.origin.changed_libraries(self.recipe):
            warnings.warn(
                f"With {' and '.join(changed)}, the same recipe can give other predictions than "
                "it did. `reproduce` tells whether it does; if so, install the run's version.",
                stacklevel=3,
            )

    def _require_scored_code(self) -> None:
        if self._harmful_edits:
            raise RunError(
                f"{quoted(self._harmful_edits)} has been edited since this run, and no longer "
                "gives the model that was scored. Undo the edit, or run the study again."
            )

    @cached_property
    def _harmful_edits(self) -> list[str]:
        edited = self.run.origin.edited_modules(self.recipe)
        return edited if edited and not self.reproduce() else []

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


class Score(float):
    """A family's nested score, which when called gives the model's score on other rows."""

    model: Model

    def __new__(cls, model: Model) -> Score:
        score = super().__new__(cls, model.run.row(model.family)["score"])
        score.model = model
        return score

    def __call__(self, data: Any, y: Any = None, **read_options: object) -> float:
        return float(self.model.scores(data, y, **read_options).iloc[0])

    def __reduce__(self) -> tuple[object, ...]:
        return float, (float(self),)


def _unwrapped(fitted: BaseEstimator, like: BaseEstimator) -> BaseEstimator:
    while type(fitted) is not type(like):
        fitted = fitted.regressor_ if hasattr(fitted, "regressor_") else fitted.estimator_
    return fitted
