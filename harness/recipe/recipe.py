"""A pipeline with every choice made, and the calls that construct it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypedDict, cast

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.base.calls import Call, Node, call, encode, local, tuples
from harness.config.options import BASELINE
from harness.data.schema import Schema
from harness.portable.entry import Prepare
from harness.portable.frames import Categories, Framed, as_array, with_frames
from harness.portable.weights import WeightedPipeline
from harness.tasks.fitting import estimators_for


class Member(TypedDict):
    weight: float
    recipe: dict[str, Any]


class Block(NamedTuple):
    """A group of columns that is preprocessed apart. A text's is its one name, not a list."""

    name: str
    slot: str
    steps: list[Call]
    columns: list[str] | str


# Gives what is to stand in a pipeline for a block's steps, and for its columns.
type Substitute = Callable[[Block], tuple[Sequence[Node], Node]]


@dataclass(frozen=True)
class Recipe:
    """`params` is the summary that people read; the other fields are what gets built.

    `frames` lists the slots, and perhaps the `model`, that are given data frames. A blend has
    `members` in place of a model. `weights` says how its model gets the rows' weights, if at all.
    With an `entry`, that step alone comes before the model. One `as_given` is a user's, untuned.
    `coded` names the numeric columns that also go through the steps of that slot.
    """

    family: str
    params: dict[str, Node] = field(default_factory=dict)
    model: Call | None = None
    steps: dict[str, list[Call]] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    coded: list[str] = field(default_factory=list)
    sparse: bool = False
    frames: list[str] = field(default_factory=list)
    entry: Call | None = None
    as_given: bool = False
    own_decisions: bool = False
    integer_labels: bool = False
    names_labels: bool = False
    margins: bool = False
    flipped: bool = False
    rebalance: Call | None = None
    rescale: Call | None = None
    weights: Literal["relative", "given"] | None = None
    weights_key: str = ""
    calibration: dict[str, float] | None = None
    threshold: float | None = None
    members: list[Member] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self).items()
        return {k: v for k, v in fields if v or (k in ("params", "threshold") and v is not None)}

    def dumps(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False)

    @classmethod
    def loads(cls, text: str) -> Recipe:
        return cls(**json.loads(text))

    @property
    def estimator(self) -> Call:
        """The model of a recipe that is not a blend."""
        assert self.model
        return self.model

    @property
    def has_own_labels(self) -> bool:
        """A user's estimator may name the labels, as `class_weight` does."""
        return bool(self.as_given or self.entry or self.names_labels) and not self.integer_labels

    @property
    def parts(self) -> list[Recipe]:
        """A blend's members, or else itself."""
        return [Recipe(**each["recipe"]) for each in self.members] or [self]

    @property
    def fitted_parts(self) -> dict[str, object]:
        """All that a fit's outputs depend on."""
        return {k: v for k, v in vars(self).items() if k not in ("params", "threshold")}

    @property
    def preprocessing(self) -> list[object]:
        """All that its features depend on."""
        return [
            self.family == BASELINE,
            self.steps,
            self.dropped,
            self.coded,
            self.sparse,
            self.frames,
            self.entry,
        ]

    def with_model(self, changes: dict[str, Node]) -> Recipe:
        params = self.estimator["params"] | changes
        return replace(self, model={**self.estimator, "params": params})

    def blocks(self, schema: Schema) -> list[Block]:
        found = [
            Block(slot, slot, self.steps.get(slot, []), schema.blocks[slot])
            for slot in ("numeric", "categorical")
            if schema.blocks[slot] and slot not in self.dropped
        ]
        if self.coded and "coded" not in self.dropped:
            found.append(Block("coded", "coded", self.steps["coded"], self.coded))
        texts = [] if "text" in self.dropped else schema.blocks["text"]
        steps = self.steps.get("text", [])
        return found + [Block(f"text_{n}", "text", steps, name) for n, name in enumerate(texts, 1)]


def constant(names: list[str] | str, schema: Schema) -> Node:
    """A list of columns that a script writes out once, under a name."""
    slot = next((slot for slot, block in schema.blocks.items() if block == names), None)
    return {"name": slot.upper(), "value": names} if slot and len(names) > 1 else names


def _chain(name: str, steps: Sequence[Node]) -> Node:
    if not steps:
        return "passthrough"
    return local(name, steps[0] if len(steps) == 1 else call(make_pipeline, *steps))


