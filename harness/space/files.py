"""Find declaration files by path and load them. Built-in ones and users' go the same way."""

import linecache
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.base import imports
from harness.base.calls import DECLARED_PREFIX
from harness.base.digest import digest
from harness.errors import SettingsError
from harness.space.declarations import Family, Stage

# What a file of each folder sets, and that thing's type. A metric may be any scorer.
FOLDERS: dict[str, tuple[str, type]] = {
    "models": ("family", Family),
    "preprocessing": ("stage", Stage),
    "metrics": ("metric", object),
}

_EXECUTING = threading.RLock()  # or another thread would find a module half run


@dataclass(frozen=True)
class Declaration:
    """One file's text, which is all that a worker needs to load it."""

    folder: str
    name: str
    source: str
    is_builtin: bool = False

    @classmethod
    def read(cls, path: Path, folder: str, is_builtin: bool = False) -> Declaration:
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

    def load(self) -> Any:
        """What it declares. A library that will not load raises ImportError or OSError."""
        variable, kind = FOLDERS[self.folder]
        try:
            declared = getattr(self.module, variable, None)
        except ImportError, OSError:
            raise
        except Exception as error:
            raise SettingsError(
                f"{self.folder}/{self.name}.py does not run: {type(error).__name__}: {error}"
            ) from error
        if declared is None or not isinstance(declared, kind):
            raise SettingsError(
                f"{self.folder}/{self.name}.py must set `{variable} = {variable.title()}(...)`."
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
        raise SettingsError(f"{folder} has no declarations under {'/, '.join(FOLDERS)}/.")
    return declarations_in(folder or home / "search_spaces")
