"""One family's search space on one fold."""

import inspect
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import cast

from harness.base.calls import Call, Node, Plain
from harness.errors import SettingsError, quoted
from harness.recipe.recipe import Recipe
from harness.space.candidate import Candidate
from harness.space.declarations import Params
from harness.space.nodes import Choice, Range, Step, ask, branches
from harness.space.overrides import parameters
from harness.space.traversal import Ground, NotApplicable, Picker, Traversal

# By scikit-learn's conventions these say how a model is computed, not which model it is.
NOT_TUNING = ("random_state", "n_jobs", "verbose")


class ContinuousRange(SettingsError):
    """A grid was asked of a range that has none."""


class Space(Ground):
    def require_applicable(self) -> None:
        if self.family.skip and (reason := ask(self.family.skip, self.facts)):
            raise NotApplicable(str(reason))

    def require_in_force(self, names: Iterable[str]) -> None:
        """Refuse a setting of a model that the family uses only on other data.

        It may stand beside one of the model in use, as a study of several datasets needs.
        """
        nodes = branches(self.family.model, "")
        models = [node for name, node in nodes if not name and isinstance(node, Step)]
        accepted = [{*parameters(each.constructor), *each.params} for each in models]
        particular = set(names) & set.union(*accepted) - set.intersection(*accepted)
        in_use = self.opening.recipe.estimator
        if particular and not particular & set(in_use["params"]):
            raise SettingsError(
                f"On this data {self.name} uses {in_use['call']}, which has no "
                f"{quoted(sorted(particular))}. Set its own parameter instead, or as well: see "
                f"`harness list {self.name}`."
            )

    def resolve(self, pick: Picker) -> Candidate:
        found = Traversal(self, pick, opens_sweeps=not self.is_exhaustive).candidate()
        if not found.has_deep_sweep:
            return found
        pickers = (_preferring(found.picks | point) for point in found.labelled_grid)
        variants = [Traversal(self, each, opens_sweeps=False).candidate() for each in pickers]
        return replace(found, variants=[each.recipe for each in variants])

    def at(self, params: Params) -> Candidate:
        """The candidate with these values where they are on offer, and defaults elsewhere."""
        return self.resolve(_preferring(params))

    @property
    def opening(self) -> Candidate:
        """The first trial."""
        return self.at(self.family.first[0] if self.family.first else {})

    def changes_to_try(self) -> list[Params]:
        """The opening trials, each as changes to the best trial so far.

        What the study has opened comes right after the first, so that a small budget sees it.
        """
        first, *own = self.family.first or [{}]
        ranges = self.opening.ranges.items()
        if self.family.first is None:
            own = [{n: v} for n, node in ranges if isinstance(node, Choice) for v in node.labels]
        opened = [[{n: v} for v in _telling(node)] for n, node in ranges if n in self.overrides]
        asked = [change for turn in itertools.zip_longest(*opened) for change in turn if change]
        stages = self.catalog.stages_of(self.name).values()
        text = [change for stage in stages if stage.on == "text" for change in stage.first]
        others = [change for stage in stages if stage.on != "text" for change in stage.first]
        return [first, *asked, *text, *own[:2], *others, *own[2:]]

    def grid(self) -> Iterator[dict[str, Plain]]:
        """Every combination of values; raises ContinuousRange if there is no end to them."""
        pending: list[dict[str, Plain]] = [{}]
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
        recipe = self.opening.recipe
        return replace(recipe, params={}, model=self._at_defaults(recipe.estimator))

    def _at_defaults(self, model: Call) -> Call:
        """A model keeps what it cannot do without, and the estimators inside it."""
        defaults = parameters(self.catalog.registry[model["call"]])
        kept: dict[str, Node] = {}
        for name, value in model["params"].items():
            is_required = defaults.get(name) is inspect.Parameter.empty
            if self._is_estimator(value):
                kept[name] = self._at_defaults(cast(Call, value))
            elif is_required or name in (*NOT_TUNING, *self.family.untuned_keeps):
                kept[name] = value
        return {**model, "params": kept}

    def _is_estimator(self, node: Node) -> bool:
        path = node.get("call") if isinstance(node, Mapping) else None
        return isinstance(path, str) and hasattr(self.catalog.registry[path], "fit")


def _preferring(params: Params) -> Picker:
    return lambda name, node: (
        params[name] if name in params and params[name] in node else node.default
    )


def _telling(node: Range) -> list[Plain]:
    """The values that tell most about a range: every choice, or one in each outer third."""
    if isinstance(node, Choice):
        return node.labels
    values = node.spread(6)
    return list(values) if len(values) < 4 else [values[1], values[-2]]