def _prepare_call(schema: Schema) -> Node:
    conversions = [
        (encode(convert), constant(names, schema), encode(options))
        for convert, names, options in schema.conversions
    ]
    named: Node = {"name": "CONVERSIONS", "value": tuples(*conversions)}
    return call(Prepare, named, **({"missing": schema.missing} if schema.missing else {}))


def _framed_steps(block: Block) -> Sequence[Node]:
    if block.slot == "text":  # its terms stay sparse until its last step
        return [call(Framed, call(make_pipeline, *block.steps), prefix=f"{block.columns} ")]
    steps = [call(Framed, step) for step in block.steps]
    return [call(Categories), *steps] if block.slot == "categorical" else steps


def _feature_steps(
    recipe: Recipe, schema: Schema, substitute: Substitute | None = None
) -> list[tuple[str, Node]]:
    if recipe.family == BASELINE or recipe.members or recipe.entry:
        return []

    def parts_of(block: Block) -> tuple[Sequence[Node], Node]:
        columns = constant(block.columns, schema)
        if block.slot in recipe.frames:
            return _framed_steps(block), columns
        return substitute(block) if substitute else (block.steps, columns)

    parts = {block.name: parts_of(block) for block in recipe.blocks(schema)}
    blocks = [(name, _chain(name, steps), where) for name, (steps, where) in parts.items()]
    columns = call(ColumnTransformer, tuples(*blocks), sparse_threshold=float(recipe.sparse))
    after = list(parts_of(Block("features", "features", recipe.steps.get("features", []), []))[0])
    if "features" in recipe.frames:
        columns = call(with_frames, columns)
        if "model" not in recipe.frames:  # some models refuse odd characters in names
            after.append(call(FunctionTransformer, encode(as_array)))
    steps: list[tuple[str, Node]] = [("columns", local("columns", columns))]
    return [*steps, ("features", _chain("features", after))] if after else steps


def features_call(recipe: Recipe, schema: Schema, substitute: Substitute | None = None) -> Call:
    """The pipeline between `prepare` and its model."""
    first = recipe.entry or call(FunctionTransformer)
    steps = _feature_steps(recipe, schema, substitute) or [("columns", first)]
    return call(Pipeline, tuples(*steps))


def model_call(recipe: Recipe, schema: Schema) -> Node:
    """The pipeline's last step."""
    model = _blend(recipe, schema) if recipe.members else recipe.model
    return estimators_for(schema.target).finished_model(local("model", model), recipe)


def _entry(recipe: Recipe, schema: Schema) -> list[tuple[str, Node]]:
    """Members that need different first steps each bring their own."""
    if recipe.members and any(part.entry for part in recipe.parts):
        return []
    return [("prepare", local("raw", recipe.entry) if recipe.entry else _prepare_call(schema))]


def _blend(recipe: Recipe, schema: Schema) -> Call:
    estimators, pipelines = estimators_for(schema.target), list[tuple[str, Node]]()
    for member in recipe.parts:
        first = [] if _entry(recipe, schema) else _entry(member, schema)
        last = estimators.member(model_call(member, schema), member)
        name = re.sub(r"[\W_]+", "_", f"with_{member.family}").strip("_")
        name += f"_{len(pipelines)}" if name in dict(pipelines) else ""
        pipelines.append((name, local(name, _pipeline(member, schema, first, last))))
    return estimators.average(tuples(*pipelines), [each["weight"] for each in recipe.members])


def _pipeline(
    recipe: Recipe, schema: Schema, first: list[tuple[str, Node]], last: Node, **weight: Node
) -> Call:
    steps = tuples(*first, *_feature_steps(recipe, schema), ("model", last))
    if schema.target.weight is None:
        return call(Pipeline, steps)
    route = {"key": recipe.weights_key} if recipe.weights_key else {}
    return call(WeightedPipeline, steps, use=recipe.weights, **route, **weight)


def pipeline_call(recipe: Recipe, schema: Schema, prepare: Node = None) -> Call:
    """The whole estimator, from a table as saved to the original labels.

    `prepare` stands in for the first step of a recipe that has no raw part.
    """
    last = estimators_for(schema.target).delivered(model_call(recipe, schema), recipe)
    weight = vars(schema.target.weight) if schema.target.weight else {}
    first = _entry(recipe, schema) if prepare is None else [("prepare", cast(Node, prepare))]
    return _pipeline(recipe, schema, first, last, **weight)
