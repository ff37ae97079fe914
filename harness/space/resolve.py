"""One traversal of a declaration, for any way of picking its values."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from harness.base.calls import Call, call, encode
from harness.errors import SettingsError, quoted, unknown
from harness.recipe.recipe import Recipe
from harness.recipe.registry import Registry
from harness.space.catalog import Catalog
from harness.space.declarations import Params, Stage
from harness.space.facts import Facts
from harness.space.nodes import SEED, Choice, Float, Range, Step, Sweep, child, on_data
from harness.space.overrides import parameters, replacement
from harness.tasks.classification.estimators import rebalancing

Picker = Callable[[str, Range], Any]
# These say how a model is computed, not which model it is.
NOT_TUNING = (
    *("random_state", "n_jobs", "verbose", "verbosity", "device", "solver", "algorithm"),
    *("deterministic", "force_col_wise", "early_stopping"),
)


@dataclass(frozen=True)
class Candidate:
    """A recipe whose swept parameters are still open."""

    recipe: Recipe
    picks: dict[str, Any]
    ranges: dict[str, Range]
    sweeps: dict[str, Sweep]

    @property
    def grid(self) -> list[dict[str, Any]]:
        values = [[encode(value) for value in sweep.values] for sweep in self.sweeps.values()]
        return [dict(zip(self.sweeps, each, strict=True)) for each in itertools.product(*values)]

    def at(self, position: int) -> Recipe:
        """The finished recipe for one point of the grid."""
        chosen = self.grid[position]
        return replace(self.recipe.with_model(chosen), params=self.recipe.params | chosen)


@dataclass(frozen=True)
class Space:
    """One family's search space on one study's training rows."""

    catalog: Catalog
    name: str
    facts: Facts
    seed: int
    overrides: Mapping[str, Any] = field(default_factory=dict)
    sweeps_as_choices: bool = False

    def resolve(self, pick: Picker) -> Candidate:
        return _Traversal(self, pick).candidate()

    def at(self, params: Params) -> Candidate:
        """The candidate with these values where they are on offer, and defaults elsewhere."""
        return self.resolve(
            lambda name, node: (
                params[name] if name in params and params[name] in node else node.default
            )
        )

    def changes_to_try(self) -> list[Params]:
        """The opening trials, each as changes to the best trial so far."""
        family = self.catalog.families[self.name]
        opening, *own = family.first or [{}]
        if family.first is None:
            ranges = self.at({}).ranges.items()
            own = [{n: v} for n, node in ranges if isinstance(node, Choice) for v in node.labels]
        stages = self.catalog.stages_of(self.name).values()
        text = [change for stage in stages if stage.on == "text" for change in stage.first]
        others = [change for stage in stages if stage.on != "text" for change in stage.first]
        return [opening, *text, *own[:2], *others, *own[2:]]

    def grid(self) -> Iterator[dict[str, Any]]:
        """Every combination of values; raises ContinuousRange if there is no end to them."""
        pending: list[dict[str, Any]] = [{}]
        while pending:
            fixed = pending.pop()
            ranges = self.at(fixed).ranges
            name = next((name for name in ranges if name not in fixed), None)
            if name is None:
                yield fixed
            elif (values := ranges[name].grid()) is None:
                raise ContinuousRange(
                    f"An exhaustive search needs a list of values for {self.name}'s {name!r}, "
                    f"which is {ranges[name]}. Give one under [space.{self.name}]."
                )
            else:
                pending += [fixed | {name: value} for value in reversed(values)]

    def untuned(self) -> Recipe:
        """The library's own defaults, after the first preprocessing."""
        recipe = self.at(self.changes_to_try()[0]).recipe
        defaults = parameters(self.catalog.registry[recipe.estimator["call"]])
        kept = {
            name: value
            for name, value in recipe.estimator["params"].items()
            if name in NOT_TUNING or defaults.get(name) is inspect.Parameter.empty
        }
        return replace(recipe, params={}, model={**recipe.estimator, "params": kept})


class ContinuousRange(SettingsError):
    """A grid was asked of a range that has none."""


