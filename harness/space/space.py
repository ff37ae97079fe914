"""One family's search space on one fold."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

from harness.base.calls import Call, Node, Plain
from harness.errors import SettingsError, quoted
from harness.recipe.recipe import Recipe
from harness.space.candidate import Candidate
from harness.space.declarations import Params
from harness.space.nodes import Step, Sweep, ask, branches
from harness.space.openings import Opening, Openings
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
        common = set.intersection(*accepted)
        particular = set(names) & set.union(*accepted) - common
        in_use = self.opening.recipe.estimator
        if particular and not particular & set(in_use["params"]):
            own = sorted(parameters(self.catalog.registry[in_use["call"]]).keys() - common)
            raise SettingsError(
                f"On this data {self.name} uses {in_use['call']}, which has no "
                f"{quoted(sorted(particular))}. Leave that out"
                + (f", or also set one of this model's own: {quoted(own)}." if own else ".")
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
        key = repr(sorted(params.items()))  # by `==`, 1 and 1.0 would be the same
        if key not in self._candidates:
            self._candidates[key] = self._at(params)
        return self._candidates[key]

    @cached_property
    def _candidates(self) -> dict[str, Candidate]:
        return {}

    def _at(self, params: Params) -> Candidate:
        ranges = self.openings.middle.ranges
        beyond = {
            name: value
            for name, value in self.openings.library_defaults.items()
            if name in params and params[name] == value and value not in ranges[name]
        }
        found = replace(self, overrides={**self.overrides, **beyond}).resolve(_preferring(params))
        return replace(found, picks=found.picks | beyond)

    @cached_property
    def openings(self) -> Openings:
        return Openings(self, self.resolve(_preferring({})))

    @cached_property
    def opening(self) -> Candidate:
        """The first trial."""
        return self.at(self.openings.first)

    def opened(self, opening: Opening, so_far: Params) -> Candidate:
        params, name = {**so_far, **opening.changes}, opening.along
        found = self.opening if params == self.openings.first else self.at(params)
        if name is None or name not in found.picks or found.sweeps:
            return found
        values = self.openings.line(name, found.picks[name])
        # From the range's middle, so that equal lines are equal candidates.
        found = self.at({other: pick for other, pick in found.picks.items() if other != name})
        found = replace(found, sweeps={name: Sweep(*values)})
        if not found.has_deep_sweep:
            return found
        return replace(found, variants=[self.at(found.picks | {name: v}).recipe for v in values])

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
