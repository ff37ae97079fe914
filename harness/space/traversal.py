"""One traversal of a declaration, for any way of picking its values."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from harness.base.blame import FamilyFault, family_code
from harness.base.calls import Call, Node, Plain, call, encode
from harness.errors import SettingsError, quoted, unknown
from harness.recipe.recipe import Recipe
from harness.space.candidate import Candidate
from harness.space.catalog import Catalog
from harness.space.declarations import Family, Stage
from harness.space.facts import Facts
from harness.space.instances import Written
from harness.space.nodes import SEED, Choice, Float, Range, Step, Sweep, ask, child, on_data
from harness.space.overrides import parameters, replacement, settable
from harness.tasks.estimators import Estimators
from harness.tasks.fitting import TASK_SLOTS

type Picker = Callable[[str, Range], Plain]

COLUMN_SLOTS = ("numeric", "categorical", "text")
LOSS_PARAMETERS = r"(^|__)(loss|loss_function|objective|criterion)$"
PLAIN_LOSSES = r"squared_?error|absolute_?error|epsilon_insensitive|mse$|^(mae|l1|l2|regression)$"


class NotApplicable(SettingsError):
    """A family cannot do what the study asks of it; the others go on."""


@dataclass(frozen=True)
class Ground:
    """What a traversal starts from: a family, one fold's facts, and what the study has set."""

    catalog: Catalog
    name: str
    facts: Facts
    estimators: Estimators
    seed: int
    overrides: Mapping[str, object] = field(default_factory=dict)
    is_exhaustive: bool = False
    entry: Call | None = None  # the step that gives a raw family its columns

    @property
    def family(self) -> Family:
        return self.catalog.families[self.name]


