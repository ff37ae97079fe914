"""The calls that make a classifier of a recipe's model."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier

from harness.base.arrays import Floats, Ints, Matrix, Ys
from harness.base.blame import FamilyFault, family_code
from harness.base.calls import Call, Constructor, Node, call, encode, local
from harness.portable.columns import as_labels
from harness.portable.given import Decoded, OwnDecisions
from harness.portable.models import Flipped, Guess, LabelEncoded, Margins, Rebalanced, Recalibrated
from harness.portable.weights import WeightedThreshold
from harness.tasks.classification.target import Classes
from harness.tasks.estimators import CLASS_WEIGHTS, BareFit, Estimators, Wrappings


@dataclass(frozen=True)
class Classifiers(Estimators):
    target: Classes

    structure: ClassVar[tuple[Constructor, ...]] = (
        *(DummyClassifier, FixedThresholdClassifier, VotingClassifier),
        *(Decoded, OwnDecisions, WeightedThreshold),
        *(Flipped, Guess, LabelEncoded, Margins, Rebalanced, Recalibrated),
    )
    slot: ClassVar[str] = "rows"

    def with_labels(self, model: Call) -> Call:
        labels, params = dict(zip(self.target.names, self.target.classes, strict=True)), {}
        for name, value in model["params"].items():
            if re.search(CLASS_WEIGHTS, name) and isinstance(value, dict) and "dict" in value:
                pairs = value["dict"]
                params[name] = encode({labels.get(str(key), key): each for key, each in pairs})
        return {**model, "params": model["params"] | params}

    def weighs_by_label(self, model: Any) -> bool:
        params = {}
        with suppress(FamilyFault), family_code():  # its trial will fail, and say why
            params = model.get_params()
        return any(re.search(CLASS_WEIGHTS, n) and isinstance(v, dict) for n, v in params.items())

    def wrappings(self, step: Call | None, model: object, is_one_sided: bool) -> dict[str, Any]:
        if step and step["call"] != call(Rebalanced)["call"]:
            step = call(Rebalanced, sampler=step)
        has_only_margins = not hasattr(model, "predict_proba") and hasattr(
            model, "decision_function"
        )
        is_flipped = is_one_sided and self.target.positive == 0
        return {"rebalance": step, "margins": has_only_margins, "flipped": is_flipped}

    def finished_model(self, model: Node, recipe: Wrappings) -> Node:
        if recipe.integer_labels and recipe.own_decisions:
            return call(LabelEncoded, call(OwnDecisions, model))
        if recipe.own_decisions:
            return call(OwnDecisions, model)
        if recipe.margins:
            model = call(Margins, model)
        if recipe.flipped:
            model = call(Flipped, model)
        if recipe.rebalance:
            model = local("rebalanced", {**recipe.rebalance, "args": [model]})
        elif recipe.integer_labels:
            model = call(LabelEncoded, model)
        if recipe.calibration:
            model = local("calibrated", call(Recalibrated, model, **recipe.calibration))
        return model

    def delivered(self, model: Node, recipe: Wrappings) -> Node:
        if recipe.threshold is None or self.target.positive is None:
            return model
        decider = call(
            WeightedThreshold if self.target.weight else FixedThresholdClassifier,
            model,
            threshold=recipe.threshold,
            pos_label=self.target.classes[self.target.positive],
            response_method="predict_proba",
        )
        return local("decider", decider)

    def member(self, model: Node, recipe: Wrappings) -> Node:
        return call(Decoded, model, labels=self.target.classes) if recipe.has_own_labels else model

    def fitted_on(self, y: Ints, recipe: Wrappings) -> Ys:
        return np.array(self.target.classes)[y] if recipe.has_own_labels else y

    def average(self, named_pipelines: Node, weights: Sequence[float]) -> Call:
        return call(VotingClassifier, named_pipelines, voting="soft", weights=weights)

    def bare_fit(
        self,
        recipe: Wrappings,
        build: Callable[[Node], Any],
        X: Matrix,
        y: Ints,
        options: dict[str, Floats],
    ) -> BareFit:
        codes = np.unique(y, return_inverse=True)[1]
        codes = self.fitted_on(y, recipe) if recipe.has_own_labels else codes
        rebalancer = build(recipe.rebalance)
        if rebalancer:
            X, codes, options = rebalancer.balance(X, codes, **options)

        def restored(proba: Floats) -> Floats:
            proba = proba[:, ::-1] if recipe.flipped else proba
            return self.target.widened(rebalancer.correct(proba) if rebalancer else proba, y)

        return BareFit(X, codes.max() - codes if recipe.flipped else codes, options, restored)

    def promises(self, model: Any, table: pd.DataFrame) -> Iterator[tuple[object, str]]:
        proba = model.predict_proba(table)
        yield list(model.classes_) == self.target.classes, "its classes are not sorted"
        yield proba.shape == (len(table), self.target.width), "probabilities have a wrong shape"
        yield np.allclose(proba.sum(axis=1), 1, atol=1e-4), "probabilities do not sum to 1"
        likeliest = model.classes_[proba.argmax(axis=1)]
        yield (model.predict(table) == likeliest).all(), "predict is not the most probable class"

    @property
    def reading(self) -> tuple[Constructor, dict[str, Node]]:
        return as_labels, {"kind": self.target.kind, "respell": encode(self.target.respell)}

    @property
    def answering(self) -> tuple[str, ...]:
        return (
            'names = [f"proba_{label}" for label in fitted.classes_]',
            "answers = pd.DataFrame(fitted.predict_proba(table), table.index, names)",
            'answers.insert(0, "predicted", fitted.predict(table))',
        )
