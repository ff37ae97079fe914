"""Fit a recipe and score it, in the ordinary way or by a shortcut."""

import time
import uuid
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from harness import sweeps
from harness.base.digest import digest
from harness.data.splits.rows import Rows
from harness.evaluate.features import Cache, Preprocessor
from harness.evaluate.request import Assignment, Context, Fit, Outcome, Shortcut
from harness.evaluate.sample import sample_rows
from harness.recipe.recipe import features_call, model_call

CHUNK_MEGABYTES = 64  # of pairwise distances at a time
LONGEST_REASON = 300


class Evaluator:
    """Runs the tasks of one dataset, keeping what they can share."""

    def __init__(self, context: Context) -> None:
        self.context, self.registry, self.cache = context, context.catalog.registry, Cache()
        self.target = context.objective.target
        self.threads = ThreadpoolController()

    @cached_property
    def preprocessor(self) -> Preprocessor:
        context = self.context
        prepared = context.schema.prepare(context.table)
        return Preprocessor(prepared, context.y, context.schema, self.registry, self.cache)

    def run(self, task: Assignment) -> list[Outcome]:
        """One outcome a part. Whatever an estimator raises is that task's outcome."""
        start = time.thread_time()
        try:
            with (
                self.threads.limit(limits=1),
                warnings.catch_warnings(),
                sklearn.config_context(working_memory=CHUNK_MEGABYTES),
            ):
                warnings.resetwarnings()  # a forest sets up every filter again for each tree
                warnings.simplefilter("ignore")
                shortcut = task.fit.shortcut
                outcomes = self._swept(task, shortcut) if shortcut else self._ordinary(task)
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {' '.join(str(error).split())}"[:LONGEST_REASON]
            outcomes = [Outcome(error=reason)] * len(task.parts)
        token, seconds = uuid.uuid4().hex, time.thread_time() - start
        return [replace(outcome, token=token, cpu_seconds=seconds) for outcome in outcomes]

    def _ordinary(self, task: Assignment) -> list[Outcome]:
        """The exported pipeline's own fit; families with equal preprocessing share its output."""
        fit, context = task.fit, self.context
        steps, y = features_call(fit.recipe, context.schema), context.y[fit.train.index]

        def preprocess() -> tuple[Any, list[Any], float, float]:
            features, train = self.registry.build(steps), self._prepared(fit.train)
            parts, start = [self._prepared(rows) for rows in task.parts], time.thread_time()
            X = features.fit_transform(train, y)
            middle = time.thread_time()
            scored = [features.transform(part) for part in parts]
            return X, scored, middle - start, time.thread_time() - middle

        key = digest(steps, fit.train.key, [rows.key for rows in task.parts])
        X, scored, fit_seconds, predict_seconds = self.cache.get(key, preprocess)
        start = time.thread_time()
        model = self.registry.build(model_call(fit.recipe, context.schema)).fit(X.copy(), y)
        middle = time.thread_time()
        answers = [model.predict_proba(each.copy()) for each in scored]
        fit_seconds += middle - start
        predict_seconds += time.thread_time() - middle
        return [
            replace(
                self._outcome(context.y[rows.index], [self.target.widened(proba, y)]),
                fit_seconds=fit_seconds,
                predict_seconds=predict_seconds,
            )
            for rows, proba in zip(task.parts, answers, strict=True)
        ]

    def _prepared(self, rows: Rows) -> Any:
        """A pipeline's first step, which learns nothing and so is the same for every recipe."""
        table, schema = self.context.table, self.context.schema
        return self.cache.get(rows.key, lambda: schema.prepare(table.iloc[rows.index]))

    def _outcome(self, y: Any, candidates: list[Any]) -> Outcome:
        proba = np.array(candidates)
        if not np.isfinite(proba).all():
            return Outcome(error="it predicted NaN or infinite probabilities")
        return Outcome(self.context.objective.evidence(y, proba), proba)

    def _swept(self, task: Assignment, shortcut: Shortcut) -> list[Outcome]:
        context = self.context
        train, *parts = (
            sample_rows(rows, shortcut.sample, context.y, context.groups, context.seed)
            for rows in (task.fit.train, *task.parts)
        )
        curves = [_Curve(context, context.y[rows.index], shortcut.patience) for rows in parts]
        for answers in self._answers(replace(task.fit, train=train), shortcut, parts):
            for curve, proba in zip(curves, answers, strict=True):
                curve.add(proba)
            if all(curve.has_stopped for curve in curves):
                break
        outcomes = [self._outcome(curve.y, curve.carried(len(shortcut.grid))) for curve in curves]
        return [
            o if o.error else replace(o, outputs=o.outputs.astype(np.float32)) for o in outcomes
        ]

    def _answers(self, fit: Fit, shortcut: Shortcut, parts: list[Rows]) -> Iterator[list[Any]]:
        features = self.preprocessor.features(fit.recipe, fit.train)
        y = self.context.y[fit.train.index]
        X, codes, options = features.train(), np.unique(y, return_inverse=True)[1], {}
        rebalancer = self.registry.build(fit.recipe.rebalance)
        if rebalancer:
            X, codes, options = rebalancer.balance(X, codes)

        def memo(key: Any, make: Any) -> Any:
            name = digest(features.key, fit.recipe.rebalance, fit.recipe.estimator["call"], key)
            return self.cache.get(name, make, hidden_bytes=2 * X.size)

        data = sweeps.SweepData(X, codes, [features.of(rows) for rows in parts], options, memo)
        grid = [{k: self.registry.build(v) for k, v in each.items()} for each in shortcut.grid]
        sweep = self.registry[shortcut.via] if shortcut.via else sweeps.refit
        for answers in sweep(self.registry.build(fit.recipe.model), grid, data):
            corrected = map(rebalancer.correct, answers) if rebalancer else answers
            yield [self.target.widened(proba, y) for proba in corrected]


class _Curve:
    """One scored part's answers along a sweep, cut at that part's own stop.

    Another part may keep the fit going, but nothing after the stop is looked at.
    """

    def __init__(self, context: Context, y: Any, patience: int) -> None:
        self.objective, self.y, self.patience = context.objective, y, patience
        self.points: list[Any] = []
        self.best, self.stale = np.full(2, -np.inf), 0

    @property
    def has_stopped(self) -> bool:
        return 0 < self.patience <= self.stale

    def add(self, proba: Any) -> None:
        if self.has_stopped:
            return
        self.points.append(proba)
        if self.patience:  # smooth measures, since label metrics stall by chance
            merit = self.objective.progress(self.y, proba)
            self.stale = 0 if self.objective.has_progressed(merit, self.best) else self.stale + 1
            self.best = np.maximum(self.best, merit)

    def carried(self, length: int) -> list[Any]:
        if not self.points:
            raise ValueError("no swept value is possible with so few rows")
        return self.points + self.points[-1:] * (length - len(self.points)) * self.has_stopped