class Traversal:
    """Sweeps stay open unless `opens_sweeps` is false, when they are picked like any choice."""

    def __init__(self, ground: Ground, pick: Picker, opens_sweeps: bool) -> None:
        self.ground, self.pick, self.opens_sweeps = ground, pick, opens_sweeps
        self.family, self.facts = ground.family, ground.facts
        foreign = set(TASK_SLOTS) - {ground.estimators.slot}
        stages = ground.catalog.stages_of(ground.name).items()
        self.stages = {name: stage for name, stage in stages if stage.on not in foreign}
        self.picks: dict[str, Plain] = {}
        self.ranges: dict[str, Range] = {}
        self.params: dict[str, Node] = {}
        self.sweeps: dict[str, Sweep] = {}
        self.excluded: set[str] = set()

    def candidate(self) -> Candidate:
        model, frames = cast(Call, self._value(self.family.model, "")), self._framed_slots()
        takes_sparse = self.family.sparse and "features" not in frames
        model = self.ground.estimators.with_labels(model)
        built = self._built(model)
        names_labels = self.ground.estimators.weighs_by_label(built)
        if names_labels:  # which is all the rebalancing that it wants
            slot = self.ground.estimators.slot
            self.stages = {name: each for name, each in self.stages.items() if each.on != slot}
        route = _route_of_weights(built)
        self.facts = replace(
            self.facts,
            takes_weights=route is not None,
            takes_sparse=takes_sparse,
            coded=() if frames else self.facts.coded,  # a frame has each column once
            has_own_loss="target" in self.stages and _has_own_loss(built),
        )
        steps, dropped = self._steps()
        wrappings = self._wrappings(built, steps.pop(self.ground.estimators.slot, []))
        recipe = Recipe(
            family=self.ground.name,
            params=dict(sorted(self.params.items())),
            model=model,
            steps={slot: made for slot, made in steps.items() if made and slot not in dropped},
            dropped=sorted(dropped),
            coded=list(self.facts.coded) if steps.get("coded") else [],
            sparse=takes_sparse and bool(self.facts.text) and "text" not in dropped,
            frames=frames,
            integer_labels=self.family.integer_labels,
            names_labels=names_labels,
            entry=self.ground.entry if self.family.raw else None,
            as_given=self.family.as_given and not self.ground.overrides,
            **wrappings,
        )
        if names_labels and (recipe.flipped or recipe.integer_labels):
            raise NotApplicable(
                "it is fitted on numbers in place of the labels, so its class weights cannot name "
                "them. Give a column of weights to --weight instead"
            )
        if self.facts.is_weighted and route is not None:
            use: Literal["given", "relative"] = "given" if recipe.as_given else "relative"
            recipe = replace(recipe, weights=use, weights_key=route)
        return Candidate(recipe, self.picks, self.ranges, self.sweeps)

    def _wrappings(self, built: object, steps: list[Call]) -> dict[str, Any]:
        ground = self.ground
        is_one_sided = bool(set(self.family.one_sided) & set(ground.overrides))
        if len(steps) > 1:
            slot = ground.estimators.slot
            raise SettingsError(f"Family {ground.name!r} has more than one step on {slot}.")
        return ground.estimators.wrappings(steps[0] if steps else None, built, is_one_sided)

    def _framed_slots(self) -> list[str]:
        """Whatever asks for a frame needs one from every slot before it."""
        asking = {stage.on for stage in self.stages.values() if stage.frame}
        if self.family.frame or "rows" in asking:
            return [*COLUMN_SLOTS, "features", "model"]
        if "features" in asking:
            return [*COLUMN_SLOTS, "features"]
        return sorted(asking - {"text"})  # a text's first step always gets its named column

    def _built(self, model: Call) -> object:
        with suppress(FamilyFault), family_code():  # its trial will fail, and say why
            return self.ground.catalog.registry.build(model)
        return None

    def _steps(self) -> tuple[dict[str, list[Call]], set[str]]:
        """Each slot's steps, and the slots whose columns are dropped."""
        steps: dict[str, list[Call]] = {}
        dropped: set[str] = set()
        # Last stage first, so that an option can rule out what must not come before it.
        for name, stage in reversed(self.stages.items()):
            if stage.on in (*COLUMN_SLOTS, "coded") and not getattr(self.facts, stage.on):
                continue
            made = self._stage(name, stage)
            if made == ["drop"]:
                dropped.add(stage.on)
            steps[stage.on] = cast(list[Call], made) + steps.get(stage.on, [])
        return steps, dropped

    def _stage(self, name: str, stage: Stage) -> list[Node]:
        offered = self._offered(name, stage)
        if not offered:
            return []
        chosen = str(self._choose(name, Choice(*offered)))
        if f"{name}.{chosen}" in self.excluded:
            allowed = (n for n in (*offered, *stage.options) if f"{name}.{n}" not in self.excluded)
            chosen = self.params[name] = next(allowed)
        option = stage.option(chosen)
        self.excluded.update(option.excludes)
        made = self._value(option.steps, f"{name}.{chosen}")
        if made is None and len(offered) == 1:
            del self.params[name]
        return [step for step in (made if isinstance(made, list) else [made]) if step is not None]

    def _offered(self, name: str, stage: Stage) -> list[str]:
        asked = self.ground.overrides.get(name)
        declared = self.family.options.get(name) or stage.default or list(stage.options)
        listed = on_data(asked or declared, self.facts)
        names = [str(each) for each in (listed if isinstance(listed, list | tuple) else [listed])]
        for each in names:
            if each not in stage.options:
                raise SettingsError(unknown(f"option of {name}", each, stage.options))
        possible = [each for each in names if ask(stage.option(each).needs, self.facts)]
        if asked and not possible:
            raise NotApplicable(f"{name} = {quoted(names)} does not suit this model or these rows")
        return [each for each in possible if asked or ask(stage.option(each).when, self.facts)]

    def _choose(self, name: str, node: Range) -> object:
        if isinstance(node, Choice) and len(node.values) == 1:
            label = node.default
        else:
            label = self.pick(name, node)
            self.picks[name], self.ranges[name] = label, node
        if isinstance(node, Choice):
            self.params[name] = label
            return node.values[node.labels.index(label)]
        self.params[name] = label if isinstance(label, int) else node.rounded(cast(float, label))
        return self.params[name]

    def _value(self, node: object, name: str) -> Node:
        node = on_data(node, self.facts)
        if isinstance(node, Step):
            return self._call(node, name)
        if isinstance(node, Sweep) and self.opens_sweeps:
            self.sweeps[name] = node
            return self._value(node.values[0], child(name, node.default))
        if isinstance(node, Choice | Float):
            chosen = self._choose(name, node)
            return self._value(chosen, child(name, self.params[name]))
        if isinstance(node, Written):
            return node.node
        if isinstance(node, list):
            return [self._value(each, name) for each in node]
        return self.ground.seed if node is SEED else encode(node)

    def _call(self, step: Step, name: str) -> Call:
        accepted, nodes, ground = settable(step), dict(step.params), self.ground
        if not name and self.family.keywords and ground.overrides:
            accepted = dict.fromkeys(self.family.keywords(), "unset") | accepted
        if accepted.get("random_state", 0) is None:
            nodes.setdefault("random_state", SEED)
        for full_name, given in ground.overrides.items():
            owner, _, param = full_name.rpartition(".")
            is_stage = full_name in ground.catalog.stages
            if owner == name and not is_stage and (param in accepted or param in nodes):
                declared = on_data(nodes.get(param), self.facts)
                nodes[param] = replacement(full_name, given, declared, ground.is_exhaustive)
        params = {param: self._value(node, child(name, param)) for param, node in nodes.items()}
        if isinstance(step.params.get("estimator"), Written) and len(params) == 1:
            written = cast(Call, params["estimator"])
            return written if "call" in written else call(step.constructor, **params)
        return call(step.constructor, **params)


def _has_own_loss(model: Any) -> bool:
    """Whether it minimises anything but a plain error, which any units suit alike."""
    if not hasattr(model, "__sklearn_tags__"):
        return False
    params, defaults = model.get_params().items(), parameters(model.__class__)
    losses = [
        value
        for name, value in params
        if re.search(LOSS_PARAMETERS, name) and value and value != defaults.get(name)
    ]
    is_plain = all(re.search(PLAIN_LOSSES, str(loss).lower()) for loss in losses)
    return not is_plain or bool(model.__sklearn_tags__().target_tags.positive_only)


def _route_of_weights(model: Any) -> str | None:
    """What leads `sample_weight` in the model's `fit`; None if it takes no weights."""
    if hasattr(model, "named_steps"):
        name, last = model.steps[-1]
        rest = _route_of_weights(last)
        return None if rest is None else f"{name}__{rest}"
    fit = getattr(type(model), "fit", None)
    return "" if fit is not None and "sample_weight" in parameters(fit) else None
