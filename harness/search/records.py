"""Turn a finished search into the tables of a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.base.arrays import Floats, Ints
from harness.config.options import REFERENCE_ROWS
from harness.data.splits.rows import Fold
from harness.errors import SettingsError
from harness.evaluate.request import Outcome
from harness.recipe.recipe import Recipe
from harness.search.experiment import Experiment
from harness.search.products import Failure, FinishedSearch, Pick, Tuned, first_failure
from harness.search.trial_records import Record, trial_records
from harness.stats.estimates import corrected_se
from harness.stats.jackknife import Jackknife
from harness.store.runs import Content
from harness.tasks.metrics import METRICS, reported
from harness.tasks.objective import rounding
from harness.tasks.truth import Truth

RESAMPLES = 300
AVERAGED = ["untuned_score", "group_score", "fit_seconds", "predict_seconds"]


@dataclass(frozen=True)
class ScoredPick:
    """One outer fold of a row that has a score."""

    family: str
    fold: Fold
    rows: Ints
    recipe: Recipe
    outcome: Outcome
    untuned: Pick | Failure | None


class Tables:
    def __init__(
        self,
        name: str,
        experiment: Experiment,
        search: FinishedSearch,
        tested: Mapping[str, float | Failure],
    ) -> None:
        self.tested = tested
        self.name, self.search, self.plan = name, search, experiment.plan
        self.dataset, self.objective = experiment.dataset, experiment.objective
        self.target, self.truth = self.objective.target, experiment.context.truth
        self.reported = reported(self.target.task)
        self.group_column = experiment.settings.group
        self.scored = {
            family: list(self._scored_folds(family, by_fold))
            for family, by_fold in search.by_row.items()
            if not first_failure(by_fold)
        }

    def _scored_folds(self, family: str, by_fold: list[Tuned]) -> Iterator[ScoredPick]:
        for fold, tuned in zip(self.plan.folds, by_fold, strict=True):
            if fold.score and isinstance(pick := tuned.pick, Pick) and pick.scored:
                rows = fold.score.index
                yield ScoredPick(family, fold, rows, pick.recipe, pick.scored, tuned.untuned)

    @property
    def test_share(self) -> float:
        """Scored rows for each training row, as the Nadeau-Bengio correction needs."""
        return float(np.mean([len(f.score or ()) / len(f.train) for f in self.plan.outer]))

    def build(self) -> dict[str, Content]:
        folds = {name: [self._fold(each) for each in own] for name, own in self.scored.items()}
        return {
            "leaderboard": self._leaderboard(folds),
            "folds": [record for records in folds.values() for record in records],
            "trials": trial_records(self.search, self.plan, self.objective.sign),
            "splits": self._splits(),
            "predictions": self._predictions(),
            "plan": self._plan(),
        }

    def _score(self, truth: Truth, outputs: Floats, recipe: Recipe, metric: str = "") -> float:
        return float(self.objective.score(truth, outputs, recipe.threshold, METRICS.get(metric)))

    def _fold(self, scored: ScoredPick) -> Record:
        truth, outputs, recipe = self.truth[scored.rows], scored.outcome.outputs, scored.recipe
        record: Record = {
            "family": scored.family,
            "repeat": scored.fold.repeat,
            "fold": scored.fold.fold,
            "score": self._score(truth, outputs, recipe),
            **{name: self._score(truth, outputs, recipe, name) for name in self.reported},
            **self.target.recipe_columns(recipe.threshold),
            **self._jackknives[scored.fold].luck(outputs, recipe.threshold),
            "fit_seconds": scored.outcome.fit_seconds,
            "predict_seconds": scored.outcome.predict_seconds,
            "recipe": recipe.dumps(),
        }
        if not np.isfinite(record["score"]):
            raise SettingsError(
                f"The metric is {record['score']} for {scored.family} in fold {scored.fold.fold}. "
                "Have it return a number whatever is predicted."
            )
        if isinstance(untuned := scored.untuned, Pick) and untuned.scored:
            record["untuned_score"] = self._score(truth, untuned.scored.outputs, untuned.recipe)
        return record | self._by_group(scored)

    @cached_property
    def _jackknives(self) -> dict[Fold, Jackknife]:
        """One a fold, so that every family leaves out the same blocks."""
        units, times, found = self.plan.units, self.dataset.times, {}
        for fold in self.plan.outer:
            assert fold.score
            rows = fold.score.index
            found[fold] = Jackknife(
                self.objective,
                self.truth[rows],
                folds=sum(other.repeat == fold.repeat for other in self.plan.outer),
                units=None if units is None else units[rows],
                times=None if times is None else times[rows],
                seed=fold.fold or 0,
                are_stretches=self.dataset.is_in_stretches,
            )
        return found

    @cached_property
    def _group_labels(self) -> pd.Series | None:
        """Each group's `y`, if none has two."""
        labels = pd.Series(self.truth.y).groupby(self.dataset.groups)
        return None if (labels.min() != labels.max()).any() else labels.min()

    def _by_group(self, scored: ScoredPick) -> Record:
        """Where each group has one label: the score of each group's mean outputs."""
        groups, rows = self.dataset.groups, scored.rows
        if groups is None or self.group_column is None:
            return {}
        names = self.dataset.table[self.group_column].iloc[rows].astype(str).unique().tolist()
        if self._group_labels is None or self.objective.metric.columns:
            return {"groups": names}
        means = pd.DataFrame(scored.outcome.outputs).groupby(groups[rows]).mean()
        weights = self.truth[rows].weights
        if weights is not None:
            weights = pd.Series(weights).groupby(groups[rows]).mean().to_numpy()
        truth = Truth(self._group_labels[means.index].to_numpy(), weights)
        return {"groups": names, "group_score": self._score(truth, means.to_numpy(), scored.recipe)}

    def _leaderboard(self, folds: dict[str, list[Record]]) -> list[Record]:
        rows = {name: self._row(name, folds.get(name)) for name in self.search.by_row}
        references = [rows.pop(name) for name in REFERENCE_ROWS if name in rows]
        sign = self.objective.sign
        merit = {name: sign * row["score"] for name, row in rows.items() if name in folds}
        for name, own in merit.items():
            rows[name]["rank"] = 1 + sum(other > own + rounding(own) for other in merit.values())
        return sorted(rows.values(), key=lambda row: row.get("rank", np.inf)) + references

    def _row(self, family: str, folds: list[Record] | None) -> Record:
        by_fold = self.search.by_row[family]
        row: Record = {
            "dataset": self.name,
            "metric": self.objective.metric.name,
            "family": family,
            "trials": max(len(tuned.trials) for tuned in by_fold),
            "settings": max(tuned.settings for tuned in by_fold),
            "cpu_seconds": self.search.cpu_seconds.get(family, 0.0),
        }
        if failure := first_failure(by_fold):
            return row | vars(failure)
        if (tested := self.tested.get(family)) is not None:
            row |= (
                {"test_reason": tested.reason}
                if isinstance(tested, Failure)
                else {"test_score": tested}
            )
        return row | self._scores(family, pd.DataFrame(folds)) | self._final(by_fold[-1])

    def _scores(self, family: str, folds: pd.DataFrame) -> Record:
        scores = folds["score"].to_numpy()
        means = folds.reindex(columns=[*self.reported, *AVERAGED]).astype(float).mean(skipna=False)
        record: Record = {"status": "ok", "score": scores.mean(), **means.dropna()}
        for untuned in (each.untuned for each in self.scored[family]):
            if isinstance(untuned, Failure):
                record.setdefault("untuned_reason", untuned.reason)
        if scores.size > 1:
            spread = scores.std(ddof=1)
            return record | {"score_std": spread, "score_se": corrected_se(scores, self.test_share)}
        resampled = self._resampled(self.scored[family][0])
        return record | {"score_se": np.std(resampled, ddof=1), "resampled": resampled}

    def _final(self, final: Tuned) -> Record:
        assert isinstance(final.pick, Pick)
        recipe = final.pick.recipe
        record = {"recipe": recipe.dumps(), **self.target.recipe_columns(recipe.threshold)}
        if final.best:
            record["search_score"] = self.objective.sign * final.best.value
            record["best_trial"] = final.trials.index(final.best)
        return record

    def _resampled(self, scored: ScoredPick) -> list[float]:
        """Scores on bootstrap samples of the scored rows or groups, the same for every family."""
        rows, units = scored.rows, self.plan.units
        units = np.arange(rows.size) if units is None else pd.factorize(units[rows])[0]
        truth, count, random = self.truth[rows], int(units.max()) + 1, np.random.default_rng(0)
        scores: list[float] = []
        while len(scores) < RESAMPLES:
            times_drawn = np.bincount(random.integers(0, count, count), minlength=count)
            drawn = np.repeat(np.arange(rows.size), times_drawn[units])
            if self.target.can_score(truth.y[drawn]):
                scores.append(
                    self._score(truth[drawn], scored.outcome.outputs[drawn], scored.recipe)
                )
        return scores

    def _row_columns(self, fold: Fold, rows: Ints) -> Record:
        return {
            "row": self.dataset.table.index.to_numpy()[rows],
            "repeat": np.full(rows.size, fold.repeat),
            "fold": np.full(rows.size, fold.fold),
        }

    def _splits(self) -> pa.Table:
        units, parts = self.plan.units, []
        for fold in self.plan.outer:
            assert fold.score
            rows = fold.score.index
            unit = pa.nulls(rows.size, pa.int64()) if units is None else units[rows]
            parts.append(pa.table(self._row_columns(fold, rows) | {"unit": unit}))
        return pa.concat_tables(parts).sort_by([("repeat", "ascending"), ("row", "ascending")])

    def _predictions(self) -> Iterator[pa.Table]:
        """Batches, so that a large run's predictions are never all in memory twice."""
        for scored in (each for own in self.scored.values() for each in own):
            rows, outputs, threshold = scored.rows, scored.outcome.outputs, scored.recipe.threshold
            truth = self.truth[rows]
            yield pa.table(
                {"family": pa.repeat(scored.family, rows.size)}
                | self._row_columns(scored.fold, rows)
                | self.target.stored(truth.y, outputs, threshold)
                | ({} if truth.weights is None else {"weight": truth.weights})
            )

    def _plan(self) -> list[Record]:
        def record(fold: Fold, **more: object) -> Record:
            return {"repeat": fold.repeat, "fold": fold.fold, **more}

        last = self.plan.folds[-1]
        outer = [
            record(f, train=f.train.bits, score=f.score.bits) for f in self.plan.outer if f.score
        ]
        return outer + [
            record(last, inner=number, train=split.train.bits, score=split.score.bits)
            for number, split in enumerate(last.inner)
        ]
