"""Write calls as Python source, together with the imports and definitions that they need."""

import base64
import json
import keyword
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from harness.base.calls import GIVEN, Node, arguments
from harness.base.parcel import by_value
from harness.errors import RunError
from harness.portable.given import embedded
from harness.recipe.namespace import Namespace
from harness.recipe.registry import Registry

WIDTH = 100
INDENT = "    "
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class Code(str):
    """Source to write as it is. No stored recipe can hold one."""


def literal(value: object) -> str:
    """A plain value as source; text stays text, whatever it holds."""
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    if isinstance(value, float) and value - value != 0:
        return f'float("{value}")'
    if value is None or isinstance(value, int | float):
        return repr(value)
    raise RunError(f"The recipe holds {value!r}, which is not a plain value.")


def _identifier(name: object) -> str:
    if not (isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)):
        raise RunError(f"The recipe holds {name!r} where a name should be.")
    return name


class SourceWriter:
    """`reserved` are the names that the text around the calls defines."""

    def __init__(self, registry: Registry, reserved: Iterable[str] = ()) -> None:
        self.registry = registry
        self.names = Namespace(reserved)
        self.constants: dict[str, str] = {}
        self.embedded: dict[str, str] = {}  # objects from Python, whose source is not at hand
        self.statements: list[str] = []

    def constant(self, name: str, node: Node) -> str:
        given = self.names.claim(_identifier(name), ("constant", name))
        if name not in self.constants:
            self.constants[name] = f"{given} = {self.expression(node, used=len(given) + 3)}"
        return given

    def expression(self, node: Node, depth: int = 0, used: int = 0) -> str:
        """`used` is the width already taken on the first line."""
        if node is None or isinstance(node, bool | int | float | str):
            return literal(node)
        if isinstance(node, Sequence):
            return self._bracketed("[", [("", each) for each in node], "]", depth, used)
        if "call" in node:
            return self.call(self._name(node["call"]), *arguments(node), depth, used)
        if "ref" in node:
            return self._name(node["ref"])
        if "tuple" in node:
            items = [("", each) for each in node["tuple"]]
            return self._bracketed("(", items, ",)" if len(items) == 1 else ")", depth, used)
        if "dict" in node:
            items = [(f"{self.expression(key)}: ", value) for key, value in node["dict"]]
            return self._bracketed("{", items, "}", depth, used)
        if "local" in node:
            return self._local(_identifier(node["local"]), node["value"])
        return self.constant(node["name"], node["value"])

    def _name(self, path: str) -> str:
        if not path.startswith(GIVEN):
            return self.names.name_of(self.registry[path], path)
        name = self.names.claim(re.sub(r"\W", "_", f"given_{path.removeprefix(GIVEN)}"), path)
        if path not in self.embedded:
            text = base64.b64encode(by_value(self.registry[path])).decode()
            lines = "".join(f'{INDENT}"{line}"\n' for line in textwrap.wrap(text, WIDTH - 6))
            opening = f'{self.names.name_of(embedded)}(\n{INDENT}"{PYTHON}",\n'
            self.embedded[path] = f"{name} = {opening}{lines})"
        return name

    def _local(self, name: str, node: Node) -> str:
        given = self.names.claim(name, ("local", name))
        value = self.expression(node, 1, len(f"{INDENT}{given} = "))
        self.statements.append(f"{INDENT}{given} = {value}")
        return given

    def function(self, name: str, node: Node) -> str:
        """A function that returns the node's value."""
        self.statements = []
        value = self.expression(node, 1, len(f"{INDENT}return "))
        return "\n".join([f"def {name}():", *self.statements, f"{INDENT}return {value}"])

    def call(
        self,
        name: str,
        args: Sequence[Node],
        params: Mapping[str, Node],
        depth: int,
        used: int,
    ) -> str:
        items = [("", value) for value in args]
        items += [(f"{_identifier(key)}=", value) for key, value in params.items()]
        return self._bracketed(f"{name}(", items, ")", depth, used)

    def _bracketed(
        self, opening: str, items: list[tuple[str, Node]], closing: str, depth: int, used: int
    ) -> str:
        inside = INDENT * (depth + 1)
        parts = [
            lead + self.expression(value, depth + 1, len(inside + lead) + 1)
            for lead, value in items
        ]
        flat = f"{opening}{', '.join(parts)}{closing}"
        if "\n" not in flat and used + len(flat) <= WIDTH:
            return flat
        hugged = f"{inside}{', '.join(parts)}"
        if "\n" not in hugged and len(hugged) <= WIDTH and closing != ",)":
            return "\n".join([opening, hugged, INDENT * depth + closing])
        lines: list[str] = []
        is_packed = all(isinstance(value, str | int | float | None) for _, value in items)
        for part in parts:
            if is_packed and lines and len(lines[-1]) + len(part) + 2 <= WIDTH:
                lines[-1] += f" {part},"
            else:
                lines.append(f"{inside}{part},")
        return "\n".join([opening, *lines, INDENT * depth + closing[-1]])
