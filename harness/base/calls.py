"""Constructor calls as JSON. One such tree becomes either an estimator or its source."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import Any, NotRequired, TypedDict, final

import numpy as np

from harness.base.digest import digest
from harness.errors import RunError, SettingsError

DECLARED_PREFIX = "harness_declared_"
GIVEN = "given:"  # begins the path of an object that was handed over in Python

Plain = bool | int | float | str | None
type Constructor = Callable[..., Any]


@final
class Call(TypedDict):
    call: str
    params: dict[str, Node]
    args: NotRequired[list[Node]]


@final
class Reference(TypedDict):
    """A class or function that is passed, not called."""

    ref: str


@final
class TupleNode(TypedDict):
    tuple: list[Node]


@final
class DictNode(TypedDict):
    """Pairs, since JSON's keys can only be text."""

    dict: list[list[Node]]


@final
class Local(TypedDict):
    """A part that a script assigns to a variable first, to keep its nesting shallow."""

    local: str
    value: Node


@final
class Constant(TypedDict):
    """A part that a script writes out once, under a name."""

    name: str
    value: Node


type Node = Plain | Sequence[Node] | Call | Reference | TupleNode | DictNode | Local | Constant


@cache
def path_of(target: Constructor | str) -> str:
    """The shortest public path of a class or function: `package.module.Name`."""
    if isinstance(target, str):
        return target
    name, home = getattr(target, "__name__", ""), getattr(target, "__module__", None) or "numpy"
    if getattr(sys.modules.get(home), name, None) is not target or home == "__main__":
        return _given_path(target, name, home)
    if home.startswith(DECLARED_PREFIX):
        return f"{sys.modules[home].__declaration__}:{name}"
    parts = home.split(".")
    homes = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    return f"{next(h for h in homes if vars(sys.modules[h]).get(name) is target)}.{name}"


def _given_path(target: Constructor, name: str, home: str) -> str:
    """Code that no other process can import has a path only while the user holds it."""
    if not isinstance(target, type | FunctionType) or home.startswith(DECLARED_PREFIX):
        raise SettingsError(
            f"A recipe cannot name {target!r}. Use a class or function defined at the top level "
            "of a module or of the declaration, and write an instance as Step(Class, ...)."
        )
    if isinstance(target, FunctionType) and name == "<lambda>":
        code = target.__code__
        numbers = [each for each in code.co_consts if isinstance(each, int | float | str)]
        name = f"lambda_{digest(code.co_names, numbers)[:6]}"
    return f"{GIVEN}{name}"


def imported(path: str) -> Constructor:
    """The class or function at a path that a declaration wrote out."""
    home, _, name = path.rpartition(".")
    found: Constructor = getattr(import_module(home), name)
    return found


def call(constructor: Constructor | str, /, *args: Node, **params: Node) -> Call:
    made: Call = {"call": path_of(constructor), "params": params}
    if args:
        made["args"] = list(args)
    return made


def local(name: str, node: Node) -> Local:
    return {"local": name, "value": node}


def tuples(*items: Sequence[Node]) -> list[Node]:
    """A list of tuples, such as a pipeline's steps."""
    return [{"tuple": list(item)} for item in items]


def encode(value: object) -> Node:
    """A parameter's value as JSON."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return {"tuple": [encode(each) for each in value]}
    if isinstance(value, list):
        return [encode(each) for each in value]
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(each)] for key, each in value.items()]}
    if not callable(value):
        raise SettingsError(
            f"A recipe cannot hold {value!r}. Write an instance as Step(Class, ...)."
        )
    return {"ref": path_of(value)}


def arguments(node: Call) -> tuple[list[Node], dict[str, Node]]:
    names = {name.rpartition("__")[2] for name in node["params"]}
    if "memory" in names:  # a Pipeline would load pickles from there
        raise RunError("A recipe may not set `memory`.")
    return node.get("args", []), node["params"]


def given_in(node: object) -> list[str]:
    return [path for path in dict.fromkeys(paths_in(node)) if path.startswith(GIVEN)]


def paths_in(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("call", "ref") if isinstance(node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for each in node:
            if isinstance(each, dict | list):
                yield from paths_in(each)
