"""The top-level names of a script: what it imports, and what it copies from many modules."""

import ast
import builtins
import sys
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable
from importlib import import_module
from itertools import count
from types import ModuleType

from harness.base.calls import DECLARED_PREFIX, Constructor
from harness.errors import RunError
from harness.recipe.statements import Statement, statements_of


class Namespace:
    """Two things never share a name: the later one gets a number, as in `LIMIT_2`."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {*dir(builtins), *reserved}
        self._names: dict[Hashable, str] = {}
        self._imports: set[str] = set()
        self._imported_from: dict[str, set[str]] = defaultdict(set)
        self._copied: dict[ModuleType, set[Statement]] = defaultdict(set)
        self._names_in: dict[ModuleType, dict[str, str]] = defaultdict(dict)
        self._uses: dict[ModuleType, list[ModuleType]] = defaultdict(list)

    def claim(self, wanted: str, owner: Hashable) -> str:
        if owner not in self._names:
            name, numbers = wanted, count(2)
            while name in self._taken:
                name = f"{wanted}_{next(numbers)}"
            self._taken.add(name)
            self._names[owner] = name
        return self._names[owner]

    def name_of(self, target: Constructor, path: str = "") -> str:
        """Make a class or function available: ours and a user's by copying, others by import."""
        home = getattr(target, "__module__", None) or ""
        if home.startswith(("harness.", DECLARED_PREFIX)):
            return self._copy(sys.modules[home], target.__name__)
        module, _, name = (path or f"{home}.{target.__name__}").rpartition(".")
        return self.import_from(module, name)

    def body_of(self, function: Constructor, depth: int) -> str:
        """The statements of a function of ours, to stand where its one call would.

        The text around them must set its parameters by their own names.
        """
        module = sys.modules[function.__module__]
        (statement,) = (each for each in statements_of(module) if function.__name__ in each.binds)
        for name in statement.needs:
            self._copy(module, name)
        body = statement.text(self._names_in[module]).partition("\n")[2]
        return textwrap.indent(textwrap.dedent(body), "    " * depth)

    def import_from(self, module: str, name: str, alias: str | None = None) -> str:
        given = self.claim(alias or name, ("from", module, name))
        self._imported_from[module].add(name if given == name else f"{name} as {given}")
        return given

    def import_module(self, module: str, alias: str | None = None) -> str:
        bound = module if alias else module.partition(".")[0]
        given = self.claim(alias or bound, ("import", bound))
        if given == bound:
            self._imports.add(f"import {module}")
            return given
        self._imports.add(f"import {bound} as {given}")
        if bound != module:  # loads the submodule, and leaves the package's name alone
            self.import_from(*module.rsplit(".", 1))
        return given

    @property
    def has_declared_code(self) -> bool:
        return any(module.__name__.startswith(DECLARED_PREFIX) for module in self._copied)

    def _copy(self, module: ModuleType, name: str) -> str:
        """Carry all that gives a module's name its value; returns its name in the script."""
        names = self._names_in[module]
        if name in names:
            return names[name]
        setting = [each for each in statements_of(module) if name in each.sets]
        if any(name in each.binds and not each.is_import for each in setting):
            names[name] = self.claim(name, (module, name))
        else:
            names[name] = self._import(module, name)
            setting = [each for each in setting if not each.is_import]
        for statement in setting:
            self._copied[module].add(statement)
            for other in (*sorted(statement.sets), *statement.needs):
                self._copy(module, other)
        return names[name]

    def _import(self, module: ModuleType, name: str) -> str:
        given = name
        for statement in statements_of(module):
            if isinstance(node := statement.node, ast.Import):
                for alias in (each for each in node.names if _binds(each) == name):
                    _refuse_harness(alias.name, module)
                    given = self.import_module(alias.name, alias.asname)
            elif isinstance(node, ast.ImportFrom) and (original := _imported_as(node, name)):
                given = self._import_name(module, node.module or "", original, name)
        return given

    def _import_name(self, module: ModuleType, home: str, name: str, alias: str) -> str:
        if home.startswith("harness.") and not isinstance(vars(module)[alias], ModuleType):
            self._uses[module].append(sys.modules[home])
            return self._copy(sys.modules[home], name)
        _refuse_harness(f"{home}.{name}", module)
        return self.import_from(home, name, alias)

    def definitions(self) -> tuple[list[str], list[str]]:
        """The copied statements: plain constants of ours, and all others.

        Each module's are in their own order, after the modules it uses.
        """
        ordered: dict[ModuleType, None] = {}

        def place(module: ModuleType) -> None:
            for used in self._uses[module]:
                place(used)
            ordered[module] = None

        for module in list(self._copied):
            place(module)
        constants: list[str] = []
        others: list[str] = []
        for module in ordered:
            is_ours = not module.__name__.startswith(DECLARED_PREFIX)
            for statement in statements_of(module):
                if statement in self._copied.get(module, ()):
                    among = constants if is_ours and statement.is_plain_constant else others
                    among.append(statement.text(self._names_in[module]))
        return constants, others

    def import_lines(self) -> str:
        lines = [*self._imports]
        for module, names in self._imported_from.items():
            lines.append(f"from {module} import {', '.join(sorted(names))}")
        lines.sort(key=lambda line: (line.startswith("from"), line))
        standard = [x for x in lines if x.split()[1].partition(".")[0] in sys.stdlib_module_names]
        groups = [standard, [line for line in lines if line not in standard]]
        return "\n\n".join("\n".join(group) for group in groups if group)


def _binds(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _imported_as(node: ast.ImportFrom, name: str) -> str | None:
    """What the statement imports under this name, if anything."""
    for alias in node.names:
        if alias.name == "*" and hasattr(import_module(node.module or ""), name):
            return name
        if _binds(alias) == name:
            return alias.name
    return None


def _refuse_harness(imported: str, module: ModuleType) -> None:
    if imported.partition(".")[0] == "harness":
        raise RunError(
            f"The model's code in {getattr(module, '__declaration__', module.__name__)} uses "
            f"{imported}, which an exported script cannot import. Keep it out of that code."
        )
