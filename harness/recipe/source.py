"""Write calls as Python source, together with the imports and definitions that they need."""

import ast
import inspect
import json
import keyword
import sys
from collections import defaultdict
from functools import cache
from types import ModuleType
from typing import Any, cast

from harness.base.calls import DECLARED_PREFIX, Call, arguments
from harness.errors import RunError
from harness.recipe.registry import Registry

WIDTH = 100
INDENT = "    "


def literal(value: Any) -> str:
    """A plain value as source; text stays text, whatever it holds."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    if isinstance(value, float) and value - value != 0:
        return f'float("{value}")'
    if value is None or isinstance(value, int | float):
        return repr(value)
    raise RunError(f"The recipe holds {value!r}, which is not a plain value.")


def _identifier(name: Any) -> str:
    if not (isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)):
        raise RunError(f"The recipe holds {name!r} where a name should be.")
    return name


@cache
def _top_level(module: ModuleType) -> tuple[list[str], dict[str, Any]]:
    """A module's lines, and the statement that binds each of its names."""
    source = getattr(module, "__source__", None) or inspect.getsource(module)
    bindings: dict[str, Any] = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            bindings |= {(a.asname or a.name).partition(".")[0]: node for a in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bindings[node.name] = node
        else:
            stored = (n for n in ast.walk(node) if isinstance(n, ast.Name))
            bindings |= {n.id: node for n in stored if isinstance(n.ctx, ast.Store)}
    return source.splitlines(), bindings


class SourceWriter:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.imports: set[str] = set()
        self.names_from: dict[str, set[str]] = defaultdict(set)
        self.definitions: dict[Any, str] = {}
        self.constants: dict[str, str] = {}
        self.statements: list[str] = []

    def name_of(self, target: Any, path: str = "") -> str:
        """Make a class or function available: ours and a user's by copying, others by import."""
        name: str = target.__name__
        if (getattr(target, "__module__", None) or "").startswith(("harness.", DECLARED_PREFIX)):
            self._copy(sys.modules[target.__module__], name)
        else:
            self.names_from[path.rpartition(".")[0] or target.__module__].add(name)
        return name

    def _copy(self, module: ModuleType, name: str) -> None:
        lines, bindings = _top_level(module)
        node = bindings.get(name)
        if isinstance(node, ast.Import | ast.ImportFrom):
            self._import(node, name, module)
        elif node is not None and node not in self.definitions:
            self.definitions[node] = ""
            for used in ast.walk(node):
                if isinstance(used, ast.Name):
                    self._copy(module, used.id)
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            del self.definitions[node]  # so that it comes after what it uses
            self.definitions[node] = "\n".join(lines[first - 1 : node.end_lineno])

    def _import(self, node: ast.Import | ast.ImportFrom, name: str, module: ModuleType) -> None:
        alias = next(a for a in node.names if (a.asname or a.name).partition(".")[0] == name)
        if isinstance(node, ast.Import):
            self.imports.add(f"import {ast.unparse(alias)}")
        elif (node.module or "").partition(".")[0] == "harness":
            self.name_of(getattr(module, name))
        else:
            self.names_from[node.module or ""].add(ast.unparse(alias))

    def import_lines(self) -> str:
        lines = [*self.imports]
        lines += [f"from {m} import {', '.join(sorted(n))}" for m, n in self.names_from.items()]
        lines.sort(key=lambda line: (line.startswith("from"), line))
        is_standard = {x: x.split()[1].partition(".")[0] in sys.stdlib_module_names for x in lines}
        groups = [[x for x in lines if is_standard[x] == wanted] for wanted in (True, False)]
        return "\n\n".join("\n".join(group) for group in groups if group)

    def constant(self, name: str, node: Any) -> str:
        if _identifier(name) not in self.constants:
            self.constants[name] = f"{name} = {self.expression(node, used=len(name) + 3)}"
        return name

    def expression(self, node: Any, depth: int = 0, used: int = 0) -> str:
        """`used` is the width already taken on the first line."""
        if isinstance(node, list):
            return self._bracketed("[", [("", each) for each in node], "]", depth, used)
        if not isinstance(node, dict):
            return literal(node)
        if "call" in node:
            name = self.name_of(self.registry[node["call"]], node["call"])
            return self.call(name, *arguments(cast(Call, node)), depth, used)
        if "ref" in node:
            return self.name_of(self.registry[node["ref"]], node["ref"])
        if "tuple" in node:
            items = [("", each) for each in node["tuple"]]
            return self._bracketed("(", items, ",)" if len(items) == 1 else ")", depth, used)
        if "dict" in node:
            items = [(f"{self.expression(key)}: ", value) for key, value in node["dict"]]
            return self._bracketed("{", items, "}", depth, used)
        if "local" in node:
            name = _identifier(node["local"])
            value = self.expression(node["value"], 1, len(f"{INDENT}{name} = "))
            self.statements.append(f"{INDENT}{name} = {value}")
            return name
        if "variable" in node:
            return _identifier(node["variable"])
        return self.constant(node["name"], node["value"])

    def function(self, name: str, node: Any) -> str:
        """A function that returns the node's value."""
        self.statements = []
        value = self.expression(node, 1, len(f"{INDENT}return "))
        return "\n".join([f"def {name}():", *self.statements, f"{INDENT}return {value}"])

    def call(
        self, name: str, args: list[Any], params: dict[str, Any], depth: int, used: int
    ) -> str:
        items = [("", value) for value in args]
        items += [(f"{_identifier(key)}=", value) for key, value in params.items()]
        return self._bracketed(f"{name}(", items, ")", depth, used)

    def _bracketed(
        self, opening: str, items: list[tuple[str, Any]], closing: str, depth: int, used: int
    ) -> str:
        inside = INDENT * (depth + 1)
        parts = [
            lead + self.expression(value, depth + 1, len(inside + lead) + 1)
            for lead, value in items
        ]
        flat = f"{opening}{', '.join(parts)}{closing}"
        if "\n" not in flat and used + len(flat) <= WIDTH:
            return flat
        lines: list[str] = []
        is_packed = opening == "[" and all(isinstance(value, str) for _, value in items)
        for part in parts:
            if is_packed and lines and len(lines[-1]) + len(part) + 2 <= WIDTH:
                lines[-1] += f" {part},"
            else:
                lines.append(f"{inside}{part},")
        return "\n".join([opening, *lines, INDENT * depth + closing[-1]])
