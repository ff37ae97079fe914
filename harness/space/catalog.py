"""Find declaration files by path and load them. Built-in ones and users' go the same way."""

import linecache
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.base.calls import DECLARED_PREFIX
from harness.base.digest import digest
from harness.config.paths import builtin_folder
from harness.errors import SettingsError, unknown
from harness.recipe.registry import Registry
from harness.space.declarations import Family, Stage
from harness.space.nodes import Step, Sweep, branches

FOLDERS = {"models": ("family", Family), "preprocessing": ("stage", Stage)}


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
    def module(self) -> ModuleType:
        name = f"{DECLARED_PREFIX}{self.key}"
        if name not in sys.modules:
            self._execute(name)
        return sys.modules[name]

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

    def load(self) -> Any:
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
        return declared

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
        for (folder, name), declaration in self.declarations.items():
            try:
                (self.families if folder == "models" else self.stages)[name] = declaration.load()
            except (ImportError, OSError) as error:
                if folder != "models":
                    raise SettingsError(f"The stage {name!r} does not load: {error}") from error
                self.broken[name] = _load_failure(error)

    @classmethod
    def load(cls, own: Iterable[Declaration] = (), families: Iterable[str] = ()) -> "Catalog":
        """The built-in declarations and `own`, narrowed to `families` if any are named."""
        builtin = declarations_in(builtin_folder("search_spaces"), is_builtin=True)
        keys = {each.key for each in builtin}
        found = builtin + [each for each in own if each.key not in keys]
        names = [each.name for each in found if each.folder == "models"]
        wanted = list(families) or names
        for name in wanted:
            if name not in names:
                raise SettingsError(unknown("family", name, names))
        chosen = [each for each in found if each.folder != "models" or each.name in wanted]
        return cls(chosen, left_out=[name for name in names if name not in wanted])

    def __reduce__(self) -> tuple[Any, ...]:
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

    def nodes_of(self, name: str) -> Iterator[tuple[str, Any]]:
        """Everything in a family's search space, by parameter name."""
        yield from branches(self.families[name].model, "")
        for stage_name, stage in self.stages_of(name).items():
            for option in stage.options:
                yield from branches(stage.option(option).steps, f"{stage_name}.{option}")

    def callables_of(self, name: str) -> Iterator[Any]:
        for _, node in self.nodes_of(name):
            if isinstance(node, Step):
                yield node.constructor
            elif isinstance(node, Sweep) and node.via:
                yield node.via
            elif callable(node):
                yield node

    def fingerprint(self, name: str) -> list[str]:
        """Changes whenever a declaration that the family depends on does."""
        stages = [self.declarations["preprocessing", stage].key for stage in self.stages_of(name)]
        return [self.declarations["models", name].key, *stages]

    @property
    def internals(self) -> list[str]:
        """The types that the declared estimators hold once fitted."""
        declared: list[Family | Stage] = [*self.families.values(), *self.stages.values()]
        return sorted({name for each in declared for name in each.internals})

    @cached_property
    def registry(self) -> Registry:
        return Registry(each for name in self.families for each in self.callables_of(name))


def _load_failure(error: Exception) -> str:
    reason = " ".join(str(error).split())[:200]
    if "omp" in reason.lower():
        reason += " It needs OpenMP: `apt install libgomp1` or `brew install libomp`."
    return f"its library does not load: {reason}"
