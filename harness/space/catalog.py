"""Find declaration files by path and load them. Built-in ones and users' go the same way."""

import linecache
import re
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import cast

from harness.base import imports
from harness.base.calls import DECLARED_PREFIX, Constructor, path_of, paths_in
from harness.base.digest import digest
from harness.base.versions import packages_of
from harness.config.options import TaskName
from harness.config.paths import builtin_folder
from harness.errors import SettingsError, unknown
from harness.recipe.recipe import Recipe
from harness.recipe.registry import Registry
from harness.space.declarations import Family, Stage, TextShortcut
from harness.space.nodes import Step, Sweep, branches

EVERY_FAMILY = "all"
FOLDERS = {"models": ("family", Family), "preprocessing": ("stage", Stage)}

_EXECUTING = threading.RLock()  # or another thread would find a module half run


@dataclass(frozen=True)
class Declaration:
    """One file's text, which is all that a worker needs to load it."""

    folder: str
    name: str
    source: str
    is_builtin: bool = False

    @classmethod
    def read(cls, path: Path, folder: str, is_builtin: bool = False) -> "Declaration":
        try:
            return cls(folder, path.stem, path.read_text("utf-8-sig"), is_builtin)
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"Cannot read the declaration {path}: {error}") from error

    @property
    def key(self) -> str:
        return digest(self.folder, self.name, self.source)

    @property
    def packages(self) -> set[str]:
        """What it imports, directly or through the user's own modules."""
        return imports.packages_imported_by(self.source, is_followed=not self.is_builtin)

    @property
    def module(self) -> ModuleType:
        """Executed once, and again if a module of the user's that it imports has been edited."""
        name = f"{DECLARED_PREFIX}{self.key}"
        with _EXECUTING:
            state = self._own_code()
            imports.forget_if_edited(state)
            if name not in sys.modules or sys.modules[name].__own_code__ != state:
                self._execute(name)
            return sys.modules[name]

    def _own_code(self) -> dict[str, str]:
        return {} if self.is_builtin else imports.own_code_state(self.source)

    def _execute(self, name: str) -> None:
        module, label = ModuleType(name), f"{self.folder}/{self.name}.py"
        vars(module).update(__declaration__=label, __source__=self.source)
        linecache.cache[label] = (len(self.source), None, self.source.splitlines(True), label)
        sys.modules[name] = module
        try:
            exec(compile(self.source, label, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        state = vars(module)["__own_code__"] = self._own_code()  # it may have added to sys.path
        imports.note_imported(state)

    def load(self) -> Family | Stage:
        """The Family or Stage. A library that will not load raises ImportError or OSError."""
        variable, kind = FOLDERS[self.folder]
        try:
            declared = getattr(self.module, variable, None)
        except (ImportError, OSError):
            raise
        except Exception as error:
            raise SettingsError(
                f"{self.folder}/{self.name}.py does not run: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(declared, kind):
            raise SettingsError(
                f"{self.folder}/{self.name}.py must set `{variable} = {kind.__name__}(...)`."
            )
        return cast(Family | Stage, declared)

    @property
    def summary(self) -> str:
        return (self.module.__doc__ or "").strip().partition("\n")[0]


def declarations_in(root: Path, is_builtin: bool = False) -> list[Declaration]:
    return [
        Declaration.read(path, folder, is_builtin)
        for folder in FOLDERS
        for path in sorted((root / folder).glob("[!_.]*.py"))
    ]


def own_declarations(folder: Path | None, home: Path = Path()) -> list[Declaration]:
    if folder is not None and not any(folder.glob("*/*.py")):
        raise SettingsError(f"{folder} has no declarations under models/ or preprocessing/.")
    return declarations_in(folder or home / "search_spaces")


class Catalog:
    """The families and stages on offer; a user's file replaces a built-in one of its name."""

    def __init__(self, declarations: Iterable[Declaration], left_out: Iterable[str] = ()) -> None:
        self.left_out = list(left_out)
        self.declarations = {(each.folder, each.name): each for each in declarations}
        self.families: dict[str, Family] = {}
        self.stages: dict[str, Stage] = {}
        self.broken: dict[str, str] = {}
        self.unsuited: dict[str, str] = {}
        for (folder, name), declaration in self.declarations.items():
            try:
                declared = declaration.load()
            except (ImportError, OSError) as error:
                if folder != "models":
                    raise SettingsError(f"The stage {name!r} does not load: {error}") from error
                self.broken[name] = _load_failure(error)
                continue
            if isinstance(declared, Family):
                self.families[name] = declared
            else:
                self.stages[name] = declared

    @classmethod
    def load(cls, own: Iterable[Declaration] = (), families: Iterable[str] = ()) -> "Catalog":
        """The built-in declarations and `own`, narrowed to `families` if any are named."""
        builtin = declarations_in(builtin_folder("search_spaces"), is_builtin=True)
        keys = {each.key for each in builtin}
        found = builtin + [each for each in own if each.key not in keys]
        names = [each.name for each in found if each.folder == "models"]
        asked = list(families)
        for name in asked:
            if name not in (*names, EVERY_FAMILY):
                raise SettingsError(unknown("family", name, [*names, EVERY_FAMILY]))
        wanted = names if EVERY_FAMILY in asked or not asked else asked
        chosen = [each for each in found if each.folder != "models" or each.name in wanted]
        return cls(chosen, left_out=[name for name in names if name not in wanted])

    def suiting(self, task: TaskName, asked: Collection[str]) -> "Catalog":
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
    def own(self) -> list[Declaration]:
        return [each for each in self.declarations.values() if not each.is_builtin]

    def stages_of(self, name: str) -> dict[str, Stage]:
        """A family's stages, in the order in which they run."""
        family = self.families[name]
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

    def callables_of(self, name: str) -> Iterator[Constructor | str]:
        for _, node in self.nodes_of(name):
            if isinstance(node, Step):
                yield node.constructor
            elif isinstance(node, Sweep) and node.via:
                yield node.via
            elif callable(node):
                yield node

    def declarations_of(self, name: str) -> list[Declaration]:
        """A family's own, and those of its stages."""
        stages = [self.declarations["preprocessing", stage] for stage in self.stages_of(name)]
        return [self.declarations["models", name], *stages]

    def packages_of(self, name: str) -> set[str]:
        """The libraries, and the user's own modules, that a family's declarations import."""
        named = (path_of(each) for each in self.callables_of(name) if not isinstance(each, str))
        imported = (self._imported[each.folder, each.name] for each in self.declarations_of(name))
        return packages_of(named).union(*imported)

    def packages_for(self, recipe: Recipe) -> set[str]:
        """Every package behind a recipe."""
        families = [member["recipe"]["family"] for member in recipe.members] or [recipe.family]
        imported = (self.packages_of(name) for name in families if name in self.families)
        return packages_of(paths_in(recipe.to_json())).union(*imported)

    @cached_property
    def _imported(self) -> dict[tuple[str, str], set[str]]:
        return {place: each.packages for place, each in self.declarations.items()}

    @cached_property
    def shortcuts(self) -> dict[str, TextShortcut]:
        """By the path of the step that each stands in for."""
        pairs = (pair for stage in self.stages.values() for pair in stage.shortcuts.items())
        return {path_of(constructor): shortcut for constructor, shortcut in pairs}

    @cached_property
    def registry(self) -> Registry:
        return Registry(each for name in self.families for each in self.callables_of(name))


def _why_unsuited(family: Family, task: TaskName) -> str | None:
    if task not in family.tasks:
        return f"it is for {family.tasks[0]}, and this is {task}"
    if library := family.absent_library:
        return f"{library} is not installed; add it with `pip install {library}`"
    return None


def _load_failure(error: Exception) -> str:
    reason = " ".join(str(error).split())[:200]
    if re.search(r"lib[gi]?omp|vcomp|openmp", reason, re.IGNORECASE):
        reason += " It needs OpenMP: `apt install libgomp1` or `brew install libomp`."
    return f"its library does not load: {reason}"