class _Traversal:
    def __init__(self, space: Space, pick: Picker) -> None:
        self.space, self.pick = space, pick
        self.family = space.catalog.families[space.name]
        self.facts = space.facts
        self.picks: dict[str, Any] = {}
        self.ranges: dict[str, Range] = {}
        self.params: dict[str, Any] = {}
        self.sweeps: dict[str, Sweep] = {}
        self.excluded: set[str] = set()

    def candidate(self) -> Candidate:
        model = self._value(self.family.model, "")
        self.facts = replace(
            self.facts,
            takes_weights=self._takes_weights(model),
            takes_sparse=self.family.sparse,
        )
        steps: dict[str, list[Call]] = {}
        dropped = set()
        # Last stage first, so that an option can rule out what must not come before it.
        for name, stage in reversed(self.space.catalog.stages_of(self.space.name).items()):
            if stage.on in ("features", "rows") or getattr(self.facts, stage.on):
                made = self._stage(name, stage)
                dropped |= {stage.on} if made == ["drop"] else set()
                steps[stage.on] = made + steps.get(stage.on, [])
        rows = steps.pop("rows", [])
        if len(rows) > 1:
            raise SettingsError(f"Family {self.space.name!r} has more than one step on rows.")
        recipe = Recipe(
            family=self.space.name,
            params=dict(sorted(self.params.items())),
            model=model,
            steps={slot: made for slot, made in steps.items() if made and slot not in dropped},
            dropped=sorted(dropped),
            sparse=self.family.sparse and bool(self.facts.text) and "text" not in dropped,
            integer_labels=self.family.integer_labels,
            rebalance=rebalancing(rows[0]) if rows else None,
        )
        return Candidate(recipe, self.picks, self.ranges, self.sweeps)

    def _takes_weights(self, model: Call) -> bool:
        registry: Registry = self.space.catalog.registry
        fit = getattr(registry[model["call"]], "fit", None)
        return fit is not None and "sample_weight" in parameters(fit)

    def _stage(self, name: str, stage: Stage) -> list[Any]:
        offered = self._offered(name, stage)
        if not offered:
            return []
        chosen = self._choose(name, Choice(*offered))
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
        asked = self.space.overrides.get(name)
        names = asked or self.family.options.get(name) or stage.default or list(stage.options)
        names = on_data(names, self.facts)
        names = list(names) if isinstance(names, list | tuple) else [names]
        for each in names:
            if not isinstance(each, str) or each not in stage.options:
                raise SettingsError(unknown(f"option of {name}", each, stage.options))
        possible = [each for each in names if stage.option(each).needs(self.facts)]
        if asked and not possible:
            raise NotApplicable(f"{name} = {quoted(names)} does not suit this model or these rows")
        return [each for each in possible if asked or stage.option(each).when(self.facts)]

    def _choose(self, name: str, node: Range) -> Any:
        is_open = not isinstance(node, Choice) or len(node.values) > 1
        label = self.pick(name, node) if is_open else node.default
        if is_open:
            self.picks[name], self.ranges[name] = label, node
        if isinstance(node, Choice):
            self.params[name] = label
            return node.values[node.labels.index(label)]
        rounded = label if isinstance(label, int) else float(f"{label:.3g}")
        self.params[name] = rounded if rounded in node else label
        return self.params[name]

    def _value(self, node: Any, name: str) -> Any:
        node = on_data(node, self.facts)
        if isinstance(node, Step):
            return self._call(node, name)
        if isinstance(node, Sweep) and "." not in name and not self.space.sweeps_as_choices:
            self.sweeps[name] = node
            return encode(node.values[0])
        if isinstance(node, Choice | Float):
            chosen = self._choose(name, node)
            return self._value(chosen, child(name, self.params[name]))
        if isinstance(node, list):
            return [self._value(each, name) for each in node]
        return self.space.seed if node is SEED else encode(node)

    def _call(self, step: Step, name: str) -> Call:
        accepted = parameters(step.constructor)
        nodes = dict(step.params)
        if accepted.get("random_state", 0) is None:
            nodes.setdefault("random_state", SEED)
        for full_name, given in self.space.overrides.items():
            owner, _, param = full_name.rpartition(".")
            is_stage = full_name in self.space.catalog.stages
            if owner == name and not is_stage and (param in accepted or param in nodes):
                nodes[param] = replacement(full_name, given, on_data(nodes.get(param), self.facts))
        return call(
            step.constructor, **{p: self._value(node, child(name, p)) for p, node in nodes.items()}
        )


class NotApplicable(SettingsError):
    """A family cannot do what the study asks of it; the others go on."""
