"""A pipeline with every choice made, and the calls that construct it."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypedDict

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.base.calls import Call, Node, call, encode, local, tuples
from harness.data.schema import Schema
from harness.portable.columns import prepare
from harness.tasks.classification import estimators

BASELINE = "baseline"


class Member(TypedDict):
    weight: float
    recipe: dict[str, Any]


class Block(NamedTuple):
    """A group of columns that is preprocessed apart. A text's is its one name, not a list."""

    name: str
    steps: list[Call]
    columns: list[str] | str


@dataclass(frozen=True)
class Recipe:
    """`params` is the summary that people read; the other fields are what gets built.

    A blend has `members` in place of a model.
    """

    family: str
    params: dict[str, Node] = field(default_factory=dict)
    model: Call | None = None
    steps: dict[str, list[Call]] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    sparse: bool = False
    integer_labels: bool = False
    rebalance: Call | None = None
    calibration: dict[str, float] | None = None
    threshold: float | None = None
    members: list[Member] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self).items()
        return {k: v for k, v in fields if v or (k in ("params", "threshold") and v is not None)}

    def dumps(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False)

    @classmethod
    def loads(cls, text: str) -> "Recipe":
        return cls(**json.loads(text))

    @property
    def estimator(self) -> Call:
        """The model of a recipe that is not a blend."""
        assert self.model
        return self.model

    def with_model(self, changes: dict[str, Node]) -> "Recipe":
        params = self.estimator["params"] | changes
        return replace(self, model={**self.estimator, "params": params})

    def blocks(self, schema: Schema) -> list[Block]:
        found = [
            Block(slot, self.steps.get(slot, []), schema.blocks[slot])
            for slot in ("numeric", "categorical")
            if schema.blocks[slot] and slot not in self.dropped
        ]
        texts = [] if "text" in self.dropped else schema.blocks["text"]
        steps = self.steps.get("text", [])
        return found + [Block(f"text_{n}", steps, name) for n, name in enumerate(texts, 1)]


def _constant(names: list[str] | str, schema: Schema) -> Node:
    """A list of columns that a script writes out once, under a name."""
    slot = next((slot for slot, block in schema.blocks.items() if block == names), None)
    return {"name": slot.upper(), "value": names} if slot and len(names) > 1 else names


def _chain(name: str, steps: list[Call]) -> Node:
    if not steps:
        return "passthrough"
    return local(name, steps[0] if len(steps) == 1 else call(make_pipeline, *steps))


def _prepare_call(schema: Schema) -> Node:
    conversions = [
        (encode(convert), _constant(names, schema), encode(options))
        for convert, names, options in schema.conversions
    ]
    named: Node = {"name": "CONVERSIONS", "value": tuples(*conversions)}
    arguments: Node = {"dict": [["conversions", named]]}
    return local("typed", call(FunctionTransformer, encode(prepare), kw_args=arguments))


def _feature_steps(recipe: Recipe, schema: Schema) -> list[tuple[str, Node]]:
    if recipe.family == BASELINE or recipe.members:
        return []
    blocks = [
        (block.name, _chain(block.name, block.steps), _constant(block.columns, schema))
        for block in recipe.blocks(schema)
    ]
    columns = call(ColumnTransformer, tuples(*blocks), sparse_threshold=float(recipe.sparse))
    steps: list[tuple[str, Node]] = [("columns", local("columns", columns))]
    if after := recipe.steps.get("features"):
        steps.append(("features", _chain("features", after)))
    return steps


def features_call(recipe: Recipe, schema: Schema) -> Call:
    """The pipeline between `prepare` and its model."""
    steps = _feature_steps(recipe, schema) or [("columns", call(FunctionTransformer))]
    return call(Pipeline, tuples(*steps))


def model_call(recipe: Recipe, schema: Schema) -> Node:
    """The pipeline's last step."""
    model = _blend(recipe, schema) if recipe.members else recipe.model
    return estimators.finished_model(local("model", model), recipe)


def _blend(recipe: Recipe, schema: Schema) -> Call:
    pipelines = []
    for member in (Recipe(**each["recipe"]) for each in recipe.members):
        steps = tuples(*_feature_steps(member, schema), ("model", model_call(member, schema)))
        name = re.sub(r"[\W_]+", "_", f"with_{member.family}").strip("_")
        pipelines.append((name, local(name, call(Pipeline, steps))))
    return estimators.average(tuples(*pipelines), [each["weight"] for each in recipe.members])


def pipeline_call(recipe: Recipe, schema: Schema) -> Call:
    """The whole estimator, from a table as saved to the original labels."""
    steps = [("prepare", _prepare_call(schema)), *_feature_steps(recipe, schema)]
    pipeline = call(Pipeline, tuples(*steps, ("model", model_call(recipe, schema))))
    return estimators.finished_pipeline(pipeline, recipe, schema.target)
