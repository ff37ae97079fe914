"""A pipeline with every choice made, and the calls that construct it."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.data.schema import Schema
from harness.portable.columns import prepare
from harness.portable.models import LabelEncoded, Recalibrated
from harness.recipe.calls import Call, call, encode


@dataclass(frozen=True)
class Recipe:
    """`params` is the summary that people read; the other fields are what gets built.

    A blend has `members`, each a weight and a recipe as JSON, in place of a model.
    """

    family: str
    params: dict[str, Any] = field(default_factory=dict)
    model: Call = field(default_factory=dict)
    steps: dict[str, list[Call]] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    sparse: bool = False
    integer_labels: bool = False
    rebalance: Call | None = None
    calibration: dict[str, float] | None = None
    threshold: float | None = None
    members: list[dict[str, Any]] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self).items()
        return {k: v for k, v in fields if v or (k in ("params", "threshold") and v is not None)}

    def dumps(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False)

    @classmethod
    def loads(cls, text: str) -> "Recipe":
        return cls(**json.loads(text))

    def with_model(self, changes: dict[str, Any]) -> "Recipe":
        return replace(self, model=self.model | {"params": self.model["params"] | changes})

    def blocks(self, schema: Schema) -> list[tuple[str, list[Call], Any]]:
        """Each group of columns that is preprocessed apart: its name, steps and columns."""
        groups: list[tuple[str, str, Any]] = [
            (slot, slot, schema.blocks[slot]) for slot in ("numeric", "categorical")
        ]
        groups += [(f"text_{n}", "text", name) for n, name in enumerate(schema.blocks["text"], 1)]
        return [
            (name, self.steps.get(slot, []), names)
            for name, slot, names in groups
            if names != [] and slot not in self.dropped
        ]


BASELINE = Recipe("baseline", model=call(DummyClassifier, strategy="prior"))


def _pairs(*items: tuple[Any, ...]) -> list[Any]:
    return [{"tuple": list(item)} for item in items]


def _local(name: str, node: Any) -> Call:
    """A part that a script assigns to a variable first, to keep its nesting shallow."""
    return {"local": name, "value": node}


def _constant(names: Any, schema: Schema) -> Any:
    """A list of columns that a script writes out once, under a name."""
    slot = next((slot for slot, block in schema.blocks.items() if block == names), None)
    return {"name": slot.upper(), "value": names} if slot and len(names) > 1 else names


def _chain(name: str, steps: list[Call]) -> Any:
    if not steps:
        return "passthrough"
    return _local(name, steps[0] if len(steps) == 1 else call(make_pipeline, *steps))


def _prepare_call(schema: Schema) -> Call:
    conversions = [
        (encode(convert), _constant(names, schema), encode(options))
        for convert, names, options in schema.conversions
    ]
    arguments = {"dict": [["conversions", {"name": "CONVERSIONS", "value": _pairs(*conversions)}]]}
    return _local("typed", call(FunctionTransformer, encode(prepare), kw_args=arguments))


def _feature_steps(recipe: Recipe, schema: Schema) -> list[tuple[str, Call]]:
    if recipe.family == BASELINE.family or recipe.members:
        return []
    blocks = [(n, _chain(n, steps), _constant(c, schema)) for n, steps, c in recipe.blocks(schema)]
    columns = call(ColumnTransformer, _pairs(*blocks), sparse_threshold=float(recipe.sparse))
    after = recipe.steps.get("features", [])
    named = [("columns", _local("columns", columns))]
    return named + ([("features", _chain("features", after))] if after else [])


def features_call(recipe: Recipe, schema: Schema) -> Call:
    """The pipeline between `prepare` and its model."""
    steps = _feature_steps(recipe, schema) or [("columns", call(FunctionTransformer))]
    return call(Pipeline, _pairs(*steps))


def model_call(recipe: Recipe, schema: Schema) -> Call:
    """The pipeline's last step."""
    model = _local("model", _vote(recipe, schema) if recipe.members else recipe.model)
    if recipe.rebalance:
        model = _local("rebalanced", recipe.rebalance | {"args": [model]})
    elif recipe.integer_labels:
        model = call(LabelEncoded, model)
    if recipe.calibration:
        model = _local("calibrated", call(Recalibrated, model, **recipe.calibration))
    return model


def _vote(recipe: Recipe, schema: Schema) -> Call:
    pipelines = []
    for member in (Recipe(**each["recipe"]) for each in recipe.members):
        steps = _pairs(*_feature_steps(member, schema), ("model", model_call(member, schema)))
        name = re.sub(r"[\W_]+", "_", f"with_{member.family}").strip("_")
        pipelines.append((name, _local(name, call(Pipeline, steps))))
    weights = [each["weight"] for each in recipe.members]
    return call(VotingClassifier, _pairs(*pipelines), voting="soft", weights=weights)


def pipeline_call(recipe: Recipe, schema: Schema) -> Call:
    """The whole estimator, from a table as saved to the original labels."""
    steps = [("prepare", _prepare_call(schema)), *_feature_steps(recipe, schema)]
    pipeline = call(Pipeline, _pairs(*steps, ("model", model_call(recipe, schema))))
    if recipe.threshold is None or schema.target.positive is None:
        return pipeline
    return call(
        FixedThresholdClassifier,
        _local("pipeline", pipeline),
        threshold=recipe.threshold,
        pos_label=schema.target.classes[schema.target.positive],
        response_method="predict_proba",
    )
