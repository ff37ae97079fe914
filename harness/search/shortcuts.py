"""The one rough fit that answers for all of a candidate's swept values."""

from dataclasses import dataclass, replace

from harness.base.blame import family_code
from harness.base.calls import Node, path_of
from harness.base.versions import is_installed
from harness.evaluate.request import Shortcut
from harness.recipe.recipe import Recipe
from harness.space.candidate import Candidate
from harness.space.space import Space


@dataclass(frozen=True)
class SearchForm:
    """What is fitted in a recipe's place. `is_rough` says that the model itself is cut down."""

    recipe: Recipe
    shortcut: Shortcut | None
    is_rough: bool = False

    def at_full_size(self) -> SearchForm:
        return replace(self, shortcut=self.shortcut and replace(self.shortcut, sample=None))

    @property
    def refits_each_value(self) -> bool:
        return bool(self.shortcut and len(self.shortcut.grid) > 1 and not self.shortcut.via)


def exact_form(recipe: Recipe, space: Space) -> SearchForm:
    """The recipe as it is, on remembered preprocessing unless the search is exhaustive."""
    return SearchForm(replace(recipe, params={}), None if space.is_exhaustive else Shortcut([{}]))


def search_form(
    candidate: Candidate, space: Space, sample: int | None, may_be_rough: bool = True
) -> SearchForm:
    if space.is_exhaustive:
        return exact_form(candidate.recipe, space)
    recipe, grid = replace(candidate.recipe, params={}), candidate.grid
    if candidate.variants:
        variants = [each.to_json() for each in candidate.variants]
        return SearchForm(recipe, Shortcut(grid, sample=sample, variants=variants))
    rough = _rough_grid(candidate, space) if may_be_rough else grid
    swept = list(candidate.sweeps.values())
    vias = {sweep.via for sweep in swept}
    # Sweeps work on the classes' numbers.
    via = vias.pop() if len(vias) == 1 and not recipe.names_labels else None
    shortcut = Shortcut(rough, path_of(via) if via else None, sample=sample)
    # What a sweep declares suits the declared settings: under others a curve can start flat.
    if len(swept) == 1 and not set(space.overrides) & set(recipe.estimator["params"]):
        shortcut = replace(shortcut, patience=swept[0].patience)
        # Libraries differ in whether a heavy row counts as many, as for the size of a leaf.
        stand_in = None if recipe.weights or recipe.names_labels else swept[0].stand_in
        if rough != grid and stand_in and is_installed(stand_in.library):
            shortcut = replace(shortcut, via=path_of(stand_in.sweep), stand_in=stand_in.library)
    return SearchForm(recipe.with_model(rough[0]), shortcut, is_rough=rough != grid)


def _rough_grid(candidate: Candidate, space: Space) -> list[dict[str, Node]]:
    """The grid under the family's `cheap`, unless that blurs values that the study compares."""
    cheap, grid, params = space.family.cheap, candidate.grid, candidate.recipe.estimator["params"]
    if cheap is None:
        return grid
    with family_code():
        changes = [dict(cheap(params | point)) for point in grid]
    compared = {name for name in (*candidate.ranges, *candidate.sweeps) if name in space.overrides}
    if any(compared & set(change) for change in changes):
        return grid
    return [point | change for point, change in zip(grid, changes, strict=True)]
