"""What a traversal of a declaration gives."""

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness.base.calls import Node, Plain, encode
from harness.recipe.recipe import Recipe
from harness.space.nodes import Range, Step, Sweep


@dataclass(frozen=True)
class Candidate:
    """A recipe whose swept parameters are still open.

    Where a sweep lies deeper than the model's own parameters, `variants` has the whole recipe for
    each point of the grid.
    """

    recipe: Recipe
    picks: dict[str, Plain]
    ranges: dict[str, Range]
    sweeps: dict[str, Sweep]
    variants: list[Recipe] = field(default_factory=list)

    @property
    def has_deep_sweep(self) -> bool:
        return any(
            "." in name or any(isinstance(value, Step) for value in sweep.values)
            for name, sweep in self.sweeps.items()
        )

    @cached_property
    def labelled_grid(self) -> list[dict[str, Plain]]:
        labels = itertools.product(*(sweep.labels for sweep in self.sweeps.values()))
        return [dict(zip(self.sweeps, each, strict=True)) for each in labels]

    @cached_property
    def grid(self) -> list[dict[str, Node]]:
        if self.has_deep_sweep:
            return [dict(point) for point in self.labelled_grid]
        values = [[encode(value) for value in sweep.values] for sweep in self.sweeps.values()]
        return [dict(zip(self.sweeps, each, strict=True)) for each in itertools.product(*values)]

    def with_picks_at(self, position: int) -> Candidate:
        """Where one of its ranges was swept, that range's pick becomes the value at a position."""
        point = self.labelled_grid[position]
        return replace(self, picks={name: point.get(name, v) for name, v in self.picks.items()})

    def at(self, position: int) -> Recipe:
        """The finished recipe for one point of the grid."""
        if self.variants:
            return self.variants[position]
        chosen = self.grid[position]
        return replace(self.recipe.with_model(chosen), params=self.recipe.params | chosen)
