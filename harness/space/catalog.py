"""The families and stages that a study or a stored run can use."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from harness.base.calls import Constructor, path_of, paths_in
from harness.base.parcel import loose_objects
from harness.base.versions import ALWAYS, how_to_install, packages_of
from harness.config.options import TaskName
from harness.config.paths import builtin_folder
from harness.errors import SettingsError, unknown
from harness.recipe.recipe import Recipe
from harness.recipe.registry import Registry
from harness.space.declarations import Family, Stage, StepShortcut
from harness.space.files import Declaration, declarations_in
from harness.space.instances import Inline, Written, with_steps
from harness.space.nodes import Step, Sweep, branches

EVERY_FAMILY = "all"
Declared = Declaration | Inline


class Catalog:
    """The families and stages on offer; a user's file replaces a built-in one of its name."""

    def __init__(self, declarations: Iterable[Declared], left_out: Iterable[str] = ()) -> None:
        self.left_out = list(left_out)
        self.declarations = {(each.folder, each.name): each for each in declarations}
        self.families: dict[str, Family] = {}
        self.stages: dict[str, Stage] = {}
        self.broken: dict[str, str] = {}
        self.unsuited: dict[str, str] = {}
        self.remembered: list[str] = []  # paths that this user's inline families have named
        for (folder, name), declaration in self.declarations.items():
            if folder == "metrics":  # loaded only by a study that names it
                continue
            try:
                declared = declaration.load()
            except (ImportError, OSError) as error:
                if folder != "models":
                    raise SettingsError(f"The stage {name!r} does not load: {error}") from error
                self.broken[name] = _load_failure(error)
                continue
            if isinstance(declared, Family):
                self.families[name] = with_steps(declared, name)
            else:
                self.stages[name] = declared

    @classmethod
    def load(cls, own: Iterable[Declared] = (), families: Iterable[str] = ()) -> Catalog:
        """The built-in declarations and `own`, narrowed to `families` if any are named."""
        builtin = declarations_in(builtin_folder("search_spaces"), is_builtin=True)
        keys = {each.key for each in builtin}
        found = [
            *builtin,
            *(_like_its_library(each, builtin) for each in own if each.key not in keys),
        ]
        names = [each.name for each in found if each.folder == "models"]
        asked = list(families)
        for name in asked:
            if name not in (*names, EVERY_FAMILY):
                raise SettingsError(unknown("family", name, [*names, EVERY_FAMILY]))
        wanted = names if EVERY_FAMILY in asked or not asked else asked
        chosen = [each for each in found if each.folder != "models" or each.name in wanted]
        return cls(chosen, left_out=[name for name in names if name not in wanted])

    def suiting(self, task: TaskName, asked: Collection[str]) -> Catalog:
        """The families of a study. One that was named but cannot run is kept as `unsuited`."""
        reasons = {name: _why_unsuited(family, task) for name, family in self.families.items()}
        unwanted = [
            name
            for name, family in self.families.items()
            if reasons[name] or (family.when_named and not {name, EVERY_FAMILY} & set(asked))
        ]
        narrowed = Catalog(
            (
                d
                for d in self.declarations.values()
                if d.folder != "models" or d.name not in unwanted
            ),
            [*self.left_out, *unwanted],
        )
        narrowed.unsuited = {name: why for name, why in reasons.items() if why and name in asked}
        if not (narrowed.families or narrowed.broken):
            found = "; ".join(f"{name}: {why}" for name, why in narrowed.unsuited.items())
            raise SettingsError(f"No family can run ({found}). `harness list` shows the others.")
        return narrowed

    def __reduce__(self) -> tuple[object, ...]:
        return Catalog, (list(self.declarations.values()),)

    @property
    def own(self) -> list[Declared]:
        return [each for each in self.declarations.values() if not each.is_builtin]

    def stages_of(self, name: str) -> dict[str, Stage]:
        """A family's stages, in the order in which they run."""
        family = self.families[name]
        if family.raw:
            return {}
        for stage in (*family.stages, *family.options):
            if stage not in self.stages:
                raise SettingsError(f"In family {name!r}: {unknown('stage', stage, self.stages)}")
        used = [
            (stage_name, stage)
            for stage_name, stage in self.stages.items()
            if stage_name in family.stages or stage.families == "all" or name in stage.families
        ]
        return dict(sorted(used, key=lambda pair: (pair[1].order, pair[0])))

    def nodes_of(self, name: str) -> Iterator[tuple[str, object]]:
        """Everything in a family's search space, by parameter name."""
        yield from branches(self.families[name].model, "")
        for stage_name, stage in self.stages_of(name).items():
            for option in stage.options:
                yield from branches(stage.option(option).steps, f"{stage_name}.{option}")

    def written_in(self, name: str) -> list[Written]:
        """A family's estimator objects."""
        return [node for _, node in self.nodes_of(name) if isinstance(node, Written)]

    @property
    def _written(self) -> list[Written]:
        return [each for name in self.families for each in self.written_in(name)]

    def callables_of(self, name: str) -> Iterator[Constructor | str]:
        for _, node in self.nodes_of(name):
            if isinstance(node, Step):
                yield node.constructor
            elif isinstance(node, Written):
                yield from node.named
            elif isinstance(node, Sweep):
                yield from filter(None, [node.via, node.stand_in and node.stand_in.sweep])
            elif callable(node):
                yield node

    def declarations_of(self, name: str) -> list[Declared]:
        """A family's own, and those of its stages."""
        stages = [self.declarations["preprocessing", stage] for stage in self.stages_of(name)]
        return [self.declarations["models", name], *stages]

    def packages_of(self, name: str) -> set[str]:
        """The libraries, and the user's own modules, that a family's declarations import."""
        named = (path_of(each) for each in self.callables_of(name) if not isinstance(each, str))
        imported = (self._imported[each.folder, each.name] for each in self.declarations_of(name))
        return packages_of(named).union(*imported)

    def packages_in_search(self, name: str) -> set[str]:
        """Those, and the libraries of its stand-ins, of which a fitted model holds nothing."""
        swept = (node for _, node in self.nodes_of(name) if isinstance(node, Sweep))
        return self.packages_of(name) | {each.stand_in.library for each in swept if each.stand_in}

    def packages_for(self, recipe: Recipe) -> set[str]:
        """Every package behind a recipe."""
        families = [member["recipe"]["family"] for member in recipe.members] or [recipe.family]
        imported = (self.packages_of(name) for name in families if name in self.families)
        return packages_of(paths_in(recipe.to_json())).union(*imported)

    @property
    def loose_objects(self) -> dict[str, str]:
        """What estimator objects name in the user's modules, as this process holds it."""
        return loose_objects(each for written in self._written for each in written.named)

    @cached_property
    def _imported(self) -> dict[tuple[str, str], set[str]]:
        return {place: each.packages for place, each in self.declarations.items()}

    @cached_property
    def shortcuts(self) -> dict[str, StepShortcut]:
        """By the path of the step that each stands in for."""
        pairs = (pair for stage in self.stages.values() for pair in stage.shortcuts.items())
        return {path_of(constructor): shortcut for constructor, shortcut in pairs}

    @cached_property
    def registry(self) -> Registry:
        given = {written.path: written.estimator for written in self._written}
        named = (each for name in self.families for each in self.callables_of(name))
        return Registry([*named, *self.remembered], given)


def _like_its_library(own: Declared, builtin: list[Declaration]) -> Declared:
    """An estimator gets whole-number labels if its library's declaration asks for them."""
    if not isinstance(own, Inline):
        return own
    libraries = own.packages - set(ALWAYS)
    same = (d.load() for d in builtin if d.folder == "models" and d.packages & libraries)
    if not any(family.integer_labels for family in same):
        return own
    return own.changed(replace(own.load(), integer_labels=True))


def _why_unsuited(family: Family, task: TaskName) -> str | None:
    if task not in family.tasks:
        return f"it is for {family.tasks[0]}, and this is {task}"
    if library := family.absent_library:
        return f"{library} is not installed; {how_to_install(library)}"
    return None


def _load_failure(error: Exception) -> str:
    reason = " ".join(str(error).split())[:200]
    if re.search(r"lib[gi]?omp|vcomp|openmp", reason, re.IGNORECASE):
        reason += " It needs OpenMP: `apt install libgomp1` or `brew install libomp`."
    return f"its library does not load: {reason}"
