"""Turn a search's findings into the tables of a run."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.config.options import REFERENCE_ROWS
from harness.data.splits.rows import Fold
from harness.search.experiment import Experiment, Findings
from harness.search.sampler import distributions_json
from harness.search.tuning import Result, Trial
from harness.stats.ties import corrected_se
from harness.tasks.classification.stored import prediction_columns
from harness.tasks.metrics import METRICS, REPORTED

RESAMPLES = 300
Record = dict[str, Any]


class Tables:
    def __init__(self, name: str, experiment: Experiment, findings: Findings) -> None:
        self.name, self.findings, self.plan = name, findings, experiment.plan
        self.dataset, self.objective = experiment.dataset, experiment.objective
        self.target, self.y = self.objective.target, self.dataset.y
        self.positions = self.dataset.table.index.to_numpy()
        self.group_column = experiment.settings.group
        self.scored = [
            (family, fold, fold.score.index, result, result.scored)
            for family, results in findings.results.items()
            for fold, result in zip(self.plan.folds, results, strict=True)
            if fold.score and result.scored
        ]

    @property
    def test_share(self) -> float:
        """Scored rows for each training row, as the Nadeau-Bengio correction needs."""
        return float(np.mean([len(f.score or ()) / len(f.train) for f in self.plan.outer]))

    def build(self) -> dict[str, Any]:
        folds = [self._fold(*each) for each in self.scored]
        return {
            "leaderboard": self._leaderboard(pd.DataFrame(folds)),
            "folds": folds,
            "trials": self._trials(),
            "splits": self._splits(),
            "predictions": self._predictions(),
            "plan": self._plan(),
        }

    def _score(self, y: Any, proba: Any, threshold: float | None, name: str = "") -> float:
        return float(self.objective.score(y, proba, threshold, METRICS.get(name)))

    def _fold(self, family: str, fold: Fold, rows: Any, result: Result, scored: Any) -> Record:
        y, threshold = self.y[rows], result.recipe.threshold
        scores = {name: self._score(y, scored.outputs, threshold, name) for name in REPORTED}
        untuned = result.untuned and self._score(
            y, result.untuned.outputs, self.objective.threshold
        )
        return {
            "family": family,
            "repeat": fold.repeat,
            "fold": fold.fold,
            "score": self._score(y, scored.outputs, threshold),
            **scores,
            "threshold": self._threshold(result),
            "untuned_score": untuned,
            "fit_seconds": scored.fit_seconds,
            "predict_seconds": scored.predict_seconds,
            "recipe": result.recipe.dumps(),
            **self._by_group(rows, scored.outputs, threshold),
        }

    def _threshold(self, result: Result) -> float | None:
        if self.target.positive is None:
            return None
        return 0.5 if result.recipe.threshold is None else result.recipe.threshold

    def _by_group(self, rows: Any, proba: Any, threshold: float | None) -> Record:
        """Where each group has one label: the score of each group's mean probabilities."""
        groups = self.dataset.groups
        if groups is None:
            return {}
        names = self.dataset.table[self.group_column].iloc[rows].astype(str).unique().tolist()
        labels = pd.Series(self.y).groupby(groups)
        if (labels.min() != labels.max()).any():
            return {"groups": names}
        means = pd.DataFrame(proba).groupby(groups[rows]).mean()
        y = labels.min()[means.index].to_numpy()
        return {"groups": names, "group_score": self._score(y, means.to_numpy(), threshold)}

    def _leaderboard(self, folds: pd.DataFrame) -> list[Record]:
        common = {"dataset": self.name, "metric": self.objective.metric.name}
        scored: list[Record] = [
            common | self._summary(family, folds[folds["family"] == family])
            for family in self.findings.results
        ]
        ranked = [row for row in scored if row["family"] not in REFERENCE_ROWS]
        merit = {row["family"]: round(self.objective.sign * row["score"], 12) for row in ranked}
        for row in ranked:
            row["rank"] = 1 + sum(other > merit[row["family"]] for other in merit.values())
        unscored = [
            common
            | {"family": family, "status": failure.status, "reason": str(failure), "trials": 0}
            | {"cpu_seconds": self.findings.cpu_seconds.get(family, 0.0)}
            for family, failure in self.findings.failures.items()
        ]
        references = [row for name in REFERENCE_ROWS for row in scored if row["family"] == name]
        return sorted(ranked, key=lambda row: row["rank"]) + unscored + references

    def _summary(self, family: str, folds: pd.DataFrame) -> Record:
        final, scores = self.findings.results[family][-1], folds["score"].to_numpy()
        averaged = [*REPORTED, "untuned_score", "group_score", "fit_seconds", "predict_seconds"]
        means = folds.reindex(columns=averaged).astype(float).mean(skipna=False)
        resampled = self._resampled(family) if scores.size == 1 else None
        best = None if family in REFERENCE_ROWS else final.best
        return {
            "family": family,
            "status": "ok",
            "score": scores.mean(),
            "score_std": None if resampled else scores.std(ddof=1),
            "score_se": np.std(resampled, ddof=1)
            if resampled
            else corrected_se(scores, self.test_share),
            "trials": max(len(result.trials) for result in self.findings.results[family]),
            "cpu_seconds": self.findings.cpu_seconds.get(family, 0.0),
            "recipe": final.recipe.dumps(),
            "threshold": self._threshold(final),
            "search_score": best and self.objective.sign * best.value,
            "best_trial": best and [trial is best for trial in final.trials].index(True),
            **means.dropna(),
            "resampled": resampled,
        }

    def _resampled(self, family: str) -> list[float]:
        """Scores on bootstrap samples of the scored rows or groups, the same for every family."""
        _, _, rows, result, scored = next(each for each in self.scored if each[0] == family)
        units = self.plan.units
        units = np.arange(rows.size) if units is None else pd.factorize(units[rows])[0]
        y, random = self.y[rows], np.random.default_rng(0)
        scores: list[float] = []
        while len(scores) < RESAMPLES:
            counts = np.bincount(
                random.integers(0, units.max() + 1, units.max() + 1), None, units.size
            )
            drawn = np.repeat(np.arange(rows.size), counts[units])
            if self.target.can_score(y[drawn]):
                scores.append(self._score(y[drawn], scored.outputs[drawn], result.recipe.threshold))
        return scores

    def _trials(self) -> list[Record]:
        return [
            {"family": family, "repeat": fold.repeat, "fold": fold.fold, "number": number}
            | self._trial(trial, result)
            for family, results in self.findings.results.items()
            for fold, result in zip(self.plan.folds, results, strict=True)
            for number, trial in enumerate(result.trials)
        ]

    def _trial(self, trial: Trial, result: Result) -> Record:
        candidate, sign = trial.candidate, self.objective.sign
        record: Record = {
            "state": trial.state,
            "reason": trial.reason,
            "inner_folds": len(trial.evidence),
            "cpu_seconds": trial.cpu_seconds,
            "chosen": trial is result.best,
            "distributions": json.dumps(distributions_json(candidate)),
        }
        if trial.state == "failed":
            return record | {"params": json.dumps(candidate.recipe.params)}
        threshold = self.objective.rough_threshold(trial.evidence, trial.position)
        recipe = replace(candidate.at(trial.position), threshold=threshold)
        search = {
            "recipe": trial.searched.to_json(),
            "shortcut": trial.shortcut and vars(trial.shortcut),
            "position": trial.position,
        }
        curve = zip(candidate.grid, (sign * trial.curve).tolist(), strict=False)
        return record | {
            "value" if trial.state == "complete" else "partial_value": sign * trial.value,
            "estimate": trial.estimate and sign * trial.estimate,
            "params": json.dumps(recipe.params),
            "recipe": (result.recipe if trial is result.best else recipe).dumps(),
            "sweep": json.dumps([{"params": point, "value": value} for point, value in curve]),
            "search": json.dumps(search),
        }

    def _row_columns(self, fold: Fold, rows: Any) -> Record:
        return {
            "row": self.positions[rows],
            "repeat": np.full(rows.size, fold.repeat),
            "fold": np.full(rows.size, fold.fold),
        }

    def _splits(self) -> Any:
        units, parts = self.plan.units, []
        for fold in self.plan.outer:
            assert fold.score
            rows = fold.score.index
            unit = pa.nulls(rows.size, pa.int64()) if units is None else units[rows]
            parts.append(pa.table(self._row_columns(fold, rows) | {"unit": unit}))
        return pa.concat_tables(parts).sort_by([("repeat", "ascending"), ("row", "ascending")])

    def _predictions(self) -> Any:
        """Batches, so that a large run's predictions are never all in memory twice."""
        for family, fold, rows, result, scored in self.scored:
            yield pa.table(
                {
                    "family": pa.repeat(family, rows.size),
                    **self._row_columns(fold, rows),
                    **prediction_columns(
                        self.target, self.y[rows], scored.outputs, result.recipe.threshold
                    ),
                }
            )

    def _plan(self) -> list[Record]:
        records: list[Record] = []
        for fold in self.plan.folds:
            study = {"repeat": fold.repeat, "fold": fold.fold}
            if fold.score:
                records.append(study | {"train": fold.train.bits, "score": fold.score.bits})
            if fold is self.plan.folds[-1]:
                records += [
                    study | {"inner": n, "train": split.train.bits, "score": split.score.bits}
                    for n, split in enumerate(fold.inner)
                ]
        return records
