"""Fit a recipe and score it, in the ordinary way or by a shortcut."""

import logging
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from harness import sweeps
from harness.base.arrays import Floats
from harness.base.blame import FamilyFault, family_code
from harness.base.calls import Node
from harness.base.digest import digest
from harness.data.splits.rows import Rows
from harness.evaluate.cache import Cache, size_of
from harness.evaluate.curve import Curve
from harness.evaluate.features import Preprocessor
from harness.evaluate.request import Assignment, Context, Outcome, Shortcut
from harness.evaluate.signatures import remember_signatures
from harness.portable.weights import weight_options
from harness.recipe.recipe import Recipe, model_call
from harness.tasks.fitting import estimators_for
from harness.tasks.truth import Truth

log = logging.getLogger(__name__)

CHUNK_MEGABYTES = 64  # of pairwise distances at a time


class Evaluator:
    """Runs the assignments of one dataset, keeping what they can share.

    `before_fit` is called wherever a search's assignment begins another of its fits.
    """

    def __init__(self, context: Context, before_fit: Callable[[], None] = lambda: None) -> None:
        self.before_fit = before_fit
        self.context, self.registry, self.cache = context, context.catalog.registry, Cache()
        self.objective, self.target = context.objective, context.objective.target
        self.truth, self.estimators = context.truth, estimators_for(self.target)
        self.preprocessor = Preprocessor(context, self.cache)
        self.threads = ThreadpoolController()
        remember_signatures()

    def run(self, assignment: Assignment) -> list[Outcome]:
        """One outcome a part. A fault of the family's is an outcome; a bug of ours is raised."""
        start = time.thread_time()
        try:
            outcomes = self._quietly(assignment)
        except (FamilyFault, MemoryError) as error:
            fault = error if isinstance(error, FamilyFault) else FamilyFault.of(error)
            failure = Outcome(error=fault.reason, traceback=fault.traceback)
            outcomes = [failure] * len(assignment.parts)
        token, seconds = uuid.uuid4().hex, time.thread_time() - start
        return [replace(outcome, token=token, cpu_seconds=seconds) for outcome in outcomes]

    def _quietly(self, assignment: Assignment) -> list[Outcome]:
        with (
            self.threads.limit(limits=1),
            warnings.catch_warnings(),
            sklearn.config_context(working_memory=CHUNK_MEGABYTES),
        ):
            warnings.resetwarnings()  # an ensemble sets up every filter again for each member
            warnings.simplefilter("ignore")
            if shortcut := assignment.fit.shortcut:
                return self._by_shortcut(assignment, shortcut)
            return self._ordinary(assignment)

    def _ordinary(self, assignment: Assignment) -> list[Outcome]:
        """The exported pipeline's own fit."""
        fit, parts = assignment.fit, assignment.parts
        features = self.preprocessor.features(fit.recipe, fit.train, parts, is_search=False)
        truth, calls = self.truth[fit.train.index], model_call(fit.recipe, self.context.schema)
        options = weight_options(truth.weights, fit.recipe.weights, fit.recipe.weights_key)
        y = self.estimators.fitted_on(truth.y, fit.recipe)
        with family_code():
            start = time.thread_time()
            model = self.registry.build(calls).fit(features.train, y, **options)
            middle = time.thread_time()
            answers = [self.target.outputs(model, X, truth.y) for X in features.scored]
        fit_seconds = features.fit_seconds + middle - start
        predict_seconds = features.transform_seconds + time.thread_time() - middle
        return [
            replace(
                self._outcome(fit.recipe, self.truth[rows.index], [_checked(outputs, rows)]),
                fit_seconds=fit_seconds,
                predict_seconds=predict_seconds,
            )
            for rows, outputs in zip(parts, answers, strict=True)
        ]

    def _outcome(self, recipe: Recipe, truth: Truth, candidates: list[Floats]) -> Outcome:
        outputs = np.array(candidates)
        if not np.isfinite(outputs).all():
            return Outcome(error="it predicted NaN or infinite values")
        keeps_decisions = recipe.as_given and self.objective.leaves_decisions
        judged = self.objective.decided(outputs, None) if keeps_decisions else outputs
        try:
            evidence = self.objective.evidence(truth, judged)
        except FamilyFault as fault:
            return Outcome(error=f"the metric raised {fault.reason}", traceback=fault.traceback)
        if not np.isfinite(evidence).all():
            return Outcome(error="the metric is NaN or infinite on its predictions")
        return Outcome(evidence, outputs)

    def _by_shortcut(self, assignment: Assignment, shortcut: Shortcut) -> list[Outcome]:
        try:
            return self._swept(assignment, shortcut)
        except FamilyFault as fault:
            # Whether the family is at fault, or our sweep, only a plain fit can tell. A shared
            # assignment is sent again part by part first, so that no part decides for another.
            is_ours = (shortcut.via or "").startswith(f"{sweeps.__name__}.")
            if not is_ours or len(assignment.parts) > 1:
                raise
            log.debug("%s failed (%s), so each value is refitted", shortcut.via, fault.reason)
        return self._swept(assignment, replace(shortcut, via=None))

    def _swept(self, assignment: Assignment, shortcut: Shortcut) -> list[Outcome]:
        context, fit = self.context, assignment.fit
        train, *parts = (
            context.sample(rows, shortcut.sample) for rows in (fit.train, *assignment.parts)
        )
        curves = [
            Curve(self.objective, self.truth[rows.index], shortcut.patience) for rows in parts
        ]
        for answers in self._answers(fit.recipe, shortcut, train, parts):
            for curve, rows, outputs in zip(curves, parts, answers, strict=True):
                curve.add(_checked(outputs, rows))
            if all(curve.has_stopped for curve in curves):
                break
        outcomes = [
            self._outcome(fit.recipe, curve.truth, curve.carried(len(shortcut.grid)))
            for curve in curves
        ]
        return [replace(each, outputs=self.target.compact(each.outputs)) for each in outcomes]

    def _answers(
        self, recipe: Recipe, shortcut: Shortcut, train: Rows, parts: list[Rows]
    ) -> Iterator[list[Floats]]:
        """For each point of the grid, the outputs on each part."""
        if not shortcut.variants:
            yield from self._sweep(recipe, shortcut.grid, shortcut.via, train, parts)
        for variant in shortcut.variants:
            self.before_fit()
            yield from self._sweep(Recipe(**variant), [{}], None, train, parts)

    def _sweep(
        self,
        recipe: Recipe,
        grid: list[dict[str, Node]],
        via: str | None,
        train: Rows,
        parts: list[Rows],
    ) -> Iterator[list[Floats]]:
        features = self.preprocessor.features(recipe, train, parts, is_search=True)
        truth, build = self.truth[train.index], self.registry.build
        fitted_on = [features.key, recipe.rebalance, recipe.rescale, recipe.weights]

        def memo[T](key: object, make: Callable[[], T], /) -> T:
            name = digest(fitted_on, recipe.estimator["call"], key)
            return self.cache.get(name, make, hidden_bytes=size_of(features.train) // 4)

        with family_code():
            options = weight_options(truth.weights, recipe.weights, recipe.weights_key)
            bare = self.estimators.bare_fit(recipe, build, features.train, truth.y, options)
            settings = [{name: build(value) for name, value in each.items()} for each in grid]
            sweep = self.registry[via] if via else sweeps.refit
            data = sweeps.SweepData(
                bare.X, bare.y, features.scored, bare.options, memo, self.before_fit
            )
            for answers in sweep(build(recipe.estimator), settings, data):
                paired = zip(parts, answers, strict=True)
                yield [bare.restored(each) for _, each in paired]


def _checked(outputs: Floats, rows: Rows) -> Floats:
    if outputs.ndim != 2 or len(outputs) != len(rows):
        raise FamilyFault(f"it gave predictions of shape {outputs.shape} for {len(rows)} rows")
    return outputs
